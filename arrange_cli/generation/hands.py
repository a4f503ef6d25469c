"""Sharing a keyboard part between two hands, so that each can reach what it strikes and holds."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from arrange_cli.generation.scene import PAD, pitch_by_tick
from arrange_cli.generation.stems import Stems
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import GridNote, chords_of
from arrange_cli.planning.plan import Plan

MIDDLE = 57  # under this the left hand is the natural one; lower where it has no bass to play


class Hands:
    """The right hand has the tune and the left the bass. What neither can reach is left out."""

    def __init__(self, tune: Sequence[GridNote], bass: Sequence[GridNote], plan: Plan) -> None:
        sung = {note[:2] for note in tune}
        self.tune, self.bass = tune, [note for note in bass if note[:2] not in sung]
        self.analysis, self.skill, self.stems = plan.analysis, plan.options.skill, Stems(plan)
        self.passage = plan.analysis.passage
        self.lines = [pitch_by_tick(line, self.passage.edges[-1] + PAD) for line in (tune, bass)]
        self.strikes = [
            pitch_by_tick((note._replace(pitch=note.onset) for note in line), len(self.lines[0]))
            for line in (tune, bass)
        ]
        # Nothing moves over a bass note that was struck between the eighths: the two voices would be hard to read.
        edges, bar_at = self.passage.edges, self.passage.bar_at
        odd = [
            n._replace(onset=n.onset + 1, duration=n.duration - 1)
            for n in bass
            if (n.onset - edges[bar_at(n.onset)]) % 6
        ]
        self.syncopated = pitch_by_tick(odd, edges[-1] + PAD)

    def share(self, accompaniment: Sequence[GridNote]) -> tuple[list[GridNote], list[GridNote]]:
        right, left = self._dealt(self._repeated(accompaniment))
        bass, left = self.stems.over_bass(self.bass, left)
        right = self.stems.under_tune(self.tune, right, [*bass, *left])
        return self._released(self.tune, right, [*bass, *left]), self._released(bass, left, [*self.tune, *right])

    def _repeated(self, notes: Sequence[GridNote]) -> list[GridNote]:
        """A left-hand note that would be held over a moving bass is struck again with it, on the beats."""
        strikes, result = [note.onset for note in self.bass], {note[:2]: note for note in notes}
        for note in notes:
            top, bottom = (line[note.onset] for line in self.lines)
            if not 0 < note.pitch - bottom <= self.skill.reach or MIDDLE <= note.pitch >= top - self.skill.reach:
                continue
            end = note.onset + note.duration
            for low in self.bass[bisect_right(strikes, note.onset) : bisect_right(strikes, end - 6)]:
                strong = self.passage.on_beat(low.onset) or low.duration >= QUARTER
                if strong and (5 if low.pitch < 48 else 3) <= note.pitch - low.pitch <= self.skill.reach:
                    result.setdefault((low.onset, note.pitch), GridNote(low.onset, note.pitch, end - low.onset))
        return list(result.values())

    def _dealt(self, accompaniment: Sequence[GridNote]) -> tuple[list[GridNote], list[GridNote]]:
        hands: tuple[list[GridNote], list[GridNote]] = ([], [])
        latest: list[tuple[int, list[int]]] = [(-PAD, []), (-PAD, [])]  # each hand's last attack
        sung, middle = {note.onset for note in self.tune}, MIDDLE - 9 * (not self.bass and not self.tune)
        for chord in chords_of(accompaniment):
            onset = chord[0].onset
            top, bottom = (int(line[onset]) for line in self.lines)
            struck = {note.pitch: note for note in chord if bottom < note.pitch < (top or 128)}
            pitches, options = list(struck), []
            # Between the tune's notes the right hand is left alone if it can be.
            busy = 0 if not top else -3 if onset in sung else 9
            for k in range(len(pitches) + 1):
                right = self._reachable(pitches[:k], 0, onset, *latest[0])
                left = self._reachable(pitches[k:][::-1], 1, onset, *latest[1])
                awkward = sum(max(0, middle - p) for p in right) + sum(max(0, p - middle) for p in left)
                options.append(
                    (awkward + busy * bool(right) + 2 * bool(right and left) - 30 * len(right + left), right, left)
                )
            for hand, chosen in enumerate(min(options)[1:]):
                hands[hand].extend(struck[pitch] for pitch in chosen)
                latest[hand] = (onset, chosen) if chosen else latest[hand]
        return hands

    def _reachable(self, pitches: list[int], hand: int, onset: int, then: int, there: list[int]) -> list[int]:
        """As many of the pitches as the hand can strike with its line, coming from where it was `then`."""
        line, b = self.lines[hand], self.passage.bar_at(onset)
        if hand == 1 and self.syncopated[onset]:
            return []
        second = self.analysis.ticks(1, b)
        places = [(onset - then, pitch) for pitch in there]
        window = slice(max(0, onset - second), onset + second)
        for at, (pitch, struck) in enumerate(
            zip(line[window].tolist(), self.strikes[hand][window].tolist()), window.start
        ):
            if pitch:  # the hand may let go of an earlier note up to a beat before its end
                places.append((min(second - 1, onset - max(struck, at - QUARTER)) if at < onset else at - onset, pitch))
        low, high = 0, 128
        for ticks, place in places:
            if ticks < second:
                leap = min(self.skill.leap, self.skill.reach + 36 * ticks // second)
                low, high = max(low, place - leap), min(high, place + leap)
        down = [int(line[onset])] if line[onset] else []
        for pitch in pitches:
            down += [pitch] if low <= pitch <= high and self.skill.fits([*down, pitch]) else []
        return down[bool(line[onset]) :]

    def _released(
        self, line: Sequence[GridNote], own: Sequence[GridNote], other_hand: Sequence[GridNote]
    ) -> list[GridNote]:
        """One hand's notes. A held one is let go where its key or finger is needed, or the tune passes under it."""
        firm, result, held = set(line), list[GridNote](), list[int]()
        mine, theirs = ({chord[0].onset: chord for chord in chords_of(notes)} for notes in ([*line, *own], other_hand))
        for onset in sorted({*mine, *theirs}):
            struck, ceiling = mine.get(onset, []), self.lines[0][onset] or 128
            down, taken, still = [note.pitch for note in struck], [note.pitch for note in theirs.get(onset, [])], []
            for k in sorted(held, key=lambda k: (result[k] not in firm, -result[k].onset)):
                note = result[k]
                if note.onset + note.duration <= onset:
                    continue
                free = note.pitch not in down + taken and (note in firm or note.pitch < ceiling)
                if free and self.skill.fits([*down, note.pitch]):
                    down.append(note.pitch)
                    still.append(k)
                else:
                    result[k] = note._replace(duration=onset - note.onset)
            held = [*still, *range(len(result), len(result) + len(struck))]
            result += struck
        return result
