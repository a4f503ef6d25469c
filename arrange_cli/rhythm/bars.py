"""Laying bars along a song, from its time signatures."""

from __future__ import annotations

import math
from collections import Counter
from typing import NamedTuple

from arrange_cli.errors import ArrangeError
from arrange_cli.music.metre import EIGHTH, QUARTER, SIXTEENTH, Metre
from arrange_cli.music.passage import nearest_tick
from arrange_cli.music.song import Bar, Time

MOST_BARS = 5000


class TimeSignature(NamedTuple):
    onset: int
    metre: Metre


def check_length(bars: int) -> None:
    if bars > MOST_BARS:
        raise ArrangeError(f"the song is {bars:,} bars long; the limit is {MOST_BARS:,} bars")


def check_pickup(pickup: int, metre: Metre) -> None:
    if pickup >= metre.length:
        raise ArrangeError(f"a pickup must be shorter than a bar, which in {metre} is {quarters(metre.length)}")


def marks_bars(signatures: list[TimeSignature]) -> bool:
    """A lone 1/4 counts beats, and says nothing about bars."""
    return len(signatures) > 1 or any(metre.numerator > 1 for _, metre in signatures)


def count_bars(signatures: list[TimeSignature], end: float) -> int:
    """Very long bars count for their time, as one bar every sixteen quarters."""
    last = max(round(end), 1)
    stops = [*(onset for onset, _ in signatures[1:]), last]
    counts = (len(range(onset, min(stop, last), metre.length)) for (onset, metre), stop in zip(signatures, stops))
    return max(sum(counts), last // (16 * QUARTER))


def lay_bars(signatures: list[TimeSignature], end: int) -> list[Bar]:
    """Bars from tick 0, where the first signature stands, through `end`. Each later signature starts a new bar."""
    check_length(count_bars(signatures, end))
    stops = [*(onset for onset, _ in signatures[1:]), math.inf]
    bars = []
    line: Time = 0  # in a metre such as 13/32 it falls between the ticks, and its bar starts at the nearest
    for (onset, metre), stop in zip(signatures, stops):
        start, line = onset, line if onset - 1 < line < onset + 1 else onset
        span: Time = metre.span if metre.fine and metre.length > 1 else metre.length
        while start < min(stop, max(end, 1)):
            line += span
            bar_end = int(stop) if stop - line < 1 else nearest_tick(line)
            bars.append(Bar(start, bar_end - start, *metre))
            start = bar_end
    return bars


def marked_pickup(signatures: list[TimeSignature]) -> int:
    return signatures[1].onset if len(signatures) > 1 and signatures[1].onset < signatures[0].metre.length else 0


def with_pickup(signatures: list[TimeSignature], pickup: int) -> list[TimeSignature]:
    """The signatures with `pickup` in place of any pickup that they have. Later changes keep their places."""
    first, later = signatures[0], signatures[2:] if marked_pickup(signatures) else signatures[1:]
    return [first, *([first._replace(onset=pickup)] if pickup else []), *(s for s in later if s.onset > pickup)]


def corrected_signatures(
    stated: list[TimeSignature], first_note: float, pickup: int | None, metre: Metre | None
) -> list[TimeSignature]:
    """The stated signatures with the user's corrections. A pickup counts from the first note, after any silence."""
    signatures = [TimeSignature(0, metre)] if metre else stated
    if pickup is None:
        return with_pickup(signatures, marked_pickup(stated) % metre.length) if metre else stated
    if pickup:
        return with_line_after(signatures, first_note, pickup)
    return with_pickup(signatures, 0)


def line_after(first_note: float, pickup: int) -> int:
    """The tick at which a pickup ends. The first note may be a little out of step."""
    if first_note <= 1:
        return pickup
    end = first_note + pickup
    eighth = EIGHTH * round(end / EIGHTH)
    return eighth if abs(end - eighth) <= 2 else SIXTEENTH * round(end / SIXTEENTH)


def with_line_after(signatures: list[TimeSignature], first_note: float, pickup: int) -> list[TimeSignature]:
    """The signatures with a bar line `pickup` ticks after the first note. Later changes keep their places."""
    line = line_after(first_note, pickup)
    opening = [each.metre for each in signatures if each.onset <= line][-1]
    check_pickup(pickup, opening)
    later = signatures[2:] if marked_pickup(signatures) else signatures[1:]
    opened = with_pickup([TimeSignature(0, opening)], line % opening.length)
    return opened + [each for each in later if each.onset > line]


def usual_metre(bars: list[Bar]) -> Metre:
    return Counter(bar.metre for bar in bars).most_common(1)[0][0]


def has_pickup(bars: list[Bar]) -> bool:
    return len(bars) > 1 and bars[0].length < bars[0].metre.length


def quarters(ticks: int) -> str:
    """A length in words."""
    return "1 quarter note" if ticks == QUARTER else f"{ticks / QUARTER:g} quarter notes"
