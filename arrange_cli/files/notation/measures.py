"""The bars as they are printed, with what all players share: metre, key, tempo and rehearsal marks."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter

import numpy as np

from arrange_cli.music.exact_bars import bar_lines
from arrange_cli.music.metre import QUARTER, SIXTEENTH, WHOLE, Metre
from arrange_cli.music.song import Key, Mark, Piece, Tempo, Time, exact
from arrange_cli.music.viterbi import steadiest

_DENOMINATORS = (1, 2, 4, 8, 16, 32, 64, 128)
_START = attrgetter("start")
_SLOWING = 4  # bars before the slow ones in which the song's own word may stand

_SAID_ONCE = 4 * QUARTER


@dataclass
class Measure:
    number: int
    start: Time
    end: Time
    metre: Metre
    origin: Time  # where a full bar would have begun; before `start` in a pickup
    key: Key
    mark: str = ""
    bpm: float | None = None  # quarters a minute, where a tempo is printed
    tempo_words: dict[Time, str] = field(default_factory=dict)  # by onset

    @property
    def full(self) -> bool:
        return self.end - self.start == self.metre.span


def measure_at(measures: Sequence[Measure], tick: Time) -> int:
    return max(bisect_right(measures, tick, key=_START) - 1, 0)


def measures_under(measures: Sequence[Measure], start: Time, end: Time) -> range:
    """The indices of the bars in which something sounds."""
    return range(measure_at(measures, start), max(bisect_left(measures, end, key=_START), 1))


def _in_triplet(length: Time) -> bool:
    return type(length) is int and length % SIXTEENTH > 0


def _metre(stated: Metre, length: Time, outer: bool) -> Metre:
    """A first or last bar may be short. Any other gets the signature of its true length, so that it can be counted."""
    usable = stated.denominator in _DENOMINATORS
    if usable and (length == stated.span or (length < stated.span and (outer or _in_triplet(length)))):
        return stated
    units = [unit for unit in _DENOMINATORS if unit >= max(stated.denominator, 4) and length * unit % WHOLE == 0]
    denominator = min(units, default=16)
    return Metre(-(-length * denominator // WHOLE), denominator)


def _whole_triplets(lines: list[Time]) -> list[Time]:
    """A first or last bar that holds part of a triplet is filled out with rests, as no program reads a broken one."""
    lengths = (exact(lines[1] - lines[0]), exact(lines[-1] - lines[-2]))
    first, last = (-length % QUARTER if _in_triplet(length) else 0 for length in lengths)
    return [lines[0] - first if len(lines) > 2 else lines[0], *lines[1:-1], lines[-1] + last]


def lay_out_measures(song: Piece) -> list[Measure]:
    keys = sorted(song.keys) or [Key(0, 0)]
    measures: list[Measure] = []
    for index, (bar, (start, end)) in enumerate(zip(song.bars, pairwise(_whole_triplets(bar_lines(song.bars))))):
        metre = _metre(bar.metre, exact(end - start), index in (0, len(song.bars) - 1))
        origin = exact(end - metre.span) if index == 0 and len(song.bars) > 1 else start
        number = measures[-1].number + 1 if measures else int(origin == start)
        key = keys[max(bisect_right(keys, bar.start + (bar.length - 1) // 2, key=lambda each: each.onset) - 1, 0)]
        measures.append(Measure(number, start, end, metre, origin, key._replace(onset=0)))
    starts = [bar.start for bar in song.bars]

    def placed(mark: Mark) -> tuple[Measure, Time]:
        index = max(bisect_right(starts, mark.onset) - 1, 0)
        return measures[index], measures[index].start if mark.onset == starts[index] else mark.onset

    for mark in song.marks:
        measure, _ = placed(mark)
        measure.mark = measure.mark or mark.text
    for before, mark in zip([None, *song.tempo_words], song.tempo_words):
        if before and before.text == mark.text and mark.onset - before.onset <= _SAID_ONCE:
            continue  # each part of the source had it, at its own entry
        measure, onset = placed(mark)
        if onset < measure.end and mark.text.strip():
            measure.tempo_words[onset] = f"{measure.tempo_words.get(onset, '')} {mark.text}".strip()
    _mark_tempos(song, measures)
    return measures


def _mark_tempos(song: Piece, measures: list[Measure]) -> None:
    """Print a tempo where it changes and stays changed, and a rit. where the ending slows."""
    tempos = sorted(song.tempos) or [Tempo(0, song.bpm)]
    ticks = np.array([0, *(onset for onset, _ in tempos[1:]), max(measures[-1].end, tempos[-1][0]) + 1], float)
    minutes = np.cumsum([0, *(np.diff(ticks) / [bpm for _, bpm in tempos])])
    barlines = np.array([0, *(measure.end for measure in measures)], float)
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
    worded = any(measure.tempo_words for measure in measures[max(slow - _SLOWING, 1) :])
    if slow < len(measures) and measures[slow].bpm is None and not worded:
        measures[slow].tempo_words[measures[slow].start] = "rit."
