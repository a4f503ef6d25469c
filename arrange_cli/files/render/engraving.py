"""A score or a part as A4 pages of SVG, drawn by Verovio. The top of each page is left free for a heading."""

from __future__ import annotations

import re
from xml.etree import ElementTree

import verovio

from arrange_cli.files.musicxml.writer import musicxml_text
from arrange_cli.files.notation.layout import Layout, ScorePart
from arrange_cli.files.notation.performers import Performer
from arrange_cli.files.notation.spelling import written_key
from arrange_cli.music.song import Key

_WIDTH, _HEIGHT = 2100, 2970  # tenths of a millimetre, at which a staff is 7.2 mm high
_MARGINS = {"Top": 250, "Bottom": 110, "Left": 130, "Right": 110}
# A larger page, printed on A4, makes the staves smaller. Up to eleven staves, two systems or more share a page.
_SCALES = (1.0, 1.08, 1.2, 1.25, 1.35, 1.45, 1.45, 1.45, 1.55, 1.65, 1.8)
# Signs that Verovio sets as text in its music font, as the characters that text fonts have.
_SIGNS = {0xECA5: "♩", 0xECB7: ".", 0xE260: "♭", 0xE261: "♮", 0xE262: "♯", 0xEA64: "♭", 0xEA65: "♮", 0xEA66: "♯"}
_MUSIC_TEXT = re.compile(r'<tspan font-family="Leipzig" font-size="(\d+)px"([^>]*)>([^<]*)')


def _as_text(match: re.Match[str]) -> str:
    signs = match[3].replace(" ", "").translate(_SIGNS)
    return f'<tspan font-size="{int(match[1]) * 2 // 3}px"{match[2]}>{signs}'


def _with_own_keys(mei: str, score: Layout) -> str:
    """Verovio gives every staff the first one's key changes. This gives transposing players theirs, and drums none."""
    root = ElementTree.fromstring(re.sub(' xmlns="[^"]*"', "", mei, count=1))
    (music,) = root.iter("score")
    flow = [element for section in music.iter("section") for element in section if element.tag != "section"]
    section = ElementTree.Element("section")
    music[1:] = [section]
    players = [part.player for part in score.parts for _ in part.staves]
    measures = iter(score.measures)
    key = score.measures[0].key
    for element in flow:
        if element.tag == "measure" and (new := next(measures).key).fifths != key.fifths:
            key = new
            if section[-1].tag != "scoreDef":
                ElementTree.SubElement(section, "scoreDef")
            _state_keys(section[-1], key, players)
        section.append(element)
    return ElementTree.tostring(root, encoding="unicode")


def _state_keys(change: ElementTree.Element, key: Key, players: list[Performer]) -> None:
    change[:] = [child for child in change if child.tag != "keySig"]
    group = ElementTree.SubElement(change, "staffGrp")
    for number, player in enumerate(players, 1):
        fifths = 0 if player.drums else written_key(key, player.instrument.written).fifths
        staff = ElementTree.SubElement(group, "staffDef", n=str(number))
        ElementTree.SubElement(staff, "keySig", sig=f"{abs(fifths)}{'s' * (fifths > 0)}{'f' * (fifths < 0)}")


def engrave(score: Layout, only: ScorePart | None = None) -> list[str]:
    staves = sum(len(part.staves) for part in ([only] if only else score.parts))
    scale = _SCALES[staves - 1] if staves <= len(_SCALES) else max(1.25, staves * 0.085)
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(
        {
            "xmlIdSeed": 1,
            "pageWidth": round(_WIDTH * scale),
            "pageHeight": round(_HEIGHT * scale),
            **{f"pageMargin{side}": min(round(margin * scale), 500) for side, margin in _MARGINS.items()},
            "header": "none",
            "footer": "none",
            "condense": "none",
            "shrinkToFit": True,
            "justifyVertically": True,
            "justificationMaxVertical": 0.12,
            "breaksNoWidow": True,
            "minLastJustification": 0.5,
            "spacingStaff": 9,
            "spacingBraceGroup": 12,
            "spacingSystem": 7 if staves == 1 else 12,
            "multiRestStyle": "block",
            "spacingLinear": 0.3,
            "lyricWordSpace": 2.2,
            "svgCss": "defs path, polygon {stroke: none}",  # a hairline around each glyph and beam prints as a blot
            "smuflTextFont": "none",
            "svgViewBox": True,
            "svgFormatRaw": True,
            "svgRemoveXlink": True,
        }
    )
    # The spaces keep a tempo clear of the number over a multi-bar rest.
    music = musicxml_text(score, only).replace("</per-minute>", "\xa0\xa0\xa0</per-minute>")
    music = re.sub("<degree .*?</degree>", "", music, flags=re.S)  # Verovio would print them a second time
    if not only and len({measure.key.fifths for measure in score.measures}) > 1:
        converter = verovio.toolkit()
        converter.setOptions({"breaks": "none", "header": "none", "footer": "none", "xmlIdSeed": 2})
        converter.loadData(music)
        music = _with_own_keys(converter.getMEI(), score)
    toolkit.loadData(music)
    return [_MUSIC_TEXT.sub(_as_text, toolkit.renderToSVG(page + 1)) for page in range(toolkit.getPageCount())]
