"""A section made ready for the model: its sketch, and each bar's prompt and briefs."""

from __future__ import annotations

from statistics import fmean
from typing import NamedTuple

import numpy as np

from arrange_cli.generation.briefs import Brief, Briefing
from arrange_cli.generation.lines import Lines
from arrange_cli.generation.material import Material
from arrange_cli.generation.setting import Earlier
from arrange_cli.generation.sketch import excerpt, sketch_section
from arrange_cli.music.keys import normalizing_shift
from arrange_cli.music.metre import Metre
from arrange_cli.music.passage import LONGEST_NOTE, Event, GridNote, Passage
from arrange_cli.planning.designs import Design
from arrange_cli.planning.options import Options
from arrange_cli.planning.players import Player
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.content import thin
from arrange_cli.remiz.encoder import TrackBar
from arrange_cli.remiz.prompts import Request, bar_prompt

_FAITHFUL, _FIGURED = 4, 1  # levels of `keep`
_LESS_FAITHFUL = (0.4, 0.6, 0.8)  # the creativities past which it drops a level
_GIVEN_A_QUARTER = 8  # notes, for all the tracks that stay
_THIN_CHORDS = 2


class BarTask(NamedTuple):
    content: list[Event]
    briefs: list[Brief]  # from the top down; none where the model has nothing to write
    prompt: list[int]
    fixed: list[Event]  # all that is decided and sounds in the bar but the tune


class SectionTask:
    """`solo` says that a keyboard is the only player."""

    def __init__(
        self, material: Material, lines: Lines, design: Design, options: Options, earlier: Earlier, solo: bool
    ) -> None:
        self.design, self.options, self.material = design, options, material
        self.solo, self.shift = solo and not material.kept, normalizing_shift(design.key)
        self.sketch = sketch = sketch_section(material, lines, design, options)
        passage, end = sketch.passage, sketch.start + sketch.end
        before = {
            player: [note for note in excerpt(notes, sketch.start, end) if note.onset >= 0]
            for player, notes in earlier.notes.items()
            if not player.drums
        }
        self.earlier = {player: passage.in_bars(0, notes).bars for player, notes in before.items()}
        self.settled = [b in earlier.settled for b in design.bars]
        heights = {player: fmean(note.pitch for note in notes) for player, notes in before.items() if notes}
        writing = [player for player, _ in design.assignments if player not in earlier.staying]
        briefs, self.figured = Briefing(material, design, sketch, options, writing, heights).bars(), lines.figured

        staying = {player: before[player] for player in before if player in earlier.staying}
        fixed = [*excerpt(material.kept_notes, sketch.start, end), *(n for notes in staying.values() for n in notes)]
        fixed += [note for notes in sketch.voices.values() for note in notes]
        if sketch.bassist and sketch.bassist not in staying:
            fixed += sketch.basses[sketch.bassist]
        self.bars = [
            self._bar(k, own, self._given(k, list(staying)), sounding)
            for k, (own, sounding) in enumerate(zip(briefs, _sounding_by_bar(passage, fixed)))
        ]

    def moved(self, events: list[Event]) -> list[Event]:
        """To the model's key."""
        return [(o, p + self.shift, min(d, LONGEST_NOTE)) for o, p, d in events if 0 <= p + self.shift < 128]

    def program(self, player: Player) -> int:
        return 0 if self.solo else player.instrument.program

    def _given(self, k: int, staying: list[Player]) -> list[TrackBar]:
        """The tune, and the tracks and parts that stay as they are."""
        sketch, (start, end) = self.sketch, self.sketch.passage.edges[k : k + 2]
        leads = [player for player in dict.fromkeys([sketch.lead, self.design.upbeat]) if player]
        given = [
            (self.program(player), [(o - start, p, d) for o, p, d, _ in sketch.tunes[player] if start <= o < end])
            for player in leads
            if player not in staying
        ]
        others = [(layer.program, layer.bars[self.design.bars[k]]) for layer in self.material.kept_layers]
        others += [(player.instrument.program, self.earlier[player][k]) for player in staying]
        metre = sketch.passage.metres[k]
        return given + [(program, thin(events, metre, _GIVEN_A_QUARTER / len(others))) for program, events in others]

    def _bar(self, k: int, briefs: list[Brief], given: list[TrackBar], fixed: list[Event]) -> BarTask:
        content = self.material.contents[self.design.bars[k]]
        if not (content and briefs):
            return BarTask(content, [], [], fixed)
        return BarTask(content, briefs, self._prompt(self.sketch.passage.metres[k], content, briefs, given), fixed)

    def _prompt(self, metre: Metre, content: list[Event], briefs: list[Brief], given: list[TrackBar]) -> list[int]:
        requests = [
            Request(
                self.program(brief.player),
                brief.role,
                (brief.span[0] + self.shift, brief.span[1] + self.shift),
                None if self.solo and brief.chord > _THIN_CHORDS else brief.chord,
                brief.dens,
            )
            for brief in briefs
        ]
        figured = self.figured or any(brief.invents for brief in briefs)
        keep = _FIGURED if figured else _FAITHFUL - int(np.searchsorted(_LESS_FAITHFUL, self.options.creativity))
        task, bpm = v.PIANO if self.solo else v.BAND, self.sketch.passage.bpm
        given = [(program, self.moved(events)) for program, events in given]
        return bar_prompt(task, metre, bpm, self.moved(content), requests, given=given, keep=keep)


def _sounding_by_bar(passage: Passage, notes: list[GridNote]) -> list[list[Event]]:
    """Each bar's notes, with those that ring into it as if struck at its start."""
    bars: list[list[Event]] = [[] for _ in passage.metres]
    for note in notes:
        end = note.onset + note.duration
        for b in range(passage.bar_at(max(0, note.onset)), passage.bar_at(end - 1) + 1):
            onset = max(0, note.onset - passage.edges[b])
            bars[b].append((onset, note.pitch, min(LONGEST_NOTE, end - passage.edges[b] - onset)))
    return bars
