"""The tempos and keys that stand along a song."""

from __future__ import annotations

from collections import Counter
from typing import TypeVar

from arrange_cli.music.song import Key, Tempo

Signpost = TypeVar("Signpost", Key, Tempo)


def changes_only(signposts: list[Signpost]) -> list[Signpost]:
    """The last one at each onset, unless it says what is already in force."""
    kept: list[Signpost] = []
    for signpost in {each.onset: each for each in signposts}.values():
        if not kept or kept[-1][1:] != signpost[1:]:
            kept.append(signpost)
    return kept


def prevailing_bpm(tempos: list[Tempo], end: int) -> float:
    """The median tempo, each counted for as many beats as it holds."""
    held: Counter[float] = Counter()
    for tempo, stop in zip(tempos, [*(tempo.onset for tempo in tempos[1:]), end]):
        held[tempo.bpm] += max(stop - tempo.onset, 0)
    left = held.total() / 2
    for bpm in sorted(held):
        left -= held[bpm]
        if left < 0:
            return bpm
    return tempos[0].bpm if tempos else 120.0
