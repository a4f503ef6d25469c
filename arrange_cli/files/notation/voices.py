"""Sharing a staff's notes between at most two voices, so that every note keeps its length."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from arrange_cli.music.song import Note, Time


class Sonority(NamedTuple):
    """A stretch in which a voice holds the same notes. Those that began earlier are tied into it."""

    start: Time
    end: Time
    notes: tuple[Note, ...]  # from the lowest up


def _tangles(notes: Sequence[Note]) -> Iterator[list[list[Note]]]:
    """Runs of overlapping chords, a chord being the notes that begin and end together."""
    chords = defaultdict(list)
    for note in notes:
        chords[note.onset, note.duration].append(note)
    tangle: list[list[Note]] = []
    reach: Time = 0
    for chord in sorted(chords.values(), key=lambda chord: (chord[0].onset, -_height(chord))):
        if tangle and chord[0].onset >= reach:
            yield tangle
            tangle = []
        tangle.append(chord)
        reach = max(reach, chord[0].end)
    if tangle:
        yield tangle


def _height(notes: Sequence[Note]) -> float:
    return sum(note.pitch for note in notes) / len(notes)


def _untangle(tangle: list[list[Note]]) -> list[list[Note]]:
    """The upper and the lower voice. When both are busy a chord joins one, whose held notes are then tied over."""
    voices: list[list[Note]] = [[], []]
    reach: list[Time] = [0, 0]
    heights = [0.0, 0.0]
    for chord in tangle:
        onset, end, height = chord[0].onset, chord[0].end, _height(chord)
        if min(reach) <= onset:
            choice = int(reach[0] > onset)
        else:
            costs = [abs(height - heights[voice]) + 6 * (reach[voice] != end) for voice in (0, 1)]
            choice = costs.index(min(costs))
        voices[choice] += chord
        reach[choice], heights[choice] = max(reach[choice], end), height
    return sorted(voices, key=_height, reverse=True) if voices[1] else voices


def sounds_of(notes: Sequence[Note]) -> list[Sonority]:
    starting = defaultdict(list)
    for note in notes:
        starting[note.onset].append(note)
    sounds = []
    held: list[Note] = []
    for start, end in pairwise(sorted({*starting, *(note.end for note in notes)})):
        held = [note for note in held if note.end > start] + starting.get(start, [])
        if held:
            sounds.append(Sonority(start, end, tuple(sorted(held, key=lambda note: note.pitch))))
    return sounds


def split_voices(notes: Sequence[Note]) -> list[list[Sonority]]:
    """Two voices, of which the second sounds only where notes overlap."""
    voices: list[list[Note]] = [[], []]
    for tangle in _tangles(notes):
        for voice, share in zip(voices, _untangle(tangle) if len(tangle) > 1 else tangle):
            voice += share
    return [sounds_of(voice) for voice in voices]
