"""A section's chords as a line of a chart, such as `D | A/C# | Bm G | Em / / A`, and what a user changed in it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from arrange_cli.errors import ArrangeError
from arrange_cli.music.chord_names import chord_name
from arrange_cli.music.chord_parsing import parse_chord
from arrange_cli.music.song import Bar, Chord, Key, Piece

NO_CHORD, SAME_CHORD = "N.C.", "/"


class ChordEdit(NamedTuple):
    start: int
    end: int
    chord: Chord | None  # with no place in time; None for silence


class Chart:
    """The chords that were heard in a piece."""

    def __init__(self, piece: Piece, chords: Sequence[Chord]) -> None:
        self._piece, self._chords = piece, chords

    def text(self, start: int, end: int, key: Key) -> str:
        """For the bars between those ticks."""
        return " | ".join(_bar_text(self._by_beat(bar, key)) for _, bar in self._bars(start, end))

    def edits(self, text: str, start: int, end: int, key: Key) -> tuple[ChordEdit, ...]:
        """Where the text departs from what was heard."""
        bars, typed = self._bars(start, end), text.strip().strip("|").split("|")
        if len(typed) != len(bars):
            raise ArrangeError(f"the chords fill {len(typed)} bars, and the section has {len(bars)}")
        found = []
        for (number, bar), names in zip(bars, typed):
            try:
                found += _bar_edits(bar, self._by_beat(bar, key), names.split())
            except ArrangeError as error:
                raise ArrangeError(f"bar {number}: {error}") from error
        return tuple(found)

    def _bars(self, start: int, end: int) -> list[tuple[int, Bar]]:
        bars = self._piece.bars
        first, stop = (bisect_left(bars, tick, key=lambda bar: bar.start) for tick in (start, end))
        return list(enumerate(bars[first:stop], first + (0 if self._piece.pickup else 1)))

    def _by_beat(self, bar: Bar, key: Key) -> list[str]:
        """The chord in the middle of each beat."""
        names = []
        for start, end in _beats(bar):
            middle = (start + end - 1) // 2
            k = bisect_right(self._chords, middle, key=lambda chord: chord.onset) - 1
            sounds = k >= 0 and middle < self._chords[k].onset + self._chords[k].duration
            names.append(_name(*self._chords[k][2:], key) if sounds else NO_CHORD)
        return names


@cache
def _name(root: int, intervals: tuple[int, ...], bass: int, key: Key) -> str:
    return chord_name(Chord(0, 0, root, intervals, bass), key)


def _beats(bar: Bar) -> list[tuple[int, int]]:
    return [(start, min(start + bar.metre.beat, bar.end)) for start in range(bar.start, bar.end, bar.metre.beat)]


def _bar_text(by_beat: list[str]) -> str:
    """Chords that share a bar evenly are only listed. Otherwise a slash stands for each further beat."""
    runs = [(name, len(list(run))) for name, run in groupby(by_beat)]
    if len({count for _, count in runs}) == 1:
        return " ".join(name for name, _ in runs)
    return " ".join(" ".join([name, *[SAME_CHORD] * (count - 1)]) for name, count in runs)


def _bar_edits(bar: Bar, heard: list[str], typed: list[str]) -> list[ChordEdit]:
    if not typed or typed[0] == SAME_CHORD:
        raise ArrangeError(f"it must start with a chord, or {NO_CHORD}")
    if len(heard) % len(typed):
        raise ArrangeError(f"{len(typed)} chords cannot share {len(heard)} beats; write / for each further beat")
    names: list[str] = []
    for name in typed:
        names += [names[-1] if name == SAME_CHORD else name] * (len(heard) // len(typed))
    edits: list[ChordEdit] = []
    for (start, end), before, name in zip(_beats(bar), heard, names):
        if name == before or (chord := _parsed(name)) == _parsed(before):
            continue
        joined = edits and (edits[-1].end, edits[-1].chord) == (start, chord)
        edits.append(ChordEdit(edits.pop().start if joined else start, end, chord))
    return edits


def _parsed(name: str) -> Chord | None:
    return None if name.upper().replace(".", "") == "NC" else parse_chord(name)


def with_edits(chords: Iterable[Chord], edits: Iterable[ChordEdit]) -> list[Chord]:
    result = list(chords)
    for start, end, new in edits:
        first = bisect_right(result, start, key=lambda chord: chord.onset + chord.duration)
        stop = bisect_left(result, end, key=lambda chord: chord.onset)
        under = result[first:stop]
        pieces = [
            *((chord, chord.onset, start) for chord in under[:1]),
            (new, start, end),
            *((chord, end, chord.onset + chord.duration) for chord in under[-1:]),
        ]
        result[first:stop] = [chord._replace(onset=a, duration=z - a) for chord, a, z in pieces if chord and a < z]
    return result
