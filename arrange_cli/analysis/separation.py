"""Separating the voices that share a track."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from arrange_cli.music.passage import GridNote
from arrange_cli.music.viterbi import cheapest_path

REST = -1
LEAP_COST, WIDEST_LEAP = 0.15, 12  # for each semitone, and up to how many
REGISTER_COST = 0.06  # for each semitone from where the voice lies thereabouts
ENTRY_COST = 1.5  # for a voice that comes in or stops
UNISON_COST = 1.0
THEFT_COST = 6.0  # for a held note that changes voice
BLOCK = 256  # moments whose moves are priced at once


class Moments(NamedTuple):
    """What sounds at each tick at which something is struck."""

    notes: Sequence[GridNote]
    sounding: list[list[int]]  # indices of notes, from the top down
    ticks: list[int]

    @classmethod
    def of(cls, notes: Sequence[GridNote]) -> Moments:
        """From notes in order. The overlap of a legato does not count."""
        ends = [note.onset + note.duration - min(2, note.duration // 4) for note in notes]
        falls = [-note.pitch for note in notes]
        sounding: list[list[int]] = []
        ticks: list[int] = []
        for k, note in enumerate(notes):
            if not ticks or ticks[-1] != note.onset:
                sounding.append([j for j in sounding[-1] if ends[j] > note.onset] if ticks else [])
                ticks.append(note.onset)
            sounding[-1].append(k)
        return cls(notes, [sorted(each, key=falls.__getitem__) for each in sounding], ticks)

    @property
    def sizes(self) -> np.ndarray:
        return np.array(list(map(len, self.sounding)))


@cache
def _layouts(voices: int) -> tuple[np.ndarray, np.ndarray]:
    """By how many notes sound: the ways to deal them out in order, as each voice's rank; and each way's own cost.

    Neighbours may share a note when all sound. Where there are more notes than voices, inner ones are left out.
    """
    ways: list[list[tuple[int, ...]]] = [[]]
    for size in range(1, voices + 1):
        chosen = combinations(range(voices), size)
        apart = [tuple(each.index(voice) if voice in each else REST for voice in range(voices)) for each in chosen]
        cuts = combinations(range(1, voices), size - 1) if size < voices else ()
        ways.append(apart + [tuple(sum(voice >= cut for cut in each) for voice in range(voices)) for each in cuts])
    for size in (voices + 1, voices + 2):
        ways.append([(0, *inner, size - 1) for inner in combinations(range(1, size - 1), voices - 2)])
    layouts = np.full((len(ways), max(map(len, ways)), voices), REST)
    costs = np.full(layouts.shape[:2], np.inf)
    for size, found in enumerate(ways):
        for k, ranks in enumerate(found):
            layouts[size, k] = ranks
            costs[size, k] = UNISON_COST * (voices - ranks.count(REST) - len(set(ranks) - {REST}))
    return layouts, costs


def _registers(pitches: np.ndarray, sizes: np.ndarray, voices: int) -> np.ndarray:
    """(moments, voices): where each voice lies, judged by the nearest moments at which all sound."""
    full = np.flatnonzero(sizes == voices)
    if not len(full):
        return np.tile(np.percentile(pitches[pitches > 0], np.linspace(90, 10, voices)), (len(sizes), 1))
    near = np.column_stack([np.interp(np.arange(len(sizes)), full, row) for row in pitches[full, :voices].T])
    return (near + pitches[full, :voices].mean(0)) / 2


def _moves(held: np.ndarray, pitches: np.ndarray, is_old: np.ndarray) -> Iterator[np.ndarray]:
    """The cost of going from each layout to each of the next moment's. All three are (voices, moments, layouts)."""
    for first in range(1, held.shape[1], BLOCK):
        stop = min(first + BLOCK, held.shape[1])
        before, after = np.s_[:, first - 1 : stop - 1, :, None], np.s_[:, first:stop, None, :]
        leaps = LEAP_COST * np.minimum(abs(pitches[after] - pitches[before]), WIDEST_LEAP)
        costs = np.where((held[before] == REST) != (held[after] == REST), ENTRY_COST, leaps)
        yield from (costs + THEFT_COST * (is_old[after] & (held[before] != held[after]))).sum(0)


def separate(moments: Moments, voices: int) -> list[list[GridNote]]:
    """That many lines from the top down. A unison is in both of its voices. Voices that cross exchange their notes."""
    layouts, own_costs = _layouts(voices)
    most = len(layouts) - 1
    chords = [each if len(each) <= most else [*each[: most - 1], each[-1]] for each in moments.sounding]
    sizes = np.array(list(map(len, chords)))
    indices = np.array([each + [REST] * (most + 1 - len(each)) for each in chords])
    onset_of, pitch_of = np.array([*(note[:2] for note in moments.notes), (0, 0)]).T
    steps = np.arange(len(chords))
    held = indices[steps[:, None], layouts[sizes, : np.isfinite(own_costs[sizes]).sum(1).max()].transpose(2, 0, 1)]
    pitches, sounds = pitch_of[held].astype(np.float32), held != REST
    is_old = sounds & (onset_of[held] < np.array(moments.ticks)[:, None])
    strays = abs(pitches - _registers(pitch_of[indices], sizes, voices).T[:, :, None]) * (sounds & ~is_old)
    costs = own_costs[sizes, : held.shape[2]] + REGISTER_COST * strays.sum(0)
    path = cheapest_path(costs, _moves(held, pitches, is_old))
    struck = np.where(is_old, REST, held)[:, steps, path]
    return [[moments.notes[k] for k in row if k != REST] for row in struck.tolist()]
