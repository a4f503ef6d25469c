"""Room to breathe, for winds and voices."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Sequence

import numpy as np

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import GridNote

LONGEST_BREATH = 8.0  # seconds of playing
BREATH = 0.18  # the least seconds of rest in which to take one


def phrase_starts(line: Sequence[GridNote]) -> set[int]:
    """The onsets that follow a rest."""
    return {after.onset for note, after in zip(line, line[1:]) if note.onset + note.duration < after.onset}


def with_breaths(
    notes: Sequence[GridNote], analysis: Analysis, cues: Collection[int] = (), turn: int = 0
) -> list[GridNote]:
    """A single line with a rest at least every few seconds, taken from the end of a long note.

    A player breathes with the tune, whose phrases start at `cues`, or else at a bar line. Those whose `turn` is odd
    prefer the other bar lines, so that a held chord does not drop out all at once.
    """
    passage, line = analysis.passage, list(notes)
    seconds = np.append(0, np.repeat(analysis.tick_seconds, np.diff(passage.edges)).cumsum()).tolist()

    def end(k: int) -> float:
        return float(seconds[line[k].onset + line[k].duration])

    def shortened(k: int) -> int:
        """The note's length if it leaves a breath before the next, on a value that reads well."""
        note, limit, b = line[k], line[k + 1].onset, passage.bar_at(line[k].onset)
        triplet = (note.onset - passage.edges[b]) % 3 or (limit - note.onset) % 3
        unit = 4 if triplet else QUARTER if note.duration >= 36 else 6 if note.duration >= QUARTER else 3
        return min(note.duration, limit - note.onset - -(-analysis.ticks(BREATH, b) // unit) * unit)

    def ease(k: int) -> tuple[bool, int]:
        onset = line[k + 1].onset
        b = passage.bar_at(onset)
        timely = 18 if onset in cues else (passage.edges[b] == onset) * (12 if (b + turn) % 2 == 0 else 6)
        return shortened(k) > 0, min(line[k].duration, 36) + timely

    first = k = 0
    while k < len(line):
        if k > first and seconds[line[k].onset] - end(k - 1) >= BREATH:
            first = k
        began = seconds[line[first].onset]
        if end(k) - began <= LONGEST_BREATH:
            k += 1
        elif k == first:
            most = bisect_left(seconds, began + LONGEST_BREATH) - 1 - line[k].onset
            line[k] = line[k]._replace(duration=max(3, most // QUARTER * QUARTER))
            k += 1
        else:
            late = [j for j in range(first, k) if end(j) - began > LONGEST_BREATH / 3]
            j = max(reversed(late or range(first, k)), key=ease)
            while j >= first and shortened(j) <= 0:  # in a run of short notes, a player leaves some out
                del line[j]
                j -= 1
            if j >= first:
                line[j] = line[j]._replace(duration=shortened(j))
            first = k = j + 1
    return line
