"""What each choice costs any player in a bar. A cost is taken from the token's logit, and an infinite one is a mask."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from arrange_cli.generation.scene import PAD, THIRD_COST, Scene
from arrange_cli.generation.sound import AGAINST_TUNE, CLASSES, PITCHES, Sound
from arrange_cli.generation.stream import HOPELESS
from arrange_cli.generation.timing import FORBIDDEN, Timing
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import LONGEST_NOTE, Event
from arrange_cli.music.playing import can_strike
from arrange_cli.planning.options import Options
from arrange_cli.planning.plan import BarPlan, Seat

LENGTHS = np.arange(1, LONGEST_NOTE + 1)


def only(length: int) -> np.ndarray:
    """Duration costs that leave one choice."""
    return np.where(min(length, LONGEST_NOTE) == LENGTHS, 0, np.inf)


class Rules(ABC):
    """The costs for one seat in one bar. `before` is what the player had in the bar before, onsets from this bar."""

    def __init__(
        self, scene: Scene, bar: BarPlan, seat: Seat, sound: Sound, before: list[Event], options: Options
    ) -> None:
        self.seat, self.sound, self.options = seat, sound, options
        self.length, self.beat = bar.metre.length, bar.metre.beat
        self.scene = scene.cut(bar.start, bar.start + self.length + PAD)
        self.events = list(before)
        self.stale: set[tuple[int, int]] = set()  # (onset, pitch) of an earlier try that the user did not like
        onsets = range(self.length) if seat.role == "bass" else ()
        self.bass_notes = {o: note for o in onsets if (note := scene.bass_notes.get(bar.start + o))}
        self.timing = Timing(scene, bar, seat, self.bass_notes, {onset % self.length for onset, _, _ in before})

        (low, high), comfort = seat.player.span, seat.player.instrument.comfort
        self.register = np.where((low <= PITCHES) & (high >= PITCHES), 0, np.inf)
        self.register += 0.4 * np.maximum(0, np.maximum(comfort[0] - PITCHES, PITCHES - comfort[1]))

        # On each beat: whether to play, the pitch classes that are heard, and how many a full chord has there.
        needed = self.scene.bass > 0 if seat.bass_line else self.scene.alive
        self.playing = np.add.reduceat(needed[: self.length], sound.beats) > 2
        self.around = sound.classes() & (not seat.pad)
        self.heard = self.around.copy()
        offered = np.logical_or.reduceat(self.scene.classes[: self.length], sound.beats).sum(1)
        self.wanted = np.minimum(offered, options.skill.tones if seat.player.instrument.chordal else 3)
        for event in before:
            self._hear(event)

    def _hear(self, event: Event) -> None:
        onset, pitch, duration = event
        self.heard[max(0, onset // self.beat) : max(0, -(-(onset + duration) // self.beat)), pitch % 12] = True

    def strike(self, event: Event) -> None:
        onset, pitch, _ = event
        if not self.chord(onset) and pitch != self.scene.bass[onset]:  # a new chord lets go of the last
            later = -(-onset // self.beat)
            self.heard[later:] = self.around[later:]
        self.events.append(event)
        self._hear(event)

    def chord(self, onset: int) -> list[int]:
        """The pitches struck at `onset` so far, from the top down."""
        return [pitch for at, pitch, _ in self.events[-8:] if at == onset]

    @property
    def last_onset(self) -> int:
        return self.events[-1][0] if self.events else -PAD

    @property
    def hopeless(self) -> float:
        """How much more than the cheapest choice another may cost, and still be put to the model."""
        return HOPELESS

    @property
    def hollow(self) -> np.ndarray:
        return np.asarray(self.wanted > self.heard.sum(1))

    def lacking(self, onset: int) -> int:
        """How many pitch classes the beat still lacks. A new chord lacks its third until that is heard."""
        heard, third = self.heard[onset // self.beat], self.scene.fit[onset] == THIRD_COST
        bare = self.scene.changes[onset] and bool(third.any()) and not heard[third].any()
        return max(int(bare), int(self.wanted[onset // self.beat] - heard.sum()))

    @abstractmethod
    def onset_costs(self) -> np.ndarray:
        """For each tick of the bar as the next attack, and lastly for no more attacks."""

    @abstractmethod
    def own_costs(self, onset: int, others: np.ndarray, tune: np.ndarray) -> np.ndarray:
        """By pitch, for this kind of player, given how much of the note's time each other pitch sounds."""

    def pitch_costs(self, onset: int) -> np.ndarray:
        """For each pitch as the next, lower, note of the attack at `onset`."""
        seat, scene = self.seat, self.scene
        near = slice(onset, onset + (6 if seat.dens > 2 else QUARTER if seat.dens > 1 else 18))
        others, tune = self.sound.others[near].mean(0), self.sound.tune[near].mean(0)
        by_class = 0.7 * scene.fit[onset] + 0.3 * scene.fit[near].mean(0)
        by_class += 1.8 * bool(self.lacking(onset)) * self.heard[onset // self.beat]
        costs = self.register + by_class[CLASSES] + (0.5 * (tune + self.sound.tune[onset])) @ AGAINST_TUNE
        costs += self.own_costs(onset, others, tune)
        costs[[pitch for at, pitch in self.stale if at == onset]] += 3
        if seat.under:
            costs[scene.ceiling[onset] :] += FORBIDDEN
        if 0 < (floor := int(scene.floor[onset])) < seat.player.span[1] - 6:
            costs[: floor + (seat.role != "bass")] += FORBIDDEN
        costs[min(self.chord(onset), default=128) :] = np.inf
        return costs

    def closing_cost(self, onset: int) -> float:
        """For adding no more notes to the attack at `onset`."""
        return 0

    def can_add(self, onset: int, pitch: int) -> bool:
        return can_strike(self.seat.player.instrument, [pitch, *self.chord(onset)])

    def duration_costs(self, onset: int, pitch: int) -> np.ndarray:
        """For 1 to 120 ticks. A note pays for each tick that it hangs on against the harmony or the tune."""
        seat, scene, due = self.seat, self.scene, self.bass_notes.get(onset)
        if onset == self.timing.final:
            return only(scene.last_length)
        if due and due.pitch == pitch:
            return only(due.duration)
        next_attack = self.timing.attack[onset + 1 :] == 0
        if seat.style == "words" and scene.tune[onset]:
            return only(1 + int(np.argmax(next_attack | (scene.tune[onset + 1 : self.length + 1] == 0))))

        costs = np.where(scene.grid[onset + 1 : onset + LONGEST_NOTE + 1], 0.0, np.inf)
        costs[self.length - onset - 1] = 0
        costs[self.length - onset + 2 * QUARTER :] = np.inf
        costs[: next_attack.argmax()] += 0 if seat.style == "free" else 8
        ticks = slice(onset, onset + LONGEST_NOTE)
        tune = scene.tune[ticks]
        strain = (
            np.maximum(0, scene.fit[ticks, pitch % 12] - 1) + 4 * ~scene.alive[ticks] + 3 * (scene.floor[ticks] > pitch)
        )
        strain = strain + (tune > 0) * (0.3 * AGAINST_TUNE[tune, pitch] + (seat.under & (tune < pitch)))
        return np.asarray(costs + 0.25 * strain.cumsum() + 3 * (min(seat.gap, 6) > LENGTHS))
