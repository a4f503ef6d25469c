"""How loud each note is, and where each player sits."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from arrange_cli.music.passage import GridNote, Passage

TUNE_LIFT, _DOWNBEAT, _OFFBEAT = 12, 3, -2  # as velocities
_SOFTEST, _LOUDEST = 12, 127
_CENTRE, _WIDEST, _A_SEAT = 64, 36, 14  # as pan


def with_dynamics(
    staves: Sequence[list[GridNote]], tunes: Sequence[Collection[tuple[int, int]]], passage: Passage, levels: np.ndarray
) -> list[list[GridNote]]:
    """The notes of each staff that are in its `tunes` stand out, and strong beats lean, around each bar's level.

    So the accompaniment gives way while the tune plays, and comes forward in its rests.
    """
    bars, leans = [], []
    for notes, tune in zip(staves, tunes):
        for note in notes:
            bars.append(passage.bar_at(note.onset))
            onset, beat = note.onset - passage.edges[bars[-1]], passage.metres[bars[-1]].beat
            accent = _DOWNBEAT if onset == 0 else 0 if onset % beat == 0 or note.duration > beat else _OFFBEAT
            leans.append(accent + (TUNE_LIFT if note[:2] in tune else 0))
    at = np.array(bars, int)
    means = np.bincount(at, leans)[at] / np.bincount(at)[at]
    velocities = iter(np.rint(levels[at] + leans - means).clip(_SOFTEST, _LOUDEST).astype(int).tolist())
    return [[note._replace(velocity=next(velocities)) for note in notes] for notes in staves]


def pans(count: int) -> list[int]:
    """Players sit from left to right in score order."""
    width = min(_WIDEST, _A_SEAT * (count - 1))
    return [round(pan) for pan in np.linspace(_CENTRE - width, _CENTRE + width, count)]
