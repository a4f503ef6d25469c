"""The MIDI files of a folder, for the benchmarks that go through many.

The folder may have a songs.tsv, with the columns `file`, `half` and `melody_track` (counted among symusic's tracks
that have notes; empty if unknown). Without one, every MIDI file under it is taken.
"""

from __future__ import annotations

import argparse
import csv
from pathlib import Path
from typing import NamedTuple

SUFFIXES = (".mid", ".midi")


class Listed(NamedTuple):
    name: str  # within the folder
    path: Path
    melody: int | None


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--half", choices=("tune", "report"), help="only that half of songs.tsv")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth song")


def listed(folder: Path, half: str | None = None, every: int = 1, marked: bool = False) -> list[Listed]:
    """With `marked`, only the songs whose melody is known. A file stands for a folder that holds it alone."""
    if every < 1:
        raise SystemExit("--every takes a number from 1")
    if folder.is_file():
        folder, rows = folder.parent, [{"file": folder.name}]
    elif (folder / "songs.tsv").is_file():
        with (folder / "songs.tsv").open(encoding="utf-8") as table:
            rows = list(csv.DictReader(table, delimiter="\t"))
    else:
        rows = [{"file": path.relative_to(folder).as_posix()} for path in sorted(folder.rglob("*"))]
    songs = []
    for row in rows:
        melody = int(row["melody_track"]) if row.get("melody_track") else None
        wanted = half in (None, row.get("half")) and (melody is not None or not marked)
        if wanted and row["file"].lower().endswith(SUFFIXES):
            songs.append(Listed(row["file"], (folder / row["file"]).resolve(), melody))
    if not songs:
        why = " that a songs.tsv lists as asked" if half or marked else ""
        raise SystemExit(f"{folder} has no MIDI files{why}")
    return songs[::every]
