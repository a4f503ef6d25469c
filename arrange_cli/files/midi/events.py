"""A MIDI file as chunks of mido's events at absolute ticks, and back."""

from __future__ import annotations

import io
from collections.abc import Iterable
from itertools import accumulate
from operator import itemgetter
from typing import Any

import mido
import numpy as np

from arrange_cli.errors import ArrangeError
from arrange_cli.files.limits import MOST_MIDI_BYTES, check_size
from arrange_cli.files.midi.repair import repair
from arrange_cli.files.midi.text import printable
from arrange_cli.music.timeline import MidiEvent, follow

DEFAULT_TEMPO = 500_000  # microseconds a quarter
SMPTE_RESOLUTION = 960
COARSEST = 24  # file ticks a quarter; below it, neighbouring grid ticks could not be told apart
LONGEST_DELTA = 2**28 - 1

Chunk = list[MidiEvent]
tick_of = itemgetter(0)


def load(data: bytes, warnings: list[str]) -> tuple[int, list[Chunk]]:
    """The ticks a quarter, and the file's tracks on one time line that counts in them."""
    check_size(len(data), MOST_MIDI_BYTES, "the MIDI file")
    file = mido.MidiFile(file=io.BytesIO(repair(data, warnings)), clip=True)
    chunks: list[Chunk] = []
    start = 0
    for track in file.tracks:
        ticks = list(accumulate((message.time for message in track), initial=start))
        chunks.append([(t, m) for t, m in zip(ticks[1:], track) if m.type != "sequencer_specific" or m.data])
        if file.type == 2:  # its tracks are played one after another
            start = ticks[-1]
    division = file.ticks_per_beat
    if division == 0 or (division < 0 and division & 0xFF == 0):
        raise ArrangeError("the file is damaged: its header gives no ticks a quarter")
    if division < 0:
        return SMPTE_RESOLUTION, _from_smpte(chunks, division)
    if division < COARSEST:
        return division * COARSEST, [[(tick * COARSEST, message) for tick, message in chunk] for chunk in chunks]
    return division, chunks


def _from_smpte(chunks: list[Chunk], division: int) -> list[Chunk]:
    """Ticks that count frames become ticks that count quarters, by the file's tempo events."""
    frames = -(division >> 8)
    a_second = (29.97 if frames == 29 else frames) * (division & 0xFF)
    changes, tempos = tempo_map(chunks)
    quarters = np.r_[0, np.cumsum(np.diff(changes) / a_second * 1e6 / tempos)]
    moved = [np.rint(follow([tick for tick, _ in chunk], changes, quarters) * SMPTE_RESOLUTION) for chunk in chunks]
    return [[(int(tick), message) for tick, (_, message) in zip(ticks, chunk)] for ticks, chunk in zip(moved, chunks)]


def select(chunks: Iterable[Chunk], *kinds: str) -> list[MidiEvent]:
    """The events of those types from all the chunks, in time order."""
    return sorted((event for chunk in chunks for event in chunk if event[1].type in kinds), key=tick_of)


def tempo_map(chunks: Iterable[Chunk]) -> tuple[np.ndarray, np.ndarray]:
    """Rising ticks from 0, and the microseconds a quarter between them. The last tempo holds on past the last tick."""
    tempos = {0: DEFAULT_TEMPO} | {tick: message.tempo for tick, message in select(chunks, "set_tempo")}
    return np.array([*tempos, max(tempos) + 1000], float), np.array(list(tempos.values()), float)


def is_attack(message: Any) -> bool:
    return message.type == "note_on" and message.velocity > 0


def ports(chunks: list[Chunk]) -> list[int]:
    """Each chunk's port. One that states none is on port 0, unless all the notes are elsewhere."""
    stated = [next((m.port for _, m in chunk if m.type == "midi_port"), None) for chunk in chunks]
    sounding = [port or 0 for port, chunk in zip(stated, chunks) if any(is_attack(m) for _, m in chunk)]
    return [min(sounding, default=0) if port is None else port for port in stated]


def shown(raw: bytes) -> str:
    """UTF-8, as text that is safe to print and to put in XML."""
    return printable(raw.decode(errors="replace"))


def dump(resolution: int, chunks: Iterable[Chunk]) -> bytes:
    """A format 1 file. Each chunk's events are put in time order; those at one tick keep theirs."""
    file = mido.MidiFile(type=1, ticks_per_beat=resolution)
    for chunk in chunks:
        track = file.add_track()
        now = 0
        for tick, message in sorted(chunk, key=tick_of):
            timed = object.__new__(type(message))  # mido's `copy` checks every field again, at five times the cost
            vars(timed).update(vars(message), time=min(tick - now, LONGEST_DELTA))
            track.append(timed)
            now = tick
    written = io.BytesIO()
    file.save(file=written)
    return written.getvalue()
