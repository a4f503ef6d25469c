"""Reading a part's measures in written order."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from arrange_cli.errors import ArrangeError
from arrange_cli.files.musicxml.directions import read_direction, velocity
from arrange_cli.files.musicxml.document import Element, fields, number, words
from arrange_cli.files.musicxml.notes import (
    VALUES,
    add_notations,
    add_tie,
    dotted,
    note_length,
    read_syllables,
    to_ticks,
)
from arrange_cli.files.musicxml.symbols import Transposition, read_chord, read_pitch, read_transposition
from arrange_cli.files.musicxml.written import AS_A_SLASH, Simile, Written, WrittenMeasure
from arrange_cli.music.metre import COMMON_TIME, QUARTER, SIXTEENTH, Metre
from arrange_cli.music.song import Key, Time, exact

# The usual drum staff, for scores that do not say which drum a note is: by pitch, plain and with a cross for a head.
_DRUM_STAFF = {62: 44, 64: 36, 65: 36, 67: 41, 69: 43, 71: 45, 72: 38, 74: 47, 76: 48, 77: 50, 79: 42, 81: 49}
_CROSSED = {62: 44, 64: 44, 65: 44, 72: 37, 76: 42, 77: 51, 79: 42, 81: 49, 83: 57}
_SNARE = 38
_CROSSES = ("x", "cross", "circle-x")
_MOST_DOTS = 4


@dataclass
class _Staff:
    """What is in force on one staff."""

    transposition: Transposition = field(default_factory=Transposition)
    clef: str = ""
    open_strings: tuple[int, ...] = ()  # from the highest, with any capo
    slashes: bool = False  # its notes are shown as slashes


class _Cursor:
    """The place in a measure, both in the score's divisions, which may be rounded, and in exact ticks."""

    def __init__(self) -> None:
        self.count = 0.0
        self.now: Time = 0
        self.visited: dict[float, Time] = {0: 0}

    def advance(self, count: float, length: Time) -> None:
        self.count, self.now = self.count + count, exact(self.now + length)
        self.visited[self.count] = self.now

    def move(self, count: float, divisions: float) -> None:
        """Back or forward, to the exact time of any note that was met there."""
        drift = abs(self.count - float(self.now) * divisions / QUARTER)
        self.count = max(self.count + count, 0)
        if self.count <= drift + 1e-6 and count < 0:
            self.count = 0
        self.now = self.visited[self.count] if self.count in self.visited else to_ticks(self.count, divisions)


