"""How loud each note is, and where each player sits."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from arrange_cli.arranging.analysis import Analysis
from arrange_cli.music.song import Note

TUNE_LIFT = 12


def bar_levels(analysis: Analysis) -> np.ndarray:
    """A velocity for each bar. It follows the source's; where that is flat, it follows the sections' fullness."""
    loudness = analysis.loudness
    swing = loudness - loudness.mean()
    swing = 0.7 * swing + 0.3 * np.convolve(np.pad(swing, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    fullness = np.array([section.level for section in analysis.sections for _ in section.bars], float)
    spread = float(swing.std())
    shape = np.clip(7 / max(spread, 1e-6), 0.8, 1.5) * swing + np.interp(spread, (0, 2, 5), (6, 2, 1)) * (
        fullness - fullness.mean()
    )
    return np.asarray(np.clip(74 + 0.35 * (loudness.mean() - 85) + shape, 30, 108))


def with_dynamics(notes: Sequence[Note], tune: Collection[tuple[int, int]], analysis: Analysis) -> list[Note]:
    """`tune` has the (onset, pitch) of the notes that must stand out. Strong beats lean a little."""
    passage, levels, shaped = analysis.passage, bar_levels(analysis).tolist(), []
    for note in notes:
        b = passage.bar_at(note.onset)
        onset = note.onset - passage.edges[b]
        accent = 3 if onset == 0 else 0 if onset % passage.metres[b].beat == 0 or note.duration > 12 else -2
        level = levels[b] + accent + (TUNE_LIFT - 4 if note[:2] in tune else -4)
        shaped.append(note._replace(velocity=round(level)))
    return shaped


def pans(count: int) -> list[int]:
    """Players sit from left to right in score order."""
    width = min(36, 14 * (count - 1))
    return [round(pan) for pan in np.linspace(64 - width, 64 + width, count)]
