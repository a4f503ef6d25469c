"""One part's measures as they are written. Times are grid ticks from the measure's start, not yet rounded."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

from arrange_cli.errors import ArrangeError
from arrange_cli.files.musicxml.document import number, words
from arrange_cli.files.musicxml.symbols import read_chord, semitone
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.song import Chord, Key, Lyric

_VELOCITIES = {
    "pppp": 12,
    "ppp": 20,
    "pp": 33,
    "p": 49,
    "mp": 64,
    "mf": 80,
    "f": 96,
    "ff": 112,
    "fff": 124,
    "ffff": 127,
}
_FORTE = 90  # MusicXML states loudness as a percentage of this velocity
_QUARTERS = {"whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25}
# The usual drum staff, for scores that do not say which drum a note is: by pitch, plain and with a cross for a head.
_DRUM_STAFF = {62: 44, 64: 36, 65: 36, 67: 41, 69: 43, 71: 45, 72: 38, 74: 47, 76: 48, 77: 50, 79: 42, 81: 49}
_CROSSED = {62: 44, 64: 44, 65: 44, 72: 37, 76: 42, 77: 51, 79: 42, 81: 49, 83: 57}
_SNARE = 38


class Written(NamedTuple):
    start: float
    length: float
    pitch: int
    drum: bool
    velocity: int  # 0 where the dynamics decide
    tied_on: bool
    tied_back: bool


@dataclass
class WrittenMeasure:
    length: float = 0.0
    metre: tuple[int, int] | None = None  # the metre, key and tempo are those in force, stated here or earlier
    keys: list[tuple[float, Key]] = field(default_factory=list)
    notes: list[Written] = field(default_factory=list)
    verses: dict[str, list[tuple[float, Lyric]]] = field(default_factory=dict)
    chords: list[tuple[float, Chord | None]] = field(default_factory=list)
    tempos: list[tuple[float, float]] = field(default_factory=list)
    velocities: list[tuple[float, int]] = field(default_factory=list)
    marks: list[tuple[float, str]] = field(default_factory=list)


class PartReader:
    """Reads a part's measures in written order, keeping what one measure leaves in force for the next."""

    def __init__(self, description: Element) -> None:
        sounds = description.findall("midi-instrument")
        self.drum_keys = {s.get("id"): int(number(key)) - 1 for s in sounds if (key := s.findtext("midi-unpitched"))}
        self.on_drum_channel = any(words(sound.findtext("midi-channel")) == "10" for sound in sounds)
        self.ticks = float(QUARTER)  # in one of the score's divisions
        self.metre: tuple[int, int] | None = None
        self.written_key: Key | None = None
        self.transposition = 0
        self.key_shift = 0  # fifths from the written key to the sounding one

    def read(self, element: Element) -> WrittenMeasure:
        measure = WrittenMeasure()
        self._state_key(measure, 0)
        now = struck = 0.0
        for child in element:
            length = max(number(child.findtext("duration")), 0) * self.ticks
            if child.tag == "note" and child.find("grace") is None:
                if child.find("chord") is None:
                    struck, now = now, now + length
                self._note(child, measure, struck, length)
            elif child.tag in ("backup", "forward"):
                now = max(now - length, 0) if child.tag == "backup" else now + length
            elif child.tag == "attributes":
                self._attributes(child)
                self._state_key(measure, now)
            elif child.tag == "harmony" and child.find("root") is not None:
                offset = number(child.findtext("offset")) * self.ticks
                measure.chords.append((max(now + offset, 0), read_chord(child, self.transposition)))
            elif child.tag in ("direction", "sound"):
                _direction(child, measure, now)
            measure.length = max(measure.length, now)
        measure.metre = self.metre
        return measure

    def _state_key(self, measure: WrittenMeasure, now: float) -> None:
        if self.written_key:
            fifths = self.written_key.fifths + self.key_shift
            sounding = self.written_key._replace(fifths=fifths if abs(fifths) <= 7 else (fifths + 6) % 12 - 6)
            measure.keys = [*(key for key in measure.keys if key[0] != now), (now, sounding)]

    def _attributes(self, element: Element) -> None:
        if (divisions := element.findtext("divisions")) is not None:
            if number(divisions) < 1e-3:
                raise ArrangeError(f"the score divides a quarter note into {words(divisions)[:20]!r} parts")
            self.ticks = QUARTER / number(divisions)
        if (time := element.find("time")) is not None:
            self.metre = _metre(time) or self.metre
        if (fifths := element.findtext("key/fifths")) is not None:
            self.written_key = Key(0, round(number(fifths)), words(element.findtext("key/mode")) == "minor")
        if (transpose := element.find("transpose")) is not None:
            chromatic = round(number(transpose.findtext("chromatic")))
            self.transposition = chromatic + 12 * round(number(transpose.findtext("octave-change")))
            self.key_shift = (7 * chromatic + 6) % 12 - 6

    def _note(self, element: Element, measure: WrittenMeasure, start: float, length: float) -> None:
        pitched, unpitched = element.find("pitch"), element.find("unpitched")
        head = words(element.findtext("notehead"))
        if not length or element.find("cue") is not None or head == "slash":
            return
        if pitched is not None:
            pitch = semitone(pitched) + 12 * round(number(pitched.findtext("octave"), 4) + 1) + self.transposition
        elif unpitched is not None:
            pitch = self._drum(element, unpitched, head)
        else:
            return
        ties = {tie.get("type") for tie in (*element.iterfind("tie"), *element.iterfind("notations/tied"))}
        if 0 <= pitch < 128:
            drum = pitched is None or (self.on_drum_channel and bool(self.drum_keys))
            velocity = _velocity(element.get("dynamics"))
            measure.notes.append(Written(start, length, pitch, drum, velocity, "start" in ties, "stop" in ties))
        for k, lyric in enumerate(element.iterfind("lyric")):
            if text := words(" ".join(each.text or "" for each in lyric.iterfind("text"))):
                continues = any(words(each.text) in ("begin", "middle") for each in lyric.findall("syllabic")[-1:])
                measure.verses.setdefault(lyric.get("number", str(k + 1)), []).append(
                    (start, Lyric(0, text, continues))
                )

    def _drum(self, note: Element, unpitched: Element, head: str) -> int:
        named = next((each.get("id") for each in note.iterfind("instrument")), None)
        if named in self.drum_keys or len(self.drum_keys) == 1:
            return self.drum_keys.get(named, next(iter(self.drum_keys.values())))
        if unpitched.find("display-step") is None:
            return _SNARE
        place = semitone(unpitched, "display-") + 12 * round(number(unpitched.findtext("display-octave"), 4) + 1)
        return (_CROSSED if "x" in head else _DRUM_STAFF).get(place, _SNARE)


