"""The costs of a drummer's strokes."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from arrange_cli.generation.costs import Choice
from arrange_cli.generation.drums.bars import DrumBar
from arrange_cli.generation.drums.kit import (
    BELL,
    CLOSED_HAT,
    KICK,
    OPEN_HAT,
    PEDAL_HAT,
    RIDE,
    SIDE_STICK,
    SNARE,
    TIME_KEEPERS,
)
from arrange_cli.music.metre import EIGHTH
from arrange_cli.music.playing import KICKS, TOMS

STROKE = Choice[DrumBar]()  # by (tick of the bar, key)
PASSING = Choice[DrumBar]()  # by tick of the bar, for letting it pass
NEXT_KEY = Choice[DrumBar]()  # by key as the next and lower one at an onset, after those struck; key 0 is for no more

_FULL = 2  # the highest level
_THIRD_TRIPLET = 8


def _on(keys: Collection[int], by_tick: np.ndarray) -> np.ndarray:
    amounts = np.zeros((len(by_tick), 128))
    amounts[:, list(keys)] = by_tick[:, None]
    return amounts


def _always(bar: DrumBar, amount: float = 1) -> np.ndarray:
    return np.full(bar.metre.length, amount)


@STROKE.cost()
def rare_piece(bar: DrumBar) -> np.ndarray:
    return _on([PEDAL_HAT, BELL], _always(bar))


@STROKE.cost()
def open_hat(bar: DrumBar) -> np.ndarray:
    return _on([OPEN_HAT], _always(bar, 2 * _FULL - bar.level))


@STROKE.cost(lambda bar: CLOSED_HAT in bar.time)
def ride(bar: DrumBar) -> np.ndarray:
    """A full section favours it a little."""
    return _on([RIDE], _always(bar, _FULL - bar.level - 1 / 3))


@STROKE.cost()
def tom_in_groove(bar: DrumBar) -> np.ndarray:
    return _on(TOMS, ~bar.filling)


@STROKE.cost()
def tom_in_fill(bar: DrumBar) -> np.ndarray:
    return _on(TOMS, bar.filling)


@STROKE.cost()
def time_in_fill(bar: DrumBar) -> np.ndarray:
    return _on(TIME_KEEPERS, bar.filling)


@STROKE.cost()
def snare_off_backbeat(bar: DrumBar) -> np.ndarray:
    """On another beat it costs twice what it does between them."""
    return _on([SNARE, SIDE_STICK], ~(bar.backbeat | bar.filling) * np.where(bar.on_beat, 2, 1))


@STROKE.cost(lambda bar: bar.level == 0)
def snare_in_thin_section(bar: DrumBar) -> np.ndarray:
    return _on([SNARE], ~bar.filling)


@STROKE.cost()
def side_stick(bar: DrumBar) -> np.ndarray:
    return _on([SIDE_STICK], bar.filling | (bar.level > 0))


@STROKE.cost()
def kick_without_bass(bar: DrumBar) -> np.ndarray:
    return _on([KICK], ~bar.bass & (bar.ticks > 0))


@STROKE.cost()
def kick_with_bass(bar: DrumBar) -> np.ndarray:
    return _on([KICK], (bar.bass & ~bar.backbeat) | (bar.ticks == 0))


@STROKE.cost(lambda bar: bar.stale)
def stale_stroke(bar: DrumBar) -> np.ndarray:
    """Any groove keeps time and has a backbeat, so those are not held against it."""
    amounts = np.zeros((bar.metre.length, 128))
    for onset, key in bar.stale:
        amounts[onset, key] = bar.filling[onset] or key not in (*TIME_KEEPERS, *_owed(bar, onset))
    return amounts


@NEXT_KEY.cost(lambda bar: bar.time != TIME_KEEPERS)
def no_time_kept(bar: DrumBar, onset: int, struck: list[int]) -> np.ndarray | None:
    return np.arange(128) < min(bar.time) if bar.on_beat[onset] and not (struck or bar.filling[onset]) else None


@PASSING.cost()
def missed_beat(bar: DrumBar) -> np.ndarray:
    return np.asarray(bar.on_beat.astype(int) + bar.backbeat)


@PASSING.cost()
def gap_in_fill(bar: DrumBar) -> np.ndarray:
    return np.asarray(bar.filling & ((bar.ticks % EIGHTH == 0) | (bar.ticks % bar.metre.beat == _THIRD_TRIPLET)))


def _owed(bar: DrumBar, onset: int) -> frozenset[int]:
    """The pieces of which one belongs here: the kick on one, drums in a fill, the snare on the backbeat."""
    if onset == 0:
        return KICKS
    return TOMS | {SNARE} if bar.filling[onset] else frozenset({SNARE, SIDE_STICK} if bar.backbeat[onset] else ())


@NEXT_KEY.cost()
def missing_piece(bar: DrumBar, onset: int, struck: list[int]) -> np.ndarray | None:
    owed = _owed(bar, onset)
    return np.arange(128) < min(owed) if owed and not owed.intersection(struck) else None


@NEXT_KEY.cost()
def both_hands_in_fill(bar: DrumBar, onset: int, struck: list[int]) -> np.ndarray | None:
    return np.arange(128) > KICK if struck and bar.filling[onset] else None
