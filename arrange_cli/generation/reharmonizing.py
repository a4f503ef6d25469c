"""A song with the chords that a plan gives it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.analysis.chords import block_chords
from arrange_cli.music.instruments import BASSES
from arrange_cli.music.passage import GridNote, Layer, pool
from arrange_cli.music.ticks import PAD, pitch_by_tick
from arrange_cli.planning.chart import ChordEdit, with_edits

_ABOVE_BASS = 48  # a block chord's bass lies under this, and its other notes over


def reharmonized(analysis: Analysis, edits: Sequence[ChordEdit]) -> Analysis:
    """The accompaniment keeps its rhythm. Each note moves to the nearest of the new chord, which is also held."""
    passage = analysis.passage
    bass = pitch_by_tick(analysis.bass, passage.edges[-1] + PAD)

    def moved(note: GridNote, edit: ChordEdit, is_bass: bool) -> Iterator[GridNote]:
        end = note.onset + note.duration
        if end <= edit.start or note.onset >= edit.end:
            yield note
            return
        start, stop = max(note.onset, edit.start), min(end, edit.end)
        if note.onset < start:
            yield note._replace(duration=start - note.onset)
        if edit.chord:
            tones = [edit.chord.bass] if is_bass or note.pitch <= bass[start] else edit.chord.tones
            step = min(((tone - note.pitch + 6) % 12 - 6 for tone in tones), key=abs)
            yield GridNote(start, note.pitch + step if 0 <= note.pitch + step < 128 else note.pitch, stop - start)
        if stop < end:
            yield note._replace(onset=stop, duration=end - stop)

    def edited(layer: Layer) -> Layer:
        notes = passage.notes_of(layer)
        for edit in edits:
            notes = [piece for note in notes for piece in moved(note, edit, layer.program in BASSES)]
        return replace(layer, bars=list(map(pool, passage.in_bars(layer.program, notes).bars)))

    held = block_chords(passage, with_edits([], edits))
    for start, bar in zip(passage.edges, held.bars):
        bar[:] = [
            (onset, pitch, length) for onset, pitch, length in bar if pitch >= _ABOVE_BASS or not bass[start + onset]
        ]
    rest, voices = [*map(edited, analysis.rest), held], [*analysis.voices[:1], *map(edited, analysis.voices[1:])]
    return replace(analysis, rest=rest, voices=voices, chords=with_edits(analysis.chords, edits))
