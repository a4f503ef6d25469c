"""What is printed around one player's notes: dynamics, hairpins, pedalling and words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from arrange_cli.files.notation.kit import KIT, drum_name
from arrange_cli.files.notation.measures import Measure, measure_at, measures_under
from arrange_cli.files.notation.performers import Performer
from arrange_cli.music.dynamics import DYNAMICS
from arrange_cli.music.song import Time
from arrange_cli.music.viterbi import steadiest

_STRING_SECTIONS = range(44, 52)  # programs
_LONG_REST = 4  # bars, after which a player is reminded of the dynamic
_PEDAL_CHANGE = 3  # ticks between lifting and pressing again that make one movement


class Marking(NamedTuple):
    onset: Time
    kind: Literal["dynamic", "hairpin", "pedal", "tempo", "words"]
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


def pedalling(player: Performer, end: Time) -> list[Marking]:
    marks: list[Marking] = []
    down: Time
    up: Time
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


def plucking(player: Performer) -> Iterator[Marking]:
    plucked = False
    for onset, notes in groupby(player.notes, lambda note: note.onset):
        if any("pizzicato" in note.marks for note in notes) != plucked:
            plucked = not plucked
            yield Marking(onset, "words", "pizz." if plucked else "arco")


def hairpins(player: Performer, end: Time) -> Iterator[Marking]:
    """One at a time: a hairpin that begins inside another takes over when that one ends."""
    reached: Time = 0
    for hairpin in player.hairpins:
        onset, stop = max(hairpin.onset, reached), min(hairpin.end, end)
        if stop - onset > onset - hairpin.onset:
            yield Marking(onset, "hairpin", "crescendo" if hairpin.louder else "diminuendo")
            yield Marking(stop, "hairpin", "stop")
            reached = stop


def find_markings(player: Performer, measures: Sequence[Measure]) -> list[Marking]:
    end = measures[-1].end
    found = [*dynamics(player, measures), *hairpins(player, end), *pedalling(player, end)]
    if player.drums:
        found += percussion_names(player)
    elif player.kept or player.instrument.family == "bowed" or player.instrument.program in _STRING_SECTIONS:
        found += plucking(player)
    return found


def tempo_words(measures: Sequence[Measure]) -> list[Marking]:
    """Those inside a bar. The others head theirs."""
    return [
        Marking(onset, "tempo", text)
        for measure in measures
        for onset, text in measure.tempo_words.items()
        if onset > measure.start
    ]


def syllables(player: Performer) -> dict[Time, Syllable]:
    """The words by onset, each with its place in its word."""
    sung = {}
    inside = False
    for onset, text, continues in player.lyrics:
        if text.strip():
            sung[onset] = Syllable(text, (("single", "begin"), ("end", "middle"))[inside][continues])
            inside = continues
    return sung
