"""Training the tune network on songs and scores whose parts are poured into one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from arrange_cli.analysis.melody.attacks import CHOICES, Attacks, describe_attacks
from arrange_cli.analysis.melody.network import MARGIN, REACHES, SIDES, Weights, tune_forward, tune_odds
from arrange_cli.music.instruments import BASSES
from arrange_cli.music.metre import COMMON_TIME, QUARTER
from arrange_cli.training.corpus import Record

WIDTH = 64
EXCERPT = 24  # bars
BATCH = 6  # excerpts
TURNS = {"pop909": 4, "lieder": 3, "classical": 4, "quartets": 8}  # excerpts of each piece in an epoch; otherwise one
ON_TOP = 0.75  # the share of its attacks that a tune must top, for the excerpt to be like a piano piece
CHORDAL = {*range(8), *range(16, 28), 46}  # programs: keyboards, guitars and the harp
OTHER, TUNE, UNKNOWN = 0, 1, 2  # what a note is


class Excerpt(NamedTuple):
    attacks: Attacks
    answers: np.ndarray  # for each attack: 0 for no note of the tune, 1 plus the choice that is, or -1 if unknown


def _tagged(notes: np.ndarray, tag: int | np.ndarray) -> np.ndarray:
    return np.column_stack([notes, np.broadcast_to(tag, len(notes))])


def _tops(notes: np.ndarray) -> np.ndarray:
    """Whether each note is the highest of its attack."""
    return np.diff(notes[:, 0], prepend=-1) != 0


def _in_long_rests(notes: np.ndarray, tune: np.ndarray) -> np.ndarray:
    """Whether each note starts in a rest of the tune that lasts eight quarters or more."""
    starts = np.concatenate([[-8 * QUARTER], tune[:, 0] + tune[:, 2]])
    stops = np.concatenate([tune[:, 0], [np.inf]])
    rest = tune[:, 0].searchsorted(notes[:, 0], "right")
    return (notes[:, 0] >= starts[rest]) & (stops[rest] - starts[rest] >= 8 * QUARTER)


def tagged_parts(song: Record, rng: np.random.Generator) -> list[np.ndarray]:
    """Rows of (onset, pitch, duration, tag), the tune's part first. Nothing if the song cannot show where its tune is.

    A band song keeps its tune, its bass and a chordal part or two. In a piano piece, a thin right hand is the tune.
    """
    lead = song.melody
    if song.source == "classical":
        lead = int(np.argmax([notes[:, 1].mean() for notes in song.notes]))
        if max(song.programs) >= 8 or len(song.notes) not in (2, 4) or _tops(song.notes[lead]).mean() < 0.75:
            return []
    elif lead is None or not (song.melody_marked or song.source in TURNS):
        return []
    tune, others = song.notes[lead], [k for k in range(len(song.notes)) if k != lead]
    if song.source in TURNS:  # something else may lead where the tune rests
        parts = [_tagged(song.notes[k], UNKNOWN * _in_long_rests(song.notes[k], tune)) for k in others]
        if song.source == "pop909" and len(parts) == 2:  # its second part has the links
            links, piano = parts
            piano[~_in_long_rests(piano, links), 3] = OTHER
            links[:, 3] = TUNE * (links[:, 3] == UNKNOWN) * _tops(links)
            parts[0] = links[links[:, 3] == TUNE] if rng.random() < 0.6 else links
    else:
        chordal = [k for k in others if song.programs[k] in CHORDAL and len(song.notes[k]) > len(tune)]
        chosen = [
            *rng.permutation(chordal)[: rng.integers(1, 3)],
            *[k for k in others if song.programs[k] in BASSES][:1],
        ]
        parts = [_tagged(song.notes[k], OTHER) for k in chosen] if chordal else []
    return [_tagged(tune, TUNE * _tops(tune)), *parts] if parts else []


def poured(parts: Sequence[np.ndarray]) -> np.ndarray:
    """As one keyboard plays them: in order, a key struck once at a time and let go before it is struck again."""
    notes = np.vstack(parts)
    notes = notes[np.lexsort((notes[:, 3] != TUNE, notes[:, 0], notes[:, 1]))]
    notes = notes[np.diff(notes[:, :2], axis=0, prepend=-1).any(1)]
    again = np.flatnonzero(np.diff(notes[:, 1]) == 0)
    notes[again, 2] = np.minimum(notes[again, 2], notes[again + 1, 0] - notes[again, 0])
    return notes[np.lexsort((-notes[:, 1], notes[:, 0]))]


def _as_played(parts: list[np.ndarray], edges: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In any key; perhaps with the tune in octaves, with the pedal, or detached."""
    if rng.random() < 0.1:
        parts = [*parts, parts[0] * [1, 1, 1, 0] - [0, 12, 0, 0]]
    notes = np.vstack(parts) + np.array([0, rng.integers(-5, 6), 0, 0])
    touch = rng.random()
    if touch < 0.25:
        lifts = edges if rng.random() < 0.6 else np.union1d(edges, (edges[:-1] + edges[1:]) // 2)
        notes[:, 2] = np.maximum(notes[:, 2], lifts[lifts.searchsorted(notes[:, 0], "right")] - notes[:, 0])
    elif touch < 0.4:
        notes[:, 2] = np.ceil(notes[:, 2] * rng.uniform(0.6, 1.15, len(notes)))
    return poured([notes])


def excerpt(song: Record, parts: Sequence[np.ndarray], rng: np.random.Generator) -> Excerpt | None:
    """Some bars, with a singer's tune as high as a pianist would play it. None if it lies too deep in them."""
    first = int(rng.integers(max(1, len(song.metres) - EXCERPT // 2)))
    edges = song.edges[first : first + EXCERPT + 1]
    cuts = [part[slice(*part[:, 0].searchsorted(edges[[0, -1]]))] - [edges[0], 0, 0, 0] for part in parts]
    if len(cuts[0]) < 8:
        return None
    if song.source not in ("classical", "quartets"):
        cuts[0][:, 1] += 12 * (cuts[0][:, 1].mean() < rng.uniform(58, 72))
    notes = _as_played(cuts, edges - edges[0], rng)
    if _tops(notes)[notes[:, 3] == TUNE].mean() < ON_TOP:
        return None
    attacks = describe_attacks(notes[:, :3], song.metres[first : first + EXCERPT])
    tags = np.where(attacks.choices >= 0, notes[attacks.choices, 3], OTHER)
    return Excerpt(attacks, np.where((tags == TUNE).any(1), 1 + (tags == TUNE).argmax(1), -1 * (tags[:, 0] == UNKNOWN)))


def _batch(excerpts: Iterable[Excerpt]) -> tuple[torch.Tensor, ...]:
    """The excerpts end to end, with silence between them: features, which notes are absent, and answers."""
    features, choices, answers = [], [], []
    for attacks, answer in excerpts:
        features.append(np.pad(attacks.features, ((MARGIN, 0), (0, 0))))
        choices.append(np.pad(attacks.choices, ((MARGIN, 0), (0, 0))))
        answers.append(np.pad(answer, (MARGIN, 0), constant_values=-1))
    whole = np.pad(np.vstack(features), ((0, MARGIN), (0, 0)))
    return tuple(map(torch.from_numpy, (whole, np.vstack(choices)[MARGIN:] < 0, np.concatenate(answers)[MARGIN:])))


def _initial_weights(features: int) -> dict[str, torch.Tensor]:
    shapes = {"own": (features, WIDTH), "out": (WIDTH, CHOICES)}
    shapes |= {f"{side}{k}": (WIDTH, WIDTH) for side in SIDES for k in range(len(REACHES))}
    weights = {name: 0.04 * torch.randn(shape) for name, shape in shapes.items()}
    weights |= {name: torch.zeros(WIDTH) for name in ("own_bias", *(f"bias{k}" for k in range(len(REACHES))))}
    weights["out_bias"] = torch.zeros(CHOICES)
    return {name: each.requires_grad_() for name, each in weights.items()}


def with_parts(songs: Iterable[Record], rng: np.random.Generator) -> list[tuple[Record, list[np.ndarray]]]:
    """The songs that can show where their tune is, source by source."""
    ranks = {source: k for k, source in enumerate(TURNS)}
    ordered = sorted(songs, key=lambda song: ranks.get(song.source, -1))
    return [(song, parts) for song in ordered if (parts := tagged_parts(song, rng))]


def tune_score(weights: Weights, excerpts: Sequence[Excerpt]) -> float:
    """The F-score of the tune's notes."""
    odds = np.vstack([tune_odds(each.attacks, weights) for each in excerpts])
    guesses, answers = np.pad(odds, ((0, 0), (1, 0))).argmax(1), np.concatenate([each.answers for each in excerpts])
    return float(
        2
        * np.sum(guesses[answers > 0] == answers[answers > 0])
        / (np.sum(guesses[answers >= 0] > 0) + np.sum(answers > 0))
    )


def fit_tune_weights(
    usable: Sequence[tuple[Record, list[np.ndarray]]], epochs: int, rng: np.random.Generator
) -> Weights:
    torch.manual_seed(int(rng.integers(2**31)))
    turns = [k for k, (song, _) in enumerate(usable) for _ in range(TURNS.get(song.source, 1))]
    order = np.concatenate([rng.permutation(turns) for _ in range(epochs)]).astype(int)
    weights = _initial_weights(describe_attacks(np.array([[0, 60, QUARTER]]), [COMMON_TIME]).features.shape[1])
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=len(order) // BATCH + 2, pct_start=0.1)
    for at in range(0, len(order), BATCH):
        if not (excerpts := [each for k in order[at : at + BATCH] if (each := excerpt(*usable[k], rng))]):
            continue
        features, is_absent, answers = _batch(excerpts)
        odds = torch.nn.functional.pad(tune_forward(weights, features).masked_fill(is_absent, -1e4), (1, 0))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(odds, answers, ignore_index=-1).backward()
        optimizer.step()
        schedule.step()
    return {name: each.detach().numpy() for name, each in weights.items()}
