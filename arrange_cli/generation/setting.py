"""What every writer of one arrangement shares."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from arrange_cli.generation.costs import Weights
from arrange_cli.generation.stream import Sampling
from arrange_cli.model.engine import Engine
from arrange_cli.music.passage import GridNote
from arrange_cli.planning.players import Player

Progress = Callable[[int, int], None]  # bars written, and bars in all


@dataclass(frozen=True)
class Earlier:
    """An arrangement of which some is to be written again."""

    notes: Mapping[Player, list[GridNote]] = field(default_factory=dict)
    settled: Collection[int] = ()  # the bars that stay as they are
    staying: Collection[Player] = ()  # and the players who do in all bars


@dataclass(frozen=True)
class Take:
    """One writing of a plan."""

    engine: Engine
    seed: int
    sampling: Sampling
    weights: Weights
    bar_done: Callable[[], None]
