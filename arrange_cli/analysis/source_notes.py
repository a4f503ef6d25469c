"""From a note on the model's grid back to the song's own, with its exact time, its spelling and its marks."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from arrange_cli.music.passage import is_pitched, nearest_tick
from arrange_cli.music.song import Note, Song, Time, Track


class Origin(NamedTuple):
    tick: int
    pitch: int
    track: Track
    run: list[Note]  # the note, with any neighbours in its line that were too quick to get a tick of their own


class SourceNotes:
    def __init__(self, song: Song) -> None:
        self.tracks = [track for track in song.tracks if is_pitched(track.program)]
        self._notes = [note for track in self.tracks for note in track.notes]

    @cached_property
    def plain(self) -> bool:
        """Whether the grid holds all that there is to know of the notes."""
        marked = any(note.marks or note.graces or note.spelling is not None for note in self._notes)
        return not (marked or self.between_ticks or any(track.slurs or track.hairpins for track in self.tracks))

    @cached_property
    def between_ticks(self) -> list[int]:
        """The ticks to which notes were moved."""
        return [nearest_tick(note.onset) for note in self._notes if note.onset.denominator > 1]

    @cached_property
    def in_odd_tuplets(self) -> list[int]:
        """Those of them that no halving of a tick reaches, as in a quintuplet."""
        return [nearest_tick(note.onset) for note in self._notes if note.onset.denominator.bit_count() > 1]

    @cached_property
    def fermatas(self) -> list[Time]:
        return sorted({note.onset for note in self._notes if "fermata" in note.marks})

    @cached_property
    def _by_tick(self) -> dict[int, list[tuple[Track, Note]]]:
        found = defaultdict(list)
        for track in self.tracks:
            for note in track.notes:
                found[nearest_tick(note.onset)].append((track, note))
        return found

    def at(self, tick: int, pitch: int, likely: int | None) -> Origin | None:
        """The note that was moved to this tick and, by octaves, to this pitch; by choice, one at the `likely` pitch."""
        here = self._by_tick.get(tick, [])
        alike = [(track, note) for track, note in here if (note.pitch - pitch) % 12 == 0]
        if not alike:
            return None
        track, note = min(alike, key=lambda each: (each[1].pitch != likely, abs(each[1].pitch - pitch)))
        tops = {other.onset: other for own, other in reversed(here) if own is track} | {note.onset: note}
        return Origin(tick, note.pitch, track, sorted(tops.values(), key=lambda each: each.onset))
