"""Telling the tune from the accompaniment inside one polyphonic part."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from arrange_cli.analysis.melody.attacks import describe_attacks
from arrange_cli.analysis.melody.network import tune_odds
from arrange_cli.music.metre import Metre
from arrange_cli.music.passage import Event, Layer, attacks

REACH = 14  # semitones under one hand
LEGATO = 3  # ticks by which a note of a line may overlap the next
UNDER_COST = 1.0  # in log odds: the network also learned from singers, who lie under other notes more than a pianist


def is_two_handed(layer: Layer) -> bool:
    """Whether the part is a whole texture with a bass of its own, and not a line or one hand's chords."""
    wide = 0
    for bar in layer.bars:
        low = min((event for event in bar if event[1] < 55), key=lambda event: event[1], default=None)
        wide += low is not None and any(
            p - low[1] > REACH and (p - low[1]) % 12 and o < low[0] + low[2] - 3 * (o > low[0]) and low[0] < o + d
            for o, p, d in bar
        )
    return wide > 0.25 * layer.activity * len(layer.bars)


def _edges(metres: Sequence[Metre]) -> Iterator[int]:
    return accumulate((metre.length for metre in metres), initial=0)


def inner_tune(layer: Layer, metres: Sequence[Metre]) -> Layer:
    """The tune inside a whole texture, as the tune network hears it."""
    events = [(b, start, event) for b, (start, bar) in enumerate(zip(_edges(metres), layer.bars)) for event in bar]
    bars: list[list[Event]] = [[] for _ in layer.bars]
    if events:
        heard = describe_attacks(np.array([(start + o, p, d) for _, start, (o, p, d) in events]), metres)
        odds = tune_odds(heard)
        odds[:, 1:] -= UNDER_COST
        chosen = heard.choices[np.arange(len(odds)), odds.argmax(1)]
        for k in chosen[odds.max(1) > 0].tolist():
            b, _, event = events[k]
            bars[b].append(event)
    return Layer(layer.program, bars, melody=True)


def top_voice(layer: Layer, metres: Sequence[Metre]) -> Layer:
    """The top note of each attack of one hand or player, less those that move under a held one."""
    bars: list[list[Event]] = [[] for _ in layer.bars]
    held, until = 0, 0
    for start, bar, kept in zip(_edges(metres), layer.bars, bars):
        for onset, pitch, duration in (chord[0] for chord in attacks(bar)):
            if pitch >= held - 2 or start + onset >= until:
                kept.append((onset, pitch, duration))
                held, until = pitch, start + onset + duration - min(LEGATO, duration // 3)
    return Layer(layer.program, bars, melody=True)
