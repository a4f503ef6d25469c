"""How loud each bar of a song is."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

import numpy as np

from arrange_cli.analysis.form import Section
from arrange_cli.music.passage import Passage, is_pitched
from arrange_cli.music.song import Song

_LEAST_GAIN, _MOST_SWELL = 0.05, 1.5
_GAIN_AS_VELOCITY = 0.7  # the power of a swell that sounds like that much more velocity
_USUAL_SOURCE, _USUAL_LEVEL = 85, 74  # mean velocities: of a MIDI file, and of its arrangement
_FOLLOWING = 0.35  # how far an arrangement follows a source that is louder or softer throughout
_USUAL_SPREAD, _SCALING = 7, (0.8, 2)  # the bars' levels are spread that far, by a factor within these bounds
_SMOOTHING = (0.075, 0.85, 0.075)
_FLAT, _SHAPED = 0.3, 1.5  # spreads of a source's velocities ...
_STEP_IF_FLAT, _STEP_IF_SHAPED = 6, 1  # ... and at each, what a fuller section gains
_SOFTEST, _LOUDEST = 30, 108


def bar_loudness(song: Song, passage: Passage) -> np.ndarray:
    """Mean velocity, with swells and fades. A track's steady volume is only its place in the mix, and is ignored."""
    onsets, levels = [], []
    for track in song.tracks:
        if is_pitched(track.program) and track.notes:
            usual = max(median(note.gain for note in track.notes), _LEAST_GAIN)
            onsets += [float(note.onset) for note in track.notes]
            levels += [note.velocity * min(_MOST_SWELL, note.gain / usual) ** _GAIN_AS_VELOCITY for note in track.notes]
    bars = np.searchsorted(passage.edges[:-1], onsets, "right") - 1
    heard = np.unique(bars)
    means = np.bincount(bars, levels)[heard] / np.bincount(bars)[heard]
    return np.interp(np.arange(len(passage.metres)), heard, means)


def bar_levels(loudness: np.ndarray, sections: Sequence[Section]) -> np.ndarray:
    """A velocity for each bar of an arrangement. Where the source's is flat, it follows the sections' fullness."""
    swing = np.convolve(np.pad(loudness - loudness.mean(), 1, "edge"), _SMOOTHING, "valid")
    fullness = np.array([section.level for section in sections for _ in section.bars], float)
    spread = float(swing.std())
    shape = np.clip(_USUAL_SPREAD / max(spread, 1e-6), *_SCALING) * swing
    shape += np.interp(spread, (_FLAT, _SHAPED), (_STEP_IF_FLAT, _STEP_IF_SHAPED)) * (fullness - fullness.mean())
    level = _USUAL_LEVEL + _FOLLOWING * (loudness.mean() - _USUAL_SOURCE)
    return np.asarray(np.clip(level + shape, _SOFTEST, _LOUDEST))
