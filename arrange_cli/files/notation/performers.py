"""Tracks as players, each with a name and one staff or two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter

from arrange_cli.files.notation.measures import Measure
from arrange_cli.files.notation.rounding import writable
from arrange_cli.music.hands import between_hands
from arrange_cli.music.instruments import Instrument
from arrange_cli.music.song import Hairpin, Lyric, Note, Part, Piece, Slur, Track, as_part, without_overlaps

_SHORT_NAME = 12  # letters of a kept track's own name that fit before every system
_LONGEST_NAME = 32
_PITCHED_IN = {2: "B♭", 7: "F", 9: "E♭"}


@dataclass
class Performer:
    name: str
    short: str
    instrument: Instrument
    staves: list[tuple[str, list[Note]]]  # each one's own clef and its notes, by onset
    kept: bool  # a track of the source, not a new part
    pedal: list[tuple[int, int]]
    lyrics: list[Lyric]  # each on the onset of a note
    slurs: list[list[Slur]]  # of each hand, or of the one part
    hairpins: list[Hairpin]

    @property
    def drums(self) -> bool:
        return self.instrument.family == "drums"

    @cached_property
    def notes(self) -> list[Note]:
        return sorted((note for _, notes in self.staves for note in notes), key=itemgetter(0, 1))

    @property
    def label(self) -> str:
        """The name on the page, which tells a transposing player what the part is pitched in."""
        pitched_in = _PITCHED_IN.get(self.instrument.written % 12)
        name = self.name if len(self.name) <= _LONGEST_NAME else f"{self.name[: _LONGEST_NAME - 1]}…"
        return f"{name} in {pitched_in}" if pitched_in and " in " not in name else name


def _on_two_staves(notes: list[Note]) -> list[list[Note]]:
    right: list[Note] = []
    left: list[Note] = []
    for _, group in groupby(notes, lambda note: note.onset):
        chord = list(group)
        cut = len(between_hands([note.pitch for note in chord])[0])
        right += chord[:cut]
        left += chord[cut:]
    return [right, left]


def _staves(instrument: Instrument, parts: list[Part]) -> list[tuple[str, list[Note]]]:
    hands = [without_overlaps(part.notes) for part in parts]
    if len(hands) == 1 and (instrument.clef == "grand" or instrument.family == "section"):
        notes = hands[0]
        high, low = sum(note.pitch > 69 for note in notes), sum(note.pitch < 53 for note in notes)
        if min(high, low) > len(notes) / 50:
            hands = _on_two_staves(notes)
    if len(hands) == 2:
        return list(zip(("treble", "bass"), hands))
    return [("treble" if instrument.clef == "grand" else instrument.clef, hands[0])]


def find_performers(piece: Piece, measures: Sequence[Measure]) -> list[Performer]:
    groups: list[tuple[bool, list[Part]]] = []
    for track in piece.tracks:
        part = writable(as_part(track), measures)
        if part.hand == "left" and groups and groups[-1][1][-1].hand == "right":
            groups[-1][1].append(part)
        else:
            groups.append((isinstance(track, Track), [part]))
    return [_performer(parts, kept) for kept, parts in groups]


def _performer(parts: list[Part], kept: bool) -> Performer:
    first, instrument = parts[0], parts[0].instrument
    name = " ".join(first.name.removesuffix(f" ({first.hand} hand)").split()) or instrument.name.title()
    number = name.rpartition(" ")[2]
    short = f"{instrument.short} {number}" if number.isdecimal() else instrument.short
    if kept and len(name) <= _SHORT_NAME:
        short = name
    elif kept and instrument.name not in name.casefold() and len(word := name.split()[0]) <= _SHORT_NAME:
        short = f"{word} {number}" if number.isdecimal() else word  # a singer's track may have an oboe's sound
    pedal = sorted({span for part in parts for span in part.pedal})
    slurs, hairpins = [part.slurs for part in parts], sorted({each for part in parts for each in part.hairpins})
    return Performer(name, short, instrument, _staves(instrument, parts), kept, pedal, first.lyrics, slurs, hairpins)
