"""A score's title and composer."""

from __future__ import annotations

from arrange_cli.files.musicxml.document import Element, words

# What programs put there until someone types over it.
_UNTITLED = ("", "untitled", "untitled score", "title", "[title]", "music21 fragment")
_ANONYMOUS = ("", "composer", "[composer]", "composer / arranger", "music21")


def title(root: Element) -> str:
    stated = [root.findtext("movement-title"), root.findtext("work/work-title"), *_printed(root, "title")]
    return next((text for text in map(words, stated) if text.casefold() not in _UNTITLED), "")


def composer(root: Element) -> str:
    """As the page prints it, if it does: the file's own record is often in a catalogue's form."""
    stated = [*_printed(root, "composer"), *root.xpath("identification/creator[@type='composer']/text()")]
    return next((text for text in map(words, stated) if text.casefold() not in _ANONYMOUS), "")


def style(root: Element) -> str:
    """iReal Pro stores a chart's style, such as "Medium Swing", as its lyricist."""
    if not any("ireal" in (each.text or "").casefold() for each in root.iterfind("identification/encoding/software")):
        return ""
    return words(root.findtext("identification/creator[@type='lyricist']"))


def _printed(root: Element, kind: str) -> list[str]:
    credits = (credit for credit in root.iterchildren("credit") if credit.findtext("credit-type") == kind)
    return [credit.findtext("credit-words", "") for credit in credits]
