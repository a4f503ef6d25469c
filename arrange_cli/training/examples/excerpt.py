"""What every task starts from, and what it gives back."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from arrange_cli.music.instruments import BASSES
from arrange_cli.music.passage import Event, Layer, Passage
from arrange_cli.training.corpus import Record


class Segment(NamedTuple):
    condition: list[int]
    target: list[int]  # the only tokens that are scored


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def poisson(self, mean: float) -> int:
        count, product = 0, self.random()
        while product > math.exp(-mean):
            count, product = count + 1, product * self.random()
        return count


@dataclass(frozen=True)
class Method:
    """How examples are made. The defaults are those of the shipped weights."""

    varied: bool = True  # any metre, random keys, thinned contents and jumps; if not, the paper's own examples
    history: bool = True
    voice_order: bool = True  # if not, tracks are asked for and written in the order of their programs
    remi_plus: bool = False


@dataclass
class Excerpt:
    record: Record
    passage: Passage
    ends_song: bool
    method: Method
    dice: Dice


def notes_in(layers: Iterable[Layer], b: int) -> list[Event]:
    return [event for layer in layers for event in layer.bars[b]]


def is_keyboard_or_guitar(layer: Layer) -> bool:
    return layer.program < 8 or 24 <= layer.program < 28


def is_bass(layer: Layer) -> bool:
    return layer.program in BASSES
