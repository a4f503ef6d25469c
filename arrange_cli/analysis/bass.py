"""Finding the bass line."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from arrange_cli.analysis.piano_roll import STEP, beats
from arrange_cli.music.instruments import BASSES
from arrange_cli.music.passage import Event, GridNote, Layer, Passage, attacks


def find_bass(passage: Passage, layers: Sequence[Layer], rolls: Sequence[np.ndarray]) -> list[GridNote]:
    """Beat by beat, the bottom of whichever layer lies lowest. `rolls` are their piano rolls."""
    pulse = beats(passage)
    if not rolls:
        return []
    bottoms = np.array([np.where(grid.any(1), grid.argmax(1), 128) for grid in rolls])
    firsts = [(passage.edges[b] + onset) // STEP for b, onset, _ in pulse]
    lowest = np.minimum.reduceat(bottoms, firsts, axis=1)
    owners, floors = lowest.argmin(0).tolist(), lowest.min(0).tolist()
    bar_floors = [128] * len(passage.metres)
    for (b, _, _), floor in zip(pulse, floors):
        bar_floors[b] = min(bar_floors[b], floor)

    line: list[GridNote] = []
    for (b, first, length), k, floor in zip(pulse, owners, floors):
        layer, start = layers[k], passage.edges[b]
        if floor == 128:
            continue
        # In a part with chords or wide arpeggios, only what lies near the bottom is bass.
        single = layer.program in BASSES or (layer.thickness < 1.15 and floor <= bar_floors[b] + 14)
        top = floor + 12 if single else min(floor + 9, bar_floors[b] + 14)
        struck = [chord[-1] for chord in attacks(layer.bars[b]) if first <= chord[0][0] < first + length]
        found = [
            GridNote(start + o, p, d)
            for o, p, d in struck
            if p <= top and not _sounds_below(rolls[k][(start + o) // STEP, :p], layer.bars[b], o)
        ]
        at = start + first
        covered = line and line[-1].pitch == floor and line[-1].onset + line[-1].duration > at
        if floor <= top and bottoms[k, at // STEP] == floor and not covered and not (found and found[0].onset == at):
            # A held note has become the lowest.
            held = bottoms[k, at // STEP : at // STEP + 33] == floor
            if (steps := int(np.argmin([*held, False]))) > 2 or not found:
                found.insert(0, GridNote(at, floor, STEP * steps))
        line += found
    return line


def _sounds_below(row: np.ndarray, bar: Sequence[Event], onset: int) -> bool:
    """`row` has the lower pitches of the onset's sixteenth. Before a swung note, one of them may just have ended."""
    (pitches,) = row.nonzero()
    ended = {p for o, p, d in bar if onset - onset % STEP < o + d <= onset} if len(pitches) else set()
    return not ended.issuperset(pitches.tolist())
