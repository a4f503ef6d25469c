"""What a drummer may not do, whatever the model prefers."""

from __future__ import annotations

from functools import cache

import numpy as np

from arrange_cli.generation.drums.bars import DrumBar
from arrange_cli.generation.drums.kit import PIECES, SIDE_STICK, SNARE, TIME_KEEPERS


@cache
def _pieces(time: tuple[int, ...]) -> np.ndarray:
    return np.isin(np.arange(128), [key for key in PIECES if key in time or key not in TIME_KEEPERS])


def allowed_onsets(bar: DrumBar, last: int) -> np.ndarray:
    """For each tick as the next stroke after the one at `last` (-1: none yet), and lastly for no more."""
    allowed = np.append(bar.open, last >= 0)
    if last >= 0:
        allowed[: min(last + bar.gap, bar.metre.length)] = False
    return allowed


def allowed_keys(bar: DrumBar, onset: int, struck: list[int]) -> np.ndarray:
    """For each key as the next, lower, one of the stroke. music/playing.py says what four limbs can do."""
    allowed = _pieces(tuple(bar.time)).copy()
    allowed[min(struck, default=128) :] = False
    if not bar.filling[onset]:
        if any(key > SNARE for key in struck):
            allowed[SNARE + 1 :] = False  # the other hand stays free for the snare
        if bar.half_time and bar.on_beat[onset] and not bar.backbeat[onset]:
            allowed[[SIDE_STICK, SNARE]] = False
    return allowed
