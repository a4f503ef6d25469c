"""How well bar lines are found: the F-measure within 70 ms, as the mean over songs.

    python benchmarks/bars.py labelled FOLDER          MIDI files, each with its `downbeats` in a .json beside it
    python benchmarks/bars.py songs SONGS [HALF]       the songs of a songs.tsv, misfiled in several ways
    python benchmarks/bars.py corpus CORPUS            the songs of a packed corpus that training holds out

A misfiled song's right bar lines are taken to be those that it stated.
"""

from __future__ import annotations

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import symusic

from arrange_cli.files.clock import seconds_at
from arrange_cli.files.read import read_song
from arrange_cli.music.metre import COMMON_TIME, QUARTER, Metre
from arrange_cli.music.timeline import follow
from arrange_cli.rhythm.accents import PlayedNotes
from arrange_cli.rhythm.barring import Clock, bar_song
from arrange_cli.rhythm.bars import TimeSignature, has_pickup, lay_bars, marks_bars, usual_metre
from arrange_cli.training.corpus import SHARDS, Record, read_shard
from arrange_cli.training.performances import is_held_out, loosened, played_notes, rubato

TOLERANCE = 0.07  # seconds
UNTOLD = [TimeSignature(0, COMMON_TIME)]
MOST_SONGS = 60  # from each source of a corpus


class Case(NamedTuple):
    kind: str
    name: str
    played: PlayedNotes
    clock: Clock
    stated: list[TimeSignature]
    lines: np.ndarray  # the right bar lines, in the file's time

    def retimed(self, kind: str, when: Callable[[np.ndarray], np.ndarray], **changes: Any) -> Case:
        return self._replace(kind=kind, played=self.played.retimed(when), lines=when(self.lines), **changes)


def f_measure(found: np.ndarray, right: np.ndarray) -> float:
    """As judges/truth.py counts it."""
    found = found[(found >= right[0] - TOLERANCE) & (found <= right[-1] + TOLERANCE)]
    hits = (np.abs(found[:, None] - right).min(0, initial=np.inf) <= TOLERANCE).sum()
    return float(2 * hits / (len(found) + len(right)))


def score(case: Case) -> float:
    barring = bar_song(case.played, case.clock, case.stated, None, None)
    bars = lay_bars(barring.signatures, int(follow(case.played.start.max(), barring.times, barring.grid)) + QUARTER)
    found = follow([bar.start for bar in bars[has_pickup(bars) :]], barring.grid, barring.times)
    right = case.lines[(case.lines > case.played.start.min() + 3) & (case.lines < case.played.start.max())]
    return f_measure(follow(found, *case.clock), follow(right, *case.clock))


def steady(bpm: float) -> Clock:
    return Clock(np.array([0.0, QUARTER]), np.array([0, 60 / bpm]))


def saved_song(path: Path) -> Case:
    file: Any = symusic.Score(path)
    scale = QUARTER / file.ticks_per_quarter
    notes = [
        (n.time, n.time if t.is_drum else n.end, n.pitch, n.velocity, t.is_drum) for t in file.tracks for n in t.notes
    ]
    start, end, pitch, velocity, drum = np.array(notes).T
    tempos = {0.0: 120.0} | {each.time * scale: each.qpm for each in file.tempos}
    times = np.array([*tempos, max(tempos) + QUARTER])
    clock = Clock(times, np.r_[0, np.cumsum(np.diff(times) / QUARTER * 60 / list(tempos.values()))])
    metres = {round(each.time * scale): Metre(each.numerator, each.denominator) for each in file.time_signatures}
    changes = [TimeSignature(*each) for each in ({0: COMMON_TIME} | metres).items()]
    stated = changes[:1] + [new for old, new in zip(changes, changes[1:]) if new.metre != old.metre]
    lines = np.array([bar.start for bar in lay_bars(stated, int(start.max() * scale))], float)
    return Case(
        "as saved", path.stem, PlayedNotes(start * scale, end * scale, pitch, velocity, drum > 0), clock, stated, lines
    )


