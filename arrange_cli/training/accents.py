"""Training the networks that find beats and bar lines, on a packed corpus.

python -m arrange_cli.training.accents CORPUS arrange_cli/weights/accents.safetensors
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
import torch

from arrange_cli.errors import ArrangeError
from arrange_cli.files.atomic import write_atomically
from arrange_cli.music.metre import QUARTER, SIXTEENTH
from arrange_cli.rhythm.accents import TOGETHER, PlayedNotes, accents
from arrange_cli.rhythm.beats import A_SECOND
from arrange_cli.rhythm.networks import DILATIONS, Weights, attack_rows, forward, grid_rows, padded
from arrange_cli.training.corpus import SHARDS, Record, read_shard
from arrange_cli.training.performances import is_held_out, loosened, played_notes, rubato, some_tracks

WIDTH = 48
BATCH = 8
ROWS = {"beats": 256, "bars": 384}  # in an example
DRAWS = {
    "lakh": 1.0,
    "pop909": 2.5,
    "lieder": 2.5,
    "classical": 0.7,
    "quartets": 4.0,
}  # how often a source's songs come
_FALSE_TEMPOS = (1 / 2, 2, 1 / 2, 2, 2 / 3, 3 / 2, 3 / 4, 4 / 3, 1 / 3, 3)
_UNKNOWN = -1  # a target that is not learned from


class Example(NamedTuple):
    rows: np.ndarray  # padded
    targets: np.ndarray


class Excerpt(NamedTuple):
    played: PlayedNotes
    lines: np.ndarray
    beats: np.ndarray
    beat: int  # its usual length


def _excerpt(song: Record, rng: np.random.Generator) -> Excerpt | None:
    """The song's opening or some later bars, now and then only a few."""
    first = 0 if rng.random() < 0.3 else int(rng.integers(max(len(song.metres) - 20, 1)))
    metres = song.metres[first : first + (int(rng.integers(6, 16)) if rng.random() < 0.1 else 40)]
    edges = song.edges[first : first + len(metres) + 1]
    played = played_notes(song, some_tracks(song, rng))
    # Only a song's true opening tells by its first note where the bars are.
    opening = edges[0] + (rng.integers(metres[0].length) if first else 0)
    played = played.where((played.start >= opening) & (played.start < edges[-1]))
    if len(np.unique(played.start)) < 16:
        return None
    # A short bar, such as a pickup, counts its beats back from its end.
    beat = metres[len(metres) // 2].beat
    beats = np.concatenate([np.arange(end, start - 1, -beat) for start, end in zip(edges, edges[1:])])
    lines = edges[1:] if first == 0 and len(metres) > 1 and metres[0].length < metres[1].length else edges
    return Excerpt(played, lines, np.unique(beats), beat)


def beats_example(song: Record, rng: np.random.Generator) -> Example | None:
    """Attacks in seconds, and whether each is on a beat and on a bar line."""
    if not (excerpt := _excerpt(song, rng)):
        return None
    scale = 60 * A_SECOND / QUARTER / np.clip(song.bpm * np.exp(rng.normal(0, 0.08)), 35, 260)
    has_drums = excerpt.played.drum.any()
    swayed = rubato(song.edges[-1], rng.uniform(0, 0.03 if has_drums else 0.16), rng)
    timed = excerpt.played.retimed(lambda ticks: scale * swayed(ticks))
    heard = accents(loosened(timed, rng.uniform(0, 0.55), rng))
    targets = np.zeros((len(heard.time), 2))
    for column, ticks in enumerate((excerpt.beats, excerpt.lines)):
        struck = heard.near(scale * swayed(ticks), np.arange(1, len(heard.time) + 1), TOGETHER)
        targets[struck[struck > 0] - 1, column] = 1
    return _example("beats", attack_rows(heard), targets)


def bars_example(song: Record, rng: np.random.Generator) -> Example | None:
    """Sixteenths, whether each is a bar line and a beat, and whether the grid runs at the song's tempo."""
    if not (excerpt := _excerpt(song, rng)):
        return None
    false_tempo = rng.choice(_FALSE_TEMPOS) if rng.random() < 0.25 else 1
    by_beats = false_tempo != 1 or rng.random() < 0.4  # as a tracker hears compound time: in triplets
    scale = false_tempo * (QUARTER / excerpt.beat if by_beats else 1)
    origin = excerpt.beats[excerpt.beats <= excerpt.played.start.min()].max(initial=0)
    played = excerpt.played.retimed(lambda ticks: scale * (ticks - origin))
    if rng.random() < 0.7:
        played = loosened(played, rng.uniform(0, 0.5), rng)
    rows = grid_rows(accents(played), song.bpm * scale * np.exp(rng.normal(0, 0.05)))
    targets = np.full((len(rows), 3), float(_UNKNOWN))
    if false_tempo in (1 / 2, 1, 2):
        for column, ticks in enumerate((excerpt.lines, excerpt.beats)):
            targets[:, column] = np.isin(np.arange(len(rows)), np.rint(scale * (ticks - origin) / SIXTEENTH))
    if by_beats or excerpt.beat == QUARTER:
        targets[rows[:, 0] > 0, 2] = false_tempo == 1
    return _example("bars", rows, targets)


def _example(network: str, rows: np.ndarray, targets: np.ndarray) -> Example:
    """Cut or filled to the same size as every other."""
    size, reach = ROWS[network], sum(DILATIONS[network])
    filling = ((0, max(size - len(rows), 0)), (0, 0))
    rows = padded(network, np.pad(rows, filling))[: size + 2 * reach]
    return Example(rows.astype(np.float16), np.pad(targets, filling, constant_values=_UNKNOWN)[:size].astype(np.int8))


def _initial_weights(network: str, example: Example) -> dict[str, torch.Tensor]:
    cues, outputs = example.rows.shape[1], example.targets.shape[1]
    weights = {"in": torch.randn(cues, WIDTH) / cues**0.5, "out": 0.01 * torch.randn(WIDTH, outputs)}
    weights["out.bias"] = torch.zeros(outputs)
    for layer in range(len(DILATIONS[network])):
        weights[f"{layer}"] = 0.03 * torch.randn(3, WIDTH, WIDTH)
        weights[f"{layer}.bias"] = torch.zeros(WIDTH)
    return {f"{network}.{name}": values.requires_grad_() for name, values in weights.items()}


def fit(network: str, examples: Sequence[Example], steps: int, rng: np.random.Generator) -> Weights:
    torch.manual_seed(int(rng.integers(2**31)))
    weights = _initial_weights(network, examples[0])
    optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, steps, pct_start=0.1, cycle_momentum=False)
    emphasis = torch.tensor([1.0, 0.3] if network == "beats" else [1.0, 0.15, 0.1])
    losses = []
    for step in range(1, steps + 1):
        batch = [examples[k] for k in rng.integers(len(examples), size=BATCH)]
        rows, targets = (torch.from_numpy(np.stack(column, 1)).float() for column in zip(*batch))
        with torch.autocast("cpu"):
            odds = forward(weights, network, rows).float()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, targets, emphasis * (targets != _UNKNOWN))
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 0.2)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % 1000 == 0:
            print(f"{network}: step {step}, loss {np.mean(losses[-1000:]):.4f}", flush=True)
    return {name: values.detach().numpy().astype(np.float16) for name, values in weights.items()}


