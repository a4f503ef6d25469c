"""Placing a line by octaves, whole phrases at a time."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from arrange_cli.music.instruments import Span
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import GridNote
from arrange_cli.music.viterbi import cheapest_path

OCTAVE, FIFTH = 12, 7
OCTAVES = np.arange(-8, 9) * OCTAVE  # the shifts that a note may take
OCTAVES_APART = np.abs(OCTAVES[:, None] - OCTAVES) / OCTAVE

PHRASE_REST = QUARTER  # a phrase ends at such a rest, or that long after its last note was struck
PHRASE_HOLD = 3 * QUARTER
BREATHING_REST = 2 * QUARTER  # a leap across it hardly counts
LONG_REST = 8 * QUARTER  # the ear forgets the octave
LAST_NOTE_REACH = QUARTER  # how far into a section the last note before it may lie
PICKUP_REACH = 2 * QUARTER  # and how far ahead of it its first

# What a note costs.
OFF_AIM = 0.005  # for each square semitone
UNCOMFORTABLE = 0.4  # for each semitone
OUT_OF_SPAN = 1e4
# What a change of octave costs, for each octave.
CHANGE = 30
CHANGE_AFTER_LONG_REST = 6
PHRASE_DISCOUNT = 8
SECTION_DISCOUNT = 8
# What a leap costs.
PAST_OCTAVE = 30  # and one more for each of its semitones
PAST_FIFTH = 0.3  # for each further semitone
SHARE_AFTER_BREATH = 0.15


def phrases(line: Sequence[GridNote]) -> list[list[GridNote]]:
    """A line cut at its rests and after its long notes."""
    found: list[list[GridNote]] = []
    for before, note in zip([None, *line], line):
        if not before or _ends_phrase(before, note):
            found.append([])
        found[-1].append(note)
    return found


def place(
    line: Sequence[GridNote],
    span: Span,
    comfort: Span,
    aim: float,
    starts: Sequence[int],
    extra: np.ndarray | None = None,
) -> list[GridNote]:
    """Move a line by octaves to lie near `aim`, wholly within the span.

    The octave changes most readily where a section starts (`starts`, in ticks), then between phrases, and inside a
    phrase only to stay in range or to undo a leap past the octave. `extra` is a further cost by (note, octave).
    """
    if not line:
        return []
    pitches = np.array([note.pitch for note in line])[:, None] + OCTAVES
    discomfort = np.maximum(0, np.maximum(comfort[0] - pitches, pitches - comfort[1]))
    outside = (pitches < span[0]) | (pitches > span[1])
    costs = OFF_AIM * (pitches - aim) ** 2 + UNCOMFORTABLE * discomfort + np.where(outside, OUT_OF_SPAN, 0)
    if extra is not None:
        costs += extra
    path = cheapest_path(costs, _moves(line, starts))
    return [note._replace(pitch=int(row[k])) for note, row, k in zip(line, pitches, path)]


def _rest(before: GridNote, note: GridNote) -> int:
    return note.onset - before.onset - before.duration


def _ends_phrase(before: GridNote, note: GridNote) -> bool:
    return _rest(before, note) >= PHRASE_REST or note.onset - before.onset >= PHRASE_HOLD


def _moves(line: Sequence[GridNote], starts: Sequence[int]) -> Iterator[np.ndarray]:
    """For each step of the line, the cost by (octave of the note before, octave of this one)."""
    openers = {phrase[0].onset for phrase in phrases(line)}
    for before, note in pairwise(line):
        price = CHANGE
        if note.onset in openers:
            price -= PHRASE_DISCOUNT
        k = bisect_left(starts, before.onset - LAST_NOTE_REACH + 1)
        if k < len(starts) and starts[k] <= note.onset + PICKUP_REACH:
            price -= SECTION_DISCOUNT
        rest = _rest(before, note)
        if rest >= LONG_REST:
            price = CHANGE_AFTER_LONG_REST
        yield _move(price, note.pitch - before.pitch, rest >= BREATHING_REST)


@cache
def _move(price: int, interval: int, after_breath: bool) -> np.ndarray:
    leap = np.abs(interval + OCTAVES - OCTAVES[:, None])
    leaps = np.where(leap > OCTAVE, PAST_OCTAVE + leap, 0) + PAST_FIFTH * np.maximum(0, leap - FIFTH)
    return price * OCTAVES_APART + leaps * (SHARE_AFTER_BREATH if after_breath else 1)
