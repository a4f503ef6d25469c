"""What a drummer may not do, whatever the model prefers."""

from __future__ import annotations

import numpy as np

from arrange_cli.generation.drums.bars import DrumBar
from arrange_cli.generation.drums.kit import PIECES, SIDE_STICK, SNARE, TIME_KEEPERS

_PIECES = np.isin(np.arange(128), PIECES)


def allowed_onsets(bar: DrumBar, last: int) -> np.ndarray:
    """For each tick as the next stroke after the one at `last` (-1: none yet), and lastly for no more."""
    allowed = np.append(bar.open, last >= 0)
    if last >= 0:
        allowed[: min(last + bar.gap, bar.metre.length)] = False
    return allowed


def allowed_keys(bar: DrumBar, onset: int, struck: list[int]) -> np.ndarray:
    """For each key as the next, lower, one of the stroke. music/playing.py says what four limbs can do."""
    allowed = _PIECES.copy()
    allowed[min(struck, default=128) :] = False
    allowed[[key for key in TIME_KEEPERS if key not in bar.time]] = False
    if not bar.filling[onset]:
        if any(key > SNARE for key in struck):
            allowed[SNARE + 1 :] = False  # the other hand stays free for the snare
        if bar.half_time and bar.on_beat[onset] and not bar.backbeat[onset]:
            allowed[[SIDE_STICK, SNARE]] = False
    return allowed
