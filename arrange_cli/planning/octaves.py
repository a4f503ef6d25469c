"""Placing a line by octaves, whole phrases at a time."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from arrange_cli.music.instruments import Span
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import GridNote

OCTAVES = np.arange(-96, 97, 12)


def phrases(line: Sequence[GridNote]) -> list[list[GridNote]]:
    """A line cut at its rests and after its long notes."""
    found: list[list[GridNote]] = []
    for before, note in zip([None, *line], line):
        if not before or note.onset - before.onset - before.duration >= QUARTER or note.onset - before.onset >= 36:
            found.append([])
        found[-1].append(note)
    return found


def place(
    line: Sequence[GridNote],
    span: Span,
    comfort: Span,
    aim: float,
    starts: Sequence[int],
    extra: np.ndarray | None = None,
) -> list[GridNote]:
    """Move a line by octaves to lie near `aim`, wholly within the span.

    The octave changes most readily where a section starts (`starts`, in ticks), then between phrases, and inside a
    phrase only to stay in range or to undo a leap past the octave. `extra` is a further cost by (note, octave).
    """
    if not line:
        return []
    pitches = np.array([note.pitch for note in line])[:, None] + OCTAVES
    outside = np.maximum(0, np.maximum(comfort[0] - pitches, pitches - comfort[1]))
    costs = 0.005 * (pitches - aim) ** 2 + 0.4 * outside + np.where((pitches < span[0]) | (pitches > span[1]), 1e4, 0)
    costs += 0 if extra is None else extra
    openers = {phrase[0].onset for phrase in phrases(line)}
    apart = np.abs(OCTAVES[:, None] - OCTAVES) / 12
    leaps = {}
    best, origins = costs[0], []
    for before, note, cost in zip(line, line[1:], costs[1:]):
        k = bisect_left(starts, before.onset - QUARTER + 1)
        turning = k < len(starts) and starts[k] <= note.onset + 2 * QUARTER
        rest = note.onset - before.onset - before.duration
        price = 6 if rest >= 8 * QUARTER else 30 - 8 * (note.onset in openers) - 8 * turning
        interval = note.pitch - before.pitch
        if interval not in leaps:
            leap = np.abs(interval + OCTAVES - OCTAVES[:, None])
            leaps[interval] = np.where(leap > 12, 30 + leap, 0) + 0.3 * np.maximum(0, leap - 7)
        totals = best[:, None] + price * apart + leaps[interval] * (0.15 if rest >= 2 * QUARTER else 1)
        origins.append(totals.argmin(0))
        best = totals.min(0) + cost
    path = [int(best.argmin())]
    for origin in origins[::-1]:
        path.append(origin[path[-1]])
    return [note._replace(pitch=int(row[k])) for note, row, k in zip(line, pitches, path[::-1])]
