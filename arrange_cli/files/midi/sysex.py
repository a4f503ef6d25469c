"""The system-exclusive messages of General MIDI, Roland GS and Yamaha XG that decide what a channel plays."""

from __future__ import annotations

import re
from typing import Any

DRUM_CHANNEL = 9

_RESETS = {
    "GM": re.compile(rb"\x7e.\x09[\x01\x02]", re.S),
    "GM2": re.compile(rb"\x7e.\x09\x03", re.S),
    "GS": re.compile(rb"\x41.\x42\x12[\x40\x00]\x00\x7f", re.S),
    "XG": re.compile(rb"\x43[\x10-\x1f]\x4c\x00\x00[\x7e\x7f]"),
}
_GS_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x2f\x40-\x4f])(.)(.)", re.S)
_XG_PART = re.compile(rb"\x43(?:[\x10-\x1f]\x4c|[\x00-\x0f]\x4c..)\x08([\x00-\x0f])(.)(.)", re.S)
_KIT_EDIT = re.compile(rb"\x41.\x42\x12[\x41\x49][\x00-\x0f]|\x43(?:[\x10-\x1f]\x4c|[\x00-\x0f]\x4c..)\x30", re.S)
_MASTER_TUNING = re.compile(rb"(?:\x7f.\x04\x04.|\x41.\x42\x12\x40\x00\x05|\x43[\x10-\x1f]\x4c\x00\x00\x06)(.)", re.S)
_GS_CHANNELS = (DRUM_CHANNEL, *range(DRUM_CHANNEL), *range(DRUM_CHANNEL + 1, 16))  # by GS's block number


def reset_standard(message: Any) -> str | None:
    """The standard that the message switches on, which also resets every channel."""
    return next((name for name, pattern in _RESETS.items() if pattern.match(bytes(message.data))), None)


def _part_setting(message: Any, gs_address: int, xg_address: int) -> tuple[int, int] | None:
    """A part's channel and the value at that address. One message can set a run of addresses."""
    data = bytes(message.data)
    if (gs := _GS_PART.match(data)) and gs[1][0] < 0x20:
        channel, offset, values = _GS_CHANNELS[gs[1][0] & 15], gs_address - gs[2][0], data[gs.start(3) :]
        values = values[:-1] or values  # less the checksum
    elif xg := _XG_PART.match(data):
        is_bulk_dump = data[1] < 0x10
        channel, offset, values = xg[1][0], xg_address - xg[2][0], data[xg.start(3) : -1 if is_bulk_dump else None]
    else:
        return None
    return (channel, values[offset]) if 0 <= offset < len(values) else None


def drum_switch(message: Any) -> tuple[int, bool] | None:
    """The channel that the message turns into a kit (True) or back into an instrument (False)."""
    found = _part_setting(message, gs_address=0x15, xg_address=0x07)
    return (found[0], found[1] != 0) if found else None


def key_shift(message: Any) -> tuple[int, int] | None:
    """The channel that the message transposes, and the semitones."""
    found = _part_setting(message, gs_address=0x16, xg_address=0x08)
    return (found[0], found[1] - 64) if found else None


def master_tuning(message: Any) -> int | None:
    """The semitones by which the message transposes every instrument."""
    found = _MASTER_TUNING.match(bytes(message.data))
    return found[1][0] - 64 if found else None


def channels_set_up(message: Any) -> set[int]:
    """The channels whose sound the message changes: its part's own, and the one that it has that part listen to."""
    data = bytes(message.data)
    if gs := _GS_PART.match(data):
        listens = gs[1][0] < 0x20 and gs[2] == b"\x02"
        return {_GS_CHANNELS[gs[1][0] & 15], *(gs[3] if listens else ())}
    if xg := _XG_PART.match(data):
        return {xg[1][0], *(xg[3] if xg[2] == b"\x04" else ())}
    return {DRUM_CHANNEL} if _KIT_EDIT.match(data) else set()
