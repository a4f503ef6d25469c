"""The small network that hears keys and chords and harmonizes tunes, with a weights file for each job.

It is a stack of dilated convolutions in time. Each pitch class is treated alike and sees the others by their interval
from it, so a transposed song gives the same answer transposed.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

FOLDER = Path(__file__).parents[1] / "weights"


def _around(rows: Any, weights: Any) -> Any:
    """A circular convolution over the pitch classes: (..., classes, ins) by (classes, ins, outs)."""
    classes, ins, outs = weights.shape
    intervals = (np.arange(classes)[:, None] - np.arange(classes)) % classes
    table = weights[intervals].swapaxes(1, 2).reshape(classes * ins, classes * outs)
    return (rows.reshape(-1, classes * ins) @ table).reshape(*rows.shape[:-1], outs)


def _each(rows: Any, weights: Any) -> Any:
    return (rows.reshape(-1, rows.shape[-1]) @ weights).reshape(*rows.shape[:-1], weights.shape[-1])


def forward(weights: Mapping[str, Any], planes: Any) -> Any:
    """From (steps, ..., classes, planes) to as many rows of log odds. Runs on numpy arrays and on torch tensors."""
    state = _each(planes, weights["own"]) + _around(_each(planes, weights["narrow"]), weights["around"])
    state = (state + weights["bias"]).clip(min=0)
    for k, reach in enumerate(map(int, weights["reaches"])):
        heard = _each(state, weights[f"{k}.own"]) + _around(
            _each(state, weights[f"{k}.narrow"]), weights[f"{k}.around"]
        )
        heard[reach:] += _each(state[:-reach], weights[f"{k}.before"])
        heard[:-reach] += _each(state[reach:], weights[f"{k}.after"])
        state = state + _each((heard + weights[f"{k}.bias"]).clip(min=0), weights[f"{k}.out"])
    return _each(state, weights["out"]) + weights["out_bias"]


def shares(odds: np.ndarray) -> np.ndarray:
    """Each step's log odds as probabilities that add up to 1."""
    within = tuple(range(1, odds.ndim))
    raised = np.exp(odds - odds.max(within, keepdims=True))
    return raised / raised.sum(within, keepdims=True)


@cache
def shipped(job: str) -> dict[str, np.ndarray]:
    stored = safetensors.numpy.load_file(FOLDER / f"{job}.safetensors")
    return {name: array.astype(np.float32) for name, array in stored.items()}
