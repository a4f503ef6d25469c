"""Key and time signatures, as events and as a song has them."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise
from typing import Any

import mido
import numpy as np

from arrange_cli.files.midi.events import Chunk, select
from arrange_cli.files.midi.raw_tracks import Changes
from arrange_cli.files.midi.tuning import shift_at
from arrange_cli.music.exact_bars import bar_lines
from arrange_cli.music.keys import transpose_key
from arrange_cli.music.metre import COMMON_TIME, SIXTEENTH, WHOLE, Metre
from arrange_cli.music.passage import nearest_tick
from arrange_cli.music.song import Bar, Key, Time
from arrange_cli.rhythm.bars import TimeSignature, has_pickup

# Written into a file that follows a song's own grid. Its notes need no snapping, nor its bars any guessing.
ON_GRID = tuple(b"\x7darrange")  # 0x7d is the manufacturer number that is free for all
ON_GRID_WITH_PICKUP = (*ON_GRID, 1)


def stamp_of(chunk: Chunk) -> tuple[int, ...] | None:
    stamps = (tuple(message.data) for _, message in select([chunk], "sequencer_specific"))
    return next((stamp for stamp in stamps if stamp in (ON_GRID, ON_GRID_WITH_PICKUP)), None)


def read_signatures(
    chunks: list[Chunk], scale: float, last_attack: float, stamp: tuple[int, ...] | None
) -> list[TimeSignature]:
    """From tick 0, one for each break in the run of bars. A short first bar is the next metre's pickup."""
    stated = {tick * scale: Metre(m.numerator, m.denominator) for tick, m in select(chunks, "time_signature")}
    found: list[TimeSignature] = []
    since: Time = 0  # the true bar line of the last one found
    for time, metre in stated.items():
        before = found or [TimeSignature(0, COMMON_TIME)]
        running = before[-1].metre
        span = running.span if running.fine else running.length
        line = since + round((time - since) / span) * span
        on_line = abs(time - line) < (0.5 if stamp or running.fine else SIXTEENTH)
        step = Fraction(WHOLE, running.denominator) if running.fine else 1 if stamp else SIXTEENTH
        line = line if on_line else step * round(time / step)
        onset = nearest_tick(line)
        if found and time > last_attack + 1 and not stamp:
            break
        # Stating the same metre again starts a new bar only where that can be meant.
        if found and metre == running and (on_line or not (stamp or onset % (2 * SIXTEENTH) == 0)):
            continue
        found = [*(each for each in before if each.onset < onset), TimeSignature(onset, metre)]
        since = line
    if len(found) > 1 and found[1].onset <= found[0].metre.length and found[1].onset < found[1].metre.length:
        found[0] = found[0] if stamp == ON_GRID else found[1]._replace(onset=0)
    return found


def read_key(onset: int, message: Any) -> Key:
    fifths, minor = message.bytes()[-2:]
    return Key(onset, (fifths + 128) % 256 - 128, bool(minor))


def key_message(key: Key) -> Any:
    fifths = key.fifths if abs(key.fifths) <= 7 else (key.fifths + 6) % 12 - 6
    return mido.MetaMessage.from_bytes([0xFF, 0x59, 2, fifths % 256, int(key.minor)])


def transposed_keys(stated: Chunk, shifts: list[Changes], by: int = 0) -> Chunk:
    """The key signature events moved by those shifts and `by` semitones, and stated anew where the shifts change."""
    messages = dict(stated)
    ticks = sorted({*messages, *(tick for changes in shifts for tick, _ in changes)})
    found, key, latest = [], None, None
    for tick, semitones in zip(ticks, shift_at(shifts, np.array(ticks, int)).tolist()):
        key = read_key(0, messages[tick]) if tick in messages else key
        if key and (tick in messages or semitones % 12 != latest):
            found.append((tick, key_message(transpose_key(key, semitones + by))))
        latest = semitones % 12
    return found


def metre_messages(bars: list[Bar]) -> list[tuple[Time, Any]]:
    """By grid tick. A pickup is a bar of its own short metre; after any short bar the metre is stated again."""
    found, running = [], None
    for bar, (start, end) in zip(bars, pairwise(bar_lines(bars) if bars else [])):
        metre, length = bar.metre, end - start
        if start == 0 and has_pickup(bars):
            units = [unit for unit in (bar.denominator, 4, 8, 16) if length * unit % WHOLE == 0]
            if units and length * units[0] < 256 * WHOLE:
                metre = Metre(length * units[0] // WHOLE, units[0])
        if metre != running:
            found.append((start, mido.MetaMessage("time_signature", **metre._asdict())))
        running = metre if length == metre.span else None
    return found
