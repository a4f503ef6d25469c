"""An arranger's sketch of one section: its tune, its bass and its harmony, tick by tick from its first bar line."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arrange_cli.generation.lines import Lead, Lines
from arrange_cli.generation.material import Material
from arrange_cli.music.keys import scale
from arrange_cli.music.metre import EIGHTH, QUARTER, SIXTEENTH
from arrange_cli.music.passage import LONGEST_NOTE, GridNote, Passage
from arrange_cli.music.song import Chord
from arrange_cli.music.ticks import PAD, flagged, pitch_by_tick
from arrange_cli.planning.casting import best_bass, best_lead, inner_voice
from arrange_cli.planning.designs import Design
from arrange_cli.planning.options import Options
from arrange_cli.planning.players import Player
from arrange_cli.rhythm.bar_tempos import BarTempos

# How badly a pitch class fits. Under CHORD_TONE it is one that the song has in its chord.
CHORD_TONE, PASSING_TONE = 0.5, 1.0
THIRD = -1.0
_TONES = (0.0, THIRD, 0.2, -0.3)  # root, third, fifth, any other
_PASSING, _NEARBY, _FOREIGN = 0.8, 3.0, 7.0  # outside the chord: sounding, heard within a beat, or neither
_TONE_NEARBY, _TONE_UNHEARD = 0.6, 3.5  # added for a chord tone that is not sounding
_USUAL_CREATIVITY, _DARING = 0.3, 0.2  # from the first up to 1, a foreign note in the key comes to cost this share

_TOGETHER = 2  # ticks within which a note is heard with the tune's
_CHORD_TAKES = 1.2  # of the least time between an inner line's notes, for a tune note to carry a chord
_LONG_NOTE = 3 * QUARTER


@dataclass
class Sketch:
    start: int  # in the song
    tempos: BarTempos
    chords: list[Chord]
    lead: Player | None
    bassist: Player | None
    # By player. These begin with any note that is tied over from the bar before, whose onset is under 0.
    tunes: dict[Player, list[GridNote]]
    basses: dict[Player, list[GridNote]]
    voices: dict[Player, list[GridNote]]  # the inner ones
    bass_notes: dict[int, GridNote]  # the bassist's, by onset
    upbeat: int  # where the tune's upbeat to the next section starts
    last_chord: int  # where the song's accompaniment strikes for the last time, and for how long
    last_length: int
    # A row for each tick.
    fit: np.ndarray  # (ticks, 12): how badly each pitch class fits the harmony
    classes: np.ndarray  # (ticks, 12): the pitch classes that sound in the source, tune and all
    changes: np.ndarray  # a chord starts here
    alive: np.ndarray  # the source's accompaniment is playing
    struck: np.ndarray  # it has an attack here
    grid: np.ndarray  # a note may start or end here
    syllables: np.ndarray  # the tune has an attack here
    tune: np.ndarray  # the placed tune's pitch, or 0
    chordable: np.ndarray  # a hand that has the tune can add a chord: with a tune note, or in a long one
    ceiling: np.ndarray  # the tune, carried across short rests, or 128
    bass: np.ndarray  # the placed bass's pitch, or 0
    floor: np.ndarray  # the same, carried across short rests

    @property
    def passage(self) -> Passage:
        return self.tempos.passage

    @property
    def end(self) -> int:
        return self.passage.edges[-1]

    def from_bar(self, b: int) -> Sketch:
        """With its arrays starting at that bar of the section."""
        ticks = slice(self.passage.edges[b], self.passage.edges[b + 1] + PAD)
        arrays: dict[str, Any] = {k: rows[ticks] for k, rows in vars(self).items() if isinstance(rows, np.ndarray)}
        return replace(self, **arrays)


def excerpt(notes: Sequence[GridNote], start: int, end: int) -> list[GridNote]:
    """The notes that sound between those ticks, timed from the first."""
    first, stop = (bisect_left(notes, tick, key=lambda note: note.onset) for tick in (start - LONGEST_NOTE, end))
    return [n._replace(onset=n.onset - start) for n in notes[first:stop] if n.onset + n.duration > start]


def sketch_section(material: Material, lines: Lines, design: Design, options: Options) -> Sketch:
    analysis, edges = material.analysis, material.passage.edges
    start, end = edges[design.bars.start], edges[design.bars.stop]
    count, rows = end - start + PAD, slice(start, end + PAD)
    tempos = analysis.tempos.cut(design.bars.start, design.bars.stop)

    leads = {p: Lead(p, job.register, job.follows_a_voice) for p, job in design.assignments if job.has_melody}
    lead = (next(iter(leads)) if options.as_ordered else best_lead(list(leads))) if leads else None
    leading = leads[lead] if lead else None
    upbeat = lines.phrasing.upbeat(design.bars.stop) if design.upbeat else end
    tunes = {player: excerpt(lines.tune(each), start, upbeat) for player, each in leads.items()}
    heard = excerpt(lines.tune(leading), start, upbeat if design.upbeat else end + PAD)
    if design.upbeat:
        handed = excerpt(lines.tune(leads.get(design.upbeat, Lead(design.upbeat, "middle"))), start, end + PAD)
        handed = [note for note in handed if note.onset >= upbeat - start]
        heard += handed
        tunes[design.upbeat] = tunes.get(design.upbeat, []) + [note for note in handed if note.onset < end - start]

    inner = [(player, job) for player, job in design.assignments if job.role == "harmony" and job.follows_a_voice]
    inner.sort(key=lambda each: 0 if options.as_ordered else -each[0].instrument.centre)
    voices = {
        player: excerpt(lines.voice(player, job.register, inner_voice(k, len(inner), len(analysis.voices))), start, end)
        for k, (player, job) in enumerate(inner)
    }

    low = {player: job for player, job in design.assignments if job.has_bass}
    bassist = best_bass(list(low)) if low else None
    basses = {
        player: excerpt(
            lines.bass(player, job.texture, job.register, leading, design.half_time, player != bassist), start, end
        )
        for player, job in low.items()
    }
    bass = basses[bassist] if bassist else excerpt(analysis.bass, start, end) if material.keeps_bass else []

    first = bisect_right(analysis.chords, start, key=lambda chord: chord.onset + chord.duration)
    stop = bisect_left(analysis.chords, end, key=lambda chord: chord.onset)
    chords = [_within(chord, start, end) for chord in analysis.chords[first:stop]]
    changes = flagged((chord.onset for chord in chords), count)
    return Sketch(
        start=start,
        tempos=tempos,
        chords=chords,
        lead=lead,
        bassist=bassist,
        tunes=tunes,
        basses=basses,
        voices=voices,
        bass_notes={note.onset: note for note in bass if note.onset >= 0},
        upbeat=upbeat - start,
        last_chord=analysis.last_chord - start,
        last_length=analysis.last_release - analysis.last_chord,
        fit=_fit(chords, material.accompanying[rows], material.nearby[rows], design, options.creativity),
        classes=material.classes[rows],
        changes=changes,
        alive=material.alive[rows],
        struck=material.attacks[rows] > 0,
        grid=material.grid[rows],
        syllables=flagged((note.onset for note in heard), count),
        tune=pitch_by_tick(heard, count),
        chordable=_chordable(heard, changes, tempos, options),
        ceiling=_ceiling(heard, count),
        bass=pitch_by_tick(bass, count),
        floor=pitch_by_tick(bass, count, before=EIGHTH, after=QUARTER + SIXTEENTH),
    )


def _within(chord: Chord, start: int, end: int) -> Chord:
    onset = max(chord.onset, start)
    return chord._replace(onset=onset - start, duration=min(chord.onset + chord.duration, end) - onset)


def _fit(chords: list[Chord], now: np.ndarray, near: np.ndarray, design: Design, creativity: float) -> np.ndarray:
    """Chord tones that the source has are free. Its passing notes cost a little, and notes that it lacks a lot."""
    in_key = np.isin(np.arange(12), list(scale(design.key)))
    caution = np.where(in_key, np.interp(creativity, (_USUAL_CREATIVITY, 1), (1, _DARING)), 1)
    fit = np.where(now, _PASSING, np.where(near, _NEARBY, _FOREIGN) * caution).astype(np.float32)
    for chord in chords:
        ticks = slice(chord.onset, chord.onset + chord.duration)
        for k, tone in enumerate(chord.tones):
            unheard = np.where(near[ticks, tone], _TONE_NEARBY, _TONE_UNHEARD * caution[tone])
            fit[ticks, tone] = _TONES[min(k, len(_TONES) - 1)] + np.where(now[ticks, tone], 0, unheard)
    return fit


def _ceiling(tune: list[GridNote], count: int) -> np.ndarray:
    ceiling = pitch_by_tick(tune, count, before=QUARTER, after=QUARTER)
    ceiling[ceiling == 0] = 128
    for note in tune:
        near = slice(max(0, note.onset - _TOGETHER), max(0, note.onset + _TOGETHER + 1))
        ceiling[near] = np.minimum(ceiling[near], note.pitch)
    return ceiling


def _chordable(tune: list[GridNote], changes: np.ndarray, tempos: BarTempos, options: Options) -> np.ndarray:
    chordable, skill = changes.copy(), options.skill
    for note in (note for note in tune if note.onset >= 0):
        weighty = note.duration >= QUARTER or tempos.passage.on_beat(note.onset) or skill.pace > 0
        if weighty and note.duration >= tempos.ticks(_CHORD_TAKES * skill.line_gap, note.onset):
            chordable[note.onset : note.onset + (note.duration if note.duration >= _LONG_NOTE else 1)] = True
    return chordable
