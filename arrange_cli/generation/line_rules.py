"""The costs for players of one line: an inner voice, or the bass."""

from __future__ import annotations

import numpy as np

from arrange_cli.generation.rules import Rules, only
from arrange_cli.generation.sound import AGAINST_PLAYER, APART, CLASSES, FOLD, PITCHES
from arrange_cli.music.metre import QUARTER

LEAP = (0.22 * np.maximum(0, APART - 2) + 0.45 * np.maximum(0, APART - 7) + 8 * (APART > 12)).astype(np.float32)


class LineRules(Rules):
    def onset_costs(self) -> np.ndarray:
        end = max((onset + duration for onset, _, duration in self.events[-2:]), default=0)
        return self.timing.costs(self.last_onset, end, self.playing * (2.0 + 3 * self.hollow))

    def own_costs(self, onset: int, others: np.ndarray, tune: np.ndarray) -> np.ndarray:
        """Doubling, clashing with or crossing another line, straying from the aim, and moving badly."""
        costs = np.minimum(2.8, (2.2 * others + 1.8 * tune) @ FOLD)[CLASSES] + others @ AGAINST_PLAYER
        costs += (8 if self.options.as_ordered else 1.5) * (self.sound.above[onset] < PITCHES)
        costs += (0.05 if self.seat.at_seam else 0.012) * (PITCHES - self.seat.aim) ** 2
        if chord := self.chord(onset):  # double stops are thirds and sixths by choice
            return np.asarray(costs + 3 * ~np.isin(chord[0] - PITCHES, (3, 4, 8, 9)))
        return np.asarray(costs + self._motion(onset))

    def _motion(self, onset: int) -> np.ndarray:
        """Leaps cost, the more the faster they come and most for a singer, and so does one note again and again."""
        seat = self.seat
        if not self.events:
            return np.asarray(0.7 * LEAP[round(seat.aim)])
        last = self.chord(self.last_onset)[0]
        haste = 1.4 if onset - self.last_onset < QUARTER else 1
        costs: np.ndarray = LEAP[last] * haste * (3 if seat.player.instrument.family == "voice" else 1)
        if seat.style == "free":
            again = sum(pitch == last for _, pitch, _ in self.events[-6:-2])
            costs[last] += 3.5 if seat.pulse or seat.runs else 0.35 * again
        return costs

    def duration_costs(self, onset: int, pitch: int) -> np.ndarray:
        """Both notes of a double stop take one bow."""
        return only(self.events[-1][2]) if self.chord(onset) else super().duration_costs(onset, pitch)


class BassRules(LineRules):
    @property
    def hopeless(self) -> float:
        """The model would overrule about one choice in 500, so it is asked only when invention is wanted."""
        return super().hopeless if self.options.creativity > 0.5 else 3.5

    def pitch_costs(self, onset: int) -> np.ndarray:
        """The planned note is free, and the model needs a strong reason for another."""
        planned = int(self.scene.bass[onset]) or round(self.seat.aim)
        costs: np.ndarray = self.register + 6 + self.scene.fit[onset, CLASSES] + LEAP[planned]
        costs[planned] = 0
        return costs
