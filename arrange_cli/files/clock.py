"""When a song's ticks are heard."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from arrange_cli.files.midi.events import tempo_map
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.song import Piece
from arrange_cli.music.timeline import follow


def seconds_at(piece: Piece, ticks: ArrayLike) -> np.ndarray:
    """Seconds from the start of the source file."""
    if line := piece.timeline:
        changes, tempos = tempo_map(line.chunks)
        seconds = np.cumsum(np.diff(changes) * tempos) / line.resolution / 1e6
        return follow(line.to_ticks(ticks), changes, np.r_[0, seconds])
    rates = {0: piece.bpm} | dict(piece.tempos)
    changes = np.array([*rates, max(rates) + QUARTER])
    return follow(ticks, changes, np.r_[0, np.cumsum(np.diff(changes) / QUARTER * 60 / list(rates.values()))])
