"""Sharing a keyboard part between two hands, so that each can reach what it strikes and holds."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial

from arrange_cli.generation.keyboard.chording import Chording
from arrange_cli.generation.sketch import Sketch
from arrange_cli.music.hands import between_hands
from arrange_cli.music.metre import EIGHTH, QUARTER
from arrange_cli.music.passage import GridNote, chords_of
from arrange_cli.music.ticks import PAD, pitch_by_tick
from arrange_cli.planning.options import Skill

RIGHT, LEFT = 0, 1
_MIDDLE, _MIDDLE_IF_FREE = 57, 48  # under this the left hand is the natural one; lower where it has no bass to play
_WITH_THE_TUNE, _BETWEEN_ITS_NOTES = -3, 9  # what it costs to add to a right hand that has the tune
_DEEP, _CLEAR_OF_DEEP_BASS, _CLEAR_OF_BASS = 48, 5, 3
_SEMITONES_A_SECOND = 36  # that a hand moves, beyond its reach


class Hands:
    """The right hand has the tune and the left the bass. What neither can reach is left out."""

    def __init__(self, tune: Sequence[GridNote], bass: Sequence[GridNote], sketch: Sketch, skill: Skill) -> None:
        sung, ticks = {note[:2] for note in tune}, sketch.end + PAD
        self.tune, self.bass = tune, [note for note in bass if note[:2] not in sung]
        self.tempos, self.passage, self.skill, self.chording = (
            sketch.tempos,
            sketch.passage,
            skill,
            Chording(sketch, skill),
        )
        self.lines = [pitch_by_tick(line, ticks) for line in (tune, bass)]
        self.onsets = [[note.onset for note in line] for line in (tune, bass)]
        # Nothing moves over a bass note that was struck between the eighths: the two voices would be hard to read.
        edges, bar_at = self.passage.edges, self.passage.bar_at
        odd = [note for note in bass if (note.onset - edges[bar_at(note.onset)]) % EIGHTH]
        self.syncopated = pitch_by_tick(
            (GridNote(note.onset + 1, note.pitch, note.duration - 1) for note in odd), ticks
        )

    def share(self, accompaniment: Sequence[GridNote]) -> tuple[list[GridNote], list[GridNote]]:
        right, left = self._dealt(self._repeated(accompaniment))
        bass, left = self.chording.over_bass(self.bass, left)
        right = self.chording.under_tune(self.tune, right, [*bass, *left])
        return self._released(self.tune, right, [*bass, *left]), self._released(bass, left, [*self.tune, *right])

    def _repeated(self, notes: Sequence[GridNote]) -> list[GridNote]:
        """A left-hand note that would be held over a moving bass is struck again with it, on the beats."""
        strikes, result = [note.onset for note in self.bass], {note[:2]: note for note in notes}
        for note in notes:
            top, bottom = (line[note.onset] for line in self.lines)
            if not 0 < note.pitch - bottom <= self.skill.reach or _MIDDLE <= note.pitch >= top - self.skill.reach:
                continue
            end = note.onset + note.duration
            for low in self.bass[bisect_right(strikes, note.onset) : bisect_right(strikes, end - EIGHTH)]:
                strong = self.passage.on_beat(low.onset) or low.duration >= QUARTER
                clear = _CLEAR_OF_DEEP_BASS if low.pitch < _DEEP else _CLEAR_OF_BASS
                if strong and clear <= note.pitch - low.pitch <= self.skill.reach:
                    result.setdefault((low.onset, note.pitch), GridNote(low.onset, note.pitch, end - low.onset))
        return list(result.values())

    def _dealt(self, accompaniment: Sequence[GridNote]) -> tuple[list[GridNote], list[GridNote]]:
        hands: tuple[list[GridNote], list[GridNote]] = ([], [])
        latest: list[tuple[int, list[int]]] = [(-PAD, []), (-PAD, [])]  # each hand's last attack
        sung, middle = set(self.onsets[RIGHT]), _MIDDLE if self.bass or self.tune else _MIDDLE_IF_FREE
        for chord in chords_of(accompaniment):
            onset = chord[0].onset
            top, bottom = (int(line[onset]) for line in self.lines)
            struck = {note.pitch: note for note in chord if bottom < note.pitch < (top or 128)}
            if not struck:
                continue
            busy = 0 if not top else _WITH_THE_TUNE if onset in sung else _BETWEEN_ITS_NOTES
            right, left = (
                partial(self._taken, hand, onset, self._range(hand, onset, *latest[hand])) for hand in (RIGHT, LEFT)
            )
            for hand, chosen in enumerate(between_hands(list(struck), right, left, middle, busy)):
                hands[hand].extend(struck[pitch] for pitch in chosen)
                latest[hand] = (onset, chosen) if chosen else latest[hand]
        return hands

    def _range(self, hand: int, onset: int, then: int, there: list[int]) -> range:
        """The pitches that the hand can get to, from where it was `then` and between the notes of its line."""
        if hand == LEFT and self.syncopated[onset]:
            return range(0)
        second, line = self.tempos.ticks(1, onset), (self.tune, self.bass)[hand]
        places = [(onset - then, pitch) for pitch in there]
        first, stop = (bisect_right(self.onsets[hand], tick) for tick in (onset - second, onset + second - 1))
        for note in line[max(0, first - 1) : stop]:
            last = min(note.onset + note.duration - 1, onset)
            if note.onset > onset:
                places.append((note.onset - onset, note.pitch))
            elif last == onset:
                places.append((0, note.pitch))
            elif last >= onset - second:  # the hand may let go of an earlier note up to a beat before its end
                places.append((min(second - 1, onset - max(note.onset, last - QUARTER)), note.pitch))
        low, high = 0, 128
        for ticks, place in places:
            if ticks < second:
                leap = min(self.skill.leap, self.skill.reach + _SEMITONES_A_SECOND * ticks // second)
                low, high = max(low, place - leap), min(high, place + leap)
        return range(low, high + 1)

    def _taken(self, hand: int, onset: int, reachable: range, pitches: list[int]) -> list[int]:
        """As many of the pitches as the hand can strike with its line."""
        held = [int(self.lines[hand][onset])] if self.lines[hand][onset] else []
        taken: list[int] = []
        for pitch in pitches:
            if pitch in reachable and self.skill.fits([*held, *taken, pitch]):
                taken.append(pitch)
        return taken

    def _released(
        self, line: Sequence[GridNote], own: Sequence[GridNote], other_hand: Sequence[GridNote]
    ) -> list[GridNote]:
        """One hand's notes. A held one is let go where its key or finger is needed, or the tune passes under it."""
        firm, result, held = set(line), list[GridNote](), list[int]()
        mine, theirs = ({chord[0].onset: chord for chord in chords_of(notes)} for notes in ([*line, *own], other_hand))
        for onset in sorted({*mine, *theirs}):
            struck, ceiling = mine.get(onset, []), self.lines[RIGHT][onset] or 128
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
