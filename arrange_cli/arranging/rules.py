"""What each choice costs a player in a bar. A cost is taken from the token's logit, and an infinite one is a mask."""

from __future__ import annotations

import numpy as np

from arrange_cli.arranging.options import Skill
from arrange_cli.arranging.plan import BarPlan, Seat
from arrange_cli.arranging.scene import PAD, Scene
from arrange_cli.music.parts import LONGEST_NOTE, Event
from arrange_cli.music.playing import can_strike, two_hands
from arrange_cli.music.song import QUARTER

# The grammar needs a pitch after every onset. Where every pitch is forbidden, one is written and then left out.
FORBIDDEN = 100.0
PITCHES = np.arange(128)
_ABOVE = PITCHES - PITCHES[:, None]  # [other, own]: semitones by which a pitch lies above another
_APART, _LOWER = np.abs(_ABOVE), np.minimum(PITCHES, PITCHES[:, None])
_MUD = (_APART > 0) & (((_LOWER < 48) & (_APART < 5)) | ((_LOWER < 41) & (_APART < 7)) | ((_LOWER < 53) & (_APART < 3)))
_OCTAVES = (_APART % 12 == 0) & (_APART > 0)
AGAINST_PLAYER = (5 * (_APART == 0) + 3 * (_APART == 1) + 1.2 * (_APART == 13) + 3.5 * _MUD).astype(np.float32)
AGAINST_TUNE = (5 * (_APART == 0) + 5 * (_APART == 1) + 3 * (_APART == 13) + 1.2 * (_APART == 2)).astype(np.float32)
AGAINST_TUNE += 3.5 * _MUD + 1.0 * (_APART == 11) + 1.5 * (_APART == 25)
DOUBLING = (_OCTAVES | (_APART == 0)).astype(np.float32)
LEAP = (0.22 * np.maximum(0, _APART - 2) + 0.45 * np.maximum(0, _APART - 7) + 8 * (_APART > 12)).astype(np.float32)


class Sound:
    """What sounds in a bar so far, as (ticks, 128) rolls."""

    def __init__(self, scene: Scene, bar: BarPlan) -> None:
        ticks = bar.metre.length + PAD
        self.others, self.tune = np.zeros((2, ticks, 128), np.float32)
        self.tune[np.arange(ticks), scene.tune[bar.start : bar.start + ticks]] = 1
        self.tune[:, 0] = 0
        self.above = np.full(ticks, 128)  # the last line that was written, which the next stays under
        self.add(bar.fixed)

    def add(self, events: list[Event]) -> None:
        for onset, pitch, duration in events:
            self.others[onset : onset + max(duration, 6), pitch] = 1


