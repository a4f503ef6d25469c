"""How badly two pitches go together or follow each other, as tables by [one pitch, the other]."""

from __future__ import annotations

import numpy as np

PITCHES = np.arange(128)
CLASSES = PITCHES % 12
FOLD = np.eye(12, dtype=np.float32)[CLASSES]  # a row of pitches times this is a row of pitch classes

_APART, _LOWER = np.abs(PITCHES - PITCHES[:, None]), np.minimum(PITCHES, PITCHES[:, None])
_LOW_INTERVAL_LIMITS = {3: 53, 5: 48, 7: 41}  # an interval under so many semitones is mud below that pitch
_MUD = 3.5
_STEP, _FIFTH, _OCTAVE = 2, 7, 12


def _clashes(by_interval: dict[int, float]) -> np.ndarray:
    muddy = [(interval > _APART) & (limit > _LOWER) for interval, limit in _LOW_INTERVAL_LIMITS.items()]
    costs = np.array([by_interval.get(interval, 0) for interval in range(128)])[_APART]
    return np.asarray(costs + _MUD * (np.any(muddy, 0) & (_APART > 0)), np.float32)


AGAINST_PLAYER = _clashes({0: 5, 1: 3, 13: 1.2})
AGAINST_TUNE = _clashes({0: 5, 1: 5, 2: 2, 11: 1, 13: 3, 25: 1.5})
# A step is free. Each further semitone costs, past a fifth three times as much, and past an octave far more.
LEAP = np.asarray(
    0.22 * np.maximum(0, _APART - _STEP) + 0.45 * np.maximum(0, _APART - _FIFTH) + 8 * (_APART > _OCTAVE), np.float32
)
