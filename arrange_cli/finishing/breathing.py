"""Room to breathe, for winds and voices."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Sequence
from itertools import pairwise

from arrange_cli.music.metre import EIGHTH, QUARTER, SIXTEENTH
from arrange_cli.music.passage import GridNote
from arrange_cli.rhythm.bar_tempos import BarTempos

LONGEST_BREATH = 8.0  # seconds of playing
BREATH = 0.18  # the least seconds of rest in which to take one
BEFORE_SEAM = 2.0  # a section's last breath falls within that many seconds of its end
_SOONEST = LONGEST_BREATH / 3
_TRIPLET, _LONG_NOTE = 4, 3 * QUARTER
_WITH_THE_TUNE, _OWN_BAR_LINE, _OTHER_BAR_LINE = 18, 12, 6  # what a place is worth, as ticks of the note before it


def phrase_starts(line: Sequence[GridNote]) -> set[int]:
    """The onsets that follow a rest."""
    return {after.onset for note, after in pairwise(line) if note.onset + note.duration < after.onset}


class Breather:
    """A player breathes with the tune, whose phrases start at `cues`, or else at a bar line.

    In a song that opens with an `upbeat` of some ticks, phrases start that long before their bar lines.
    Those whose `turn` is odd prefer the other bar lines, so that a held chord does not drop out all at once.
    """

    def __init__(self, tempos: BarTempos, upbeat: int, cues: Collection[int] = (), turn: int = 0) -> None:
        self.upbeat = upbeat
        self.tempos, self.passage, self.seconds, self.cues, self.turn = (
            tempos,
            tempos.passage,
            tempos.seconds,
            cues,
            turn,
        )

    def in_section(self, notes: Sequence[GridNote], start: int, end: int) -> list[GridNote]:
        """With a breath near the end, and breath to spare at the start, so that any two sections can be joined."""
        seconds, line = self.seconds, list(notes)
        if not line:
            return line
        joins_on = start > 0 and seconds[line[0].onset] - seconds[start] < BREATH
        line = self.through(line, BEFORE_SEAM if joins_on else 0)
        if line and end < self.passage.edges[-1]:
            line.append(GridNote(max(end, line[-1].onset + line[-1].duration), 0, 0))
            last = [k for k in range(len(line) - 1) if seconds[end] - seconds[line[k + 1].onset] < BEFORE_SEAM]
            if not any(self._breathes_after(line, k) for k in last):
                self._breathe(line, 0, last)
            line.pop()
        return line

    def through(self, notes: Sequence[GridNote], spent: float = 0) -> list[GridNote]:
        """A single line with a rest at least every few seconds. `spent` seconds of breath are gone at its start."""
        seconds, line = self.seconds, list(notes)
        first = k = 0
        while k < len(line):
            if k > first and self._breathes_after(line, k - 1):
                first = k
            began = seconds[line[first].onset] - (spent if first == 0 else 0)
            if self._end(line[k]) - began <= LONGEST_BREATH:
                k += 1
            elif k == first:
                most = bisect_left(seconds, began + LONGEST_BREATH) - 1 - line[k].onset
                line[k] = line[k]._replace(duration=max(SIXTEENTH, most // QUARTER * QUARTER))
                k += 1
            else:
                late = [j for j in range(first, k) if self._end(line[j]) - began > _SOONEST]
                first = k = self._breathe(line, first, late or range(first, k)) + 1
        return line

    def _end(self, note: GridNote) -> float:
        return self.seconds[note.onset + note.duration]

    def _breathes_after(self, line: list[GridNote], k: int) -> bool:
        return self.seconds[line[k + 1].onset] - self._end(line[k]) >= BREATH

    def _breathe(self, line: list[GridNote], first: int, among: Sequence[int]) -> int:
        """Take a breath from the end of the best of those notes. Returns the index of the note before it."""
        k = max(reversed(among), key=lambda each: self._ease(line, each))
        while k >= first and self._shortened(line, k) <= 0:  # in a run of short notes, a player leaves some out
            del line[k]
            k -= 1
        if k >= first:
            line[k] = line[k]._replace(duration=self._shortened(line, k))
        return k

    def _shortened(self, line: list[GridNote], k: int) -> int:
        """The note's length if it leaves a breath before the next, on a value that reads well."""
        note, limit = line[k], line[k + 1].onset
        in_bar = note.onset - self.passage.edges[self.passage.bar_at(note.onset)]
        if in_bar % SIXTEENTH or (limit - note.onset) % SIXTEENTH:
            unit = _TRIPLET
        else:
            unit = QUARTER if note.duration >= _LONG_NOTE else EIGHTH if note.duration >= QUARTER else SIXTEENTH
        return min(note.duration, limit - note.onset - -(-self.tempos.ticks(BREATH, note.onset) // unit) * unit)

    def _ease(self, line: list[GridNote], k: int) -> tuple[bool, int]:
        onset = line[k + 1].onset
        b = self.passage.bar_at(onset + self.upbeat)
        worth = _WITH_THE_TUNE if onset in self.cues else 0
        if not worth and self.passage.edges[b] == onset + self.upbeat:
            worth = _OTHER_BAR_LINE if (b + self.turn) % 2 else _OWN_BAR_LINE
        return self._shortened(line, k) > 0, min(line[k].duration, _LONG_NOTE) + worth
