"""A track as it was played."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass
class PlayedTrack:
    """Its notes in order of attack. Times are in ticks, and lie anywhere between them."""

    start: np.ndarray
    released: np.ndarray
    end: np.ndarray  # later than the release under a pedal
    pitch: np.ndarray
    velocity: np.ndarray
    gain: np.ndarray
    pace: np.ndarray  # the seconds that a tick takes at each note
    drums: bool = False

    def only(self, index: np.ndarray) -> PlayedTrack:
        columns = (self.start, self.released, self.end, self.pitch, self.velocity, self.gain, self.pace)
        start, released, end, pitch, velocity, gain, pace = (column[index] for column in columns)
        return PlayedTrack(start, released, end, pitch, velocity, gain, pace, self.drums)
