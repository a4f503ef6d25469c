"""What a file's markers and rehearsal marks say about its sections."""

from __future__ import annotations

import re
import unicodedata
from typing import Literal

from arrange_cli.analysis.boundaries import BarLines
from arrange_cli.music.song import Song

Kind = Literal["intro", "verse", "pre-chorus", "chorus", "bridge", "interlude", "solo", "ending", ""]
LONGEST_NAME = 16  # characters
BARS_A_MARKER = 3  # markers that come closer on average are chords or words

_KINDS: dict[Kind, str] = {
    "pre-chorus": r"pre[- ]?(chorus|refrain|coro)|bメロ",
    "intro": r"intro(duction|duzione|duccion)?|vorspiel|einleitung|イントロ|前奏",
    "ending": r"outro|ending|coda|nachspiel|エンディング|後奏|尾奏",
    "solo": r"solo|assolo|ソロ",
    "interlude": r"interlud(e|io)|instrumental|zwischenspiel|間奏|间奏",
    "bridge": r"bridge|middle ?(8|eight)|ponte?|puente|cメロ",
    "chorus": r"chorus|refrain|refrein|ritornello|estribillo|припев|サビ|副歌",
    "verse": r"verse?|verso|strophe|e?strofa|couplet|куплет|aメロ|主歌",
}
_CREDIT = re.compile(r"©|\(c\)|copyright|\bby\b|sequenc|www\.|https?:|@|\b(19|20)\d\d\b")
_SIGNAL = re.compile(r"loop ?(start|end)|start|end|fine|segno|d\. ?[cs]\..*|to coda|count.*|set ?up|marker.*|repeat.*")


def kind_of(text: str) -> Kind:
    words = unicodedata.normalize("NFKC", text).casefold()
    return next((kind for kind, names in _KINDS.items() if re.search(rf"(?<![^\W\d_])({names})(?![a-z])", words)), "")


def name_of(text: str) -> str:
    """The marker as a section's name, or nothing if it is long or has no letter."""
    name = " ".join("".join(c if c.isalnum() or c in "'′-" else " " for c in text).split()).strip("-")
    return name if len(name) <= LONGEST_NAME and any(c.isalpha() for c in name) else ""


def section_markers(song: Song, lines: BarLines) -> dict[int, str]:
    """By the passage's bar, the markers that start sections."""
    found: dict[int, str] = {}
    for mark in song.marks:
        words, b = mark.text.strip().casefold(), lines.near(mark.onset)
        is_note = _CREDIT.search(words) or _SIGNAL.fullmatch(words) or (b == 0 and words == song.title.casefold())
        if not is_note and b < lines.starts[-1] and not kind_of(found.get(b, "")):
            found[b] = mark.text
    if 1 < len(found) <= len(song.bars) / BARS_A_MARKER:
        return found
    return {b: text for b, text in found.items() if kind_of(text) and name_of(text)}