class PartReader:
    """Keeps what one measure leaves in force for the next."""

    def __init__(self, description: Element | None) -> None:
        sounds = [] if description is None else description.findall("midi-instrument")
        self.drum_keys = {s.get("id"): int(number(key)) - 1 for s in sounds if (key := s.findtext("midi-unpitched"))}
        self.on_drum_channel = any(words(sound.findtext("midi-channel")) == "10" for sound in sounds)
        self.divisions = 1.0
        self.metre: Metre | None = None
        self.staff_metres: dict[int, Metre] = {}
        self.written_key: Key | None = None
        self.staves: dict[int, _Staff] = {}
        self.every_staff = _Staff()
        self.graces: dict[str, list[Written]] = {}  # by voice, waiting for their note

    def read(self, element: Element) -> WrittenMeasure:
        measure = WrittenMeasure(element.get("number", ""), metre=self.metre, free=element.get("implicit") == "yes")
        self._state_key(measure, 0)
        cursor = _Cursor()
        for child in element:
            tag = child.tag
            if tag == "note":
                self._note(child, measure, cursor)
            elif tag in ("backup", "forward"):
                count = max(number(child.findtext("duration")), 0)
                cursor.move(-count if tag == "backup" else count, self.divisions)
            elif tag == "attributes":
                self._attributes(child, measure, cursor)
            elif tag == "harmony" and (child.find("root") is not None or child.findtext("kind") == "none"):
                staff = self._staff(round(number(child.findtext("staff"), 1)))
                chord = read_chord(child, staff.transposition.semitones)
                measure.chords.append((max(cursor.now + self._offset(child), 0), chord))
            elif tag in ("direction", "sound"):
                read_direction(child, measure, cursor.now, self._offset(child))
            measure.length = max(measure.length, cursor.now)
        measure.staff_metres = self.staff_metres
        return measure

    def _offset(self, element: Element) -> Time:
        return sum(to_ticks(number(each.text), self.divisions) for each in element.iterchildren("offset"))

    def _staff(self, index: int) -> _Staff:
        if index not in self.staves:
            self.staves[index] = replace(self.every_staff)
        return self.staves[index]

    def _meant(self, element: Element) -> list[_Staff]:
        """The staff with the element's number, or all of them."""
        index = _staff_number(element)
        return [self.every_staff, *self.staves.values()] if index is None else [self._staff(index)]

    def _state_key(self, measure: WrittenMeasure, now: Time) -> None:
        shift = self._staff(1).transposition.fifths
        measure.transposes = bool(shift)
        if self.written_key:
            sounding = self.written_key._replace(fifths=self.written_key.fifths + shift)
            measure.keys = [*(key for key in measure.keys if key[0] != now), (now, sounding)]

    def _attributes(self, element: Element, measure: WrittenMeasure, cursor: _Cursor) -> None:
        if (divisions := element.findtext("divisions")) is not None:
            if number(divisions) < 1e-3:
                raise ArrangeError(f"the score divides a quarter note into {words(divisions)[:20]!r} parts")
            scale, self.divisions = number(divisions) / self.divisions, number(divisions)
            cursor.count *= scale
            cursor.visited = {count * scale: time for count, time in cursor.visited.items()}
        for time in element.iterchildren("time"):
            index, metre = _staff_number(time), _metre(time)
            if metre and index and index > 1:
                self.staff_metres = self.staff_metres | {index: metre}
            elif metre:
                measure.metre = self.metre = metre
                self.staff_metres = self.staff_metres if index else {}
            measure.free |= time.find("senza-misura") is not None
        if (fifths := element.findtext("key/fifths")) is not None:
            self.written_key = Key(0, round(number(fifths)), words(element.findtext("key/mode")) == "minor")
        for transpose in element.iterchildren("transpose"):
            for staff in self._meant(transpose):
                staff.transposition = read_transposition(transpose)
        for clef in element.iterchildren("clef"):
            self._staff(_staff_number(clef) or 1).clef = words(clef.findtext("sign"))
        for details in element.iterchildren("staff-details"):
            tunings = sorted(details.iterchildren("staff-tuning"), key=lambda each: -number(each.get("line")))
            capo = round(number(details.findtext("capo")))
            for staff in self._meant(details) if tunings else ():
                staff.open_strings = tuple(read_pitch(each, "tuning-")[0] + capo for each in tunings)
        for style in element.iterchildren("measure-style"):
            self._style(style, measure, cursor.now)
        self._state_key(measure, cursor.now)

    def _style(self, style: Element, measure: WrittenMeasure, now: Time) -> None:
        for sign in style:
            starts, index = sign.get("type") == "start", _staff_number(style)
            if sign.tag == "slash":
                for staff in self._meant(style):
                    staff.slashes = starts
            elif sign.tag in ("measure-repeat", "beat-repeat") and not starts:
                measure.similes.append(Simile(now, index))
            elif sign.tag == "measure-repeat":
                measure.similes.append(Simile(0, index, measures=max(round(number(sign.text, 1)), 1)))
            elif sign.tag == "beat-repeat":
                value = VALUES.get(words(sign.findtext("slash-type")), 0)
                beat = dotted(value, sign.find("slash-dot") is not None) or (self.metre or COMMON_TIME).beat
                measure.similes.append(Simile(now, index, ticks=max(beat, SIXTEENTH)))

    def _note(self, element: Element, measure: WrittenMeasure, cursor: _Cursor) -> None:
        children = {child.tag: child for child in element}

        def text(tag: str, default: str = "") -> str:
            return (children[tag].text or "").strip() if tag in children else default

        value = VALUES.get(text("type"), 0)
        if "dot" in children:
            value = dotted(value, min(len(element.findall("dot")), _MOST_DOTS))
        count, ratio = max(number(text("duration")), 0), (1, 1)
        if "time-modification" in children:
            stated = fields(children["time-modification"])
            ratio = round(number(stated.get("actual-notes"), 1)), round(number(stated.get("normal-notes"), 1))
        length = 0 if "grace" in children else note_length(count, self.divisions, value, *ratio)

        voice = round(number(text("staff"), 1)), text("voice", "1")
        note = Written(cursor.now, length, voice, head=text("notehead", "normal"))
        note.printed = exact(value * ratio[1], ratio[0]) if min(ratio) > 0 else 0
        if "chord" not in children and "grace" not in children:
            cursor.advance(count, length)
        elif "grace" not in children and measure.notes:
            note.start = measure.notes[-1].start
        for child in element.iterchildren("notations", "tie"):
            if child.tag == "tie":
                add_tie(note, child)
            else:
                add_notations(note, child, value)
        if "cue" not in children:
            self._sound(note, children)
        if "lyric" in children:
            note.syllables = read_syllables(element.findall("lyric"))
        note.velocity = velocity(element.get("dynamics"))
        if element.get("pizzicato") == "yes":
            note.marks += ("pizzicato",)

        if "grace" in children:
            if note.sound == "pitched" and "chord" not in children:
                self.graces.setdefault(voice[1], []).append(note)
        elif length:
            if self.graces:
                _lead_into(note, self.graces.pop(voice[1], []))
            measure.notes.append(note)

    def _sound(self, note: Written, children: dict[str, Element]) -> None:
        """Give the note its pitch or its drum. Without either, it stays a rest."""
        staff = self._staff(note.staff)
        instrument = children["instrument"].get("id") if "instrument" in children else None
        if "pitch" in children:
            note.place, spelling = read_pitch(children["pitch"])
            note.tablature = staff.clef == "TAB"
            if self.on_drum_channel and self.drum_keys:
                note.sound, note.pitch = "drum", self.drum_keys.get(instrument, note.place)
            elif staff.clef == "percussion":
                note.sound, note.pitch = "drum", self._drum(instrument, note)
            else:
                moved = Transposition() if _fretted_as_written(note, staff) else staff.transposition
                note.sound = "muted" if note.head in _CROSSES else "pitched"
                note.pitch, note.spelling = note.place + moved.semitones, spelling + moved.fifths
        elif "unpitched" in children:
            if children["unpitched"].find("display-step") is not None:
                note.place = read_pitch(children["unpitched"], "display-")[0]
            on_a_pitched_staff = staff.clef in ("G", "F", "C", "TAB") and not (self.drum_keys or self.on_drum_channel)
            muted = on_a_pitched_staff and (staff.clef == "TAB" or note.string is not None)
            note.sound, note.pitch = "muted" if muted else "drum", self._drum(instrument, note)
        if note.sound != "rest" and note.head == "slash":
            note.sound = "slash"
        elif note.sound == "pitched" and staff.slashes and note.head == "normal":
            note.head = AS_A_SLASH
        elif not 0 <= note.pitch < 128:
            note.sound = "rest"

    def _drum(self, instrument: str | None, note: Written) -> int:
        if instrument in self.drum_keys or len(self.drum_keys) == 1:
            return self.drum_keys.get(instrument, next(iter(self.drum_keys.values())))
        return (_CROSSED if "x" in note.head else _DRUM_STAFF).get(note.place, _SNARE)


