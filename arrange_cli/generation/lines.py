"""The lines that the song itself supplies, as each player would have them from its first bar to its last.

A section takes its bars from these. So a line is placed with the whole song in view, and yet what one section plays
never depends on what the plan says of another.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from arrange_cli.analysis.accompaniment import is_held_chords
from arrange_cli.analysis.analyze import Analysis
from arrange_cli.analysis.upbeats import Phrasing
from arrange_cli.generation.bassline import placed_bass, playable_bass
from arrange_cli.music.octaves import OCTAVE, OCTAVES, place
from arrange_cli.music.passage import GridNote
from arrange_cli.planning.options import Skill
from arrange_cli.planning.plan import Register
from arrange_cli.planning.players import Player
from arrange_cli.rhythm.lengths import as_one_voice
from arrange_cli.styles import textures

LIFTS: dict[Register, int] = {"low": -OCTAVE, "middle": 0, "high": OCTAVE}
_RIGHT_HAND, _LOWEST_IN_RIGHT_HAND = (60, 88), 54
_MOVED = 0.3  # for each semitone that a note of a voice is moved, against the costs of music/octaves.py
_DOUBLING_LIFT = 4  # a second player of the bass aims this much higher


class Lead(NamedTuple):
    player: Player
    register: Register
    top_voice: bool = False  # it plays the song's highest voice throughout, where the tune may pass to others


class Lines:
    """`earlier` has each player's notes in an arrangement that is being written again, whose octaves stay."""

    def __init__(self, analysis: Analysis, skill: Skill, earlier: Mapping[Player, Sequence[GridNote]]) -> None:
        self.analysis, self.skill, self.earlier = analysis, skill, earlier
        self.figured, self.phrasing = is_held_chords(analysis), Phrasing(analysis)
        self.tune, self.bass, self.voice = cache(self._tune), cache(self._bass), cache(self._voice)

    def _tune(self, lead: Lead | None) -> list[GridNote]:
        """With nobody to play it, it stays where the song has it."""
        if lead is None:
            return self.analysis.tune_notes
        player, register, top_voice = lead
        if top_voice:
            return self.voice(player, register, 0)
        low, high = _RIGHT_HAND if player.keyboard else player.instrument.comfort
        lowest = _LOWEST_IN_RIGHT_HAND if player.keyboard else low - 1
        if register == "low":
            low, lowest = (low - OCTAVE, lowest - OCTAVE) if player.keyboard else (low, player.span[0])
        span = (max(player.span[0], lowest), player.span[1])
        comfort = (low, player.span[1] if register == "high" else high)
        aim = player.tune_aim + LIFTS[register]
        placed = place(self.analysis.tune_notes, span, comfort, aim, self.analysis.section_starts)
        return _as_before(placed, self.earlier.get(player, ())[::-1])

    def _bass(
        self, player: Player, texture: str, register: Register, lead: Lead | None, half_time: bool, doubling: bool
    ) -> list[GridNote]:
        if textures()[texture].rhythm == "voice":
            return self.voice(player, register, -1)
        line = playable_bass(self.analysis, player, textures()[texture], self.skill, self.figured, half_time)
        lift = LIFTS[register] + (_DOUBLING_LIFT if doubling else 0)
        placed = placed_bass(self.analysis, line, player, self.tune(lead), lift)
        return _as_before(placed, self.earlier.get(player, ()))

    def _voice(self, player: Player, register: Register, index: int) -> list[GridNote]:
        """At the song's own pitch, as far as the player has it."""
        voice, passage = self.analysis.voices[index], self.analysis.passage
        line, lift = as_one_voice(passage.notes_of(voice), passage), LIFTS[register]
        moving = np.tile(_MOVED * abs(OCTAVES - lift), (len(line), 1))
        placed = place(line, player.span, player.span, voice.height + lift, self.analysis.section_starts, moving)
        return _as_before(placed, self.earlier.get(player, ()))


def _as_before(line: list[GridNote], earlier: Sequence[GridNote]) -> list[GridNote]:
    """Each note in the octave that it had before. Where a chord had it twice, the later one in `earlier` counts."""
    pitches = {(note.onset, note.pitch % 12): note.pitch for note in earlier}
    return [note._replace(pitch=pitches.get((note.onset, note.pitch % 12), note.pitch)) for note in line]
