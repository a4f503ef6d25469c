"""What the decoding loop asks of an engine, and the key-value cache that engines share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from arrange_cli.model.checkpoint import Config


class Cache:
    """One context's keys (rotated) and values, as (layers, 2, key heads, capacity, head size) float32.

    `convert` turns a numpy array into the engine's own kind. Lowering `length` takes tokens back.
    """

    def __init__(self, config: Config, capacity: int, convert: Callable[[np.ndarray], Any] = np.asarray) -> None:
        shape = (config.num_hidden_layers, 2, config.num_key_value_heads, capacity, config.head_dim)
        self.config, self.capacity, self.convert = config, capacity, convert
        self.array = convert(np.zeros(shape, np.float32))
        self.length = 0

    def forget(self, start: int, stop: int) -> None:
        """Cut tokens start..stop out. The later keys are rotated back to their new places, so nothing is run again."""
        angles = self.config.rotary_angles(stop - start)
        cos, sin = (self.convert(f(angles).astype(np.float32)) for f in (np.cos, np.sin))
        half, length = self.config.head_dim // 2, self.length - (stop - start)
        keys, values = self.array[:, 0, :, stop : self.length], self.array[:, 1, :, stop : self.length]
        first, second = keys[..., :half], keys[..., half:]
        moved = first * cos + second * sin, second * cos - first * sin, values * 1
        self.array[:, 0, :, start:length, :half], self.array[:, 0, :, start:length, half:] = moved[:2]
        self.array[:, 1, :, start:length] = moved[2]
        self.length = length


Feed = tuple[Cache, Sequence[int]]


class Engine(Protocol):
    config: Config
    lanes: int  # the most feeds that one call to `run` takes
    workers: int  # how many threads should call `run` side by side

    def new_cache(self, capacity: int) -> Cache: ...

    def run(self, feeds: Sequence[Feed], alone: bool = False) -> np.ndarray:
        """Append one or more tokens to each cache, and give the logits that follow: (feeds, vocabulary).

        `alone` says that no other thread has work, so the call may take their cores. The logits are the same.
        """
        ...
