"""Notes and flags as arrays with a row for each tick."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import LONGEST_NOTE, GridNote

PAD = LONGEST_NOTE + QUARTER  # rows past the end, so that the last note can be looked along


def pitch_by_tick(notes: Iterable[GridNote], ticks: int, before: int = 0, after: int = 0) -> np.ndarray:
    """A line's pitch at each tick, or 0. Rests are filled from `after` ticks back, or else `before` ticks ahead."""
    pitches, line = np.zeros(ticks, int), list(notes)
    for note in reversed(line) if before else ():
        pitches[max(0, note.onset - before) : max(0, note.onset)] = note.pitch
    for note in line:
        pitches[max(0, note.onset) : max(0, note.onset + note.duration + after)] = note.pitch
    return pitches


def flagged(onsets: Iterable[int], ticks: int) -> np.ndarray:
    flags = np.zeros(ticks, bool)
    flags[[onset for onset in onsets if 0 <= onset < ticks]] = True
    return flags


def widened(flags: np.ndarray, back: int, ahead: int) -> np.ndarray:
    """True wherever a flag lies within `back` rows before or `ahead` rows after."""
    sums = np.cumsum(np.pad(flags, [(back + 1, ahead)] + [(0, 0)] * (flags.ndim - 1)), 0, dtype=np.int32)
    return np.asarray(sums[back + ahead + 1 :] > sums[: len(flags)])


def bridged(flags: np.ndarray, gap: int) -> np.ndarray:
    """True also across gaps of up to that many rows."""
    return ~widened(~widened(flags, gap, 0), 0, gap)


def leading_run(flags: np.ndarray) -> int:
    """How many rows at the start are true."""
    return len(flags) if flags.all() else int(flags.argmin())
