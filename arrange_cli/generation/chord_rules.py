"""The costs for players of chords, who may have the bass or the tune in the same hands."""

from __future__ import annotations

import numpy as np

from arrange_cli.generation.rules import LENGTHS, Rules, only
from arrange_cli.generation.sound import AGAINST_PLAYER, CLASSES, FOLD
from arrange_cli.generation.timing import FORBIDDEN
from arrange_cli.music.passage import LONGEST_NOTE
from arrange_cli.music.playing import can_strike, two_hands

LEFT_HAND_TOP = 65
CLEAR_FROM = 48  # under this, only what is struck with the bass is not mud


class ChordRules(Rules):
    def onset_costs(self) -> np.ndarray:
        return self.timing.costs(self.last_onset, self.last_onset + 1, 7.0 * (self.playing & self.hollow))

    def own_costs(self, onset: int, others: np.ndarray, tune: np.ndarray) -> np.ndarray:
        seat, scene, chord = self.seat, self.scene, self.chord(onset)
        own = np.zeros(128, np.float32)
        own[chord] = 1
        heed = 1 if seat.role == "bass" else 0.2 if seat.pad else 0.5
        costs: np.ndarray = (heed * others + own) @ AGAINST_PLAYER
        costs += 0.8 * np.minimum(1, (own + others + tune) @ FOLD)[CLASSES]
        costs[:CLEAR_FROM] += 0 if onset in self.bass_notes else 5
        # A right hand with the tune adds chords only at its strong notes, and not while the left plays oom-pah.
        if (
            seat.sings
            and scene.tune[onset]
            and not (scene.chordable[onset] and scene.bass[onset] == scene.floor[onset])
        ):
            costs[self._left_hand_top(onset) + 1 :] += 11
        last = self.chord(self.last_onset)
        if not chord and 0 < len(last) <= 1 + (self.last_onset in self.bass_notes):
            costs[last[0]] += 2  # a figure moves
        return costs

    def pitch_costs(self, onset: int) -> np.ndarray:
        """Pitches fall, so a planned bass note ends the chord, and the last finger is kept for it."""
        costs, chord = super().pitch_costs(onset), self.chord(onset)
        if due := self.bass_notes.get(onset):
            costs[: due.pitch] = np.inf
            costs[due.pitch] = self._hollowness(onset) if due.pitch < min(chord, default=128) else np.inf
            costs[due.pitch + 1 :] += np.inf if len(chord) == self.seat.chord - 1 else 0
        return costs

    def closing_cost(self, onset: int) -> float:
        if due := self.bass_notes.get(onset):
            return FORBIDDEN if self.events[-1][1] > due.pitch else 0
        return self._hollowness(onset)

    def _hollowness(self, onset: int) -> float:
        """For leaving a chord incomplete. An arpeggio has the rest of the beat in which to complete it."""
        lacking = self.lacking(onset)
        if self.seat.pulse and onset != self.timing.final:
            lacking -= (self.beat - 1 - onset % self.beat) // self.seat.pulse
        return 0 if lacking <= 0 else (8 if onset % self.beat == 0 else 4) + 2 * (lacking - 1)

    def _left_hand_top(self, onset: int) -> int:
        """Within reach of a bass that is held, or within a leap of one that was let go."""
        if self.scene.bass[onset]:
            return int(self.scene.bass[onset]) + self.options.skill.reach
        return min(LEFT_HAND_TOP, (int(self.scene.floor[onset]) or 128) + self.options.skill.leap - 2)

    def can_add(self, onset: int, pitch: int) -> bool:
        seat, skill = self.seat, self.options.skill
        lines = (self.scene.bass[onset] * (seat.role == "bass"), self.scene.tune[onset] * seat.sings)
        pitches = {pitch, *self.chord(onset), *(int(held) for held in lines if held)}
        if seat.player.keyboard:
            return two_hands(pitches, skill.reach, skill.fingers)
        return can_strike(seat.player.instrument, list(pitches))

    def duration_costs(self, onset: int, pitch: int) -> np.ndarray:
        due = self.bass_notes.get(onset)
        if self.chord(onset) and not (due and due.pitch == pitch):
            return only(self.events[-1][2])  # a chord is let go together
        seat, scene, costs = self.seat, self.scene, super().duration_costs(onset, pitch)
        if not seat.pulse and seat.dens < 4:  # a chord tone is held for as long as the source has it
            rest_of_bar = slice(onset, self.length), pitch % 12
            lasts = scene.classes[rest_of_bar] & (scene.fit[rest_of_bar] < 0.5)
            costs += np.clip((np.argmin([*lasts, False]) - LENGTHS) / 4, 0, 4)
        if seat.sings:  # but the hand that holds it has to follow the tune or the bass
            tune, bass = (line[onset : onset + LONGEST_NOTE] for line in (scene.tune, scene.bass))
            apart = (pitch - bass) * (bass > 0) if pitch <= self._left_hand_top(onset) else tune - pitch
            costs += 2 * (apart > self.options.skill.reach).cumsum()
        return costs
