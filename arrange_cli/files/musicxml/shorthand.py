"""Writing out what a part abbreviates, and leaving out what it shows twice or only as a placeholder."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from arrange_cli.files.musicxml.written import AS_A_SLASH, Simile, Written, WrittenMeasure, WrittenPart
from arrange_cli.music.song import Time, exact

_MIDDLE_LINES = {71, 50}  # of the treble and the bass staff
_SAME_LINE = 0.9  # the share of a tablature part's notes that its neighbour must have, to be the same player's


def write_out(parts: list[WrittenPart]) -> None:
    for part in parts:
        _silence_placeholders(part)
        for measure in part:
            if any(note.tremolo for note in measure.notes):
                measure.notes = [note for voice in measure.voices().values() for note in _with_tremolos(voice)]
        if any(measure.similes for measure in part):
            _fill_similes(part)
    _join_tablature(parts)


def _silence_placeholders(part: WrittenPart) -> None:
    """A chord chart hangs its symbols on notes that all stand on one line, and that nobody plays."""
    notes = [note for measure in part for note in measure.notes if note.sound == "pitched"]
    for shown, run in groupby(notes, lambda note: note.head == AS_A_SLASH):
        if shown:
            _silence_if_on_one_line(list(run))
    if not any(measure.chords for measure in part):
        return
    notes = [note for note in notes if note.sound == "pitched"]
    placeholders = [note for note in notes if note.head in ("diamond", "none")]
    if _on_one_line(notes) and notes[0].place in _MIDDLE_LINES and all(map(_strikes_only_with_chords, part)):
        placeholders = notes
    _silence_if_on_one_line(placeholders)


def _silence_if_on_one_line(notes: list[Written]) -> None:
    if _on_one_line(notes):
        for note in notes:
            note.sound = "slash"


def _on_one_line(notes: list[Written]) -> bool:
    """The key signature may alter the line's pitch. A note with a syllable is sung."""
    places = [note.place for note in notes]
    if not notes or max(places) - min(places) > 1 or any(note.syllables for note in notes):
        return False
    return len({(note.spelling or 0) % 7 for note in notes}) == 1


def _strikes_only_with_chords(measure: WrittenMeasure) -> bool:
    changes = {0, *(start for start, _ in measure.chords)}
    return all(note.start in changes for note in measure.notes if note.heard)


def _with_tremolos(voice: list[Written]) -> list[Written]:
    chords = [list(chord) for _, chord in groupby(voice, attrgetter("start"))]
    kinds = [max(note.tremolo for note in chord) for chord in chords]
    notes: list[Written] = []
    k = 0
    while k < len(chords):
        paired = kinds[k : k + 2] == ["start", "stop"]
        group = chords[k : k + 1 + paired]
        notes += _tremolo(group) if kinds[k] else chords[k]
        k += len(group)
    return notes


def _tremolo(chords: list[list[Written]]) -> list[Written]:
    """One chord repeated, or two in turn. A measured tremolo is written out, and any other is held, with a mark."""
    start = chords[0][0].start
    length = exact(chords[-1][0].end - start)
    strokes = max(note.strokes for note in chords[0])
    if strokes < 2:
        held = [note for chord in chords for note in chord]
        return [replace(note, start=start, length=length, marks=(*note.marks, "tremolo")) for note in held]
    notes = []
    for k in range(strokes):
        for note in chords[k % len(chords)]:
            struck = note if k < len(chords) else replace(_again(note), marks=())
            at = exact(start + exact(k * length, strokes))
            notes.append(replace(struck, start=at, length=exact(length, strokes), tied_on=False, tied_back=False))
    return notes


def _again(note: Written) -> Written:
    return replace(note, syllables=(), slurs=(), graces=())


