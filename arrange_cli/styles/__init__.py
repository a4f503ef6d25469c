"""What an arrangement is made of, as data: the textures, and the weights of the costs."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from arrange_cli.errors import ArrangeError, did_you_mean

_LISTS = ("pattern", "time")


@dataclass(frozen=True)
class Texture:
    """One row of textures.toml, which explains the fields."""

    name: str
    rhythm: Literal["source", "chords", "words", "pattern", "voice", "groove", "fill"]
    pattern: tuple[Literal["beat", "offbeat"], ...] = ()
    time: tuple[int, ...] = ()
    lively: bool = False
    moves: bool = False

    @property
    def for_drums(self) -> bool:
        return self.rhythm in ("groove", "fill")


def _table(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


@cache
def textures() -> Mapping[str, Texture]:
    rows = _table("textures.toml").items()
    return {name: Texture(name, **row | {key: tuple(row.get(key, ())) for key in _LISTS}) for name, row in rows}


def cost_weights(overrides: Mapping[str, float] | None = None) -> dict[str, float]:
    """Every cost's weight by its name. A weight of 0 switches a cost off."""
    weights = {name: weight for group in _table("costs.toml").values() for name, weight in group.items()}
    for name in overrides or ():
        if name not in weights:
            raise ArrangeError(f"there is no cost {name!r}; {did_you_mean(name, weights)}")
    return weights | dict(overrides or {})
