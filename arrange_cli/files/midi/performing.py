"""Playing what a note's marks ask for: ornaments, grace notes, spread chords and articulation."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from arrange_cli.music.keys import key_at, scale
from arrange_cli.music.metre import QUARTER, SIXTEENTH, WHOLE
from arrange_cli.music.song import Key, Note, Piece, Time

_SHAKE, _GRACE, _SPREAD = 0.075, 0.055, 0.04  # seconds from note to note
_SHAKE_STEPS = (0.5, 0.75, 1, 1.5, 2)  # in ticks
_ORNAMENTS = {"trill", "tremolo", "turn", "mordent", "inverted-mordent"}
_SHARE_HELD = {"staccatissimo": 0.3, "pizzicato": 0.5, "staccato": 0.5, "marcato": 0.75}
_LOUDER = {"accent": 14, "marcato": 20}
_SOFTER = 0.85  # the share of a note's velocity that its ornament has


class Stroke(NamedTuple):
    """A key going down and up. Times are in ticks."""

    start: float
    end: float
    pitch: int
    velocity: int


def perform(notes: Sequence[Note], piece: Piece, *, drums: bool) -> dict[int, list[Stroke]]:
    """By index, the strokes of those notes that are not played just as they stand. The notes are in a track's order."""
    marked = [k for k, note in enumerate(notes) if note.marks or note.graces]
    if not marked:
        return {}
    ending: dict[Time, list[int]] = defaultdict(list)
    for k, note in enumerate(notes):
        ending[note.end].append(k)
    spread: dict[Time, list[Note]] = defaultdict(list)
    for note in (notes[k] for k in reversed(marked) if "arpeggio" in notes[k].marks):
        spread[note.onset].append(note)
    onsets = [note.onset for note in notes]

    strokes: dict[int, list[Stroke]] = {}
    for k in marked:
        note, second = notes[k], _ticks_a_second(piece, notes[k].onset)
        main = _articulated(note)
        if "arpeggio" in note.marks:
            chord = spread[note.onset]
            step = min(_SPREAD * second, min(float(each.duration) for each in chord) / 4 / len(chord))
            main = main._replace(start=main.start + step * chord.index(note))
        graces: list[Stroke] = []
        if note.graces:
            before = bisect_left(onsets, note.onset)
            room = float(note.onset - (onsets[before - 1] if before else 0))
            graces, main = _with_graces(note.graces, main, room, _GRACE * second)
            for earlier in ending[note.onset]:  # they take their time from the note before
                own = strokes.get(earlier, [_articulated(notes[earlier])])
                own = [stroke for stroke in own if stroke.start < graces[0].start] or own
                strokes[earlier] = [*own[:-1], own[-1]._replace(end=min(own[-1].end, graces[0].start))]
        if _ORNAMENTS.isdisjoint(note.marks):
            strokes[k] = [*graces, main]
        else:  # on a drum, a trill is a roll
            strokes[k] = [*graces, *_ornamented(note, main, (0, 0) if drums else _neighbours(note, piece), second)]
    return strokes


def _ticks_a_second(piece: Piece, onset: Time) -> float:
    k = bisect_right(piece.tempos, onset, key=lambda tempo: tempo.onset)
    return (piece.tempos[k - 1].bpm if k else piece.bpm) * QUARTER / 60


def _articulated(note: Note) -> Stroke:
    held = float(note.duration) * min((_SHARE_HELD.get(mark, 1) for mark in note.marks), default=1)
    if "breath" in note.marks:
        held -= min(held / 4, SIXTEENTH)
    louder = max((_LOUDER.get(mark, 0) for mark in note.marks), default=0)
    return Stroke(float(note.onset), float(note.onset) + held, note.pitch, note.velocity + louder)


def _run(start: float, step: float, steps: Sequence[int], main: Stroke) -> list[Stroke]:
    velocity = round(_SOFTER * main.velocity)
    return [Stroke(start + k * step, start + (k + 1) * step, main.pitch + by, velocity) for k, by in enumerate(steps)]


def _with_graces(graces: Sequence[int], main: Stroke, room: float, step: float) -> tuple[list[Stroke], Stroke]:
    """Before the beat, in at most half the time since the last attack. At the very start, on the beat."""
    step = min(step, (room or main.end - main.start) / 2 / len(graces))
    if not room:
        main = main._replace(start=main.start + step * len(graces))
    return _run(main.start - step * len(graces), step, graces, main), main


def _ornamented(note: Note, main: Stroke, neighbours: tuple[int, int], second: float) -> list[Stroke]:
    length, marks = main.end - main.start, set(note.marks)
    above, below = neighbours
    if marks & {"trill", "tremolo"}:
        step = min(_SHAKE_STEPS, key=lambda each: abs(each - _SHAKE * second))
        count = max(round(length / step), 3 if "trill" in marks else 2)
        steps = [by for by, _ in zip(cycle((0, above) if "trill" in marks else (0,)), range(count))]
    else:
        steps = [above, 0, below, 0] if "turn" in marks else [0, below if "mordent" in marks else above, 0]
        count = max(round(length / (_GRACE * second)), len(steps))
    first, *others, last = _run(main.start, length / count, steps, main)
    return [first._replace(velocity=main.velocity), *others, last._replace(end=main.end)]


def _neighbours(note: Note, piece: Piece) -> tuple[int, int]:
    """The semitones to the next notes of the scale. The chord of the moment alters it, as for a leading note."""

    tones = scale(key_at(piece.keys, int(note.onset))) if piece.keys else _tones_around(note, piece)
    k = bisect_right(piece.chords, note.onset, key=lambda chord: chord.onset)
    chord = piece.chords[k - 1].tones if k else []

    def toward(sign: int) -> int:
        steps = (by for known in (chord, tones) for by in (sign, 2 * sign) if (note.pitch + by) % 12 in known)
        return next(steps, 2 * sign)

    return toward(1), toward(-1)


def _tones_around(note: Note, piece: Piece) -> set[int]:
    """The scale that holds most of the notes nearby, for a piece that states no key."""
    heard: list[int] = []
    for track in (track for track in piece.tracks if not track.drums):
        first, stop = (bisect_left(track.notes, note.onset + by, key=lambda n: n.onset) for by in (-WHOLE, WHOLE))
        heard += [each.pitch % 12 for each in track.notes[first:stop]]
    scales = (scale(Key(0, fifths)) for fifths in sorted(range(-6, 6), key=abs))
    return max(scales, key=lambda tones: sum(each in tones for each in heard))
