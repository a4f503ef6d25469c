"""A laid-out score as MusicXML."""

from __future__ import annotations

import io
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from math import lcm
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from arrange_cli.files.musicxml.write_directions import add_harmony, add_marking, add_tempo_and_mark
from arrange_cli.files.musicxml.write_elements import add, add_record
from arrange_cli.files.musicxml.write_notes import NoteWriter
from arrange_cli.files.notation.chord_symbols import chord_symbols
from arrange_cli.files.notation.kit import drum_name, place_drums
from arrange_cli.files.notation.layout import Layout, ScorePart, printable
from arrange_cli.files.notation.markings import Marking, tempo_words
from arrange_cli.files.notation.measures import Measure, measure_at, measures_under
from arrange_cli.files.notation.spelling import written_key
from arrange_cli.music.chord_names import Symbol
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.note_names import fifths_of
from arrange_cli.music.song import Time

_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    '"-//Recordare//DTD MusicXML 3.1 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_MOST_DIVISIONS = 60_060  # to a tick; other programs count them in 32 bits
_CONTAINER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<container><rootfiles><rootfile full-path="score.musicxml" '
    'media-type="application/vnd.recordare.musicxml+xml"/></rootfiles></container>\n'
)


def musicxml_text(score: Layout, only: ScorePart | None = None) -> str:
    """The full score, or one player's part with its rests gathered."""
    parts = [only] if only else score.parts
    root = Element("score-partwise", version="3.1")
    if score.title:
        add_record(root, "work", work_title=score.title)
    identification = add(root, "identification")
    if score.composer:
        add(identification, "creator", score.composer, type="composer")
    add_record(identification, "encoding", software="arrange")
    _list_parts(add(root, "part-list"), parts)
    pitched = [part for part in parts if not part.player.drums] or parts[:1]
    for number, part in enumerate(parts, 1):
        heads_chords = score.show_chords and part is pitched[0] and not (only and part.player.drums)
        wanted = [
            (heads_chords and not only) or ((heads_chords or part.rhythm) and not part.rests(index))
            for index in range(len(score.measures))
        ]
        symbols = chord_symbols(score.chords, score.names, score.measures, part.player.instrument.written, wanted)
        if number == 1:
            part = replace(part, markings=[*tempo_words(score.measures), *part.markings])
        _PartWriter(score.measures, part, f"P{number}", symbols).write(root, top=number == 1, alone=bool(only))
    ElementTree.indent(root, " ")
    return f"{_PROLOGUE}{ElementTree.tostring(root, encoding='unicode')}\n"


def mxl_bytes(musicxml: str) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), "application/vnd.recordare.musicxml")
        for name, text in (("META-INF/container.xml", _CONTAINER), ("score.musicxml", musicxml)):
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _list_parts(listing: Element, parts: Sequence[ScorePart]) -> None:
    """An orchestra has a bracket for each family, and a chamber group one for all."""

    def section(entry: tuple[int, ScorePart]) -> object:
        number, part = entry
        family = part.player.instrument.family
        if family not in ("wind", "brass", "voice", "bowed") or part.player.kept:
            return number
        return family if family == "voice" or len(parts) > 6 else "chamber"

    for family, group in groupby(enumerate(parts, 1), section):
        members = list(group)
        if len(members) > 1:
            barline = "no" if family == "voice" else "yes"
            bracket = add_record(listing, "part-group", group_symbol="bracket", group_barline=barline)
            bracket.attrib.update(type="start", number="1")
        for number, part in members:
            _list_part(listing, part, number, named=len(parts) > 1)
        if len(members) > 1:
            add(listing, "part-group", type="stop", number=1)


def _list_part(listing: Element, part: ScorePart, number: int, *, named: bool) -> None:
    player = part.player
    entry = add_record(
        listing, "score-part", part_name=printable(player.label), part_abbreviation=printable(player.short)
    )
    entry.set("id", f"P{number}")
    for label in () if named else entry:
        label.set("print-object", "no")
    sounds: dict[int, tuple[str, dict[str, int]]]
    if player.drums:
        keys = list(place_drums(player.notes)) or [38]
        sounds = {key: (drum_name(key), {"midi_channel": 10, "midi_unpitched": key + 1}) for key in keys}
    else:
        channel = (number - 1) % 15 + 1
        midi = {"midi_channel": channel + (channel >= 10), "midi_program": player.instrument.program + 1}
        sounds = {0: (player.instrument.name.title(), midi)}
    for key, (name, _) in sounds.items():
        add_record(entry, "score-instrument", instrument_name=name).set("id", f"P{number}-I{key + 1}")
    for key, (_, midi) in sounds.items():
        add_record(entry, "midi-instrument", **midi).set("id", f"P{number}-I{key + 1}")


def _divisions_per_tick(measures: Sequence[Measure], part: ScorePart) -> list[int]:
    """For each bar. They change only in a part with so many kinds of tuplet that no one number serves."""
    needed = []
    for measure, bars in zip(measures, zip(*part.staves)):
        edges = {measure.end, *(stem.onset for bar in bars for voice in bar.voices for stem in voice)}
        needed.append(lcm(*((edge - measure.start).denominator for edge in edges)))
    common = lcm(*needed)
    return [common if common <= _MOST_DIVISIONS else min(each, _MOST_DIVISIONS) for each in needed]


