"""What one player can strike at once: two hands at a keyboard, stops on strings, four limbs at a kit."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import combinations

from arrange_cli.music.instruments import Instrument

KICKS = frozenset({35, 36})
FEET = KICKS | {44}
SNARES = frozenset({37, 38, 39, 40})
TOMS = frozenset({41, 43, 45, 47, 48, 50})
HI_HATS = frozenset({42, 44, 46})
CRASHES = frozenset({49, 52, 55, 57})
KIT = frozenset({*range(35, 54), 55, 57, 59})


def one_hand(pitches: Collection[int], reach: int = 12, fingers: int = 4) -> bool:
    return not pitches or (len(pitches) <= fingers and max(pitches) - min(pitches) <= reach)


def two_hands(pitches: Collection[int], reach: int = 12, fingers: int = 4) -> bool:
    """Whether some split gives each hand what it can hold."""
    keys = sorted(pitches)
    return any(one_hand(keys[:k], reach, fingers) and one_hand(keys[k:], reach, fingers) for k in range(len(keys) + 1))


def one_drummer(keys: Collection[int]) -> bool:
    """Kit pieces, at most two of them by hand, and no drum or hi-hat struck in two ways."""
    struck = set(keys)
    once = all(len(struck & piece) <= 1 for piece in (KICKS, SNARES, HI_HATS))
    return once and struck <= KIT and len(struck - FEET) <= 2


@lru_cache(maxsize=65536)
def double_stop(strings: tuple[int, ...], low: int, high: int) -> bool:
    """Two notes on adjacent strings: one of them open, or both under one hand in a low position."""
    stretch = 5 if strings[0] >= 48 else 3 if strings[0] >= 36 else 2  # violin and viola, cello, bass
    for under, over in zip(strings, strings[1:]):
        a, b = low - under, high - over
        if min(a, b) >= 0 and max(a, b) <= 12 and (min(a, b) == 0 or abs(a - b) <= stretch):
            return high - low <= 12
    return False


@lru_cache(maxsize=65536)
def fingering(strings: tuple[int, ...], pitches: tuple[int, ...]) -> tuple[int, ...] | None:
    """Frets for rising pitches, each on its own string: four frets under four fingers, the first of which may bar."""
    for chosen in combinations(strings, len(pitches)):
        frets = tuple(pitch - string for pitch, string in zip(pitches, chosen))
        stopped = [fret for fret in frets if fret]
        if not stopped:
            return frets
        if min(stopped) > 0 and max(stopped) <= 17 and max(stopped) - min(stopped) <= 3:
            barred = 0 not in frets[frets.index(min(stopped)) :]
            if len(stopped) - (stopped.count(min(stopped)) - 1 if barred else 0) <= 4:
                return frets
    return None


def can_strike(instrument: Instrument, pitches: Sequence[int]) -> bool:
    """Whether one player can sound these pitches together."""
    if instrument.family == "drums":
        return one_drummer(pitches)
    if not all(instrument.range[0] <= pitch <= instrument.range[1] for pitch in pitches):
        return False
    if len(pitches) <= 1 or instrument.family == "section":
        return True
    if instrument.family == "keyboard":
        return two_hands(pitches)
    if instrument.family == "guitar":
        return fingering(instrument.strings, tuple(sorted(pitches))) is not None
    if instrument.family in ("bowed", "bass"):
        return len(pitches) == 2 and double_stop(instrument.strings, min(pitches), max(pitches))
    return instrument.family == "mallet" and len(pitches) == 2
