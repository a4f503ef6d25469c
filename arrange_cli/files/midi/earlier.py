"""Reading an earlier output back onto its source's grid, as the inverse of writing it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi import sounds, tuning, words
from arrange_cli.files.midi.events import Chunk, is_attack, load, select, tempo_map
from arrange_cli.files.midi.plan_record import recorded_plan
from arrange_cli.files.midi.raw_tracks import PAN, PEDAL, PROGRAM, RawTrack, RawTracks, held_spans, split
from arrange_cli.files.midi.sysex import DRUM_CHANNEL
from arrange_cli.files.midi.writer import midi_bytes, timeline_of
from arrange_cli.files.midi.written import written_notes
from arrange_cli.music.instruments import DRUMS, sounded_by
from arrange_cli.music.song import Lyric, Note, Part, Song, Track
from arrange_cli.music.timeline import MidiEvent, Timeline

_LEAST_UNEDITED = 1 / 3  # of a kept track's notes; a new part shares a few with the song by chance
_CONTROLLER = 0xB0  # the least status of a message that is no note


def read_earlier(data: bytes, source: Song, kept: Sequence[Track] = ()) -> list[Track | Part]:
    """`kept` are the source's tracks that it is said to keep, which stand first."""
    line = timeline_of(source)
    resolution, chunks = load(data, [])
    if resolution != line.resolution:  # an editor saved it in its own
        chunks = [[(round(tick * line.resolution / resolution), m) for tick, m in chunk] for chunk in chunks]
    raws = split(chunks, line.resolution, line.encoding)
    if difference := _difference(raws, source, line):
        raise ArrangeError(f"not an arrangement on this song's time line: {difference}")
    sounds.assign_programs(raws)
    tuning.apply_tuning(raws)
    players = sorted([*raws.sounding, *_resting(raws, line)], key=lambda raw: (raw.source.chunk, raw.source.lane))
    attacks = _spelled([e for track in kept if track.events for e in track.events.events if is_attack(e[1])])
    tracks: list[Track | Part] = []
    for k, raw in enumerate(players):
        part = _part(raw, raws, line)
        certain = k < len(kept) and len(attacks & _spelled(raw.source.events)) > _LEAST_UNEDITED * len(raw.notes)
        tracks.append(_copy(raw, part.notes, kept if certain else source.tracks, certain) or _from_score(part, source))
    return tracks


def _difference(raws: RawTracks, source: Song, line: Timeline) -> str:
    expected = load(midi_bytes(replace(source, tracks=[])), [])[1]
    end = int(line.to_ticks(source.bars[-1].end))
    beats = np.arange(line.resolution // 2, end, max(line.resolution, end // 10_000))

    def tempos(chunks: list[Chunk]) -> np.ndarray:
        changes, values = tempo_map(chunks)
        return values[np.searchsorted(changes[:-1], beats, "right") - 1]

    def metres(chunks: list[Chunk]) -> np.ndarray:
        stated = [(0, 4, 4)] + [(t, m.numerator, m.denominator) for t, m in select(chunks, "time_signature")]
        table = np.array(stated)
        return table[np.searchsorted(table[:, 0], beats, "right") - 1, 1:]

    if not np.allclose(tempos(raws.others), tempos(expected), rtol=0.01):
        return "its tempo differs"
    if not np.array_equal(metres(raws.others), metres(expected)):
        return "its metre differs"
    if any(line.to_grid(raw.notes[-1, 0]) >= source.bars[-1].end + 2 * source.bars[-1].length for raw in raws.sounding):
        return "it goes on after the song ends"
    return ""


def _resting(raws: RawTracks, line: Timeline) -> list[RawTrack]:
    """Players without a note: they have a chunk and a channel to themselves, and are no set-up track of the source."""
    inherited = {(raw.name, raw.source.lane) for raw in split(line.chunks, line.resolution, line.encoding).silent}
    in_chunk = Counter(raw.source.chunk for raw in raws.sounding + raws.silent)
    return [
        replace(raw, program=DRUMS if raw.source.lane[1] == DRUM_CHANNEL else raw.controls[PROGRAM][0][1])
        for raw in raws.silent
        if PROGRAM in raw.controls
        and in_chunk[raw.source.chunk] == len(raws.lanes[raw.source.lane]) == 1
        and (raw.name, raw.source.lane) not in inherited
    ]


def _spelled(events: list[MidiEvent]) -> set[tuple[int, ...]]:
    return {(tick, *message.bytes()) for tick, message in events}


def _copy(raw: RawTrack, notes: list[Note], candidates: Sequence[Track], certain: bool) -> Track | None:
    """The source's track, if this one was copied from it. One that has been edited since keeps its edits.

    Names are no guide, as a file with all its channels in one chunk has none for them.
    """
    mine = _spelled(raw.source.events)
    theirs = [(track, events) for track in candidates if (events := track.events) and events.lane == raw.source.lane]
    for track, events in sorted(theirs, key=lambda each: len(mine ^ _spelled(each[1].events))):
        spelled = _spelled(events.events)
        if mine == spelled:
            return track
        attacks = _spelled([event for event in raw.source.events if is_attack(event[1])])
        set_up_afresh = any(tick == 0 and status >= _CONTROLLER for tick, status, *_ in mine - spelled)
        if certain or (2 * len(attacks & spelled) > len(attacks) and not set_up_afresh):
            return replace(track, notes=notes, events=replace(events, events=raw.source.events, edited=True))
    return None


def _from_score(part: Part, source: Song) -> Track | Part:
    """A score's track has no events to copy, and is known by its name and its notes."""
    for track in source.tracks:
        if not track.events and track.name == part.name:
            written = read_earlier(midi_bytes(replace(source, tracks=[track])), replace(source, tracks=[]))
            if written[0].notes == part.notes:
                return track
    return part


def _part(raw: RawTrack, raws: RawTracks, line: Timeline) -> Part:
    pedal = held_spans(raw.controls.get(PEDAL, []), int(raw.notes[:, 1].max(initial=0)))
    sung = words.sung(raws.others[raw.source.chunk], "lyrics")
    return Part(
        raw.name,
        raw.program,
        written_notes(raw.notes, raws.others[raw.source.chunk], line),
        sounded_by(raw.program),
        plan_text=recorded_plan(raws.others[raw.source.chunk]),
        pan=raw.controls.get(PAN, [(0, 64)])[0][1],
        pedal=[(down, up) for down, up in line.onsets(pedal)],
        lyrics=[Lyric(line.onsets([each.tick])[0], each.text, each.continues) for each in sung],
    )
