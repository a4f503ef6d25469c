"""What holds for all parts at a place on the page: the tempo, the feel and the key."""

from __future__ import annotations

from operator import attrgetter, itemgetter

from arrange_cli.files.musicxml.lengths import full_length
from arrange_cli.files.musicxml.swing import swing
from arrange_cli.files.musicxml.tempo_words import customary_bpm
from arrange_cli.files.musicxml.written import Pick, Value, WrittenPart
from arrange_cli.music.metre import Metre
from arrange_cli.music.song import FeelName, Key, Time

_OPENING = 2  # measures: a pickup and the first bar


def _carried(parts: list[WrittenPart], pick: Pick[Value], value: Value) -> list[list[tuple[Time, Value]]]:
    """Start each measure with what is in force there on the page, so that a jump returns to it.

    All parts' changes are left with the first part.
    """
    carried = []
    for column in zip(*parts):
        changes = [(0, value), *sorted((each for m in reversed(column) for each in pick(m)), key=itemgetter(0))]
        for measure in column:
            pick(measure).clear()
        pick(column[0]).extend(changes)
        carried.append(changes)
        value = changes[-1][1]
    return carried


def carry_tempos(parts: list[WrittenPart], metres: list[Metre]) -> list[str]:
    """Returns a warning if the tempo had to be assumed."""
    columns = list(zip(*parts))
    warnings: list[str] = []
    if not any(measure.tempos for column in columns for measure in column):
        for k, (column, metre) in enumerate(zip(columns, metres)):
            for start, said in (each for measure in column for each in measure.tempo_words):
                # Later words count only after an opening tempo, and only as headings, which have a capital.
                if (k < _OPENING or (warnings and said[0].isupper())) and (bpm := customary_bpm(said, metre)):
                    column[0].tempos.append((start, bpm))
                    warnings.append(f"the score states no tempo; assuming {bpm} bpm for {said!r}")
    stated = (sorted(tempo for measure in column for tempo in measure.tempos) for column in columns)
    if (opening := next((tempos[0][1] for tempos in stated if tempos), None)) is None:
        return ["the score states no tempo; assuming 120 bpm"]
    _carried(parts, attrgetter("tempos"), opening)
    return warnings[:1]


def carry_feels(parts: list[WrittenPart], metres: list[Metre], lengths: list[Time]) -> None:
    if not any(measure.feels for part in parts for measure in part):
        return
    unmarked: FeelName = "straight"
    carried = _carried(parts, attrgetter("feels"), unmarked)
    for k, (column, feels, metre) in enumerate(zip(zip(*parts), carried, metres)):
        is_upbeat = k == 0 or lengths[k - 1] < full_length(metres[k - 1])
        swing(column, feels, metre, max(full_length(metre) - lengths[k], 0) if is_upbeat else 0)
        if metre.compound:
            column[0].feels = [(0, "compound")]


def agree_on_keys(parts: list[WrittenPart]) -> WrittenPart:
    """The part whose key signatures are the song's. One that is written in the enharmonic key is spelled as it is."""
    pitched = [part for part in parts if any(n.sound == "pitched" for measure in part for n in measure.notes)]
    signed = [part for part in pitched if any(measure.keys for measure in part)] or pitched or parts
    keyed = next((part for part in signed if not any(measure.transposes for measure in part)), signed[0])
    for k, reference in enumerate(keyed):
        stated = [[key.fifths for _, key in part[k].keys[:1]] for part in parts]
        reference.keys = [(start, _signable(key)) for start, key in reference.keys]
        for part, fifths in zip(parts, stated):
            if fifths and reference.keys and abs(shift := reference.keys[0][1].fifths - fifths[0]) == 12:
                for note in part[k].notes:
                    note.spelling = None if note.spelling is None else note.spelling + shift
    return keyed


def _signable(key: Key) -> Key:
    return key if abs(key.fifths) <= 7 else key._replace(fifths=(key.fifths + 6) % 12 - 6)