def misfiled(song: Case, rng: np.random.Generator) -> Iterator[Case]:
    eighths, fraction = 6 * int(rng.choice([1, 2, 2, 4, 4, 6])), rng.uniform(0, 4 * QUARTER)
    drift = 1 + rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(0.0005), np.log(0.04)))
    yield song
    yield song.retimed("late by some eighths", lambda times: times + eighths)
    yield song.retimed("late by any time", lambda times: times + fraction)
    yield song.retimed("tempo up to 4% off", lambda times: drift * times + fraction)
    recorded = song.retimed("filed under 120 bpm", lambda times: 2 * QUARTER * follow(times, *song.clock) + fraction)
    yield recorded._replace(clock=steady(120), stated=UNTOLD)


def song_cases(folder: Path, half: str) -> Iterator[Case]:
    """POP909's files are left out, as the bars that they state mean nothing."""
    rng = np.random.default_rng(0)
    with (folder / "songs.tsv").open() as table:
        names = [row["file"] for row in csv.DictReader(table, delimiter="\t") if row["half"] == half]
    for name in names:
        if name.endswith(".mid") and not name.startswith("pop909"):
            song = saved_song(folder / name)
            if marks_bars(song.stated):
                yield from misfiled(song, rng)


def record_cases(song: Record, rng: np.random.Generator) -> Iterator[Case]:
    stated = [TimeSignature(int(start), metre) for start, metre in zip(song.edges, song.metres)]
    usual = usual_metre(lay_bars(stated, song.edges[-1]))
    stated = stated[:1] + [new for old, new in zip(stated, stated[1:]) if new.metre != old.metre]
    exact = Case(
        f"{song.source}, as written", song.name, played_notes(song), steady(song.bpm), stated, song.edges[1:] + 0.0
    )
    played = exact._replace(kind=f"{song.source}, played to a click", played=loosened(exact.played, 0.3, rng))
    yield from (exact, played)
    if song.source == "pop909":
        late = rng.uniform(0, 4 * QUARTER)
        yield played.retimed("pop909, late by any time", lambda times: times + late, stated=UNTOLD)
    elif len(stated) == 2 and stated[1].onset < usual.length:
        yield exact._replace(kind=f"{song.source}, pickup unmarked", stated=[TimeSignature(0, usual)])
    swayed = rubato(song.edges[-1], 0.1, rng)
    free = played.retimed(f"{song.source}, rubato under 120 bpm", lambda times: 120 / song.bpm * swayed(times))
    yield free._replace(clock=steady(120), stated=UNTOLD)


def corpus_cases(folder: Path) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    songs = [song for shard in sorted(folder.glob(SHARDS)) for song in read_shard(shard) if is_held_out(song)]
    for source in ("pop909", "lieder"):
        for song in [song for song in songs if song.source == source][:MOST_SONGS]:
            yield from record_cases(song, rng)


def labelled_scores(folder: Path) -> Iterator[tuple[str, float]]:
    for path in sorted(folder.glob("*.mid")):
        song = read_song(path)
        found = seconds_at(song, [bar.start for bar in song.bars[bool(song.pickup) :]])
        yield path.stem, f_measure(found, np.array(json.loads(path.with_suffix(".json").read_text())["downbeats"]))


def report(scores: Iterable[tuple[str, float]]) -> None:
    kinds = defaultdict(list)
    for kind, value in scores:
        kinds[kind].append(value)
    for kind, values in kinds.items():
        print(f"{kind:32} F {np.mean(values):.3f}   over 0.99 in {sum(v > 0.99 for v in values)} of {len(values)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", choices=["labelled", "songs", "corpus"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("half", nargs="?", default="report")
    parser.add_argument("--apart", nargs="*", default=[], help="labelled songs to leave out of a second mean")
    options = parser.parse_args()
    if options.data == "labelled":
        scores = dict(labelled_scores(options.folder))
        report(("all", value) for value in scores.values())
        report((name if name in options.apart else "the others", value) for name, value in scores.items())
    else:
        cases = song_cases(options.folder, options.half) if options.data == "songs" else corpus_cases(options.folder)
        report((case.kind, score(case)) for case in cases)


if __name__ == "__main__":
    main()