def _staff_number(element: Element) -> int | None:
    return round(number(element.get("number"))) or None


def _fretted_as_written(note: Written, staff: _Staff) -> bool:
    """Whether tablature's string and fret give the stated pitch, so that no transposition can be meant for it."""
    if not note.tablature or note.fret is None or not 0 < (note.string or 0) <= len(staff.open_strings):
        return False
    return staff.open_strings[(note.string or 0) - 1] + note.fret == note.place


def _lead_into(note: Written, graces: list[Written]) -> None:
    """The note takes its grace notes, and any syllable or slur that starts on them."""
    if note.sound != "pitched":
        return
    note.graces = tuple(grace.pitch - note.pitch for grace in graces)
    note.syllables = note.syllables or next((grace.syllables for grace in graces if grace.syllables), ())
    slurs = [slur for each in (*graces, note) for slur in each.slurs]
    for _, name in [slur for grace in graces for slur in grace.slurs if slur[0] == "start"]:
        if ("stop", name) in slurs[slurs.index(("start", name)) :]:
            slurs.remove(("start", name))
            slurs.remove(("stop", name))
    note.slurs = tuple(slurs)
    note.tied_back &= not any(grace.tied_on and grace.pitch == note.pitch for grace in graces)


def _metre(time: Element) -> Metre | None:
    """A compound signature, such as 3+2/8 or 2/4 and 3/8, counts as its sum."""
    beats = [sum(map(int, re.findall("[0-9]{1,3}", each.text or ""))) for each in time.iterfind("beats")]
    units = [round(number(each.text)) for each in time.iterfind("beat-type")]
    if not beats or not units or not all(unit in (1, 2, 4, 8, 16, 32, 64) for unit in units):
        return None
    numerator = sum(count * max(units) // unit for count, unit in zip(beats, units))
    return Metre(numerator, max(units)) if 0 < numerator < 256 else None
