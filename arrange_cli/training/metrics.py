"""The paper's scores of one written bar against the true one. Onsets go to the nearest sixteenth."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from statistics import fmean
from typing import NamedTuple

from arrange_cli.remiz.encoder import TrackBar


class Scores(NamedTuple):
    instrument_iou: float
    voice_error_rate: float
    note_f1: float
    instrument_note_f1: float
    melody_f1: float


def f1(made: Set[object], true: Set[object]) -> float:
    return 2 * len(made & true) / max(1, len(made) + len(true))


def edit_distance(first: Sequence[int], second: Sequence[int]) -> int:
    distances = list(range(len(second) + 1))
    for item in first:
        diagonal, distances[0] = distances[0], distances[0] + 1
        for k, other in enumerate(second, 1):
            best = min(diagonal + (item != other), distances[k] + 1, distances[k - 1] + 1)
            diagonal, distances[k] = distances[k], best
    return distances[-1]


class _View:
    """What the scores see of a bar of 4/4. Tracks of one program count as one."""

    def __init__(self, tracks: Iterable[TrackBar]) -> None:
        notes: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for program, events in tracks:
            notes[program] += [(min(15, round(onset / 3)), pitch) for onset, pitch, _ in events]
        self.voices = sorted(notes, key=lambda program: -fmean(pitch for _, pitch in notes[program]))
        self.by_instrument = {(program, note) for program in notes for note in notes[program]}
        self.pooled = {note for _, note in self.by_instrument}
        self.melody = set(dict(sorted(notes[self.voices[0]])).items()) if notes else set()


def score_bar(made: Iterable[TrackBar], true: Iterable[TrackBar]) -> Scores:
    """Each as a fraction. The true bar must have notes."""
    ours, theirs = _View(made), _View(true)
    return Scores(
        len({*ours.voices} & {*theirs.voices}) / len({*ours.voices, *theirs.voices}),
        edit_distance(ours.voices, theirs.voices) / len(theirs.voices),
        f1(ours.pooled, theirs.pooled),
        f1(ours.by_instrument, theirs.by_instrument),
        f1(ours.melody, theirs.melody),
    )


def mean_scores(bars: Sequence[Scores]) -> Scores:
    return Scores(*map(fmean, zip(*bars)))
