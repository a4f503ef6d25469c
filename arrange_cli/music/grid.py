"""Putting played notes on the grid, and laying bars over them."""

from __future__ import annotations

import math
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

    @property
    def beat(self) -> int:
        """The ticks that are tapped: a dotted quarter in 6/8, a quarter in 2/2."""
        unit = max(SIXTEENTH, min(QUARTER, 4 * QUARTER // self.denominator))
        return 3 * unit if unit < QUARTER and self.numerator % 3 == 0 else unit


COMMON_TIME = Metre(0, 4, 4)


def parse_metre(text: str) -> Metre:
    found = re.fullmatch(r"\s*([1-9][0-9]?)\s*/\s*(1|2|4|8|16)\s*", text)
    if not found:
        raise ArrangeError(f"{text!r} is not a metre; write one like 3/4 or 6/8")
    return Metre(0, int(found[1]), int(found[2]))


def check_length(bars: int) -> None:
    if bars > MOST_BARS:
        raise ArrangeError(f"the song is {bars:,} bars long; the limit is {MOST_BARS:,} bars")


def marks_bars(metres: list[Metre]) -> bool:
    """A lone 1/4 counts beats, and says nothing about bars."""
    return len(metres) > 1 or any(metre.numerator > 1 for metre in metres)


def _bar_starts(metres: list[Metre], end: int) -> list[range]:
    stops = [*(metre.onset for metre in metres[1:]), end]
    return [range(metre.onset, min(stop, max(end, 1)), metre.length) for metre, stop in zip(metres, stops)]


def count_bars(metres: list[Metre], end: float) -> int:
    """Very long bars count for their time, as one bar every sixteen quarters."""
    return max(sum(map(len, _bar_starts(metres, round(end)))), round(end) // (16 * QUARTER))


def lay_bars(metres: list[Metre], end: int) -> list[Bar]:
    """Bars from tick 0, where the first metre starts, through `end`. Each later metre starts a new bar."""
    check_length(count_bars(metres, end))
    stops = [*(metre.onset for metre in metres[1:]), math.inf]
    return [
        Bar(start, int(min(metre.length, stop - start)), metre.numerator, metre.denominator)
        for metre, starts, stop in zip(metres, _bar_starts(metres, max(end, 1)), stops)
        for start in starts
    ]


def marked_pickup(metres: list[Metre]) -> int:
    return metres[1].onset if len(metres) > 1 and metres[1].onset < metres[0].length else 0


def with_pickup(metres: list[Metre], pickup: int) -> list[Metre]:
    """The metres with `pickup` in place of any pickup that they have. Later changes keep their places."""
    first, later = metres[0], metres[2:] if marked_pickup(metres) else metres[1:]
    return [first, *([first._replace(onset=pickup)] if pickup else []), *(m for m in later if m.onset > pickup)]


def corrected_metres(stated: list[Metre], first_note: float, pickup: int | None, metre: Metre | None) -> list[Metre]:
    """The stated metres with the user's corrections. A pickup counts from the first note, after any silence."""
    metres = [metre] if metre else stated
    bar = metres[0].length
    if pickup is None:
        return with_pickup(metres, marked_pickup(stated) % bar) if metre else stated
    if pickup >= bar:
        signature = f"{metres[0].numerator}/{metres[0].denominator}"
        raise ArrangeError(f"a pickup must be shorter than a bar, which in {signature} is {bar / QUARTER:g} quarters")
    unit = math.gcd(pickup, QUARTER)
    silence = int(first_note + 1) // unit * unit if 0 < pickup < first_note + 1 else 0
    return with_pickup(metres, (silence + pickup) % bar)


def _quarter_lines(bars: list[Bar]) -> np.ndarray:
    """Where each quarter note starts. Those of a pickup count back from its end."""
    start, length = np.array([bar[:2] for bar in bars]).T
    if has_pickup(bars):
        start[0], length[0] = -(-length[0] % QUARTER), length[0] + -length[0] % QUARTER
    counts = -(-length // QUARTER)
    return np.r_[
        np.repeat(start - QUARTER * (counts.cumsum() - counts), counts) + QUARTER * np.arange(counts.sum()),
        bars[-1].end,
    ]


def has_pickup(bars: list[Bar]) -> bool:
    return len(bars) > 1 and bars[0].length < Metre(0, *bars[0][2:]).length


def snap(start: np.ndarray, end: np.ndarray, bars: list[Bar]) -> tuple[np.ndarray, np.ndarray]:
    """One track's onsets and durations, from its rising attacks and their releases."""
    start = np.maximum(start, 0)
    lines = _quarter_lines(bars)
    beat = np.searchsorted(lines, start + 0.75, "right") - 1
    step = _steps(start - lines[beat], beat)
    onset = np.maximum(_nearest(start, step, lines[beat] % step), 0)
    stop = onset + np.maximum(np.rint((end - onset) / step + 0.15), 1) * step
    return onset.astype(int), (_close_gaps(onset, end, stop, lines) - onset).astype(int)


def _nearest(time: np.ndarray, step: np.ndarray | int, origin: np.ndarray | int = 0) -> np.ndarray:
    """The nearest step. A tie, such as a thirty-second note between two ticks, goes toward the nearest sixteenth."""
    lean = 1e-3 * np.sign(np.rint(np.round(time / SIXTEENTH, 6)) * SIXTEENTH - time)
    return origin + np.rint((time + lean - origin) / step) * step


def _steps(place: np.ndarray, beat: np.ndarray) -> np.ndarray:
    """For each attack, from its place in its beat: sixteenths, else triplets, sextuplets or single ticks."""
    error = {step: np.abs(place - np.rint(place / step) * step) for step in (SIXTEENTH, TRIPLET, SEXTUPLET, 1.5)}
    beats, firsts, which = np.unique(beat, return_index=True, return_inverse=True)
    worst = {step: np.maximum.reduceat(error[step], firsts) for step in error}
    apart = np.diff(beat * QUARTER + place, prepend=-np.inf) > 1.1  # and so no note of a chord
    attacks = np.bincount(which, apart)
    usual = TRIPLET if error[TRIPLET].mean() < 0.7 * error[SIXTEENTH].mean() else SIXTEENTH
    other = SIXTEENTH + TRIPLET - usual
    misfit = worst[usual] > 0.8
    in_sextuplets, in_other = misfit & (worst[SEXTUPLET] < 0.3), misfit & (worst[other] < 0.45)
    strict = np.mean(np.minimum(error[SEXTUPLET], error[1.5]) < 0.1) > 0.9
    if usual == TRIPLET:
        in_sextuplets |= misfit & (worst[TRIPLET] > 1.4) & (worst[SEXTUPLET] < 0.6)
    elif not strict:
        # In loose playing, one stray attack is no tuplet. It takes two, in this beat or in the beats beside it.
        strays = np.bincount(which, apart & (error[SIXTEENTH] > 0.55)) * in_other
        beside = np.diff(beats) == 1
        in_other &= strays + np.r_[0, strays[:-1] * beside] + np.r_[strays[1:] * beside, 0] > 1
        in_sextuplets &= attacks > 3
    merged = apart & (np.diff(beat * QUARTER + _nearest(place, usual), prepend=-np.inf) == 0)
    crowded = np.bincount(np.r_[which[merged], which[np.roll(merged, -1)]], minlength=len(beats)) > 0
    in_ticks = misfit & ((attacks > 5) | (strict & crowded & (worst[1.5] < 0.1)))
    return np.select([in_other, in_sextuplets, in_ticks], [other, SEXTUPLET, 1], usual)[which]


def _close_gaps(onset: np.ndarray, end: np.ndarray, stop: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Notation programs and players release a note a little early. It lasts to the next attack, or to the next beat."""
    attacks = np.unique(onset)
    for marks in (lines, attacks):
        following = marks[np.minimum(np.searchsorted(marks, stop), len(marks) - 1)]
        gap = following - end
        slight = (gap <= 0.11 * (following - onset)) & (gap < (QUARTER if marks is attacks else QUARTER / 2))
        written = on_tick(end / 6, 0.002)
        stop = np.where((following > stop) & slight & ~written & ~np.isin(stop, lines), following, stop)
    return stop


def snap_written(start: np.ndarray, end: np.ndarray, bars: list[Bar]) -> tuple[np.ndarray, np.ndarray]:
    """As `snap`, for notes that were not played but written: whatever lies on a grid tick stays there."""
    onset, duration = snap(start, end, bars)
    stop = np.where(on_tick(end), np.rint(end), onset + duration)
    onset = np.where(on_tick(start), np.rint(start), onset)
    return onset.astype(int), np.maximum(stop - onset, 1).astype(int)


def on_tick(times: np.ndarray, within: float = 0.1) -> np.ndarray:
    return np.abs(times - np.rint(times)) < within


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