class _PartWriter:
    def __init__(self, measures: list[Measure], part: ScorePart, name: str, symbols: list[tuple[Time, Symbol]]) -> None:
        self.measures, self.part, self.name = measures, part, name
        self.notes = NoteWriter(part.player, name)
        self.sings = bool(part.player.lyrics) or part.player.instrument.family == "voice"
        self.around: dict[int, list[tuple[Time, Symbol | Marking]]] = defaultdict(list)
        items: list[tuple[Time, Symbol | Marking]] = [*symbols, *((each.onset, each) for each in part.markings)]
        for onset, item in items:
            stops = (
                isinstance(item, Marking) and item.kind != "tempo" and item.text == "stop"
            )  # it belongs to the bar that it ends
            index = measures_under(measures, onset, onset).stop - 1 if stops else measure_at(measures, onset)
            self.around[index].append((onset, item))
        self.per_tick = _divisions_per_tick(measures, part)

    def _divisions(self, index: int, start: Time, end: Time) -> int:
        """Between two times in that bar."""
        line, per_tick = self.measures[index].start, self.per_tick[index]
        return round((end - line) * per_tick) - round((start - line) * per_tick)

    def write(self, root: Element, *, top: bool, alone: bool) -> None:
        element = add(root, "part", id=self.name)
        long_rests = self._long_rests() if alone else {}
        for index, measure in enumerate(self.measures):
            bar = add(element, "measure", number=measure.number)
            if not measure.full:
                bar.set("implicit", "yes")
            self._attributes(bar, index)
            if top:
                add_tempo_and_mark(bar, measure)
            if index in long_rests:  # after the marks, since Verovio reads no further in the bar
                add_record(add(bar, "attributes"), "measure-style", multiple_rest=long_rests[index])
            for number in range(len(self.part.staves)):
                self._staff(bar, index, number)
            following = self.measures[index + 1 : index + 2]
            if not following or following[0].key.fifths != measure.key.fifths:
                add_record(bar, "barline", bar_style="light-light" if following else "light-heavy")

    def _long_rests(self) -> dict[int, int]:
        """Multi-bar rests, as lengths by first bar. Anything that the player must see begins a new one."""
        rests: dict[int, int] = {}
        first = None
        for index, measure in enumerate(self.measures):
            paused = self.part.staves[0][index].paused
            if not self.part.rests(index) or not measure.full or index in self.around or paused:
                first = None
                continue
            event = measure.mark or measure.bpm or measure.tempo_words
            if first is None or event or self._signature(index) != self._signature(first):
                first = index
            rests[first] = index - first + 1
        return {first: length for first, length in rests.items() if length > 1}

    def _signature(self, index: int) -> tuple[object, ...]:
        measure = self.measures[index]
        key = None if self.part.player.drums else measure.key.fifths
        return key, measure.metre, *(staff[index].clef for staff in self.part.staves)

    def _attributes(self, bar: Element, index: int) -> None:
        measure, staves, shift = self.measures[index], self.part.staves, self.part.player.instrument.written
        now = self._signature(index)
        before = self._signature(index - 1) if index else (None,) * len(now)
        divided = not index or self.per_tick[index] != self.per_tick[index - 1]
        if now == before and not divided:
            return
        new_key, new_metre, *new_clefs = (one != other for one, other in zip(now, before))
        attributes = add_record(bar, "attributes", divisions=QUARTER * self.per_tick[index] if divided else None)
        if new_key:
            key = written_key(measure.key, shift)
            add_record(attributes, "key", fifths=key.fifths, mode="minor" if key.minor else "major")
        if new_metre:
            add_record(attributes, "time", beats=measure.metre.numerator, beat_type=measure.metre.denominator)
        if not index and len(staves) > 1:
            add(attributes, "staves", len(staves))
        for number, (staff, new) in enumerate(zip(staves, new_clefs), 1):
            if new:
                sign, line, octave, _ = staff[index].clef
                clef = add_record(attributes, "clef", sign=sign, line=line, clef_octave_change=octave or None)
                clef.set("number", str(number))
        if not index and shift:
            octaves = int(shift / 12)
            semitones = shift - 12 * octaves
            steps = 4 * fifths_of(semitones) % 7
            add_record(attributes, "transpose", diatonic=-steps, chromatic=-semitones, octave_change=-octaves or None)

    def _staff(self, bar: Element, index: int, staff: int) -> None:
        measure, voices = self.measures[index], self.part.staves[staff][index].voices
        length = self._divisions(index, measure.start, measure.end)
        waiting = sorted(
            (entry for entry in self.around.get(index, ()) if self._staff_of(entry[1]) == staff),
            key=lambda entry: entry[0],
        )

        def place_up_to(end: Time, now: Time) -> None:
            while waiting and waiting[0][0] < end:
                onset, item = waiting.pop(0)
                offset = self._divisions(index, now, onset)
                if isinstance(item, Symbol):
                    add_harmony(bar, item, offset, staff + 1)
                else:
                    add_marking(bar, item, offset, staff + 1, sung=self.sings)

        if staff:
            add_record(bar, "backup", duration=length)
        if not voices[0]:
            place_up_to(measure.end, measure.start)
            rest = add(bar, "note", **({"print_object": "no"} if voices[1] else {}))
            add(rest, "rest", measure="yes")
            for tag, text in (("duration", length), ("voice", 4 * staff + 1), ("staff", staff + 1)):
                add(rest, tag, text)
            if self.part.staves[staff][index].paused and not voices[1]:
                add(add(rest, "notations"), "fermata", type="upright")
        for voice, stems in enumerate(voices):
            if voice and stems:
                add_record(bar, "backup", duration=length)
            for stem in stems:
                end = stem.end
                place_up_to(end, stem.onset)
                self.notes.write(bar, stem, self._divisions(index, stem.onset, end), 4 * staff + voice + 1, staff + 1)
        place_up_to(measure.end + 1, measure.end)  # a pedal or a hairpin that ends at the bar line

    def _staff_of(self, item: Symbol | Marking) -> int:
        return len(self.part.staves) - 1 if isinstance(item, Marking) and item.kind == "pedal" else 0