def _metre(time: Element) -> tuple[int, int] | None:
    """A compound signature, such as 3+2/8 or 2/4 and 3/8, counts as its sum."""
    beats = [sum(map(int, re.findall("[0-9]{1,3}", each.text or ""))) for each in time.iterfind("beats")]
    units = [round(number(each.text)) for each in time.iterfind("beat-type")]
    if not beats or not units or not all(unit in (1, 2, 4, 8, 16, 32, 64) for unit in units):
        return None
    numerator = sum(count * max(units) // unit for count, unit in zip(beats, units))
    return (numerator, max(units)) if 0 < numerator < 256 else None


def _velocity(percent: str | None) -> int:
    return min(max(round(number(percent) * _FORTE / 100), 0), 127)


def _direction(element: Element, measure: WrittenMeasure, now: float) -> None:
    sound = {name: value for each in element.iter("sound") for name, value in each.items()}
    if (bpm := number(sound.get("tempo")) or _metronome(element)) >= 1:
        measure.tempos.append((now, bpm))
    printed = [_VELOCITIES.get(mark.tag, 0) for mark in element.iterfind("direction-type/dynamics/*")]
    if velocity := _velocity(sound.get("dynamics")) or max(printed, default=0):
        # An accent such as sfz is for one note; it sets no level.
        measure.velocities += [(now, velocity)] if all(printed) else []
    measure.marks += [(now, words(mark.text)) for mark in element.iter("rehearsal") if words(mark.text)]


def _metronome(direction: Element) -> float:
    mark = direction.find("direction-type/metronome")
    rate = None if mark is None else re.search(r"[0-9]{1,4}(\.[0-9]+)?", mark.findtext("per-minute", ""))
    if mark is None or rate is None:
        return 0
    dots = 2 - 0.5 ** len(mark.findall("beat-unit-dot"))
    return float(rate[0]) * _QUARTERS.get(words(mark.findtext("beat-unit")), 1) * dots
