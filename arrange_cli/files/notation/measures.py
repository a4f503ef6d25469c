"""The bars as they are printed, with what all players share: metre, key, tempo and rehearsal marks."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arrange_cli.music.metre import QUARTER, Metre
from arrange_cli.music.song import Bar, Key, Piece, Tempo, Time
from arrange_cli.music.viterbi import steadiest


@dataclass
class Measure:
    number: int
    start: int
    end: int
    metre: Metre
    origin: int  # where a full bar would have begun; before `start` in a pickup
    key: Key
    mark: str = ""
    bpm: float | None = None  # quarters a minute, where a tempo is printed
    slowing: bool = False

    @property
    def full(self) -> bool:
        return self.end - self.start == self.metre.length


def measure_at(measures: Sequence[Measure], tick: Time) -> int:
    return max(bisect_right(measures, tick, key=lambda measure: measure.start) - 1, 0)


def measures_under(measures: Sequence[Measure], start: Time, end: Time) -> range:
    """The indices of the bars in which something sounds."""
    return range(measure_at(measures, start), max(bisect_left(measures, end, key=lambda measure: measure.start), 1))


def _metre(bar: Bar, outer: bool) -> Metre:
    """A first or last bar may be short. Any other gets the signature of its true length, so that it can be counted."""
    stated = Metre(bar.numerator, bar.denominator)
    usable = bar.denominator in (1, 2, 4, 8, 16)
    if usable and (bar.length == stated.length or (bar.length < stated.length and (outer or bar.length % 3))):
        return stated
    units = [unit for unit in (4, 8) if unit >= bar.denominator and bar.length * unit % (4 * QUARTER) == 0]
    denominator = min(units, default=16)
    return Metre(-(-bar.length * denominator // (4 * QUARTER)), denominator)


def _whole_triplets(bars: list[Bar]) -> list[Bar]:
    """A first or last bar that holds part of a triplet is filled out with rests, as no program reads a broken one."""
    first, last = (-bar.length % QUARTER if bar.length % 3 else 0 for bar in (bars[0], bars[-1]))
    filled = [*bars[:-1], bars[-1]._replace(length=bars[-1].length + last)]
    if len(bars) > 1:
        filled[0] = bars[0]._replace(start=-first, length=bars[0].length + first)
    return filled


def lay_out_measures(song: Piece) -> list[Measure]:
    keys = sorted(song.keys) or [Key(0, 0)]
    measures: list[Measure] = []
    for index, bar in enumerate(_whole_triplets(song.bars)):
        metre = _metre(bar, index in (0, len(song.bars) - 1))
        pickup = metre.length - bar.length if index == 0 and len(song.bars) > 1 else 0
        number = measures[-1].number + 1 if measures else int(not pickup)
        key = keys[max(bisect_right(keys, bar.start + (bar.length - 1) // 2, key=lambda each: each.onset) - 1, 0)]
        measures.append(Measure(number, bar.start, bar.end, metre, bar.start - pickup, key._replace(onset=0)))
    for mark in song.marks:
        measure = measures[measure_at(measures, mark.onset)]
        measure.mark = measure.mark or mark.text
    _mark_tempos(song, measures)
    return measures


def _mark_tempos(song: Piece, measures: list[Measure]) -> None:
    """Print a tempo where it changes and stays changed, and a rit. where the ending slows."""
    tempos = sorted(song.tempos) or [Tempo(0, song.bpm)]
    ticks = np.array([0, *(onset for onset, _ in tempos[1:]), max(measures[-1].end, tempos[-1][0]) + 1])
    minutes = np.cumsum([0, *(np.diff(ticks) / [bpm for _, bpm in tempos])])
    barlines = np.array([0, *(measure.end for measure in measures)])
    heard = np.diff(barlines) / np.diff(np.interp(barlines, ticks, minutes))
    options = np.unique(heard.round(1 if heard.min() < 1 else 0).clip(0.1))
    distance = np.abs(np.log(heard[:, None] / options))
    costs = np.minimum(distance, 0.25) + distance / 100  # a pause in one bar is no change of tempo
    costs[-2:] /= 10  # and neither is a broad ending
    printed = options[steadiest(costs, change=0.45)]
    for index, measure in enumerate(measures):
        before = measures[index - 1]
        if not index or printed[index] != printed[index - 1] or measure.metre.compound != before.metre.compound:
            measure.bpm = float(printed[index])
    slow = len(measures)
    while slow > 1 and heard[slow - 1] < 0.92 * printed[slow - 1]:
        slow -= 1
    if slow < len(measures) and measures[slow].bpm is None:
        measures[slow].slowing = True
