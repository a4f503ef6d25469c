"""Pitch names and chord symbols."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from arrange_cli.errors import ArrangeError
from arrange_cli.files.musicxml.document import number, words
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
    "major-minor": {3: 3, 5: 7, 7: 11},
    "major-sixth": {3: 4, 5: 7, 6: 9},
    "minor-sixth": {3: 3, 5: 7, 6: 9},
}


def semitone(element: Element, prefix: str = "") -> int:
    """Semitones above C of an element's <step> and <alter>, whose tags may have a prefix."""
    step = words(element.findtext(f"{prefix}step")).upper()
    if step not in _STEPS:
        raise ArrangeError(f"the score has {step[:20]!r} where a note name belongs")
    return _STEPS[step] + round(number(element.findtext(f"{prefix}alter")))


def read_chord(harmony: Element, transposition: int) -> Chord | None:
    """The chord at sounding pitch, with no place in time yet; None for "no chord" and for Roman numerals."""
    kind, root, bass = words(harmony.findtext("kind")), harmony.find("root"), harmony.find("bass")
    if root is None or kind == "none":
        return None
    tones = dict(_KINDS.get(kind, _TRIADS["major"]))
    inversion = [0, *tones.values()][int(number(harmony.findtext("inversion"))) % (len(tones) + 1)]
    for change in harmony.iterfind("degree"):
        degree, alter = (round(number(change.findtext(tag))) for tag in ("degree-value", "degree-alter"))
        action = words(change.findtext("degree-type"))
        if action == "subtract":
            tones.pop(degree, None)
        elif action == "alter" and degree in tones:
            tones[degree] += alter
        elif degree in _DEGREES:
            tones[degree + 14 * (degree in tones)] = _DEGREES[degree] + alter
    third = next((degree for degree in (3, 4, 2) if degree in tones), None)
    ordered = sorted(tones, key=lambda degree: (degree != third, degree != 5, degree))
    intervals = tuple(dict.fromkeys([0, *(tones[degree] % 12 for degree in ordered)]))
    tonic = semitone(root, "root-")
    lowest = tonic + inversion if bass is None else semitone(bass, "bass-")
    return Chord(0, 0, (tonic + transposition) % 12, intervals, (lowest + transposition) % 12)
