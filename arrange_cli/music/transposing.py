"""A song in another key."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from arrange_cli.errors import ArrangeError
from arrange_cli.music.keys import key_at, transpose_key
from arrange_cli.music.note_names import fifths_of
from arrange_cli.music.passage import fold, is_pitched
from arrange_cli.music.song import Note, Song, Track, without_overlaps

_KEYS = (0, 127)


def transposed(song: Song, by: int, kept: Collection[int]) -> Song:
    """The tracks that are `kept` move event for event. In others, a note that would leave MIDI's keys folds back."""
    if not by:
        return song

    def moved(note: Note) -> Note:
        spelling = note.spelling
        if spelling is not None:
            key = key_at(song.keys, int(note.onset)) if song.keys else None
            spelling += transpose_key(key, by).fifths - key.fifths if key else fifths_of(by)
        return note._replace(pitch=fold(note.pitch + by, _KEYS), spelling=spelling, string=None, fret=None)

    def whole(k: int, track: Track) -> Track:
        if not is_pitched(track.program):
            return track
        events = track.events if k in kept else None
        keys = [message.note for _, message in events.events if hasattr(message, "note")] if events else []
        if k in kept and not all(0 <= key + by < 128 for key in (*keys, *(note.pitch for note in track.notes))):
            raise ArrangeError(f"track {k} cannot be kept and moved by {by} semitones: it would leave MIDI's range")
        if events:
            messages = [(tick, m.copy(note=m.note + by) if hasattr(m, "note") else m) for tick, m in events.events]
            events = replace(events, events=messages, edited=True)
        return replace(track, notes=without_overlaps(map(moved, track.notes)), events=events)

    return replace(
        song,
        tracks=[whole(k, track) for k, track in enumerate(song.tracks)],
        keys=[transpose_key(key, by) for key in song.keys],
        chords=[chord._replace(root=(chord.root + by) % 12, bass=(chord.bass + by) % 12) for chord in song.chords],
        transposed=by,
    )
