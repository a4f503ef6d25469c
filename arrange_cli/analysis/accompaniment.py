"""What kind of accompaniment a song has."""

from __future__ import annotations

from itertools import pairwise
from statistics import mean, median

import numpy as np

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.analysis.piano_roll import STEP
from arrange_cli.music.instruments import BASSES
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Passage, attacks

# Attacks a quarter.
_HELD_MEDIAN, _HELD_MEAN = 0.67, 0.75
_MOVING, _RUNNING = 0.8, 1.4
_SINGLE_NOTES = 1.5  # notes an attack
_BASS_TOP = 55
_THIRD = 3


def is_held_chords(analysis: Analysis) -> bool:
    """Whether the accompaniment is no more than held chords, as a lead sheet's is."""
    passage = analysis.passage
    onsets = [{event[0] for layer in analysis.rest for event in layer.bars[b]} for b in range(len(passage.metres))]
    paces = [len(bar) * QUARTER / metre.length for bar, metre in zip(onsets, passage.metres) if bar]
    chordal = sum(len(layer.pitches) for layer in analysis.rest) > 2 * sum(map(len, onsets))
    return bool(paces) and median(paces) <= _HELD_MEDIAN and mean(paces) < _HELD_MEAN and chordal


def is_broken_chords(analysis: Analysis, bars: range) -> bool:
    """Whether the accompaniment of those bars is one running figure."""
    edges = analysis.passage.edges
    quarters = (edges[bars.stop] - edges[bars.start]) / QUARTER
    layers = [layer for layer in analysis.rest if layer.program not in BASSES]
    played = [[chord for b in bars for chord in attacks(layer.bars[b])] for layer in layers]
    moving = [chords for chords in played if len(chords) > _MOVING * quarters]
    if len(moving) != 1 or len(chords := moving[0]) < max(2, _RUNNING * quarters):
        return False
    tops = [chord[0][1] for chord in chords]
    leaps = median(abs(after - before) for before, after in pairwise(tops)) >= _THIRD
    return mean(map(len, chords)) < _SINGLE_NOTES and max(tops) > _BASS_TOP and leaps


def bar_depths(passage: Passage, played: np.ndarray) -> list[int]:
    """For each bar, the most pitches that a piano roll has within one of its quarters."""
    bars = (played[start // STEP : max(stop // STEP, start // STEP + 1)] for start, stop in pairwise(passage.edges))
    return [int(np.logical_or.reduceat(rows, np.arange(0, len(rows), QUARTER // STEP)).sum(1).max()) for rows in bars]
