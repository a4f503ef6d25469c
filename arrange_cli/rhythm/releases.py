"""Where notes are written to end: at the plainest time near their release."""

from __future__ import annotations

import numpy as np

from arrange_cli.music.metre import QUARTER
from arrange_cli.rhythm.figures import Quarters
from arrange_cli.rhythm.grids import GRIDS, NAMES, POINTS, locate

_PLAIN = np.array(
    [NAMES.index(name) for name in ("sixteenths", "swung eighths", "swung sixteenths", "triplets", "sixteenths")]
)  # by setting
_SIXTEENTHS = NAMES.index("sixteenths")
_ENDS_ON = np.array(
    [_SIXTEENTHS if name in ("eighths", "twelfths", "several tuplets") else k for k, name in enumerate(NAMES)]
)
_UNDIVIDED = NAMES.index("quarters")
_SIZES = np.array([len(grid.points) for grid in GRIDS.values()])

# A player lets go early more readily than late. Each is ticks, and a share of the note's length.
_EARLY, _LATE = (0.5, 0.14), (0.6, 0.05)
_MOST_EARLY, _MOST_LATE = 4.5, 1.8
# What it costs to end there. A point between the eighths leaves a short rest, or needs a tie.
_AT_AN_ATTACK, _ON_THE_BEAT, _ON_AN_EIGHTH, _BETWEEN = 0.0, 0.5, 1.2, 2.2
_AS_RELEASED = -6.0  # for a release that lies just on a point, in a track whose releases were written


def plain_grids(quarters: Quarters, quarter: np.ndarray) -> np.ndarray:
    return _PLAIN[quarters.setting[quarter]]


def write_ends(
    onset: np.ndarray,
    end: np.ndarray,
    track: np.ndarray,
    grids: tuple[np.ndarray, np.ndarray],
    quarters: Quarters,
    tolerance: float,
) -> np.ndarray:
    """The notes stand by track and onset. `grids` are rising keys of (track, quarter note), and the grid of each."""
    lines = quarters.lines
    end = np.maximum(end, onset + 1e-3)
    quarter, place = locate(lines, end)
    grid = _grids_at(track, quarter, grids, quarters)
    own = _grids_at(track, locate(lines, onset)[0], grids, quarters)
    runs_on = (grid < 0) & (own == NAMES.index("triplets")) & (end - onset < QUARTER) & (place < 5)
    grid = np.where(runs_on, own, np.where(grid < 0, plain_grids(quarters, quarter), grid))

    points = POINTS[grid, : _SIZES[grid].max()]
    costs = np.where(points % QUARTER == 0, _ON_THE_BEAT, np.where(points == QUARTER / 2, _ON_AN_EIGHTH, _BETWEEN))
    line_after = np.r_[lines[1:], np.inf][quarter]
    times = np.minimum(lines[quarter][:, None] + points, line_after[:, None])
    hits = np.abs(times - end[:, None]) <= tolerance
    is_written = (np.bincount(track, hits.any(1)) > 0.5 * np.bincount(track))[track]
    costs += _AS_RELEASED * (hits & is_written[:, None])

    attacks = _attacks_around(onset, end, track)
    times, costs = np.c_[times, attacks], np.c_[costs, np.full(attacks.shape, _AT_AN_ATTACK)]
    length = end - onset
    early = np.minimum(_EARLY[0] + _EARLY[1] * length, _MOST_EARLY)[:, None]
    late = np.minimum(_LATE[0] + _LATE[1] * length, _MOST_LATE)[:, None]
    gap = times - end[:, None]
    costs += 0.5 * (gap / np.where(gap > 0, early, late)) ** 2
    costs[times <= onset[:, None] + 1e-6] = np.inf
    return np.asarray(times[np.arange(len(end)), costs.argmin(1)])


def _grids_at(
    track: np.ndarray, quarter: np.ndarray, grids: tuple[np.ndarray, np.ndarray], quarters: Quarters
) -> np.ndarray:
    """The grid on which notes end in those quarter notes, or -1 where the track does not divide them."""
    keys, chosen = grids
    wanted = track * len(quarters.lines) + quarter
    found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    grid = np.where(keys[found] == wanted, chosen[found], _UNDIVIDED)
    in_shuffle = (grid == NAMES.index("eighths")) & (plain_grids(quarters, quarter) == NAMES.index("swung sixteenths"))
    return np.where((grid == _UNDIVIDED) | in_shuffle, -1, _ENDS_ON[grid])


def _attacks_around(onset: np.ndarray, end: np.ndarray, track: np.ndarray) -> np.ndarray:
    """The onsets in each note's track just before its end and just after, or its own where there is none."""
    span = end.max() + 1
    after = np.searchsorted(track * span + onset, track * span + end)
    around = np.clip(np.c_[after - 1, after], 0, len(onset) - 1)
    return np.where(track[around] == track[:, None], onset[around], onset[:, None])
