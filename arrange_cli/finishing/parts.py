"""From each section's notes to whole parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.finishing.breathing import Breather, phrase_starts
from arrange_cli.finishing.dynamics import pans, with_dynamics
from arrange_cli.finishing.feel import in_planned_feel, with_swung_ends
from arrange_cli.finishing.markings import sung_words
from arrange_cli.finishing.pedal import PEDALLED, pedalling
from arrange_cli.finishing.restoring import restored
from arrange_cli.finishing.seams import joined
from arrange_cli.generation.gathering import SectionNotes
from arrange_cli.generation.scheduling import Written
from arrange_cli.music.exact_bars import on_bar_lines
from arrange_cli.music.passage import GridNote, in_order
from arrange_cli.music.song import Chord, Part
from arrange_cli.planning.designs import Design
from arrange_cli.planning.options import Skill
from arrange_cli.planning.players import Player


class Finisher:
    def __init__(
        self, analysis: Analysis, players: Sequence[Player], designs: list[Design], chords: list[Chord], skill: Skill
    ) -> None:
        self.analysis, self.players, self.designs, self.chords, self.skill = analysis, players, designs, chords, skill
        self.passage, self.pitched = analysis.passage, [player for player in players if not player.drums]
        self.seams = [self.passage.edges[design.bars.start] for design in designs[1:]]
        short_pickup = 2 * analysis.song.pickup < analysis.song.bars[0].metre.length
        self.upbeat = analysis.song.pickup if short_pickup else 0
        self.levels = analysis.levels + [design.louder for design in designs for _ in design.bars]

    @cached_property
    def _breathed_tune(self) -> dict[int, int]:
        """The lengths of the tune's notes, by onset, for whoever must breathe in it."""
        return {
            note.onset: note.duration
            for note in Breather(self.analysis.tempos, self.upbeat).through(self.analysis.tune_notes)
        }

    @cached_property
    def _cues(self) -> set[int]:
        return phrase_starts([GridNote(onset, 0, length) for onset, length in self._breathed_tune.items()])

    def parts(self, written: Written) -> list[Part]:
        empty = SectionNotes([[], []], [], [])
        sections = {player: [section.get(player, empty) for section in written] for player in self.players}
        staves = {player: self._staves(player, sections[player]) for player in self.players}
        places = [(player, k) for player in self.pitched for k in range(len(staves[player]))]
        tunes = {player: {note[:2] for each in sections[player] for note in each.tune} for player in self.pitched}
        shaded = with_dynamics(
            [staves[player][k] for player, k in places],
            [tunes[player] for player, _ in places],
            self.passage,
            self.levels,
        )
        for (player, k), notes in zip(places, shaded):
            staves[player][k] = notes
        seats = dict(zip(self.pitched, pans(len(self.pitched))))
        parts = [
            part for player in self.players for part in self._parts(player, staves[player], sections[player], seats)
        ]
        return [
            on_bar_lines(in_planned_feel(part, self.designs, self.passage), self.analysis.song.bars) for part in parts
        ]

    def _staves(self, player: Player, sections: list[SectionNotes]) -> list[list[GridNote]]:
        if player.drums:
            return [[note for each in sections for note in each.staves[0]]]
        breather = (
            Breather(self.analysis.tempos, self.upbeat, self._cues, self.pitched.index(player))
            if player.instrument.breathes
            else None
        )
        staves: list[list[GridNote]] = [[], []] if player.keyboard else [[]]
        for design, section in zip(self.designs, sections):
            for staff, notes in zip(staves, section.staves):
                notes = self._with_breaths(breather, design, section) if breather else notes
                staff += with_swung_ends(notes, design, self.passage)
        if player.keyboard:
            right, left = staves
            return [joined(right, left, self.seams, self.skill.fits), joined(left, right, self.seams, self.skill.fits)]
        line = joined(staves[0], [], self.seams, lambda _: False)
        return [breather.through(line) if breather else line]

    def _with_breaths(self, breather: Breather, design: Design, section: SectionNotes) -> list[GridNote]:
        """The tune is breathed as a whole, across the sections, and anything else within its section."""
        sung, lengths = {note.onset for note in section.tune}, self._breathed_tune
        notes = section.staves[0]
        start, end = self.passage.edges[design.bars.start], self.passage.edges[design.bars.stop]
        if not sung or any(job.follows_a_voice for _, job in design.assignments):
            return breather.in_section(notes, start, end)
        tune = [
            n._replace(duration=min(n.duration, lengths[n.onset]))
            for n in notes
            if n.onset in sung and n.onset in lengths
        ]
        others = [note for note in notes if note.onset not in sung]
        line = in_order([*tune, *others])
        return breather.through(line) if line and line[-1].onset in sung else breather.in_section(line, start, end)

    def _parts(
        self, player: Player, staves: list[list[GridNote]], sections: list[SectionNotes], seats: dict[Player, int]
    ) -> list[Part]:
        analysis, instrument = self.analysis, player.instrument
        jobs = [job for design in self.designs for each, job in design.assignments if each == player]
        roles = [role for role in ("melody", "harmony", "bass", "drums") if any(role in job.role for job in jobs)]
        part = Part(player.name, instrument.program, [], instrument, role=", ".join(roles))
        part.pan = seats.get(player, part.pan)
        copied = {note[:2] for each in sections for note in each.copied}
        if player.sings:
            onsets = {note.onset for note in staves[0]}
            part.lyrics = [
                word for word in sung_words(analysis.song.lyrics, analysis.tune_notes) if word.onset in onsets
            ]
        if not player.keyboard:
            return [restored(part, staves[0], copied, analysis)]
        if instrument.program in PEDALLED:
            bass = [note for note in staves[1] if note[:2] in copied]
            part.pedal = pedalling(self.chords, staves[1], bass, analysis.tempos)
        right = "melody, harmony" if "melody" in roles else "harmony"
        hands = (
            replace(part, name=f"{player.name} (right hand)", hand="right", role=right),
            replace(
                part, name=f"{player.name} (left hand)", hand="left", role="bass" if "bass" in roles else "harmony"
            ),
        )
        return [restored(hand, notes, copied, analysis) for hand, notes in zip(hands, staves)]
