"""Chords, named as a chart would name them."""

from __future__ import annotations

from functools import cache
from statistics import fmean
from typing import NamedTuple

from arrange_cli.music.note_names import diatonic, in_key, letter, simplified
from arrange_cli.music.song import Chord, Key

CHORD_FIFTHS = (0, -5, 2, -3, 4, -1, -6, 1, 8, 3, -2, 5)  # semitones above a chord's root, as fifths from it
# By their tones above the root: MusicXML's kind, and what is printed.
_SINGLE_SIGNS = (-8, 12)  # F flat to B sharp: a bass is spelled as its chord has it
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
    (2, 4, 7, 9, 11): ("major-13th", "maj13"),
    (2, 3, 7, 9, 10): ("minor-13th", "m13"),
}
# Chords that MusicXML knows only as a kind with added tones, by the kind's tones and those.
_EXTENDED = {
    ((4, 7), (2,)): "add9",
    ((4, 7, 9), (2,)): "6/9",
    ((3, 7, 9), (2,)): "m6/9",
    ((5, 7), (10,)): "7sus4",
    ((2, 7), (10,)): "7sus2",
    ((5, 7), (2, 10)): "9sus4",
    ((5, 7), (2, 9, 10)): "13sus4",
    ((4, 8), (11,)): "maj7♯5",
    ((4, 7, 10), (9,)): "13",
}
# An added tone as (degree, alteration); MusicXML counts from a dominant chord.
_DEGREES = {1: (9, -1), 2: (9, 0), 3: (9, 1), 4: (3, 0), 5: (11, 0), 6: (11, 1), 7: (5, 0), 8: (13, -1), 9: (13, 0)}
_DEGREES |= {10: (7, 0), 11: (7, 1)}
_FLAT_FIFTH, _FIFTH = 6, 7
_PLAIN_ROOTS = (-6, 10)  # G flat to A sharp


class Degree(NamedTuple):
    number: int
    alter: int
    change: str = "add"  # or alter


class Symbol(NamedTuple):
    root: int  # on the line of fifths, as is the bass
    bass: int
    kind: str
    suffix: str
    degrees: tuple[Degree, ...]


def _degree_text(degree: Degree) -> str:
    if degree.number == 7:
        return "maj7" if degree.alter else "7"
    return f"{('♭', 'add', '♯')[degree.alter + 1]}{degree.number}"


@cache
def _quality(intervals: tuple[int, ...]) -> tuple[str, str, tuple[Degree, ...]]:
    """The kind, the suffix and the degrees in which the chord differs from its kind."""
    tones = {interval % 12 for interval in intervals} - {0}
    degrees = []
    if not tones & {_FIFTH, 8} and (4 in tones or _FLAT_FIFTH not in tones):  # its fifth is left out, or flat
        degrees = [Degree(5, -1, "alter")] if _FLAT_FIFTH in tones else []
        tones = tones - {_FLAT_FIFTH} | {_FIFTH}
    shape = max(_KINDS, key=lambda shape: (tones >= set(shape), len(tones & set(shape)), -len(shape)))
    kind, suffix = _KINDS[shape]
    added = tuple(sorted(tones - set(shape)))
    named = _EXTENDED.get((shape, added))
    extra = sorted(Degree(*_DEGREES[tone]) for tone in added)
    printed = degrees if named else degrees + extra
    suffix, text = named or suffix, ",".join(map(_degree_text, printed))
    if len(printed) == 1 and printed[0].alter and printed[0].number != 7 and suffix[-1:] in ("7", "9"):
        suffix += text  # C7♭9
    elif text:
        suffix += f"({text})"  # C(♭5), which is no C flat
    return kind, suffix, (*degrees, *extra)


def root_name(chord: Chord, key: Key) -> int:
    """The name by which the chord's tones lie nearest the key."""
    usual = in_key(chord.root, key)
    centre = key.fifths + 2.25 + key.minor / 2 - fmean(CHORD_FIFTHS[step % 12] for step in chord.intervals[:3])
    return usual if diatonic(usual, key) else min((usual - 12, usual, usual + 12), key=lambda n: abs(n - centre))


def chord_symbol(chord: Chord, root: int, key: Key) -> Symbol:
    """The chord on the root of that name, which may be transposed, as `key` then is."""
    leads_up = chord.intervals[1:3] == (3, 6)  # a diminished chord stands on a leading note, even E sharp
    root = simplified(root, key, _PLAIN_ROOTS[0], _SINGLE_SIGNS[1] if leads_up else _PLAIN_ROOTS[1])
    above = (chord.bass - chord.root) % 12
    bass = root + CHORD_FIFTHS[above] if chord.bass in (chord.root, *chord.tones) else in_key(7 * root + above, key)
    return Symbol(root, simplified(bass, key, *_SINGLE_SIGNS), *_quality(chord.intervals))


def chord_name(chord: Chord, key: Key) -> str:
    """In plain letters, such as F#m7b5/A."""

    def note(name: int) -> str:
        step, alter = letter(name)
        return step + ("#" if alter > 0 else "b") * abs(alter)

    symbol = chord_symbol(chord, root_name(chord, key), key)
    name = note(symbol.root) + symbol.suffix.replace("♭", "b").replace("♯", "#")
    return name if chord.bass == chord.root else f"{name}/{note(symbol.bass)}"
