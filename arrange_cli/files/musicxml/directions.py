"""What stands over and under the staff: tempo, feel, dynamics, hairpins and rehearsal marks."""

from __future__ import annotations

import re
import unicodedata

from arrange_cli.files.musicxml.document import Element, fields, number, words
from arrange_cli.files.musicxml.notes import VALUES, dotted
from arrange_cli.files.musicxml.tempo_words import feel_named, tempo_words, typed_bpm
from arrange_cli.files.musicxml.written import IN_WORDS, WrittenMeasure
from arrange_cli.music.metre import COMMON_TIME, QUARTER, Metre
from arrange_cli.music.song import FeelName, Time

_VELOCITIES = {
    "pppp": 12,
    "ppp": 20,
    "pp": 33,
    "p": 49,
    "mp": 64,
    "mf": 80,
    "f": 96,
    "ff": 112,
    "fff": 124,
    "ffff": 127,
}
_ACCENTS = {"sf", "sfz", "sffz", "fz", "rf", "rfz", "fp", "sfp", "sfpp", "sfzp"}
_FORTE = 90  # MusicXML states loudness as a percentage of this velocity
_SWELL = re.compile(
    r"(?<!non )(?<!senza )\b(?:(?P<louder>cresc?|crescendo)|dim|dimin|diminuendo|decresc|decrescendo)\b", re.I
)
_NO_CHORD = re.compile(r"\(?(N\.? ?C\.?|no chords?)\)?", re.I)
_PLUCKING = re.compile(r"\b(pizz|arco\b)", re.I)


def velocity(percent: str | None) -> int:
    return min(max(round(number(percent) * _FORTE / 100), 0), 127)


def printed_text(direction: Element) -> str:
    """Programs start a new <words> at each change of font, in the middle of a line too."""
    pieces = (each.text or "" for each in direction.iter("words", "symbol"))
    return words(unicodedata.normalize("NFC", re.sub("<[^<>]*>", "", "".join(pieces))))


def read_direction(element: Element, measure: WrittenMeasure, now: Time, offset: Time) -> None:
    """A <direction> or a lone <sound>. It is printed at `offset` from `now`, and heard there only if it says so."""
    sound = {name: value for each in element.iter("sound") for name, value in each.items()}
    printed_at = max(now + offset, 0)
    heard_at = printed_at if any(each.get("sound") == "yes" for each in element.iter("offset")) else now
    text, metre = printed_text(element), measure.metre or COMMON_TIME

    if (bpm := number(sound.get("tempo")) or _metronome(element, text, metre)) >= 1:
        measure.tempos.append((heard_at, bpm))
    if said := tempo_words(text, heads_a_tempo=bpm >= 1):
        measure.tempo_words.append((heard_at, said))
    if feel := _feel(element, text):
        measure.feels.append((heard_at, feel))

    printed = [mark.tag for dynamics in element.iter("dynamics") for mark in dynamics]
    levels = [_VELOCITIES.get(tag, 0) for tag in printed]
    if all(levels) and (level := velocity(sound.get("dynamics")) or max(levels, default=0)):
        measure.velocities.append((heard_at, level))
    if _ACCENTS.intersection(printed):
        measure.accents.append(heard_at)
    for wedge in element.iter("wedge"):
        measure.wedges.append((printed_at, (wedge.get("type", ""), wedge.get("number", "1"))))
    if swell := _SWELL.search(text):
        measure.wedges.append((printed_at, ("crescendo" if swell["louder"] else "diminuendo", IN_WORDS)))
    elif printed or any(each.tag == "wedge" or each.get("type") == "stop" for each in element.iter("dashes", "wedge")):
        measure.wedges.append((printed_at, ("stop", IN_WORDS)))
    if _NO_CHORD.fullmatch(text):
        measure.chords.insert(0, (printed_at, None))

    if "pizzicato" in sound:
        measure.plucking.append((heard_at, sound["pizzicato"] == "yes"))
    elif found := _PLUCKING.search(text):
        measure.plucking.append((heard_at, found[1].casefold() == "pizz"))
    measure.marks += [(now, words(mark.text)) for mark in element.iter("rehearsal") if words(mark.text)]


def _metronome(direction: Element, text: str, metre: Metre) -> float:
    for mark in direction.iter("metronome"):
        stated = fields(mark)
        if "beat-unit" in stated and (rate := re.search(r"[0-9]{1,4}(\.[0-9]+)?", stated.get("per-minute", ""))):
            beat = dotted(VALUES.get(words(stated["beat-unit"]), QUARTER), len(mark.findall("beat-unit-dot")))
            return float(rate[0]) * beat / QUARTER
    return typed_bpm(text, metre)


def _feel(direction: Element, text: str) -> FeelName | None:
    for swing in direction.iter("swing"):
        stated = fields(swing)
        if "straight" in stated or number(stated.get("first")) <= number(stated.get("second")):
            return "straight"
        return "swung sixteenths" if words(stated.get("swing-type")) == "16th" else "swung eighths"
    for mark in direction.iter("metronome"):
        if (relation := mark.find("metronome-relation")) is not None:
            left = [*relation.itersiblings("metronome-note", preceding=True)]
            right = [*relation.itersiblings("metronome-note")]
            if even := _even_pair(right):
                return "straight" if len(left) > 1 else None
            if (even := _even_pair(left)) and len(right) > 1:
                return "swung sixteenths" if even == "16th" else "swung eighths"
    return feel_named(text)


def _even_pair(notes: list[Element]) -> str:
    """The value of one side of an equation, if that side is two plain equal notes."""
    stated = [fields(note) for note in notes]
    values = {words(each.get("metronome-type")) for each in stated}
    plain = not any("metronome-dot" in each or "metronome-tuplet" in each for each in stated)
    return values.pop() if len(stated) == 2 and len(values) == 1 and plain else ""
