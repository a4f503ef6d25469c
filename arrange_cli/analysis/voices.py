"""Whether a piece is made of real lines, as a chorale, a fugue or a quartet is, and what they are."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arrange_cli.analysis.separation import Moments, separate
from arrange_cli.music.passage import GridNote, Layer, Passage, chords_of, merge

Line = list[GridNote]
MOST_LINES, MOST_SHARING = 8, 5  # in a piece, and in one track
MOST_TRACKS = 16
PLAYERS = {*range(40, 46), 48, 49, *range(52, 55), *range(56, 80)}  # programs: strings, singers and winds
BASS_GUITARS = range(33, 40)
DOUBLE_STOPS, STRAY_NOTES = 1.5, 1.12  # the notes an attack up to which a player's track, or any other, is one line
DOUBLING = 0.8  # the share of a line's notes that another has too, from which it only doubles that one
BASS_STEPS = 0.7  # of what is asked of the other lines
HAND = 12  # semitones
OUT_OF_REACH = 0.03  # the share of chords that no pianist could strike, from which a piece is for an ensemble
FEW_CHORDS = 10  # added to their number, so that one wide chord proves nothing


class Standard(NamedTuple):
    """The least that is asked of lines."""

    steps: float  # of each line's moves, the share by step
    presence: float  # of the moments, the share at which at most one voice rests
    fit: float  # and the share at which no note is left over
    balance: float  # the notes of the thinnest line over those of the busiest


OWN_TRACKS = Standard(0.25, 0.0, 0.0, 0.0)
ENSEMBLE = Standard(0.3, 0.45, 0.7, 0.4)
KEYBOARD = Standard(0.47, 0.75, 0.96, 0.35)


def find_voices(passage: Passage) -> list[Layer] | None:
    """The lines from the top down, each a note at a time. None for a band, or for a pianist's chords and figures.

    A part that only doubles another is left out, and so is the lower note of a double stop.
    """
    layers = [layer for layer in passage.layers if layer.pitches]
    has_kit = passage.drums is not None and passage.drums.activity > 0.4
    if has_kit or not 0 < len(layers) <= MOST_TRACKS or any(layer.program in BASS_GUITARS for layer in layers):
        return None
    are_players = all(layer.program in PLAYERS for layer in layers)
    is_ensemble = are_players and len(layers) > 2
    lines = None
    if len(layers) > 1 and all(layer.thickness < (DOUBLE_STOPS if is_ensemble else STRAY_NOTES) for layer in layers):
        lines = _own_tracks(passage, layers, are_players)
    is_accompanied = not are_players and any(layer.program in PLAYERS for layer in layers)
    if not lines and not is_accompanied:
        lines = _shared_tracks(passage, layers, are_players)
    if not lines or not 2 <= len(lines) <= MOST_LINES:
        return None
    return [passage.in_bars(program, _one_at_a_time(line)) for program, line in lines]


def _own_tracks(passage: Passage, layers: Sequence[Layer], are_players: bool) -> list[tuple[int, Line]] | None:
    notes = {layer: passage.notes_of(layer) for layer in layers}
    if not are_players and any(_count(Moments.of(each)) != 1 for each in notes.values()):
        return None
    tops = {layer: [chord[0] for chord in chords_of(notes[layer])] for layer in layers}
    kept = _without_doublings(tops)
    # A second violin that lies a shade over the first is still the second.
    kept.sort(key=lambda layer: layers.index(layer) * are_players - layer.height)
    standard = OWN_TRACKS if len(kept) > 2 else KEYBOARD
    if not are_players and not _are_stepwise([tops[layer] for layer in kept], standard):
        return None
    return [(layer.program, tops[layer]) for layer in kept]


def _without_doublings(lines: dict[Layer, Line]) -> list[Layer]:
    struck = {layer: {(note.onset, note.pitch % 12) for note in line} for layer, line in lines.items()}

    def doubles(one: Layer, other: Layer) -> bool:
        return len(struck[one] & struck[other]) >= DOUBLING * len(struck[one])

    kept: list[Layer] = []
    for layer in lines:
        if not any(doubles(layer, other) for other in kept):
            kept = [*(other for other in kept if not doubles(other, layer)), layer]
    return kept


def _shared_tracks(passage: Passage, layers: Sequence[Layer], are_players: bool) -> list[tuple[int, Line]] | None:
    moments = Moments.of(passage.notes_of(merge(layers, 0)))
    count = _count(moments)
    if count is None or count < 2:
        return None
    standard = ENSEMBLE if are_players or (count > 2 and _out_of_reach(moments.notes) >= OUT_OF_REACH) else KEYBOARD
    sounding = moments.sizes
    if np.mean(sounding >= max(2, count - 1)) < standard.presence or np.mean(sounding <= count) < standard.fit:
        return None
    lines = _track_by_track(passage, layers, count) or [(layers[0].program, line) for line in separate(moments, count)]
    sizes = [len(line) for _, line in lines]
    if min(sizes) < standard.balance * max(sizes) or not _are_stepwise([line for _, line in lines], standard):
        return None
    return lines


def _track_by_track(passage: Passage, layers: Sequence[Layer], count: int) -> list[tuple[int, Line]] | None:
    """Where each track keeps to its own voices, as a hymn's two staves do."""
    if not 1 < len(layers) <= count:
        return None
    layers = sorted(layers, key=lambda layer: -layer.height)
    moments = [Moments.of(passage.notes_of(layer)) for layer in layers]
    counts = [_count(each) or count for each in moments]
    if sum(counts) != count:
        return None
    return [
        (layer.program, line)
        for layer, each, voices in zip(layers, moments, counts)
        for line in (separate(each, voices) if voices > 1 else [[chord[0] for chord in chords_of(each.notes)]])
    ]


def _count(moments: Moments) -> int | None:
    """The fewest voices that leave few notes over. A quartet is allowed its double stops."""
    sizes = moments.sizes
    for count in range(1, MOST_SHARING + 1):
        if np.sum(sizes > count) <= (0.85 if count == 4 else 0.2) * np.sum(sizes == count):
            return count
    return None


def _out_of_reach(notes: Sequence[GridNote]) -> float:
    """The share of its chords that have a note which neither hand can reach."""
    chords = [chord for chord in chords_of(notes) if len(chord) > 2]
    wide = [any(each[-1].pitch + HAND < note.pitch < each[0].pitch - HAND for note in each) for each in chords]
    return sum(wide) / (len(wide) + FEW_CHORDS)


def _are_stepwise(lines: Sequence[Line], standard: Standard) -> bool:
    """Under two lines or more, a bass may leap more than they do."""
    bass_steps = standard.steps * (BASS_STEPS if len(lines) > 2 else 1)
    return _steps(lines[-1]) >= bass_steps and all(_steps(line) >= standard.steps for line in lines[:-1])


def _steps(line: Line) -> float:
    """The share of its moves that are by step."""
    moves = [abs(after.pitch - note.pitch) for note, after in pairwise(line) if after.pitch != note.pitch]
    return sum(move <= 2 for move in moves) / max(1, len(moves))


def _one_at_a_time(line: Line) -> Line:
    cut = [note._replace(duration=min(note.duration, after.onset - note.onset)) for note, after in pairwise(line)]
    return cut + line[-1:]
