"""How long each measure lasts, and the mending of one that a voice overfills by mistake."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from itertools import accumulate, groupby

from arrange_cli.files.musicxml.written import Written, WrittenMeasure
from arrange_cli.music.metre import COMMON_TIME, EIGHTH, QUARTER, Metre
from arrange_cli.music.song import Time, exact

Squeeze = tuple[Time, Time, Time]  # a stretch's start and end, and the length that it is given


@cache
def full_length(metre: Metre) -> Time:
    return exact(metre.span)


def shared_metre(column: Sequence[WrittenMeasure]) -> Metre:
    """That of most staves, else of the highest."""
    staves: Counter[Metre] = Counter()
    for measure in column:
        if measure.metre:
            staves[measure.metre] += len({note.staff for note in measure.notes} - set(measure.staff_metres))
    return max(staves, key=staves.__getitem__, default=COMMON_TIME)


def fit_measure(column: Sequence[WrittenMeasure], metre: Metre) -> tuple[Time, bool]:
    """The length of one measure of all parts, and whether any notes were moved to make it fit."""
    full = full_length(metre)
    for measure in column:
        if measure.length > full or measure.metre != metre or measure.staff_metres:
            _align_staves(measure, metre)
    longest = max(measure.length for measure in column)
    if longest <= full or not _is_a_slip(column, full, longest - full):
        return longest or full, False
    moved = False
    for measure in column:
        overfull = [voice for voice in measure.voices().values() if _sounding_end(voice) > full]
        for k, voice in enumerate(overfull):
            retimed = _retiming(_missed_triplets(voice, full) or _crowded_end(voice, full, metre.beat))
            _retime(voice, retimed)
            if k == 0:
                measure.retime_directions(retimed)
            moved = True
        measure.notes = [note for note in measure.notes if note.start < full]
        _retime(measure.notes, lambda time: min(time, full))
        measure.chords = [(start, chord) for start, chord in measure.chords if start < full]
        measure.length = min(measure.length, full)
    return full, moved


def _align_staves(measure: WrittenMeasure, metre: Metre) -> None:
    """Stretch each staff that fills a bar of its own metre over the score's bar, as for 12/8 against 4/4.

    Such a staff may start late, since programs back up by the wrong length after a staff that is too long.
    """
    changed = False
    for staff, notes in measure.staves().items():
        own = full_length(measure.staff_metres.get(staff) or measure.metre or metre)
        for voice in measure.voices().values():
            if voice[0].staff == staff:
                changed |= _mend_rests(voice, own, full_length(metre))
        start, end = min(note.start for note in notes), max(note.end for note in notes)
        if end - start == own and (start, end) != (0, full_length(metre)):
            stretched = _retiming([(0, start, 0), (start, end, full_length(metre))])
            _retime(notes, stretched)
            if staff == 1:
                measure.retime_directions(stretched)
            changed = True
    if changed:
        measure.length = max(note.end for note in measure.notes)


def _mend_rests(voice: list[Written], own: Time, full: Time) -> bool:
    """MuseScore stretches the rests of a staff in another metre, but not its notes. The printed values are right."""
    steps = list({note.start: note for note in reversed(voice)}.values())[::-1]
    printed = sum(note.printed for note in steps)
    rests = [note for note in steps if note.sound == "rest"]
    if not (rests and len(rests) < len(steps) and all(note.printed for note in steps) and printed != full):
        return False
    if any(rest.length * printed != rest.printed * full for rest in rests):
        return False
    starts = dict(zip((note.start for note in steps), accumulate((note.printed for note in steps), initial=0)))
    for note in voice:
        note.start = exact(Fraction(starts[note.start] * own, printed))
        note.length = exact(Fraction(note.printed * own, printed)) or note.length
    return True


def _retime(notes: list[Written], retimed: Callable[[Time], Time]) -> None:
    for note in notes:
        start, end = retimed(note.start), retimed(note.end)
        note.start, note.length = start, exact(end - start)


def _sounding_end(notes: list[Written]) -> Time:
    return max((note.end for note in notes if note.sound != "rest"), default=0)


def _is_a_slip(column: Sequence[WrittenMeasure], full: Time, excess: Time) -> bool:
    """A bar that is meant to be long, as for a cadenza, is long on every staff that plays, or has a fermata."""
    staves = [notes for measure in column for notes in measure.staves().values()]
    ends = [(max(note.end for note in notes), _sounding_end(notes)) for notes in staves]
    right = [sounding for end, sounding in ends if end == full]
    wrong = sum(sounding > full for _, sounding in ends)
    paused = any("fermata" in note.marks for notes in staves for note in notes)
    if right and not wrong:  # only rests are too long, as they may well be under a pause
        return not paused or excess <= QUARTER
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
            if inside := min(max(time - start, 0), end - start):
                saved += inside - Fraction(inside * length, end - start)
        return exact(time - saved)

    return retimed
