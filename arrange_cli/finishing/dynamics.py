"""How loud each note is, and where each player sits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.music.passage import GridNote
from arrange_cli.music.song import Part

TUNE_LIFT = 12


def bar_levels(analysis: Analysis) -> np.ndarray:
    """A velocity for each bar. It follows the source's; where that is flat, it follows the sections' fullness."""
    loudness = analysis.loudness
    swing = loudness - loudness.mean()
    swing = 0.7 * swing + 0.3 * np.convolve(np.pad(swing, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    fullness = np.array([section.level for section in analysis.sections for _ in section.bars], float)
    spread = float(swing.std())
    shape = np.clip(7 / max(spread, 1e-6), 0.8, 2) * swing
    shape += np.interp(spread, (0.3, 1.5), (6, 1)) * (fullness - fullness.mean())
    return np.asarray(np.clip(74 + 0.35 * (loudness.mean() - 85) + shape, 30, 108))


def with_dynamics(tracks: Sequence[Part], tunes: Sequence[Sequence[GridNote]], analysis: Analysis) -> list[Part]:
    """Each track's share of the tune stands out and strong beats lean, around the bar's level.

    So the accompaniment gives way while the tune plays, and comes forward in its rests.
    """
    passage, bars, leans = analysis.passage, [], []
    for track, tune in zip(tracks, tunes):
        sung = {note[:2] for note in tune}
        for note in track.notes:
            bars.append(passage.bar_at(note.onset))
            onset, beat = note.onset - passage.edges[bars[-1]], passage.metres[bars[-1]].beat
            accent = 3 if onset == 0 else 0 if onset % beat == 0 or note.duration > beat else -2
            leans.append(accent + TUNE_LIFT * (note[:2] in sung))
    at = np.array(bars, int)
    means = np.bincount(at, leans)[at] / np.bincount(at)[at]
    velocities = iter(np.rint(bar_levels(analysis)[at] + leans - means).astype(int).tolist())
    return [
        replace(track, notes=[note._replace(velocity=next(velocities)) for note in track.notes]) for track in tracks
    ]


def pans(count: int) -> list[int]:
    """Players sit from left to right in score order."""
    width = min(36, 14 * (count - 1))
    return [round(pan) for pan in np.linspace(64 - width, 64 + width, count)]
