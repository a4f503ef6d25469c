"""Teaching the network chords: from people's labels, and from the plain chords of band songs and scores."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch

from arrange_cli.analysis.chord_kinds import KINDS
from arrange_cli.analysis.pitch_classes import NO_NOTES, beat_planes, key_planes, texture_planes, tune_planes
from arrange_cli.music.song import Chord
from arrange_cli.training.harmony.fitting import UNKNOWN, Design, Excerpt, Weights, first_of, fit, surprise
from arrange_cli.training.harmony.plain_chords import plain_chords
from arrange_cli.training.harmony.songs import Study

DESIGN = Design(width=40, narrow=4, reaches=(1, 1, 2, 4), outputs=len(KINDS) + 2)
BEATS = 48  # of an excerpt
LABELLED = 0.6  # the share of excerpts that have people's labels


def chord_targets(chords: Sequence[Chord | None]) -> np.ndarray:
    """For each beat: its root and kind as one index, its bass, and whether its triad is new."""
    rows = np.full((len(chords), 3), UNKNOWN)
    for k, (before, chord) in enumerate(zip([None, *chords], chords)):
        if chord:
            changes = (before.root, before.intervals[:3]) != (chord.root, chord.intervals[:3]) if before else UNKNOWN
            rows[k] = chord.root * len(KINDS) + KINDS.index(chord.intervals), chord.bass, changes
    return rows


def chord_loss(odds: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    chords, basses, changes = targets.unbind(-1)
    change = odds[..., -1].mean(-1)
    return (
        surprise(odds[..., :-2], chords)
        + 0.3 * surprise(odds[..., -2], basses)
        + 0.5 * surprise(torch.stack([torch.zeros_like(change), change], -1), changes)
    )


def _without_thirds(notes: np.ndarray, edges: np.ndarray, chords: np.ndarray) -> np.ndarray:
    """As if played in power chords."""
    roots, kinds = np.divmod(chords[np.searchsorted(edges[1:-1], notes[:, 0], "right")], len(KINDS))
    return notes[(kinds > 1) | ~np.isin((notes[:, 1] - roots) % 12, (3, 4))]


def _excerpt(study: Study, targets: np.ndarray, rng: np.random.Generator) -> Excerpt:
    """Some beats, at times with fewer tracks, without thirds, with the tune not told apart, or with no key."""
    first = first_of(BEATS, len(targets), rng)
    edges, targets = study.beat_edges[first : first + BEATS + 1], targets[first : first + BEATS]
    tracks = [notes[(notes[:, 0] < edges[-1]) & (notes[:, 0] + notes[:, 2] > edges[0])] for notes in study.rest]
    tracks = sorted((notes for notes in tracks if len(notes)), key=lambda notes: notes[:, 1].mean())
    if len(tracks) > 3 and rng.random() < 0.3:
        tracks.pop(rng.integers(1, len(tracks)))
    rest, tune = np.concatenate([NO_NOTES, *tracks]), study.tune
    if rng.random() < 0.05:
        rest = _without_thirds(rest, edges, targets[:, 0])
    if rng.random() < 0.1:
        rest, tune = np.concatenate([rest, tune]), NO_NOTES
    if study.chords and rng.random() < 0.15:
        rest = rest - np.outer(rest[:, 1] < 48, (0, 12, 0))
    keys = study.keys if rng.random() < 0.9 else []
    planes = [texture_planes(rest, edges), tune_planes(tune, edges), key_planes(keys, edges)]
    return beat_planes(planes, study.places[first : first + BEATS]), targets


def train_chords(labelled: Sequence[Study], others: Sequence[Study], steps: int) -> Weights:
    rng = np.random.default_rng(0)

    @cache
    def targets(study: Study) -> np.ndarray:
        return chord_targets(study.chords or plain_chords(study))

    def draw() -> Excerpt:
        pool = others if others and rng.random() > LABELLED else labelled
        study = pool[int(rng.integers(len(pool)))]
        return _excerpt(study, targets(study), rng)

    return fit(DESIGN, draw, chord_loss, steps)
