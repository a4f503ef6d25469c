"""Finding a song's melody, and splitting the song into its lead line and the rest."""

from __future__ import annotations

from dataclasses import replace

from arrange_cli.errors import ArrangeError
from arrange_cli.music.parts import Part, Passage, is_pitched, line, without
from arrange_cli.music.song import Song
from arrange_cli.music.tune import skyline, with_interludes


def find_melody(song: Song) -> int | None:
    """The index of the track that is the melody, or None where no track is a melody line of its own."""
    merits = {}
    for index, track in enumerate(song.tracks):
        onsets = {note.onset for note in track.notes}
        if is_pitched(track.program) and len(track.notes) < 1.3 * len(onsets):
            height = sum(note.pitch for note in track.notes) / len(track.notes)
            sung = len(onsets & {lyric.onset for lyric in song.lyrics}) / len(onsets)
            merits[index] = min(height, 74) + min(12, 3 * len(onsets) / len(song.bars)) + 30 * sung
    return max(merits, key=merits.__getitem__, default=None)


def split_tune(song: Song, passage: Passage, melody: int | None = None) -> tuple[Part | None, list[Part]]:
    """The lead line of the whole song, and the other pitched parts without the notes that it took."""
    pitched = [index for index, track in enumerate(song.tracks) if is_pitched(track.program)]
    if melody is not None and melody not in pitched:
        raise ArrangeError(f"track {melody} has no pitched notes, so it cannot be the melody")
    if not pitched:
        return None, []
    melody = find_melody(song) if melody is None else melody
    source = max(passage.parts, key=lambda p: p.height) if melody is None else passage.parts[pitched.index(melody)]
    tune = skyline(source)[0] if melody is None else replace(line(source, 0), melody=True)
    return with_interludes(passage, tune, [without(part, tune) if part is source else part for part in passage.parts])
