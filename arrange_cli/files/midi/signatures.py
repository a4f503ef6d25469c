"""Key and time signatures, as events and as a song has them."""

from __future__ import annotations

from typing import Any

import mido

from arrange_cli.music.song import QUARTER, Bar, Key

# Written into a file that follows a song's own grid. Its notes need no snapping, nor its bars any guessing.
ON_GRID = tuple(b"\x7darrange")  # 0x7d is the manufacturer number that is free for all
ON_GRID_WITH_PICKUP = (*ON_GRID, 1)


def read_key(onset: int, message: Any) -> Key:
    fifths, minor = message.bytes()[-2:]
    return Key(onset, (fifths + 128) % 256 - 128, bool(minor))


def key_message(key: Key) -> Any:
    fifths = key.fifths if abs(key.fifths) <= 7 else (key.fifths + 6) % 12 - 6
    return mido.MetaMessage.from_bytes([0xFF, 0x59, 2, fifths % 256, int(key.minor)])


def has_pickup(bars: list[Bar]) -> bool:
    return len(bars) > 1 and bars[0].length * bars[0].denominator < 4 * QUARTER * bars[0].numerator


def metre_messages(bars: list[Bar]) -> list[tuple[int, Any]]:
    """By grid tick. A pickup is a bar of its own short metre; after any short bar the metre is stated again."""
    found = []
    running = None
    for bar in bars:
        numerator, denominator = bar.numerator, bar.denominator
        if bar.start == 0 and has_pickup(bars):
            units = [unit for unit in (denominator, 4, 8, 16) if bar.length * unit % (4 * QUARTER) == 0]
            if units:
                numerator, denominator = bar.length * units[0] // (4 * QUARTER), units[0]
        if (numerator, denominator) != running:
            found.append((bar.start, mido.MetaMessage("time_signature", numerator=numerator, denominator=denominator)))
        running = (numerator, denominator) if bar.length * denominator == 4 * QUARTER * numerator else None
    return found
