"""A laid-out score as MusicXML."""

from __future__ import annotations

import io
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from math import lcm
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from arrange_cli.files.notation.kit import OPEN_HI_HAT, drum_name, place_drums
from arrange_cli.files.notation.layout import Layout, ScorePart, printable
from arrange_cli.files.notation.markings import DYNAMICS, Marking, chord_symbols, syllables
from arrange_cli.files.notation.measures import Measure, measure_at
from arrange_cli.files.notation.spelling import Symbol, fifths_of, letter, written_key
from arrange_cli.files.notation.staff import Head, Stem
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.song import Time

_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    '"-//Recordare//DTD MusicXML 3.1 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_CONTAINER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<container><rootfiles><rootfile full-path="score.musicxml" '
    'media-type="application/vnd.recordare.musicxml+xml"/></rootfiles></container>\n'
)
_ACCIDENTALS = {-1: "flat", 0: "natural", 1: "sharp"}


def _add(parent: Element, tag: str, text: object = None, /, **attributes: object) -> Element:
    element = ElementTree.SubElement(parent, tag)
    for name, value in attributes.items():
        element.set(name.replace("_", "-"), str(value))
    if text is not None:
        element.text = str(text)
    return element


def _add_record(parent: Element, tag: str, **fields: object) -> Element:
    """An element with a child for each field that is not None."""
    element = _add(parent, tag)
    for name, text in fields.items():
        if text is not None:
            _add(element, name.replace("_", "-"), text)
    return element


def musicxml_text(score: Layout, only: ScorePart | None = None) -> str:
    """The full score, or one player's part with its rests gathered."""
    parts = [only] if only else score.parts
    root = Element("score-partwise", version="3.1")
    if score.title:
        _add_record(root, "work", work_title=score.title)
    _add_record(_add(root, "identification"), "encoding", software="arrange")
    _list_parts(_add(root, "part-list"), parts)
    pitched = [part for part in parts if not part.player.drums] or parts[:1]
    for number, part in enumerate(parts, 1):
        heads_chords = score.show_chords and part is pitched[0] and not (only and part.player.drums)
        wanted = [
            (heads_chords and not only) or ((heads_chords or part.rhythm) and not part.rests(index))
            for index in range(len(score.measures))
        ]
        symbols = chord_symbols(score.chords, score.measures, part.player.instrument.written, wanted)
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
            bracket = _add_record(listing, "part-group", group_symbol="bracket", group_barline=barline)
            bracket.attrib.update(type="start", number="1")
        for number, part in members:
            _list_part(listing, part, number, named=len(parts) > 1)
        if len(members) > 1:
            _add(listing, "part-group", type="stop", number=1)


