"""A passage of a song, bar by bar as the model sees it, and the small operations on its layers."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby
from typing import NamedTuple, TypeVar

from arrange_cli.music.instruments import DRUMS, Span
from arrange_cli.music.metre import QUARTER, Metre
from arrange_cli.music.song import Bar, Note, Part, Song, Time, Track

Event = tuple[int, int, int]  # onset in its bar, pitch, and duration (for drums, velocity // 16)
LONGEST_BAR = 8 * QUARTER
LONGEST_NOTE = 10 * QUARTER


class GridNote(NamedTuple):
    """A note on the model's grid of whole ticks, timed from the start of the song."""

    onset: int
    pitch: int
    duration: int
    velocity: int = 80


AnyNote = TypeVar("AnyNote", Note, GridNote)


@dataclass(eq=False)
class Layer:
    """A track, or a line drawn from one, cut into the model's bars. Treat it as frozen.

    Each bar's events stand by onset, then falling pitch.
    """

    program: int
    bars: list[list[Event]]
    melody: bool = False
    span: Span | None = None  # the range that it was written for, if known

    @cached_property
    def pitches(self) -> list[int]:
        return [event[1] for bar in self.bars for event in bar]

    @cached_property
    def height(self) -> float:
        return sum(self.pitches) / max(1, len(self.pitches))

    @cached_property
    def activity(self) -> float:
        """The share of bars in which it plays."""
        return sum(map(bool, self.bars)) / max(1, len(self.bars))

    @cached_property
    def thickness(self) -> float:
        """Notes an attack."""
        return len(self.pitches) / max(1, sum(len({event[0] for event in bar}) for bar in self.bars))

    def moved(self, by: int) -> Layer:
        """Transposed, less whatever falls off the piano."""
        return replace(self, bars=[[(o, p + by, d) for o, p, d in bar if 21 <= p + by <= 108] for bar in self.bars])

    def cut(self, first: int, stop: int) -> Layer:
        return replace(self, bars=self.bars[first:stop])


