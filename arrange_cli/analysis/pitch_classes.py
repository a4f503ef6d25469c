"""What the harmony networks hear: how each pitch class is played in each beat or bar."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain

import numpy as np

from arrange_cli.analysis.piano_roll import STEP
from arrange_cli.music.keys import scale, tonic
from arrange_cli.music.metre import QUARTER, WHOLE, Metre
from arrange_cli.music.passage import Layer, Passage
from arrange_cli.music.song import Key

NO_NOTES = np.zeros((0, 3), int)
MIDDLE_C, NO_PITCH = 60, 128
# Among the texture planes: the share of each half of a span for which a pitch class sounds, and is the lowest.
SOUNDING, LOWEST = [9, 18], [14, 23]
FIRST_BASS = 5  # and whether it is the lowest as the span starts


def note_rows(passage: Passage, layers: Iterable[Layer]) -> np.ndarray:
    """The layers' notes as rows of (onset in the song, pitch, duration)."""
    found = [NO_NOTES]
    for layer in layers:
        rows = np.fromiter(chain.from_iterable(chain.from_iterable(layer.bars)), int).reshape(-1, 3)
        rows[:, 0] += np.repeat(passage.edges[:-1], [len(bar) for bar in layer.bars])
        found.append(rows)
    return np.concatenate(found)


def last_bass(notes: np.ndarray) -> np.ndarray:
    """The row of the lowest note in the last chord. A tune's is its last, and an arpeggio's is its lowest."""
    onsets, ends = notes[:, 0], notes[:, 0] + notes[:, 2]
    last, late = notes[ends > onsets.max()], notes[onsets >= onsets.max() - WHOLE]
    is_line = len(np.unique(onsets)) == len(onsets)
    chosen = last if len(last) > 2 or is_line else late
    return chosen[chosen[:, 1].argmin()]


def beat_edges(passage: Passage) -> np.ndarray:
    """Where each beat starts, and where the last one ends."""
    bars = zip(passage.edges, passage.edges[1:], passage.metres)
    return np.array(
        [*chain.from_iterable(range(start, end, metre.beat) for start, end, metre in bars), passage.edges[-1]]
    )


def places(passage: Passage) -> np.ndarray:
    """For each beat, whether it starts its bar, starts its bar's second half, ends its bar, and is one of three."""
    return np.concatenate([_places(metre) for metre in passage.metres])


@cache
def _places(metre: Metre) -> np.ndarray:
    length, beat = metre.length, metre.beat
    rows = [(o == 0, 2 * o == length, o + beat >= length, length == 3 * beat) for o in range(0, length, beat)]
    return np.array(rows, np.float32)


def by_place(where: np.ndarray, values: Sequence[float]) -> np.ndarray:
    """For each beat of those `places`, the first value at a bar line, the second at the half bar, or else the third."""
    return np.select([where[:, 0] > 0, where[:, 1] > 0], values[:2], values[2])


def key_planes(keys: Sequence[Key], edges: np.ndarray) -> np.ndarray:
    """(spans, 12, 3): the signature's scale, the tonic if major, and the tonic if minor. All 0 without keys."""
    planes = np.zeros((max(1, len(keys)), 12, 3), np.float32)
    for plane, key in zip(planes, keys):
        plane[list(scale(key)), 0] = plane[tonic(key), 1 + key.minor] = 1
    return planes[np.searchsorted([key.onset for key in keys[1:]], edges[:-1], "right")]


class Sixteenths:
    """Notes laid out sixteenth by sixteenth, between the first and the last of some edges in ticks."""

    def __init__(self, notes: np.ndarray, edges: np.ndarray) -> None:
        notes = notes[(notes[:, 0] < edges[-1]) & (notes[:, 0] + notes[:, 2] > edges[0])]
        self.firsts = (edges[:-1] - edges[0]) // STEP
        self.count = (edges[-1] - edges[0] - 1) // STEP + 1
        onsets = notes[:, 0] - edges[0]
        starts = onsets // STEP
        lengths = (onsets + notes[:, 2] - 1) // STEP + 1 - starts
        # One entry for each sixteenth of each note.
        ages = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
        rows = np.repeat(starts, lengths) + ages
        inside = (rows >= 0) & (rows < self.count)
        self.rows, self.struck = rows[inside], ages[inside] == 0
        self.pitches, self.durations = (np.repeat(notes[:, column], lengths)[inside] for column in (1, 2))
        self._cells = 12 * self.rows + self.pitches % 12

    def total(self, weights: np.ndarray | None = None) -> np.ndarray:
        """(sixteenths, 12): the sum of the entries' weights, or their number."""
        return np.bincount(self._cells, weights, 12 * self.count).reshape(-1, 12).astype(np.float32)

    def lowest(self) -> np.ndarray:
        found = np.full(self.count, NO_PITCH)
        np.minimum.at(found, self.rows, self.pitches)
        return found

    def highest(self) -> np.ndarray:
        found = np.zeros(self.count, int)
        np.maximum.at(found, self.rows, self.pitches)
        return found

    def by_span(self, planes: Sequence[np.ndarray]) -> np.ndarray:
        """(spans, 12, 3 a plane): each plane as its span starts, and its means over the span's halves."""
        rows = np.stack(planes, -1).clip(max=1)
        sizes = np.diff(self.firsts, append=self.count).clip(1)
        cuts = np.stack([self.firsts, self.firsts + sizes // 2], 1).ravel()
        halves = np.add.reduceat(rows, cuts)
        halves /= np.diff(cuts, append=self.count).clip(1).astype(np.float32)[:, None, None]
        return np.concatenate([rows[self.firsts], halves[::2], halves[1::2]], -1)


def texture_planes(notes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(spans, 12, 28): how each pitch class sounds and is struck, by register and as the bass or the top."""
    laid = Sixteenths(notes, edges)
    lowest, sounding, struck = laid.lowest(), laid.total(), laid.total(laid.struck)
    is_bass = laid.pitches == lowest[laid.rows]
    depth = ((MIDDLE_C + 4 - laid.pitches) / 24).clip(0, 1)
    in_chord = np.count_nonzero(struck, axis=1)[:, None] >= 3
    planes = [
        sounding,
        sounding / sounding.max(1, keepdims=True).clip(3),
        struck,
        struck * in_chord,
        laid.total(laid.struck * laid.durations / (2 * QUARTER)),
        laid.total(is_bass),
        laid.total(is_bass * depth) / laid.total(is_bass).clip(1),
        laid.total(~is_bass & (laid.pitches < MIDDLE_C + 7)),
        laid.total(laid.pitches == laid.highest()[laid.rows]),
    ]
    floors = np.minimum.reduceat(lowest, laid.firsts)[:, None]
    is_floor = (floors % 12 == np.arange(12)) & (floors < NO_PITCH)
    return np.concatenate([laid.by_span(planes), is_floor[..., None]], -1)


def tune_planes(notes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(spans, 12, 6): how each pitch class of a single line sounds and is struck."""
    laid = Sixteenths(notes, edges)
    return laid.by_span([laid.total(), laid.total(laid.struck)])


def beat_planes(planes: Sequence[np.ndarray], places: np.ndarray) -> np.ndarray:
    """Several (beats, 12, any) planes side by side, with each beat's places for every pitch class."""
    everywhere = np.broadcast_to(places[:, None], (len(places), 12, places.shape[1]))
    return np.concatenate([*planes, everywhere], -1)
