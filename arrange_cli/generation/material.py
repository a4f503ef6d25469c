"""The whole song as the generator consults it: tick by tick, and bar by bar as the model is shown it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from arrange_cli.analysis.accompaniment import bar_depths
from arrange_cli.analysis.analyze import Analysis
from arrange_cli.analysis.chords import block_chords
from arrange_cli.analysis.piano_roll import STEP, chroma, roll
from arrange_cli.music.metre import QUARTER, SIXTEENTH
from arrange_cli.music.passage import Event, GridNote, Layer, Passage, in_order, is_pitched, merge, snapped, without
from arrange_cli.music.song import Track
from arrange_cli.music.ticks import PAD, bridged, widened
from arrange_cli.planning.casting import is_kept
from arrange_cli.remiz.content import contents_of
from arrange_cli.rhythm.swing import SWUNG_GRIDS

_ABOVE_BASS = 48
_USUAL_DEPTH = 80  # the percentile of a song's bars that says how many voices it has
_STRAIGHT, _TRIPLET, _SEXTUPLET = (3, 6, 9), (4, 8), (2, 10)  # the ticks of a quarter that show each
_TUNE_COUNTS = 2  # as many layers, in deciding a beat's division
_NEIGHBOURS = 8  # beats on each side that decide for one with nothing off the beat
_JUST_BEFORE, _AROUND = (1, 0), (4, 3)  # sixteenths back and ahead in which a pitch class counts as heard


class Material:
    """`inner_lines` is how many players have neither the tune nor the bass."""

    def __init__(self, analysis: Analysis, kept: Sequence[Track], inner_lines: int) -> None:
        self.analysis, self.passage, self.rest = analysis, analysis.passage, analysis.rest
        self.kept = [track for track in kept if is_pitched(track.program)]
        self.played = np.any(analysis.rolls or [roll(self.passage, [])], 0)
        if np.percentile(bar_depths(self.passage, self.played), _USUAL_DEPTH) <= min(2, inner_lines):
            # More players than the source has voices: they get the harmony that it implies.
            chords = block_chords(self.passage, analysis.chords)
            implied = Layer(0, [[event for event in bar if event[1] >= _ABOVE_BASS] for bar in chords.bars])
            self.rest, self.played = [*self.rest, implied], self.played | roll(self.passage, [implied])

    def by_ticks(self, rows: ArrayLike) -> np.ndarray:
        """A piano roll's rows, one for each tick."""
        ticks = np.repeat(rows, STEP, 0)[: self.passage.edges[-1]]
        return np.pad(ticks, [(0, PAD)] + [(0, 0)] * (ticks.ndim - 1))

    @cached_property
    def depths(self) -> list[int]:
        return bar_depths(self.passage, self.played)

    @cached_property
    def kept_layers(self) -> list[Layer]:
        return [self.passage.layer_of(track) for track in self.kept]

    @cached_property
    def kept_notes(self) -> list[GridNote]:
        return in_order(note for track in self.kept for note in snapped(track.notes))

    @cached_property
    def keeps_bass(self) -> bool:
        return is_kept(self.analysis.bass, self.kept)

    @cached_property
    def contents(self) -> list[list[Event]]:
        """What the kept tracks play is left out, unless a bar has nothing else."""
        whole = contents_of(self.passage, self.rest)
        if not self.kept:
            return whole
        taken = merge(self.kept_layers, 0)
        left = contents_of(self.passage, [without(layer, taken) for layer in self.rest])
        return [own or spare for own, spare in zip(left, whole)]

    @cached_property
    def _chromas(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the accompaniment, and of the whole song."""
        played = chroma(self.played)
        return played, played | chroma(roll(self.passage, filter(None, [self.analysis.tune])))

    @cached_property
    def classes(self) -> np.ndarray:
        """(ticks, 12): the pitch classes that sound, tune and all."""
        return self.by_ticks(self._chromas[1])

    @cached_property
    def accompanying(self) -> np.ndarray:
        """(ticks, 12): those of the accompaniment."""
        return self.by_ticks(widened(self._chromas[0], *_JUST_BEFORE))

    @cached_property
    def nearby(self) -> np.ndarray:
        """(ticks, 12): those that sound within a beat."""
        return self.by_ticks(widened(self._chromas[1], *_AROUND))

    @cached_property
    def alive(self) -> np.ndarray:
        """Where the accompaniment is playing. Short rests are no stops."""
        sounding = self.by_ticks(self.played.any(1))
        alive = bridged(sounding, QUARTER) | widened(sounding, SIXTEENTH, 0)
        alive[self.passage.edges[-1] :] = False
        return np.asarray(alive)

    @cached_property
    def attacks(self) -> np.ndarray:
        """How many layers of the accompaniment strike at each tick."""
        return attack_counts(self.passage, self.rest)

    @cached_property
    def grid(self) -> np.ndarray:
        """Where a new note may start or end: in the section's feel, and never three against four."""
        passage, analysis = self.passage, self.analysis
        place = np.concatenate([np.arange(metre.length) for metre in passage.metres] + [np.arange(PAD)]) % QUARTER
        beat = np.cumsum(place == 0) - 1
        counts = self.attacks + _TUNE_COUNTS * attack_counts(passage, filter(None, [analysis.tune]))
        counts[analysis.source_notes.between_ticks] = 0
        straight, triplet, sextuplet = (
            np.bincount(beat, counts * np.isin(place, ticks)) for ticks in (_STRAIGHT, _TRIPLET, _SEXTUPLET)
        )
        ternary = triplet + sextuplet - straight
        around = np.convolve(ternary, np.ones(2 * _NEIGHBOURS + 1))[_NEIGHBOURS:-_NEIGHBOURS]
        in_threes = np.where(ternary == 0, around, ternary) > 0
        step = np.where(in_threes, np.where(sextuplet > 0, _SEXTUPLET[0], _TRIPLET[0]), SIXTEENTH)
        step[beat[analysis.source_notes.in_odd_tuplets]] = QUARTER
        grid = place % step[beat] == 0
        for section, feel in zip(analysis.sections, analysis.feels):
            if feel in SWUNG_GRIDS and not passage.metres[section.stop - 1].compound:
                ticks = slice(passage.edges[section.first], passage.edges[section.stop])
                grid[ticks] = np.isin(place[ticks], SWUNG_GRIDS[feel])
        return np.asarray(grid)


def attack_counts(passage: Passage, layers: Iterable[Layer]) -> np.ndarray:
    """How many of the layers strike at each tick."""
    onsets = [at + o for layer in layers for at, bar in zip(passage.edges, layer.bars) for o in {e[0] for e in bar}]
    return np.bincount(np.array(onsets, int), minlength=passage.edges[-1] + PAD)
