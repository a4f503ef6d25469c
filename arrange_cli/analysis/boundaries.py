"""Where a song's sections start."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from arrange_cli.analysis.likeness import Likeness, note_rows
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Layer, Passage
from arrange_cli.music.song import Song

LONGEST = 24  # bars
SHORTEST = 4
LENGTH_BONUS = {8: 0.0, 16: -0.1, 12: -0.3, 9: -0.7, 10: -0.7, 4: -0.7, 3: -2.0, 2: -2.0, 1: -6.0}
ODD_LENGTH = -1.3
LONG_SECONDS, LONG_COST = 32, 0.003  # for each tick by which a section lasts longer
UNDIVIDED_COST = 2.0  # for hearing three phrases or more as a piece of one section
COUNT_IN = 2  # bars
START_COST = 0.8
WEIGHTS = {
    "scoring": 0.4,  # other instruments play in the four bars from here on
    "entry": 0.4,  # or in this very bar
    "returns": 0.6,  # the bars from here on return at other distances
    "register": 0.25,  # the tune moves higher or lower
    "singer": 1.8,  # the singer comes in or leaves
    "breath": 0.8,  # the tune has just paused
}
WHOLENESS = 1.2  # for each bar, times the likeness of its section to its closest return
CHANCE = 0.62  # a likeness that is no return, which any section is granted
CLOSE = 0.75  # the likeness over four bars from which two places share their evidence


class BarLines(NamedTuple):
    """The song's own bar lines among the passage's, less those that follow a pickup or a count-in."""

    starts: list[int]  # the passage's bars at which a section may start, and its end
    downbeats: list[int]  # the first whole bar from each start on
    ticks: list[int]  # where each start is

    @classmethod
    def of(cls, song: Song, passage: Passage) -> BarLines:
        entry = min(
            (passage.edges[b] + bar[0][0] for layer in passage.layers for b, bar in enumerate(layer.bars) if bar),
            default=0,
        )
        starts: list[int] = []
        downbeats: list[int] = []
        leading_in = False
        for k, bar in enumerate(song.bars):
            if leading_in:
                downbeats[-1] = passage.bar_at(bar.start)
            else:
                starts.append(passage.bar_at(bar.start))
                downbeats.append(starts[-1])
            opens = (k == 0 and song.pickup > 0) or (k < COUNT_IN and 2 * entry >= bar.start + bar.end)
            completes = k > 0 and song.bars[k - 1].length + bar.length == bar.metre.length
            leading_in = opens or (completes and not leading_in)
        starts.append(len(passage.metres))
        return cls(starts, downbeats, [passage.edges[b] for b in starts])

    def near(self, tick: int) -> int:
        """The start that is meant by something that happens at that tick, or up to a beat early."""
        return self.starts[bisect_right(self.ticks, tick + QUARTER) - 1]


def sung_bars(passage: Passage, sung: Layer) -> np.ndarray:
    """Whether each bar is sung. A pickup does not make it so, and a rest of one bar does not stop it."""
    bars = [[], *sung.bars, []]
    sings = [
        bool(bar) and (bool(before) or 2 * bar[0][0] < metre.length)
        for before, bar, metre in zip(bars, sung.bars, passage.metres)
    ]
    around = np.pad(sings, 1)
    return around[1:-1] | (around[:-2] & around[2:])


def _change(rows: np.ndarray, width: int) -> np.ndarray:
    """At each bar line, how far the bars after it differ from those before, in units of its usual peak."""
    sums = np.cumsum(np.pad(rows, ((width + 1, width), (0, 0)), "edge"), 0)
    means = (sums[width:] - sums[:-width]) / width
    distance = np.linalg.norm(means[width:] - means[:-width], axis=1)[: len(rows)]
    middle, peak = np.sort(distance)[[len(rows) // 2, 9 * len(rows) // 10]]
    return np.minimum((distance - middle) / max(peak - middle, 0.15), 2)


def _both_ways(alike: np.ndarray) -> np.ndarray:
    """(bars, 2, lags): how like each bar is to the one that many bars before it, and after it."""
    bars, lags = np.ogrid[: len(alike), : alike.shape[1]]
    return np.stack([alike, np.pad(alike, ((0, alike.shape[1]), (0, 0)))[bars + lags, lags]], 1)


def _heights(passage: Passage, tune: Layer | None) -> np.ndarray:
    """The tune's mean pitch in each bar, bridging its rests."""
    if not tune:
        return np.zeros(len(passage.metres))
    heard = {b: sum(event[1] for event in bar) / len(bar) for b, bar in enumerate(tune.bars) if bar}
    return np.interp(range(len(passage.metres)), list(heard), list(heard.values()))


