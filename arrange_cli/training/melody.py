"""Training the track network on songs that mark their own melody, and writing either network's weights."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from arrange_cli.analysis.melody.features import Features, TopLine, agreement, describe
from arrange_cli.analysis.melody.network import Weights, forward, log_odds, weights_bytes
from arrange_cli.errors import ArrangeError
from arrange_cli.files.atomic import write_atomically
from arrange_cli.music.passage import is_pitched
from arrange_cli.training.corpus import SHARDS, Record, read_shard
from arrange_cli.training.data.intake import title_of
from arrange_cli.training.tune import excerpt, fit_tune_weights, tune_score, with_parts

WIDTH = 128
BATCH = 128
SAME_LINE = 0.8  # the agreement from which a track counts as holding the marked line


class Example(NamedTuple):
    features: Features
    agreement: np.ndarray  # of each track with the marked melody, which may itself be left out


class MelodyReport(NamedTuple):
    trained: int  # songs
    held_out: int
    accuracy: float | None  # on the held-out songs; for the tune network, the F-score of its notes


def training_songs(folder: Path) -> list[Record]:
    shards = sorted(folder.glob(SHARDS))
    if not shards:
        raise ArrangeError(f"{folder} is no folder of {SHARDS} files")
    return [song for shard in shards for song in read_shard(shard) if song.split == "train"]


def marked_songs(folder: Path) -> list[Record]:
    """The training songs of a packed corpus that mark their melody."""
    songs = [song for song in training_songs(folder) if song.melody_marked]
    songs = [song for song in songs if song.melody is not None and is_pitched(song.programs[song.melody])]
    if not songs:
        raise ArrangeError(f"no training song in {folder} marks its melody by lyrics or a track name")
    return songs


def is_held_out(song: Record) -> bool:
    """One title in eight, with all its versions."""
    return zlib.crc32(title_of(song.name).encode()) % 8 == 0


def example(song: Record, rng: np.random.Generator | None = None, *, backing: bool = False) -> Example | None:
    """The whole song, or with `rng` a version of it for fewer players: perhaps an excerpt, perhaps all on one sound.

    A `backing` has lost its melody. None if nothing is left to learn from.
    """
    assert song.melody is not None
    edges, programs = song.edges, song.programs
    if rng and rng.random() < 0.5:
        first = int(rng.integers(max(1, len(edges) - 24)))
        edges = edges[first : first + int(rng.integers(12, 48))]
    if rng and rng.random() < 0.4:
        programs = [0] * len(programs)
    cuts = [notes[slice(*notes[:, 0].searchsorted(edges[[0, -1]]))] - [edges[0], 0, 0] for notes in song.notes]
    if len(cuts[song.melody]) < 16:
        return None
    tracks = [k for k, program in enumerate(song.programs) if is_pitched(program) and len(cuts[k])]
    lines = [TopLine.of(cuts[k]) for k in tracks]
    agrees = agreement(lines)[tracks.index(song.melody)]
    kept = (agrees == 1) | (rng.random(len(lines)) < rng.uniform(0.2, 1.2) if rng else True)
    chosen = np.flatnonzero(kept & (agrees < 0.3) if backing else kept)
    if len(chosen) == 0:
        return None
    features = describe([programs[tracks[k]] for k in chosen], [lines[k] for k in chosen], edges - edges[0], song.bpm)
    return Example(features, agrees[chosen])


def training_examples(songs: Iterable[Record], rng: np.random.Generator) -> list[Example]:
    examples = []
    for song in songs:
        examples += [example(song), example(song, rng), example(song, rng, backing=rng.random() < 0.5)]
    return [each for each in examples if each]


def accuracy(weights: Weights, examples: Sequence[Example]) -> float:
    """The share of songs whose best-scored track holds the marked line."""
    return float(np.mean([agrees[log_odds(features, weights).argmax()] >= SAME_LINE for features, agrees in examples]))


def _initial_weights(examples: Sequence[Example]) -> dict[str, torch.Tensor]:
    rows = torch.from_numpy(np.concatenate([each.features.tracks for each in examples]))
    shapes = {"own": (rows.shape[1], WIDTH), "mix": (WIDTH, WIDTH), "peers": (2, WIDTH, WIDTH), "out": (WIDTH,)}
    weights = {name: 0.05 * torch.randn(shape) for name, shape in shapes.items()}
    weights |= {"own_bias": torch.zeros(WIDTH), "mix_bias": torch.zeros(WIDTH), "out_bias": torch.zeros(1)}
    flags = ((rows == 0) | (rows == 1)).all(0)  # a rare program must not be blown up
    scale = torch.where(flags, 0.5, rows.std(0, correction=0).clamp(min=0.01))
    return {name: w.requires_grad_() for name, w in weights.items()} | {"centre": rows.mean(0), "scale": scale}


def _batch(examples: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Tracks, peers and agreements, padded to the largest song. A track that is not there agrees by -1."""
    tracks = pad_sequence([torch.from_numpy(each.features.tracks) for each in examples], batch_first=True)
    peers = np.zeros((len(examples), 2, tracks.shape[1], tracks.shape[1]), np.float32)
    agrees = np.full(tracks.shape[:2], -1, np.float32)
    for k, each in enumerate(examples):
        count = len(each.agreement)
        peers[k, :, :count, :count], agrees[k, :count] = each.features.peers, each.agreement
    return tracks, torch.from_numpy(peers), torch.from_numpy(agrees)


