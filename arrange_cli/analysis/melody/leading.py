"""How much a line sounds like a tune, bar by bar, and which of several lines leads."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from arrange_cli.music.instruments import BASSES
from arrange_cli.music.metre import QUARTER, Metre
from arrange_cli.music.passage import Layer
from arrange_cli.music.viterbi import steadiest

TUNEFUL = 1.45  # the merit from which a line leads; pads and strummed chords stay under 1, and solos reach 3
HANDOVER_COST = 1.0  # in merit
LOW = 57


def tunefulness(line: Layer, source: Layer, metres: Sequence[Metre]) -> list[float]:
    """The merit of each bar of a line that was drawn from `source`: it moves, by step, over several notes."""
    classes = [{pitch % 12 for _, pitch, _ in bar} for bar in line.bars]
    merits, before, last = [], 0, 0
    for b, (bar, whole, metre) in enumerate(zip(line.bars, source.bars, metres)):
        if not bar:
            merits.append(0.0)
            continue
        moves, steps, returns = 0, 0.0, 0
        for _, pitch, _ in bar:
            if pitch != last:
                moves += 1
                steps += 1 if abs(pitch - last) <= 2 else 0.25 * (abs(pitch - last) <= 4)
                returns += pitch == before
                before, last = last, pitch
        onsets = [event[0] for event in whole]
        chordal = sum(onsets.count(event[0]) > 2 for event in bar) / len(bar) if len(whole) > len(bar) else 0
        variety = len(set().union(*classes[max(0, b - 1) : b + 2]))
        merits.append(
            1.2 * min(1, moves * QUARTER / metre.length)
            + (steps - 0.8 * returns) / max(2, moves)
            + min(variety, 6) / 6
            - 0.7 * chordal
        )
    return merits


def bass_costs(line: Layer, source: Layer, layers: Sequence[Layer]) -> list[float]:
    """What leading costs a low line in each bar. The bass may lead only where it plays alone, as in a fugue."""
    costs = []
    for b, bar in enumerate(line.bars):
        height = sum(event[1] for event in bar) / len(bar) if bar else LOW
        cost = 3.0 * (source.program in BASSES) + 0.04 * max(0, LOW - height)
        if height < LOW:
            floors = [
                min(event[1] for event in layer.bars[b]) for layer in layers if layer is not source and layer.bars[b]
            ]
            cost += 3 * (min(event[1] for event in bar) < min(floors, default=0))
        costs.append(cost)
    return costs


def leaders(gains: np.ndarray) -> list[int | None]:
    """For (bars, lines) of what each line gains by leading, who leads in each bar, with few handovers."""
    path = steadiest(-np.pad(gains, ((0, 0), (1, 0))), HANDOVER_COST)
    return [choice - 1 if choice else None for choice in path]
