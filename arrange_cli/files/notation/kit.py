"""Drum notation: where each drum sits on the staff, and the rhythm that the whole kit plays."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from arrange_cli.files.notation.measures import Measure, measure_at
from arrange_cli.files.notation.rhythm import beat_ends
from arrange_cli.files.notation.voices import Sonority
from arrange_cli.music.song import Note


class Drum(NamedTuple):
    step: str
    octave: int
    head: str = "normal"


OPEN_HI_HAT = 46
KIT = {
    35: Drum("F", 4),
    36: Drum("F", 4),
    37: Drum("C", 5, "x"),
    38: Drum("C", 5),
    40: Drum("C", 5),
    41: Drum("G", 4),
    42: Drum("G", 5, "x"),
    43: Drum("A", 4),
    44: Drum("D", 4, "x"),
    45: Drum("B", 4),
    46: Drum("G", 5, "x"),
    47: Drum("D", 5),
    48: Drum("E", 5),
    49: Drum("A", 5, "x"),
    50: Drum("F", 5),
    51: Drum("F", 5, "x"),
    52: Drum("C", 6, "x"),
    53: Drum("F", 5, "diamond"),
    55: Drum("B", 5, "diamond"),
    57: Drum("B", 5, "x"),
    59: Drum("F", 5, "x"),
}
_SPARE = [
    Drum(step, octave, head)
    for head in ("diamond", "x")
    for step, octave in (("E", 5), ("B", 4), ("D", 5), ("A", 4), ("G", 4), ("E", 4))
]


def drum_name(key: int) -> str:
    from pretty_midi.constants import DRUM_MAP

    return DRUM_MAP[key - 35] if 0 <= key - 35 < len(DRUM_MAP) else f"Percussion {key}"


def place_drums(notes: Sequence[Note]) -> dict[int, Drum]:
    """A place for every key played. Percussion beyond the kit takes the free places, and is named on its entry."""
    keys = sorted({note.pitch for note in notes})
    extras = [key for key in keys if key not in KIT]
    return {key: KIT.get(key) or _SPARE[extras.index(key) % len(_SPARE)] for key in keys}


def drum_sounds(notes: Sequence[Note], measures: Sequence[Measure]) -> list[Sonority]:
    """A hit is written as lasting until the next one, or to the end of its beat."""
    hits = [list(group) for _, group in groupby(notes, lambda note: note.onset)]
    sounds = []
    for hit, following in zip(hits, [*(hit[0].onset for hit in hits[1:]), measures[-1].end]):
        onset = hit[0].onset
        measure = measures[measure_at(measures, onset)]
        beat_end = measure.origin + next(end for end in beat_ends(measure.metre) if measure.origin + end > onset)
        sounds.append(Sonority(onset, min(following, beat_end, measure.end), tuple(reversed(hit))))
    return sounds
