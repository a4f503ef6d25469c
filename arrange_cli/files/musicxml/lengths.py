"""How long each measure lasts, and the mending of one that a voice overfills by mistake."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import groupby

from arrange_cli.files.musicxml.written import Written, WrittenMeasure
from arrange_cli.music.metre import EIGHTH, QUARTER, WHOLE, Metre
from arrange_cli.music.song import Time, exact

Squeeze = tuple[Time, Time, Time]  # a stretch's start and end, and the length that it is given


def full_length(metre: Metre) -> Time:
    return exact(WHOLE * metre.numerator, metre.denominator)


def fit_measure(column: Sequence[WrittenMeasure], metre: Metre) -> tuple[Time, bool]:
    """The length of one measure of all parts, and whether any notes were moved to make it fit."""
    full, longest = full_length(metre), max(measure.length for measure in column)
    if longest <= full or not _is_a_slip(column, full, longest - full):
        return longest or full, False
    moved = False
    for measure in column:
        overfull = [voice for voice in measure.voices().values() if _sounding_end(voice) > full]
        for k, voice in enumerate(overfull):
            retimed = _retiming(_missed_triplets(voice, full) or _crowded_end(voice, full, metre.beat))
            for note in voice:
                start, end = retimed(note.start), min(retimed(note.end), full)
                note.start, note.length = start, exact(end - start)
            if k == 0:
                measure.chords = [(retimed(start), chord) for start, chord in measure.chords]
            moved = True
        measure.notes = [note for note in measure.notes if note.start < full]
        measure.chords = [(start, chord) for start, chord in measure.chords if start < full]
        measure.length = min(measure.length, full)
    return full, moved


def _sounding_end(notes: list[Written]) -> Time:
    return max((note.end for note in notes if note.sound != "rest"), default=0)


def _is_a_slip(column: Sequence[WrittenMeasure], full: Time, excess: Time) -> bool:
    """A bar that is meant to be long, as for a cadenza, is long on every staff that plays, or has a fermata."""
    staves: dict[tuple[int, int], list[Written]] = {}
    for k, measure in enumerate(column):
        for note in measure.notes:
            staves.setdefault((k, note.staff), []).append(note)
    ends = [(max(note.end for note in notes), _sounding_end(notes)) for notes in staves.values()]
    right = [sounding for end, sounding in ends if end == full]
    wrong = sum(sounding > full for _, sounding in ends)
    paused = any("fermata" in note.marks for notes in staves.values() for note in notes)
    if right and not wrong:
        return True
    if right and len(right) >= wrong:
        return excess <= (full / 2 if any(right) and not paused else QUARTER)
    if paused or any(measure.free for measure in column):
        return False
    if len(staves) > 1:
        return bool(right) and excess <= EIGHTH
    return excess <= EIGHTH  # a lone line has no witness, but nobody means a bar of 4/4 to be that little longer


def _missed_triplets(voice: list[Written], full: Time) -> list[Squeeze]:
    """Threes of equal notes that fill the bar exactly as triplets, each starting where such a triplet can."""
    steps = sorted({note.start: note.length for note in reversed(voice)}.items())
    excess = max(note.end for note in voice) - full
    runs = [list(run) for _, run in groupby(steps, key=lambda step: step[1])]
    for whole_runs_only in (True, False):
        for value in sorted({length for _, length in steps if excess % length == 0}):
            found: list[Squeeze] = []
            for run in runs:
                if run[0][1] != value or (whole_runs_only and len(run) % 3):
                    continue
                for start, _ in run[:-2]:
                    free = not found or start >= found[-1][1]
                    if free and len(found) * value < excess and (start - len(found) * value) % (2 * value) == 0:
                        found.append((start, start + 3 * value, 2 * value))
            if len(found) * value == excess:
                return found
    return []


def _crowded_end(voice: list[Written], full: Time, beat: int) -> list[Squeeze]:
    """Notes that start past the bar line are drawn into the last beat on which a note starts."""
    starts = [note.start for note in voice if note.sound != "rest"]
    if max(starts) < full:
        return []
    first = max((note.start for note in voice if note.start < full and note.start % beat == 0), default=0)
    return [(first, _sounding_end(voice), full - first)]


def _retiming(squeezes: list[Squeeze]) -> Callable[[Time], Time]:
    def retimed(time: Time) -> Time:
        saved: Time = 0
        for start, end, length in squeezes:
            inside = min(max(time - start, 0), end - start)
            saved += inside - Fraction(inside * length, end - start)
        return exact(time - saved)

    return retimed
