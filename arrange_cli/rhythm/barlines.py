"""Choosing bar lines, from the log odds that each sixteenth starts a bar."""

from __future__ import annotations

import math
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arrange_cli.music.metre import EIGHTH, QUARTER, SIXTEENTH, Metre
from arrange_cli.music.song import Bar
from arrange_cli.music.viterbi import cheapest_path
from arrange_cli.rhythm.bars import TimeSignature, lay_bars, usual_metre

_FEWEST_BARS, _LONGEST_BAR = 3, 8 * QUARTER
_FURTHEST_SHIFT = 3  # bars, as when set-up bars were cut from the notes and not from the signatures
_ONCE_MOVED = 0.5  # the log odds that are left to a stated bar line, once all have been moved
_LEAST, _MOST = -5.0, 4.0  # the log odds that one bar line can count for
_ODD_BAR, _ODD_EIGHTH = 13.0, 20.0  # what a bar must gain that is whole beats, or an eighth, too long or short
_NOT_COMMON = 0.1  # and, a sixteenth, a metre that is not the first choice


class Trust(NamedTuple):
    """The log odds that speak for the stated bars."""

    together: float  # each bar line, against moving them all alike
    apart: float  # each bar line, against moving some; infinite if no bar may have another length
    start: float  # the first note's place in its bar


NO_TRUST = Trust(0.0, 0.0, 0.0)


def likeliest_metre(odds: np.ndarray, metres: list[Metre]) -> Metre:
    """The one whose bar lines fit best, eight bars or so at a time. The first is favoured."""

    def fit(metre: Metre) -> float:
        bar = metre.length // SIXTEENTH
        stretch = 96 // bar * bar
        folded = np.pad(odds.clip(_LEAST, _MOST), (0, -len(odds) % stretch)).reshape(-1, stretch // bar, bar)
        return folded.sum(1).max(1).sum() - _NOT_COMMON * len(odds) * (metre != metres[0])

    return max(metres, key=fit) if len(metres) > 1 else metres[0]


def mean_odds(odds: np.ndarray, first: float, signatures: list[TimeSignature]) -> float:
    """How well those bar lines fit music that starts at `first`."""
    lines = [bar.start // SIXTEENTH for bar in _bars_from(first, signatures, len(odds))]
    return float(odds[lines].mean()) if lines else 0.0


def find_bars(odds: np.ndarray, first: float, stated: list[TimeSignature], trust: Trust) -> list[TimeSignature]:
    """The likeliest bars, in the stated metres, for music that starts at `first`. If none moves, `stated` itself."""
    bars = _bars_from(first, stated, len(odds))
    if len(bars) < _FEWEST_BARS or max(bar.metre.length for bar in bars) > _LONGEST_BAR:
        return stated
    if any(bar.end % SIXTEENTH or bar.metre.length % SIXTEENTH for bar in bars):
        return stated
    opening, gains, usual = max(round(first / SIXTEENTH), 0), odds.clip(_LEAST, _MOST), usual_metre(bars)
    if shift := _likeliest_shift(gains, opening, bars, usual, trust):
        moved = [bar.end + shift for bar in bars if bar.end + shift >= 0]
        stated = _signatures(moved or [shift % usual.length], bars, usual)
        bars = _bars_from(first, stated, len(odds))
        trust = trust if math.isinf(trust.apart) else Trust(0.0, min(trust.apart, _ONCE_MOVED), 0.0)
    if math.isinf(trust.apart):
        return stated
    lines = [bar.start // SIXTEENTH for bar in bars if bar.start >= opening * SIXTEENTH]
    gains[lines] += trust.apart
    # Mostly, other bar lines could not pay their way even if each bar had its line wherever it liked.
    if (np.maximum.reduceat(gains, lines) - gains[lines]).sum() < _ODD_BAR:
        return stated
    found = _likeliest_lines(gains, opening, bars, usual, trust)
    return stated if found == lines or not found else _signatures([line * SIXTEENTH for line in found], bars, usual)


def _bars_from(first: float, signatures: list[TimeSignature], sixteenths: int) -> list[Bar]:
    return [bar for bar in lay_bars(signatures, SIXTEENTH * sixteenths) if bar.end > first + SIXTEENTH / 2]


def _likeliest_shift(gains: np.ndarray, opening: int, bars: list[Bar], usual: Metre, trust: Trust) -> int:
    """The ticks by which all the bar lines lie later than stated, changes of metre and all."""
    reach = _FURTHEST_SHIFT * usual.length
    shifts = np.array(sorted(range(-reach, reach + 1, SIXTEENTH), key=abs))
    lines = [bar.end for bar in bars]
    beyond = np.arange(usual.length, reach + 2 * usual.length, usual.length)
    places = (shifts[:, None] + np.r_[lines[0] - beyond, lines, lines[-1] + beyond]) // SIXTEENTH
    inside = (places >= opening) & (places < len(gains))
    means = (gains[places.clip(0, len(gains) - 1)] * inside).sum(1) / np.maximum(inside.sum(1), 1)
    best = means.round(6).argmax()
    lead = (means[best] - means[0] - trust.together) * inside[0].sum()
    return int(shifts[best]) if lead > trust.start else 0


def _likeliest_lines(gains: np.ndarray, opening: int, bars: list[Bar], usual: Metre, trust: Trust) -> list[int]:
    """In sixteenths, from `opening` on. A state is a sixteenth's place in its bar."""
    places = (max(bar.metre.length for bar in bars) + usual.beat) // SIXTEENTH

    @cache
    def moves(metre: Metre, stated_length: int) -> np.ndarray:
        table = np.where(np.eye(places, k=1), 0, np.inf)
        prices = _odd_bars(usual) | dict.fromkeys((usual.length, metre.length, stated_length), 0.0)
        for length, price in prices.items():
            if length:
                table[length // SIXTEENTH - 1, 0] = price
        return table

    tables = [
        moves(bar.metre, bar.length if tick == bar.end else 0)
        for bar in bars
        for tick in range(max(bar.start, opening * SIXTEENTH) + SIXTEENTH, bar.end + 1, SIXTEENTH)
    ]
    costs = np.zeros((len(gains) - opening, places))
    costs[0] = np.where(np.arange(places) * SIXTEENTH < usual.length, trust.start, np.inf)
    costs[0, opening - bars[0].start // SIXTEENTH] = 0
    costs[:, 0] -= gains[opening:]
    return [opening + k for k, place in enumerate(cheapest_path(costs, tables)) if place == 0]


def _odd_bars(usual: Metre) -> dict[int, float]:
    """The price of each other length that a bar may have."""
    length, beat = usual.length, usual.beat
    prices = {length - EIGHTH: _ODD_EIGHTH, length + EIGHTH: _ODD_EIGHTH}
    prices |= {length - beat: _ODD_BAR, length + beat: _ODD_BAR}
    if length % (2 * beat) == 0:
        prices[length // 2] = _ODD_BAR
    return {each: price for each, price in prices.items() if beat <= each <= length + beat}


def _signatures(lines: list[int], stated: list[Bar], usual: Metre) -> list[TimeSignature]:
    """From tick 0, for bars that start at those ticks."""
    metres = {bar.metre.length: bar.metre for bar in stated} | {usual.length: usual}
    found = [TimeSignature(0, usual), TimeSignature(lines[0] % usual.length, usual)]
    for start, end in pairwise([*lines, lines[-1] + usual.length]):
        metre = metres.get(end - start) or Metre.lasting(end - start, usual.denominator)
        if metre != found[-1].metre:
            found.append(TimeSignature(start, metre))
    return [TimeSignature(*each) for each in dict(found).items()]