def _list_part(listing: Element, part: ScorePart, number: int, *, named: bool) -> None:
    player = part.player
    entry = _add_record(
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
        _add_record(entry, "score-instrument", instrument_name=name).set("id", f"P{number}-I{key + 1}")
    for key, (_, midi) in sounds.items():
        _add_record(entry, "midi-instrument", **midi).set("id", f"P{number}-I{key + 1}")


def _add_tempo_and_mark(bar: Element, measure: Measure) -> None:
    if measure.mark:
        kind = _add(_add(bar, "direction", placement="above"), "direction-type")
        _add(kind, "rehearsal", printable(measure.mark), halign="left")
    if measure.bpm is not None:
        direction = _add(bar, "direction", placement="above")
        metronome = _add_record(_add(direction, "direction-type"), "metronome", beat_unit="quarter")
        if measure.metre.compound:
            _add(metronome, "beat-unit-dot")
        _add(metronome, "per-minute", max(round(measure.bpm / (1.5 if measure.metre.compound else 1)), 1))
        _add(direction, "sound", tempo=f"{measure.bpm:g}")
    if measure.slowing:
        _add(_add(_add(bar, "direction", placement="above"), "direction-type"), "words", "rit.", font_style="italic")


def _add_harmony(bar: Element, symbol: Symbol) -> Element:
    harmony = _add(bar, "harmony")
    step, alter = letter(symbol.root)
    _add_record(harmony, "root", root_step=step, root_alter=alter or None)
    _add(harmony, "kind", symbol.kind, text=symbol.suffix)
    if (symbol.bass - symbol.root) % 12:
        step, alter = letter(symbol.bass)
        _add_record(harmony, "bass", bass_step=step, bass_alter=alter or None)
    for degree, alter in symbol.added:
        added = _add_record(harmony, "degree", degree_value=degree, degree_alter=alter, degree_type="add")
        added.set("print-object", "no")  # the kind's text has it
    return harmony


class _PartWriter:
    def __init__(self, measures: list[Measure], part: ScorePart, name: str, symbols: list[tuple[Time, Symbol]]) -> None:
        self.measures, self.part, self.name = measures, part, name
        self.words = syllables(part.player)
        self.sings = bool(self.words) or part.player.instrument.family == "voice"
        self.drums = place_drums(part.player.notes) if part.player.drums else {}
        self.around: dict[int, list[tuple[Time, Symbol | Marking]]] = defaultdict(list)
        items: list[tuple[Time, Symbol | Marking]] = [*symbols, *((each.onset, each) for each in part.markings)]
        for onset, item in items:
            lifted = item == Marking(onset, "pedal", "stop")  # it belongs to the bar that it ends
            self.around[measure_at(measures, onset - lifted)].append((onset, item))
        stems = (stem for staff in part.staves for bar in staff for voice in bar.voices for stem in voice)
        self.per_tick = lcm(*{stem.onset.denominator for stem in stems})  # divisions

    def _divisions(self, ticks: Time) -> int:
        return round(ticks * self.per_tick)

    def write(self, root: Element, *, top: bool, alone: bool) -> None:
        element = _add(root, "part", id=self.name)
        long_rests = self._long_rests() if alone else {}
        for index, measure in enumerate(self.measures):
            bar = _add(element, "measure", number=measure.number)
            if not measure.full:
                bar.set("implicit", "yes")
            self._attributes(bar, index)
            if top:
                _add_tempo_and_mark(bar, measure)
            if index in long_rests:  # after the marks, since Verovio reads no further in the bar
                _add_record(_add(bar, "attributes"), "measure-style", multiple_rest=long_rests[index])
            for number in range(len(self.part.staves)):
                self._staff(bar, index, number)
            following = self.measures[index + 1 : index + 2]
            if not following or following[0].key.fifths != measure.key.fifths:
                _add_record(bar, "barline", bar_style="light-light" if following else "light-heavy")

    def _long_rests(self) -> dict[int, int]:
        """Multi-bar rests, as lengths by first bar. Anything that the player must see begins a new one."""
        rests: dict[int, int] = {}
        first = None
        for index, measure in enumerate(self.measures):
            if not self.part.rests(index) or not measure.full or index in self.around:
                first = None
                continue
            event = measure.mark or measure.bpm or measure.slowing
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
        if now == before:
            return
        new_key, new_metre, *new_clefs = (one != other for one, other in zip(now, before))
        attributes = _add_record(bar, "attributes", divisions=None if index else self._divisions(QUARTER))
        if new_key:
            key = written_key(measure.key, shift)
            _add_record(attributes, "key", fifths=key.fifths, mode="minor" if key.minor else "major")
        if new_metre:
            _add_record(attributes, "time", beats=measure.metre.numerator, beat_type=measure.metre.denominator)
        if not index and len(staves) > 1:
            _add(attributes, "staves", len(staves))
        for number, (staff, new) in enumerate(zip(staves, new_clefs), 1):
            if new:
                sign, line, octave, _ = staff[index].clef
                clef = _add_record(attributes, "clef", sign=sign, line=line, clef_octave_change=octave or None)
                clef.set("number", str(number))
        if not index and shift:
            octaves = int(shift / 12)
            semitones = shift - 12 * octaves
            steps = 4 * fifths_of(semitones) % 7
            _add_record(attributes, "transpose", diatonic=-steps, chromatic=-semitones, octave_change=-octaves or None)

    def _staff(self, bar: Element, index: int, staff: int) -> None:
        measure, voices = self.measures[index], self.part.staves[staff][index].voices
        length = self._divisions(measure.end - measure.start)
        waiting = sorted(
            (entry for entry in self.around.get(index, ()) if self._staff_of(entry[1]) == staff),
            key=lambda entry: entry[0],
        )

        def place_up_to(end: Time, now: Time) -> None:
            while waiting and waiting[0][0] < end:
                onset, item = waiting.pop(0)
                self._attach(bar, item, self._divisions(onset - now), staff)

        if staff:
            _add_record(bar, "backup", duration=length)
        if not voices[0]:
            place_up_to(measure.end, measure.start)
            rest = _add(bar, "note", **({"print_object": "no"} if voices[1] else {}))
            _add(rest, "rest", measure="yes")
            for tag, text in (("duration", length), ("voice", 4 * staff + 1), ("staff", staff + 1)):
                _add(rest, tag, text)
        for voice, stems in enumerate(voices):
            if voice and stems:
                _add_record(bar, "backup", duration=length)
            for stem in stems:
                place_up_to(stem.onset + stem.value.end - stem.value.start, stem.onset)
                for head in stem.heads or (None,):
                    self._note(bar, stem, head, 4 * staff + voice + 1, staff + 1)
        place_up_to(measure.end + 1, measure.end)  # a pedal lifted at the bar line

    def _staff_of(self, item: Symbol | Marking) -> int:
        return len(self.part.staves) - 1 if isinstance(item, Marking) and item.kind == "pedal" else 0

    def _attach(self, bar: Element, item: Symbol | Marking, offset: int, staff: int) -> None:
        if isinstance(item, Symbol):
            element = _add_harmony(bar, item)
        else:
            above = item.kind == "words" or (item.kind == "dynamic" and self.sings)
            element = _add(bar, "direction", placement="above" if above else "below")
            kind = _add(element, "direction-type")
            if item.kind == "dynamic":
                _add(_add(kind, "dynamics"), item.text)
            elif item.kind == "pedal":
                _add(kind, "pedal", type=item.text, line="yes")
            else:
                _add(kind, "words", item.text)
        if offset:
            _add(element, "offset", offset, sound="yes")
        _add(element, "staff", staff + 1)
        if isinstance(item, Marking) and item.kind == "dynamic":
            _add(element, "sound", dynamics=round(DYNAMICS[item.text] / 0.9))  # per cent of a velocity of 90

    def _note(self, bar: Element, stem: Stem, head: Head | None, voice: int, staff: int) -> None:
        value = stem.value
        note = _add(bar, "note", print_object="no") if stem.hidden else _add(bar, "note")
        first = head is None or head is stem.heads[0]
        drum = self.drums.get(head.note.pitch) if head else None
        ties = [kind for kind, tied in (("stop", head.tied_in), ("start", head.tied_on)) if tied] if head else []
        if not first:
            _add(note, "chord")
        if drum:
            _add_record(note, "unpitched", display_step=drum.step, display_octave=drum.octave)
        elif head and head.pitch:
            _add_record(note, "pitch", step=head.pitch.step, alter=head.pitch.alter or None, octave=head.pitch.octave)
        else:
            _add(note, "rest")
        _add(note, "duration", self._divisions(value.end - value.start))
        for kind in ties:
            _add(note, "tie", type=kind)
        if head and drum:
            _add(note, "instrument", id=f"{self.name}-I{head.note.pitch + 1}")
        _add(note, "voice", voice)
        _add(note, "type", value.name)
        if value.dotted:
            _add(note, "dot")
        if head and head.pitch and head.accidental:
            _add(note, "accidental", _ACCIDENTALS[head.pitch.alter])
        if tuplet := value.tuplet:
            ratio = _add_record(note, "time-modification", actual_notes=tuplet.actual, normal_notes=tuplet.normal)
            if tuplet.name != value.name:
                _add(ratio, "normal-type", tuplet.name)
        if head and stem.direction:
            _add(note, "stem", stem.direction)
        if drum and drum.head != "normal":
            _add(note, "notehead", drum.head)
        _add(note, "staff", staff)
        for level, beam in enumerate(stem.beams if first else (), 1):
            _add(note, "beam", beam, number=level)
        notations = Element("notations")
        for kind in ties:
            _add(notations, "tied", type=kind)
        if first and stem.bracket:
            _add(notations, "tuplet", type=stem.bracket)
        if head and drum and head.note.pitch == OPEN_HI_HAT:
            _add(_add(notations, "technical"), "open-string")
        if len(notations):
            note.append(notations)
        if head and not head.tied_in and staff == 1 and (syllable := self.words.pop(stem.onset, None)):
            _add_record(note, "lyric", syllabic=syllable.place, text=printable(syllable.text)).set("number", "1")
