"""Where the notes of a quarter fall in each feel, and moving them from one feel to another."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise

from arrange_cli.music.metre import QUARTER, Metre
from arrange_cli.music.song import FeelName, Time, exact

# The ticks of a quarter's four sixteenths.
SIXTEENTHS: dict[FeelName, tuple[int, ...]] = {
    "straight": (0, 3, 6, 9),
    "swung eighths": (0, 4, 8, 10),
    "swung sixteenths": (0, 4, 6, 10),
    "compound": (0, 4, 8, 10),
}
# Those at which an accompaniment strikes, in a simple metre that is not straight.
SWUNG_GRIDS: dict[FeelName, tuple[int, ...]] = {
    "swung eighths": (0, 4, 8),
    "swung sixteenths": (0, 4, 6, 10),
    "compound": (0, 4, 8),
}


def offbeats(metre: Metre, feel: FeelName) -> tuple[int, ...]:
    """The ticks into a beat of its later eighths."""
    if metre.compound:
        return metre.beat // 3, 2 * metre.beat // 3
    return (4, 8) if feel == "compound" else (SIXTEENTHS[feel][2],)


def moved(place: Time, heard: FeelName, wanted: FeelName) -> Time:
    """A place in a quarter, as it lies in the other feel."""
    marks = zip((*SIXTEENTHS[heard], QUARTER), (*SIXTEENTHS[wanted], QUARTER))
    (start, new_start), (end, new_end) = next(pair for pair in pairwise(marks) if place < pair[1][0])
    return exact(new_start + Fraction(place - start) * (new_end - new_start) / (end - start))
