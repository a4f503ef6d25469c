"""REMI-z beside REMI+: how long their texts are, and how well a pretrained model predicts one."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from arrange_cli.model.checkpoint import Checkpoint
from arrange_cli.remiz import vocabulary as v
from arrange_cli.training.data.store import Corpus
from arrange_cli.training.examples.paper_tasks import plain_text

PASSAGE = 8  # bars


class TextSize(NamedTuple):
    tokens_a_bar: float
    tokens_a_note: float
    entropy_a_bar: float  # -p log2 p summed over a bar's tokens, where p is the token's share of that bar


def texts(corpus: Corpus, remi_plus: bool) -> Iterator[list[list[int]]]:
    """Each song's bars in plain text."""
    for record in map(corpus.record, range(len(corpus))):
        yield plain_text(record.passage(shift=record.shift), remi_plus)


def text_size(songs: Iterable[list[list[int]]]) -> TextSize:
    bars = tokens = notes = 0
    entropy = 0.0
    for bar in chain.from_iterable(songs):
        counts = np.bincount(bar)
        shares = counts[bar] / len(bar)
        bars, tokens, notes = bars + 1, tokens + len(bar), notes + int(counts[v.PITCH : v.DURATION].sum())
        entropy -= float(shares @ np.log2(shares))
    return TextSize(tokens / bars, tokens / notes, entropy / bars)


def perplexity_a_note(
    checkpoint: Checkpoint, device: str, songs: Iterable[list[list[int]]], seed: int = 0
) -> float | None:
    """The exponential of all the tokens' loss over the number of notes, on a passage from each song.

    Counting by the note lets tokenizations be compared. None where those bars have no notes.
    """
    import torch

    from arrange_cli.model.transformer import Transformer, torch_device

    where, dice = torch_device(device), random.Random(seed)
    model, loss, notes = Transformer.from_checkpoint(checkpoint).to(where), 0.0, 0
    for text in songs:
        first = dice.randrange(max(1, len(text) - PASSAGE + 1))
        tokens = [v.BOS, *(token for bar in text[first : first + PASSAGE] for token in bar)]
        ids = torch.tensor(tokens, device=where)
        for start in range(0, len(tokens) - 1, context := checkpoint.config.max_position_embeddings):
            window = ids[start : start + context + 1]
            with torch.no_grad():
                loss += torch.nn.functional.cross_entropy(
                    model(window[None, :-1])[0], window[1:], reduction="sum"
                ).item()
        notes += sum(v.PITCH <= token < v.DURATION for token in tokens)
    return math.exp(min(loss / notes, 700)) if notes else None
