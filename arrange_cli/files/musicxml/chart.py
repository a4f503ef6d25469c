"""Chord symbols as a song's harmony, and as the notes of a chart that has no others."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from arrange_cli.files.musicxml.written import WrittenPart
from arrange_cli.music.song import Bar, Chord, Note, Track

_LOWEST_BASS, _LOWEST_CHORD_TONE = 36, 55


def held_chords(symbols: list[tuple[int, Chord | None]], end: int) -> list[Chord]:
    """Each symbol holds until the next."""
    stops = [onset for onset, _ in symbols[1:]] + [end]
    held = ((at, min(stop, end), chord) for (at, chord), stop in zip(symbols, stops))
    return [chord._replace(onset=at, duration=stop - at) for at, stop, chord in held if chord and at < stop]


def only_slashes(part: WrittenPart) -> bool:
    sounds = {note.sound for measure in part for note in measure.notes}
    return "slash" in sounds and not sounds & {"pitched", "drum"} and any(measure.chords for measure in part)


def block_track(chords: list[Chord], bars: list[Bar]) -> Track:
    """What a chart's player plays, at its plainest: each chord over its bass, at each change and each bar line."""
    lines = [bar.start for bar in bars]
    notes = []
    for chord in chords:
        end = chord.onset + chord.duration
        onsets = [chord.onset, *lines[bisect_right(lines, chord.onset) : bisect_left(lines, end)]]
        tones = {_LOWEST_CHORD_TONE + (tone - _LOWEST_CHORD_TONE) % 12 for tone in chord.tones}
        pitches = sorted({_LOWEST_BASS + chord.bass, *tones}, reverse=True)
        notes += [Note(at, pitch, stop - at) for at, stop in zip(onsets, [*onsets[1:], end]) for pitch in pitches]
    return Track("Chords", 0, notes)
