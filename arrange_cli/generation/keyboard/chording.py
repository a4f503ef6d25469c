"""Keeping each hand of a keyboard part to one voice where that loses little, so that it reads simply."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from arrange_cli.generation.sketch import CHORD_TONE, Sketch
from arrange_cli.music.metre import EIGHTH, QUARTER
from arrange_cli.music.passage import GridNote, chords_of
from arrange_cli.planning.options import Skill
from arrange_cli.rhythm.lengths import readable

LONG = 30  # ticks of a tune note under which a second voice may move
LOWEST_FILL = 55
_MOSTLY = 0.5  # of a note's time


def _ticks(note: GridNote) -> slice:
    return slice(note.onset, note.onset + note.duration)


class Chording:
    def __init__(self, sketch: Sketch, skill: Skill) -> None:
        self.sketch, self.skill, self.passage = sketch, skill, sketch.passage
        self.changes = [*(chord.onset for chord in sketch.chords), sketch.end]

    def over_bass(self, bass: Sequence[GridNote], notes: Sequence[GridNote]) -> tuple[list[GridNote], list[GridNote]]:
        """The bass is held under the rest of the left hand only while a later beat needs it."""
        stops = [*sorted({note.onset for note in (*notes, *bass)}), self.passage.edges[-1]]
        gaps = {onset: following - onset for onset, following in pairwise(stops)}
        bass = [self._cut_within_beat(note, min(note.duration, gaps[note.onset])) for note in bass]
        lengths = {note.onset: note.duration for note in bass}
        # A chord struck with a bass note, and nothing after it, shares that note's stem.
        whole = {n.onset: n.duration for n in bass if n.duration <= gaps[n.onset] and not self._changes_under(n)}
        upper = self._sustained(notes, stops)
        upper = [note._replace(duration=max(note.duration, whole.get(note.onset, 0))) for note in upper]
        return bass, [self._cut_within_beat(note, lengths.get(note.onset, note.duration)) for note in upper]

    def under_tune(
        self, tune: Sequence[GridNote], notes: Sequence[GridNote], left: Sequence[GridNote]
    ) -> list[GridNote]:
        """The right hand's chords are struck with the tune's notes, and filled out where they would be hollow."""
        result, offers = self._offered(tune, notes, {note.onset for note in left})
        top, sounding = np.zeros(len(self.sketch.tune), int), np.zeros((len(self.sketch.tune), 12), bool)
        for note in left:
            top[_ticks(note)] = np.maximum(top[_ticks(note)], note.pitch)
        taken = np.zeros(len(top), bool)
        for note in result:
            taken[_ticks(note)] = True
        for note in (*tune, *left, *result):
            sounding[_ticks(note), note.pitch % 12] = True
        for host in tune:
            if taken[host.onset]:
                continue
            ticks, down = _ticks(host), [host.pitch]
            floor = int(top[ticks].max())
            for pitch in dict.fromkeys(offers.get(host, ())):
                if floor < pitch < host.pitch - 1 and self.skill.fits([*down, pitch]):
                    down.append(pitch)
            if self._takes_chord(host) and not taken[ticks].any():
                down = self._filled(host, down, sounding[ticks].mean(0) >= _MOSTLY, floor)
            result += [GridNote(host.onset, pitch, host.duration) for pitch in down[1:]]
        return result

    def _offered(
        self, tune: Sequence[GridNote], notes: Sequence[GridNote], left: Collection[int]
    ) -> tuple[list[GridNote], dict[GridNote, list[int]]]:
        """The notes that stay as they are, and the pitches that each note of the tune is to take on its stem.

        A chord stays if it falls in a rest of the tune, moves under one of its long notes, is held through several,
        or marks a beat on which the `left` hand has no attack.
        """
        onsets, ends = [note.onset for note in tune], [note.onset + note.duration for note in tune]
        strikes = [*sorted({note.onset for note in notes}), self.passage.edges[-1]]
        staying: list[GridNote] = []
        offers: dict[GridNote, list[int]] = defaultdict(list)
        for chord in chords_of(self._sustained(notes, strikes)):
            onset, end = chord[0].onset, chord[0].onset + chord[0].duration
            hosts = list(tune[bisect_right(ends, onset) : bisect_left(onsets, end)])
            square = self.passage.on_beat(onset) and self.passage.on_beat(end)
            if not hosts or (len(hosts) > 1 and square and end - onset >= 2 * QUARTER):
                staying += chord
                continue
            first = hosts[0]
            shared = first.onset == onset and strikes[bisect_right(strikes, onset)] >= first.onset + first.duration
            marks = first.onset < onset <= first.onset + first.duration - QUARTER
            marks = marks and onset not in left and self.passage.on_beat(onset)
            if first.onset > onset:
                staying += [note._replace(duration=first.onset - onset) for note in chord]
            elif marks or self._changes_under(first) or (first.duration >= LONG and not shared):
                stop = min(end, hosts.pop(0).onset + first.duration)
                staying += [note._replace(duration=stop - onset) for note in chord]
            for host in hosts:
                overlap = min(end, host.onset + host.duration) - max(onset, host.onset)
                suits = self._takes_chord(host) and host.duration < LONG and 2 * overlap >= host.duration
                offers[host] += [note.pitch for note in chord if suits or host.onset == onset]
        return staying, offers

    def _filled(self, host: GridNote, down: list[int], heard: np.ndarray, floor: int) -> list[int]:
        """With the chord tones that the source has under this note, the third first, until the chord is whole."""
        ticks, down, classes = _ticks(host), list(down), {*np.flatnonzero(heard).tolist(), *(p % 12 for p in down)}
        costs = np.where(self.sketch.classes[ticks].mean(0) >= _MOSTLY, self.sketch.fit[ticks].mean(0), np.inf)
        for tone in np.argsort(costs)[: np.count_nonzero(costs < CHORD_TONE)].tolist():
            pitch = host.pitch - (host.pitch - tone) % 12
            clear = pitch > max(floor, LOWEST_FILL - 1) and all(abs(pitch - other) > 2 for other in down)
            if len(classes) < self.skill.tones and tone not in classes and clear and self.skill.fits([*down, pitch]):
                down.append(pitch)
                classes.add(tone)
        return down

    def _takes_chord(self, note: GridNote) -> bool:
        return bool(self.sketch.chordable[note.onset]) and not self._changes_under(note)

    def _changes_under(self, note: GridNote) -> bool:
        """Whether the harmony changes while the note is held, other than within an eighth of either end."""
        return bisect_right(self.changes, note.onset + EIGHTH) < bisect_left(
            self.changes, note.onset + note.duration - EIGHTH
        )

    def _sustained(self, notes: Sequence[GridNote], stops: Sequence[int]) -> list[GridNote]:
        """Each chord lasts until the next of `stops` or the next harmony, unless that would outlast it by far."""
        result = []
        for chord in chords_of(notes):
            onset, longest = chord[0].onset, max(note.duration for note in chord)
            stop = stops[bisect_right(stops, onset)]
            change = self.changes[bisect_right(self.changes, onset + EIGHTH, hi=len(self.changes) - 1)]
            end = min(stop, max(change, onset + longest))
            if end - onset > longest + QUARTER:
                end = onset + readable(GridNote(onset, 0, longest), stop, self.passage).duration
            result += [note._replace(duration=end - onset) for note in chord]
        return result

    def _cut_within_beat(self, note: GridNote, length: int) -> GridNote:
        """The note at that length, if it then ends in the same beat as it would have."""
        onset = note.onset - self.passage.edges[self.passage.bar_at(note.onset)]
        same = (onset + length - 1) // QUARTER == (onset + note.duration - 1) // QUARTER
        return note._replace(duration=length) if same else note
