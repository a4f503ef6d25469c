"""A song laid out as a score, from which the full score and each player's part are written."""

from __future__ import annotations

import re
from dataclasses import dataclass

from arrange_cli.files.notation import markings
from arrange_cli.files.notation.fermatas import find_pauses
from arrange_cli.files.notation.measures import Measure, lay_out_measures
from arrange_cli.files.notation.naming import name_notes
from arrange_cli.files.notation.performers import Performer, find_performers
from arrange_cli.files.notation.slurs import hang_slurs
from arrange_cli.files.notation.spelling import Names
from arrange_cli.files.notation.staff import StaffBar, write_staff
from arrange_cli.music.song import Chord, Piece


@dataclass
class ScorePart:
    player: Performer
    staves: list[list[StaffBar]]
    markings: list[markings.Marking]
    rhythm: bool  # its player expects chord symbols

    def rests(self, index: int) -> bool:
        return all(staff[index].silent for staff in self.staves)


@dataclass
class Layout:
    title: str
    composer: str
    measures: list[Measure]
    parts: list[ScorePart]
    chords: list[Chord]
    names: Names
    show_chords: bool  # over the whole score and in every pitched part, not only for rhythm players


def printable(text: str) -> str:
    """Text without the control characters and stray bytes that XML cannot hold."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+", " ", text).strip()


def lay_out(song: Piece, *, chords: bool = False) -> Layout:
    measures = lay_out_measures(song)
    players = find_performers(song, measures)
    comping = ("guitar", "bass", "keyboard") if any(player.drums for player in players) else ("guitar", "bass")
    pitched = [note for player in players if not player.drums for _, notes in player.staves for note in notes]
    names = name_notes(pitched, measures, song.chords)
    pauses = find_pauses((note for player in players for _, notes in player.staves for note in notes), measures)
    parts = []
    for player in players:
        staves = [write_staff(player, clef, notes, measures, names, pauses) for clef, notes in player.staves]
        hang_slurs(player.slurs, staves)
        marks = markings.find_markings(player, measures)
        parts.append(ScorePart(player, staves, marks, player.instrument.family in comping))
    return Layout(printable(song.title), printable(song.composer), measures, parts, song.chords, names, chords)
