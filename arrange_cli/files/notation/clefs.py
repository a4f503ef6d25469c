"""The clef for each bar: the instrument's own, until ledger lines pile up."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from arrange_cli.files.notation.measures import Measure, measures_under
from arrange_cli.music.instruments import Instrument
from arrange_cli.music.song import Note
from arrange_cli.music.viterbi import steadiest


class Clef(NamedTuple):
    sign: str
    line: int
    octave: int
    middle: int  # the pitch on the middle line


CLEFS = {
    "treble": Clef("G", 2, 0, 71),
    "treble-8vb": Clef("G", 2, -1, 59),
    "alto": Clef("C", 3, 0, 60),
    "tenor": Clef("C", 4, 0, 57),
    "bass": Clef("F", 4, 0, 50),
    "percussion": Clef("percussion", 2, 0, 71),
}
_ALSO_READS = {
    "bassoon": ("tenor",),
    "trombone": ("tenor",),
    "cello": ("tenor", "treble"),
    "double bass": ("tenor", "treble"),
    "viola": ("treble",),
    "horn": ("bass",),
    "marimba": ("bass",),
}


def clefs_read(instrument: Instrument, home: str, notes: Iterable[Note]) -> list[str]:
    """The clefs that its player reads, `home` first. A track kept from the source may stray out of range."""
    low, high = instrument.range
    roams = instrument.family in ("keyboard", "section", "synth") or any(
        not low - 5 <= n.pitch <= high + 5 for n in notes
    )
    others = _ALSO_READS.get(instrument.name, ())
    return list(dict.fromkeys([home, *others, *(("treble", "bass") if roams else ())]))


def choose_clefs(notes: Iterable[Note], measures: Sequence[Measure], options: list[str], semitones: int) -> list[Clef]:
    clefs = [CLEFS[option] for option in options]
    if len(clefs) == 1:
        return clefs * len(measures)
    pitches: list[list[int]] = [[] for _ in measures]
    for note in notes:
        for index in measures_under(measures, note.onset, note.end):
            pitches[index].append(note.pitch + semitones)
    costs = np.zeros((len(measures), len(clefs)))
    costs[:, 1:] = 0.1  # go home during a long rest
    costs[0, 1:] = 0.5
    reach = [14, *[11] * (len(clefs) - 1)]  # semitones from the middle line: two ledger lines at home, one away
    for row, written in zip(costs, pitches):
        if written:
            distance = np.abs(np.array(written)[:, None] - [clef.middle for clef in clefs])
            excess = (np.maximum(distance - reach, 0) / 3.5) ** 2
            row += excess.mean(0) + excess.max(0) / 2
            row += 0.35 * np.arange(len(clefs))
    return [clefs[choice] for choice in steadiest(costs, change=2.0)]
