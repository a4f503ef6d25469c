"""What one <note> says beside its pitch: its exact length, its marks and its words."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache

from arrange_cli.files.musicxml.document import Element, fields, number, words
from arrange_cli.files.musicxml.written import Written
from arrange_cli.music.metre import QUARTER, SIXTEENTH, WHOLE
from arrange_cli.music.song import Lyric, NoteMark, Time, exact

_TYPES = ("maxima", "long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th", "256th")
VALUES = {name: exact(8 * WHOLE, 2**k) for k, name in enumerate(_TYPES)}
_MOST_STROKES = 64
_FINEST = 64  # parts of a quarter: what is finer than this and has no type is taken for a rounded tuplet
_MARKS: dict[str, tuple[NoteMark, ...]] = {
    "staccato": ("staccato",),
    "staccatissimo": ("staccatissimo",),
    "spiccato": ("staccatissimo",),
    "tenuto": ("tenuto",),
    "detached-legato": ("staccato", "tenuto"),
    "accent": ("accent",),
    "strong-accent": ("marcato",),
    "fermata": ("fermata",),
    "breath-mark": ("breath",),
    "caesura": ("breath",),
    "trill-mark": ("trill",),
    "shake": ("trill",),
    "mordent": ("mordent",),
    "inverted-mordent": ("inverted-mordent",),
    "turn": ("turn",),
    "delayed-turn": ("turn",),
    "inverted-turn": ("turn",),
    "arpeggiate": ("arpeggio",),
    "snap-pizzicato": ("pizzicato",),
}
ORNAMENTS = frozenset({"trill", "mordent", "inverted-mordent", "turn"})  # other marks hold for a whole chord


def dotted(value: Time, dots: int) -> Time:
    return exact(value * (2 ** (dots + 1) - 1), 2**dots)


@lru_cache(maxsize=1024)
def to_ticks(count: float, divisions: float) -> Time:
    """A number of divisions. Where they are too coarse for a tuplet, it is the simplest time within one of them."""
    quarters = Fraction(count).limit_denominator(1000) / Fraction(divisions).limit_denominator(1000)
    if quarters.denominator > _FINEST:
        near = (Fraction(round(quarters * parts), parts) for parts in range(1, _FINEST + 1))
        quarters = next((each for each in near if abs(each - quarters) * divisions < 1), quarters)
    return exact(QUARTER * quarters)


@lru_cache(maxsize=1024)
def note_length(count: float, divisions: float, value: Time, actual: int, normal: int) -> Time:
    """The length of a note of that printed value, if `count` divisions are that length rounded; else `count`."""
    if value and actual > 0 and normal > 0:
        printed = exact(value * normal, actual)
        wanted = float(printed) * divisions / QUARTER
        # A tuplet's last note may take up what the others lost.
        if wanted == count or (wanted % 1 and abs(wanted - count) < max(1, min(actual - 1, wanted / 4))):
            return printed
    return to_ticks(count, divisions)


def add_notations(note: Written, notations: Element, value: Time) -> None:
    """`value` is the note's printed length, without any tuplet."""
    for element in notations.iterdescendants():
        tag = element.tag
        if tag in _MARKS:
            note.marks += _MARKS[tag]
        elif tag == "slur":
            note.slurs += ((element.get("type", ""), element.get("number", "1")),)
        elif tag == "tied":
            add_tie(note, element)
        elif tag == "string":
            note.string = round(number(element.text)) or None
        elif tag == "fret" and words(element.text).isdecimal():
            note.fret = round(number(element.text))
        elif tag == "fret" and words(element.text).casefold() == "x":
            note.head = "x"
        elif tag == "harmonic" and note.head == "diamond":
            note.head = "harmonic"
        elif tag == "tremolo":
            _add_tremolo(note, element, value or note.length)


def add_tie(note: Written, tie: Element) -> None:
    kind = tie.get("type")
    note.tied_on |= kind == "start"
    note.tied_back |= kind == "stop"


def _add_tremolo(note: Written, tremolo: Element, value: Time) -> None:
    """Slashes that divide a note into eighths or sixteenths are shorthand for those notes."""
    kind, slashes = tremolo.get("type", "single"), round(number(tremolo.text, 3))
    note.tremolo = kind if kind in ("start", "stop") else "single"
    undotted = next((each for each in VALUES.values() if each <= min(value, QUARTER)), 0)
    stroke = exact(undotted, 2 ** min(max(slashes, 0), 8))
    if kind != "unmeasured" and slashes > 0 and stroke >= SIXTEENTH and value % stroke == 0:
        note.strokes = value // stroke if value <= _MOST_STROKES * stroke else 0


def read_syllables(lyrics: list[Element]) -> tuple[tuple[str, Lyric], ...]:
    found = []
    for k, lyric in enumerate(lyrics):
        if text := words(" ".join(each.text or "" for each in lyric.iterchildren("text"))):
            continues = words(fields(lyric).get("syllabic")) in ("begin", "middle")
            found.append((lyric.get("number", str(k + 1)), Lyric(0, text, continues)))
    return tuple(found)
