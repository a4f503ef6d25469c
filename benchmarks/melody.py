"""How often the melody finder is right, on songs that mark their own melody.

    python benchmarks/melody.py SONGS

SONGS is a folder of songs with a songs.tsv, whose columns are `file`, `half` and `melody_track` (counted among
symusic's tracks that have notes; empty if unknown).
"""

from __future__ import annotations

import argparse
import csv
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from statistics import mean, median
from typing import Any

import symusic

from arrange_cli.analysis.melody.finder import find_melody, split_tune
from arrange_cli.files.read import read_song
from arrange_cli.music.passage import passage_of
from arrange_cli.music.song import Note, Song

SAME_LINE = 0.8

Line = set[tuple[int, int]]  # (sixteenth of the file, pitch class)


def marked_line(path: Path, track: int) -> Line:
    score: Any = symusic.Score(path)
    notes = sorted([each for each in score.tracks if len(each.notes)][track].notes, key=lambda note: note.pitch)
    return set({round(4 * note.time / score.ticks_per_quarter): note.pitch % 12 for note in notes}.items())


def line_of(song: Song, notes: Iterable[Note]) -> Line:
    """The top note of each onset, on the file's own time line."""
    assert song.timeline
    tops = {note.onset: note.pitch for note in sorted(notes, key=lambda note: note.pitch)}
    steps = 4 * song.timeline.to_ticks(list(tops)) / song.timeline.resolution
    return {(round(step), pitch % 12) for step, pitch in zip(steps.tolist(), tops.values())}


def likeness(one: Line, other: Line) -> float:
    return 2 * len(one & other) / (len(one) + len(other))


def kept(song: Song, marked: Line, melody: int | None = None) -> float:
    passage = passage_of(song)
    tune, _ = split_tune(song, passage, melody)
    return len(marked & line_of(song, passage.notes_of(tune))) / len(marked) if tune else 0.0


def lines_of(song: Song) -> dict[int, Line]:
    return {k: line_of(song, track.notes) for k, track in enumerate(song.tracks) if not track.drums}


def marked_track(song: Song, marked: Line) -> int:
    """The marked track, as our reader counts."""
    lines = lines_of(song)
    return max(lines, key=lambda k: likeness(marked, lines[k]))


def measure(song: Song, marked: Line) -> dict[str, float]:
    lines, right = lines_of(song), marked_track(song, marked)
    same = [k for k, line in lines.items() if likeness(line, lines[right]) >= SAME_LINE]
    stripped = replace(song, tracks=[replace(track, name="") for track in song.tracks], lyrics=[])
    return {
        "found": find_melody(song) in same,
        "found, stripped": find_melody(stripped) in same,
        "kept": kept(song, marked),
        "kept, stripped": kept(stripped, marked),
        "kept, --melody": kept(song, marked, right),
    }


def milliseconds(song: Song) -> float:
    """Processor time for each 100 bars."""
    passage, start = passage_of(song), time.process_time()
    split_tune(song, passage)
    return 1e5 * (time.process_time() - start) / len(song.bars)


def main(folder: Path) -> None:
    with (folder / "songs.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["melody_track"]]
    halves, times = defaultdict(list), []
    for row in rows:
        song = read_song(folder / row["file"])
        halves[row["half"]].append(measure(song, marked_line(folder / row["file"], int(row["melody_track"]))))
        times.append(milliseconds(song))
    for name, results in [*halves.items(), ("all", [result for half in halves.values() for result in half])]:
        means = "; ".join(f"{key} {mean(result[key] for result in results):.3f}" for key in results[0])
        print(f"{name}, {len(results)} songs: {means}")
    print(f"ms for 100 bars: median {median(times):.0f}, most {max(times):.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("songs", type=Path)
    main(parser.parse_args().songs)