@dataclass(eq=False)
class Passage:
    metres: list[Metre]
    bpm: float
    layers: list[Layer]  # the pitched ones
    drums: Layer | None = None

    @cached_property
    def edges(self) -> list[int]:
        """Where each bar starts, and where the last one ends."""
        return list(accumulate((metre.length for metre in self.metres), initial=0))

    @property
    def bars(self) -> list[Bar]:
        return [Bar(start, metre.length, *metre) for start, metre in zip(self.edges, self.metres)]

    def on_beat(self, tick: int) -> bool:
        b = self.bar_at(tick)
        return (tick - self.edges[b]) % self.metres[b].beat == 0

    def bar_at(self, tick: Time) -> int:
        return min(bisect_right(self.edges, tick), len(self.metres)) - 1

    def layer_of(self, track: Track | Part) -> Layer:
        return self.in_bars(track.program, snapped(track.notes))

    def in_bars(self, program: int, notes: Iterable[GridNote]) -> Layer:
        bars: list[list[Event]] = [[] for _ in self.metres]
        for note in notes:
            b = self.bar_at(note.onset)
            third = note.velocity // 16 if program == DRUMS else min(note.duration, LONGEST_NOTE)
            bars[b].append((note.onset - self.edges[b], note.pitch, third))
        return Layer(program, bars)

    def notes_of(self, layer: Layer) -> list[GridNote]:
        timed = [(start + o, p, third) for start, bar in zip(self.edges, layer.bars) for o, p, third in bar]
        if layer.program == DRUMS:
            return [GridNote(onset, key, QUARTER // 4, 16 * level + 8) for onset, key, level in timed]
        return [GridNote(*event) for event in timed]

    def track_of(self, layer: Layer) -> Track:
        return Track("", layer.program, [Note(*note) for note in self.notes_of(layer)])


def snapped(notes: Sequence[Note]) -> list[GridNote]:
    """The notes at the nearest ticks, in order. Of two that then share a tick and a pitch, the later stays."""
    if all(type(note[0]) is type(note[2]) is int for note in notes):
        return [tuple.__new__(GridNote, note[:4]) for note in notes]  # at a third of the cost of GridNote(...)
    found = {}
    for note in notes:
        onset, end = nearest_tick(note.onset), nearest_tick(note.onset + note.duration)
        found[onset, note.pitch] = GridNote(onset, note.pitch, max(1, end - onset), note.velocity)
    return in_order(found.values())


def nearest_tick(time: Time) -> int:
    """A tie goes to the earlier tick, so that a run of 32nds ends inside its beat."""
    return -((1 - 2 * time) // 2)


def in_order(notes: Iterable[AnyNote]) -> list[AnyNote]:
    return sorted(notes, key=lambda note: (note.onset, -note.pitch))


def chords_of(notes: Iterable[GridNote]) -> list[list[GridNote]]:
    """The notes that are struck together, each group from the top down."""
    return [list(group) for _, group in groupby(in_order(notes), key=lambda note: note.onset)]


def model_metres(bars: Iterable[Bar]) -> list[Metre]:
    """The bars as the model takes them: one longer than eight quarters is halved, between beats."""

    def halved(length: int, denominator: int) -> list[Metre]:
        metre = Metre.lasting(length, 8 if denominator >= 8 else 4)
        if length <= LONGEST_BAR:
            return [metre]
        half = -(-length // (2 * metre.beat)) * metre.beat
        return halved(half, denominator) + halved(length - half, denominator)

    return [metre for bar in bars for metre in halved(bar.length, bar.denominator)]


def is_pitched(program: int) -> bool:
    """Programs from 112 up are percussion and effects, whose note numbers are no pitches."""
    return program < 112


def passage_of(song: Song) -> Passage:
    """The whole song in its own key. Kits are merged, and unpitched programs are left out."""
    passage = Passage(model_metres(song.bars), song.bpm, [])
    passage.layers = [passage.layer_of(track) for track in song.tracks if is_pitched(track.program)]
    kits = [passage.layer_of(track) for track in song.tracks if track.drums]
    passage.drums = merge(kits, DRUMS) if kits else None
    return passage


def pool(events: Iterable[Event]) -> list[Event]:
    """One event for each (onset, pitch), the longest, by onset and then falling pitch."""
    longest: dict[tuple[int, int], int] = {}
    for onset, pitch, duration in events:
        if duration > longest.get((onset, -pitch), -1):
            longest[onset, -pitch] = duration
    return [(onset, -fall, duration) for (onset, fall), duration in sorted(longest.items())]


def merge(layers: Sequence[Layer], program: int) -> Layer:
    bars = [pool(event for bar in bars for event in bar) for bars in zip(*(layer.bars for layer in layers))]
    return Layer(program, bars, any(layer.melody for layer in layers))


def sounding(layers: Iterable[Layer], b: int) -> list[Layer]:
    """The layers that play in bar b, highest mean pitch first."""
    playing = [layer for layer in layers if layer.bars[b]]
    return sorted(playing, key=lambda layer: -sum(event[1] for event in layer.bars[b]) / len(layer.bars[b]))


def attacks(bar: Iterable[Event]) -> list[list[Event]]:
    """The events that start together, each group from the top down."""
    return [list(group) for _, group in groupby(bar, key=lambda event: event[0])]


def one_at_a_time(bar: Sequence[Event]) -> list[Event]:
    """Single notes, each ended by the next."""
    return [(o, p, min(d, after[0] - o)) for (o, p, d), after in zip(bar, bar[1:])] + list(bar[-1:])


def line(layer: Layer, rank: int, low: int = 0, high: int = 127) -> Layer:
    """The rank-th voice from the top (-1: the bottom) among the pitches low..high, as a single line."""
    bars = [attacks(event for event in bar if low <= event[1] <= high) for bar in layer.bars]
    return replace(layer, bars=[one_at_a_time([chord[rank] for chord in bar if len(chord) > rank]) for bar in bars])


def without(layer: Layer, taken: Layer) -> Layer:
    gone = [{event[:2] for event in bar} for bar in taken.bars]
    return replace(layer, bars=[[event for event in bar if event[:2] not in out] for bar, out in zip(layer.bars, gone)])


def fold(pitch: int, span: Span) -> int:
    """The pitch itself, or its nearest octave inside the span."""
    low, high = span
    return low + (pitch - low) % 12 if pitch < low else high - (high - pitch) % 12 if pitch > high else pitch