def train(songs: Sequence[Record], network: str, steps: int, seed: int) -> Weights:
    """Each example is seen about four times."""
    rng = np.random.default_rng(seed)
    make: Callable[..., Example | None] = beats_example if network == "beats" else bars_example
    chances = np.array([song.weight * DRAWS.get(song.source, 1.0) for song in songs])
    drawn = rng.choice(len(songs), steps * BATCH // 4, p=chances / chances.sum())
    return fit(network, [each for k in drawn if (each := make(songs[k], rng))], steps, rng)


def training_songs(folder: Path) -> list[Record]:
    """Slakh is left out, as its copy has lost its tempos."""
    songs = [song for shard in sorted(folder.glob(SHARDS)) for song in read_shard(shard)]
    songs = [song for song in songs if not is_held_out(song) and song.source != "slakh"]
    if not songs:
        raise ArrangeError(f"{folder} has no {SHARDS} files with training songs")
    return songs


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Train the networks that find beats and bar lines.")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=16_000, help="for the bars; the beats take half as many")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    try:
        songs = training_songs(options.corpus)
        weights = train(songs, "bars", options.steps, options.seed)
        weights |= train(songs, "beats", options.steps // 2, options.seed)
        write_atomically(options.out, safetensors.numpy.save(weights))
    except ArrangeError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
