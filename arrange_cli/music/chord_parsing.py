"""Chords and keys from their names, as people type them."""

from __future__ import annotations

import re

from arrange_cli.errors import ArrangeError
from arrange_cli.music.song import Chord, Key

_NOTE = r"[A-Ga-g][#b]{0,2}"
_SPELLINGS = str.maketrans({"♯": "#", "♭": "b", "Δ": "maj", "°": "dim", "ø": "m7b5", "(": " ", ")": "", ",": ""})
_BARE_DEGREE = re.compile(r"(?<=[(,])(?=\d)")  # as in C7(13)
_CHORD = re.compile(
    rf"(?P<root>{_NOTE}) ?(?P<triad>m(?!aj)(?:in)?|-|dim|aug|\+)? ?(?P<major>maj|M)?(?P<top>6/9|69|5|6|7|9|11|13)?"
    rf"(?P<changes>(?: ?(?:sus[24]?|(?:add|maj|no|[#b])(?:11|13|[2-79])))*)(?:/(?P<bass>{_NOTE}))?"
)
_DEGREES = {2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 7: 10, 9: 2, 11: 5, 13: 9}  # semitones, as in a dominant chord
_THIRD_AND_FIFTH = {None: (4, 7), "m": (3, 7), "min": (3, 7), "-": (3, 7), "dim": (3, 6), "aug": (4, 8), "+": (4, 8)}
_ADDED = {"6": (6,), "6/9": (6, 9), "69": (6, 9), "7": (7,), "9": (7, 9), "11": (7, 9, 11), "13": (7, 9, 13)}
_ALTERATIONS = {"#": 1, "maj": 1, "b": -1, "add": 0}


def _fifths(note: str) -> int:
    return "FCGDAEB".index(note[0].upper()) - 1 + 7 * (note[1:].count("#") - note[1:].count("b"))


def parse_chord(name: str) -> Chord:
    """A chord such as Am, Bb7sus4 or F#m7b5/A, with no place in time."""
    found = _CHORD.fullmatch(_BARE_DEGREE.sub("add", name).replace("ø7", "ø").translate(_SPELLINGS))
    if not found:
        raise ArrangeError(f"{name!r} is not a chord; write one like Am, Bb7, Dsus4 or C/E")
    tones = dict(zip((3, 5), _THIRD_AND_FIFTH[found["triad"]]))
    tones |= {degree: _DEGREES[degree] for degree in _ADDED.get(found["top"], ())}
    if 7 in tones:
        tones[7] += 1 if found["major"] else -1 if found["triad"] == "dim" else 0
    if found["top"] == "5":
        del tones[3]
    for change, number in re.findall(r"(sus|add|maj|no|#|b)(11|13|\d?)", found["changes"]):
        degree = int(number or 4)
        if change == "sus":
            tones[3] = _DEGREES[degree]
        elif change == "no":
            tones.pop(degree, None)
        else:
            tones[degree] = _DEGREES[degree] + _ALTERATIONS[change]
    root, bass = (7 * _fifths(note) % 12 for note in (found["root"], found["bass"] or found["root"]))
    return Chord(0, 0, root, tuple(dict.fromkeys([0, *tones.values()])), bass)


def parse_key(name: str) -> Key:
    """A key such as G, Em or B flat minor."""
    plain = name.translate(_SPELLINGS).replace(" sharp", "#").replace(" flat", "b")
    if found := re.fullmatch(rf"\s*({_NOTE})\s*(?:(m|(?i:min|minor))|(?i:maj|major))?\s*", plain):
        key = Key(0, _fifths(found[1]) - 3 * bool(found[2]), bool(found[2]))
        if abs(key.fifths) <= 7:
            return key
    raise ArrangeError(f"{name!r} is not a key with a signature; write one like G major or Bb minor")
