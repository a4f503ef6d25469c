"""What the planners need to know of a song: its key, tune, harmony, form and dynamics."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from arrange_cli.analysis.bass import find_bass
from arrange_cli.analysis.chords import block_chords, recognize
from arrange_cli.analysis.form import Section, find_sections
from arrange_cli.analysis.harmonizing import harmonize
from arrange_cli.analysis.keys import find_keys
from arrange_cli.analysis.loudness import bar_levels, bar_loudness
from arrange_cli.analysis.melody.finder import split_tune
from arrange_cli.analysis.piano_roll import roll
from arrange_cli.analysis.source_notes import SourceNotes
from arrange_cli.analysis.voices import find_voices
from arrange_cli.errors import ArrangeError
from arrange_cli.music.keys import key_at
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import (
    LONGEST_BAR,
    LONGEST_NOTE,
    GridNote,
    Layer,
    Passage,
    attacks,
    in_order,
    passage_of,
    pool,
)
from arrange_cli.music.song import Chord, FeelName, Key, Note, Song, Time, Track
from arrange_cli.rhythm.bar_tempos import BarTempos
from arrange_cli.rhythm.feel import feel_of
from arrange_cli.rhythm.lengths import as_one_voice

LONGEST_HOLD = 64 * QUARTER


@dataclass
class Analysis:
    song: Song
    passage: Passage  # in the song's own key
    keys: list[Key]
    tune: Layer | None
    rest: list[Layer]  # the accompaniment; block chords where the source has none
    voices: list[Layer]  # from the top down, where the song is made of real lines
    chords: list[Chord]
    sections: list[Section]
    feels: list[FeelName]  # of the sections
    levels: np.ndarray  # a velocity for each bar

    @property
    def everyone(self) -> list[Layer]:
        return [*self.rest, *filter(None, [self.tune])]

    @property
    def section_starts(self) -> list[int]:
        return [self.passage.edges[section.first] for section in self.sections]

    @property
    def has_words(self) -> bool:
        return bool(self.song.lyrics and self.tune)

    @cached_property
    def tempos(self) -> BarTempos:
        return BarTempos.of(self.song, self.passage)

    @cached_property
    def tune_notes(self) -> list[GridNote]:
        """The tune as one voice, at its own pitches."""
        return as_one_voice(self.passage.notes_of(self.tune), self.passage) if self.tune else []

    @cached_property
    def rolls(self) -> list[np.ndarray]:
        """The piano roll of each layer of the accompaniment."""
        return [roll(self.passage, [layer]) for layer in self.rest]

    @cached_property
    def bass(self) -> list[GridNote]:
        return find_bass(self.passage, self.rest, self.rolls)

    @cached_property
    def source_notes(self) -> SourceNotes:
        return SourceNotes(self.song)

    def key_at(self, tick: int) -> Key:
        return key_at(self.keys, tick)._replace(onset=0)

    def section_around(self, bars: range) -> Section:
        """The one that holds the middle of those bars."""
        return self.sections[self.section_at((bars.start + bars.stop - 1) // 2)]

    def section_at(self, b: int) -> int:
        """The index of the section that holds bar b."""
        return bisect_right(self.sections, b, key=lambda section: section.first) - 1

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
    passage = passage_of(_with_long_notes_restruck(song))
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
    voices, levels = find_voices(passage) or [], bar_levels(loudness, sections)
    return Analysis(song, passage, keys, tune, rest, voices, chords, sections, feels, levels)
