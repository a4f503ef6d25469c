"""What a score prints besides the notes: key signatures, rehearsal marks and words."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from arrange_cli.arranging.analysis import Analysis
from arrange_cli.music.keys import class_weights, scale
from arrange_cli.music.song import QUARTER, Chord, Key, Lyric, Mark, Note, Song
from arrange_cli.music.steady import steadiest

SIGNATURES = range(-6, 6)
CHANGE_COST = 2.0  # in bars' worth of notes that need an accidental


def _bar_line(song: Song, tick: int) -> int:
    return song.bars[bisect_right(song.bars, tick, key=lambda bar: bar.start) - 1].start


def key_signatures(song: Song, analysis: Analysis) -> list[Key]:
    """A score's own signatures. Many MIDI files state none, or C major for anything, so there the notes decide."""
    if any(key.fifths for key in song.keys):
        ends = [key.onset for key in song.keys[1:]] + [song.bars[-1].end]
        notes = [note for part in analysis.passage.parts for note in analysis.passage.notes_of(part)]
        scales = [scale(key) for key in song.keys]
        stated = sum(note.pitch % 12 in scales[min(bisect_right(ends, note.onset), len(ends) - 1)] for note in notes)
        heard = scale(analysis.key)
        if stated >= 0.9 * sum(note.pitch % 12 in heard for note in notes):
            return [song.keys[0]._replace(onset=0), *song.keys[1:]]

    passage, home = analysis.passage, analysis.key
    scales_by_signature = np.array([[pc in scale(Key(0, fifths)) for pc in range(12)] for fifths in SIGNATURES])
    at_home = np.array([(fifths - home.fifths) % 12 == 0 for fifths in SIGNATURES])
    costs = []
    for section in analysis.sections:
        weights = class_weights(Note(*e) for part in passage.parts for b in section.bars for e in part.bars[b])
        costs.append(-len(section.bars) * (scales_by_signature @ weights / max(weights.sum(), 1) + 0.04 * at_home))
    keys: list[Key] = []
    for section, k in zip(analysis.sections, steadiest(np.array(costs), CHANGE_COST)):
        fifths = home.fifths if at_home[k] else SIGNATURES[k]
        if not keys or keys[-1].fifths != fifths:
            keys.append(Key(_bar_line(song, passage.edges[section.first]), fifths, home.minor))
    return keys


def rehearsal_marks(song: Song, analysis: Analysis) -> list[Mark]:
    """The file's own markers where they name the sections, and otherwise letters."""
    passage, sections = analysis.passage, analysis.sections
    named = {passage.bar_at(mark.onset + QUARTER): mark.text for mark in song.marks}
    if len(named) > 1 and named.keys() <= {0, 1, *(section.first for section in sections)}:
        return [Mark(_bar_line(song, passage.edges[b]), text) for b, text in named.items()]
    starts = dict.fromkeys(_bar_line(song, passage.edges[section.first]) for section in sections[1:])
    return [Mark(start, chr(ord("A") + k % 26) + str(k // 26 + 1) * (k >= 26)) for k, start in enumerate(starts)]


def chord_symbols(analysis: Analysis) -> list[Chord]:
    """A triad over a bass a third below it is a seventh chord on that bass."""

    def named(chord: Chord) -> Chord:
        over_bass = tuple(sorted({0, *((tone - chord.bass) % 12 for tone in chord.tones)}))
        seventh = len(chord.intervals) == 3 and over_bass in (
            (0, 3, 7, 10),
            (0, 4, 7, 10),
            (0, 4, 7, 11),
            (0, 3, 6, 10),
        )
        return chord._replace(root=chord.bass, intervals=over_bass) if seventh else chord

    return [named(chord) for chord in analysis.chords]


def sung_words(lyrics: Sequence[Lyric], tune: Sequence[Note]) -> list[Lyric]:
    """Each syllable on the note that starts with it, or within an eighth of it."""
    onsets, words = np.array([note.onset for note in tune]), dict[int, Lyric]()
    for lyric in lyrics if tune else ():
        onset = int(onsets[np.abs(onsets - lyric.onset).argmin()])
        if abs(onset - lyric.onset) <= QUARTER // 2:
            before = words.get(onset)
            text = before.text + " " * (not before.continues) + lyric.text if before else lyric.text
            words[onset] = Lyric(onset, text, lyric.continues)
    return list(words.values())
