"""A piece of music: a song as it was read, or its arrangement. Times are in ticks, twelve to a quarter note."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import ClassVar, Literal, NamedTuple

from arrange_cli.errors import ArrangeError
from arrange_cli.music.instruments import DRUMS, Instrument, sounded_by
from arrange_cli.music.metre import Metre
from arrange_cli.music.timeline import Timeline, TrackEvents

Time = int | Fraction  # an int whenever it is whole; `exact` makes it so
NoteMark = Literal[
    "staccato", "staccatissimo", "tenuto", "accent", "marcato", "fermata", "breath",
    "trill", "mordent", "inverted-mordent", "turn", "tremolo", "arpeggio", "pizzicato",
]  # fmt: skip
FeelName = Literal["straight", "swung eighths", "swung sixteenths", "compound"]


def exact(ticks: Time, parts: int = 1) -> Time:
    """`ticks` divided by `parts`, as an int if that is whole. Pass every sum of fractions through it."""
    whole, rest = divmod(ticks, parts)
    return Fraction(ticks, parts) if rest else whole


class Note(NamedTuple):
    onset: Time  # from the start of the first bar
    pitch: int  # sounding pitch, or a General MIDI drum key
    duration: Time  # over 0
    velocity: int = 80
    gain: float = 1.0  # the channel's volume times its expression at the onset; 1 at General MIDI's defaults
    spelling: int | None = None  # the sounding note's place on the line of fifths: F is -1, C is 0, F sharp is 6
    marks: tuple[NoteMark, ...] = ()
    graces: tuple[int, ...] = ()  # the grace notes that lead to it, as semitones from its pitch
    string: int | None = None  # counted from the highest, which is 1
    fret: int | None = None

    @property
    def end(self) -> Time:
        end = self.onset + self.duration
        return end if type(end) is int else exact(end)


class Slur(NamedTuple):
    first: Time  # the onsets of its first and last notes
    last: Time


class Hairpin(NamedTuple):
    onset: Time
    end: Time
    louder: bool


class Bar(NamedTuple):
    start: int
    length: int  # less than the metre's own length in a pickup or a bar cut short
    numerator: int = 4
    denominator: int = 4

    @property
    def end(self) -> int:
        return self.start + self.length

    @property
    def metre(self) -> Metre:
        return Metre(self.numerator, self.denominator)


class Key(NamedTuple):
    onset: int
    fifths: int  # sharps, or flats if negative
    minor: bool = False


class Tempo(NamedTuple):
    onset: int
    bpm: float  # quarters a minute


class Feel(NamedTuple):
    onset: int
    name: FeelName


class Repeat(NamedTuple):
    """Bars that a score plays again, by a repeat sign or a jump."""

    onset: int
    end: int
    first: int  # where they were first heard


class Lyric(NamedTuple):
    onset: Time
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
    """One track or part of a source file."""

    name: str
    program: int  # General MIDI from 0, or DRUMS
    notes: list[Note]  # by onset, then falling pitch; one note for each (onset, pitch)
    events: TrackEvents | None = None  # what it was read from; a MIDI output copies that untouched
    slurs: list[Slur] = field(default_factory=list)
    hairpins: list[Hairpin] = field(default_factory=list)
    role: ClassVar[str] = ""  # a track that an arrangement keeps is given none

    @property
    def drums(self) -> bool:
        return self.program == DRUMS


@dataclass
class Part:
    """What was written for one player. A keyboard or harp has two, the right hand's first."""

    name: str
    program: int
    notes: list[Note]  # ordered as a track's; none where the player rests throughout
    instrument: Instrument
    hand: Literal["right", "left"] | None = None
    role: str = ""
    pan: int = 64
    pedal: list[tuple[int, int]] = field(default_factory=list)  # (down, up) in ticks
    lyrics: list[Lyric] = field(default_factory=list)
    slurs: list[Slur] = field(default_factory=list)
    hairpins: list[Hairpin] = field(default_factory=list)
    plan_text: bytes = b""  # on an arrangement's first part, its plan, if that changes what was heard

    @property
    def drums(self) -> bool:
        return self.program == DRUMS


def as_part(track: Track | Part) -> Part:
    """A source track as a part for whoever plays its sound."""
    if isinstance(track, Part):
        return track
    instrument = sounded_by(track.program)
    return Part(track.name, track.program, track.notes, instrument, slurs=track.slurs, hairpins=track.hairpins)


@dataclass
class Piece:
    """What every output is made from."""

    tracks: Sequence[Track | Part]
    bars: list[Bar]  # end to end from tick 0, through the end of the last note
    bpm: float = 120.0  # the prevailing tempo
    title: str = ""
    composer: str = ""
    tempos: list[Tempo] = field(default_factory=list)  # as heard, for scores
    tempo_words: list[Mark] = field(default_factory=list)  # such as Andante, rit. and a tempo
    feels: list[Feel] = field(default_factory=list)  # as a score marks them; the notes have their swung times
    repeats: list[Repeat] = field(default_factory=list)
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
        return first.length if len(self.bars) > 1 and first.length < first.metre.length else 0

    @property
    def parts(self) -> list[Part]:
        return [track for track in self.tracks if isinstance(track, Part)]

    @property
    def copied(self) -> dict[int, TrackEvents]:
        """By index, the tracks that a MIDI output copies from their file."""
        kept = ((k, track.events) for k, track in enumerate(self.tracks) if isinstance(track, Track))
        return {k: events for k, events in kept if events and self.timeline}

    def bar_line(self, tick: Time) -> int:
        """Where the bar that holds this tick starts."""
        return self.bars[bisect_right(self.bars, tick, key=lambda bar: bar.start) - 1].start


@dataclass
class Song(Piece):
    """A piece as it was read from a file."""

    tracks: list[Track]  # each has notes

    def as_piece(self) -> Piece:
        return Piece(**vars(self))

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


def without_overlaps(notes: Iterable[Note]) -> list[Note]:
    """A track's notes in order, one for each onset and pitch, none sounding on past the next attack of its pitch."""
    kept: list[Note] = []
    latest: dict[int, int] = {}
    for note in sorted(notes, key=lambda note: (note.onset, -note.pitch)):
        if note.pitch in latest:
            earlier = kept[latest[note.pitch]]
            if earlier.onset == note.onset:
                kept[-1] = max(earlier, note, key=lambda n: n.velocity)._replace(
                    duration=max(earlier.duration, note.duration)
                )
                continue
            if earlier.onset + earlier.duration > note.onset:
                kept[latest[note.pitch]] = earlier._replace(duration=exact(note.onset - earlier.onset))
        latest[note.pitch] = len(kept)
        kept.append(note)
    return kept


def retimed(part: Part, notes: Iterable[Note], moved: Callable[[Time], Time]) -> Part:
    """The part with those notes, and with its words, slurs and hairpins moved to match."""
    return replace(
        part,
        notes=without_overlaps(notes),
        lyrics=[lyric._replace(onset=moved(lyric.onset)) for lyric in part.lyrics],
        slurs=[Slur(moved(first), moved(last)) for first, last in part.slurs],
        hairpins=[Hairpin(moved(onset), moved(end), louder) for onset, end, louder in part.hairpins],
    )
