"""Putting newly written bars into an earlier arrangement's parts."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from statistics import fmean

from arrange_cli.music.passage import Passage, in_order
from arrange_cli.music.song import Note, Part, exact


def spliced(old: Part, new: Part, bars: Collection[int], passage: Passage, same_level: bool) -> Part:
    """The old part with those bars from the new one. With `same_level`, each is as loud as it was."""
    kept = [note for note in old.notes if passage.bar_at(note.onset) not in bars]
    ringing = [note for note in kept if passage.bar_at(note.end - 1) in bars]
    resumes = sorted({note.onset for note in kept})
    written = [note for note in new.notes if passage.bar_at(note.onset) in bars]
    fresh = []
    for note in _as_loud(written, old.notes, passage) if same_level else written:
        if not any(held.onset < note.onset < held.end for held in ringing):
            k = bisect_left(resumes, note.onset)
            fresh.append(note._replace(duration=exact(min([note.end, *resumes[k : k + 1]]) - note.onset)))
    return replace(new, program=old.program, notes=in_order(kept + fresh), pan=old.pan, pedal=old.pedal)


def _as_loud(notes: list[Note], old: list[Note], passage: Passage) -> list[Note]:
    before, now = _levels(old, passage), _levels(notes, passage)
    louder = {b: round(before.get(b, level) - level) for b, level in now.items()}
    return [n._replace(velocity=min(127, max(1, n.velocity + louder[passage.bar_at(n.onset)]))) for n in notes]


def _levels(notes: list[Note], passage: Passage) -> dict[int, float]:
    velocities = defaultdict(list)
    for note in notes:
        velocities[passage.bar_at(note.onset)].append(note.velocity)
    return {b: fmean(each) for b, each in velocities.items()}
