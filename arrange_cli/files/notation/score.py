"""A song laid out as a score, from which the full score and each player's part are written."""

from __future__ import annotations

import re
from dataclasses import dataclass

from arrange_cli.files.notation import markings
from arrange_cli.files.notation.measures import Measure, lay_out_measures
from arrange_cli.files.notation.players import Player, find_players
from arrange_cli.files.notation.staff import StaffBar, write_staff
from arrange_cli.music.song import Chord, Song


@dataclass
class Part:
    player: Player
    staves: list[list[StaffBar]]
    markings: list[markings.Marking]
    rhythm: bool  # its player expects chord symbols

    def rests(self, index: int) -> bool:
        return all(staff[index].silent for staff in self.staves)


@dataclass
class Score:
    title: str
    measures: list[Measure]
    parts: list[Part]
    chords: list[Chord]
    show_chords: bool  # over the whole score and in every pitched part, not only for rhythm players


def printable(text: str) -> str:
    """Text without the control characters and stray bytes that XML cannot hold."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+", " ", text).strip()


def lay_out(song: Song, *, chords: bool = False) -> Score:
    measures = lay_out_measures(song)
    players = find_players(song)
    comping = ("guitar", "bass", "keyboard") if any(player.drums for player in players) else ("guitar", "bass")
    parts = []
    for player in players:
        staves = [write_staff(player, clef, notes, measures, song.chords) for clef, notes in player.staves]
        marks = [*markings.dynamics(player, measures), *markings.pedalling(player, measures[-1].end)]
        marks += markings.percussion_names(player) if player.drums else []
        parts.append(Part(player, staves, marks, player.instrument.family in comping))
    return Score(printable(song.title), measures, parts, song.chords, chords)
