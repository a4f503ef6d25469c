"""What the planners need to know of a song: its key, tune, harmony, form and dynamics."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

import numpy as np

from arrange_cli.analysis.chords import block_chords, recognize
from arrange_cli.analysis.form import Section, find_sections
from arrange_cli.analysis.harmonizing import harmonize
from arrange_cli.analysis.keys import find_keys, song_key
from arrange_cli.analysis.melody.finder import split_tune
from arrange_cli.errors import ArrangeError
from arrange_cli.music.keys import normalizing_shift
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import (
    LONGEST_BAR,
    LONGEST_NOTE,
    Layer,
    Passage,
    attacks,
    in_order,
    is_pitched,
    passage_of,
    pool,
)
from arrange_cli.music.song import Chord, FeelName, Key, Note, Song, Time, Track
from arrange_cli.rhythm.feel import feel_of

LONGEST_HOLD = 64 * QUARTER


@dataclass
class Analysis:
    passage: Passage  # in the song's own key
    key: Key
    keys: list[Key]
    tune: Layer | None
    rest: list[Layer]  # the accompaniment; block chords where the source has none
    chords: list[Chord]
    sections: list[Section]
    feels: list[FeelName]  # of the sections
    loudness: np.ndarray  # a velocity for each bar
    tick_seconds: np.ndarray  # a tick's length in each bar
    has_words: bool

    @property
    def everyone(self) -> list[Layer]:
        return [*self.rest, *filter(None, [self.tune])]

    @property
    def section_starts(self) -> list[int]:
        return [self.passage.edges[section.first] for section in self.sections]

    @property
    def shift(self) -> int:
        return normalizing_shift(self.key)

    @cached_property
    def last_chord(self) -> int:
        """Where an ending strikes for the last time: on the last bar's last chord, or on a long one struck after it."""
        passage = self.passage
        b = max((b for layer in self.rest for b, bar in enumerate(layer.bars) if bar), default=0)
        chords = attacks(pool(event for layer in self.rest for event in layer.bars[b]))
        onsets = [passage.edges[b] + chord[0][0] for chord in chords] or [0]
        if chords and min(event[2] for event in chords[-1]) >= 2 * QUARTER and len(chords[-1]) > 1:
            return onsets[-1]
        change = max((chord.onset for chord in self.chords if chord.onset <= onsets[-1]), default=0)
        return next(onset for onset in onsets if onset >= change)

    @cached_property
    def last_release(self) -> int:
        """That chord is held to the end of its bar, or for as long as the source holds it."""
        b = self.passage.bar_at(self.last_chord)
        ends = [self.passage.edges[b] + o + d for layer in self.rest for o, _, d in layer.bars[b]]
        return min(max([self.passage.edges[b + 1], *ends]), self.last_chord + LONGEST_NOTE, self.passage.edges[-1])

    def ticks(self, seconds: float, b: int) -> int:
        """The fewest ticks in bar b that last that long."""
        return max(1, int(np.ceil(seconds / self.tick_seconds[b])))


def bar_loudness(song: Song, passage: Passage) -> np.ndarray:
    """Mean velocity, with swells and fades. A track's steady volume is only its place in the mix, and is ignored."""
    onsets, levels = [], []
    for track in song.tracks:
        if is_pitched(track.program) and track.notes:
            usual = max(median(note.gain for note in track.notes), 0.05)
            onsets += [float(note.onset) for note in track.notes]
            levels += [note.velocity * min(1.5, note.gain / usual) ** 0.7 for note in track.notes]
    bars = np.searchsorted(passage.edges[:-1], onsets, "right") - 1
    heard = np.unique(bars)
    means = np.bincount(bars, levels)[heard] / np.bincount(bars)[heard]
    return np.interp(np.arange(len(passage.metres)), heard, means)


def _tick_seconds(song: Song, passage: Passage) -> np.ndarray:
    onsets, rates = zip((0, song.bpm), *song.tempos)
    middles = (np.array(passage.edges[:-1]) + passage.edges[1:]) / 2
    return 60 / QUARTER / np.array(rates)[np.searchsorted(onsets, middles, "right") - 1].clip(20, 400)


def _with_long_notes_restruck(song: Song) -> Song:
    """A note too long for the model's tokens is struck again at a bar line, for as long as a note can be meant."""
    lines = [bar.start for bar in song.bars]

    def pieces(note: Note) -> Iterator[Note]:
        onset, end = note.onset, note.onset + min(note.duration, LONGEST_HOLD)
        while end - onset > LONGEST_NOTE:
            cut: Time = lines[bisect_right(lines, onset + LONGEST_NOTE) - 1]
            cut = cut if cut > onset else onset + LONGEST_BAR
            yield note._replace(onset=onset, duration=cut - onset)
            onset = cut
        if onset == note.onset or end - onset > QUARTER:
            yield note._replace(onset=onset, duration=end - onset)

    def whole(track: Track) -> Track:
        if track.drums or all(note.duration <= LONGEST_NOTE for note in track.notes):
            return track
        return replace(track, notes=in_order({n[:2]: n for note in track.notes for n in pieces(note)}.values()))

    return replace(song, tracks=[whole(track) for track in song.tracks])


def analyze(song: Song, melody: int | None = None) -> Analysis:
    song = _with_long_notes_restruck(song)
    passage = passage_of(song)
    if not any(layer.pitches for layer in passage.layers):
        raise ArrangeError("the song has only drums or sound effects, and no pitched notes to arrange")
    keys = find_keys(song, passage)
    tune, rest = split_tune(song, passage, melody)
    chords = song.chords
    if tune and sum(len(layer.pitches) for layer in rest) < 0.1 * len(tune.pitches):
        chords = chords or harmonize(passage, tune, keys)
        rest = [block_chords(passage, chords)]
    chords = chords or recognize(passage, rest, tune, keys)
    loudness = bar_loudness(song, passage)
    sections = find_sections(song, passage, tune, rest, loudness, keys)
    feels = [feel_of(song, passage.edges[section.first], passage.edges[section.stop]) for section in sections]
    return Analysis(
        passage,
        song_key(song),
        keys,
        tune,
        rest,
        chords,
        sections,
        feels,
        loudness,
        _tick_seconds(song, passage),
        bool(song.lyrics and tune),
    )
