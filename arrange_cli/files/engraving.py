"""A score or a part as A4 pages of SVG, drawn by Verovio. The top of each page is left free for a heading."""

from __future__ import annotations

import re

import verovio

from arrange_cli.files.musicxml_out import musicxml_text
from arrange_cli.files.notation.score import Part, Score

_WIDTH, _HEIGHT = 2100, 2970  # tenths of a millimetre, at which a staff is 7.2 mm high
_MARGINS = {"Top": 250, "Bottom": 110, "Left": 130, "Right": 110}
# Signs that Verovio sets as text in its music font, as the characters that text fonts have.
_SIGNS = {0xECA5: "♩", 0xECB7: ".", 0xE260: "♭", 0xE261: "♮", 0xE262: "♯", 0xEA64: "♭", 0xEA65: "♮", 0xEA66: "♯"}
_MUSIC_TEXT = re.compile(r'<tspan font-family="Leipzig" font-size="(\d+)px"([^>]*)>([^<]*)')


def _as_text(match: re.Match[str]) -> str:
    signs = match[3].replace(" ", "").translate(_SIGNS)
    return f'<tspan font-size="{int(match[1]) * 2 // 3}px"{match[2]}>{signs}'


def engrave(score: Score, only: Part | None = None) -> list[str]:
    staves = sum(len(part.staves) for part in ([only] if only else score.parts))
    # A larger page, printed at the same size, makes the staves smaller.
    scale = max((1.0, 1.08, 1.2, 1.25, 1.35)[min(staves, 5) - 1], 1.45 if staves in (6, 7) else 0, staves * 0.085)
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(
        {
            "inputFrom": "xml",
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
            "spacingSystem": 9 if staves == 1 else 12,
            "multiRestStyle": "block",
            "spacingLinear": 0.28,
            "svgCss": "defs path, polygon {stroke: none}",  # a hairline around each glyph and beam prints as a blot
            "smuflTextFont": "none",
            "svgViewBox": True,
            "svgFormatRaw": True,
            "svgRemoveXlink": True,
        }
    )
    toolkit.loadData(musicxml_text(score, only))
    return [_MUSIC_TEXT.sub(_as_text, toolkit.renderToSVG(page + 1)) for page in range(toolkit.getPageCount())]
