"""How long a passage's ticks last."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Passage
from arrange_cli.music.song import Piece

_SLOWEST, _FASTEST = 20, 400  # quarters a minute


@dataclass(eq=False)
class BarTempos:
    passage: Passage
    tick_seconds: np.ndarray  # a tick's length in each bar

    @staticmethod
    def of(piece: Piece, passage: Passage) -> BarTempos:
        onsets, rates = zip((0, piece.bpm), *piece.tempos)
        middles = (np.array(passage.edges[:-1]) + passage.edges[1:]) / 2
        bpm = np.array(rates)[np.searchsorted(onsets, middles, "right") - 1].clip(_SLOWEST, _FASTEST)
        return BarTempos(passage, 60 / QUARTER / bpm)

    def cut(self, first: int, stop: int) -> BarTempos:
        """Those bars, timed from the first of them."""
        return BarTempos(Passage(self.passage.metres[first:stop], self.passage.bpm, []), self.tick_seconds[first:stop])

    def ticks(self, seconds: float, at: int) -> int:
        """The fewest ticks that last that long, around the tick `at`."""
        return max(1, math.ceil(seconds / self.tick_seconds[self.passage.bar_at(at)]))

    def quarter_seconds(self, b: int) -> float:
        return QUARTER * float(self.tick_seconds[b])

    @cached_property
    def seconds(self) -> list[float]:
        """The time of each tick."""
        return list(np.append(0, np.repeat(self.tick_seconds, np.diff(self.passage.edges)).cumsum()).tolist())
