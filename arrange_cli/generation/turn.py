"""One player's turn in one bar: what sounds around it, and what it has played so far."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property

import numpy as np

from arrange_cli.generation.briefs import Brief
from arrange_cli.generation.sketch import THIRD, Sketch
from arrange_cli.music.metre import EIGHTH, QUARTER, Metre
from arrange_cli.music.passage import Event
from arrange_cli.music.ticks import PAD, flagged
from arrange_cli.music.voice_leading import FOLD
from arrange_cli.planning.options import Options

_LIKELY_LENGTH = (QUARTER + EIGHTH, QUARTER + EIGHTH, QUARTER, EIGHTH, EIGHTH, EIGHTH)  # of a note, by density
_TRIAD = 3
_MOST_NOTES = 8  # of one attack
_GRACE = 2  # ticks of a beat that the source may sound without it counting as played


class Sounding:
    """What is decided in a bar so far, as (ticks, 128) rolls from the bar line: the tune, and all the others."""

    def __init__(self, sketch: Sketch, metre: Metre, fixed: list[Event]) -> None:
        ticks = metre.length + PAD
        self.others, self.tune = np.zeros((2, ticks, 128), np.float32)
        self.tune[np.arange(ticks), sketch.tune] = 1
        self.tune[:, 0] = 0
        self.above = np.full(ticks, 128)  # the last line that was written, which the next stays under
        self.add(fixed)

    def add(self, events: list[Event], line: bool = False) -> None:
        for onset, pitch, duration in events:
            ticks = slice(max(0, onset), max(0, onset + max(duration, EIGHTH)))
            self.others[ticks, pitch] = 1
            if line:
                self.above[ticks] = pitch


class Turn:
    """Ticks count from the bar line, in `sketch`'s arrays too.

    `before` is what the player had in the bar before. `stale` has the onsets and pitches of a try that was not liked.
    """

    def __init__(
        self,
        sketch: Sketch,
        k: int,
        brief: Brief,
        sounding: Sounding,
        before: list[Event],
        stale: Collection[tuple[int, int]],
        options: Options,
    ) -> None:
        self.sketch, self.brief, self.sounding, self.stale, self.options = sketch, brief, sounding, stale, options
        start, metre = sketch.passage.edges[k], sketch.passage.metres[k]
        self.length, self.beat, self.ticks = metre.length, metre.beat, np.arange(metre.length)
        self.start = sketch.start + start  # in the song
        self.kind, self.rhythm = brief.kind, brief.texture.rhythm
        self.events = list(before)
        self.habit = flagged((onset % self.length for onset, _, _ in before), self.length)  # the bar before's strokes
        # The bass notes that the player must strike, and where the song's last chord falls.
        onsets = range(self.length) if brief.role == "bass" else ()
        self.planned = {onset: note for onset in onsets if (note := sketch.bass_notes.get(start + onset))}
        self.final = sketch.last_chord - start if self.rhythm != "words" else self.length

        # On each beat: whether to play, the pitch classes that are heard, and how many a full chord has there.
        beats = self.ticks[:: self.beat]
        needed = sketch.bass > 0 if self.kind == "bass" else sketch.alive
        self.playing = np.add.reduceat(needed[: self.length], beats) > _GRACE
        self._around = np.add.reduceat((sounding.others + sounding.tune)[: self.length], beats) @ FOLD > 0
        if self.rhythm == "chords":  # held chords are whole in themselves
            self._around[:] = False
        self.heard = self._around.copy()
        offered = np.logical_or.reduceat(sketch.classes[: self.length], beats).sum(1)
        self.wanted = np.minimum(offered, options.skill.tones if self.kind == "chords" else _TRIAD)
        for event in before:
            self._hear(event)
        self._near: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def _hear(self, event: Event) -> None:
        onset, pitch, duration = event
        self.heard[max(0, onset // self.beat) : max(0, -(-(onset + duration) // self.beat)), pitch % 12] = True

    def strike(self, event: Event) -> None:
        onset, pitch, _ = event
        if not self.chord(onset) and pitch != self.sketch.bass[onset]:  # a new chord lets go of the last
            later = -(-onset // self.beat)
            self.heard[later:] = self._around[later:]
        self.events.append(event)
        self._hear(event)

    def chord(self, onset: int) -> list[int]:
        """The pitches struck at `onset` so far, from the top down."""
        return [pitch for at, pitch, _ in self.events[-_MOST_NOTES:] if at == onset]

    @property
    def last_onset(self) -> int:
        return self.events[-1][0] if self.events else -PAD

    @property
    def hollow(self) -> np.ndarray:
        """By beat."""
        return np.asarray(self.wanted > self.heard.sum(1))

    @cached_property
    def unplanned(self) -> np.ndarray:
        """By tick: no bass note of the plan is struck there."""
        free = np.ones(self.length, bool)
        free[list(self.planned)] = False
        return free

    def lacking(self, onset: int) -> int:
        """How many pitch classes the beat still lacks. A new chord lacks its third until that is heard."""
        heard = self.heard[onset // self.beat]
        count = int(self.wanted[onset // self.beat] - heard.sum())
        if count < 1 and self.sketch.changes[onset]:
            third = self.sketch.fit[onset] == THIRD
            return int(third.any() and not heard[third].any())
        return max(count, 0)

    def likely_ticks(self, onset: int) -> slice:
        """Those through which a note struck at `onset` will probably last."""
        return slice(onset, onset + _LIKELY_LENGTH[self.brief.dens])

    def near(self, onset: int) -> tuple[np.ndarray, np.ndarray]:
        """By pitch, for how much of that time the others sound it, and the tune."""
        if onset not in self._near:
            ticks, count = self.likely_ticks(onset), _LIKELY_LENGTH[self.brief.dens]
            self._near[onset] = self.sounding.others[ticks].sum(0) / count, self.sounding.tune[ticks].sum(0) / count
        return self._near[onset]
