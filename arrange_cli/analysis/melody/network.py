"""The small network that scores each track as the melody, and its weights file."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from arrange_cli.analysis.melody.features import Features
from arrange_cli.errors import ArrangeError

FORMAT_VERSION = "1"  # changes with the features or the layers
SHIPPED = Path(__file__).parents[2] / "weights" / "melody.safetensors"

Weights = dict[str, np.ndarray]


def forward(weights: Mapping[str, Any], tracks: Any, peers: Any, dropout: Callable[[Any], Any] = lambda x: x) -> Any:
    """Each track's log odds against "no track is the melody". Runs on numpy arrays and on batches of torch tensors."""
    inputs = ((tracks - weights["centre"]) / weights["scale"]).clip(-4, 4)
    own = dropout((dropout(inputs) @ weights["own"] + weights["own_bias"]).clip(min=0))
    heard = ((peers @ own[..., None, :, :]) @ weights["peers"]).sum(-3)
    mixed = dropout((own @ weights["mix"] + heard + weights["mix_bias"]).clip(min=0))
    return (own + mixed) @ weights["out"] + weights["out_bias"]


def log_odds(features: Features, weights: Weights | None = None) -> np.ndarray:
    return forward(weights or load_weights(), *features)


def weights_bytes(weights: Weights) -> bytes:
    return safetensors.numpy.save(weights, {"format_version": FORMAT_VERSION})


@cache
def load_weights(path: Path = SHIPPED) -> Weights:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            if (file.metadata() or {}).get("format_version") != FORMAT_VERSION:
                raise ArrangeError(f"{path} holds no melody weights of format {FORMAT_VERSION}")
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}
    except (OSError, safetensors.SafetensorError) as error:
        raise ArrangeError(f"cannot read the melody weights {path}: {error}") from error
