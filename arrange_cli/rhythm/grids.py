"""The ways in which a quarter note is divided, and how unusual each is."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import inf
from typing import NamedTuple

import numpy as np

from arrange_cli.music.exact_bars import bar_lines
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.song import Bar, Time, exact
from arrange_cli.rhythm.bars import has_pickup

# The settings in which a quarter note can stand. TRIPLETS is a simple metre that moves in them.
STRAIGHT, SWUNG_EIGHTHS, SWUNG_SIXTEENTHS, TRIPLETS, COMPOUND = range(5)


class Grid(NamedTuple):
    """Costs are negative logarithms of how often a figure is met."""

    points: tuple[Time, ...]  # where its notes are written, from 0 to QUARTER
    costs: tuple[float, ...]  # of a figure that has all the points, by setting
    rest: float = 0.0  # what each point without an attack adds ...
    most: float = 0.0  # ... up to this
    played: tuple[Time, ...] = ()  # where its notes are played, if elsewhere
    swings: tuple[int, ...] = ()  # the points that come as early or as late as the section's swing
    rare: bool = False  # it is met in a written track, or as an even run, but explains no loose playing
    closest: float = inf  # two of its attacks are at most so far apart, or a coarser grid would do


def _even(*counts: int) -> tuple[Time, ...]:
    return tuple(sorted({exact(QUARTER * k, count) for count in counts for k in range(count + 1)}))


def _always(cost: float) -> tuple[float, ...]:
    return (cost,) * 5


_LONG_SHORT, _SHUFFLED = (0, 8, 12), (0, 4, 6, 10, 12)
_TUPLETS = (5, 7, 9, 10, 11, 13, 14)
GRIDS = {
    "quarters": Grid(_even(1), _always(0)),
    "eighths": Grid(_even(2), (1, inf, 1, 3, 1)),
    "sixteenths": Grid(_even(4), (2.5, 6, inf, 5, 2), rest=0.25, most=0.5),
    "triplets": Grid(_even(3), (4.5, 3, 6, 1, 9), rest=3, most=3),
    "swung eighths": Grid(_LONG_SHORT, (inf, 1, inf, 2.5, inf), swings=(8,)),
    "even eighths among swung": Grid(_LONG_SHORT, (inf, 2, inf, inf, inf), played=_even(2)),
    "dotted eighths among swung": Grid(_LONG_SHORT, (inf, 2, inf, inf, inf), played=(0, 9, 12)),
    "swung sixteenths": Grid(_SHUFFLED, (inf, inf, 2.5, inf, inf), rest=0.25, most=0.5, swings=(4, 10)),
    "even sixteenths among swung": Grid(_SHUFFLED, (inf, inf, 3.5, inf, inf), rest=0.25, most=0.5, played=_even(4)),
    "sextuplets": Grid(_even(6), (5.5, 5.5, 4.5, 4.5, 5.5), rest=1.5, most=4),
    "32nds": Grid(_even(8), (5.5, 7, 8, 7, 5.5), rest=1, most=3.5),
    "three against four": Grid(_even(3, 4), (9, 9, inf, 6, 10), closest=2),
    "64ths": Grid(_even(16), _always(8), rest=1, most=4, rare=True, closest=0.75),
    "twelfths": Grid(_even(12), _always(8.5), rest=1.5, most=5, rare=True, closest=1),
    **{f"{n} in a quarter": Grid(_even(n), _always(3 + 0.8 * n), rest=3, most=8, rare=True) for n in _TUPLETS},
    "several tuplets": Grid(_even(8, 6, 5, 7), _always(20), rare=True, closest=1),
}
NAMES = list(GRIDS)


def table(rows: Iterable[Sequence[Time]]) -> np.ndarray:
    """Rows of points, the shorter ones filled up with their last."""
    rows = list(rows)
    width = max(map(len, rows))
    return np.array([[*row, *[row[-1]] * (width - len(row))] for row in rows], float)


POINTS = table(grid.points for grid in GRIDS.values())


def nearest(points: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The index of the point that is nearest to each time. The points rise."""
    return np.searchsorted((points[1:] + points[:-1]) / 2, times)


def quarter_lines(bars: Sequence[Bar]) -> np.ndarray:
    """Where each quarter note starts, through the one after the last bar. Those of a pickup count back from its end."""
    edges = np.array(bar_lines(bars), float)
    start, length = edges[:-1].copy(), np.diff(edges)
    if has_pickup(list(bars[:2])):
        start[0], length[0] = start[0] - -length[0] % QUARTER, length[0] + -length[0] % QUARTER
    counts = np.ceil(length / QUARTER).astype(int)
    within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return np.r_[np.repeat(start, counts) + QUARTER * within, edges[-1]]


def locate(lines: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each time's quarter note, and its place in it."""
    quarter = np.maximum(np.searchsorted(lines, times, "right") - 1, 0)
    return quarter, times - lines[quarter]


def off_grid(places: np.ndarray, step: float) -> np.ndarray:
    """How far each place lies from the nearest step."""
    return np.abs(places - np.rint(places / step) * step)


def as_times(values: np.ndarray) -> list[Time]:
    """Floats that stand for sums of points, as those sums."""
    whole = np.rint(values)
    times: list[Time] = whole.astype(int).tolist()
    known: dict[float, Fraction] = {}
    for k in np.flatnonzero(np.abs(values - whole) > 1e-6).tolist():
        part = round(float(values[k] - whole[k]), 8)
        if part not in known:
            known[part] = Fraction(part).limit_denominator(2000)
        times[k] += known[part]
    return times
