"""How alike a song's bars are in harmony, tune and scoring."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import chain

import numpy as np

from arrange_cli.music.passage import Layer, Passage
from arrange_cli.music.song import Key

MEMORY = 256  # bars over which a return is looked for, which keeps the work linear
HARMONY_SLOTS, TUNE_SLOTS = 2, 8  # in a bar
HARMONY_SHARE, TUNE_SHARE, SCORING_SHARE = 0.45, 0.45, 0.1
KIN_TUNE_SHARE = 0.65
TRANSPOSED = 0.92  # what a likeness in another key counts for
_INTERVALS = np.subtract.outer(range(12), range(12)).ravel() % 12


def note_rows(layer: Layer) -> np.ndarray:
    """Rows of (bar, onset in it, pitch, duration)."""
    events = np.fromiter(chain.from_iterable(chain.from_iterable(layer.bars)), int).reshape(-1, 3)
    return np.column_stack([np.repeat(np.arange(len(layer.bars)), list(map(len, layer.bars))), events])


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Rows of length one. Empty rows are made alike."""
    rows = np.hstack([rows, np.full((len(rows), 1), 1e-3)]).astype(np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _profile(passage: Passage, layers: Iterable[Layer], slots: int) -> np.ndarray:
    """(bars, slots, 12): the pitch classes that sound in each slot."""
    lengths = np.diff(passage.edges)
    bar, onset, pitch, duration = np.vstack([np.zeros((0, 4), int), *map(note_rows, layers)]).T
    first = bar * slots + onset * slots // lengths[bar]
    stop = np.minimum(bar * slots + ((onset + duration) * slots / lengths[bar] + 0.5).astype(int), first + slots)
    size = (len(lengths) + 2) * slots * 12
    starts, ends = (np.bincount(12 * at + pitch % 12, minlength=size) for at in (first, np.maximum(stop, first + 1)))
    return (starts - ends).reshape(-1, 12).cumsum(0).reshape(-1, slots, 12)[: len(lengths)]


class Likeness:
    """Likenesses run from 0 to 1."""

    def __init__(self, passage: Passage, tune: Layer | None, rest: list[Layer], keys: list[Key]) -> None:
        everyone = [*passage.layers, *filter(None, [passage.drums])]
        self.counts = np.array([list(map(len, layer.bars)) for layer in everyone], float).T  # notes by bar and layer
        self.scoring = unit_rows(np.log1p(np.minimum(self.counts, 2)) + 0.2 * np.log1p(self.counts))
        self._harmony = _profile(passage, rest, HARMONY_SLOTS)
        self._tune = _profile(passage, [tune] if tune else [], TUNE_SLOTS)
        current = np.searchsorted([key.onset for key in keys[1:]], passage.edges[:-1], "right")
        self._tonics = np.array([7 * key.fifths % 12 for key in keys] or [0])[current]
        self._tune_rests = self._tune.sum((1, 2)) == 0
        self._units = [unit_rows(profile.reshape(len(profile), -1))[:, :-1] for profile in (self._harmony, self._tune)]

    def _features(self, down: int | np.ndarray) -> np.ndarray:
        """Of the bars transposed down by some semitones: all alike, or each by its own."""
        classes = (np.arange(12) + np.reshape(down, (-1, 1, 1))) % 12
        columns = [SCORING_SHARE**0.5 * self.scoring]
        for share, profile in ((HARMONY_SHARE, self._harmony), (TUNE_SHARE, self._tune)):
            columns.append(share**0.5 * unit_rows(np.take_along_axis(profile, classes, 2).reshape(len(profile), -1)))
        return np.hstack(columns)

    @cached_property
    def at_pitch(self) -> np.ndarray:
        """[b, lag]: how like bar b is to the bar `lag` before it; 0 where there is none."""
        return _by_lag(self._features(0))

    @cached_property
    def in_key(self) -> np.ndarray:
        """The same, where a bar may also return in another key."""
        if len(set(self._tonics)) == 1:
            return self.at_pitch
        return np.maximum(self.at_pitch, _by_lag(self._features(self._tonics)))

    def kinship(self, bars: range, earlier: int) -> float:
        """How like those bars are to the ones from `earlier` on, in any key, and in their tune above all."""
        these, those = slice(bars.start, bars.stop), slice(earlier, earlier + len(bars))
        pairs = sum(
            share * profile[these].reshape(-1, 12).T @ profile[those].reshape(-1, 12)
            for share, profile in zip((1 - KIN_TUNE_SHARE, KIN_TUNE_SHARE), self._units)
        )
        both_rest = np.sum(self._tune_rests[these] & self._tune_rests[those])
        by_interval = np.bincount(_INTERVALS, np.ravel(pairs)) + KIN_TUNE_SHARE * both_rest
        return float(max(by_interval[0], by_interval.max() * TRANSPOSED) / len(bars))


def _by_lag(features: np.ndarray) -> np.ndarray:
    alike = np.zeros((len(features), min(MEMORY, len(features))), np.float32)
    for b in range(1, len(features)):
        earlier = features[max(0, b + 1 - MEMORY) : b][::-1]
        alike[b, 1 : 1 + len(earlier)] = earlier @ features[b]
    return alike
