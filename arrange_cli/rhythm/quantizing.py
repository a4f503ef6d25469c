"""From the times at which notes were played to those at which they are written."""

from __future__ import annotations

import numpy as np

from arrange_cli.music.metre import QUARTER, SIXTEENTH
from arrange_cli.music.song import Bar
from arrange_cli.rhythm.bars import has_pickup

TRIPLET, SEXTUPLET = 4, 2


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
