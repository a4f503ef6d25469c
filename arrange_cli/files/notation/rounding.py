"""Times that no tuplet can hold, moved to the nearest that can be written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from arrange_cli.files.notation.measures import Measure, measure_at
from arrange_cli.files.notation.rhythm import can_be_written
from arrange_cli.music.metre import WHOLE
from arrange_cli.music.song import Note, Part, Time, exact, retimed

_32ND, _128TH = Fraction(WHOLE, 32), Fraction(WHOLE, 128)


def writable(part: Part, measures: Sequence[Measure]) -> Part:
    """The part itself, unless one of its 32nds is divided finer than any note value. That one is written in 128ths."""
    odd = [note for note in part.notes if not type(note.onset) is type(note.duration) is int]
    if not odd:
        return part
    cells: dict[tuple[Time, int], set[Time]] = defaultdict(set)
    for time in {time for note in part.notes for time in (note.onset, note.end)}:
        origin = measures[measure_at(measures, time)].origin
        cells[origin, (time - origin) // _32ND].add(time - origin)
    origins = {origin + at: origin for (origin, _), times in cells.items() if not can_be_written(times) for at in times}

    def moved(time: Time, lean: Fraction = Fraction(1, 2)) -> Time:
        if time not in origins:
            return time
        return exact(origins[time] + ((time - origins[time]) / _128TH + lean) // 1 * _128TH)

    def rounded(note: Note) -> Note:
        onset, end = moved(note.onset), moved(note.end)
        if onset == end:
            onset = moved(note.onset, Fraction(0))
            end = onset + _128TH
        return note._replace(onset=onset, duration=exact(end - onset))

    return retimed(part, map(rounded, part.notes), moved)
