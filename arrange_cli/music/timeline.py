"""What a song remembers of its file, so that a MIDI output lines up with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

MidiEvent = tuple[int, Any]  # a file tick and a mido message, whose own `time` means nothing
Lane = tuple[int, int]  # a port and a channel, both from 0


def follow(x: ArrayLike, xs: ArrayLike, ys: ArrayLike) -> np.ndarray:
    """Interpolate between rising points, and go straight on past the first and the last."""
    x, xs, ys = (np.asarray(values, float) for values in (x, xs, ys))
    k = np.clip(np.searchsorted(xs, x, "right") - 1, 0, len(xs) - 2)
    return ys[k] + (x - xs[k]) * (ys[k + 1] - ys[k]) / (xs[k + 1] - xs[k])


@dataclass
class Timeline:
    """The file's ticks and events, and where the grid lies among them."""

    resolution: int  # file ticks a quarter
    grid: list[float]  # two or more grid ticks ...
    ticks: list[float]  # ... and the file ticks at which they lie
    chunks: list[list[MidiEvent]] = field(default_factory=list, repr=False)  # every track of the file
    restated: list[MidiEvent] = field(default_factory=list)  # the time signatures, where the user corrected them
    encoding: str = "utf_8"  # of the file's text, and so of an output's
    key_shift: list[tuple[int, int]] = field(default_factory=list)  # (file tick, semitones) of the file's own tuning

    def to_grid(self, ticks: ArrayLike) -> np.ndarray:
        return follow(ticks, self.ticks, self.grid)

    def onsets(self, ticks: ArrayLike) -> list:
        """The nearest grid ticks, in the shape of `ticks`."""
        return np.maximum(np.rint(self.to_grid(ticks)), 0).astype(int).tolist()

    def to_ticks(self, grid: ArrayLike | Fraction | Sequence[int | Fraction]) -> np.ndarray:
        return np.maximum(np.rint(follow(np.asarray(grid, float), self.grid, self.ticks)), 0).astype(np.int64)


@dataclass
class TrackEvents:
    """The events that one track was read from: those of one channel in one of the time line's chunks."""

    chunk: int
    lane: Lane
    events: list[MidiEvent] = field(repr=False)  # the channel messages
    edited: bool = False  # they take the place of those in the chunk
