"""Whether a passage is straight, swung or compound, as all of its tracks together show it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import repeat
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from arrange_cli.music.metre import QUARTER
from arrange_cli.music.song import Bar, Feel, FeelName, Song
from arrange_cli.music.viterbi import cheapest_path
from arrange_cli.rhythm.grids import (
    COMPOUND,
    STRAIGHT,
    SWUNG_EIGHTHS,
    SWUNG_SIXTEENTHS,
    TRIPLETS,
    locate,
    quarter_lines,
)


class Lilt(NamedTuple):
    """One way to play between the beats."""

    setting: int
    late: float  # ticks by which its swung notes come after their written places
    shares: dict[float, float]  # of its attacks off the beat, by place


def _sixteenths(first: float) -> dict[float, float]:
    return {first: 0.17, 6: 0.55, 6 + first: 0.22}


_LILTS = [
    Lilt(STRAIGHT, 0, _sixteenths(3) | dict.fromkeys((2, 4, 8, 10), 0.025)),
    Lilt(STRAIGHT, 0, _sixteenths(3.2)),  # too slight a swing to write
    Lilt(STRAIGHT, 0, {6.4: 0.8, 3.2: 0.07, 9.2: 0.1}),
    Lilt(STRAIGHT, 0, {9: 0.8, 6: 0.15}),  # dotted
    *(Lilt(SWUNG_EIGHTHS, place - 8, {place: 0.8, 4: 0.14, 6: 0.02}) for place in (7, 7.5, 8, 8.5)),
    *(Lilt(SWUNG_SIXTEENTHS, place - 4, _sixteenths(place)) for place in (3.5, 3.75, 4, 4.25)),
    Lilt(TRIPLETS, 0, {4: 0.42, 8: 0.5, 6: 0.03}),
]
_SETTINGS = np.array([lilt.setting for lilt in _LILTS])
_NAMES: dict[int, FeelName] = {SWUNG_EIGHTHS: "swung eighths", SWUNG_SIXTEENTHS: "swung sixteenths"}
_BINS = 8  # a tick
_SPREAD, _STRAY = 0.38, 0.008  # the ticks by which attacks scatter, and the density of those that fit no place
_ON_THE_BEAT = 1.7  # ticks within which an attack says nothing of the feel
_LONGEST_SIXTEENTH = 4.8  # ticks
_MOST_ATTACKS = 5  # a bar weighs no more than that many: its tracks repeat each other
_MOST_PROOF = 4.0  # and counts against a lilt no more than this
_NEW_FEEL, _NEW_AMOUNT, _OPENS_SWUNG = 11.0, 5.0, 3.0
_KEEPS_SWINGING = 0.3  # for each bar of swung sixteenths, since even eighths fit them as well
_ALL_THREE = 0.5  # the share of divided beats that have a middle triplet, in what is really 12/8


def _misfits() -> np.ndarray:
    """By place and lilt."""
    places = np.arange(QUARTER * _BINS + 1) / _BINS
    bell = 1 / (_SPREAD * np.sqrt(2 * np.pi))
    densities = [
        sum(share * bell * np.exp(-0.5 * ((places - at) / _SPREAD) ** 2) for at, share in lilt.shares.items())
        for lilt in _LILTS
    ]
    return -np.log(np.array(densities).T + _STRAY)


_MISFITS = _misfits()


def _bar_costs(attacks: np.ndarray, bars: Sequence[Bar]) -> np.ndarray:
    """By bar and lilt. The attacks stand by track, then by time."""
    place = locate(quarter_lines(bars), attacks)[1]
    bar = locate(np.array([each.start for each in bars]), attacks)[0]
    simple = np.array([not each.metre.compound for each in bars])
    telling = (place > _ON_THE_BEAT) & (place < QUARTER - _ON_THE_BEAT / 1.5) & simple[bar]
    gaps = np.abs(np.diff(attacks, prepend=-np.inf, append=np.inf))
    even = np.abs(gaps - 2 * QUARTER / 3) < 1
    telling &= ~(even[:-1] & even[1:])  # quarter-note triplets are at home in any feel
    bar, misfits = bar[telling], _MISFITS[np.rint(place[telling] * _BINS).astype(int)]
    alone = (np.minimum(gaps[:-1], gaps[1:]) > _LONGEST_SIXTEENTH)[telling]  # it may be an eighth that came early
    swung = np.ix_(alone, _SETTINGS == SWUNG_SIXTEENTHS)
    misfits[swung] = np.maximum(misfits[swung], misfits[alone, :1])
    costs = np.array([np.bincount(bar, column, len(bars)) for column in misfits.T], float).T
    costs /= np.maximum(np.bincount(bar, minlength=len(bars)) / _MOST_ATTACKS, 1)[:, None]
    costs += _KEEPS_SWINGING * np.outer(costs.any(1), _SETTINGS == SWUNG_SIXTEENTHS)
    return _MOST_PROOF * np.tanh((costs - costs.min(1, keepdims=True)) / _MOST_PROOF)


def hear_lilts(attacks: np.ndarray, bars: Sequence[Bar]) -> list[Lilt]:
    """For each bar, from the times of every track's attacks. A feel holds for some bars, or is only a figure."""
    costs = _bar_costs(attacks, bars)
    costs[0] += _OPENS_SWUNG * (_SETTINGS != STRAIGHT)
    moves = np.where(_SETTINGS[:, None] == _SETTINGS, _NEW_AMOUNT, _NEW_FEEL) * (1 - np.eye(len(_LILTS)))
    moves[np.ix_(_SETTINGS == STRAIGHT, _SETTINGS == STRAIGHT)] /= 5
    path = cheapest_path(costs, repeat(moves))
    return [Lilt(COMPOUND, 0, {}) if bar.metre.compound else _LILTS[k] for bar, k in zip(bars, path)]


