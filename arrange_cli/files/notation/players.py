"""Tracks as players, each with a name and one staff or two."""

from __future__ import annotations

from dataclasses import dataclass, replace

from arrange_cli.music.grid import tidy
from arrange_cli.music.instruments import Instrument, find_instrument, for_program
from arrange_cli.music.song import Lyric, Note, Song, Track

_MIDDLE_C = 60
_PITCHED_IN = {2: "B♭", 7: "F", 9: "E♭"}


@dataclass
class Player:
    name: str
    short: str
    instrument: Instrument
    staves: list[tuple[str, list[Note]]]  # each one's own clef and its notes, by onset
    kept: bool  # a track of the source, not a new part
    pedal: list[tuple[int, int]]
    lyrics: list[Lyric]

    @property
    def drums(self) -> bool:
        return self.instrument.family == "drums"

    @property
    def notes(self) -> list[Note]:
        return sorted(note for _, notes in self.staves for note in notes)

    @property
    def label(self) -> str:
        """The name on the page, which tells a transposing player what the part is pitched in."""
        pitched_in = _PITCHED_IN.get(self.instrument.written % 12)
        return f"{self.name} in {pitched_in}" if pitched_in and " in " not in self.name else self.name


def _instrument(track: Track) -> Instrument:
    found = track.instrument or for_program(track.program)
    return found or replace(find_instrument("synth lead"), name="effects", short="FX", program=track.program)


def _staves(instrument: Instrument, tracks: list[Track]) -> list[tuple[str, list[Note]]]:
    hands = [tidy(track.notes) for track in tracks]
    if len(hands) == 1 and (instrument.clef == "grand" or instrument.family == "section"):
        notes = hands[0]
        high, low = sum(note.pitch > 69 for note in notes), sum(note.pitch < 53 for note in notes)
        if min(high, low) > len(notes) / 50:
            hands = [[note for note in notes if (note.pitch >= _MIDDLE_C) == upper] for upper in (True, False)]
    if len(hands) == 2:
        return list(zip(("treble", "bass"), hands))
    return [("treble" if instrument.clef == "grand" else instrument.clef, hands[0])]


def find_players(song: Song) -> list[Player]:
    groups: list[list[Track]] = []
    for track in song.tracks:
        if track.hand == "left" and groups and groups[-1][-1].hand == "right":
            groups[-1].append(track)
        else:
            groups.append([track])
    players = []
    for tracks in groups:
        first = tracks[0]
        instrument = _instrument(first)
        name = " ".join(first.name.removesuffix(f" ({first.hand} hand)").split()) or instrument.name.title()
        number = name.rpartition(" ")[2]
        short = f"{instrument.short} {number}" if number.isdecimal() else instrument.short
        pedal = sorted({span for track in tracks for span in track.pedal})
        staves = _staves(instrument, tracks)
        players.append(Player(name, short, instrument, staves, first.instrument is None, pedal, first.lyrics))
    return players
