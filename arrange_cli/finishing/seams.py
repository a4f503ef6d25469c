"""Joining sections that were written apart."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Sequence

from arrange_cli.music.passage import LONGEST_NOTE, GridNote


def joined(
    notes: list[GridNote], other_hand: list[GridNote], seams: Sequence[int], holds: Callable[[Collection[int]], bool]
) -> list[GridNote]:
    """A note that is tied over a seam is let go where the player, who `holds` only some pitches at once, needs to."""
    notes, onsets, theirs = list(notes), [note.onset for note in notes], [note.onset for note in other_hand]
    for seam in seams:
        for k in range(bisect_left(onsets, seam - LONGEST_NOTE), bisect_left(onsets, seam)):
            note = notes[k]
            end = note.onset + note.duration
            taken = (each for each in other_hand[bisect_left(theirs, seam) : bisect_left(theirs, end)])
            stops = [end, *(each.onset for each in taken if each.pitch == note.pitch)]
            for onset in onsets[bisect_left(onsets, seam) : bisect_left(onsets, end)]:
                near = notes[bisect_left(onsets, onset - LONGEST_NOTE) : bisect_right(onsets, onset)]
                down = [each.pitch for each in near if each.onset + each.duration > onset]
                if len(set(down)) < len(down) or not holds(down):
                    stops.append(onset)
            notes[k] = note._replace(duration=min(stops) - note.onset)
    return notes
