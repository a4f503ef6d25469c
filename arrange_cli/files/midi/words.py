"""A file's title and lyrics."""

from __future__ import annotations

import re
from typing import NamedTuple

from arrange_cli.files.midi.events import Chunk, select
from arrange_cli.files.midi.raw_tracks import RawTracks, chunk_name
from arrange_cli.files.midi.text import printable

_NO_TITLE = re.compile(
    r"\W*(untitled|unnamed|no ?name|new song|song|seq(uence)?|(midi |tempo |control |conductor |master )?track|"
    r"tempo( map)?|conductor|master|system|set.?up|words|lyrics|soft karaoke|midi( export)?|smf|"
    r"winjammer demo|a winjammer.*|staff|g[ms].*(reset|on)|.*\.(mid|kar|wrk))?[\W\d]*",
    re.I,
)
_BREAKS = " \u3000\t\r\n/\\\0"
_NOT_SUNG = re.compile(r"\s*(@|%|\{|\[.*\]\s*$|<.*>\s*$)")  # karaoke headers, chord names and stage directions
_FEWEST_SYLLABLES = 12


class RawSyllable(NamedTuple):
    tick: int
    text: str
    continues: bool


def title(raw: RawTracks) -> str:
    """The karaoke header's title, else the first track's name where it is not an instrument's or a placeholder."""
    headers = [m.text[2:] for _, m in select(raw.others, "text") if m.text.startswith("@T")]
    names_a_track = len(raw.others) > 1 and any(track.source.chunk == 0 and track.name for track in raw.sounding)
    names = [*map(printable, headers[:1]), "" if names_a_track else chunk_name(raw.others[0])]
    return next((name for name in names if not _NO_TITLE.fullmatch(name)), "")


def syllables(chunks: list[Chunk]) -> list[RawSyllable]:
    """The words of the chunk that has most, from its lyric events or, as karaoke files have them, its text events."""
    karaoke = any(m.text.startswith("@K") for _, m in select(chunks, "text"))
    found = [sung(chunk, "lyrics") for chunk in chunks]
    texts = [sung(chunk, "text") for chunk in chunks]
    found += [words for words in texts if (karaoke and len(words) > 1) or _looks_sung(words)]
    return max(found, key=lambda words: len({word.tick for word in words}), default=[])


def _looks_sung(words: list[RawSyllable]) -> bool:
    """Text events are more often credits or chord names than lyrics."""
    short = {word.tick for word in words if re.fullmatch(r"[^\dA-G]\D{0,9}", word.text)}
    return len(short) >= max(_FEWEST_SYLLABLES, 0.6 * len(words))


def sung(chunk: Chunk, kind: str) -> list[RawSyllable]:
    """Words end at spaces where the file has any, as karaoke does; in a score's export, they go on at hyphens."""
    texts = [(tick, m.text.rstrip("\0")) for tick, m in chunk if m.type == kind]
    texts = [(tick, text) for tick, text in texts if text and not _NOT_SUNG.match(text)]
    spaced = sum(text.strip(" ") != text for _, text in texts) > len(texts) / 5
    found = []
    for (tick, text), (_, following) in zip(texts, [*texts[1:], (0, " ")]):
        hyphen = text.rstrip(_BREAKS).endswith("-") or following.startswith("-")
        joined = spaced and text[-1] not in _BREAKS and following[0] not in _BREAKS
        if bare := printable(text.strip(_BREAKS + "-_")):
            found.append(RawSyllable(tick, bare, hyphen or joined))
    return found
