"""What is printed around one player's notes: dynamics, pedalling, chord symbols and words."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from arrange_cli.files.notation.kit import KIT, drum_name
from arrange_cli.files.notation.measures import Measure, measure_at, measures_under
from arrange_cli.files.notation.performers import Performer
from arrange_cli.files.notation.spelling import Symbol, chord_symbol, written_key
from arrange_cli.music.song import Chord, Time
from arrange_cli.music.viterbi import steadiest

DYNAMICS = {"pp": 34, "p": 49, "mp": 64, "mf": 80, "f": 96, "ff": 112}  # as velocities
_LONG_REST = 4  # bars, after which a player is reminded of the dynamic
_PEDAL_CHANGE = 3  # ticks between lifting and pressing again that make one movement


class Marking(NamedTuple):
    onset: Time
    kind: Literal["dynamic", "pedal", "words"]
    text: str


class Syllable(NamedTuple):
    text: str
    place: str  # in its word: single, begin, middle or end


def dynamics(player: Performer, measures: Sequence[Measure]) -> Iterator[Marking]:
    bars = [(index, list(notes)) for index, notes in groupby(player.notes, lambda n: measure_at(measures, n.onset))]
    loudness = np.array([fmean(note.velocity for note in notes) for _, notes in bars])
    # An upbeat counts for its share of the bar, and so takes the mark of what it leads to.
    shares = np.array(
        [min(1, (measures[k].end - notes[0].onset) / measures[k].metre.length) for k, notes in bars], float
    )
    levels = steadiest(shares[:, None] * np.abs(loudness[:, None] - list(DYNAMICS.values())), change=14)
    shown, last = None, 0
    for (index, notes), level in zip(bars, levels):
        if level != shown or index - last > _LONG_REST:
            yield Marking(notes[0].onset, "dynamic", list(DYNAMICS)[level])
        shown, last = level, measures_under(measures, notes[-1].onset, notes[-1].end).stop - 1


def pedalling(player: Performer, end: int) -> list[Marking]:
    marks: list[Marking] = []
    down: Time
    for down, up in player.pedal:
        up = min(up, end)
        if down >= up or (marks and up <= marks[-1].onset):
            continue
        if marks and down - marks[-1].onset <= _PEDAL_CHANGE:
            down = max(down, marks[-2].onset + 1)
            marks[-1] = Marking(down, "pedal", "stop")
        marks.append(Marking(down, "pedal", "start"))
        marks.append(Marking(up, "pedal", "stop"))
    return marks


def percussion_names(player: Performer) -> list[Marking]:
    entries = {note.pitch: note.onset for note in reversed(player.notes) if note.pitch not in KIT}
    return [Marking(onset, "words", drum_name(key)) for key, onset in entries.items()]


def chord_symbols(
    chords: Sequence[Chord], measures: Sequence[Measure], semitones: int, wanted: Sequence[bool]
) -> list[tuple[Time, Symbol]]:
    """Symbols for the wanted bars: at each change of chord, at rehearsal marks and after a gap."""
    symbols: list[tuple[Time, Symbol]] = []
    shown = None
    for chord in chords:
        for index in measures_under(measures, chord.onset, chord.onset + chord.duration):
            measure = measures[index]
            onset = max(chord.onset, measure.start)
            symbol = chord_symbol(chord, written_key(measure.key, semitones), semitones) if wanted[index] else None
            if symbol and onset < measure.end and (symbol != shown or (measure.mark and onset == measure.start)):
                symbols.append((onset, symbol))
            shown = symbol
    return symbols


def syllables(player: Performer) -> dict[Time, Syllable]:
    """The words by the onset of the note that sings them, the nearest one. Two on one note are run together."""
    onsets = sorted({note.onset for note in player.staves[0][1]})
    if not onsets:
        return {}

    def nearest(tick: Time) -> Time:
        index = bisect_left(onsets, tick)
        return min(onsets[max(index - 1, 0) : index + 1], key=lambda onset: abs(float(onset - tick)))

    sung = {}
    inside = False
    for onset, group in groupby(player.lyrics, lambda lyric: nearest(lyric.onset)):
        lyrics = list(group)
        text = "".join(lyric.text + ("" if lyric.continues else " ") for lyric in lyrics).strip()
        if text:
            continues = lyrics[-1].continues
            sung[onset] = Syllable(text, (("single", "begin"), ("end", "middle"))[inside][continues])
            inside = continues
    return sung
