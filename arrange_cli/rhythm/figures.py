"""Choosing the figure that each track plays in each quarter note: the simplest that explains its attacks.

A reading costs as much as its figure is unusual, plus as much as the attacks miss it for a player of that track's
precision. The precision, and the figures that are usual for the track, are learned from one round to the next.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arrange_cli.music.metre import QUARTER, SIXTEENTH
from arrange_cli.rhythm.grids import COMPOUND, GRIDS, NAMES, POINTS, STRAIGHT, locate, nearest, off_grid, table

_PLAYED = table(grid.played or grid.points for grid in GRIDS.values())
_SWINGS = np.array([np.isin(row, grid.swings) for row, grid in zip(POINTS, GRIDS.values())])
_LAST = np.array([len(grid.points) - 1 for grid in GRIDS.values()])[:, None]
_COSTS = np.array([grid.costs for grid in GRIDS.values()])
_REST, _MOST, _CLOSEST = np.array([(grid.rest, grid.most, grid.closest) for grid in GRIDS.values()]).T[:, :, None]
_RARE = np.array([grid.rare for grid in GRIDS.values()])[:, None]
_NUMBERS = np.rint(POINTS * 997).astype(np.int64) ** 3 % 1_000_003  # a figure is known by the sum of its points'
_TRACK_NUMBER = 2**26
_TRIPLETS, _SIXTEENTHS = map(NAMES.index, ("triplets", "sixteenths"))
_SECOND_THIRD, _LAST_THIRD = _NUMBERS[_TRIPLETS, 1:3]

_ROUNDS = 3
_USUAL_SPREAD, _LEAST_SPREAD = 0.55, 0.2  # ticks by which a player misses
_TAILS = 5  # degrees of freedom of the misses' t distribution
_MOST_EXACT = 0.997
_WRITTEN, _PLAYED_BY_HAND = 0.85, 0.4  # shares of exact attacks, above and below which a passage is that
_DRIFT_ATTACKS, _PASSAGE_ATTACKS = 4, 16  # on either side, from which a player's drift and precision are taken
_MOST_DRIFT = 1.2
_LOOSE_AND_RARE = 1.5  # the further cost of a rare grid for an even run that is not exact
_MOST_HABIT = 4.0  # by which a figure can get cheaper, since a sloppy loop repeats too
_HABIT, _NEIGHBOUR = 0.75, 0.1  # the weight of the track's own figures, and of the same figure beside or under this one
_FEWEST_FIGURES = 24  # a track's habits are shared out over at least so many
_QUARTER_TRIPLET = 5.0  # the cost of that figure, which takes two quarter notes
_EVENNESS = 0.5  # the weight of its steps, beside that of its places
_PAIRED = _TRACK_NUMBER - 1  # the number of either half
_NEAR_LINE = 1.4  # ticks within which an attack can hold the beat against another


class Attacks(NamedTuple):
    """Every track's, by track and then by time."""

    track: np.ndarray
    time: np.ndarray
    merging: np.ndarray  # the cost of writing it at the same time as the one before
    drums: np.ndarray


class Quarters(NamedTuple):
    lines: np.ndarray
    setting: np.ndarray
    late: np.ndarray  # as in a lilt


class Reading(NamedTuple):
    """For each attack."""

    onset: np.ndarray
    quarter: np.ndarray  # that it was played in
    grid: np.ndarray  # of that quarter note
    lag: np.ndarray  # by which the player was behind just then


@dataclass
class _Player:
    """For each attack, how its track is played."""

    exact: np.ndarray  # the share of attacks that lie just where they are written
    spread: np.ndarray  # of the others
    drift: np.ndarray


def read_figures(attacks: Attacks, quarters: Quarters, precision: float) -> Reading:
    """`precision` is the length of one of the file's ticks. Passages in exact sixteenths need no weighing."""
    quarter, place = locate(quarters.lines, attacks.time + tolerance(precision))
    place -= tolerance(precision)
    plain = (off_grid(place, SIXTEENTH) <= tolerance(precision)) & np.isin(
        quarters.setting[quarter], (STRAIGHT, COMPOUND)
    )
    onset = quarters.lines[quarter] + SIXTEENTH * np.rint(place / SIXTEENTH)
    reading = Reading(onset, quarter, np.full(len(place), _SIXTEENTHS), np.zeros(len(place)))
    cell = np.cumsum((np.diff(attacks.track, prepend=-1) > 0) | (np.diff(quarter, prepend=-1) > 0)) - 1
    undivided = np.bincount(cell, onset != quarters.lines[quarter]) == 0
    reading.grid[undivided[cell]] = NAMES.index("quarters")
    doubtful = (np.bincount(cell, _mean_around(attacks.track, ~plain, _PASSAGE_ATTACKS)) > 0)[cell]
    if doubtful.any():
        weighed = _weigh(Attacks(*(column[doubtful] for column in attacks)), quarters, precision)
        for column, values in zip(reading, weighed):
            column[doubtful] = values
    return reading


