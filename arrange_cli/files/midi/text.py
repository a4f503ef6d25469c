"""The text of a MIDI file, which states no encoding."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import mido
from charset_normalizer import from_bytes

from arrange_cli.music.timeline import MidiEvent

# Those that sequencers save in. A song has too little text to tell more of them apart. Latin-1 can read any bytes.
_ENCODINGS = [
    "utf_8", "latin_1", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp874", "cp932", "euc_kr", "big5", "gb2312"
]  # fmt: skip
_FIELDS = {
    **dict.fromkeys(("text", "copyright", "lyrics", "marker", "cue_marker"), "text"),
    **dict.fromkeys(("track_name", "instrument_name"), "name"),
}


def _bytes(message: Any) -> bytes:
    """mido holds them as one character each."""
    return getattr(message, _FIELDS[message.type]).encode("latin-1")


def encoding_of(chunks: Iterable[list[MidiEvent]]) -> str:
    text = b" ".join(_bytes(message) for chunk in chunks for _, message in chunk if message.type in _FIELDS)
    readings = from_bytes(text, cp_isolation=_ENCODINGS, threshold=math.inf)
    return min(readings, key=lambda reading: reading.encoding != "utf_8").encoding  # no text is UTF-8 by chance


def decoded(message: Any, encoding: str) -> Any:
    """The message with its text, if it has any, as characters. It can no longer be written to a file."""
    if message.type not in _FIELDS:
        return message
    return mido.MetaMessage(message.type, **{_FIELDS[message.type]: _bytes(message).decode(encoding, "replace")})


def text_message(kind: str, text: str, encoding: str) -> Any:
    return mido.MetaMessage(kind, **{_FIELDS[kind]: text.encode(encoding, "replace").decode("latin-1")})


def printable(text: str) -> str:
    """Text that is safe to print and to put in XML."""
    return "".join(c for c in " ".join(text.split()) if c.isprintable()).strip()
