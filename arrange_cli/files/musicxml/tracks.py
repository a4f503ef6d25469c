"""From a part's written measures to its tracks: ties joined, and dynamics, slurs and hairpins in playing order."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from operator import attrgetter

from arrange_cli.files.musicxml.document import Element, number, words
from arrange_cli.files.musicxml.notes import ORNAMENTS
from arrange_cli.files.musicxml.written import IN_WORDS, Pick, Value, Written, WrittenPart
from arrange_cli.files.track_names import program_for_name
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.metre import WHOLE
from arrange_cli.music.song import Hairpin, Lyric, Note, NoteMark, Slur, Time, Track, exact, without_overlaps

VOICE = 53
_MEZZO_FORTE = 80
_LONGEST_IN_WORDS = 4 * WHOLE  # "cresc." holds until the next dynamic, or for this long
_OF_THE_RELEASE = (
    "staccato",
    "staccatissimo",
    "tenuto",
    "fermata",
    "breath",
    "trill",
    "tremolo",
)  # count on a tie's end
PlayingOrder = list[tuple[Time, int]]  # each measure's start and index, in the order of playing

_LAST_INSTRUMENT = 120  # counted from 1. On a pitched staff, a sound effect is only a placeholder


def part_tracks(description: Element | None, part: WrittenPart, played: PlayingOrder) -> list[Track]:
    """The part's pitched notes, all its staves together, and its drum notes."""
    _apply_directions(part)
    names = [words(_described(description, path)) for path in ("part-name", "score-instrument/instrument-name")]
    tracks = []
    for sound in ("pitched", "drum"):
        measures = [sorted((n for n in m.notes if n.sound == sound), key=attrgetter("start")) for m in part]
        notes, slurs = _joined(measures, played)
        if notes:
            program = DRUMS if sound == "drum" else _program(description, " ".join(names), part)
            track = Track(names[0] or names[1], program, without_overlaps(notes))
            track.slurs, track.hairpins = slurs, _hairpins(part, played)
            tracks.append(track)
    return tracks


def _described(description: Element | None, path: str) -> str | None:
    return None if description is None else description.findtext(path)


def _program(description: Element | None, name: str, part: WrittenPart) -> int:
    if 1 <= (stated := number(_described(description, "midi-instrument/midi-program"))) <= _LAST_INSTRUMENT:
        return int(stated) - 1
    if (named := program_for_name(name)) is not None:
        return named
    return VOICE if any(note.syllables for measure in part for note in measure.notes) else 0


def _in_force(part: WrittenPart, pick: Pick[Value], value: Value) -> Iterator[tuple[list[Time], list[Value]]]:
    """For each measure, where a setting changes in it, and its values from before the first change."""
    for measure in part:
        changes = sorted(pick(measure))  # where two staves differ, the louder counts
        values = [value, *(each for _, each in changes)]
        yield [start for start, _ in changes], values
        value = values[-1]


def _apply_directions(part: WrittenPart) -> None:
    """Give each note the velocity in force on the page, and the marks that stand by its chord."""
    levels = _in_force(part, attrgetter("velocities"), _MEZZO_FORTE)
    plucking = _in_force(part, attrgetter("plucking"), False)
    for measure, (level_starts, velocities), (plucking_starts, plucked) in zip(part, levels, plucking):
        of_chords: dict[object, tuple[NoteMark, ...]] = {}
        for note in measure.notes:
            if shared := tuple(mark for mark in note.marks if mark not in ORNAMENTS):
                of_chords[note.voice, note.start] = of_chords.get((note.voice, note.start), ()) + shared
        for note in measure.notes:
            note.velocity = note.velocity or velocities[bisect_right(level_starts, note.start)]
            marks = note.marks + of_chords.get((note.voice, note.start), ()) if of_chords else note.marks
            if note.start in measure.accents:
                marks += ("accent",)
            if plucked[bisect_right(plucking_starts, note.start)]:
                marks += ("pizzicato",)
            note.marks = tuple(dict.fromkeys(marks)) if marks else ()