def _weigh(attacks: Attacks, quarters: Quarters, precision: float) -> Reading:
    place = locate(quarters.lines, attacks.time)[1]
    miss = np.minimum(off_grid(place, 1.5), off_grid(place, 2))
    exact = np.maximum(_mean_around(attacks.track, miss <= tolerance(precision), _PASSAGE_ATTACKS) ** 2, 0.1)
    player = _Player(exact, np.full(len(place), _USUAL_SPREAD), np.zeros(len(place)))
    cells, chosen = _Cells(attacks, quarters, player.drift), None
    for round_ in range(_ROUNDS):
        if round_ == 1:  # the first has shown how the players drift
            cells, chosen = _Cells(attacks, quarters, player.drift), None
        chosen = cells.choose(player, precision, chosen)
        misses = cells.misses[chosen.grid[cells.of], np.arange(len(place))]
        player = _learned(attacks.track, misses + player.drift, player.drift if round_ else None, precision)
    assert chosen
    grid = chosen.grid[cells.of]
    written = quarters.lines[cells.quarter] + POINTS[grid, cells.points[grid, np.arange(len(place))]]
    ends = np.r_[quarters.lines[1:], np.inf][cells.quarter]
    return Reading(np.clip(written, 0, ends), cells.quarter, grid, player.drift)


def tolerance(precision: float) -> float:
    """How far a written note may lie from its place, for the rounding of the file's ticks."""
    return min(1.01 * precision, 0.13)


