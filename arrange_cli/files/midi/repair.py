"""Mending the faults that players forgive and mido does not. Sound stretches of a file pass through as they are."""

from __future__ import annotations

import re

from arrange_cli.errors import ArrangeError
from arrange_cli.files.limits import check_chunks

_NUMBER = re.compile(rb"[\x80-\xff]{0,3}[\x00-\x7f]")
_SOUND_MESSAGES = re.compile(
    rb"(?:%(t)b([\x80-\xbf\xe0-\xef])%(d)b%(d)b(?:%(t)b%(d)b%(d)b)*+|%(t)b([\xc0-\xdf])%(d)b(?:%(t)b%(d)b)*+)+"
    % {b"t": _NUMBER.pattern, b"d": rb"[\x00-\x7f]"}
)
_CHUNK_TAG = re.compile(rb"[\x20-\x7e]{4}")
_END_OF_TRACK = b"\xff\x2f"
FILLER = b"\xff\x7f\x00"  # an empty sequencer-specific event, which holds the delta time of one that was dropped

_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_SOUND_META = {
    0x00: re.compile(rb"..", re.S),  # sequence number
    0x20: re.compile(rb"[\x00-\x0f]"),  # channel prefix
    0x21: re.compile(rb"[\x00-\x7f]"),  # port
    0x51: re.compile(rb"(?!\0\0\0)...", re.S),  # tempo
    0x54: re.compile(rb"[\x00-\x17\x20-\x37\x40-\x57\x60-\x77][\x00-\x3b]{3}[\x00-\x63]"),  # SMPTE offset
    0x58: re.compile(rb"[^\0][\x00-\x06]..", re.S),  # metre
    0x59: re.compile(rb"[\x00-\x07\xf9-\xff][\x00\x01]"),  # key
}


class _Unfinished(Exception):
    """The track's bytes end, or stop making sense, in the middle of an event."""


def repair(data: bytes, warnings: list[str]) -> bytes:
    """A well-formed file with the same music, or an error if it is no MIDI file or a part of it is missing."""
    start = data.find(b"MThd", 0, 4096)  # RIFF and MacBinary wrappers come before it
    if start < 0 or data[start + 4 : start + 7].strip(b"\0"):
        raise ArrangeError("not a MIDI file")
    header = data[start + 8 : start + 14]
    tracks: list[bytes] = []
    at = start + 14
    # A second header starts another file, as when a download was appended to itself.
    while (found := _next_track(data, at)) >= 0 and b"MThd\0\0\0\6" not in data[at:found]:
        at = found
        stated_end = _chunk_end(data, at)
        end = stated_end if _chunk_starts(data, stated_end) else data.find(b"MTrk", at + 8)
        track, at, closed = _mend_track(data, at + 8, len(data) if end < 0 else end)
        tracks.append(track)
        check_chunks(len(tracks))
        if not closed and end < 0 and stated_end > len(data) + len(b"\xff\x2f\0"):
            raise ArrangeError(f"the file is cut short in track {len(tracks)}; download or export it again")
        if not closed and end - at > 8:
            raise ArrangeError(f"the file is damaged in track {len(tracks)}, at byte {at}")
    stated = int.from_bytes(header[2:4])
    if not tracks or (len(tracks) < stated and at < len(data) and b"MTrk".startswith(data[at:])):
        raise ArrangeError(f"the file is cut short before track {len(tracks) + 1}; download or export it again")
    if len(tracks) < stated:
        warnings.append(f"the file may be cut short: it holds only {len(tracks)} of its {stated} tracks")
    chunks = b"".join(b"MTrk" + len(track).to_bytes(4) + track for track in tracks)
    return b"MThd\0\0\0\6" + header[:2] + len(tracks).to_bytes(2) + header[4:] + chunks


def _chunk_end(data: bytes, at: int) -> int:
    return at + 8 + int.from_bytes(data[at + 4 : at + 8])


def _chunk_starts(data: bytes, at: int) -> bool:
    """Whether a chunk's stated length may be believed, to judge by what follows it."""
    if at == len(data) or data.startswith(b"MTrk", at):
        return True
    return bool(_CHUNK_TAG.match(data, at)) and _chunk_end(data, at) <= len(data)


def _next_track(data: bytes, at: int) -> int:
    while at < len(data) and not data.startswith(b"MTrk", at) and _chunk_starts(data, at):
        at = _chunk_end(data, at)
    return data.find(b"MTrk", at)


def _mend_track(data: bytes, at: int, end: int) -> tuple[bytes, int, bool]:
    """The track's events, where they stop in `data`, and whether an end-of-track event closed them."""
    mended = []
    status = 0
    try:
        while at < end:
            if sound := _SOUND_MESSAGES.match(data, at, end):
                mended.append(sound[0])
                status, at = data[max(sound.start(1), sound.start(2))], sound.end()
                continue
            start = _number(data, at, end)[1]
            if data.startswith(_END_OF_TRACK, start, end):
                return b"".join(mended) + data[at:start] + _END_OF_TRACK + b"\0", min(start + 3, end), True
            event, stop = _mend_event(data, start, end, status)
            mended.append(data[at:start] + event)
            status, at = event[0] if event[0] < 0xF0 else status, stop
    except _Unfinished:
        pass
    return b"".join(mended), at, False


def _number(data: bytes, at: int, end: int) -> tuple[int, int]:
    """A variable-length number, and where it stops. An event always has bytes after one."""
    found = _NUMBER.match(data, at, end)
    if not found:
        raise _Unfinished
    value = 0
    for byte in found[0]:
        value = value << 7 | byte & 0x7F
    return value, found.end()


def _mend_event(data: bytes, at: int, end: int, running: int) -> tuple[bytes, int]:
    """One event with its status spelled out, and where it stops in `data`."""
    if at >= end or (data[at] < 0x80 and not running):
        raise _Unfinished
    status, body = (data[at], at + 1) if data[at] >= 0x80 else (running, at)
    if status in (0xF0, 0xF7, 0xFF):
        size, body = _number(data, body + (status == 0xFF), end)
    else:
        size = _SYSTEM_DATA_BYTES.get(status, 0) if status > 0xF0 else 1 if 0xC0 <= status < 0xE0 else 2
    if body + size > end:
        raise _Unfinished
    payload = data[body : body + size]
    if status < 0xF0:
        event = bytes([status, *(min(byte, 127) for byte in payload)])
    elif size > 0xFFFF:
        event = FILLER
    elif status == 0xFF:
        event = _mend_meta(data[at:body], payload)
    else:
        is_sysex = status == 0xF0 or (status == 0xF7 and payload.startswith(b"\xf0"))
        event = data[at : body + size] if is_sysex else FILLER
    return event, body + size


def _mend_meta(head: bytes, payload: bytes) -> bytes:
    kind = head[1]
    if kind == 0x59 and len(payload) >= 2:
        payload = bytes([payload[0], payload[1] == 1])
    if kind == 0x58 and len(payload) >= 2:
        payload = (payload + b"\x18\x08"[len(payload) - 2 :])[:4]
    if kind in _SOUND_META:
        sound = _SOUND_META[kind].match(payload)
        return bytes([0xFF, kind, len(sound[0])]) + sound[0] if sound else FILLER
    # mido loses the delta time of a meta event that it does not know, so a filler carries it.
    return FILLER + b"\0" + head + payload if kind < 0x80 else FILLER
