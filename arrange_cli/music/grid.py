"""Putting played notes on the grid, and laying bars over them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from arrange_cli.errors import ArrangeError
from arrange_cli.music.song import QUARTER, Bar, Note

MOST_BARS = 5000
SIXTEENTH, TRIPLET, SEXTUPLET = 3, 4, 2


class Metre(NamedTuple):
    onset: int
    numerator: int
    denominator: int

    @property
    def length(self) -> int:
        return max(1, round(4 * QUARTER * self.numerator / self.denominator))


def parse_metre(text: str) -> Metre:
    found = re.fullmatch(r"\s*([1-9][0-9]?)\s*/\s*(1|2|4|8|16)\s*", text)
    if not found:
        raise ArrangeError(f"{text!r} is not a metre; write one like 3/4 or 6/8")
    return Metre(0, int(found[1]), int(found[2]))


def check_length(bars: int) -> None:
    if bars > MOST_BARS:
        raise ArrangeError(f"the song is {bars:,} bars long; the limit is {MOST_BARS:,} bars")


def lay_bars(metres: list[Metre], end: int) -> list[Bar]:
    """Bars from tick 0, where the first metre starts, through `end`. Each later metre starts a new bar."""
    metres = [metre for metre in metres if metre.onset < max(end, 1)]
    stops = [metre.onset for metre in metres[1:]]
    starts = [range(m.onset, stop, m.length) for m, stop in zip(metres, [*stops, max(end, 1)])]
    check_length(sum(map(len, starts)))
    return [
        Bar(start, min(metre.length, stop - start), metre.numerator, metre.denominator)
        for metre, each, stop in zip(metres, starts, [*stops, end + metres[-1].length + 1])
        for start in each
    ]


def with_pickup(metres: list[Metre], pickup: int) -> list[Metre]:
    """The first metre with a bar line at `pickup`."""
    later = [metre for metre in metres[1:] if metre.onset > pickup]
    return [metres[0], metres[0]._replace(onset=pickup), *later] if pickup else metres


def snap(start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One track's onsets and durations. Each beat takes sixteenths, else triplets, sextuplets or single ticks."""
    start = np.maximum(start, 0)
    beat = ((start + 0.75) // QUARTER).astype(int)
    error = {step: np.abs(start - np.rint(start / step) * step) for step in (SIXTEENTH, TRIPLET, SEXTUPLET)}
    usual = TRIPLET if error[TRIPLET].mean() < 0.7 * error[SIXTEENTH].mean() else SIXTEENTH
    other = SIXTEENTH + TRIPLET - usual
    worst = {step: np.zeros(beat.max() + 1) for step in error}
    for step in error:
        np.maximum.at(worst[step], beat, error[step])
    steps = np.full(beat.max() + 1, usual)
    misfit = worst[usual] > 0.8
    steps[misfit & (worst[SEXTUPLET] < 0.3)] = SEXTUPLET
    steps[misfit & (worst[other] < 0.45)] = other
    attacks = np.bincount(beat, np.diff(start, prepend=-QUARTER) > 1.1)
    steps[misfit & (steps == usual) & (attacks > 5)] = 1
    step = steps[beat]
    onset = np.rint(start / step) * step
    duration = np.maximum(np.rint((end - onset) / step + 0.15), 1) * step
    return onset.astype(int), duration.astype(int)


def snap_written(start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `snap`, for notes that were not played but written: whatever lies on a grid tick stays there."""
    onset, duration = snap(start, end)
    stop = np.where(on_tick(end), np.rint(end), onset + duration)
    onset = np.where(on_tick(start), np.rint(start), onset)
    return onset.astype(int), np.maximum(stop - onset, 1).astype(int)


def on_tick(times: np.ndarray) -> np.ndarray:
    return np.abs(times - np.rint(times)) < 0.1


def tidy(notes: Iterable[Note]) -> list[Note]:
    """A track's notes in order, one for each onset and pitch, none sounding on past the next attack of its pitch."""
    kept: list[Note] = []
    latest: dict[int, int] = {}
    for note in sorted(notes, key=lambda note: (note.onset, -note.pitch)):
        if note.pitch in latest:
            earlier = kept[latest[note.pitch]]
            if earlier.onset == note.onset:
                kept[-1] = max(earlier, note, key=lambda n: n.velocity)._replace(
                    duration=max(earlier.duration, note.duration)
                )
                continue
            if earlier.onset + earlier.duration > note.onset:
                kept[latest[note.pitch]] = earlier._replace(duration=note.onset - earlier.onset)
        latest[note.pitch] = len(kept)
        kept.append(note)
    return kept