def swing_marks(lilts: Sequence[Lilt], bars: Sequence[Bar]) -> list[Feel]:
    """Where swing starts and stops, as a score would mark it."""
    names = [_NAMES.get(lilt.setting, "straight") for lilt in lilts]
    return [Feel(bar.start, name) for bar, name, before in zip(bars, names, ["straight", *names]) if name != before]


def feel_of(song: Song, start: int, end: int) -> FeelName:
    """The feel of the bars between those ticks: by their metre, else by their marks, else by their notes."""
    first = bisect_right(song.bars, start, key=attrgetter("start")) - 1
    bars = song.bars[first : max(bisect_left(song.bars, end, key=attrgetter("start")), first + 1)]
    if 2 * sum(bar.length for bar in bars if bar.metre.compound) > sum(bar.length for bar in bars):
        return "compound"
    marks = (bisect_right(song.feels, bar.start, key=attrgetter("onset")) for bar in bars)
    marked = [song.feels[k - 1].name if k else "straight" for k in marks]
    usual = max(marked, key=marked.count)
    return usual if usual != "straight" else _written_feel(_attacks(song, start, end), bars)


def _attacks(song: Song, start: int, end: int) -> np.ndarray:
    found: list[float] = []
    for track in song.tracks:
        first, stop = (bisect_left(track.notes, tick, key=attrgetter("onset")) for tick in (start, end))
        found += map(float, dict.fromkeys(note.onset for note in track.notes[first:stop]))
    return np.array(found)


def _written_feel(attacks: np.ndarray, bars: Sequence[Bar]) -> FeelName:
    costs = _bar_costs(attacks, bars)
    as_written = np.array([lilt.late == 0 for lilt in _LILTS])
    by_setting = {each: costs[:, as_written & (each == _SETTINGS)].min(1) for each in np.unique(_SETTINGS).tolist()}
    by_setting[SWUNG_EIGHTHS] = np.minimum(by_setting[SWUNG_EIGHTHS], by_setting.pop(TRIPLETS))
    totals = {each: own.sum() + _OPENS_SWUNG * (each != STRAIGHT) for each, own in by_setting.items()}
    setting = min(totals, key=totals.__getitem__)
    quarter, place = locate(quarter_lines(bars), attacks)
    if setting == SWUNG_EIGHTHS and len(set(quarter[place == 4])) >= _ALL_THREE * len(set(quarter[place > 0])):
        return "compound"
    return _NAMES.get(setting, "straight")
