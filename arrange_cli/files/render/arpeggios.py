"""The arpeggio sign. Verovio 6.4 writes to freed memory when it lays one out, which can end the process.

So it is given a grace note, which keeps the room free, and the sign is drawn in that note's place.
"""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import count
from xml.etree import ElementTree

_SPACE = 180  # between a staff's lines, in the drawing's units
_HEAD = re.compile(r'<g id="rolled-(\d+)-\d+".*?translate\(-?\d+, (-?\d+)\)', re.S)
_STAND_IN = re.compile(r'<g id="arpeggio-(\d+)"(?=.*?translate\((-?\d+),)', re.S)
_GRACE = (
    '<note id="arpeggio-{}"><grace/><unpitched><display-step>B</display-step><display-octave>4</display-octave>'
    "</unpitched><voice>{}</voice><type>quarter</type><stem>none</stem><staff>{}</staff></note>"
)


def with_room_for_arpeggios(musicxml: str) -> str:
    if "<arpeggiate" not in musicxml:
        return musicxml
    root, numbers, chord = ElementTree.fromstring(musicxml), count(), 0
    for bar in root.iter("measure"):
        elements = []
        for element in bar:
            if (sign := element.find("notations/arpeggiate")) is not None:
                element.findall("notations")[0].remove(sign)
                if element.find("chord") is None:
                    chord = next(numbers)
                    grace = _GRACE.format(chord, element.findtext("voice"), element.findtext("staff"))
                    elements.append(ElementTree.fromstring(grace))
                element.set("id", f"rolled-{chord}-{next(numbers)}")
            elements.append(element)
        bar[:] = elements
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True)


def with_arpeggios(page: str) -> str:
    heights = defaultdict(list)
    for chord, y in _HEAD.findall(page):
        heights[chord].append(int(y))

    def sign(match: re.Match[str]) -> str:
        top, bottom = min(heights[match[1]]), max(heights[match[1]])
        half = _SPACE // 2
        waves = f" t0 {half}" * (2 * round((bottom - top) / _SPACE) + 2)
        start = f"M{int(match[2]) + half} {top - 3 * _SPACE // 4} q{2 * half // 3} {half // 2} 0 {half}"
        path = f'<path class="arpeg" d="{start}{waves}" fill="none" stroke="currentColor" stroke-width="30"/>'
        return f'{path}<g display="none"'

    return _STAND_IN.sub(sign, page)
