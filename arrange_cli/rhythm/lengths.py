"""Note lengths as a copyist writes them."""

from __future__ import annotations

from collections.abc import Iterable

from arrange_cli.music.metre import EIGHTH, QUARTER
from arrange_cli.music.passage import GridNote, Passage, chords_of

_TINY_REST = 4  # ticks


def readable(note: GridNote, limit: int, passage: Passage) -> GridNote:
    """The note, ending on an eighth (in triplets, on a beat) or at `limit`, and leaving no tiny rest before that."""
    end = note.onset + note.duration
    start = passage.edges[passage.bar_at(end - 1)]
    end += -(end - start) % (QUARTER if (note.onset - start) % 3 or (end - start) % 3 else EIGHTH)
    return note._replace(duration=max(1, (limit if end + _TINY_REST >= limit else end) - note.onset))


def as_one_voice(notes: Iterable[GridNote], passage: Passage, end: int | None = None) -> list[GridNote]:
    """For a player with one voice: a chord's notes share one readable length, which ends by the next attack."""
    chords, result = chords_of(notes), []
    for chord, limit in zip(chords, [*(chord[0].onset for chord in chords[1:]), end or passage.edges[-1]]):
        length = readable(max(chord, key=lambda note: note.duration), limit, passage).duration
        result += [note._replace(duration=length) for note in chord]
    return result
