"""The moments at which everybody waits, because someone has a fermata."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arrange_cli.files.notation.measures import Measure, measures_under
from arrange_cli.music.song import Note, Time


class Pause(NamedTuple):
    """The stretch of one bar that all its fermatas share."""

    start: Time
    end: Time


def find_pauses(notes: Iterable[Note], measures: Sequence[Measure]) -> dict[int, list[Pause]]:
    """By the bar's index. Fermatas on notes that sound together are one pause."""
    shared: list[Pause] = []
    for start, end in sorted({(note.onset, note.end) for note in notes if "fermata" in note.marks}):
        if shared and start < shared[-1].end:
            shared[-1] = Pause(start, min(end, shared[-1].end))
        else:
            shared.append(Pause(start, end))
    pauses: dict[int, list[Pause]] = {}
    for start, end in shared:
        index = measures_under(measures, start, end)[-1]
        pauses.setdefault(index, []).append(Pause(max(start, measures[index].start), min(end, measures[index].end)))
    return pauses
