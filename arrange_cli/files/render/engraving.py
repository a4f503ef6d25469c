"""A score or a part as A4 pages of SVG, drawn by Verovio. The top of each page is left free for a heading."""

from __future__ import annotations

import re
from importlib.resources import files
from threading import Lock
from xml.etree import ElementTree

import verovio

from arrange_cli.errors import ArrangeError
from arrange_cli.files.musicxml.writer import musicxml_text
from arrange_cli.files.notation.layout import Layout, ScorePart
from arrange_cli.files.notation.performers import Performer
from arrange_cli.files.notation.spelling import written_key
from arrange_cli.files.render.arpeggios import with_arpeggios, with_room_for_arpeggios
from arrange_cli.music.song import Key

_WIDTH, _HEIGHT = 2100, 2970  # tenths of a millimetre, at which a staff is 7.2 mm high
_MARGINS = {"Top": 250, "Bottom": 110, "Left": 130, "Right": 110}
# A larger page, printed on A4, makes the staves smaller. Up to eleven staves, two systems or more share a page.
_SCALES = (1.0, 1.08, 1.2, 1.25, 1.35, 1.45, 1.45, 1.45, 1.55, 1.65, 1.8)
# Signs that Verovio sets as text in its music font, as the characters that text fonts have.
_SIGNS = {0xECA5: "♩", 0xECB7: ".", 0xE260: "♭", 0xE261: "♮", 0xE262: "♯", 0xEA64: "♭", 0xEA65: "♮", 0xEA66: "♯"}
_MUSIC_TEXT = re.compile(r'<tspan font-family="Leipzig" font-size="(\d+)px"([^>]*)>([^<]*)')
_LAST_SUFFIX = re.compile(r'<kind text="[^"]+(?=">[^<]*</kind>(?!\s*<bass))')  # of a chord symbol
_SYLLABLE = re.compile("(?<=<text>)[^<]*")
# In a syllable Verovio draws an underscore as a slur, and takes a number for the verse's. So it is given control
# characters in their place, which no printable text holds.
_MARKUP = "_0123456789"
_STAND_INS = {chr(0x90 + k): sign for k, sign in enumerate(_MARKUP)}
_DISGUISED = str.maketrans({sign: stand_in for stand_in, sign in _STAND_INS.items()})
_STAND_IN = re.compile(f"[{''.join(_STAND_INS)}]")
_ONE_AT_A_TIME = Lock()  # Verovio's toolkits share state


def _loaded(music: str, options: dict[str, object]) -> verovio.toolkit:
    toolkit = verovio.toolkit(False)
    # The default path to the fonts is known only to the thread that imported Verovio.
    if not toolkit.setResourcePath(str(files("verovio") / "data")):  # type: ignore[func-returns-value]
        raise ArrangeError("cannot engrave the score: Verovio's music fonts are missing; install verovio again")
    toolkit.setOptions({"header": "none", "footer": "none", **options})
    if not toolkit.loadData(music):
        raise ArrangeError("cannot engrave the score: Verovio refused it; save it as .musicxml instead")
    return toolkit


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


def _options(staves: int) -> dict[str, object]:
    scale = _SCALES[staves - 1] if staves <= len(_SCALES) else max(1.25, staves * 0.085)
    return {
        "xmlIdSeed": 1,
        "pageWidth": round(_WIDTH * scale),
        "pageHeight": round(_HEIGHT * scale),
        **{f"pageMargin{side}": min(round(margin * scale), 500) for side, margin in _MARGINS.items()},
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


def engrave(score: Layout, only: ScorePart | None = None) -> list[str]:
    # The spaces keep a tempo clear of the number over a multi-bar rest.
    music = musicxml_text(score, only).replace("</per-minute>", "\xa0\xa0\xa0</per-minute>")
    music = re.sub("<degree .*?</degree>", "", music, flags=re.S)  # Verovio would print them a second time
    music = _LAST_SUFFIX.sub("\\g<0>\xa0\xa0", music)  # it takes their letters for narrower than they are
    music = _SYLLABLE.sub(lambda match: match[0].translate(_DISGUISED), music)
    music = with_room_for_arpeggios(music)
    with _ONE_AT_A_TIME:
        verovio.enableLog(verovio.LOG_OFF)
        if not only and len({measure.key.fifths for measure in score.measures}) > 1:
            music = _with_own_keys(_loaded(music, {"breaks": "none", "xmlIdSeed": 2}).getMEI(), score)
        toolkit = _loaded(music, _options(sum(len(part.staves) for part in ([only] if only else score.parts))))
        pages = [with_arpeggios(toolkit.renderToSVG(page + 1)) for page in range(toolkit.getPageCount())]
    drawn = sum(page.count('class="measure"') for page in pages)
    if not drawn or (not only and drawn < len(score.measures)):
        raise ArrangeError("cannot engrave the score: Verovio left bars out; save it as .musicxml instead")
    return [_STAND_IN.sub(lambda match: _STAND_INS[match[0]], _MUSIC_TEXT.sub(_as_text, page)) for page in pages]
