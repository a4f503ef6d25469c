"""What stands above and below the staff, as MusicXML. Offsets are in divisions from where the element stands."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from arrange_cli.files.musicxml.write_elements import add, add_record
from arrange_cli.files.notation.layout import printable
from arrange_cli.files.notation.markings import Marking
from arrange_cli.files.notation.measures import Measure
from arrange_cli.music.chord_names import Symbol
from arrange_cli.music.dynamics import DYNAMICS
from arrange_cli.music.note_names import letter


def add_tempo_and_mark(bar: Element, measure: Measure) -> None:
    if measure.mark:
        kind = add(add(bar, "direction", placement="above"), "direction-type")
        add(kind, "rehearsal", printable(measure.mark), halign="left")
    heading = measure.tempo_words.get(measure.start)
    if measure.bpm is not None:
        direction = add(bar, "direction", placement="above")
        if heading:
            add(add(direction, "direction-type"), "words", f"{printable(heading)} ", font_weight="bold")
        metronome = add_record(add(direction, "direction-type"), "metronome", beat_unit="quarter")
        if measure.metre.compound:
            add(metronome, "beat-unit-dot")
        add(metronome, "per-minute", max(round(measure.bpm / (1.5 if measure.metre.compound else 1)), 1))
        add(direction, "sound", tempo=f"{measure.bpm:g}")
    elif heading:
        _add_tempo_words(add(add(bar, "direction", placement="above"), "direction-type"), heading)


def _add_tempo_words(kind: Element, text: str) -> None:
    """A new tempo, which has a capital, is bold. A rit. is italic."""
    style = {"font_style": "italic"} if text[0].islower() else {"font_style": "normal", "font_weight": "bold"}
    add(kind, "words", printable(text), **style)


def add_harmony(bar: Element, symbol: Symbol, offset: int, staff: int) -> None:
    harmony = add(bar, "harmony")
    step, alter = letter(symbol.root)
    add_record(harmony, "root", root_step=step, root_alter=alter or None)
    add(harmony, "kind", symbol.kind, text=symbol.suffix)
    if (symbol.bass - symbol.root) % 12:
        step, alter = letter(symbol.bass)
        add_record(harmony, "bass", bass_step=step, bass_alter=alter or None)
    for number, alter, change in symbol.degrees:
        degree = add_record(harmony, "degree", degree_value=number, degree_alter=alter, degree_type=change)
        degree.set("print-object", "no")  # the kind's text has it
    _place(harmony, offset, staff)


def add_marking(bar: Element, marking: Marking, offset: int, staff: int, *, sung: bool) -> None:
    """The room under a sung staff belongs to its words."""
    above = marking.kind in ("words", "tempo") or (sung and marking.kind != "pedal")
    direction = add(bar, "direction", placement="above" if above else "below")
    kind = add(direction, "direction-type")
    if marking.kind == "dynamic":
        add(add(kind, "dynamics"), marking.text)
    elif marking.kind == "hairpin":
        add(kind, "wedge", type=marking.text)
    elif marking.kind == "pedal":
        add(kind, "pedal", type=marking.text, line="yes")
    elif marking.kind == "tempo":
        _add_tempo_words(kind, marking.text)
    else:
        add(kind, "words", marking.text)
    _place(direction, offset, staff)
    if marking.kind == "dynamic":
        add(direction, "sound", dynamics=round(DYNAMICS[marking.text] / 0.9))  # per cent of a velocity of 90


def _place(element: Element, offset: int, staff: int) -> None:
    if offset:
        add(element, "offset", offset, sound="yes")
    add(element, "staff", staff)
