"""What an output takes over from its source file: the time line, and any tracks that stay as they are."""

from __future__ import annotations

from typing import Any

from arrange_cli.files.midi import sysex
from arrange_cli.files.midi.events import Chunk, is_attack, ports, select
from arrange_cli.music.timeline import Lane, TrackEvents

TIME_LINE = ("set_tempo", "time_signature", "key_signature", "marker", "cue_marker", "smpte_offset")
_NAMES = ("track_name", "instrument_name")
_ROUTING = ("midi_port", "channel_prefix", "device_name", "end_of_track")


def surviving_chunks(chunks: list[Chunk], kept: list[TrackEvents], taken: set[Lane]) -> dict[int, Chunk]:
    """The chunks by index, less the tracks that are not `kept` and all that sets up the lanes `taken` by new ones.

    A chunk whose tracks all go leaves behind its words and what the kept tracks hear of it. Its share of the time line
    moves to the first chunk.
    """
    kept_lanes = {track.lane for track in kept}
    surviving: dict[int, Chunk] = {}
    for index, (chunk, port) in enumerate(zip(chunks, ports(chunks))):
        staying = {track.lane[1] for track in kept if track.chunk == index}
        leaving = {m.channel for _, m in chunk if is_attack(m)} - staying
        heard = {channel for channel in leaving if (port, channel) in kept_lanes}
        cleared = {channel for taken_port, channel in taken if taken_port == port}
        left = [event for event in chunk if _survives(event[1], leaving, heard, cleared)]
        for track in kept:
            if track.edited and track.chunk == index:
                left = [e for e in left if e[1].is_meta or getattr(e[1], "channel", None) != track.lane[1]]
                left += track.events
        if leaving and not staying:
            left = [event for event in left if event[1].type not in _NAMES]
            if index:
                surviving[0] += select([left], *TIME_LINE)
                left = [event for event in left if event[1].type not in TIME_LINE]
                if all(message.type in _ROUTING for _, message in left):
                    continue
        surviving[index] = left
    return surviving


def _survives(message: Any, leaving: set[int], heard: set[int], cleared: set[int]) -> bool:
    if message.is_meta:
        return True
    if message.type == "sysex":
        return not sysex.channels_set_up(message) & cleared
    if message.channel in leaving:
        return message.channel in heard and message.type not in ("note_on", "note_off", "polytouch")
    return message.channel not in cleared
