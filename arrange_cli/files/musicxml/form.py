"""The order in which a score's measures are played. Verovio unfolds the repeats and endings.

Jumps are followed here, since some layouts of a coda crash Verovio 6.4 and the process with it.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from arrange_cli.errors import ArrangeError
from arrange_cli.files.musicxml.document import number, words
from arrange_cli.rhythm.bars import check_length

MOST_PASSES = 99
_JUMP_WORDS = {
    "dacapo": re.compile(r"(d\. ?c\.|da capo)", re.I),
    "dalsegno": re.compile(r"(d\. ?s\.|dal segno)", re.I),
    "tocoda": re.compile(r"(to|al) coda", re.I),
    "fine": re.compile(r"fine\W*$", re.I),
}
_SIGNS = ("segno", "coda")


@dataclass
class _Signs:
    """What one measure says about the form, in any of the parts."""

    forward: bool = False
    times: int = 0  # above 0 where it ends in a repeat sign
    ending: tuple[int, ...] = ()  # the passes that take the ending which starts here
    closes: bool = False  # an ending stops here
    jumps: dict[str, str] = field(default_factory=dict)  # the attributes of MusicXML's <sound>


def playing_order(parts: list[list[Element]]) -> list[int]:
    """Indices into each part's measures."""
    signs = [_Signs() for _ in range(max(map(len, parts)))]
    for measures in parts:
        for measure, found in zip(measures, signs):
            _collect(measure, found)
    order = _repeated([replace(found, jumps={}) for found in signs]) if any(found.times for found in signs) else None
    return _with_jumps(order or list(range(len(signs))), [found.jumps for found in signs])


def _repeated(signs: list[_Signs]) -> list[int]:
    _spell_out(signs)
    # Verovio's time grows faster than a score, so a run of measures without signs goes to it as one.
    plain = _Signs()
    starts = [k for k, here in enumerate(signs) if k == 0 or here != plain or signs[k - 1] != plain]
    runs = [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(signs)])]
    order = [k for run in _unfold([signs[start] for start in starts]) for k in runs[run]]
    if not order:
        raise ArrangeError("the score's repeats cannot be followed")
    return order


def _with_jumps(order: list[int], jumps: list[dict[str, str]]) -> list[int]:
    """A da capo or dal segno goes back once, without repeats and by the last endings, up to a fine or a coda."""
    codas = [here for here in jumps if "coda" in here]
    if len(codas) == 2 and not any("tocoda" in here for here in jumps):
        codas[0]["tocoda"] = codas[0].pop("coda")  # the same sign is printed at both ends of the leap

    def sign(name: str, label: str, among: range) -> int | None:
        found = [k for k in among if name in jumps[k]]
        return next((k for k in found if jumps[k][name] == label), found[0] if found else None)

    last = {k: place for place, k in enumerate(order)}
    straight: list[int] = []
    for k in sorted(last):
        straight += [k] if not straight or last[k] > last[straight[-1]] else []
    played: list[int] = []
    resume = 0
    for place, k in enumerate(order):
        if place < resume:
            continue
        played.append(k)
        check_length(len(played))
        back = sign("segno", jumps[k]["dalsegno"], range(k + 1)) if "dalsegno" in jumps[k] else None
        if place < last[k] or (back is None and "dacapo" not in jumps[k]):
            continue
        for again in (each for each in straight if (back or 0) <= each <= k):
            played.append(again)
            if "fine" in jumps[again]:
                return played
            coda = sign("coda", jumps[again]["tocoda"], range(k + 1, len(jumps))) if "tocoda" in jumps[again] else None
            if coda in last:
                resume = order.index(coda)
                break
    return played


def _unfold(signs: list[_Signs]) -> list[int]:
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none"})
    timemap = toolkit.renderToTimemap({"includeMeasures": True}) if toolkit.loadData(_outline(signs)) else []
    return [int(entry["measureOn"][1:].split("-")[0]) for entry in timemap if "measureOn" in entry]


def _collect(measure: Element, signs: _Signs) -> None:
    for repeat in measure.iterfind("barline/repeat"):
        if repeat.get("direction") == "forward":
            signs.forward = True
        else:
            signs.times = max(1, int(number(repeat.get("times"), 2)))
            if signs.times > MOST_PASSES:
                raise ArrangeError(f"a passage is played {signs.times:,} times; the limit is {MOST_PASSES}")
    for ending in measure.iterfind("barline/ending"):
        if ending.get("type") == "start":
            signs.ending = tuple(sorted({int(n) for n in re.findall("[1-9][0-9]?", ending.get("number", ""))}))
        else:
            signs.closes = True
    played = {
        name: value
        for sound in measure.iter("sound")
        for name, value in sound.items()
        if name in (*_JUMP_WORDS, *_SIGNS) and value != "no"
    }
    # Some programs print a jump and do not state how to play it.
    texts = [words(text.text) for text in measure.iterfind("direction/direction-type/words")]
    printed = {name: "" for name, pattern in _JUMP_WORDS.items() if any(map(pattern.match, texts))}
    if "tocoda" not in printed:
        printed |= {name: "" for name in _SIGNS if measure.find(f".//{name}") is not None}
    signs.jumps = (played or printed) | signs.jumps


def _spell_out(signs: list[_Signs]) -> None:
    """Add what a player takes for granted and Verovio does not."""
    start, marked = 0, False  # of the passage that the next repeat sign goes back over
    ending: tuple[int, ...] = ()
    played = len(signs)
    for k, here in enumerate(signs):
        following = signs[k + 1] if k + 1 < len(signs) else _Signs()
        if here.forward:
            start, marked = k, True
        ending = here.ending or ending
        played += (k + 1 - start) * max(here.times - 1, 0)
        if here.times and not marked:
            signs[start].forward = marked = True
        here.closes = bool(ending and (here.closes or here.times or following.ending or k + 1 == len(signs)))
        if here.times and ending and not following.ending:
            following.ending, following.closes = (ending[-1] + 1,), True
        if (here.times or here.closes) and not following.ending:
            start, marked = k + 1, False
        ending = () if here.closes else ending
    check_length(played)


def _outline(signs: list[_Signs]) -> str:
    """A score of one beat a measure that has the same form."""
    measures = []
    ending = ""
    for k, here in enumerate(signs):
        ending = ", ".join(map(str, here.ending)) or ending
        left = f'<ending number="{ending}" type="start"/>' * bool(here.ending)
        left += '<repeat direction="forward"/>' * here.forward
        right = f'<ending number="{ending}" type="stop"/>' * here.closes
        right += f'<repeat direction="backward" times="{here.times}"/>' * bool(here.times)
        measures.append(
            f'<measure number="{k + 1}" id="m{k}">{"" if k else "<attributes><divisions>1</divisions></attributes>"}'
            f'<barline location="left">{left}</barline><note><rest/><duration>1</duration><type>quarter</type></note>'
            f'<barline location="right">{right}</barline></measure>'
        )
    return (
        '<?xml version="1.0"?><score-partwise version="4.0"><part-list><score-part id="P"><part-name/></score-part>'
        f'</part-list><part id="P">{"".join(measures)}</part></score-partwise>'
    )
