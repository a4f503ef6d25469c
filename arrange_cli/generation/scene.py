"""The song tick by tick, as the decoding rules consult it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.analysis.piano_roll import STEP, chroma, roll
from arrange_cli.music.keys import scale
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import LONGEST_NOTE, GridNote, Layer, Passage
from arrange_cli.planning.options import Options

PAD = LONGEST_NOTE + QUARTER  # ticks past the end, so that the last note can be looked along
THIRD_COST = -1.0
TONE_COSTS = (0.0, THIRD_COST, 0.2, -0.3)  # root, third, fifth, any other


@dataclass
class Scene:
    fit: np.ndarray  # (ticks, 12): what each pitch class costs against the source's harmony
    classes: np.ndarray  # (ticks, 12): the pitch classes that sound in the source, tune and all
    changes: np.ndarray  # a chord starts here
    alive: np.ndarray  # the source's accompaniment is playing
    struck: np.ndarray  # it has an attack here
    grid: np.ndarray  # a note may start or end here
    syllables: np.ndarray  # the tune has an attack here
    tune: np.ndarray  # the placed tune's pitch, or 0
    chordable: np.ndarray  # a hand that has the tune can add a chord: with a tune note, or in a long one
    ceiling: np.ndarray  # the same, carried across short rests, or 128
    bass: np.ndarray  # the placed bass's pitch, or 0
    floor: np.ndarray  # the same, carried across short rests
    bass_notes: dict[int, GridNote]  # by onset
    last_chord: int  # the tick of the accompaniment's last attack
    last_length: int

    def cut(self, start: int, stop: int) -> Scene:
        """The arrays over those ticks."""
        arrays: dict[str, Any] = {k: rows[start:stop] for k, rows in vars(self).items() if isinstance(rows, np.ndarray)}
        return replace(self, **arrays)


def pitch_by_tick(notes: Iterable[GridNote], ticks: int, before: int = 0, after: int = 0) -> np.ndarray:
    """A line's pitch at each tick, or 0. Rests are filled from `after` ticks back, or else `before` ticks ahead."""
    pitches, line = np.zeros(ticks, int), list(notes)
    for note in reversed(line) if before else ():
        pitches[max(0, note.onset - before) : note.onset] = note.pitch
    for note in line:
        pitches[note.onset : note.onset + note.duration + after] = note.pitch
    return pitches


def widened(flags: np.ndarray, back: int, ahead: int) -> np.ndarray:
    """True wherever a flag lies within `back` rows before or `ahead` rows after."""
    sums = np.cumsum(np.pad(flags, [(back + 1, ahead)] + [(0, 0)] * (flags.ndim - 1)), 0, dtype=np.int32)
    return np.asarray(sums[back + ahead + 1 :] > sums[: len(flags)])


def attack_counts(passage: Passage, layers: Iterable[Layer]) -> np.ndarray:
    """How many of the parts strike at each tick."""
    onsets = [at + o for layer in layers for at, bar in zip(passage.edges, layer.bars) for o in {e[0] for e in bar}]
    return np.bincount(np.array(onsets, int), minlength=passage.edges[-1] + PAD)


def beat_grid(passage: Passage, counts: np.ndarray) -> np.ndarray:
    """Sixteenths, or triplets in the beats where the source has them, so that no one plays three against four."""
    place = np.concatenate([np.arange(metre.length) for metre in passage.metres] + [np.arange(PAD)]) % QUARTER
    beat = np.cumsum(place == 0) - 1
    straight, triple, sixths = (
        np.bincount(beat, counts * np.isin(place, ticks)) for ticks in ((3, 6, 9), (4, 8), (2, 10))
    )
    leaning = np.convolve(triple + sixths - straight, np.ones(17))[8:-8]  # for beats with nothing off the beat
    swung = triple + sixths - straight + 0.01 * np.sign(leaning) > 0
    return np.asarray(place % np.where(swung, np.where(sixths > 0, 2, 4), 3)[beat] == 0)


