"""Choosing a name for each note that has no spelling of its own, and for the root of each chord."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby

from arrange_cli.files.notation.measures import Measure, measure_at
from arrange_cli.files.notation.spelling import Names
from arrange_cli.music.chord_names import CHORD_FIFTHS, root_name
from arrange_cli.music.note_names import diatonic, in_key, simplified
from arrange_cli.music.song import Chord, Note


def name_notes(notes: Sequence[Note], measures: Sequence[Measure], chords: Sequence[Chord]) -> Names:
    """A note outside the key follows its chord, or else the semitone that it moves by."""
    names = Names({}, {chord: root_name(chord, measures[measure_at(measures, chord.onset)].key) for chord in chords})
    together = [list(group) for _, group in groupby(notes, lambda note: note.onset)]
    for group, following in zip(together, [*together[1:], []]):
        onset = group[0].onset
        key = measures[measure_at(measures, onset)].key
        harmony: dict[int, int] = {}
        if (index := bisect_right(chords, onset, key=lambda chord: chord.onset) - 1) >= 0:
            stack = (names.roots[chords[index]] + CHORD_FIFTHS[step % 12] for step in chords[index].intervals)
            harmony = {7 * name % 12: name for name in stack}
        for note in group:
            name = in_key(note.pitch, key)
            if not diatonic(name, key):
                moves = [after.pitch - note.pitch for after in following if abs(after.pitch - note.pitch) == 1]
                if note.pitch % 12 in harmony:
                    name = harmony[note.pitch % 12]
                elif len(moves) == 1 == len(group) and diatonic(goal := in_key(note.pitch + moves[0], key), key):
                    leading = goal + 5 * moves[0]
                    name = leading if -4 <= leading - key.fifths <= 9 else name
            names.notes.setdefault((onset, note.pitch % 12), simplified(name, key, -8, 12))
    return names
