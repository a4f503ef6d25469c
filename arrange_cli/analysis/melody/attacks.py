"""What the tune network sees of a keyboard texture: each attack's highest notes, and how they lie among the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arrange_cli.music.metre import QUARTER, Metre

CHOICES = 3  # the tune is looked for among this many of an attack's notes, from the top
NEAR = 8  # attacks on either side
HELD = 24  # earlier attacks whose top note may still be held


class Attacks(NamedTuple):
    choices: np.ndarray  # (attacks, CHOICES): indices of notes, or -1
    features: np.ndarray  # (attacks, features)


def _around(values: np.ndarray, before: int, after: int) -> np.ndarray:
    """(values, before + 1 + after): each value among its neighbours."""
    return values[(np.arange(len(values))[:, None] + np.arange(-before, after + 1)).clip(0, len(values) - 1)]


def _interval(semitones: np.ndarray) -> list[np.ndarray]:
    return [semitones.clip(-18, 18) / 9, semitones == 0, (semitones != 0) & (abs(semitones) <= 2)]


def describe_attacks(notes: np.ndarray, metres: Sequence[Metre]) -> Attacks:
    """From rows of (onset, pitch, duration), by onset and then falling pitch."""
    firsts = np.flatnonzero(np.diff(notes[:, 0], prepend=-1))
    sizes = np.diff(firsts, append=len(notes))
    ranks = np.arange(CHOICES)[:, None]
    choices = np.where(ranks < sizes, firsts + ranks, -1)
    onsets, tops, bottoms = notes[firsts, 0], notes[firsts, 1], notes[firsts + sizes - 1, 1]
    waits = np.diff(onsets, append=onsets[-1] + QUARTER)
    lengths, beats = np.array([(metre.length, metre.beat) for metre in metres]).T
    bars = lengths.cumsum().searchsorted(onsets, "right")
    places = onsets - (lengths.cumsum() - lengths)[bars]
    columns = [np.log(sizes), sizes == 1, (bottoms - 55) / 12, (tops - bottoms) / 12, np.log(waits / 6)]
    columns += [places == 0, 2 * places == lengths[bars], places % beats[bars] == 0, places % 6 == 0]
    columns += [places / lengths[bars], *_interval(bottoms - np.roll(bottoms, 1))]
    for lag in (-4, -3, -2, 2, 3, 4):
        columns += _interval(tops - np.roll(tops, lag))
    own = np.array(_choice_columns(notes, firsts, choices, waits), np.float32) * (choices >= 0)
    return Attacks(choices.T, np.vstack([*columns, own.reshape(-1, len(firsts))], dtype=np.float32).T)


def _choice_columns(notes: np.ndarray, firsts: np.ndarray, choices: np.ndarray, waits: np.ndarray) -> list[np.ndarray]:
    """Each is (CHOICES, attacks)."""
    ends = notes[:, 0] + notes[:, 2]
    onsets, tops, top_ends = notes[firsts, 0], notes[firsts, 1], ends[firsts]
    pitches, durations = notes[choices, 1], notes[choices, 2]
    following = np.minimum(choices + 1, len(notes) - 1)
    below = np.where((notes[following, 0] == onsets) & (following > choices), pitches - notes[following, 1], 0)
    columns = [choices >= 0, (pitches - 66) / 12, np.log(durations / 9), np.log(durations / waits), durations == waits]
    columns += [below.clip(0, 24) / 12, below == 12, durations == durations[0], durations == notes[following, 2]]
    columns += [np.log(np.bincount(ends)[ends[choices]])]  # under a pedal, many notes end together

    held = np.where(_around(top_ends, HELD, -1) > onsets[:, None] + 1, _around(tops, HELD, -1), 0)
    columns += [pitches < held.max(1), (held.max(1) - pitches).clip(-12, 12) / 6]
    near, wide = _around(tops, NEAR, NEAR), np.sort(_around(tops, 4 * NEAR, 4 * NEAR))
    levels = [near[:, :NEAR].max(1), near[:, NEAR + 1 :].max(1), wide[:, 4 * NEAR], wide[:, 7 * NEAR]]
    columns += [(pitches - level).clip(-24, 24) / 9 for level in [*levels, np.percentile(tops, 75)]]
    apart = abs(pitches[..., None] - near).astype(np.int8)
    for side in (apart[..., :NEAR], apart[..., NEAR + 1 :]):
        columns += [(side == 0).sum(2) / 2, ((side > 0) & (side <= 2)).sum(2) / 2]
    columns += [*_interval(pitches - near[:, NEAR - 1]), *_interval(pitches - near[:, NEAR + 1])]

    # The note that starts as this one ends, and the one that ends as it starts.
    successors = onsets.searchsorted(ends[choices] - 1).clip(max=len(onsets) - 1)
    columns += [*_interval(pitches - tops[successors]), onsets[successors] > ends[choices] + 2]
    meets = abs(_around(top_ends, NEAR, -1) - onsets[:, None]) <= 1
    closest = np.where(meets, apart[..., :NEAR], 18).min(2)
    columns += [closest.clip(max=18) / 9, closest <= 2]

    # How often this pitch is struck under another hereabouts.
    is_under = np.ones(len(notes), bool)
    is_under[firsts] = False
    span = int(onsets[-1]) + 32 * QUARTER
    under, here = np.sort((notes[:, 1] * span + notes[:, 0])[is_under]), pitches * span + onsets
    return [*columns, np.log1p(under.searchsorted(here + 8 * QUARTER) - under.searchsorted(here - 8 * QUARTER))]
