"""What sounds in a bar so far, and how a new pitch would sit against it."""

from __future__ import annotations

import numpy as np

from arrange_cli.generation.scene import PAD, Scene
from arrange_cli.music.passage import Event
from arrange_cli.planning.plan import BarPlan

PITCHES = np.arange(128)
CLASSES = PITCHES % 12
# Tables of [sounding pitch, new pitch].
APART, _LOWER = np.abs(PITCHES - PITCHES[:, None]), np.minimum(PITCHES, PITCHES[:, None])
_MUD = (APART > 0) & (((_LOWER < 48) & (APART < 5)) | ((_LOWER < 41) & (APART < 7)) | ((_LOWER < 53) & (APART < 3)))


def _clashes(costs: dict[int, float]) -> np.ndarray:
    return np.array([costs.get(interval, 0) for interval in range(128)], np.float32)[APART] + np.float32(3.5) * _MUD


AGAINST_PLAYER = _clashes({0: 5, 1: 3, 13: 1.2})
AGAINST_TUNE = _clashes({0: 5, 1: 5, 2: 2, 11: 1, 13: 3, 25: 1.5})
FOLD = np.eye(12, dtype=np.float32)[CLASSES]  # pitches to pitch classes


class Sound:
    """(ticks, 128) rolls from the bar line: the tune, and all the others."""

    def __init__(self, scene: Scene, bar: BarPlan) -> None:
        ticks = bar.metre.length + PAD
        self.others, self.tune = np.zeros((2, ticks, 128), np.float32)
        self.tune[np.arange(ticks), scene.tune[bar.start : bar.start + ticks]] = 1
        self.tune[:, 0] = 0
        self.above = np.full(ticks, 128)  # the last line that was written, which the next stays under
        self.beats = np.arange(0, bar.metre.length, bar.metre.beat)
        self.length = bar.metre.length
        self.add(bar.fixed)

    def add(self, events: list[Event], line: bool = False) -> None:
        for onset, pitch, duration in events:
            ticks = slice(max(0, onset), max(0, onset + max(duration, 6)))
            self.others[ticks, pitch] = 1
            if line:
                self.above[ticks] = pitch

    def classes(self) -> np.ndarray:
        """(beats, 12): the pitch classes heard on each beat."""
        return np.add.reduceat((self.others + self.tune)[: self.length], self.beats) @ FOLD > 0
