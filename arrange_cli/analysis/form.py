"""A song's form: where its sections start, which of them return, and how full each is."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Layer, Passage
from arrange_cli.music.song import Key, Song

MEMORY = 256  # bars over which a return is looked for, which keeps the work linear
LONGEST = 24
LENGTH_BONUS = {8: 0.0, 16: 0.1, 12: -0.3, 4: -0.7}
ODD_LENGTH = -1.0
SAME = 0.78  # the likeness at which a section counts as a return


class Section(NamedTuple):
    first: int
    stop: int
    label: int  # shared by a section and its returns
    echo: int | None  # for a return, the earlier bar that its first bar repeats
    level: int  # 0 thin, 1 middling, 2 full
    name: str  # no two sections of a song share one
    exact: bool = False  # a return that plays the earlier bars note for note

    @property
    def bars(self) -> range:
        return range(self.first, self.stop)


def _unit(rows: np.ndarray) -> np.ndarray:
    """Rows of length one. Empty rows are made alike."""
    rows = np.hstack([rows, 1e-3 * np.ones((len(rows), 1))]).astype(np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _profile(passage: Passage, layers: list[Layer], slots: int) -> np.ndarray:
    """For each bar, the pitch classes struck in each of its slots."""
    rows = np.zeros((len(passage.metres), slots * 12))
    for layer in layers:
        for row, metre, bar in zip(rows, passage.metres, layer.bars):
            row[[onset * slots // metre.length * 12 + pitch % 12 for onset, pitch, _ in bar]] += 1
    return _unit(rows)


def _likeness(features: np.ndarray) -> np.ndarray:
    """[b, lag - 1]: how like bar b is to the bar `lag` before it."""
    alike = np.zeros((len(features), min(MEMORY, len(features))), np.float32)
    for b in range(1, len(features)):
        earlier = features[max(0, b - MEMORY) : b][::-1]
        alike[b, : len(earlier)] = earlier @ features[b]
    return alike


def _change(rows: np.ndarray, width: int) -> np.ndarray:
    """At each bar line, how far the bars after it differ from those before, in units of its usual peak."""
    sums = np.cumsum(np.pad(rows, ((width + 1, width), (0, 0)), "edge"), 0)
    means = (sums[width:] - sums[:-width]) / width
    distance = np.linalg.norm(means[width:] - means[:-width], axis=1)[: len(rows)]
    return (distance - np.median(distance)) / max(float(np.percentile(distance, 90) - np.median(distance)), 0.15)


def _boundaries(scores: np.ndarray) -> list[int]:
    """The best starts, given a score for each bar line and a liking for sections of 8 and 16 bars."""
    count, gains = len(scores), [*scores.tolist(), 0.0]
    best, origin = [0.0] + [-1e9] * count, [0] * (count + 1)
    for stop in range(1, count + 1):
        for first in range(max(0, stop - LONGEST), stop):
            size, outer = stop - first, first == 0 or stop == count
            bonus = LENGTH_BONUS.get(size, ODD_LENGTH) * (0.5 if outer else 1) - (1.5 if size < 4 else 0)
            if (total := best[first] + bonus + gains[stop]) > best[stop]:
                best[stop], origin[stop] = total, first
    edges = [count]
    while edges[-1]:
        edges.append(origin[edges[-1]])
    return edges[::-1]


def find_sections(
    song: Song, passage: Passage, tune: Layer | None, rest: list[Layer], loudness: np.ndarray, keys: list[Key]
) -> list[Section]:
    """`loudness` has a velocity for each bar."""
    marked = {passage.bar_at(mark.onset + QUARTER) for mark in song.marks}
    everyone = [*passage.layers, *filter(None, [passage.drums])]
    counts = np.array([[len(bar) for bar in layer.bars] for layer in everyone], float).T
    texture = _unit(np.log1p(np.minimum(counts, 2)) + 0.2 * np.log1p(counts))
    harmony, melody = _profile(passage, rest, 2), _profile(passage, [tune] if tune else [], 8)
    alike = _likeness(np.hstack([0.4**0.5 * harmony, 0.4**0.5 * melody, 0.2**0.5 * texture]))

    repeats = (alike > 0.85).astype(np.float32)
    foretold = np.zeros_like(repeats)
    for lag in range(1, repeats.shape[1]):
        foretold[:-lag, lag - 1] = repeats[lag:, lag - 1]
    scores = 0.7 * _change(texture, 4) + 0.3 * _change(texture, 1) + 0.6 * _change(np.hstack([repeats, foretold]), 4)
    scores = np.minimum(scores, 2) - 0.45
    if 1 < len(marked) <= len(scores) / 3:  # more markers than that are chords or words
        scores -= 0.7
        scores[list(marked)] += 6
    edges = _boundaries(scores)

    quarters = np.array([metre.length for metre in passage.metres]) / 12
    weight = 0.5 * np.log1p(counts.sum(1) / quarters) + 0.5 * np.log1p((counts > 0).sum(1)) + loudness / 40
    fullness = [float(np.median(weight[first:stop])) for first, stop in zip(edges, edges[1:])]
    peak = np.percentile(np.repeat(fullness, np.diff(edges)), 85)
    contrast = peak - min(fullness) > 0.12

    sections: list[Section] = []
    owners: list[int] = []  # each bar's section
    for k, (first, stop) in enumerate(zip(edges, edges[1:])):
        level = (2 if fullness[k] > peak - 0.09 else 1 if fullness[k] > peak - 0.5 else 0) if contrast else 1
        label, echo = 1 + max((section.label for section in sections), default=-1), None
        fits = alike[first:stop, stop - first - 1 : first].mean(0)
        if len(fits) and fits.max() >= SAME:
            echo = first - (stop - first) - int(np.flatnonzero(fits >= fits.max() - 0.02)[-1])
            model = owners[echo + (stop - first) // 2]
            label = sections[model].label
            level = sections[model].level if abs(fullness[k] - fullness[model]) < 0.15 else level
        sections.append(Section(first, stop, label, echo, level, f"section {k + 1}"))
        owners += [k] * (stop - first)
    return sections