class Rules:
    """The costs for one seat in one bar. `before` is what the player had in the bar before, onsets from this bar."""

    def __init__(self, scene: Scene, bar: BarPlan, seat: Seat, sound: Sound, before: list[Event], skill: Skill) -> None:
        self.seat, self.sound, self.skill, self.length = seat, sound, skill, bar.metre.length
        self.events = list(before)
        self.stale: set[tuple[int, int]] = set()  # (onset, pitch) of an earlier try that the user did not like
        self.chordal = seat.player.instrument.chordal
        ticks = slice(bar.start, bar.start + self.length + PAD)
        self.fit, self.alive, self.tune = scene.fit[ticks], scene.alive[ticks], scene.tune[ticks]
        self.ceiling, self.floor, self.bass = scene.ceiling[ticks], scene.floor[ticks], scene.bass[ticks]
        self.final = scene.last_chord - bar.start
        onsets = range(self.length) if seat.role == "bass" else ()
        self.bass_notes = {o: note for o in onsets if (note := scene.bass_notes.get(bar.start + o))}
        self.grid = scene.grid[ticks].copy()
        self.grid[[*self.bass_notes, *(o + n.duration for o, n in self.bass_notes.items() if n.duration < PAD)]] = True
        low, high = seat.player.span
        comfort = seat.player.instrument.comfort
        self.register = np.where((low <= PITCHES) & (high >= PITCHES), 0, np.inf)
        self.register += 0.4 * np.maximum(0, np.maximum(comfort[0] - PITCHES, PITCHES - comfort[1]))
        if not self.chordal and seat.role != "bass":
            self.register += 0.012 * (PITCHES - seat.aim) ** 2
        self._lay_out_time(scene.struck[ticks], bar.metre.beat)

    def _lay_out_time(self, struck: np.ndarray, beat: int) -> None:
        """What an attack costs at each tick, and what passing that tick by costs."""
        seat, ticks = self.seat, np.arange(self.length)
        self.attack = np.where(self.grid[ticks] & self.alive[ticks], 0.0, np.inf)
        self.attack += np.where(struck[ticks], 0, np.where(ticks % beat, np.where(ticks % 6, 3, 1), 0))
        due = np.zeros(self.length)
        if seat.pulse:
            self.attack = np.where(ticks % seat.pulse == 0, np.where(self.alive[ticks], 0, np.inf), self.attack + 3)
            due[:: seat.pulse] = 4 * self.alive[: self.length : seat.pulse]
        if seat.role == "bass" and not self.chordal:
            self.attack += np.where(self.bass[ticks] > 0, 4, np.inf)
        for onset, note in self.bass_notes.items():
            self.attack[onset] = 0
            due[onset] = 8 if onset == 0 or self.bass[onset - 1] != note.pitch else 2
        if self.final < self.length:
            self.attack[self.final + 1 :], self.attack[self.final], due[self.final] = np.inf, 0, FORBIDDEN
        self.passed = np.concatenate([[0], due.cumsum()])
        # [k]: the beats that lie wholly before tick k and should not be silent.
        wanted = self.alive[ticks] & (self.bass[ticks] > 0 if seat.role == "bass" and not self.chordal else True)
        needy = np.add.reduceat(wanted, np.arange(0, self.length, beat)) > 2
        self.needy = np.concatenate([[0], needy.cumsum()])
        self.whole_beats = np.append(ticks // beat, len(needy))
        self.beat = beat

    def onset_costs(self) -> np.ndarray:
        """For each tick of the bar as the next attack, and last for no more attacks."""
        last = self.events[-1][0] if self.events else -PAD
        end = max((onset + duration for onset, _, duration in self.events[-8:]), default=0)
        silent = self.needy[self.whole_beats] - self.needy[min(max(0, -(-end // self.beat)), len(self.needy) - 1)]
        costs = np.append(self.attack, 0) + self.passed - self.passed[max(0, last + 1)] + 3 * np.maximum(0, silent)
        hasty = np.arange(self.length) < last + self.seat.gap
        if self.seat.role == "bass":  # the planned bass keeps its own distance, and others keep theirs from it
            for onset in self.bass_notes:
                hasty[max(0, onset - self.seat.gap + 1) : onset] = True
            hasty[[onset for onset in self.bass_notes if onset > last]] = False
        costs[:-1][hasty] = np.inf
        if last < 0:  # a requested track has at least one note
            costs[-1] = np.inf
            if costs.min() == np.inf:
                costs[0] = FORBIDDEN
        return costs

    def chord(self, onset: int) -> list[int]:
        return [pitch for at, pitch, _ in self.events[-8:] if at == onset]

    def pitch_costs(self, onset: int) -> np.ndarray:
        """For each pitch as the next, lower, note of the attack at `onset`."""
        seat, chord = self.seat, self.chord(onset)
        due = self.bass_notes.get(onset)
        if seat.role == "bass" and not self.chordal:
            planned = int(self.bass[onset]) or round(seat.aim)
            costs = self.register + 6 + np.tile(self.fit[onset], 11)[:128] + LEAP[planned]
            costs[planned] = 0
            return costs

        near = slice(onset, onset + (6 if seat.dens > 2 else QUARTER if seat.dens > 1 else 18))
        others, tune = self.sound.others[near].mean(0), self.sound.tune[near].mean(0)
        fit = 0.7 * self.fit[onset] + 0.3 * self.fit[near].mean(0)
        costs = self.register + np.tile(fit, 11)[:128] + (0.5 * (tune + self.sound.tune[onset])) @ AGAINST_TUNE
        if self.chordal:
            own = np.zeros(128, np.float32)
            own[chord] = 1
            costs += (0.4 * others + own) @ AGAINST_PLAYER + 0.8 * np.minimum(1, (own + others + tune) @ DOUBLING)
        else:
            costs += others @ AGAINST_PLAYER + np.minimum(3.2, (2.6 * others + 2.2 * tune) @ DOUBLING)
            costs += 1.5 * (self.sound.above[onset] < PITCHES) + (
                self._stop_costs(chord) if chord else self._motion(onset)
            )
        costs[[pitch for at, pitch in self.stale if at == onset]] += 3
        if seat.under:
            costs[self.ceiling[onset] :] += FORBIDDEN
        if floor := int(self.floor[onset]):
            costs[: floor + (seat.role != "bass")] += FORBIDDEN if floor < seat.player.span[1] - 6 else 0
        if due:
            costs[due.pitch] = 0
        if chord:
            costs[chord[-1] :] = np.inf
        if due and len(chord) == seat.chord - 1:  # the last finger is kept for the bass
            costs[due.pitch + 1 :] = np.inf
        return costs

    def _motion(self, onset: int) -> np.ndarray:
        """Leaps cost, the more the faster they come, and so does one note struck again and again."""
        if not self.events:
            return 0.7 * LEAP[round(self.seat.aim)]
        last_onset, last, _ = self.events[-1]
        costs = LEAP[self.chord(last_onset)[0]] * (1.4 if onset - last_onset < QUARTER else 1)
        if not self.seat.pulse:
            costs[last] += 0.35 * sum(pitch == last for _, pitch, _ in self.events[-6:-2])
        return costs

    @staticmethod
    def _stop_costs(chord: list[int]) -> np.ndarray:
        """Double stops are thirds and sixths by choice."""
        return np.where(np.isin(chord[0] - PITCHES, (3, 4, 8, 9)), 0, 3)

    def closing_cost(self, onset: int) -> float:
        """For adding no more notes to the attack at `onset`."""
        due = self.bass_notes.get(onset)
        return FORBIDDEN if due and self.chordal and self.events[-1][1] > due.pitch else 0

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
        ticks, lengths = slice(onset, onset + LONGEST_NOTE), np.arange(1, LONGEST_NOTE + 1)
        costs = np.where(self.grid[onset + 1 : onset + LONGEST_NOTE + 1], 0.0, np.inf)
        costs[self.length - onset - 1] = 0
        costs[self.length - onset + 2 * QUARTER :] = np.inf
        due = self.bass_notes.get(onset)
        if onset == self.final or (due and due.pitch == pitch):
            planned = due.duration if due and onset != self.final else self.length - onset
            return np.where(lengths == min(planned, LONGEST_NOTE), 0, np.inf)
        tune = self.tune[ticks]
        strain = np.maximum(0, self.fit[ticks, pitch % 12] - 1) + 4 * ~self.alive[ticks]
        strain = strain + (tune > 0) * (0.3 * AGAINST_TUNE[tune, pitch] + (self.seat.under & (tune < pitch)))
        strain = strain + 3 * (self.floor[ticks] > pitch)
        costs += 0.25 * strain.cumsum() + 3 * (lengths < min(self.seat.gap, 6))
        if not self.chordal and (chord := [d for at, _, d in self.events[-1:] if at == onset]):
            return np.where(lengths == chord[0], 0, np.inf)  # one bow
        return costs
