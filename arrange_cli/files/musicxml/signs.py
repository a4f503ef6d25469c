"""What each measure says about the form: repeat signs, endings and jumps, whether as signs or as words."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from arrange_cli.errors import ArrangeError
from arrange_cli.files.musicxml.directions import printed_text
from arrange_cli.files.musicxml.document import Element, number, words

MOST_PASSES = 99
_LONGEST = 60  # characters; a longer text is a footnote
_JUMPS = ("dacapo", "dalsegno", "tocoda", "fine", "segno", "coda")  # as MusicXML's <sound> names them
# Each sign in Unicode and SMuFL, and the letters that are that sign in the usual music fonts.
_SEGNO, _CODA = r"[\U0001d10b\ue047\ue04a\ue04b$§]", r"[\U0001d10c\ue048\ue049⊕⨁øþﬁ]"
_NOT = r"(?<!senza )(?<!no )(?<!ohne )(?<!sans )(?<!on )(?<!after )(?<![a-z])"
_WORDS = {
    "dacapo": re.compile(rf"{_NOT}(d\. ?c(?![b-z])|d\.? ?c\.? ?al|^dc\b|da ?capo)|\ue046"),
    "dalsegno": re.compile(rf"{_NOT}(d\. ?s(?![b-rt-z])|d\.? ?s\.? ?al|^ds\b|dall? ?segno)|\ue045|^al segno"),
    "tocoda": re.compile(rf"\b(to|al|alla|zur|à la|a la)( the)? ?(coda|{_CODA})"),
    "fine": re.compile(r"^\W*(\w+ (time|x) |[0-9]x )?\W*(fine|fin)\W*((last|[0-9]\w*) time\W*)?$"),
    "segno": re.compile(rf"^\W*({_SEGNO}|segno\w*)\W*$"),
    "coda": re.compile(rf"^\W*({_CODA}|coda)(\W*({_CODA}|coda|[12]|ii?))?\W*$"),
}
_WITH_REPEATS = re.compile(r"\b(with|con|mit|avec|take) (all |the )?(rep|rip|wied)")
_MUSIC_FONT = re.compile("maestro|opus|petrucci|engraver|jazz|broadway|sonata|inkpen|reprise|helsinki|finale", re.I)


@dataclass
class Signs:
    """Those of one measure, in any of the parts."""

    forward: bool = False
    times: int = 0  # above 0 where it ends in a repeat sign
    ending: tuple[int, ...] | None = None  # the passes that take the ending which starts here; () if none is stated
    closes: bool = False  # an ending's bracket stops here
    jumps: dict[str, str] = field(default_factory=dict)  # labels by kind
    until: str = ""  # "fine" or "coda", where a jump from here says which it goes on to
    repeats_again: bool = False  # the repeats are taken after a jump too
    opens: bool = False  # a movement starts here
    states_metre: bool = False


def read_signs(parts: list[list[Element]]) -> list[Signs]:
    count = max(map(len, parts))
    signs = [Signs() for _ in range(count + 1)]
    for measures in parts:
        for k, measure in enumerate(measures):
            for element in measure.iterchildren("barline", "direction", "sound"):
                if element.tag == "barline":
                    _barline(element, signs[max(k - 1, 0)], signs[k], signs[k + 1])
                else:
                    _jumps(element, signs[k])
    last = 0
    for measure, here in zip(parts[0], signs):
        here.states_metre = measure.find("attributes/time") is not None
        if re.fullmatch("[0-9]{1,6}", label := measure.get("number", "")):
            here.opens = int(label) <= 1 < last and not re.search(r"\btrio\b", printed_text(measure), re.I)
            last = int(label)
    return signs[:count]


def _barline(barline: Element, before: Signs, here: Signs, after: Signs) -> None:
    """A sign may be written on either side of its bar line."""
    location = barline.get("location")
    for repeat in barline.iterchildren("repeat"):
        if repeat.get("direction") == "forward":
            (after if location == "right" else here).forward = True
            continue
        ended = before if location == "left" else here
        ended.times = max(1, int(number(repeat.get("times"), 2)))
        ended.repeats_again = repeat.get("after-jump") == "yes"
        if ended.times > MOST_PASSES:
            raise ArrangeError(f"a passage is played {ended.times:,} times; the limit is {MOST_PASSES}")
    for ending in barline.iterchildren("ending"):
        if ending.get("type") == "start":
            here.ending = _passes(ending.get("number", "")) or _passes(ending.text or "") or here.ending or ()
        else:
            (before if location == "left" else here).closes = True
    for name in ("segno", "coda"):
        if name in barline.attrib or barline.find(name) is not None:
            (after if location == "right" and name == "segno" else here).jumps.setdefault(name, barline.get(name, ""))


def _passes(text: str) -> tuple[int, ...]:
    """Such as "1, 2" or "1.-3."."""
    spans = re.findall(r"([1-9][0-9]?)(?:\.? ?[-–] ?([1-9][0-9]?))?", text)
    return tuple(sorted({n for first, last in spans for n in range(int(first), int(last or first) + 1)}))


def _jumps(direction: Element, signs: Signs) -> None:
    text = printed_text(direction) or words(" ".join(each.text or "" for each in direction.iter("rehearsal")))
    text = text.lower() if len(text) <= _LONGEST else ""
    sounds = direction.iter("sound")
    found = {name: label for sound in sounds for name, label in sound.items() if name in _JUMPS and label != "no"}
    if found:
        signs.jumps |= found
    else:
        found = dict.fromkeys(_printed_jump(direction, text), "")
        signs.jumps = found | signs.jumps
    if "dacapo" in found or "dalsegno" in found:
        signs.until = "coda" if re.search(f"coda|{_CODA}", text) else "fine" if "fin" in text else signs.until
        signs.repeats_again |= bool(_WITH_REPEATS.search(text))


def _printed_jump(direction: Element, text: str) -> list[str]:
    """Words come first, since "D.S. al Coda" may be printed with the signs that it speaks of."""
    drawn = [each.tag for each in direction.iter("segno", "coda")]
    if text == "to" and drawn == ["coda"]:
        return ["tocoda"]
    if text == "%" and any(_MUSIC_FONT.search(each.get("font-family", "")) for each in direction.iter("words")):
        return ["segno"]
    return next(([name] for name, pattern in _WORDS.items() if text and pattern.search(text)), drawn)
