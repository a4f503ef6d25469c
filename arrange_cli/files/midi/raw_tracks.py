"""Splitting a file's chunks into tracks, one for each channel of a chunk, and pairing their notes."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from arrange_cli.files.limits import check_tracks
from arrange_cli.files.midi.events import Chunk, is_attack, ports, tick_of
from arrange_cli.files.midi.text import decoded, encoding_of, printable
from arrange_cli.music.timeline import Lane, MidiEvent, TrackEvents

BANK, VOLUME, PAN, EXPRESSION, PEDAL, RESET_CONTROLLERS = 0, 7, 10, 11, 64, 121
PROGRAM, TUNING = -1, -2  # program changes and coarse tuning, in semitones, are filed among the controllers
_DATA_ENTRY, _PARAMETER_NUMBERS = 6, (98, 99, 100, 101)
_COARSE_TUNING = {101: 0, 100: 2}
_ALL_NOTES_OFF = (120, 123)
_ON_RESET = {EXPRESSION: 127, PEDAL: 0}

Changes = list[tuple[int, int]]  # (tick, value)


@dataclass
class RawTrack:
    source: TrackEvents
    name: str
    notes: np.ndarray  # rows of start tick, end tick, pitch and velocity, in order of attack
    controls: dict[int, Changes]  # those in its own chunk
    program: int = 0


@dataclass
class RawTracks:
    sounding: list[RawTrack]
    silent: list[RawTrack]  # channels of a chunk with controllers or programs and no notes
    others: list[Chunk]  # each chunk's meta and system-exclusive events, with their text decoded
    ports: list[int]
    encoding: str

    def __post_init__(self) -> None:
        self.lanes: dict[Lane, list[RawTrack]] = defaultdict(list)
        for track in self.sounding + self.silent:
            self.lanes[track.source.lane].append(track)

    def changes(self, track: RawTrack, control: int, *, shared: bool = True) -> Changes:
        """A controller as it reaches a track: from its own chunk and set-up chunks, else from others on its channel."""
        mates = self.lanes[track.source.lane]
        own = [mate for mate in mates if mate is track or not len(mate.notes)]
        heard = mates if shared and control not in track.controls else own
        heard = sorted(heard, key=lambda mate: mate is track)  # at one tick, its own has the last word
        return sorted((change for mate in heard for change in mate.controls.get(control, ())), key=tick_of)


def value_at(changes: Changes, ticks: np.ndarray, default: int) -> np.ndarray:
    times, values = np.array([(-1, default), *changes]).T
    return values[np.searchsorted(times, ticks, "right") - 1]


def held_spans(changes: Changes, end: int) -> list[tuple[int, int]]:
    """When a pedal is down. One that is never lifted is lifted at `end`."""
    spans, down = [], None
    for tick, value in changes:
        if value >= 64 and down is None:
            down = tick
        elif value < 64 and down is not None:
            spans.append((down, tick))
            down = None
    return spans if down is None else [*spans, (down, max(down, end))]


def split(chunks: list[Chunk], resolution: int, encoding: str | None = None) -> RawTracks:
    found, chunk_ports = [], ports(chunks)
    by_channel = [_by_channel(chunk) for chunk in chunks]
    others = [channels.pop(-1, []) for channels in by_channel]
    encoding = encoding or encoding_of(others)
    others = [[(tick, decoded(message, encoding)) for tick, message in chunk] for chunk in others]
    for index, (channels, port) in enumerate(zip(by_channel, chunk_ports)):
        playing = sum(any(is_attack(m) for _, m in events) for events in channels.values())
        name = "" if index == 0 and playing > 1 else chunk_name(others[index])  # else it is the song's name
        for channel, events in sorted(channels.items()):
            notes, controls = _pair(events, resolution // 8)
            found.append(RawTrack(TrackEvents(index, (port, channel), events), name, notes, controls))
    sounding = [track for track in found if len(track.notes)]
    check_tracks(len(sounding))
    last_attack = max((track.notes[-1, 0] for track in sounding), default=0)
    music_ends = max((track.notes[:, 1].max() for track in sounding), default=0)
    for track in sounding:
        start, end = track.notes[:, 0], track.notes[:, 1]
        track_ends = min(chunks[track.source.chunk][-1][0], max(music_ends, last_attack + 4 * resolution))
        end[:] = np.where(end < 0, np.maximum(start, track_ends), end)
    return RawTracks(sounding, [track for track in found if not len(track.notes)], others, chunk_ports, encoding)


def _by_channel(chunk: Chunk) -> dict[int, Chunk]:
    """Meta and system-exclusive events are under -1."""
    channels: dict[int, Chunk] = defaultdict(list)
    for event in chunk:
        channels[-1 if event[1].is_meta else getattr(event[1], "channel", -1)].append(event)
    return channels


def chunk_name(chunk: Chunk) -> str:
    names = (printable(m.name) for kind in ("track_name", "instrument_name") for _, m in chunk if m.type == kind)
    return next(filter(None, names), "")


def _pair(events: list[MidiEvent], moment: int) -> tuple[np.ndarray, dict[int, Changes]]:
    """The notes and the controllers. A note that is never released ends at tick -1.

    A key struck again ends its earlier note, whose release may come late or be lost. A late one must not end the new
    note, so a note takes the last release owed to its pitch, unless releases are missing and it had one in good time.
    """
    lost = [0] * 128  # attacks less releases, by pitch
    for _, message in events:
        if message.type in ("note_on", "note_off"):
            lost[message.note] += 1 if message.type == "note_on" and message.velocity else -1
    notes: list[list[int]] = []
    latest: dict[int, list[int]] = {}
    owed = [0] * 128
    chosen: dict[int, int] = {}  # the parameter that a data entry sets
    controls: dict[int, Changes] = defaultdict(list)
    for tick, message in events:
        kind = message.type
        if kind == "note_on" and message.velocity:
            pitch = message.note
            if owed[pitch]:
                earlier = latest[pitch]
                if lost[pitch] > 0 and earlier[1] > earlier[0] + moment:
                    lost[pitch] -= owed[pitch]
                    owed[pitch] = 0
                else:
                    earlier[1] = tick
            owed[pitch] += 1
            latest[pitch] = [tick, -1, pitch, message.velocity]
            notes.append(latest[pitch])
        elif kind in ("note_on", "note_off"):
            if owed[message.note]:
                owed[message.note] -= 1
                latest[message.note][1] = tick
        elif kind == "program_change":
            controls[PROGRAM].append((tick, message.program))
        elif kind == "control_change":
            controls[message.control].append((tick, message.value))
            if message.control in _PARAMETER_NUMBERS:
                chosen = {k: v for k, v in chosen.items() if k // 2 == message.control // 2}
                chosen[message.control] = message.value
            elif message.control == _DATA_ENTRY and chosen == _COARSE_TUNING:
                controls[TUNING].append((tick, message.value - 64))
            elif message.control == RESET_CONTROLLERS:
                for control in _ON_RESET.keys() & controls.keys():
                    controls[control].append((tick, _ON_RESET[control]))
            elif message.control in _ALL_NOTES_OFF:
                for note in latest.values():
                    if note[1] < 0 and note[0] < tick:
                        note[1], owed[note[2]] = tick, 0
    return np.array(notes, np.int64).reshape(-1, 4), dict(controls)