def _loss(scores: torch.Tensor, agrees: torch.Tensor) -> torch.Tensor:
    """Minus the log of the expected credit. A near copy of the melody earns some, and so does "none" in a backing."""
    scores = torch.nn.functional.pad(scores.masked_fill(agrees < 0, -1e4), (0, 1))
    credit = torch.cat([agrees.clamp(min=0) ** 6, agrees.amax(1, keepdim=True) < 1], 1)
    return -((scores.softmax(1) * credit).sum(1) + 1e-3).log().mean()  # the floor forgives a wrongly marked song


def fit_weights(examples: Sequence[Example], epochs: int, rng: np.random.Generator) -> Weights:
    torch.manual_seed(int(rng.integers(2**31)))
    weights = _initial_weights(examples)
    by_size = sorted(examples, key=lambda each: len(each.agreement) + 6 * rng.random())  # little padding
    batches = [_batch(by_size[at : at + BATCH]) for at in range(0, len(by_size), BATCH)]
    optimizer = torch.optim.AdamW([w for w in weights.values() if w.requires_grad], weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=epochs * len(batches))
    for _ in range(epochs):
        for k in rng.permutation(len(batches)):
            tracks, peers, agrees = batches[k]
            optimizer.zero_grad()
            _loss(forward(weights, tracks, peers, lambda x: x * (torch.rand_like(x) > 0.1) / 0.9), agrees).backward()
            optimizer.step()
            schedule.step()
    return {name: w.detach().numpy() for name, w in weights.items()}


def train(songs: Sequence[Record], epochs: int, seed: int) -> tuple[Weights, MelodyReport]:
    """Weights fitted to most of the songs, and how they do on the others."""
    rng = np.random.default_rng(seed)
    learned = [song for song in songs if not is_held_out(song)]
    examples = training_examples(learned, rng)
    if not examples:
        raise ArrangeError(f"too few songs mark their melody to train on: {len(songs)}")
    weights = fit_weights(examples, epochs, rng)
    checks = [each for song in songs if is_held_out(song) and (each := example(song))]
    return weights, MelodyReport(len(learned), len(checks), accuracy(weights, checks) if checks else None)


def train_tune(songs: Sequence[Record], epochs: int, seed: int) -> tuple[Weights, MelodyReport]:
    """The same for the tune inside a texture."""
    rng = np.random.default_rng(seed)
    learned = with_parts([song for song in songs if not is_held_out(song)], rng)
    if not learned:
        raise ArrangeError("no training song shows both its tune and a keyboard's or a guitar's accompaniment")
    weights = fit_tune_weights(learned, epochs, rng)
    held_out = with_parts([song for song in songs if is_held_out(song)], rng)
    checks = [each for song, parts in held_out if (each := excerpt(song, parts, rng))]
    return weights, MelodyReport(len(learned), len(checks), tune_score(weights, checks) if checks else None)


def train_to_file(
    data: Path, out: Path, *, epochs: int, seed: int, force: bool = False, tune: bool = False
) -> MelodyReport:
    if os.path.isdir(out) or not os.path.isdir(out.parent) or not os.access(out.parent, os.W_OK):
        raise ArrangeError(f"cannot write {out}: name a file in a folder that exists and can be written")
    if os.path.exists(out) and not force:
        raise ArrangeError(f"{out} exists; give another name, or --force to replace it")
    weights, report = (
        train_tune(training_songs(data), epochs, seed) if tune else train(marked_songs(data), epochs, seed)
    )
    write_atomically(out, weights_bytes(weights))
    return report
