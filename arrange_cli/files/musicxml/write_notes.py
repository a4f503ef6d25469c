"""Notes, chords and rests with all that they carry, as MusicXML."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from arrange_cli.files.musicxml.write_elements import add, add_record
from arrange_cli.files.notation.kit import OPEN_HI_HAT, place_drums
from arrange_cli.files.notation.layout import printable
from arrange_cli.files.notation.markings import syllables
from arrange_cli.files.notation.performers import Performer
from arrange_cli.files.notation.spelling import Pitch
from arrange_cli.files.notation.staff import Head, Stem

_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
# The element for each mark. Of tied notes, the first shows how a note begins and the last how it ends.
_ATTACKS = {"tenuto": "tenuto", "accent": "accent", "marcato": "strong-accent"}
_RELEASES = {"staccato": "staccato", "staccatissimo": "staccatissimo", "breath": "breath-mark"}
_ORNAMENTS = {"trill": "trill-mark", "mordent": "mordent", "inverted-mordent": "inverted-mordent", "turn": "turn"}
_TREMOLO_BEAMS = 3  # strokes and flags together


def _add_pitch(note: Element, pitch: Pitch) -> None:
    add_record(note, "pitch", step=pitch.step, alter=pitch.alter or None, octave=pitch.octave)


def _add_marks(notations: Element, stem: Stem) -> None:
    """What a chord's notes share stands on the first of them."""
    sounding = {mark for head in stem.heads for mark in head.note.marks}
    begun = {mark for head in stem.heads if not head.tied_in for mark in head.note.marks}
    ended = {mark for head in stem.heads if not head.tied_on for mark in head.note.marks}
    articulations, ornaments = Element("articulations"), Element("ornaments")
    for group, tags, marks in (
        (articulations, _RELEASES, ended),
        (articulations, _ATTACKS, begun),
        (ornaments, _ORNAMENTS, begun),
    ):
        group.extend(Element(tag) for mark, tag in tags.items() if mark in marks)
    if ("trill" in begun) != ("trill" in ended):
        add(ornaments, "wavy-line", type="start" if "trill" in begun else "stop")
    if "tremolo" in sounding:
        add(ornaments, "tremolo", max(_TREMOLO_BEAMS - stem.value.flags, 1), type="single")
    notations.extend(group for group in (articulations, ornaments) if len(group))


class NoteWriter:
    """For one player, whose part has that id."""

    def __init__(self, player: Performer, name: str) -> None:
        self.name = name
        self.words = syllables(player)
        self.drums = place_drums(player.notes) if player.drums else {}

    def write(self, bar: Element, stem: Stem, duration: int, voice: int, staff: int) -> None:
        self._graces(bar, stem, voice, staff)
        for head in stem.heads or (None,):
            self._note(bar, stem, head, duration, voice, staff)

    def _graces(self, bar: Element, stem: Stem, voice: int, staff: int) -> None:
        """One is a slashed eighth, and several are beamed sixteenths."""
        several = len(stem.graces) > 1
        for order, chord in enumerate(stem.graces, 1):
            for head in chord:
                assert head.pitch
                note = add(bar, "note")
                add(note, "grace", slash="no" if several else "yes")
                if head is not chord[0]:
                    add(note, "chord")
                _add_pitch(note, head.pitch)
                add(note, "voice", voice)
                add(note, "type", "16th" if several else "eighth")
                if head.accidental:
                    add(note, "accidental", _ACCIDENTALS[head.pitch.alter])
                add(note, "stem", stem.direction or "up")
                add(note, "staff", staff)
                beam = "begin" if order == 1 else "end" if order == len(stem.graces) else "continue"
                for level in (1, 2) if several and head is chord[0] else ():
                    add(note, "beam", beam, number=level)

    def _note(self, bar: Element, stem: Stem, head: Head | None, duration: int, voice: int, staff: int) -> None:
        value = stem.value
        note = add(bar, "note", print_object="no") if stem.hidden else add(bar, "note")
        first = head is None or head is stem.heads[0]
        drum = self.drums.get(head.note.pitch) if head else None
        ties = [kind for kind, tied in (("stop", head.tied_in), ("start", head.tied_on)) if tied] if head else []
        if not first:
            add(note, "chord")
        if drum:
            add_record(note, "unpitched", display_step=drum.step, display_octave=drum.octave)
        elif head and head.pitch:
            _add_pitch(note, head.pitch)
        else:
            add(note, "rest")
        add(note, "duration", duration)
        for kind in ties:
            add(note, "tie", type=kind)
        if head and drum:
            add(note, "instrument", id=f"{self.name}-I{head.note.pitch + 1}")
        add(note, "voice", voice)
        add(note, "type", value.name)
        if value.dotted:
            add(note, "dot")
        if head and head.pitch and head.accidental:
            add(note, "accidental", _ACCIDENTALS[head.pitch.alter])
        if tuplet := value.tuplet:
            ratio = add_record(note, "time-modification", actual_notes=tuplet.actual, normal_notes=tuplet.normal)
            if tuplet.name != value.name:
                add(ratio, "normal-type", tuplet.name)
        if head and stem.direction:
            add(note, "stem", stem.direction)
        if drum and drum.head != "normal":
            add(note, "notehead", drum.head)
        add(note, "staff", staff)
        for level, beam in enumerate(stem.beams if first else (), 1):
            add(note, "beam", beam, number=level)
        notations = Element("notations")
        for kind in ties:
            add(notations, "tied", type=kind)
        if first:
            self._of_stem(notations, stem)
        if head and not head.tied_in:
            self._of_head(notations, head)
        if len(stem.heads) > 1 and any("arpeggio" in each.note.marks and not each.tied_in for each in stem.heads):
            add(notations, "arpeggiate")
        if len(notations):
            note.append(notations)
        if head and not head.tied_in and staff == 1 and (syllable := self.words.pop(stem.onset, None)):
            add_record(note, "lyric", syllabic=syllable.place, text=printable(syllable.text)).set("number", "1")

    def _of_stem(self, notations: Element, stem: Stem) -> None:
        for kind, number in stem.slurs:
            add(notations, "slur", type=kind, number=number)
        if stem.bracket:
            add(notations, "tuplet", type=stem.bracket)
        if any(head.note.marks for head in stem.heads):
            _add_marks(notations, stem)
        if stem.fermata:
            add(notations, "fermata", type="inverted" if stem.direction == "down" else "upright")

    def _of_head(self, notations: Element, head: Head) -> None:
        note = head.note
        if self.drums and note.pitch == OPEN_HI_HAT:
            add(add(notations, "technical"), "open-string")
        if note.string is not None or note.fret is not None:
            add_record(notations, "technical", string=note.string, fret=note.fret)
