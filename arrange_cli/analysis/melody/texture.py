"""Telling the tune from the accompaniment inside one polyphonic part."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from arrange_cli.music.passage import Event, Layer, attacks

REACH = 14  # semitones under one hand
LOOK_BACK = 8  # attacks over which a leap in the tune is still measured
LEAP_COST, FRESH_START_COST = 0.12, 2.0  # for each semitone beyond a major third; for leaving the line altogether


class Attack(NamedTuple):
    """Notes struck together. `start`, `end` and `pitch` are those of the highest."""

    start: int
    end: int
    pitch: int
    bar: int
    events: list[Event]


def timed_attacks(layer: Layer, edges: Sequence[int]) -> list[Attack]:
    return [
        Attack(edge + chord[0][0], edge + chord[0][0] + chord[0][2], chord[0][1], b, chord)
        for b, (edge, bar) in enumerate(zip(edges, layer.bars))
        for chord in attacks(bar)
    ]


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


def tune_attacks(struck: Sequence[Attack]) -> list[Attack]:
    """The attacks whose top note belongs to the tune: the likeliest ones, joined with the fewest leaps."""
    covered, sunk = _covers(struck)
    if not any(sunk) and all(len(attack.events) == 1 for attack in struck):
        return list(struck)
    totals: list[float] = []
    origins: list[int] = []
    best, last = 0.0, -1
    for k, (attack, odds) in enumerate(zip(struck, _odds(struck, covered, sunk))):
        total, origin = max((best - FRESH_START_COST, last), (0.0, -1))
        for j in range(max(0, k - LOOK_BACK), k):
            if totals[j] > total:
                joined = totals[j] - LEAP_COST * max(0, abs(attack.pitch - struck[j].pitch) - 4)
                total, origin = (joined, j) if joined > total else (total, origin)
        totals.append(total + odds)
        origins.append(origin)
        best, last = max((best, last), (totals[k], k))
    tune = []
    while last >= 0:
        tune.append(struck[last])
        last = origins[last]
    return tune[::-1]


def _covers(struck: Sequence[Attack]) -> tuple[list[bool], list[bool]]:
    """For each attack, whether a finger holds a note above it; and whether it is that or far under a pedalled one.

    The pedal shows in notes that end together or when struck again. It holds a falling tune too, so it proves less.
    """
    endings = Counter(attack.end for attack in struck)
    pedalled = {attack.bar for attack in struck if endings[attack.end] > 2}
    starts = {(attack.start, attack.pitch) for attack in struck}

    def is_fingered(note: Attack) -> bool:
        return endings[note.end] <= 2 and not (note.bar in pedalled and (note.end, note.pitch) in starts)

    covered, sunk = [], []
    held: list[Attack] = []  # attacks that were on top, and sound on by more than a legato overlap
    for attack in struck:
        held = [h for h in held if h.end - attack.start > min(3, (h.end - h.start) // 3)]
        fingered = any(h.pitch > attack.pitch and is_fingered(h) and not _steps_down(h, attack) for h in held)
        covered.append(fingered)
        sunk.append(fingered or bool(held and held[-1].pitch - attack.pitch > 7))
        if not sunk[-1]:
            held.append(attack)
    return covered, sunk


def _steps_down(held: Attack, attack: Attack) -> bool:
    """Whether the two look like neighbours in a tune, under one pedal."""
    return (
        held.end == attack.end
        and held.pitch - attack.pitch <= 2
        and held.end - held.start <= 4 * (attack.end - attack.start)
    )


def _odds(struck: Sequence[Attack], covered: Sequence[bool], sunk: Sequence[bool]) -> list[float]:
    """Rough log odds that each attack's top note is the tune's."""
    bars = range(struck[-1].bar + 1)
    over: list[list[int]] = [[] for _ in bars]  # the pitches heard on top in each bar
    under: list[list[int]] = [[] for _ in bars]  # and those heard beneath, octave doublings aside
    figures: list[set[tuple[int, int]]] = [set() for _ in bars]  # the pitch and length of what moves under the tune
    for attack, beneath in zip(struck, sunk):
        if beneath:
            figures[attack.bar].add(attack.events[0][1:])
        (under if beneath else over)[attack.bar].append(attack.pitch)
        under[attack.bar] += [pitch for _, pitch, _ in attack.events[1:] if attack.pitch - pitch != 12]
    peaks = [max(pitches, default=0) for pitches in over]
    odds, pitches, bar = [], [0, *(attack.pitch for attack in struck), 0], -1
    for k, attack in enumerate(struck):
        if attack.bar != bar:
            bar = attack.bar
            around = slice(max(0, bar - 2), bar + 3)
            tops, inner = ([pitch for heard in layer[around] for pitch in heard] for layer in (over, under))
            figure = set().union(*figures[around])
            level = median([peak for peak in peaks[max(0, bar - 8) : bar + 9] if peak] or [0])
        pitch = attack.pitch
        accompanies = inner.count(pitch)
        steps = (0 < abs(pitches[k] - pitch) <= 2) + (0 < abs(pitches[k + 2] - pitch) <= 2)
        depth = min(18, max(0, level - pitch - 9)) + min(12, max(0, min(62, level - 5) - pitch))
        odds.append(
            2.2
            - (5 if covered[k] else 1.5 * sunk[k])
            - 2.6 * accompanies / (accompanies + tops.count(pitch))
            - (0.17 if inner else 0.05) * depth
            - 1.3 * ((pitch, attack.end - attack.start) in figure and steps < 2 and len(attack.events) == 1)
            + 0.6 * steps
            + 0.9 * (pitch - attack.events[-1][1] > 12 and not sunk[k])
        )
    return odds
