"""Two small networks, and their weights. One scores each track as the melody, one each note as the tune."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from arrange_cli.analysis.melody.attacks import Attacks
from arrange_cli.analysis.melody.features import Features
from arrange_cli.errors import ArrangeError

FORMAT_VERSION = "1"  # changes with the features or the layers
TRACK_WEIGHTS = Path(__file__).parents[2] / "weights" / "melody.safetensors"
TUNE_WEIGHTS = TRACK_WEIGHTS.with_name("tune.safetensors")
REACHES = (1, 2, 4, 1, 8, 16, 1)  # how many attacks away each of the tune network's layers listens
MARGIN = sum(REACHES)
SIDES = ("before", "middle", "after")

Weights = dict[str, np.ndarray]


def forward(weights: Mapping[str, Any], tracks: Any, peers: Any, dropout: Callable[[Any], Any] = lambda x: x) -> Any:
    """Each track's log odds against "no track is the melody". Runs on numpy arrays and on batches of torch tensors."""
    inputs = ((tracks - weights["centre"]) / weights["scale"]).clip(-4, 4)
    own = dropout((dropout(inputs) @ weights["own"] + weights["own_bias"]).clip(min=0))
    heard = ((peers @ own[..., None, :, :]) @ weights["peers"]).sum(-3)
    mixed = dropout((own @ weights["mix"] + heard + weights["mix_bias"]).clip(min=0))
    return (own + mixed) @ weights["out"] + weights["out_bias"]


def tune_forward(weights: Mapping[str, Any], attacks: Any) -> Any:
    """For all but the `MARGIN` attacks at either end: each choice's log odds against "none is the tune's"."""
    heard = (attacks @ weights["own"] + weights["own_bias"]).clip(min=0)
    for k, reach in enumerate(REACHES):
        before, own, after = (weights[f"{side}{k}"] for side in SIDES)
        middle = heard[reach:-reach]
        mixed = heard[: -2 * reach] @ before + middle @ own + heard[2 * reach :] @ after + weights[f"bias{k}"]
        heard = middle + mixed.clip(min=0)
    return heard @ weights["out"] + weights["out_bias"]


def tune_odds(attacks: Attacks, weights: Weights | None = None) -> np.ndarray:
    """(attacks, choices), with minus infinity for a note that is not there."""
    odds = tune_forward(weights or load_weights(TUNE_WEIGHTS), np.pad(attacks.features, ((MARGIN, MARGIN), (0, 0))))
    return np.where(attacks.choices >= 0, odds, -np.inf)


def log_odds(features: Features, weights: Weights | None = None) -> np.ndarray:
    return forward(weights or load_weights(TRACK_WEIGHTS), *features)


def weights_bytes(weights: Weights) -> bytes:
    return safetensors.numpy.save(weights, {"format_version": FORMAT_VERSION})


@cache
def load_weights(path: Path) -> Weights:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            if (file.metadata() or {}).get("format_version") != FORMAT_VERSION:
                raise ArrangeError(f"{path} holds no melody weights of format {FORMAT_VERSION}")
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}
    except (OSError, safetensors.SafetensorError) as error:
        raise ArrangeError(f"cannot read the melody weights {path}: {error}") from error