def _singer(sings: np.ndarray) -> np.ndarray:
    """1 where the singer comes in after two bars' rest, and less where the singer leaves for three."""
    around = np.pad(sings, 3)
    before, after = around[1:-5] | around[2:-4], around[3:-3] | around[4:-2] | around[5:-1]
    return (sings & ~before) + 0.5 * (around[2:-4] & ~after)


def _breaths(passage: Passage, tune: Layer | None) -> np.ndarray:
    """For each bar line, the longest wait between two of the tune's notes that ends near it, in bars up to one."""
    breaths, edges = np.zeros(len(passage.metres) + 1), np.array(passage.edges)
    if tune:
        bar, onset, _, _ = note_rows(tune).T
        lengths = np.diff(edges)[bar]
        waits = np.diff(edges[bar] + onset, prepend=0) / lengths
        np.maximum.at(breaths, bar + (2 * onset >= lengths), np.minimum(waits, 1))
    return breaths[:-1] - breaths.mean()


def _cues(
    passage: Passage, tune: Layer | None, sings: np.ndarray, likeness: Likeness, alike: np.ndarray
) -> dict[str, np.ndarray]:
    return {
        "scoring": _change(likeness.scoring, 4),
        "entry": _change(likeness.scoring, 1),
        "returns": _change((alike.reshape(len(alike), -1) > 0.85).astype(np.float32), 4),
        "register": _change(_heights(passage, tune)[:, None] / 12, 4),
        "singer": _singer(sings),
        "breath": _breaths(passage, tune),
    }


def _shared(scores: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Each score, drawn towards those of the places where the next four bars are heard again."""
    bars, lags = np.ogrid[: len(scores), : sums.shape[2]]
    ahead = (sums[np.minimum(bars[:, 0] + SHORTEST, len(scores))] - sums[:-1]) / SHORTEST
    weights = np.maximum(ahead - CLOSE, 0) / (1 - CLOSE) * (lags >= 2 * SHORTEST)
    others = scores[np.stack([bars - lags, bars + lags], 1).clip(0, len(scores) - 1)]
    return (scores + (scores + (weights * others).sum((1, 2))) / (1 + weights.sum((1, 2)))) / 2


def _wholeness(sums: np.ndarray, starts: np.ndarray, size: int) -> np.ndarray:
    """For the stretch of that size from each start: its bars' summed likeness to its closest return."""
    nearest = max(size, 2 * SHORTEST)  # a phrase that is played twice is one section
    return (sums[starts[size:], :, nearest:] - sums[starts[:-size], :, nearest:]).max((1, 2), initial=CHANCE * size)


def find_starts(
    passage: Passage,
    lines: BarLines,
    tune: Layer | None,
    sings: np.ndarray,
    likeness: Likeness,
    stated: Collection[int],
    reluctance: float,
) -> list[int]:
    """The bars at which sections start, and the end. All of `stated` do; any other costs `reluctance` more."""
    alike = _both_ways(likeness.in_key)
    sums = np.cumsum(np.pad(alike, ((1, 0), (0, 0), (0, 0))), 0)
    scores = np.sum([WEIGHTS[name] * cue for name, cue in _cues(passage, tune, sings, likeness, alike).items()], 0)
    scores[0] = scores.max()
    gains = [*(_shared(scores, sums)[lines.downbeats] - START_COST - reluctance).tolist(), 0.0]
    count, starts = len(lines.downbeats), np.array(lines.starts)
    wholes = {size: (WHOLENESS * _wholeness(sums, starts, size)).tolist() for size in range(1, min(LONGEST, count) + 1)}
    long = LONG_SECONDS * passage.bpm / 60 * QUARTER
    best, origins, earliest = [0.0], [0], 0
    for stop in range(1, count + 1):
        totals = {}
        for first in range(max(earliest, stop - LONGEST), stop):
            size, outer = stop - first, first == 0 or stop == count
            bonus = LENGTH_BONUS.get(size, ODD_LENGTH)
            if size == count >= 3 * SHORTEST:
                bonus -= UNDIVIDED_COST
            excess = max(0, lines.ticks[stop] - lines.ticks[first] - long)
            totals[first] = best[first] + bonus * (0.5 if outer else 1) + wholes[size][first] - LONG_COST * excess
        origins.append(max(totals, key=totals.__getitem__))
        best.append(totals[origins[-1]] + gains[stop])
        if lines.starts[stop] in stated:
            earliest = stop
    path = [count]
    while path[-1]:
        path.append(origins[path[-1]])
    return [lines.starts[k] for k in reversed(path)]
