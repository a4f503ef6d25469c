"""The sustain pedal."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from arrange_cli.music.passage import GridNote
from arrange_cli.music.song import Chord
from arrange_cli.rhythm.bar_tempos import BarTempos

PEDALLED = range(6)  # the programs of pianos
_SHORTEST = 0.65  # seconds


def pedalling(
    chords: Sequence[Chord], left: Sequence[GridNote], bass: Sequence[GridNote], tempos: BarTempos
) -> list[tuple[int, int]]:
    """Changed with each chord and each new bass note, and left up where the left hand runs through other notes."""
    onsets, spans = [note.onset for note in left], []
    moves = [note.onset for before, note in pairwise(bass) if (note.pitch - before.pitch) % 12]
    for chord in chords:
        end = min(chord.onset + chord.duration, tempos.passage.edges[-1])
        inside = moves[bisect_right(moves, chord.onset) : bisect_left(moves, end)]
        for start, stop in pairwise([chord.onset, *inside, end]):
            under = left[bisect_left(onsets, start) : bisect_left(onsets, stop)]
            stop = min([stop, *(note.onset for note in under if note.pitch % 12 not in (*chord.tones, chord.bass))])
            if under and stop - under[0].onset >= tempos.ticks(_SHORTEST, start):
                spans.append((under[0].onset, stop))
    return spans
