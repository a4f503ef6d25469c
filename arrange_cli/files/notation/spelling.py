"""The names of notes and keys as written."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from arrange_cli.files.notation.measures import Measure, measure_at
from arrange_cli.music.note_names import NAMES, STEPS, diatonic, fifths_of, in_key, letter, simplified
from arrange_cli.music.song import Chord, Key, Note, Time

_SINGLE = (-8, 12)  # F flat to B sharp
_NEAR_THE_KEY = range(-6, 10)  # from the tonic, its flat fifth to its sharp second


class Pitch(NamedTuple):
    step: str
    alter: int
    octave: int


class Names(NamedTuple):
    """How a piece is spelled, at sounding pitch."""

    notes: dict[tuple[Time, int], int]  # by onset and pitch class
    roots: dict[Chord, int]


def key_alter(key: Key, step: str) -> int:
    return (key.fifths - STEPS.index(step) + 6) // 7


def written_key(key: Key, semitones: int) -> Key:
    fifths = key.fifths + fifths_of(semitones)
    if semitones % 12 and abs(fifths) > 6:
        fifths -= 12 if fifths > 0 else -12
    return key._replace(fifths=fifths)


def transposition(key: Key, semitones: int) -> int:
    """The fifths from sounding to written names, which follow the key when that is respelled."""
    return written_key(key, semitones).fifths - key.fifths


def own_name(note: Note) -> int | None:
    """The note's spelling, if it is one of its pitch that can be printed."""
    name = note.spelling
    return name if name is not None and name in NAMES and (7 * name - note.pitch) % 12 == 0 else None


@cache
def _pitch(name: int, pitch: int) -> Pitch:
    step, alter = letter(name)
    return Pitch(step, alter, (pitch - alter) // 12 - 1)


def spell(notes: Sequence[Note], measures: Sequence[Measure], names: Names, semitones: int) -> dict[Note, Pitch]:
    """Written pitches. A transposing player gets no double accidental that lies far from the key."""
    spelled = {}
    for onset, chord in groupby(notes, lambda note: note.onset):
        key = measures[measure_at(measures, onset)].key
        by = transposition(key, semitones) if semitones % 12 else 0
        for note in chord:
            own = own_name(note)
            name = by + (names.notes[onset, note.pitch % 12] if own is None else own)
            if by and (name - by - key.fifths not in _NEAR_THE_KEY or name not in NAMES):
                name = simplified(name, written_key(key, semitones), *_SINGLE)
            spelled[note] = _pitch(name, note.pitch + semitones)
    return spelled


def spell_grace(main: Pitch, semitones: int, key: Key) -> Pitch:
    """A grace note that far from its main note: a note of the key on another step, or else the plain interval."""
    name = STEPS.index(main.step) - 1 + 7 * main.alter
    pitch = 12 * (main.octave + 1) + 7 * (name - 7 * main.alter) % 12 + main.alter + semitones
    usual = in_key(pitch, key)
    if diatonic(usual, key) and letter(usual)[0] != main.step:
        return _pitch(usual, pitch)
    return _pitch(simplified(name + fifths_of(semitones), key, NAMES[0], NAMES[-1]), pitch)
