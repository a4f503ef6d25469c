"""Arranges a folder of MIDI files with default settings, and prints the judges' figures as Markdown tables.

    python benchmarks/quality.py SONGS [--half report] [--every 8] [--without COST] [--figures FILE.json]

A column each is given to the model, to an engine that returns zeros in its place, and to the paper's method. Every
column covers the same songs. benchmarks/song_list.py describes SONGS, and the files in benchmarks/judges define the
measures. Drums are written for the song without its own, and then compared with them.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

import song_list
from judging import Figures, ZeroEngine, measure
from markdown_table import print_table
from melody import marked_line, marked_track
from song_list import Listed

import arrange_cli
from arrange_cli.files.atomic import write_atomically
from arrange_cli.files.read import read_song
from arrange_cli.model.engine import Engine
from arrange_cli.styles import cost_weights

JOBS = {
    "trio": "violin,cello,flute",
    "quartet": "violin,violin,viola,cello",
    "piano": "piano",
    "drums": "drums",
    "choir": "soprano,alto,tenor,bass voice",
}
COLUMNS = ("model", "zeros", "paper")
# A table's title, whose figures it has, and how they are summed up over the songs.
TABLES: list[tuple[str, str, Callable[[list[float]], float]]] = [
    ("judge.py, mean", "judge", mean),
    ("craft.py, median", "craft", median),
    ("against.py, mean", "against", mean),
    ("Seconds for 100 bars, median", "time", median),
    ("Seconds for 100 bars, slowest", "time", max),
]


class Column(NamedTuple):
    name: str
    engine: Engine
    settings: dict[str, Any]


class Notebook:
    """The raw figures, kept in a JSON file if one is named. A file that other code wrote is refused."""

    def __init__(self, path: Path | None, run: dict[str, Any]) -> None:
        self.path, self.run = path, run | {"code": _code_digest()}
        self.figures: dict[str, Figures] = {}
        if path and path.exists():
            stored = json.loads(path.read_bytes())
            if changed := [name for name, value in self.run.items() if stored.get("run", {}).get(name) != value]:
                raise SystemExit(f"{path} was made with other {changed[0]}; give --figures a new file")
            self.figures = stored["figures"]

    def add(self, key: str, figures: Figures) -> None:
        self.figures[key] = figures
        if self.path:
            write_atomically(self.path, json.dumps({"run": self.run, "figures": self.figures}).encode())


def _code_digest() -> str:
    files = sorted(path for path in Path(arrange_cli.__file__).parent.rglob("*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files if path.suffix != ".pyc")).hexdigest()[:16]


def chosen_columns(names: Sequence[str], without: Sequence[str], weights: str | None) -> list[Column]:
    model = arrange_cli.load_engine(weights)
    usual = {"model": (model, {}), "zeros": (ZeroEngine(), {}), "paper": (model, {"method": "paper"})}
    columns = [Column(name, *usual[name]) for name in names]
    for costs in without:
        if unknown := [cost for cost in costs.split(",") if cost not in cost_weights()]:
            raise SystemExit(f"no cost {unknown[0]!r}; choose from {', '.join(cost_weights())}")
        columns.append(Column(f"without {costs}", model, {"costs": dict.fromkeys(costs.split(","), 0.0)}))
    return columns


def measure_song(song: Listed, job: str, columns: list[Column], notebook: Notebook) -> list[Figures] | None:
    """The figures for each column, or None if any of them fails."""
    keys = [f"{song.name} | {job} | {column.name}" for column in columns]
    for key, column in zip(keys, columns):
        if key in notebook.figures:
            continue
        try:
            settings = dict(column.settings)
            if notebook.run["told"] and "method" not in settings:
                settings["melody"] = marked_track(read_song(song.path), marked_line(song.path, song.melody))
            notebook.add(key, measure(song, JOBS[job], column.engine, notebook.run["seed"], settings))
        except Exception as error:  # one song must not end a run of hours; it is named, and counted in the heading
            print(f"{key}: {type(error).__name__}: {error}", file=sys.stderr)
            return None
    return [notebook.figures[key] for key in keys]


def table_rows(songs: list[list[Figures]], judge: str, summary: Callable[[list[float]], float]) -> Iterator[list[str]]:
    """A measure, how many songs have it in every column that has it at all, and each column's figure over those."""
    by_song = [[figures.get(judge, {}) for figures in song] for song in songs]
    for name in dict.fromkeys(name for song in by_song for figures in song for name in figures):
        values = [[figures.get(name) for figures in song] for song in by_song]
        applies = [any(value is not None for value in column) for column in zip(*values)]
        whole = [song for song in values if [value is not None for value in song] == applies]
        if any(applies) and whole:
            cells = [_shown(summary(list(column))) if has else "" for column, has in zip(zip(*whole), applies)]
            yield [name, str(len(whole)), *cells]


def _shown(figure: float) -> str:
    """Only an exact zero is shown as 0, so that a rare fault still shows, as 0.000."""
    return f"{figure:.3f}" if figure else "0"


def some_of(choices: Sequence[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        if not set(text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {','.join(choices)}")
        return text.split(",")

    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("songs", type=Path)
    song_list.add_options(parser)
    parser.add_argument("--jobs", type=some_of(list(JOBS)), default="trio,quartet,piano,drums", help=",".join(JOBS))
    parser.add_argument("--columns", type=some_of(COLUMNS), default=",".join(COLUMNS), help=",".join(COLUMNS))
    parser.add_argument(
        "--without", action="append", default=[], metavar="COST[,COST]", help="a column without them; may be repeated"
    )
    parser.add_argument("--told", action="store_true", help="only the songs with a marked melody, given as --melody")
    parser.add_argument("--figures", type=Path, metavar="FILE.json", help="keep the raw figures, and resume from them")
    parser.add_argument("--weights", help="in place of the shipped ones")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    songs = song_list.listed(arguments.songs, arguments.half, arguments.every, arguments.told)
    run = {name: getattr(arguments, name) for name in ("told", "weights", "seed")}
    notebook = Notebook(arguments.figures, run | {"songs": str(arguments.songs.resolve())})
    columns = chosen_columns(arguments.columns, arguments.without, arguments.weights)
    failures = 0
    for job in arguments.jobs:
        measured = [figures for song in songs if (figures := measure_song(song, job, columns, notebook))]
        failures += len(songs) - len(measured)
        print(f"\n## {job}: {len(measured)} of {len(songs)} songs", flush=True)
        for title, judge, summary in TABLES:
            if rows := list(table_rows(measured, judge, summary)):
                print_table([title, "Songs", *(column.name for column in columns)], rows)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
