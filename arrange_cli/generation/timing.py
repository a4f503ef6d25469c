"""What it costs a player to strike at each tick of a bar, and to let it pass."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from arrange_cli.generation.scene import Scene
from arrange_cli.music.passage import GridNote
from arrange_cli.planning.plan import BarPlan, Seat

# The grammar needs a note in every track and a pitch after every onset. Where all are forbidden, one is written,
# and then left out.
FORBIDDEN = 100.0
USUAL_GAP = (48, 24, 12, 8, 6, 3)  # ticks between attacks at each density


class Timing:
    """`bass` has the planned bass notes if the player has them, and `habit` the onsets of the player's last bar."""

    def __init__(
        self, scene: Scene, bar: BarPlan, seat: Seat, bass: Mapping[int, GridNote], habit: Collection[int]
    ) -> None:
        length, beat = bar.metre.length, bar.metre.beat
        self.seat, self.bass, self.length = seat, bass, length
        ticks, here = np.arange(length), slice(bar.start, bar.start + length)
        alive, struck, changes = scene.alive[here], scene.struck[here], scene.changes[here]
        attack = np.where(scene.grid[here] & alive, 0.0, np.inf)
        due = np.zeros(length)
        if seat.pad:
            attack = np.where(alive, np.where(changes | (ticks == alive.argmax()), 0, np.inf), np.inf)
            due += 8 * (attack == 0)
        elif seat.style == "words":
            syllables, between = scene.syllables[here], (scene.tune[here] == 0) & (scene.ceiling[here] < 128)
            attack = np.where(syllables | (changes & alive & ~between), 0, np.inf)
            due += FORBIDDEN * syllables + 3 * (attack == 0)
        elif seat.pulse:
            attack = np.where(ticks % seat.pulse == 0, np.where(alive, 0, np.inf), attack + 5)
            due += 5 * (attack == 0)
        else:
            attack += ~struck * np.where(ticks % beat, np.where(ticks % 6, 3, 1), 0)
            attack += 1.5 * ((ticks % 6 == 3) & (seat.dens < 3))
            if habit:  # a texture holds from bar to bar, as far as the source does
                again = np.isin(ticks, list(habit))
                attack += 1.2 * ~(again | changes)
                due += 1.5 * (again & struck & (attack < 2))
        if seat.bass_line:
            attack += np.where((scene.bass[here] > 0) & (seat.style == "free"), 4, np.inf)
            due[:] = 0
        for onset in bass:
            attack[max(0, onset - seat.gap + 1) : onset] = np.inf
        for onset, note in bass.items():
            attack[onset] = 0
            repeated = onset > 0 and scene.bass[bar.start + onset - 1] == note.pitch
            due[onset] = 4 if repeated and seat.style == "free" else FORBIDDEN
        self.final = final = scene.last_chord - bar.start if seat.style != "words" else length
        if final < length:
            attack[final + 1 :], attack[final], due[final] = np.inf, 0, FORBIDDEN
        self.attack, self.passed = np.append(attack, 0), np.append(0, due.cumsum())
        self.beat, self.beats = beat, np.append(ticks // beat, -(-length // beat))
        offered = np.append(0, struck.cumsum())
        self.offered = offered if seat.style == "free" and not (seat.pulse or seat.bass_line) else 0 * offered

    def costs(self, last: int, end: int, needed: np.ndarray) -> np.ndarray:
        """For each tick as the next attack, and lastly for no more.

        The player last struck at `last` and sounds until `end`. `needed` is the cost of silence on each beat.
        """
        seat, sums, after = self.seat, np.append(0, needed.cumsum()), max(0, last + 1)
        silence = sums[self.beats] - sums[min(max(0, -(-end // self.beat)), len(needed))]
        costs = self.attack + self.passed - self.passed[after] + np.maximum(0, silence)
        # Far slower or faster than was asked for, where the source offers the pace.
        usual = USUAL_GAP[seat.dens]
        lagging = max(0, last) + 2 * usual + 1
        if lagging <= self.length:
            costs[lagging:] += 2.0 * (self.offered[lagging:] > self.offered[after])
        free = [onset for onset in self.bass if onset > last]
        planned = costs[free]
        costs[: max(0, min(self.length, last + min(usual // 2 + 1, 12)))] += 3 * (
            seat.style == "free" and not seat.bass_line
        )
        costs[: max(0, min(self.length, last + seat.gap))] = np.inf
        costs[free] = planned
        if last < 0:
            costs[-1] = np.inf
            costs[0] = FORBIDDEN if costs.min() == np.inf else costs[0]
        return costs