def _sums_around(track: np.ndarray, values: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """Over the attacks of each one's track that are within `reach` of it, and how many those are."""
    index, edges = np.arange(len(track)), np.r_[0, np.cumsum(np.bincount(track))]
    first, stop = np.maximum(index - reach, edges[track]), np.minimum(index + reach + 1, edges[track + 1])
    sums = np.r_[0, np.cumsum(values)]
    return sums[stop] - sums[first], stop - first


def _mean_around(track: np.ndarray, values: np.ndarray, reach: int) -> np.ndarray:
    return np.divide(*_sums_around(track, values, reach))


def _learned(track: np.ndarray, misses: np.ndarray, drift: np.ndarray | None, precision: float) -> _Player:
    """From the misses of a round. The drift is found once, each attack's from its neighbours alone."""
    hit = np.abs(misses) <= tolerance(precision)
    exact = _mean_around(track, hit, _PASSAGE_ATTACKS)
    by_hand = exact < _PLAYED_BY_HAND
    if drift is None:
        slight = np.clip(misses, -_MOST_DRIFT, _MOST_DRIFT)
        sums, counts = _sums_around(track, slight, _DRIFT_ATTACKS)
        drift = np.where(by_hand, (sums - slight) / (counts + 1), 0)
    loose = ~hit | by_hand
    squares = np.bincount(track, loose * np.minimum((misses - drift) ** 2, 2))
    spread = np.sqrt((squares + 6 * _USUAL_SPREAD**2) / (np.bincount(track, loose) + 6))[track]
    return _Player(np.where(by_hand, 0, exact), np.maximum(spread, _LEAST_SPREAD), drift)


class _Choice(NamedTuple):
    grid: np.ndarray  # by cell
    figure: np.ndarray


class _Cells:
    """The quarter notes in which a track has attacks, each read on every grid."""

    def __init__(self, attacks: Attacks, quarters: Quarters, drift: np.ndarray) -> None:
        time = np.maximum(attacks.time - drift, 0)
        time = np.maximum.accumulate(time + attacks.track * 1e7) - attacks.track * 1e7 if drift.any() else time
        self.quarter, place = locate(quarters.lines, time + 1e-6)
        place = np.minimum(place, QUARTER)
        key = attacks.track * (len(quarters.lines) + 1) + self.quarter
        opens = np.diff(key, prepend=-1) > 0
        self.firsts, self.of = np.flatnonzero(opens), np.cumsum(opens) - 1
        self.key, self.track, self.drums = key[opens], attacks.track[opens], attacks.drums[opens]
        self.setting = quarters.setting[self.quarter[opens]]
        self._counts = np.maximum(np.bincount(self.track), _FEWEST_FIGURES)
        self.follows = np.diff(self.key, prepend=-2) == 1

        late = quarters.late[self.quarter]
        rows = zip(_PLAYED, _LAST[:, 0], (bool(grid.swings) for grid in GRIDS.values()))
        self.points = np.array([nearest(row[: last + 1], place - swings * late / 2) for row, last, swings in rows])
        holder = _holds_line(attacks.track, self.quarter, place)
        self.merges = self._part(place, late, holder, ~opens, attacks.merging)
        self.misses = self._misses(np.arange(len(GRIDS))[:, None], self.points, place, late)

        repeated = np.c_[np.zeros(len(GRIDS), bool), np.diff(self.points) == 0] & ~opens
        inner = (self.points > 0) & (self.points < _LAST) & ~repeated
        count = self._sum(inner.astype(np.int16))
        self.figures = self._sum(inner * np.take_along_axis(_NUMBERS, self.points, 1))
        self.rarity = _COSTS[:, self.setting] + np.minimum(_REST * (_LAST - 1 - count), _MOST)
        self.is_run = count >= _LAST - 1
        gaps = np.diff(time, prepend=-np.inf, append=np.inf)
        gaps[1:-1][np.diff(attacks.track) > 0] = np.inf
        closest = np.minimum.reduceat(np.minimum(gaps[:-1], gaps[1:]), self.firsts)
        self.rarity[(closest > _CLOSEST + 0.15) | (_RARE & self.drums & ~self.is_run)] = np.inf

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.firsts, axis=1)

    @staticmethod
    def _misses(grid: np.ndarray, point: np.ndarray, place: np.ndarray, late: np.ndarray) -> np.ndarray:
        misses = place - _PLAYED[grid, point]
        return misses - late * _SWINGS[grid, point] if late.any() else misses

    def _part(
        self, place: np.ndarray, late: np.ndarray, holder: np.ndarray, shares_cell: np.ndarray, merging: np.ndarray
    ) -> np.ndarray:
        """Where two attacks fall on one point, one moves if a near point is free. Returns the cost of the rest."""
        points, count = self.points, len(place)
        twice = np.c_[np.zeros(len(GRIDS), bool), np.diff(points) == 0] & shares_cell
        crowding = np.where(points == 0, holder[0], holder[1] & (points == _LAST))
        grid, later = np.nonzero(twice | crowding)
        point, paired = points[grid, later], twice[grid, later]
        later_miss = self._misses(grid, point, place[later], late[later])
        earlier_miss = later_miss - place[later] + place[later - 1]
        back = np.where(paired, np.abs(earlier_miss) > np.abs(later_miss), point > 0)
        mover = later - (back & paired)
        target = np.clip(point + np.where(back, -1, 1), 0, _LAST[grid, 0])
        beyond = np.clip(mover + np.where(back, -1, 1), 0, count - 1)
        taken = (self.of[beyond] == self.of[mover]) & (beyond != mover) & (points[grid, beyond] == target)
        taken |= np.where(target == 0, holder[0][mover], holder[1][mover] & (target == _LAST[grid, 0]))
        cost = merging[np.where(back & ~paired, np.minimum(later + 1, count - 1), later)]
        strain = self._misses(grid, target, place[mover], late[mover]) ** 2 / (2 * _USUAL_SPREAD**2)
        moves = ~taken & (target != point) & (strain < cost)
        points[grid[moves], mover[moves]] = target[moves]
        merges = np.zeros(points.shape)
        merges[grid[~moves], later[~moves]] = cost[~moves]
        return self._sum(merges)

    def choose(self, player: _Player, precision: float, before: _Choice | None) -> _Choice:
        exact = np.minimum(player.exact, _MOST_EXACT)
        scaled = 1 + (self.misses / player.spread) ** 2 / _TAILS
        density = 0.38 * (1 - exact) / player.spread / (scaled * scaled * scaled)
        hits = np.abs(self.misses) <= tolerance(precision)
        density += hits * (exact / max(2 * tolerance(precision), precision))
        fits = self.merges - self._sum(np.log(density))
        costs = fits + (self._familiar(before) if before else self.rarity)
        all_hit = np.logical_and.reduceat(hits, self.firsts, axis=1)
        is_written = all_hit & (self.is_run | (exact[self.firsts] > _WRITTEN) | (not before))
        costs += np.where(_RARE & ~is_written, np.where(self.is_run & ~self.drums, _LOOSE_AND_RARE, np.inf), 0)
        grid = costs.argmin(0)
        paired = self._quarter_triplets(grid, costs.min(0), fits[_TRIPLETS], player, before)
        grid[paired] = _TRIPLETS
        return _Choice(grid, np.where(paired, _PAIRED, self.figures[grid, np.arange(len(grid))]))

    def _familiar(self, before: _Choice) -> np.ndarray:
        """The rarity of each figure, given those that the track and its neighbours were found to play."""
        same = self.figures == before.figure
        own = _TRACK_NUMBER * self.track
        habit = np.maximum(_occurrences(own + before.figure, own + self.figures) - same - 0.8, 0)
        habit /= self._counts[self.track]
        together = _TRACK_NUMBER * self.quarter[self.firsts]
        beside = _occurrences(together + before.figure, together + self.figures) > same
        beside[:, 1:] |= self.follows[1:] & (self.figures[:, 1:] == before.figure[:-1])
        beside[:, :-1] |= self.follows[1:] & (self.figures[:, :-1] == before.figure[1:])
        chance = (1 - _HABIT) * np.exp(-self.rarity) + _HABIT * habit + _NEIGHBOUR * beside + 1e-30
        # Two grids can give one figure. The plainer takes it, as its notes then end on plainer points.
        return 1e-3 * self.rarity + np.maximum(-np.log(chance), self.rarity - _MOST_HABIT)

    def _quarter_triplets(
        self, grid: np.ndarray, best: np.ndarray, fit: np.ndarray, player: _Player, before: _Choice | None
    ) -> np.ndarray:
        """The cells that are half of one: two figures that are rare alone. The ear knows it by its even steps."""
        figure, points = self.figures[_TRIPLETS], self.points[_TRIPLETS]
        cell = np.flatnonzero(self.follows & (figure == _SECOND_THIRD) & (np.roll(figure, 1) == _LAST_THIRD))
        cell = cell[(points[self.firsts[cell]] == 1) & (points[self.firsts[cell] - 1] == 2)]
        cell = cell[self.setting[cell] == STRAIGHT]
        attacks = np.clip(self.firsts[cell, None] + np.arange(-2, 2), 0, len(points) - 1)
        as_triplet, as_chosen = (
            (np.diff(self.misses[each, attacks]) ** 2).sum(1) for each in (_TRIPLETS, grid[self.of[attacks]])
        )
        unevenness = _EVENNESS * (as_triplet - as_chosen) / player.spread[attacks[:, 2]] ** 2
        chance = np.exp(-_QUARTER_TRIPLET)
        if before:
            others = np.bincount(self.track, before.figure == _PAIRED) / 2 - 1
            chance += _HABIT * (np.maximum(others, 0) / self._counts)[self.track[cell]]
        cell = cell[fit[cell - 1] + fit[cell] + unevenness - np.log(chance) < best[cell - 1] + best[cell]]
        return np.isin(np.arange(len(grid)), [cell - 1, cell])


def _holds_line(track: np.ndarray, quarter: np.ndarray, place: np.ndarray) -> np.ndarray:
    """For each attack, whether one from across its quarter note's start, and one from across its end, is nearer."""
    crosses = (np.diff(track) == 0) & (np.diff(quarter) == 1)
    early, late = QUARTER - place[:-1], place[1:]
    start = crosses & (early < np.minimum(late, _NEAR_LINE))
    end = crosses & (late <= np.minimum(early, _NEAR_LINE))
    return np.array([np.r_[False, start], np.r_[end, False]])


def _occurrences(among: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    values, counts = np.unique(among, return_counts=True)
    found = np.minimum(np.searchsorted(values, wanted), len(values) - 1)
    return counts[found] * (values[found] == wanted)
