"""A passage of a song, bar by bar as the model sees it, and the small operations on its parts."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby
from typing import NamedTuple

from arrange_cli.music.instruments import DRUMS, Span
from arrange_cli.music.song import QUARTER, Bar, Note, Song, Track

Event = tuple[int, int, int]  # onset in its bar, pitch, and duration (for drums, velocity // 16)
LONGEST_BAR = 8 * QUARTER
LONGEST_NOTE = 10 * QUARTER


class Metre(NamedTuple):
    length: int  # ticks
    unit: int = 4  # 4 or 8

    @property
    def beat(self) -> int:
        return 18 if self.unit == 8 and self.length % 18 == 0 else QUARTER


@dataclass(eq=False)
class Part:
    """Treat it as frozen. Each bar's events stand by onset, then falling pitch."""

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

    def moved(self, by: int) -> Part:
        """Transposed, less whatever falls off the piano."""
        return replace(self, bars=[[(o, p + by, d) for o, p, d in bar if 21 <= p + by <= 108] for bar in self.bars])

    def cut(self, first: int, stop: int) -> Part:
        return replace(self, bars=self.bars[first:stop])


@dataclass(eq=False)
class Passage:
    metres: list[Metre]
    bpm: float
    parts: list[Part]  # the pitched ones
    drums: Part | None = None

    @cached_property
    def edges(self) -> list[int]:
        """Where each bar starts, and where the last one ends."""
        return list(accumulate((metre.length for metre in self.metres), initial=0))

    def on_beat(self, tick: int) -> bool:
        b = self.bar_at(tick)
        return (tick - self.edges[b]) % self.metres[b].beat == 0

    def bar_at(self, tick: int) -> int:
        return min(bisect_right(self.edges, tick), len(self.metres)) - 1

    def part_of(self, track: Track) -> Part:
        bars: list[list[Event]] = [[] for _ in self.metres]
        for note in track.notes:
            b = self.bar_at(note.onset)
            third = note.velocity // 16 if track.drums else min(note.duration, LONGEST_NOTE)
            bars[b].append((note.onset - self.edges[b], note.pitch, third))
        return Part(track.program, bars)

    def notes_of(self, part: Part) -> list[Note]:
        timed = [(start + o, p, third) for start, bar in zip(self.edges, part.bars) for o, p, third in bar]
        if part.program == DRUMS:
            return [Note(onset, key, QUARTER // 4, 16 * level + 8) for onset, key, level in timed]
        return [Note(*event) for event in timed]


def model_metres(bars: Iterable[Bar]) -> list[Metre]:
    """The bars as the model takes them: one longer than eight quarters is halved, between beats."""

    def halved(length: int, denominator: int) -> list[Metre]:
        metre = Metre(length, 8 if denominator >= 8 or length % QUARTER else 4)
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
    passage.parts = [passage.part_of(track) for track in song.tracks if is_pitched(track.program)]
    kits = [passage.part_of(track) for track in song.tracks if track.drums]
    passage.drums = merge(kits, DRUMS) if kits else None
    return passage


def pool(events: Iterable[Event]) -> list[Event]:
    """One event for each (onset, pitch), the longest, by onset and then falling pitch."""
    longest: dict[tuple[int, int], int] = {}
    for onset, pitch, duration in events:
        if duration > longest.get((onset, -pitch), -1):
            longest[onset, -pitch] = duration
    return [(onset, -fall, duration) for (onset, fall), duration in sorted(longest.items())]


def merge(parts: Sequence[Part], program: int) -> Part:
    bars = [pool(event for bar in bars for event in bar) for bars in zip(*(part.bars for part in parts))]
    return Part(program, bars, any(part.melody for part in parts))


def sounding(parts: Iterable[Part], b: int) -> list[Part]:
    """The parts that play in bar b, highest mean pitch first."""
    playing = [part for part in parts if part.bars[b]]
    return sorted(playing, key=lambda part: -sum(event[1] for event in part.bars[b]) / len(part.bars[b]))


def attacks(bar: Iterable[Event]) -> list[list[Event]]:
    """The events that start together, each group from the top down."""
    return [list(group) for _, group in groupby(bar, key=lambda event: event[0])]


def one_at_a_time(bar: Sequence[Event]) -> list[Event]:
    """Single notes, each ended by the next."""
    return [(o, p, min(d, after[0] - o)) for (o, p, d), after in zip(bar, bar[1:])] + list(bar[-1:])


def line(part: Part, rank: int, low: int = 0, high: int = 127) -> Part:
    """The rank-th voice from the top (-1: the bottom) among the pitches low..high, as a single line."""
    bars = [attacks(event for event in bar if low <= event[1] <= high) for bar in part.bars]
    return replace(part, bars=[one_at_a_time([chord[rank] for chord in bar if len(chord) > rank]) for bar in bars])


def without(part: Part, taken: Part) -> Part:
    gone = [{event[:2] for event in bar} for bar in taken.bars]
    return replace(part, bars=[[event for event in bar if event[:2] not in out] for bar, out in zip(part.bars, gone)])


def fold(pitch: int, span: Span) -> int:
    """The pitch itself, or its nearest octave inside the span."""
    low, high = span
    return low + (pitch - low) % 12 if pitch < low else high - (high - pitch) % 12 if pitch > high else pitch