def _joined(measures: list[list[Written]], played: PlayingOrder) -> tuple[list[Note], list[Slur]]:
    notes: list[Note] = []
    tied: dict[tuple[int, int], int] = {}  # the index of a note that is tied on, by its pitch and end
    ringing: dict[int, int] = {}  # the same by pitch alone, for a broken chord that is tied into a later one
    slurs = _Slurs()
    for (start, k), (_, previous) in zip(played, [(0, -1), *played]):
        if k != previous + 1:
            slurs.open.clear()
        for note in measures[k]:
            onset, index = exact(start + note.start), None
            if note.tied_back:
                index = tied.get((note.pitch, math.ceil(onset)))
                if (loose := ringing.pop(note.pitch, None)) is not None and index is None:
                    index = loose if onset - notes[loose].end < WHOLE and k == previous + 1 else None
            if index is None:
                index = len(notes)
                notes.append(_struck(note, onset))
                ringing.pop(note.pitch, None)
            else:
                notes[index] = _held_on(notes[index], note, onset)
            if note.tied_on:
                tied[note.pitch, math.ceil(onset + note.length)] = ringing[note.pitch] = index
            if note.slurs:
                slurs.meet(note, notes[index].onset)
    return notes, sorted(slurs.closed)


def _struck(note: Written, onset: Time) -> Note:
    details = note.spelling, note.marks, note.graces, note.string, note.fret
    return Note(onset, note.pitch, note.length, note.velocity, 1.0, *details)


def _held_on(earlier: Note, note: Written, onset: Time) -> Note:
    marks = (mark for mark in note.marks if mark in _OF_THE_RELEASE and mark not in earlier.marks)
    duration = max(earlier.duration, exact(onset + note.length - earlier.onset))
    return earlier._replace(duration=duration, marks=(*earlier.marks, *marks))


class _Slurs:
    """Pairs the ends of slurs. A track has no staves, so it keeps those that touch its top staff, with the tune."""

    def __init__(self) -> None:
        self.open: dict[str, dict[str, tuple[Time, int]]] = {}  # the onset and staff, by number and then by voice
        self.closed: set[Slur] = set()

    def meet(self, note: Written, onset: Time) -> None:
        staff, voice = note.voice
        for kind, name in sorted(note.slurs, reverse=True):  # stops before starts
            voices = self.open.setdefault(name, {})
            if kind == "start":
                voices[voice] = onset, staff
            elif kind == "stop" and voices:
                first, first_staff = voices.pop(voice if voice in voices else next(iter(voices)))
                if first < onset and 1 in (staff, first_staff):
                    self.closed.add(Slur(first, onset))


def _hairpins(part: WrittenPart, played: PlayingOrder) -> list[Hairpin]:
    """One at a time: a hairpin that both hands have counts once."""
    found: list[Hairpin] = []
    opened: dict[str, tuple[Time, bool]] = {}
    for (start, k), (_, previous) in zip(played, [(0, -1), *played]):
        if k != previous + 1:
            opened.clear()
        for offset, (kind, name) in sorted(part[k].wedges, key=lambda wedge: (wedge[0], wedge[1][0] != "stop")):
            now = exact(start + offset)
            if name == IN_WORDS and name in opened:
                onset, louder = opened.pop(name)
                found.append(Hairpin(onset, min(now, onset + _LONGEST_IN_WORDS), louder))
            if kind in ("crescendo", "diminuendo"):
                opened[name] = now, kind == "crescendo"
            elif kind == "stop" and name in opened:
                onset, louder = opened.pop(name)
                found.append(Hairpin(onset, now, louder))
    kept: list[Hairpin] = []
    for hairpin in sorted(found):
        if hairpin.onset < hairpin.end and (not kept or kept[-1].end <= hairpin.onset):
            kept.append(hairpin)
    return kept


def part_lyrics(part: WrittenPart, played: PlayingOrder) -> list[Lyric]:
    """The second time through a measure takes its second verse, if it has one."""
    lyrics = {}
    passes: Counter[int] = Counter()
    for start, k in played:
        sung = [note for note in part[k].notes if note.syllables and note.heard]
        if verses := sorted({verse for note in sung for verse, _ in note.syllables}):
            verse = verses[passes[k] % len(verses)]
            for note in sung:
                if lyric := dict(note.syllables).get(verse):
                    onset = exact(start + note.start)
                    lyrics[onset] = lyric._replace(onset=onset)
        passes[k] += 1
    return sorted(lyrics.values())
