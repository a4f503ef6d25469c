"""An edited plan inside a MIDI file, in an event that players pass over, so that --redo knows its chords and feel."""

from __future__ import annotations

import zlib

import mido

from arrange_cli.files.limits import MOST_MIDI_BYTES
from arrange_cli.files.midi.events import Chunk, select

_TAG = b"\x7dplan "  # 0x7d is the manufacturer number that is free for all


def plan_events(text: bytes) -> Chunk:
    data = _TAG + zlib.compress(text).hex().encode()
    return [(0, mido.MetaMessage("sequencer_specific", data=data))] if text else []


def recorded_plan(chunk: Chunk) -> bytes:
    """Empty if there is none, or an editor has damaged it."""
    for _, message in select([chunk], "sequencer_specific"):
        if (data := bytes(message.data)).startswith(_TAG):
            try:
                return zlib.decompressobj().decompress(bytes.fromhex(data[len(_TAG) :].decode()), MOST_MIDI_BYTES)
            except (zlib.error, ValueError):
                break
    return b""
