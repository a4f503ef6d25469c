"""A passage as an array of what sounds, sixteenth by sixteenth or beat by beat."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from arrange_cli.music.passage import Layer, Passage

STEP = 3  # ticks a row of a piano roll


def roll(passage: Passage, layers: Iterable[Layer], least: int = 1) -> np.ndarray:
    """(steps, 132) of what sounds, each note lasting at least `least` ticks."""
    grid = np.zeros((-(-passage.edges[-1] // STEP), 132), bool)
    for layer in layers:
        for start, bar in zip(passage.edges, layer.bars):
            for o, p, d in bar:
                grid[(start + o) // STEP : (start + o + max(d, least) - 1) // STEP + 1, p] = True
    return grid


def chroma(grid: np.ndarray) -> np.ndarray:
    """A roll with its octaves folded together: (steps, 12)."""
    return np.asarray(grid.reshape(len(grid), 11, 12).any(1))


def beats(passage: Passage) -> list[tuple[int, int, int]]:
    """Each beat's bar, onset in the bar, and length."""
    return [
        (b, onset, min(metre.beat, metre.length - onset))
        for b, metre in enumerate(passage.metres)
        for onset in range(0, metre.length, metre.beat)
    ]
