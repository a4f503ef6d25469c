"""What each stroke costs a drummer in a bar."""

from __future__ import annotations

import numpy as np

from arrange_cli.music.metre import Metre
from arrange_cli.music.playing import CRASHES, KICKS, KIT, TOMS
from arrange_cli.planning.drum_plan import DrumBar

KICK, SIDE_STICK, SNARE, CLOSED_HAT, OPEN_HAT, CRASH, RIDE = 36, 37, 38, 42, 46, 49, 51
TIME_KEEPERS = (CLOSED_HAT, OPEN_HAT, RIDE, 53)
# One key for each piece of the kit. The hand clap and the second kick, snare, ride and crashes are left out.
PIECES = sorted(KIT - {35, 39, 40, 59} - CRASHES)


def backbeats(metre: Metre) -> list[int]:
    """The ticks at which the snare answers the kick: two and four, or two and three in a waltz."""
    beats = list(range(0, metre.length, metre.beat))
    return beats[1:] if len(beats) == 3 and metre.beat == 12 else beats[1::2]


class DrumRules:
    def __init__(self, bar: DrumBar, level: int) -> None:
        length, beat = bar.metre.length, bar.metre.beat
        ticks = np.arange(length)
        self.bar = bar
        self.filling = ticks >= (length if bar.fill is None else bar.fill)
        backbeat = np.isin(ticks, backbeats(bar.metre)) & ~self.filling
        self.strokes = np.full((length, 128), np.inf)
        self.strokes[:, PIECES] = 0
        self.strokes[:, [44, 53]] = 2
        self.strokes[:, OPEN_HAT] = 2 - 0.5 * level
        self.strokes[:, RIDE] = 2.5 - 1.5 * level
        self.strokes[:, sorted(TOMS)] = np.where(self.filling, -1.5, 6)[:, None]
        self.strokes[:, SNARE] = (
            np.where(backbeat | self.filling, 0, np.where(ticks % beat, 2, 4)) + 3 * (level == 0) * ~self.filling
        )
        self.strokes[:, SIDE_STICK] = np.where(backbeat, 0, 2.5) + np.where(self.filling, 6, 5 if level else -1)
        self.strokes[:, KICK] = np.where(bar.bass, np.where(backbeat, 0.5, -0.7), 4)
        self.strokes[0, KICK] = -1
        self.strokes[:, TIME_KEEPERS] += 5 * self.filling[:, None]
        # The pieces of which one is owed at a tick: the kick on one, the snare on the backbeat, drums in a fill.
        self.owed: dict[int, frozenset[int]] = dict.fromkeys(
            np.flatnonzero(backbeat).tolist(), frozenset({SNARE, SIDE_STICK})
        )
        self.owed |= dict.fromkeys(np.flatnonzero(self.filling).tolist(), TOMS | {SNARE})
        self.owed[0] = KICKS
        due = (
            np.where(ticks % beat, 0, 4.0)
            + 4 * backbeat
            + 5 * (self.filling & ((ticks % 6 == 0) | (ticks % beat == 8)))
        )
        self.passed = np.append(0, (due * bar.open).cumsum())
        self.attack = np.append(np.where(bar.open, 0, np.inf), 0)

    def onset_costs(self, last: int) -> np.ndarray:
        """For each tick as the next stroke after the one at `last` (-1: none yet), and lastly for no more."""
        costs = self.attack + self.passed - self.passed[last + 1]
        if last >= 0:
            costs[: min(last + self.bar.gap, len(costs) - 1)] = np.inf
        else:
            costs[-1] = np.inf
        return costs

    def key_costs(self, onset: int, struck: list[int]) -> np.ndarray:
        """For each key as the next, lower, one of the stroke."""
        costs = self.strokes[onset].copy()
        if struck:
            costs[struck[-1] :] = np.inf
        if self.filling[onset] and struck:
            costs[KICK + 1 :] += 5  # a fill goes from hand to hand
        if not self.filling[onset] and any(key > SNARE for key in struck):
            costs[SNARE + 1 :] = np.inf  # the other hand stays free for the snare
        costs[: min(self.owed.get(onset, {0}))] += self.closing_cost(onset, struck)
        return costs

    def closing_cost(self, onset: int, struck: list[int]) -> float:
        return 5 if onset in self.owed and not self.owed[onset].intersection(struck) else 0
