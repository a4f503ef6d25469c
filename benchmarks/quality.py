"""Arranges a folder of songs with default settings, and prints a judge's mean figures.

    python benchmarks/quality.py SONGS JUDGE.py [--half report] [--jobs trio,piano] [--told]

SONGS has a songs.tsv, as benchmarks/melody.py describes. JUDGE.py has a function
`judge(source, arrangement, melody_track)` that returns a dict of figures.
"""

from __future__ import annotations

import argparse
import csv
import runpy
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

from melody import marked_line, marked_track

from arrange_cli import Job
from arrange_cli.files.read import read_song

JOBS = {"trio": "violin,cello,flute", "quartet": "violin,violin,viola,cello", "piano": "piano", "drums": "drums"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("songs", type=Path)
    parser.add_argument("judge")
    parser.add_argument("--half", choices=("tune", "report"))
    parser.add_argument("--jobs", default=",".join(JOBS))
    parser.add_argument("--told", action="store_true", help="only the songs with a marked melody, given as --melody")
    arguments = parser.parse_args()
    judge = runpy.run_path(arguments.judge)["judge"]
    with (arguments.songs / "songs.tsv").open(encoding="utf-8") as table, tempfile.TemporaryDirectory() as scratch:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["file"].endswith(".mid")]
        rows = [
            row for row in rows if arguments.half in (None, row["half"]) and (row["melody_track"] or not arguments.told)
        ]
        for job in arguments.jobs.split(","):
            figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
            paces, output = [], Path(scratch, "out.mid")
            for row in rows:
                source, melody = (
                    arguments.songs / row["file"],
                    int(row["melody_track"]) if row["melody_track"] else None,
                )
                told = marked_track(read_song(source), marked_line(source, melody)) if arguments.told else None
                began = time.perf_counter()
                (arrangement,) = Job(source, JOBS[job], melody=told).run([1])
                arrangement.save(output)
                paces.append(100 * (time.perf_counter() - began) / len(arrangement.song.bars))
                for name, value in judge(str(source), str(output), melody).items():
                    for half in (row["half"], "all") if value is not None else ():
                        figures[half][name].append(value)
            for half, each in sorted(figures.items()):
                means = " ".join(f"{name} {mean(values):.4f}" for name, values in each.items())
                print(f"{job}, {half} ({len(each['unplayable'])} songs): {means}")
            print(f"{job}: seconds for 100 bars, median {median(paces):.2f}, most {max(paces):.2f}", flush=True)


if __name__ == "__main__":
    main()