def _fill_similes(part: WrittenPart) -> None:
    """Programs leave rests under a repeat sign, or the notes written out. Notes that are there always stay."""
    for staff in sorted({note.staff for measure in part for note in measure.notes}):
        sign = Simile(0, None)
        for k, measure in enumerate(part):
            changes = [each for each in measure.similes if each.staff in (None, staff)]
            # A start and a stop may stand at one place, in either order.
            changes.sort(key=lambda each: (each.start, bool(each.measures or each.ticks)))
            signs = [replace(sign, start=0), *changes]
            for sign, following in zip(signs, [*changes, None]):
                if following and following.start == sign.start:
                    continue
                if 0 < sign.measures <= k and not _plays(measure, staff, 0, measure.length):
                    _repeat_measure(part[k - sign.measures], measure, staff)
                elif sign.ticks:
                    stop = following.start if following else measure.length
                    _repeat_beats(part[k - 1] if k else WrittenMeasure(), measure, staff, sign, stop)


def _plays(measure: WrittenMeasure, staff: int, start: Time, stop: Time) -> list[Written]:
    """The notes struck in that time, but for slashes, which may be there to print the sign."""
    notes = (note for note in measure.notes if note.staff == staff and start <= note.start < stop)
    return [note for note in notes if note.sound not in ("rest", "slash")]


def _repeat_measure(model: WrittenMeasure, measure: WrittenMeasure, staff: int) -> None:
    copies = [replace(note, syllables=()) for note in model.notes if note.staff == staff]
    measure.notes = [*(note for note in measure.notes if note.staff != staff), *copies]
    measure.length = measure.length or model.length
    measure.chords = measure.chords or list(model.chords)


def _repeat_beats(before: WrittenMeasure, measure: WrittenMeasure, staff: int, sign: Simile, stop: Time) -> None:
    start, beat = sign.start, sign.ticks
    while start < min(stop, (measure.metre.length if measure.metre else stop)):
        if not _plays(measure, staff, start, start + beat):
            model, first = (measure, start - beat) if start >= beat else (before, before.length + start - beat)
            copies = _plays(model, staff, first, first + beat)
            measure.notes += [replace(_again(note), start=exact(note.start - first + start)) for note in copies]
        start += beat


def _join_tablature(parts: list[WrittenPart]) -> None:
    """Tablature under a staff, in the same part or the next, shows the same notes again."""
    for k, part in enumerate(parts):
        notes = [note for measure in part for note in measure.notes if note.heard]
        if not any(note.tablature for note in notes):
            continue
        neighbours = [parts[n] for n in (k - 1, k + 1) if 0 <= n < len(parts)]
        for other in neighbours if all(note.tablature for note in notes) else [part]:
            pairs = [pair for columns in zip(other, part) for pair in _twins(*columns)]
            if other is part or len(pairs) >= _SAME_LINE * len(notes):
                for pair in pairs:
                    _merge(*pair)
                break


def _twins(notation: WrittenMeasure, tablature: WrittenMeasure) -> list[tuple[Written, Written]]:
    """Notes at one time with one pitch class, paired from the lowest up."""
    waiting: dict[tuple[Time, int], list[Written]] = {}
    for note in sorted(notation.notes, key=attrgetter("pitch"), reverse=True):
        if note.sound in ("pitched", "muted") and not note.tablature:
            waiting.setdefault((note.start, note.pitch % 12), []).append(note)
    fretted = [note for note in tablature.notes if note.tablature and note.sound in ("pitched", "muted")]
    fretted.sort(key=attrgetter("pitch"))
    return [(twins.pop(), note) for note in fretted if (twins := waiting.get((note.start, note.pitch % 12)))]


def _merge(note: Written, fretted: Written) -> None:
    if note.pitch == note.place:  # the staff does not state the octave by which a guitar is written high
        note.pitch = fretted.pitch
    if fretted.fret is not None:
        note.string, note.fret = fretted.string, fretted.fret
    if fretted.sound == "muted":
        note.sound = "muted"
    fretted.sound = "rest"
