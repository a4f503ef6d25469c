"""What a pitched player may not do, whatever the model prefers: what cannot be played, and what the plan rules out."""

from __future__ import annotations

import numpy as np

from arrange_cli.generation.turn import Turn
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import LONGEST_NOTE
from arrange_cli.music.playing import can_strike, two_hands
from arrange_cli.music.ticks import flagged

LENGTHS = np.arange(1, LONGEST_NOTE + 1)
_ROOM_OVER_BASS = 6  # semitones of range that a player needs above the bass, to be kept there
_BELOW_CHORD_BASS, _ABOVE_CHORD_BASS = 7, 9  # how far a bass that moves may go
_RINGS_ON = 2 * QUARTER  # past the bar line, at most


class Masks:
    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.strikes, self.owed = self._strikes()

    def _strikes(self) -> tuple[np.ndarray, set[int]]:
        """The ticks at which the player may strike, and those at which it must."""
        turn, brief, sketch = self.turn, self.turn.brief, self.turn.sketch
        alive, changes = sketch.alive[: turn.length], sketch.changes[: turn.length]
        owed = set(turn.planned)
        if turn.kind == "bass":
            strikes = sketch.grid[: turn.length] & (sketch.bass[: turn.length] > 0) & (turn.rhythm == "source")
        elif turn.rhythm == "chords":
            strikes = alive & (changes | (turn.ticks == alive.argmax()))
        elif turn.rhythm == "words":
            between_phrases = (sketch.tune[: turn.length] == 0) & (sketch.ceiling[: turn.length] < 128)
            strikes = sketch.syllables[: turn.length] | (changes & alive & ~between_phrases)
            owed |= set(np.flatnonzero(sketch.syllables[: turn.length]).tolist())
        elif turn.rhythm == "pattern":
            strikes = alive & flagged(brief.strokes, turn.length)
        else:
            strikes = alive & sketch.grid[: turn.length]
        if turn.final < turn.length:
            strikes[turn.final :] = False
            owed = {onset for onset in owed if onset < turn.final} | {turn.final}
        for onset in owed:
            strikes[max(0, onset - brief.gap + 1) : onset] = False
        strikes[list(owed)] = True
        return strikes, owed

    def give_up(self, onset: int) -> None:
        """No pitch can be struck there."""
        self.strikes[onset] = False
        self.owed.discard(onset)

    def onsets(self) -> np.ndarray:
        """For each tick as the next attack, and lastly for no more attacks. A player who is asked does strike."""
        last = self.turn.last_onset
        allowed = np.empty(self.turn.length + 1, bool)
        allowed[:-1], allowed[-1] = self.strikes, last >= 0
        allowed[: max(0, min(self.turn.length, last + self.turn.brief.gap))] = False
        if due := [onset for onset in self.owed if onset > last]:
            allowed[min(due)] = True
            allowed[min(due) + 1 :] = False
        return allowed

    def pitches(self, onset: int) -> np.ndarray:
        """For each pitch as the next, lower, note of the attack at `onset`."""
        turn, brief, sketch, chord = self.turn, self.turn.brief, self.turn.sketch, self.turn.chord(onset)
        low, high = brief.limits
        if turn.kind != "bass":
            floor = int(sketch.floor[onset])
            high = min(high, int(sketch.ceiling[onset]) - 1) if brief.under else high
            if turn.kind == "line" and brief.role == "bass":
                others = np.flatnonzero(turn.near(onset)[0][floor + 1 :]) + floor + 1
                low, high = max(low, floor - _BELOW_CHORD_BASS), min(high, floor + _ABOVE_CHORD_BASS, *(others - 1))
            elif 0 < floor < brief.limits[1] - _ROOM_OVER_BASS:
                low = max(low, floor if brief.role == "bass" else floor + 1)
        below = min(chord, default=128) if len(chord) < brief.chord else 0
        allowed = np.zeros(128, bool)
        allowed[low : max(low, min(high + 1, below))] = True
        if due := turn.planned.get(onset):
            # Pitches fall, so a planned note ends a chord, and the last finger is kept for it.
            if turn.kind == "line" or (turn.kind == "chords" and len(chord) == brief.chord - 1):
                allowed[:] = False
            elif turn.kind == "chords":
                allowed[: due.pitch] = False
            allowed[due.pitch] = due.pitch < below
        return allowed

    def may_close(self, onset: int) -> bool:
        """Whether the attack at `onset` may end as it stands."""
        turn, due = self.turn, self.turn.planned.get(onset)
        return not (due and turn.kind == "chords" and turn.events[-1][1] > due.pitch)

    def can_add(self, onset: int, pitch: int) -> bool:
        """Whether the hands can take this pitch too. It is too slow to ask of every pitch."""
        turn, brief, skill = self.turn, self.turn.brief, self.turn.options.skill
        pitches = {pitch, *turn.chord(onset)}
        if turn.kind == "chords" and brief.role == "bass":
            pitches.add(int(turn.sketch.bass[onset]))
        if brief.holds_tune:
            pitches.add(int(turn.sketch.tune[onset]))
        pitches.discard(0)
        if brief.player.keyboard:
            is_bass = onset in turn.planned and turn.planned[onset].pitch == pitch
            return is_bass or two_hands(pitches, skill.reach, skill.fingers)
        return can_strike(brief.player.instrument, list(pitches))

    def only_length(self, onset: int, pitch: int) -> int | None:
        """The note's length, where there is no choice."""
        turn, sketch, due = self.turn, self.turn.sketch, self.turn.planned.get(onset)
        is_planned = due is not None and due.pitch == pitch and turn.kind != "line"
        if turn.chord(onset) and not is_planned:
            return turn.events[-1][2]  # a chord is let go together
        if onset == turn.final:
            return sketch.last_length
        if due and is_planned:
            return due.duration
        if turn.rhythm == "words" and sketch.tune[onset]:
            ends = np.append(self.strikes[onset + 1 :], True) | (sketch.tune[onset + 1 : turn.length + 1] == 0)
            return 1 + int(ends.argmax())
        return None

    def lengths(self, onset: int) -> np.ndarray:
        """For 1 to 120 ticks: a note ends on the grid, and an offbeat by the next beat."""
        turn, left = self.turn, self.turn.length - onset
        allowed = turn.sketch.grid[onset + 1 : onset + LONGEST_NOTE + 1].copy()
        allowed[left - 1] = True
        allowed[left + _RINGS_ON :] = False
        if turn.brief.texture.pattern == ("offbeat",):
            allowed[:] = min(left, turn.beat - onset % turn.beat) == LENGTHS
        return np.asarray(allowed)
