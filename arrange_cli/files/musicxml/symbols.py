"""Pitch names, transpositions and chord symbols."""

from __future__ import annotations

import re
from typing import NamedTuple

from arrange_cli.errors import ArrangeError
from arrange_cli.files.musicxml.document import Element, fields, number, words
from arrange_cli.music.song import Chord

_STEPS = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11)))
_DEGREES = {1: 0, 2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 7: 10, 9: 2, 11: 5, 13: 9}  # as in a dominant chord
_TRIADS = {
    "major": {3: 4, 5: 7},
    "minor": {3: 3, 5: 7},
    "augmented": {3: 4, 5: 8},
    "diminished": {3: 3, 5: 6},
    "suspended-second": {2: 2, 5: 7},
    "suspended-fourth": {4: 5, 5: 7},
    "power": {5: 7},
    "pedal": {},
}
_SEVENTHS = {"dominant": {3: 4, 5: 7, 7: 10}, "major": {3: 4, 5: 7, 7: 11}, "minor": {3: 3, 5: 7, 7: 10}}
_EXTENSIONS: dict[str, dict[int, int]] = {"seventh": {}, "ninth": {9: 2}, "11th": {9: 2, 11: 5}, "13th": {9: 2, 13: 9}}
# Semitones above the root by degree, for each of MusicXML's kinds.
_KINDS = {
    **_TRIADS,
    **{f"{name}-{top}": tones | more for name, tones in _SEVENTHS.items() for top, more in _EXTENSIONS.items()},
    "dominant": _SEVENTHS["dominant"],
    "German": _SEVENTHS["dominant"],
    "Italian": {3: 4, 7: 10},
    "French": {3: 4, 5: 6, 7: 10},
    "Tristan": {3: 3, 5: 6, 7: 10},
    "half-diminished": {3: 3, 5: 6, 7: 10},
    "diminished-seventh": {3: 3, 5: 6, 7: 9},
    "augmented-seventh": {3: 4, 5: 8, 7: 10},
    "suspended-seventh": {4: 5, 5: 7, 7: 10},
    "augmented-ninth": {3: 4, 5: 8, 7: 10, 9: 2},
    "major-minor": {3: 3, 5: 7, 7: 11},
    "major-sixth": {3: 4, 5: 7, 6: 9},
    "minor-sixth": {3: 3, 5: 7, 6: 9},
}

# How a symbol's suffix begins, for the first kind that fits.
_SUFFIXES = (
    (r"ø|Ø|(m|mi|min|-)7\(?[b♭-]5", "half-diminished"),
    (r"(dim|o|°)7", "diminished-seventh"),
    (r"dim|o|°", "diminished"),
    (r"(aug|\+)7|7(\+|aug|[#♯]5)", "augmented-seventh"),
    (r"aug|\+", "augmented"),
    (r"(maj|Maj|ma|MA|M)(7|9|11|13)|[Δ△^]", "major-seventh"),
    (r"(m|mi|min|-)\(?(maj|Maj|M|Δ|\^)", "major-minor"),
    (r"(m|mi|min|-)(7|9|11|13)", "minor-seventh"),
    (r"(m|mi|min|-)6", "minor-sixth"),
    (r"m(?!aj?\b)|-", "minor"),
    (r"sus2", "suspended-second"),
    (r"(7|9|13)sus", "suspended-seventh"),
    (r"sus", "suspended-fourth"),
    (r"7|9|11|13", "dominant"),
    (r"6", "major-sixth"),
    (r"5", "power"),
)


class Transposition(NamedTuple):
    """From written to sounding pitch."""

    semitones: int = 0
    fifths: int = 0


def read_transposition(transpose: Element) -> Transposition:
    stated = fields(transpose)
    chromatic, diatonic, octaves = (
        round(number(stated.get(tag))) for tag in ("chromatic", "diatonic", "octave-change")
    )
    fifths = 7 * chromatic - 12 * diatonic
    return Transposition(chromatic + 12 * octaves, fifths if abs(fifths) < 7 else (fifths + 6) % 12 - 6)


def read_pitch(element: Element, prefix: str = "") -> tuple[int, int]:
    """The MIDI pitch and the spelling of an element's <step>, <alter> and <octave>, whose tags may have a prefix."""
    stated = fields(element)
    step = stated.get(f"{prefix}step", "").strip().upper()
    if step not in _STEPS:
        raise ArrangeError(f"the score has {words(step)[:20]!r} where a note name belongs")
    alter, octave = round(number(stated.get(f"{prefix}alter"))), round(number(stated.get(f"{prefix}octave"), 4))
    return _STEPS[step] + alter + 12 * (octave + 1), "FCGDAEB".index(step) - 1 + 7 * alter


def read_chord(harmony: Element, transposition: int) -> Chord | None:
    """The chord at sounding pitch, with no place in time yet; None for "no chord" and for Roman numerals."""
    kind, root, bass = words(harmony.findtext("kind")), harmony.find("root"), harmony.find("bass")
    if root is None or kind == "none":
        return None
    tones = dict(_KINDS[kind] if kind in _KINDS else _unnamed(harmony))
    inversion = [0, *tones.values()][int(number(harmony.findtext("inversion"))) % (len(tones) + 1)]
    for change in harmony.iterfind("degree"):
        degree, alter = (round(number(change.findtext(tag))) for tag in ("degree-value", "degree-alter"))
        action = words(change.findtext("degree-type"))
        if action == "subtract":
            tones.pop(degree, None)
        elif action == "alter" and degree in tones:
            tones[degree] += alter
        elif degree in _DEGREES and (degree != 1 or alter):
            tones[degree + 14 * (degree in tones)] = _DEGREES[degree] + alter
    third = next((degree for degree in (3, 4, 2) if degree in tones), None)
    ordered = sorted(tones, key=lambda degree: (degree != third, degree != 5, degree))
    intervals = tuple(dict.fromkeys([0, *(tones[degree] % 12 for degree in ordered)]))
    tonic = read_pitch(root, "root-")[0]
    lowest = tonic + inversion if bass is None else read_pitch(bass, "bass-")[0]
    return Chord(0, 0, (tonic + transposition) % 12, intervals, (lowest + transposition) % 12)


def _unnamed(harmony: Element) -> dict[int, int]:
    """What a chord of kind "other" starts from: nothing if its degrees spell it out, else what its text says."""
    degrees = {round(number(each.text)) for each in harmony.iter("degree-value")}
    if degrees & {1, 3}:
        return {}
    text = "".join(kind.get("text", "") for kind in harmony.iter("kind")).strip(" (")
    if not text and degrees & {2, 4, 5} and "add" in map(words, harmony.xpath("degree/degree-type/text()")):
        return {} if 5 in degrees else {5: 7}
    return _KINDS[next((kind for pattern, kind in _SUFFIXES if re.match(pattern, text)), "major")]