def bridged(flags: np.ndarray, gap: int) -> np.ndarray:
    """True also across gaps of up to that many rows."""
    return ~widened(~widened(flags, gap, 0), 0, gap)


def by_ticks(passage: Passage, rows: ArrayLike) -> np.ndarray:
    """A piano roll's rows, one for each tick."""
    ticks = np.repeat(rows, STEP, 0)[: passage.edges[-1]]
    return np.pad(ticks, [(0, PAD)] + [(0, 0)] * (ticks.ndim - 1))


def _fit(analysis: Analysis, played: np.ndarray, sung: np.ndarray, creativity: float) -> np.ndarray:
    """Chord tones that the source has are free. Its passing notes cost a little, and notes that it lacks a lot."""
    passage = analysis.passage
    now, near = by_ticks(passage, widened(played, 1, 0)), by_ticks(passage, widened(played | sung, 4, 3))
    in_key = np.isin(np.arange(12), list(scale(analysis.key)))
    daring = np.where(in_key, 1 - 0.8 * max(0.0, creativity - 0.3) / 0.7, 1)
    fit = np.where(now, 0.8, np.where(near, 3.0, 7.0) * daring).astype(np.float32)
    for chord in analysis.chords:
        ticks = slice(chord.onset, chord.onset + chord.duration)
        for k, tone in enumerate(chord.tones):
            lacking = np.where(now[ticks, tone], 0, np.where(near[ticks, tone], 0.6, 3.5 * daring[tone]))
            fit[ticks, tone] = TONE_COSTS[min(k, 3)] + lacking
    return fit


def set_scene(
    analysis: Analysis, played: np.ndarray, tune: list[GridNote], bass: list[GridNote], options: Options
) -> Scene:
    """`played` is the accompaniment's piano roll; `tune` and `bass` are already placed."""
    passage, count = analysis.passage, analysis.passage.edges[-1] + PAD
    counts = attack_counts(passage, analysis.rest)
    sounding = by_ticks(passage, played.any(1))
    alive = bridged(sounding, QUARTER) | widened(sounding, 3, 0)  # short rests are no stops
    alive[passage.edges[-1] :] = False
    grid = beat_grid(passage, counts + 2 * attack_counts(passage, [analysis.tune] if analysis.tune else []))
    ceiling = pitch_by_tick(tune, count, before=QUARTER, after=QUARTER)
    ceiling[ceiling == 0] = 128
    changes = np.isin(np.arange(count), [chord.onset for chord in analysis.chords])
    chordable = changes.copy()
    for note in tune:
        b = passage.bar_at(note.onset)
        weighty = note.duration >= QUARTER or passage.on_beat(note.onset)
        if (weighty or options.skill.pace > 0) and note.duration >= analysis.ticks(1.2 * options.skill.line_gap, b):
            chordable[note.onset : note.onset + (note.duration if note.duration >= 3 * QUARTER else 1)] = True
        near = slice(max(0, note.onset - 2), note.onset + 3)  # what is struck a moment from it is heard with it
        ceiling[near] = np.minimum(ceiling[near], note.pitch)
    sung = chroma(roll(passage, [analysis.tune] if analysis.tune else []))
    return Scene(
        fit=_fit(analysis, chroma(played), sung, options.creativity),
        classes=by_ticks(passage, chroma(played) | sung),
        changes=changes,
        alive=alive,
        struck=counts > 0,
        grid=grid,
        syllables=np.isin(np.arange(count), [note.onset for note in tune]),
        tune=pitch_by_tick(tune, count),
        chordable=chordable,
        ceiling=ceiling,
        bass=pitch_by_tick(bass, count),
        floor=pitch_by_tick(bass, count, before=6, after=QUARTER + 3),
        bass_notes={note.onset: note for note in bass},
        last_chord=analysis.last_chord,
        last_length=analysis.last_release - analysis.last_chord,
    )
