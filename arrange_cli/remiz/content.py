"""The source's notes as the model is shown them: no more than an arranger needs to see."""

from __future__ import annotations

from collections.abc import Iterable

from arrange_cli.music.metre import QUARTER, Metre
from arrange_cli.music.passage import Event, Layer, Passage, attacks, pool

NOTES_A_QUARTER, DRUM_NOTES_A_QUARTER = 7, 4


def _without_doublings(chord: list[Event]) -> list[Event]:
    """The lowest note, and above it each pitch class once, nearest the middle of the keyboard."""
    upper: dict[int, Event] = {}
    for event in sorted(chord[:-1], key=lambda event: abs(event[1] - 63)):
        if event[1] > 52 or (event[1] - chord[-1][1]) % 12:
            upper.setdefault(event[1] % 12, event)
    return [*sorted(upper.values(), reverse=True), chord[-1]]


def thin(events: Iterable[Event], metre: Metre, notes_a_quarter: float = NOTES_A_QUARTER) -> list[Event]:
    """A bar's pooled notes without octave doublings, and if still too many, without the least telling.

    Those are repeated strokes on weak beats, whose time goes to the stroke before them, and then short notes.
    """
    notes = [event for chord in attacks(pool(events)) for event in _without_doublings(chord)]
    budget = int(notes_a_quarter * max(metre.length, 24) / 12)
    if len(notes) <= budget:
        return notes

    floor, last, worths = min(event[1] for event in notes), dict[int, int](), []
    for onset, pitch, duration in notes:
        again = onset - last.get(pitch, -99) <= 12
        strength = (onset == 0) + (onset % metre.beat == 0) + 0.7 * (onset % 6 == 0)
        bass = pitch < min(floor + 10, 55)
        worths.append(strength + min(duration, 18) / 12 + 2 * bass - 1.5 * again - abs(pitch - 60) / 40 - onset / 999)
        last[pitch] = onset
    wanted = set(sorted(range(len(notes)), key=lambda k: -worths[k])[:budget])
    kept: list[Event] = []
    last = {}
    for k, (onset, pitch, duration) in enumerate(notes):
        if k in wanted:
            last[pitch] = len(kept)
            kept.append((onset, pitch, duration))
        elif pitch in last and (before := kept[last[pitch]])[0] + before[2] + 6 >= onset:
            kept[last[pitch]] = (before[0], pitch, min(120, onset + duration - before[0]))
    return kept


def contents_of(passage: Passage, layers: list[Layer]) -> list[list[Event]]:
    """The model sees only a bar's attacks, so it is also shown what is held through most of the bar."""
    bars = [[event for layer in layers for event in layer.bars[b]] for b in range(len(passage.metres))]
    ringing: list[Event] = []
    contents = []
    for bar, metre in zip(bars, passage.metres):
        held = [event for event in ringing if event[2] >= min(metre.length, 2 * QUARTER) or not bar]
        contents.append(thin(bar + held, metre))
        ringing = [(0, p, o + d - metre.length) for o, p, d in bar + ringing if o + d - metre.length >= QUARTER]
    return contents
