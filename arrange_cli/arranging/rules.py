"""What each choice costs a player in a bar. A cost is taken from the token's logit, and an infinite one is a mask."""

from __future__ import annotations

import numpy as np

from arrange_cli.arranging.hands import WIDEST_LEAP
from arrange_cli.arranging.options import Options
from arrange_cli.arranging.plan import BarPlan, Seat
from arrange_cli.arranging.scene import PAD, THIRD_COST, Scene
from arrange_cli.arranging.sound import AGAINST_PLAYER, AGAINST_TUNE, APART, CLASSES, FOLD, PITCHES, Sound
from arrange_cli.arranging.timing import FORBIDDEN, Timing
from arrange_cli.music.parts import LONGEST_NOTE, Event
from arrange_cli.music.playing import can_strike, two_hands
from arrange_cli.music.song import QUARTER

LEAP = (0.22 * np.maximum(0, APART - 2) + 0.45 * np.maximum(0, APART - 7) + 8 * (APART > 12)).astype(np.float32)
LEFT_HAND_TOP = 65
LENGTHS = np.arange(1, LONGEST_NOTE + 1)


class Rules:
    """The costs for one seat in one bar. `before` is what the player had in the bar before, onsets from this bar."""

    def __init__(
        self, scene: Scene, bar: BarPlan, seat: Seat, sound: Sound, before: list[Event], options: Options
    ) -> None:
        self.seat, self.sound, self.skill, self.length, self.beat = (
            seat,
            sound,
            options.skill,
            bar.metre.length,
            bar.metre.beat,
        )
        self.events, self.crossing = list(before), 8 if options.as_ordered else 1.5
        self.stale: set[tuple[int, int]] = set()  # (onset, pitch) of an earlier try that the user did not like
        self.chordal = seat.player.instrument.chordal
        ticks = slice(bar.start, bar.start + self.length + PAD)
        self.fit, self.alive, self.tune = scene.fit[ticks], scene.alive[ticks], scene.tune[ticks]
        self.ceiling, self.floor, self.bass = scene.ceiling[ticks], scene.floor[ticks], scene.bass[ticks]
        onsets = range(self.length) if seat.role == "bass" else ()
        self.bass_notes = {o: note for o in onsets if (note := scene.bass_notes.get(bar.start + o))}
        self.grid, self.chordable, self.classes = scene.grid[ticks], scene.chordable[ticks], scene.classes[ticks]
        self.changes = scene.changes[ticks]
        self.timing = Timing(scene, bar, seat, self.bass_notes, {onset % self.length for onset, _, _ in before})

        (low, high), comfort = seat.player.span, seat.player.instrument.comfort
        self.register = np.where((low <= PITCHES) & (high >= PITCHES), 0, np.inf)
        self.register += 0.4 * np.maximum(0, np.maximum(comfort[0] - PITCHES, PITCHES - comfort[1]))
        if not self.chordal and not seat.bass_line:
            self.register += (0.05 if seat.at_seam else 0.012) * (PITCHES - seat.aim) ** 2

        # On each beat: the pitch classes that are heard, and how many a full chord would have there.
        self.around = sound.classes() & (not seat.pad)
        self.heard = self.around.copy()
        offered = np.logical_or.reduceat(self.classes[: self.length], sound.beats).sum(1)
        self.wanted = np.minimum(offered, self.skill.tones if self.chordal else 3)
        self.playing = (
            np.add.reduceat((self.bass > 0 if seat.bass_line else self.alive)[: self.length], sound.beats) > 2
        )
        for event in before:
            self._hear(event)

    def _hear(self, event: Event) -> None:
        onset, pitch, duration = event
        self.heard[max(0, onset // self.beat) : max(0, -(-(onset + duration) // self.beat)), pitch % 12] = True

    def strike(self, event: Event) -> None:
        onset, pitch, _ = event
        if not self.chord(onset) and pitch != self.bass[onset]:  # a new chord lets go of the last
            self.heard[-(-onset // self.beat) :] = self.around[-(-onset // self.beat) :]
        self.events.append(event)
        self._hear(event)

    def _lacking(self, onset: int) -> int:
        """How many pitch classes the beat still lacks. A new chord lacks its third until that is heard."""
        heard, third = self.heard[onset // self.beat], self.fit[onset] == THIRD_COST
        bare = self.changes[onset] and bool(third.any()) and not heard[third].any()
        return max(int(bare), int(self.wanted[onset // self.beat] - heard.sum()))

    def onset_costs(self) -> np.ndarray:
        """For each tick of the bar as the next attack, and lastly for no more attacks."""
        last = self.events[-1][0] if self.events else -PAD
        hollow = self.wanted > self.heard.sum(1)
        if self.chordal:  # what it holds is among the classes heard
            return self.timing.costs(last, last + 1, 7.0 * (self.playing & hollow))
        end = max((onset + duration for onset, _, duration in self.events[-2:]), default=0)
        return self.timing.costs(last, end, self.playing * (2.0 + 3 * hollow))

    def chord(self, onset: int) -> list[int]:
        return [pitch for at, pitch, _ in self.events[-8:] if at == onset]

    def pitch_costs(self, onset: int) -> np.ndarray:
        """For each pitch as the next, lower, note of the attack at `onset`."""
        seat, chord = self.seat, self.chord(onset)
        due = self.bass_notes.get(onset)
        if seat.bass_line:
            planned = int(self.bass[onset]) or round(seat.aim)
            costs = self.register + 6 + self.fit[onset, CLASSES] + LEAP[planned]
            costs[planned] = 0
            return costs

        near = slice(onset, onset + (6 if seat.dens > 2 else QUARTER if seat.dens > 1 else 18))
        others, tune = self.sound.others[near].mean(0), self.sound.tune[near].mean(0)
        by_class = 0.7 * self.fit[onset] + 0.3 * self.fit[near].mean(0)
        by_class += 1.8 * bool(self._lacking(onset)) * self.heard[onset // self.beat]
        costs = self.register + (0.5 * (tune + self.sound.tune[onset])) @ AGAINST_TUNE
        if seat.sings and self.tune[onset] and not (self.chordable[onset] and self.bass[onset] == self.floor[onset]):
            costs[self._left_hand_top(onset) + 1 :] += 11
        if self.chordal:
            last = self.events[-1] if self.events and not chord else None
            if last and len(self.chord(last[0])) <= 1 + (last[0] in self.bass_notes):
                costs[self.chord(last[0])[0]] += 2  # a figure moves
            costs[:48] += 0 if due else 5  # down there, only what is struck with the bass is clear
            own = np.zeros(128, np.float32)
            own[chord] = 1
            by_class += 0.8 * np.minimum(1, (own + others + tune) @ FOLD)
            costs += (others * (1 if seat.role == "bass" else 0.2 if seat.pad else 0.5) + own) @ AGAINST_PLAYER
        else:
            by_class += np.minimum(2.8, (2.2 * others + 1.8 * tune) @ FOLD)
            costs += others @ AGAINST_PLAYER + self.crossing * (self.sound.above[onset] < PITCHES)
            costs += self._stop_costs(chord) if chord else self._motion(onset)
        costs += by_class[CLASSES]
        costs[[pitch for at, pitch in self.stale if at == onset]] += 3
        if seat.under:
            costs[self.ceiling[onset] :] += FORBIDDEN
        if floor := int(self.floor[onset]):
            costs[: floor + (seat.role != "bass")] += FORBIDDEN if floor < seat.player.span[1] - 6 else 0
        if due:
            costs[: due.pitch] = np.inf
            costs[due.pitch] = self._hollowness(onset)
        if chord:
            costs[chord[-1] :] = np.inf
        if due and len(chord) == seat.chord - 1:  # the last finger is kept for the bass
            costs[due.pitch + 1 :] = np.inf
        return costs

    def _left_hand_top(self, onset: int) -> int:
        """Within reach of a bass that is held, or within a leap of one that was let go."""
        if self.bass[onset]:
            return int(self.bass[onset]) + self.skill.reach
        return min(LEFT_HAND_TOP, (int(self.floor[onset]) or 128) + WIDEST_LEAP - 2)

    def _motion(self, onset: int) -> np.ndarray:
        """Leaps cost, the more the faster they come, and so does one note struck again and again."""
        if not self.events:
            return 0.7 * LEAP[round(self.seat.aim)]
        last_onset, last, _ = self.events[-1]
        costs = (
            LEAP[self.chord(last_onset)[0]]
            * (1.4 if onset - last_onset < QUARTER else 1)
            * (1 + 2 * (self.seat.player.instrument.family == "voice"))
        )
        if self.seat.style == "free":
            costs[last] += 3.5 if self.seat.pulse else 0.35 * sum(pitch == last for _, pitch, _ in self.events[-6:-2])
        return costs

    @staticmethod
    def _stop_costs(chord: list[int]) -> np.ndarray:
        """Double stops are thirds and sixths by choice."""
        return np.where(np.isin(chord[0] - PITCHES, (3, 4, 8, 9)), 0, 3)

    def closing_cost(self, onset: int) -> float:
        """For adding no more notes to the attack at `onset`."""
        due = self.bass_notes.get(onset)
        if not self.chordal:
            return 0
        return self._hollowness(onset) if not due else FORBIDDEN if self.events[-1][1] > due.pitch else 0

    def _hollowness(self, onset: int) -> float:
        """For leaving a chord incomplete. An arpeggio has the rest of the beat in which to complete it."""
        later = (
            (self.beat - 1 - onset % self.beat) // self.seat.pulse
            if self.seat.pulse and onset != self.timing.final
            else 0
        )
        lacking = self._lacking(onset) - later
        return 0 if lacking <= 0 else (8 if onset % self.beat == 0 else 4) + 2 * (lacking - 1)

    def can_add(self, onset: int, pitch: int) -> bool:
        """Whether the player can strike this too, with the tune and the bass if those are in the same hands."""
        pitches = {pitch, *self.chord(onset)}
        if self.seat.role == "bass" and self.chordal and self.bass[onset]:
            pitches.add(int(self.bass[onset]))
        if self.seat.sings and self.tune[onset]:
            pitches.add(int(self.tune[onset]))
        if self.seat.player.keyboard:
            return two_hands(pitches, self.skill.reach, self.skill.fingers)
        return can_strike(self.seat.player.instrument, list(pitches))

    def duration_costs(self, onset: int, pitch: int) -> np.ndarray:
        """For 1 to 120 ticks. A note pays for each tick that it hangs on against the harmony or the tune."""
        ticks = slice(onset, onset + LONGEST_NOTE)
        costs = np.where(self.grid[onset + 1 : onset + LONGEST_NOTE + 1], 0.0, np.inf)
        costs[self.length - onset - 1] = 0
        costs[self.length - onset + 2 * QUARTER :] = np.inf
        due = self.bass_notes.get(onset)
        if onset == self.timing.final or (due and due.pitch == pitch):
            planned = due.duration if due and onset != self.timing.final else self.length - onset
            return np.where(min(planned, LONGEST_NOTE) == LENGTHS, 0, np.inf)
        if self.seat.style != "free":  # held until the next attack, or for a singer as long as the tune's note
            stops = self.timing.attack[onset + 1 :] == 0
            if self.seat.style == "words" and self.tune[onset]:
                stops |= self.tune[onset + 1 : self.length + 1] == 0
                return np.where(stops.argmax() + 1 == LENGTHS, 0, np.inf)
            costs[: stops.argmax()] += 8
        if self.chordal and not self.seat.pulse:  # a chord tone is held for as long as the source has it
            lasts = self.classes[onset : self.length, pitch % 12] & (self.fit[onset : self.length, pitch % 12] < 0.5)
            left = np.argmin([*lasts, False]) - LENGTHS
            costs += np.clip(left / 4, 0, 4) * (self.seat.dens < 4)
        tune = self.tune[ticks]
        strain = np.maximum(0, self.fit[ticks, pitch % 12] - 1) + 4 * ~self.alive[ticks]
        strain = strain + (tune > 0) * (0.3 * AGAINST_TUNE[tune, pitch] + (self.seat.under & (tune < pitch)))
        strain = strain + 3 * (self.floor[ticks] > pitch)
        if self.seat.sings:  # the hand that holds it has to follow the tune or the bass
            in_left = pitch <= self._left_hand_top(onset)
            apart = (pitch - self.bass[ticks]) * (self.bass[ticks] > 0) if in_left else tune - pitch
            strain = strain + 8 * (apart > self.skill.reach)
        costs += 0.25 * strain.cumsum() + 3 * (min(self.seat.gap, 6) > LENGTHS)
        if not self.chordal and (chord := [d for at, _, d in self.events[-1:] if at == onset]):
            return np.where(chord[0] == LENGTHS, 0, np.inf)  # one bow
        return costs
