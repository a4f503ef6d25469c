"""Sharing a chord between two hands."""

from __future__ import annotations

from collections.abc import Callable, Sequence

MIDDLE = 59.5  # between the hands' homes
_OCTAVE = 12
_STRETCH, _LEFT_OUT = 2, 30  # against a semitone outside a hand's home: a semitone past an octave, and a lost note

Reach = Callable[[list[int]], list[int]]  # of the pitches offered to a hand, from its outer side, those that it takes


def between_hands(
    pitches: Sequence[int], right: Reach = list, left: Reach = list, middle: float = MIDDLE, spare_right: float = 0
) -> tuple[list[int], list[int]]:
    """What the right hand and the left take of falling pitches, each from its outer side.

    The chord is parted near `middle`, at a wide gap if it has one, and a close chord stays in one hand.
    `spare_right` is what it costs to use the right hand at all.
    """

    def awkwardness(hands: tuple[list[int], list[int]]) -> float:
        upper, lower = hands
        cost = sum(max(middle - pitch, 0) for pitch in upper) + sum(max(pitch - middle, 0) for pitch in lower)
        cost += _STRETCH * sum(max(max(hand) - min(hand) - _OCTAVE, 0) for hand in hands if hand)
        cost += _LEFT_OUT * (len(pitches) - len(upper) - len(lower))
        if upper and lower:
            cost += max(_OCTAVE - (min(upper) - max(lower)), 0)
        return cost + spare_right if upper else cost

    cuts = range(len(pitches) + 1)
    return min(((right(list(pitches[:cut])), left(list(pitches[cut:])[::-1])) for cut in cuts), key=awkwardness)
