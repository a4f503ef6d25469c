"""The bass: finding it in the source, and making it a line that its player can play."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Sequence
from statistics import median

import numpy as np

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.finishing.lengths import as_one_voice
from arrange_cli.generation.scene import PAD, pitch_by_tick
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.octaves import OCTAVES, place
from arrange_cli.music.passage import GridNote, Passage
from arrange_cli.planning.casting import Player
from arrange_cli.planning.options import Skill


def _slowed(line: Sequence[GridNote], analysis: Analysis, gap: float, repeat_gap: float) -> list[GridNote]:
    """Drop notes until all are `gap` seconds apart, and repeats `repeat_gap`. Strong beats and low notes stay."""
    passage = analysis.passage
    bars = [passage.bar_at(note.onset) for note in line]

    def weakness(k: int) -> tuple[bool, bool, bool, int]:
        onset, metre = line[k].onset - passage.edges[bars[k]], passage.metres[bars[k]]
        return onset > 0, onset % metre.beat > 0 and line[k].duration < QUARTER, onset % 6 > 0, line[k].pitch

    kept: list[GridNote] = []
    for k in sorted(range(len(line)), key=weakness):
        at = bisect_left(kept, line[k])
        near = kept[max(0, at - 1) : at + 1]
        least = [analysis.ticks(repeat_gap if other.pitch == line[k].pitch else gap, bars[k]) for other in near]
        if all(abs(other.onset - line[k].onset) >= ticks for other, ticks in zip(near, least)):
            insort(kept, line[k])
    # A note takes over the time of those that were dropped after it.
    index, result = {note.onset: k for k, note in enumerate(line)}, []
    for note, stop in zip(kept, [index[note.onset] for note in kept[1:]] + [len(line)]):
        result.append(note._replace(duration=line[stop - 1].onset + line[stop - 1].duration - note.onset))
    return result


def _repeated_at_bar_lines(notes: list[GridNote], passage: Passage, halves: bool) -> list[GridNote]:
    """A long note is struck again at each bar line, unless it only anticipates it, and with `halves` in mid-bar."""
    result = []
    for note in notes:
        onset, end = note.onset, note.onset + note.duration
        for b in range(passage.bar_at(onset), passage.bar_at(end - 1) + 1):
            start, metre = passage.edges[b], passage.metres[b]
            even = halves and metre.length >= 36 and metre.length % (2 * metre.beat) == 0
            for cut in (start, start + metre.length // 2)[: 1 + even]:
                if onset + QUARTER <= cut <= end - QUARTER:
                    result.append(note._replace(onset=onset, duration=cut - onset))
                    onset = cut
        result.append(note._replace(onset=onset, duration=end - onset))
    return result


def _with_oom_pah(bass: list[GridNote], analysis: Analysis) -> list[GridNote]:
    """Where the source answers a lone bass note with chords on the next beat, the left hand lets go to play them."""
    passage, struck = (
        analysis.passage,
        Counter(n.onset for layer in analysis.rest for n in analysis.passage.notes_of(layer) if n.pitch > 52),
    )
    result = []
    for note in bass:
        b = passage.bar_at(note.onset)
        beat = passage.metres[b].beat
        answered = not struck[note.onset] and struck[note.onset + beat] > 1 and beat >= analysis.ticks(0.28, b)
        result.append(
            note._replace(duration=min(beat, note.duration)) if answered and passage.on_beat(note.onset) else note
        )
    return result


def _ended(bass: list[GridNote], last_chord: int, end: int) -> list[GridNote]:
    """The bass stops moving at the last chord, and holds it."""
    before = [note for note in bass if note.onset < last_chord]
    final = [note for note in bass if note.onset + note.duration > last_chord]
    pitch = min((note.pitch for note in final if note.onset >= last_chord), default=final[0].pitch if final else 0)
    return [*before, GridNote(last_chord, pitch, end - last_chord)] if final else bass


def placed_bass(
    analysis: Analysis, notes: list[GridNote], player: Player, tune: list[GridNote], lift: int = 0
) -> list[GridNote]:
    """Low in the instrument's easy range, and clear of the tune."""
    low, high = (37, 60) if player.keyboard else player.instrument.comfort
    ceiling = pitch_by_tick(tune, analysis.passage.edges[-1] + PAD)
    tops = [min(filter(None, ceiling[note.onset : note.onset + note.duration].tolist()), default=128) for note in notes]
    pitches = np.array([note.pitch for note in notes], int)[:, None] + OCTAVES
    crowding = np.clip(pitches + 7 - np.array(tops)[:, None], 0, 8) * (
        0.8 if low + 12 < min(tops, default=0) + 6 else 0.3
    )
    if notes and median(tops) > low + 19:  # else the tune is itself low, by request
        crowding += 70 * (pitches >= np.array(tops)[:, None])  # more than leaving the phrase's octave for one note
    span = (max(player.span[0], 33 if player.keyboard else 28), player.span[1])
    aim = low + lift + 9
    return place(notes, span, (low, min(high, low + 24)), aim, analysis.section_starts, crowding + 0.012 * abs(OCTAVES))


def _with_the_words(bass: list[GridNote], tune: list[GridNote], analysis: Analysis) -> list[GridNote]:
    """A singer takes each chord's bass note in the rhythm of the tune, and between phrases the plain bass."""
    ticks = analysis.passage.edges[-1] + PAD
    pitches, changes = pitch_by_tick(bass, ticks, 2 * QUARTER, 2 * QUARTER), [chord.onset for chord in analysis.chords]
    sung, phrased = pitch_by_tick(tune, ticks), pitch_by_tick(tune, ticks, QUARTER, QUARTER)
    lengths = {chord.onset: chord.duration for chord in analysis.chords if not phrased[chord.onset]}
    lengths |= {at: int(np.argmin([*(sung[at : at + 48] == sung[at]), False])) for at in changes if sung[at]}
    lengths |= {note.onset: note.duration for note in tune}
    notes = []
    for onset in sorted(lengths):
        if pitches[onset]:
            pitch = pitches[changes[max(0, bisect_right(changes, onset) - 1)]] or pitches[onset]
            notes.append(GridNote(onset, int(pitch), lengths[onset]))
    return notes


def playable_bass(
    bass: list[GridNote], tune: list[GridNote], analysis: Analysis, player: Player, skill: Skill, figured: bool
) -> list[GridNote]:
    """The source's bass at a pace for the player, ending on the last chord, still at its own pitches."""
    passage = analysis.passage
    if player.instrument.family == "voice" and analysis.has_words and analysis.chords:
        return as_one_voice(_with_the_words(bass, tune, analysis), passage)
    bass = as_one_voice(_slowed(bass, analysis, skill.quick_gap, skill.line_gap), passage)
    bass = _repeated_at_bar_lines(bass, passage, figured and skill.pace >= 0)
    bass = _with_oom_pah(bass, analysis) if player.keyboard else bass
    return as_one_voice(_ended(bass, analysis.last_chord, analysis.last_release), passage)
