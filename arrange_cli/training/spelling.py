"""Training the network that names notes, on a folder of scores.

    python -m arrange_cli.training.spelling SCORES arrange_cli/weights/spelling.safetensors

A fifth of the composers are held out, for benchmarks/spelling.py.
"""

from __future__ import annotations

import argparse
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from arrange_cli.analysis.keys import find_keys
from arrange_cli.errors import ArrangeError
from arrange_cli.files.atomic import write_atomically
from arrange_cli.files.notation import speller
from arrange_cli.files.notation.measures import lay_out_measures
from arrange_cli.files.notation.naming import hear
from arrange_cli.files.read import read_song
from arrange_cli.music.passage import passage_of
from arrange_cli.music.song import Song

FOLDS = 5
WIDTH, EPOCHS, RATE, DECAY = 64, 12, 3e-3, 0.1
EXCERPT = 2000  # notes a step, at most
# How often a song is shown under the keys that its notes suggest, as its first track alone, and partly spelled.
HEARD_KEYS, ALONE, GUIDED = 0.4, 0.1, 0.25
IN_KEY_ENOUGH = 0.7  # the share of usual names under which the heard keys count as the score's enharmonic twins


class Example(NamedTuple):
    heard: speller.Heard
    heard_fifths: np.ndarray
    names: np.ndarray
    track: np.ndarray


def fold_of(song: Song) -> int:
    """By the composer's surname. Fold 0 is held out."""
    name = unicodedata.normalize("NFKD", re.sub(r"\(.*", "", song.composer)).encode("ascii", "ignore").lower()
    words = re.findall(rb"[a-z]{2,}", name.partition(b",")[0])
    return zlib.crc32(words[-1] if words else b"") % FOLDS


def read_scores(folder: Path) -> Iterator[Song]:
    for path in sorted(folder.iterdir()):
        try:
            yield read_song(path)
        except ArrangeError as error:
            print(error)


def example_of(song: Song) -> Example:
    pairs = [(note, k) for k, track in enumerate(song.tracks) for note in track.notes if note.spelling is not None]
    notes, tracks = zip(*sorted(pairs, key=lambda pair: pair[0].onset))
    names = np.array([note.spelling for note in notes])
    heard = hear(notes, lay_out_measures(song))
    keys = find_keys(replace(song, keys=[]), passage_of(song))
    fifths = hear(notes, lay_out_measures(replace(song, keys=keys))).fifths
    for signature in np.unique(fifths):
        under = fifths == signature
        if np.mean(speller.usual_names(heard.pitch, fifths)[under] == names[under]) < IN_KEY_ENOUGH:
            fifths[under] = heard.fifths[under]
    return Example(heard, fifths, names, np.array(tracks))


def _drawn(example: Example, rng: np.random.Generator) -> tuple[speller.Tones, np.ndarray, np.ndarray]:
    """Tones, their right names among the choices, and which of those are given away."""
    heard = example.heard._replace(fifths=example.heard_fifths) if rng.random() < HEARD_KEYS else example.heard
    rows = np.flatnonzero((example.track == example.track[0]) | (rng.random() > ALONE))
    rows = rows[rng.integers(max(len(rows) - EXCERPT, 0) + 1) :][:EXCERPT]
    tones, tone_of = speller.find_tones(speller.Heard(*(column[rows] for column in heard)))
    right, known = np.zeros((2, *tones.options.shape), np.float32)
    right[tone_of] = speller.option_names(tones)[tone_of] == example.names[rows, None]
    if rng.random() < GUIDED:
        given = rng.random(len(right)) < rng.uniform(0.1, 0.7)
        known[given] = right[given]
    return tones, right, known


def fit(examples: Sequence[Example], epochs: int = EPOCHS, width: int = WIDTH) -> dict[str, np.ndarray]:
    import torch

    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    shapes = speller.weight_shapes(_drawn(examples[0], rng)[0], width)
    weights = {name: torch.randn(shape) * (len(shape) - 1) * 0.7 / shape[0] ** 0.5 for name, shape in shapes.items()}
    weights["trust"] += 2
    optimizer = torch.optim.AdamW([each.requires_grad_() for each in weights.values()], RATE, weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, epochs * len(examples), pct_start=0.1)
    for _ in range(epochs):
        for index in rng.permutation(len(examples)):
            tones, right, known = _drawn(examples[index], rng)
            rounds = speller.forward(weights, speller.Tones(*map(torch.from_numpy, tones)), torch.from_numpy(known))
            asked = torch.from_numpy(right - known)
            losses = torch.stack([-(odds.log_softmax(1) * asked).sum() for odds in rounds]) / EXCERPT
            optimizer.zero_grad()
            (losses[-1] + losses.mean()).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 0.3)
            optimizer.step()
            schedule.step()
    return {name: each.detach().numpy().astype(np.float16) for name, each in weights.items()}


def train(songs: Iterable[Song]) -> bytes:
    return safetensors.numpy.save(fit([example_of(song) for song in songs if fold_of(song)]))


def main() -> None:
    import torch

    torch.set_flush_denormal(True)  # sums of tiny gradients are slow
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scores", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    write_atomically(arguments.out, train(read_scores(arguments.scores)))


if __name__ == "__main__":
    main()
