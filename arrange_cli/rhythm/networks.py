"""Two small networks that weigh a song's accents: one finds beats among its attacks, one bar lines on a grid."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from arrange_cli.music.metre import QUARTER, SIXTEENTH
from arrange_cli.rhythm.accents import Accents

SHIPPED = Path(__file__).parents[1] / "weights" / "accents.safetensors"
# How many rows apart each layer looks. On the grid, these are the usual lengths of beats and bars in sixteenths.
DILATIONS = {"beats": (1, 2, 3, 4, 6, 8, 1, 2), "bars": (1, 2, 4, 3, 8, 6, 16, 12, 4, 32)}

Weights = dict[str, np.ndarray]


def forward(weights: Mapping[str, Any], network: str, rows: Any) -> Any:
    """Log odds for the rows that are not padding. Runs on numpy arrays, and on torch's (rows, batch, cues)."""
    state = rows @ weights[f"{network}.in"]
    for layer, apart in enumerate(DILATIONS[network]):
        earlier, own, later = weights[f"{network}.{layer}"]
        middle = state[apart:-apart]
        heard = state[: -2 * apart] @ earlier + middle @ own + state[2 * apart :] @ later
        state = middle + (heard + weights[f"{network}.{layer}.bias"]).clip(min=0)
    return state @ weights[f"{network}.out"] + weights[f"{network}.out.bias"]


def padded(network: str, rows: np.ndarray) -> np.ndarray:
    """With silence either side, as far as the network hears."""
    reach = sum(DILATIONS[network])
    return np.pad(rows, ((reach, reach), (0, 0)))


def attack_rows(heard: Accents) -> np.ndarray:
    """A row for each attack: its cues, and the times to the attacks around it."""
    time = np.pad(heard.time, 2, constant_values=(-np.inf, np.inf))
    gaps = [np.abs(time[k : k + len(heard.time)] - heard.time) for k in range(5) if k != 2]
    octaves = np.log2(np.clip(gaps, 1, 8 * QUARTER) / (QUARTER / 2)).T
    unevenness = np.tanh(2 * np.abs(octaves[:, 1] - octaves[:, 2]))
    return np.column_stack([heard.cues, octaves, unevenness]).astype(np.float32)


def grid_rows(heard: Accents, bpm: float) -> np.ndarray:
    """A row for each sixteenth from time 0: the cues of its attacks, how far off it they are, and the tempo."""
    sixteenth = np.maximum(np.rint(heard.time / SIXTEENTH), 0).astype(int)
    off = np.clip(heard.time - SIXTEENTH * sixteenth, -SIXTEENTH / 2, SIXTEENTH / 2)
    struck, firsts, counts = np.unique(sixteenth, return_index=True, return_counts=True)
    cues = np.maximum.reduceat(heard.cues, firsts)
    offs = [np.add.reduceat(each, firsts) / counts for each in (off, np.abs(off))]
    tempo = np.full(len(struck), np.clip(np.log2(bpm / 110), -2, 2))
    rows = np.zeros((struck[-1] + 1, cues.shape[1] + 4), np.float32)
    rows[struck] = np.column_stack([cues, *offs, counts > 1, tempo])
    return rows


def beat_odds(heard: Accents) -> np.ndarray:
    """The log odds that each attack is on a beat."""
    return forward(load_weights(), "beats", padded("beats", attack_rows(heard)))[:, 0].astype(float)


def bar_odds(heard: Accents, bpm: float) -> tuple[np.ndarray, float]:
    """The log odds that each sixteenth from time 0 starts a bar, and those that the grid runs at the music's tempo."""
    rows = grid_rows(heard, bpm)
    lines, _, in_tempo = forward(load_weights(), "bars", padded("bars", rows)).astype(float).T
    return lines, float(in_tempo[rows[:, 0] > 0].mean())


@cache
def load_weights() -> Weights:
    return {name: values.astype(np.float32) for name, values in safetensors.numpy.load_file(SHIPPED).items()}
