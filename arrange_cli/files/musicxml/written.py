"""A part's measures as they stand on the page. Times are exact ticks from the measure's start."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from arrange_cli.music.metre import Metre
from arrange_cli.music.song import Chord, FeelName, Key, Lyric, NoteMark, Time

Voice = tuple[int, str]  # a staff and a voice on it
Sound = Literal["pitched", "drum", "muted", "slash", "rest"]
AS_A_SLASH = "as a slash"  # the head of a note that its staff shows as a slash, and that may be a real one
IN_WORDS = "words"  # in place of a wedge's number, for "cresc." and "dim."


@dataclass(slots=True)
class Written:
    """A note or a rest."""

    start: Time
    length: Time
    voice: Voice
    printed: Time = 0  # the length that its value and tuplet give; 0 if it has no value
    sound: Sound = "rest"
    pitch: int = 0  # as it sounds
    spelling: int | None = None
    place: int = 0  # the written pitch
    head: str = "normal"
    velocity: int = 0  # 0 where the dynamics decide
    tied_on: bool = False
    tied_back: bool = False
    marks: tuple[NoteMark, ...] = ()
    graces: tuple[int, ...] = ()
    string: int | None = None
    fret: int | None = None
    tablature: bool = False
    slurs: tuple[tuple[str, str], ...] = ()  # "start" or "stop", and the slur's number
    syllables: tuple[tuple[str, Lyric], ...] = ()  # each with its verse
    tremolo: str = ""  # "single", "start" or "stop"
    strokes: int = 0  # the notes of a measured tremolo; 0 if it goes as fast as it can

    @property
    def end(self) -> Time:
        return self.start + self.length

    @property
    def staff(self) -> int:
        return self.voice[0]

    @property
    def heard(self) -> bool:
        return self.sound in ("pitched", "drum")


@dataclass(frozen=True)
class Simile:
    """Where a staff starts or stops playing again what it has just played."""

    start: Time
    staff: int | None  # None for all
    measures: int = 0  # how far back a measure-repeat sign looks ...
    ticks: Time = 0  # ... or a beat-repeat sign; neither where the signs stop


@dataclass
class WrittenMeasure:
    label: str = ""  # its number
    length: Time = 0
    metre: Metre | None = None  # the metre, key and tempo are those in force, stated here or earlier
    staff_metres: dict[int, Metre] = field(default_factory=dict)  # of staves that have their own
    free: bool = False  # the score says that it need not fill its metre
    transposes: bool = False  # its key signature is not the sounding one
    keys: list[tuple[Time, Key]] = field(default_factory=list)
    notes: list[Written] = field(default_factory=list)
    similes: list[Simile] = field(default_factory=list)
    chords: list[tuple[Time, Chord | None]] = field(default_factory=list)
    tempos: list[tuple[Time, float]] = field(default_factory=list)
    tempo_words: list[tuple[Time, str]] = field(default_factory=list)
    feels: list[tuple[Time, FeelName]] = field(default_factory=list)
    velocities: list[tuple[Time, int]] = field(default_factory=list)
    plucking: list[tuple[Time, bool]] = field(default_factory=list)  # pizz. and arco
    accents: list[Time] = field(default_factory=list)  # sfz and its like
    wedges: list[tuple[Time, tuple[str, str]]] = field(default_factory=list)  # the type and the number
    marks: list[tuple[Time, str]] = field(default_factory=list)

    def retime_directions(self, retimed: Callable[[Time], Time]) -> None:
        lists: list[list[Any]] = [
            self.chords,
            self.tempos,
            self.tempo_words,
            self.velocities,
            self.wedges,
            self.plucking,
        ]
        for each in lists:
            each[:] = [(retimed(start), value) for start, value in each]
        self.accents = [*map(retimed, self.accents)]

    def staves(self) -> dict[int, list[Written]]:
        found: dict[int, list[Written]] = {}
        for note in self.notes:
            found.setdefault(note.staff, []).append(note)
        return found

    def voices(self) -> dict[Voice, list[Written]]:
        found: dict[Voice, list[Written]] = {}
        for note in self.notes:
            found.setdefault(note.voice, []).append(note)
        return found


WrittenPart = list[WrittenMeasure]
Value = TypeVar("Value")
Pick = Callable[[WrittenMeasure], list[tuple[Time, Value]]]  # one of a measure's timed lists
