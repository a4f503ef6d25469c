"""One staff, bar by bar, as everything that is written on it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import fmean

from arrange_cli.files.notation.clefs import Clef, choose_clefs, clefs_read
from arrange_cli.files.notation.fermatas import Pause
from arrange_cli.files.notation.kit import drum_sounds
from arrange_cli.files.notation.measures import Measure, measures_under
from arrange_cli.files.notation.performers import Performer
from arrange_cli.files.notation.rhythm import Value, write_beams, write_rhythm
from arrange_cli.files.notation.spelling import Names, Pitch, key_alter, spell, spell_grace, written_key
from arrange_cli.files.notation.voices import Sonority, split_voices
from arrange_cli.music.metre import QUARTER, SIXTEENTH
from arrange_cli.music.song import Key, Note, Time


@dataclass(slots=True)
class Head:
    note: Note
    pitch: Pitch | None  # None for a drum
    tied_in: bool
    tied_on: bool
    accidental: bool = False


@dataclass(slots=True)
class Stem:
    """A note, a chord, or with no heads a rest."""

    onset: Time
    value: Value
    heads: list[Head]
    beams: tuple[str, ...]
    bracket: str  # start or stop, at the ends of a tuplet
    direction: str  # up or down, for drums and where two voices share the staff
    hidden: bool = False
    fermata: bool = False
    graces: tuple[list[Head], ...] = ()  # the notes or chords that lead to it
    slurs: tuple[tuple[str, int], ...] = ()  # start or stop, and the slur's number

    @property
    def end(self) -> Time:
        return self.onset + self.value.end - self.value.start


@dataclass
class StaffBar:
    clef: Clef
    voices: list[list[Stem]]  # two, of which one that is silent throughout the bar is empty
    paused: bool  # it has a fermata, on its whole-bar rest if it has no stems

    @property
    def silent(self) -> bool:
        return not any(stem.heads for voice in self.voices for stem in voice)


def _by_bar(sounds: Iterable[Sonority], measures: Sequence[Measure]) -> list[list[Sonority]]:
    bars: list[list[Sonority]] = [[] for _ in measures]
    for start, end, notes in sounds:
        for index in measures_under(measures, start, end):
            bars[index].append(Sonority(max(start, measures[index].start), min(end, measures[index].end), notes))
    return bars


def _graces(heads: list[Head], key: Key) -> tuple[list[Head], ...]:
    """Graces that lead to several notes of a chord are played together."""
    runs = [
        [Head(head.note, spell_grace(head.pitch, step, key), False, False) for step in reversed(head.note.graces)]
        for head in heads
        if head.pitch and not head.tied_in
    ]
    return tuple([grace for grace in chord if grace] for chord in zip_longest(*runs))[::-1]


def _stems(sounds: list[Sonority], measure: Measure, pitches: dict[Note, Pitch] | None, cuts: list[Time]) -> list[Stem]:
    """One voice through one bar. Drums, which have no `pitches`, are never tied: rests follow the hit.

    No rest runs over one of the `cuts`.
    """
    filled: list[Sonority] = []
    reached: Time = measure.start
    for sound in [*sounds, Sonority(measure.end, measure.end, ())]:
        if reached < sound.start:
            edges = [reached, *(cut for cut in cuts if reached < cut < sound.start), sound.start]
            filled += [Sonority(start, end, ()) for start, end in pairwise(edges)]
        if sound.notes:
            filled.append(sound)
        reached = sound.end
    origin = measure.origin
    values = write_rhythm(
        measure.metre, tuple((start - origin, end - origin, not notes) for start, end, notes in filled)
    )
    struck = {sound.start - origin: sound.notes for sound in filled}
    if pitches is None:
        values = tuple(value if struck.get(value.start) else value._replace(rest=True) for value in values)
    stems: list[Stem] = []
    notes: tuple[Note, ...] = ()
    for value, beams in zip(values, write_beams(measure.metre, values)):
        notes = struck.get(value.start, notes)
        start, end = origin + value.start, origin + value.end
        if pitches is None:
            heads = [Head(note, None, False, False) for note in notes if not value.rest]
        else:
            heads = [Head(note, pitches[note], note.onset < start, note.end > end) for note in notes]
        bracket = ""
        if value.tuplet:
            opens, closes = (
                not stems or value.start == value.tuplet.start,
                end == measure.end or value.end == value.tuplet.end,
            )
            bracket = "" if opens == closes else "start" if opens else "stop"
        stems.append(Stem(start, value, heads, beams, bracket, "up" if pitches is None else ""))
    return stems


def _share_staff(voices: list[list[Stem]]) -> None:
    """Point the voices' stems apart, and leave out the second's rests but for those that lead to its next note."""
    heights = [fmean([head.note.pitch for stem in voice for head in stem.heads] or [0]) for voice in voices]
    crossed = heights[1] > heights[0]
    for voice, direction in zip(voices, ("down", "up") if crossed else ("up", "down")):
        for stem in voice:
            stem.direction = direction
    struck = {stem.onset for stem in voices[0] if stem.heads}
    leads_on = False
    for stem in reversed(voices[1]):
        value = stem.value
        short = value.end - value.start < QUARTER
        stem.hidden = value.rest and not value.tuplet and not (short and leads_on)
        leads_on = stem.onset not in struck if stem.heads else not stem.hidden


def _mark_fermatas(voices: list[list[Stem]], pauses: Sequence[Pause]) -> None:
    """A fermata stands where its note ends. In a pause, any other staff gets one on its last note or rest."""
    stems = [stem for voice in voices for stem in voice if not stem.hidden]
    for pause in pauses:
        held = [stem for stem in stems if stem.onset < pause.end <= stem.end]
        if held and not any("fermata" in head.note.marks for stem in held for head in stem.heads):
            max(held, key=lambda stem: bool(stem.heads)).fermata = True
    for stem in stems:
        if any("fermata" in head.note.marks and not head.tied_on for head in stem.heads):
            stem.fermata = True


def _mark_accidentals(
    voices: list[list[Stem]], key: Key, before: dict[tuple[str, int], int]
) -> dict[tuple[str, int], int]:
    """Accidentals hold for the bar, and get a reminder when they lapse. Returns those in force at its end."""
    in_force: dict[tuple[str, int], int] = {}
    together: dict[tuple[Time, int], list[tuple[Head, Pitch]]] = {}
    for voice in voices:
        for stem in voice:
            for order, chord in enumerate((*stem.graces, stem.heads), -len(stem.graces)):
                together.setdefault((stem.onset, order), []).extend((head, head.pitch) for head in chord if head.pitch)
    doubtful = dict(before)
    for _, heads in sorted(together.items()):
        for head, (step, alter, octave) in heads:
            place, signed = (step, octave), key_alter(key, step)
            if head.tied_in:
                doubtful[place] = alter
                continue
            clash = any((other.step, other.octave) == place and other.alter != alter for _, other in heads)
            head.accidental = clash or alter != in_force.get(place, signed) or alter != doubtful.pop(place, alter)
            in_force[place] = alter
            doubtful.pop(place, None)
    return in_force


def _cuts(measure: Measure, pauses: Sequence[Pause]) -> list[Time]:
    """Rests show where in the bar a pause falls."""
    edges = {edge for pause in pauses for edge in pause if (edge - measure.origin) % SIXTEENTH == 0}
    return sorted(edges - {measure.start, measure.end})


def write_staff(
    player: Performer,
    home: str,
    notes: list[Note],
    measures: Sequence[Measure],
    names: Names,
    pauses: Mapping[int, list[Pause]],
) -> list[StaffBar]:
    shift = player.instrument.written
    options = [home] if player.drums else clefs_read(player.instrument, home, notes)
    pitches = None if player.drums else spell(notes, measures, names, shift)
    upper, lower = (drum_sounds(notes, measures), []) if player.drums else split_voices(notes)
    clefs = choose_clefs(notes, measures, options, shift)
    graced = any(note.graces for note in notes)
    bars = []
    accidentals: dict[tuple[str, int], int] = {}
    for index, (first, second) in enumerate(zip(_by_bar(upper, measures), _by_bar(lower, measures))):
        measure, own_pauses = measures[index], pauses.get(index, [])
        key, cuts = written_key(measure.key, shift), _cuts(measure, own_pauses)
        voices = [
            _stems(first, measure, pitches, cuts) if first or not measure.full or (cuts and not second) else [],
            _stems(second, measure, pitches, cuts) if second else [],
        ]
        if first and second:
            _share_staff(voices)
        for stem in (*voices[0], *voices[1]) if graced else ():
            stem.graces = _graces(stem.heads, key)
        if pauses:
            _mark_fermatas(voices, own_pauses)
        if pitches:
            accidentals = _mark_accidentals(voices, key, accidentals)
        bars.append(StaffBar(clefs[index], voices, bool(own_pauses)))
    return bars
