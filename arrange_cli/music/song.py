"""A song on the grid of 12 ticks a quarter. What is read from a file and what is arranged are both a `Song`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from arrange_cli.errors import ArrangeError
from arrange_cli.music.instruments import DRUMS, Instrument
from arrange_cli.music.timeline import Timeline, TrackEvents

QUARTER = 12


class Note(NamedTuple):
    onset: int  # grid ticks from the start of the first bar
    pitch: int  # sounding pitch, or a General MIDI drum key
    duration: int  # grid ticks, at least 1
    velocity: int = 80
    gain: float = 1.0  # the channel's volume times its expression at the onset; 1 at General MIDI's defaults


class Bar(NamedTuple):
    start: int
    length: int  # less than the metre's own length in a pickup or a bar cut short
    numerator: int = 4
    denominator: int = 4

    @property
    def end(self) -> int:
        return self.start + self.length


class Key(NamedTuple):
    onset: int
    fifths: int  # sharps, or flats if negative
    minor: bool = False


class Tempo(NamedTuple):
    onset: int
    bpm: float  # quarters a minute


class Lyric(NamedTuple):
    onset: int
    text: str  # one syllable, bare
    continues: bool = False  # the word goes on in the next syllable


class Mark(NamedTuple):
    onset: int
    text: str


class Chord(NamedTuple):
    onset: int
    duration: int
    root: int  # a pitch class
    intervals: tuple[int, ...]  # semitones above the root: 0, the third, the fifth, then any others
    bass: int  # a pitch class

    @property
    def tones(self) -> list[int]:
        return [(self.root + interval) % 12 for interval in self.intervals]


@dataclass
class Track:
    name: str
    program: int  # General MIDI from 0, or DRUMS
    notes: list[Note]  # by onset, then falling pitch; one note for each (onset, pitch)
    events: TrackEvents | None = None  # what a source track was read from; a MIDI output copies it untouched
    # The rest is set on the parts of an arrangement.
    instrument: Instrument | None = None
    hand: Literal["right", "left"] | None = None  # a keyboard or harp is two tracks, the right hand first
    role: str = ""
    pan: int = 64
    pedal: list[tuple[int, int]] = field(default_factory=list)  # (down, up) in grid ticks
    lyrics: list[Lyric] = field(default_factory=list)

    @property
    def drums(self) -> bool:
        return self.program == DRUMS


@dataclass
class Song:
    tracks: list[Track]  # each has notes, except a player who rests throughout an arrangement
    bars: list[Bar]  # end to end from tick 0, through the end of the last note
    bpm: float = 120.0  # the prevailing tempo
    title: str = ""
    tempos: list[Tempo] = field(default_factory=list)  # as heard, for scores
    keys: list[Key] = field(default_factory=list)  # as the file states them; an arrangement always has one
    lyrics: list[Lyric] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)  # a source's markers; an arrangement's rehearsal marks
    chords: list[Chord] = field(default_factory=list)  # a lead sheet's symbols; an arrangement's harmony
    timeline: Timeline | None = None  # the source file's own time; without one, a MIDI output follows the grid
    transposed: int = 0  # semitones from the source, by which a MIDI output moves the time line's key signatures
    warnings: list[str] = field(default_factory=list)  # what the reader assumed or repaired, a line each

    @property
    def pickup(self) -> int:
        """The ticks before the first full bar."""
        first = self.bars[0]
        return first.length if len(self.bars) > 1 and first.length * first.denominator < 48 * first.numerator else 0

    def find_tracks(self, wanted: Iterable[int | str] | int | str) -> list[int]:
        """Indices in order. A string that is no track's name may hold several between commas."""
        names, found = {track.name.strip().casefold() for track in self.tracks}, set[int]()
        for each in map(str, [wanted] if isinstance(wanted, int | str) else wanted):
            found.update(map(self.find_track, [each] if each.strip().casefold() in names else each.split(",")))
        return sorted(found)

    def find_track(self, wanted: int | str) -> int:
        """The index of the track with that index or name."""
        text = str(wanted).strip()
        if text.isdecimal() and int(text) < len(self.tracks):
            return int(text)
        found = [k for k, track in enumerate(self.tracks) if track.name.strip().casefold() == text.casefold()]
        if len(found) > 1:
            raise ArrangeError(f"tracks {', '.join(map(str, found))} are all named {text!r}; give an index")
        if not found:
            known = ", ".join(f"{k} {track.name!r}" for k, track in enumerate(self.tracks))
            raise ArrangeError(f"no track {text!r}; the tracks are {known}")
        return found[0]
