"""Where notes are written to end: at the plainest time near their release."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from arrange_cli.music.metre import EIGHTH, QUARTER, SIXTEENTH
from arrange_cli.rhythm.figures import Quarters
from arrange_cli.rhythm.grids import GRIDS, NAMES, POINTS, locate

_UNDIVIDED, _EIGHTHS, _SIXTEENTHS, _TRIPLETS, _LONG_SHORT, _SHUFFLED = map(
    NAMES.index, ("quarters", "eighths", "sixteenths", "triplets", "swung eighths", "swung sixteenths")
)
_PLAIN = np.array([_SIXTEENTHS, _LONG_SHORT, _SHUFFLED, _TRIPLETS, _SIXTEENTHS])  # by setting
_ENDS_ON = np.array([_SIXTEENTHS if name in ("eighths", "several tuplets") else k for k, name in enumerate(NAMES)])
_SIZES = np.array([len(grid.points) for grid in GRIDS.values()])

# A player lets go early more readily than late. Each is ticks, and a share of the note's length.
_EARLY, _LATE = (0.5, 0.14), (0.6, 0.05)
_MOST_EARLY, _MOST_LATE = 4.5, 1.8
_AS_ONE_CHORD = (1.5, 0.15)  # how far apart its keys come up
# What it costs to end there. A point between the eighths leaves a short rest, or needs a tie.
_AT_AN_ATTACK, _ON_THE_BEAT, _ON_AN_EIGHTH, _BETWEEN = 0.0, 0.5, 1.2, 2.2
_AS_RELEASED = -6.0  # where the releases were written, for one that lies just on a point
_SHORT_REST = 40.0  # where they were played, since such a rest is only a matter of touch
_LONGEST_SHORT_REST = 4  # ticks
_GATE = 0.11  # the share by which notation programs shorten a note
_NO_LENGTH = 1e-3


class Held(NamedTuple):
    """Every track's notes, by track and then by onset."""

    track: np.ndarray
    onset: np.ndarray  # as written
    end: np.ndarray  # as played
    drums: np.ndarray


class Divisions(NamedTuple):
    """The grid of each quarter note in which a track has attacks, by track and then by time."""

    track: np.ndarray
    quarter: np.ndarray
    grid: np.ndarray


def write_ends(held: Held, divisions: Divisions, quarters: Quarters, tolerance: float) -> np.ndarray:
    """A drum's note lasts to the next point of its grid."""
    track, onset = held.track, held.onset
    end = np.maximum(np.where(held.drums, onset, held.end), onset + _NO_LENGTH)
    times, costs = _points_around(held._replace(end=end), divisions, quarters)
    by_hand = ~_is_written(track, end - onset, times - end[:, None], tolerance) & ~held.drums
    if by_hand.any():
        end = np.where(by_hand, _chords_together(track, onset, end), end)
        times, costs = _points_around(held._replace(end=end), divisions, quarters)

    hits = np.abs(times - end[:, None]) <= tolerance
    attacks = _attacks_around(track, onset, end)
    rest = attacks[:, 1:] - times
    untidy = (costs == _BETWEEN) | ((rest > 0) & (rest <= _LONGEST_SHORT_REST))
    costs += np.where(by_hand[:, None], _SHORT_REST * untidy, _AS_RELEASED * hits)
    times, costs = np.c_[times, attacks], np.c_[costs, np.full(attacks.shape, _AT_AN_ATTACK)]
    early = np.minimum(_EARLY[0] + _EARLY[1] * np.maximum(end - onset, SIXTEENTH), _MOST_EARLY)[:, None]
    late = np.minimum(_LATE[0] + _LATE[1] * (end - onset), _MOST_LATE)[:, None]
    gap = times - end[:, None]
    costs += 0.5 * (gap / np.where(gap > 0, early, late)) ** 2
    costs[times < onset[:, None] + _NO_LENGTH] = np.inf
    return np.asarray(times[np.arange(len(end)), costs.argmin(1)])


def _is_written(track: np.ndarray, length: np.ndarray, gaps: np.ndarray, tolerance: float) -> np.ndarray:
    """Whether each note's track has most of its short notes released at a point, or just before one."""
    short = length < QUARTER
    fits = ((gaps >= -tolerance) & (gaps <= _GATE * (length[:, None] + gaps) + tolerance)).any(1)
    return (np.bincount(track, fits & short) >= 0.6 * np.bincount(track, short))[track]


def _points_around(held: Held, divisions: Divisions, quarters: Quarters) -> tuple[np.ndarray, np.ndarray]:
    """For each note, the points of the quarter note in which it is released, and their costs."""
    lines = quarters.lines
    quarter, place = locate(lines, held.end)
    grid = _grids_at(held.track, quarter, divisions, quarters)
    own = _grids_at(held.track, locate(lines, held.onset)[0], divisions, quarters)
    closes_triplet = (grid < 0) & (own == _TRIPLETS) & (held.end - held.onset < QUARTER) & (place < 5)
    grid = np.select([closes_triplet, grid < 0], [own, _PLAIN[quarters.setting[quarter]]], grid)
    points = POINTS[grid, : _SIZES[grid].max()]
    is_eighth = (points == EIGHTH) | (_SIZES[grid] == 3)[:, None] | closes_triplet[:, None]
    costs = np.where(points % QUARTER == 0, _ON_THE_BEAT, np.where(is_eighth, _ON_AN_EIGHTH, _BETWEEN))
    return np.minimum(lines[quarter, None] + points, np.r_[lines[1:], np.inf][quarter, None]), costs


def _grids_at(track: np.ndarray, quarter: np.ndarray, divisions: Divisions, quarters: Quarters) -> np.ndarray:
    """The grid on which notes end in those quarter notes, or -1 where the track leaves that to the feel."""
    keys, wanted = divisions.track * len(quarters.lines) + divisions.quarter, track * len(quarters.lines) + quarter
    found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    grid = np.where(keys[found] == wanted, divisions.grid[found], _UNDIVIDED)
    in_shuffle = (grid == _EIGHTHS) & (_PLAIN[quarters.setting[quarter]] == _SHUFFLED)
    return np.where((grid == _UNDIVIDED) | in_shuffle, -1, _ENDS_ON[grid])


def _chords_together(track: np.ndarray, onset: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Notes that start together and are let go nearly together get one release."""
    chord = np.cumsum((np.diff(track, prepend=0) != 0) | (np.diff(onset, prepend=0) != 0))
    order = np.lexsort((end, chord))
    reach = _AS_ONE_CHORD[0] + _AS_ONE_CHORD[1] * (end - onset)[order]
    group = np.cumsum((np.diff(chord, prepend=-1) > 0) | (np.diff(end[order], prepend=0) > reach)) - 1
    shared = np.empty_like(end)
    shared[order] = (np.bincount(group, end[order]) / np.bincount(group))[group]
    return shared


def _attacks_around(track: np.ndarray, onset: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The onsets in each note's track just before its end and just after, or its own where there is none."""
    span = end.max() + 1
    after = np.searchsorted(track * span + onset, track * span + end)
    around = np.clip(np.c_[after - 1, after], 0, len(onset) - 1)
    return np.where(track[around] == track[:, None], onset[around], onset[:, None])
