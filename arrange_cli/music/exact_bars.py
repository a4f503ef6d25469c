"""Bar lines that fall between the ticks, as those of 13/32 do. A `Bar` starts at the nearest tick to its line."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction

from arrange_cli.music.metre import WHOLE
from arrange_cli.music.song import Bar, Note, Part, Time, exact, retimed


def _unit(bar: Bar) -> Fraction:
    return Fraction(WHOLE, max(bar.denominator, 32))


def bar_lines(bars: Sequence[Bar]) -> list[Time]:
    """Where each bar truly starts, and where the last one ends."""
    lines: list[Time] = [bars[0].start]
    for bar in bars:
        length: Time = bar.length
        if bar.metre.fine:
            room = bar.end - lines[-1]
            length = bar.metre.span if abs(bar.metre.span - room) < 1 else round(room / _unit(bar)) * _unit(bar)
        lines.append(exact(lines[-1] + (length or bar.length)))
    return lines


def on_bar_lines(part: Part, bars: Sequence[Bar]) -> Part:
    """A part that was written on whole ticks, with each time counted from its true bar line."""
    if not any(bar.metre.fine for bar in bars):
        return part
    lines, starts = bar_lines(bars), [*(bar.start for bar in bars), bars[-1].end]

    def moved(time: Time) -> Time:
        b = bisect_right(starts, time) - 1
        bar = bars[min(b, len(bars) - 1)]
        unit, place = _unit(bar), time - starts[b]
        if type(time) is not int:
            return time
        if bar.metre.fine:
            place = round(place / unit) * unit
        return exact(lines[b] + place)

    def placed(note: Note) -> Note:
        onset = moved(note.onset)
        duration = moved(note.end) - onset
        return note._replace(onset=onset, duration=exact(duration if duration > 0 else _unit(bars[0])))

    return retimed(part, map(placed, part.notes), moved)
