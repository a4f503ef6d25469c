"""Naming notes and chords. A name is a place on the line of fifths: F is -1, C is 0, F sharp is 6."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from arrange_cli.files.notation.measures import Measure, measure_at
from arrange_cli.music.song import Chord, Key, Note

# Semitones above a chord's root, as fifths from it.
_CHORD_FIFTHS = (0, -5, 2, -3, 4, -1, -6, 1, 8, 3, -2, 5)
_KINDS = {
    (4, 7): ("major", ""),
    (3, 7): ("minor", "m"),
    (3, 6): ("diminished", "dim"),
    (4, 8): ("augmented", "aug"),
    (5, 7): ("suspended-fourth", "sus4"),
    (2, 7): ("suspended-second", "sus2"),
    (7,): ("power", "5"),
    (4, 7, 10): ("dominant", "7"),
    (4, 7, 11): ("major-seventh", "maj7"),
    (3, 7, 10): ("minor-seventh", "m7"),
    (3, 7, 11): ("major-minor", "m(maj7)"),
    (3, 6, 9): ("diminished-seventh", "dim7"),
    (3, 6, 10): ("half-diminished", "m7♭5"),
    (4, 8, 10): ("augmented-seventh", "aug7"),
    (4, 7, 9): ("major-sixth", "6"),
    (3, 7, 9): ("minor-sixth", "m6"),
    (2, 4, 7, 10): ("dominant-ninth", "9"),
    (2, 4, 7, 11): ("major-ninth", "maj9"),
    (2, 3, 7, 10): ("minor-ninth", "m9"),
    (2, 4, 5, 7, 10): ("dominant-11th", "11"),
    (2, 3, 5, 7, 10): ("minor-11th", "m11"),
    (2, 4, 7, 9, 10): ("dominant-13th", "13"),
}
# A tone that its chord's kind leaves out, as (degree, alteration); MusicXML counts from a dominant chord.
_DEGREES = {1: (9, -1), 2: (9, 0), 3: (9, 1), 4: (3, 0), 5: (11, 0), 6: (11, 1), 7: (5, 0), 8: (13, -1), 9: (13, 0)}
_DEGREES |= {10: (7, 0), 11: (7, 1)}


class Pitch(NamedTuple):
    step: str
    alter: int
    octave: int


class Symbol(NamedTuple):
    root: int  # on the line of fifths, as is the bass
    bass: int
    kind: str
    suffix: str
    added: tuple[tuple[int, int], ...]


def letter(name: int) -> tuple[str, int]:
    """The step, and its sharps or flats."""
    alter, step = divmod(name + 1, 7)
    return "FCGDAEB"[step], alter


def key_alter(key: Key, step: str) -> int:
    return (key.fifths - "FCGDAEB".index(step) + 6) // 7


def fifths_of(semitones: int) -> int:
    """The usual name of an interval, or of a pitch class above C."""
    return (7 * semitones + 5) % 12 - 5


def written_key(key: Key, semitones: int) -> Key:
    fifths = key.fifths + fifths_of(semitones)
    if semitones % 12 and abs(fifths) > 6:
        fifths -= 12 if fifths > 0 else -12
    return key._replace(fifths=fifths)


def _in_key(pitch: int, key: Key) -> int:
    """From the flat third to the sharp fifth of a major key; in minor, from the flat second to the sharp fourth."""
    lowest = key.fifths - 3 + key.minor
    return lowest + (7 * pitch - lowest) % 12


def _diatonic(name: int, key: Key) -> bool:
    return -1 <= name - key.fifths <= 5


def _simplified(name: int, key: Key, lowest: int, highest: int) -> int:
    return name if _diatonic(name, key) else name + 12 * ((name < lowest) - (name > highest))


@cache
def _chord_names(root: int, intervals: tuple[int, ...], key: Key) -> dict[int, int]:
    """Names by pitch class for the chord's tones, spelled as a stack that lies as near the key as it can."""
    steps = [_CHORD_FIFTHS[interval % 12] for interval in (0, *intervals)]
    usual = _in_key(root, key)
    centre = key.fifths + 2.25 + key.minor / 2 - fmean(steps[1:4])
    name = usual if _diatonic(usual, key) else min((usual - 12, usual, usual + 12), key=lambda n: abs(n - centre))
    return {7 * (name + step) % 12: name + step for step in steps}


def chord_symbol(chord: Chord, key: Key, semitones: int) -> Symbol:
    """The symbol as an instrument written that many semitones up reads it, `key` being its written key."""
    root, bass = (chord.root + semitones) % 12, (chord.bass + semitones) % 12
    names = _chord_names(root, chord.intervals, key)
    tones = {interval % 12 for interval in chord.intervals} - {0}
    shape = max(_KINDS, key=lambda shape: (tones >= set(shape), len(tones & set(shape)), -len(shape)))
    spelled = (_simplified(name, key, -6, 10) for name in (names[root], names.get(bass, _in_key(bass, key))))
    root_name, bass_name = spelled
    kind, suffix = _KINDS[shape]
    added = sorted(_DEGREES[tone] for tone in tones - set(shape))
    for degree, alter in added:
        if (degree, alter) == (7, 0) and suffix.startswith("sus"):
            suffix = f"7{suffix}"
        else:
            suffix += f"({('♭', 'add', 'maj' if degree == 7 else '♯')[alter + 1]}{degree})"
    return Symbol(root_name, bass_name, kind, suffix, tuple(added))


def spell(
    notes: Sequence[Note], measures: Sequence[Measure], chords: Sequence[Chord], semitones: int
) -> dict[Note, Pitch]:
    """Written pitches. A note outside the key follows its chord, or else the semitone that it moves by."""
    together = [list(group) for _, group in groupby(notes, lambda note: note.onset)]
    spelled = {}
    for group, following in zip(together, [*together[1:], []]):
        onset = group[0].onset
        key = written_key(measures[measure_at(measures, onset)].key, semitones)
        harmony: dict[int, int] = {}
        if (index := bisect_right(chords, onset, key=lambda chord: chord.onset) - 1) >= 0:
            harmony = _chord_names((chords[index].root + semitones) % 12, chords[index].intervals, key)
        for note in group:
            pitch = note.pitch + semitones
            name = _in_key(pitch, key)
            if not _diatonic(name, key):
                moves = [after.pitch - note.pitch for after in following if abs(after.pitch - note.pitch) == 1]
                if pitch % 12 in harmony:
                    name = harmony[pitch % 12]
                elif len(moves) == 1 == len(group) and _diatonic(goal := _in_key(pitch + moves[0], key), key):
                    leading = goal + 5 * moves[0]
                    name = leading if -4 <= leading - key.fifths <= 9 else name
            step, alter = letter(_simplified(name, key, -8, 12))
            spelled[note] = Pitch(step, alter, (pitch - alter) // 12 - 1)
    return spelled
