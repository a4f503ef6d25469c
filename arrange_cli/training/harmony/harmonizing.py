"""Teaching the network to harmonize: from tunes and the chords that people put under them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from arrange_cli.analysis.chord_kinds import SEVENTH
from arrange_cli.analysis.chords import beat_chords
from arrange_cli.analysis.harmonizing import PALETTE, TRIADS, as_line, melody_planes, signature_roots, tune_sounds
from arrange_cli.analysis.pitch_classes import NO_NOTES, key_planes, texture_planes, tune_planes
from arrange_cli.music.song import Chord
from arrange_cli.training.harmony.fitting import UNKNOWN, Design, Excerpt, Weights, first_of, fit, surprise
from arrange_cli.training.harmony.songs import Study

DESIGN = Design(width=96, narrow=4, reaches=(1, 2, 4, 8, 16, 1), outputs=12 * len(PALETTE) + 1)
BEATS = 96  # of an excerpt
LABELLED = 0.3  # the share of excerpts that have people's labels
FEWEST_NOTES = 24
REST = 8  # beats after a note for which the chords still count as the tune's


def with_heard_chords(study: Study) -> Study:
    edges = study.beat_edges
    planes = texture_planes(np.concatenate([NO_NOTES, *study.rest]), edges), tune_planes(study.tune, edges)
    return replace(study, chords=beat_chords(*planes, key_planes(study.keys, edges), study.places))


def _choice(chord: Chord | None, home: int) -> int:
    kind = chord and (SEVENTH if chord.intervals[:4] == SEVENTH else chord.intervals[:3])
    return (chord.root - home) % 12 * len(PALETTE) + PALETTE.index(kind) if chord and kind in PALETTE else UNKNOWN


def _triads(choices: np.ndarray) -> np.ndarray:
    roots, kinds = np.divmod(choices, len(PALETTE))
    return np.where(choices == UNKNOWN, UNKNOWN, roots * len(TRIADS) + kinds % len(TRIADS))


def _lesson(study: Study) -> Excerpt:
    """The whole tune's planes. The targets are each beat's chord, and whether its triad is new."""
    notes, edges = as_line(study.tune), study.beat_edges
    homes, _ = signature_roots(study.keys, edges)
    choices = np.array([_choice(chord, home) for chord, home in zip(study.chords, homes.tolist())])
    choices[np.convolve(tune_sounds(notes, edges), np.ones(REST))[: len(choices)] == 0] = UNKNOWN
    triads = _triads(choices)
    before = np.r_[UNKNOWN, triads[:-1]]
    changes = np.where((triads == UNKNOWN) | (before == UNKNOWN), UNKNOWN, triads != before)
    return melody_planes(notes, edges, study.places, study.keys).astype(np.float16), np.column_stack([choices, changes])


def _habits(lessons: Sequence[Excerpt]) -> np.ndarray:
    """How much rarer each change of triad is, in nats, than its two triads would have it."""
    counts = np.zeros((12 * len(TRIADS),) * 2)
    for _, targets in lessons:
        triads, new = _triads(targets[:, 0]), np.flatnonzero(targets[:, 1] == 1)
        np.add.at(counts, (triads[new - 1], triads[new]), 1)
    expected = np.outer(counts.sum(1), counts.sum(0)) / max(1, counts.sum())
    return np.log((expected + 5) / (counts + 5)).astype(np.float16)


def _loss(odds: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    change = torch.nn.functional.pad(odds[..., -1], (1, 0))
    return surprise(odds[..., :-1], targets[..., 0]) + surprise(change, targets[..., 1])


def train_harmonizing(labelled: Sequence[Study], others: Sequence[Study], steps: int) -> Weights:
    """Each study has a tune, keys and chords."""
    rng = np.random.default_rng(0)
    known, heard = ([_lesson(s) for s in group if len(s.tune) >= FEWEST_NOTES] for group in (labelled, others))

    def draw() -> Excerpt:
        pool = heard if heard and rng.random() > LABELLED else known
        planes, targets = pool[rng.integers(len(pool))]
        first = first_of(BEATS, len(targets), rng)
        return planes[first : first + BEATS].astype(np.float32), targets[first : first + BEATS]

    return fit(DESIGN, draw, _loss, steps, batch=16) | {"habits": _habits([*known, *heard])}
