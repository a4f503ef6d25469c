"""The semitones by which a file has the synthesizer transpose its notes: all of them, or one channel's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from arrange_cli.files.midi import sysex
from arrange_cli.files.midi.events import Chunk, is_attack, select, tick_of
from arrange_cli.files.midi.raw_tracks import TUNING, Changes, RawTrack, RawTracks, split, value_at
from arrange_cli.files.midi.sounds import assign_programs
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.timeline import Lane

_WIDEST = 24  # semitones; synthesizers ignore more


def shift_at(shifts: Iterable[Changes], ticks: np.ndarray) -> np.ndarray:
    """The sum of several transpositions."""
    values = [value_at(changes, ticks, 0) for changes in shifts]
    return sum((np.where(np.abs(value) <= _WIDEST, value, 0) for value in values), np.zeros(len(ticks), int))


def master_shift(chunks: Iterable[Chunk]) -> Changes:
    messages = select(chunks, "sysex")
    shifts = ((tick, sysex.master_tuning(message)) for tick, message in messages)
    return _until_reset([(tick, semitones) for tick, semitones in shifts if semitones is not None], messages)


def _key_shifts(raw: RawTracks) -> dict[Lane, Changes]:
    """Those that GS and XG give to one channel."""
    found: dict[Lane, Changes] = defaultdict(list)
    for port, chunk in zip(raw.ports, raw.others):
        for tick, message in select([chunk], "sysex"):
            if shift := sysex.key_shift(message):
                found[port, shift[0]].append((tick, shift[1]))
    messages = select(raw.others, "sysex")
    return {lane: _until_reset(changes, messages) for lane, changes in found.items()}


def _until_reset(changes: Changes, messages: Chunk) -> Changes:
    resets = [(tick, 0) for tick, message in messages if changes and sysex.reset_standard(message)]
    return sorted(resets + changes, key=tick_of)


def apply_tuning(raw: RawTracks) -> Changes:
    """Move the notes to the pitch that is heard. Returns the shift that all the instruments share: the key's."""
    master, key_shifts = master_shift(raw.others), _key_shifts(raw)
    pitched = [track for track in raw.sounding if track.program != DRUMS]
    shifts = [[master, key_shifts.get(track.source.lane, []), raw.changes(track, TUNING)] for track in pitched]
    if not any(map(any, shifts)):
        return []
    for track, own in zip(pitched, shifts):
        track.notes[:, 2] = np.clip(track.notes[:, 2] + shift_at(own, track.notes[:, 0]), 0, 127)
    return _shared(pitched, shifts)


def retuned(chunks: list[Chunk], resolution: int) -> list[Chunk]:
    """The chunks with their notes moved as their system-exclusive messages say, for a player that passes over those."""
    if all(sysex.master_tuning(m) is None and not sysex.key_shift(m) for _, m in select(chunks, "sysex")):
        return chunks
    raw = split(chunks, resolution)
    assign_programs(raw)
    master, key_shifts = master_shift(raw.others), _key_shifts(raw)
    moved = {}
    for track in (track for track in raw.sounding if track.program != DRUMS):
        notes = select([track.source.events], "note_on", "note_off")
        shifts = shift_at([master, key_shifts.get(track.source.lane, [])], np.array([tick for tick, _ in notes]))
        struck: dict[int, int] = {}
        for (_, message), by in zip(notes, shifts.tolist()):
            if is_attack(message):
                struck[message.note] = min(max(message.note + by, 0), 127)
            moved[id(message)] = message.copy(note=struck.get(message.note, message.note))
    return [[(tick, moved.get(id(message), message)) for tick, message in chunk] for chunk in chunks]


def _shared(tracks: list[RawTrack], shifts: list[list[Changes]]) -> Changes:
    """Octaves apart. Each track is asked at its next note, since channels are set up one after another."""
    first_note = min(track.notes[0, 0] for track in tracks)
    ticks = np.unique([0, *(tick for own in shifts for changes in own for tick, _ in changes if tick > first_note)])
    low, high = np.full(len(ticks), 12), np.full(len(ticks), -1)
    for track, own in zip(tracks, shifts):
        attacks = track.notes[:, 0]
        playing = np.flatnonzero(ticks <= attacks[-1])
        heard = shift_at(own, attacks[np.searchsorted(attacks, ticks[playing])]) % 12
        low[playing], high[playing] = np.minimum(low[playing], heard), np.maximum(high[playing], heard)
    return list(zip(ticks[low == high].tolist(), low[low == high].tolist()))
