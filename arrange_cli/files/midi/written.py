"""A part's notes as key strokes at a file's ticks, and back.

Strokes cannot say that they are a trill or a staccato, nor just where a quintuplet lies. So each such note is also
recorded in an event that players pass over. A record counts only while the file has its strokes unchanged.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import floor
from typing import Any, get_args

import mido
import numpy as np

from arrange_cli.files.midi.events import Chunk, select
from arrange_cli.files.midi.performing import perform
from arrange_cli.music.song import Note, NoteMark, Piece, exact, without_overlaps
from arrange_cli.music.timeline import Timeline

_TAG = "\x7dnote "  # 0x7d is the manufacturer number that is free for all
_RECORD = re.compile(
    _TAG
    + r"(?P<offset>{time}) (?P<duration>{time}) (?P<pitch>\d\d?\d?) (?P<velocity>\d\d?\d?);(?P<marks>[a-z -]*);"
    r"(?P<graces>(?:{int})*);(?P<strokes>(?:(?:{int}){{4}})+)".format(
        time=r"\d{1,9}(?:/[1-9]\d{0,8})?", int=r"-?\d{1,9} "
    )
)
_ON_TICK = 0.1


def strokes_of(notes: Sequence[Note], piece: Piece, line: Timeline, *, drums: bool) -> tuple[np.ndarray, Chunk]:
    """Rows of start tick, end tick, pitch and velocity in the notes' order, and the records."""
    performed = perform(notes, piece, drums=drums)
    listed: list[tuple[float | Fraction, ...]] = []
    for k, note in enumerate(notes):
        if k in performed:
            listed += [(*stroke, k) for stroke in performed[k]]
        else:
            listed.append((note.onset, note.onset + (note.duration or 1), note.pitch, note.velocity, k))
    table = np.array(listed, np.float64).reshape(-1, 5)
    rows = table.astype(np.int64)
    rows[:, :2] = line.to_ticks(table[:, :2])
    rows[:, 1], rows[:, 3] = np.maximum(rows[:, 1], rows[:, 0] + 1), np.clip(rows[:, 3], 1, 127)
    between_ticks = (table[:, :2] % 1 > 0).any(1)
    told = {*performed, *rows[between_ticks, 4].tolist()}

    order = np.lexsort((rows[:, 0], rows[:, 2]))  # a key comes up before it goes down again
    earlier, later = order[:-1], order[1:]
    cut = (rows[earlier, 2] == rows[later, 2]) & (rows[earlier, 1] > rows[later, 0])
    rows[earlier[cut], 1] = rows[later[cut], 0]
    told.update(rows[earlier[cut], 4].tolist())
    rows = rows[(rows[:, 1] > rows[:, 0]) & (rows[:, 2] >= 0) & (rows[:, 2] < 128)]

    own: dict[int, list[list[int]]] = defaultdict(list)
    for *stroke, k in rows[np.isin(rows[:, 4], list(told))].tolist():
        own[k].append(stroke)
    ticks = line.to_ticks([floor(notes[k].onset) for k in own]).tolist()
    return rows[:, :4], [(tick, _record(notes[k], own[k], tick)) for tick, k in zip(ticks, own)]


def _record(note: Note, strokes: list[list[int]], tick: int) -> Any:
    graces = "".join(f"{step} " for step in note.graces)
    played = "".join(f"{start - tick} {end - tick} {pitch} {velocity} " for start, end, pitch, velocity in strokes)
    plain = f"{note.onset % 1} {note.duration} {note.pitch} {min(max(note.velocity, 1), 127)}"
    return mido.MetaMessage(
        "sequencer_specific", data=f"{_TAG}{plain};{' '.join(note.marks)};{graces};{played}".encode()
    )


def recorded_notes(strokes: np.ndarray, chunk: Chunk, line: Timeline) -> tuple[list[Note], np.ndarray]:
    """The notes that the chunk's records make of a track's strokes, and the strokes that are left."""
    events = select([chunk], "sequencer_specific")
    index = {tuple(row): k for k, row in enumerate(strokes.tolist())} if events else {}
    notes, left = [], np.ones(len(strokes), bool)
    for (tick, message), whole in zip(events, line.onsets([tick for tick, _ in events])):
        if found := _RECORD.fullmatch(bytes(message.data).decode("latin-1")):
            rows = np.array(found["strokes"].split(), int).reshape(-1, 4) + np.array([tick, tick, 0, 0])
            own = [index.get(tuple(row), -1) for row in rows.tolist()]
            note = _note(found, whole)
            if min(own) >= 0 and note.duration > 0 and max(note.pitch, note.velocity) < 128:
                notes.append(note)
                left[own] = False
    return notes, strokes[left]


def _note(record: re.Match[str], whole: int) -> Note:
    onset, duration = exact(whole + Fraction(record["offset"])), exact(Fraction(record["duration"]))
    marks: Any = tuple(mark for mark in record["marks"].split() if mark in get_args(NoteMark))
    graces = tuple(map(int, record["graces"].split()))
    return Note(onset, int(record["pitch"]), duration, int(record["velocity"]), marks=marks, graces=graces)


def written_notes(strokes: np.ndarray, chunk: Chunk, line: Timeline) -> list[Note]:
    """The inverse of `strokes_of`. Strokes that have been edited since go to the nearest ticks."""
    notes, left = recorded_notes(strokes, chunk, line)
    for (start, end), (pitch, velocity) in zip(line.onsets(left[:, :2]), left[:, 2:].tolist()):
        notes.append(Note(start, pitch, max(end - start, 1), velocity))
    return without_overlaps(notes)


def is_as_written(strokes: np.ndarray, chunk: Chunk, line: Timeline) -> bool:
    times = line.to_grid(recorded_notes(strokes, chunk, line)[1][:, :2])
    return bool((np.abs(times - np.rint(times)) < _ON_TICK).all())
