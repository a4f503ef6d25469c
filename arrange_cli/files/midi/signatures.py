"""Key and time signatures, as events and as a song has them."""

from __future__ import annotations

from typing import Any

import mido

from arrange_cli.files.midi.events import Chunk, select
from arrange_cli.music.grid import COMMON_TIME, SIXTEENTH, Metre, has_pickup
from arrange_cli.music.song import QUARTER, Bar, Key

# Written into a file that follows a song's own grid. Its notes need no snapping, nor its bars any guessing.
ON_GRID = tuple(b"\x7darrange")  # 0x7d is the manufacturer number that is free for all
ON_GRID_WITH_PICKUP = (*ON_GRID, 1)


def stamp_of(chunk: Chunk) -> tuple[int, ...] | None:
    stamps = (tuple(message.data) for _, message in select([chunk], "sequencer_specific"))
    return next((stamp for stamp in stamps if stamp in (ON_GRID, ON_GRID_WITH_PICKUP)), None)


def read_metres(chunks: list[Chunk], scale: float, last_attack: float, stamp: tuple[int, ...] | None) -> list[Metre]:
    """The metres from tick 0, one for each break in the run of bars. A short first bar is the next metre's pickup."""
    stated = {tick * scale: (m.numerator, m.denominator) for tick, m in select(chunks, "time_signature")}
    metres: list[Metre] = []
    for time, signature in stated.items():
        running = metres[-1] if metres else COMMON_TIME
        line = running.onset + round((time - running.onset) / running.length) * running.length
        on_line = abs(time - line) < (0.5 if stamp else SIXTEENTH)
        onset = line if on_line else round(time) if stamp else SIXTEENTH * round(time / SIXTEENTH)
        if metres and time > last_attack + 1 and not stamp:
            break
        # Stating the same metre again starts a new bar only where that can be meant.
        if metres and signature == running[1:] and (on_line or not (stamp or onset % (2 * SIXTEENTH) == 0)):
            continue
        metres = [*(metre for metre in metres or [COMMON_TIME] if metre.onset < onset), Metre(onset, *signature)]
    if len(metres) > 1 and metres[1].onset <= metres[0].length and metres[1].onset < metres[1].length:
        metres[0] = metres[0] if stamp == ON_GRID else metres[1]._replace(onset=0)
    return metres


def read_key(onset: int, message: Any) -> Key:
    fifths, minor = message.bytes()[-2:]
    return Key(onset, (fifths + 128) % 256 - 128, bool(minor))


def key_message(key: Key) -> Any:
    fifths = key.fifths if abs(key.fifths) <= 7 else (key.fifths + 6) % 12 - 6
    return mido.MetaMessage.from_bytes([0xFF, 0x59, 2, fifths % 256, int(key.minor)])


def metre_messages(bars: list[Bar]) -> list[tuple[int, Any]]:
    """By grid tick. A pickup is a bar of its own short metre; after any short bar the metre is stated again."""
    found = []
    running = None
    for bar in bars:
        numerator, denominator = bar.numerator, bar.denominator
        if bar.start == 0 and has_pickup(bars):
            units = [unit for unit in (denominator, 4, 8, 16) if bar.length * unit % (4 * QUARTER) == 0]
            if units and bar.length * units[0] < 256 * 4 * QUARTER:
                numerator, denominator = bar.length * units[0] // (4 * QUARTER), units[0]
        if (numerator, denominator) != running:
            found.append((bar.start, mido.MetaMessage("time_signature", numerator=numerator, denominator=denominator)))
        running = (numerator, denominator) if bar.length * denominator == 4 * QUARTER * numerator else None
    return found
