"""The riff or hook by which a song is known."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from arrange_cli.analysis.form import Section
from arrange_cli.analysis.melody.tune import LeadLine
from arrange_cli.music.metre import EIGHTH, QUARTER
from arrange_cli.music.passage import Layer, Passage, is_pitched, line
from arrange_cli.music.song import Song

LENGTHS = (1, 2, 4)  # bars
MEMORABLE = 4.7  # the merit from which a figure is a riff
FEWEST_NOTES, FEWEST_CLASSES = 5, 3


class Riff(NamedTuple):
    track: int  # an index of the song's tracks
    bars: range  # the passage's, where it is first heard
    starts: list[int]  # the bar at which each of its statements starts, that one included
    line: Layer  # those bars alone, a note at a time


def find_riff(song: Song, passage: Passage, tune: Layer | None, sections: Sequence[Section]) -> Riff | None:
    """The most memorable figure that an instrument repeats where nobody sings. Only a pop song has one."""
    if not isinstance(tune, LeadLine) or not tune.is_pop:
        return None
    exposed = [not (section.sung and tune.sung) for section in sections for _ in section.bars]
    places = [b - section.first for section in sections for b in section.bars]
    tracks = [k for k, track in enumerate(song.tracks) if is_pitched(track.program)]
    best, riff = MEMORABLE, None
    for track, layer in zip(tracks, passage.layers):
        top = line(layer, 0)
        for bars, starts in _repeated(top):
            if not any(exposed[b] for b in starts):
                continue
            merit = _shape(passage, top, bars) + _prominence(passage, top, tune, bars)
            merit += _insistence(bars, starts, exposed, places)
            if merit > best:
                best, riff = merit, Riff(track, bars, starts, top.cut(bars.start, bars.stop))
    return riff


def _repeated(top: Layer) -> Iterator[tuple[range, list[int]]]:
    """Each figure that is played three times or more: its first bars, and where each statement starts."""
    bars = [tuple(event[1] for event in bar) for bar in top.bars]  # a player's timing may differ each time
    for length in LENGTHS:
        found: dict[tuple[tuple[int, ...], ...], list[int]] = defaultdict(list)
        for b in range(len(bars) - length + 1):
            figure = tuple(bars[b : b + length])
            is_whole = figure[0] and figure[: length // 2] != figure[length // 2 :]
            if is_whole and (not found[figure] or found[figure][-1] + length <= b):
                found[figure].append(b)
        for figure, starts in found.items():
            classes = [pitch % 12 for bar in figure for pitch in bar] if len(starts) >= 3 else []
            if len(classes) >= FEWEST_NOTES and len(set(classes)) >= FEWEST_CLASSES:
                yield range(starts[0], starts[0] + length), starts


def _shape(passage: Passage, top: Layer, bars: range) -> float:
    """A riff moves, partly by step, in a rhythm of its own. Broken chords run evenly, and a bass line sits on roots."""
    ticks = passage.edges[bars.stop] - passage.edges[bars.start]
    onsets, pitches = zip(*((passage.edges[b] + onset, pitch) for b in bars for onset, pitch, _ in top.bars[b]))
    moves = [after - pitch for pitch, after in pairwise(pitches) if (after - pitch) % 12]
    waits = [after - onset for onset, after in pairwise([*onsets, onsets[0] + ticks])]
    is_even = max(Counter(waits).values()) >= 0.85 * len(waits)
    is_syncopated = any(0 < (passage.edges[bars.start] - onset) % QUARTER < wait for onset, wait in zip(onsets, waits))
    return (
        1.5 * min(1, len(moves) * QUARTER / ticks / 0.8)
        + min(0.6, sum(abs(move) <= 2 for move in moves) / len(moves))
        + 0.5 * (not is_even)
        + 0.3 * is_syncopated
        - 0.5 * (ticks / len(waits) < 0.6 * EIGHTH)
    )


def _prominence(passage: Passage, top: Layer, tune: Layer, bars: range) -> float:
    """It comes early, where it leads or few others play."""
    players = sum(bool(layer.bars[b]) for layer in passage.layers for b in bars) / len(bars)
    notes, lead = ({(b, *event[:2]) for b in bars for event in layer.bars[b]} for layer in (top, tune))
    return 0.6 * len(notes & lead) / len(notes) + 0.8 / players - 0.01 * min(bars.start, 32)


def _insistence(bars: range, starts: Sequence[int], exposed: Sequence[bool], places: Sequence[int]) -> float:
    """It is heard before anyone sings, often, twice running, and in step with its sections."""
    return (
        0.7 * all(exposed[: bars.stop])
        + 0.8 * min(1, len(bars) * sum(exposed[b] for b in starts) / 16)
        + 0.5 * min(1, len(bars) * len(starts) / 32)
        + 0.5 * (starts[1] == bars.stop)
        + 0.3 * sum(places[b] % len(bars) == 0 for b in starts) / len(starts)
    )
