"""Reading an earlier output back onto its source's grid, as the inverse of writing it."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi import sounds, tuning, words
from arrange_cli.files.midi.events import Chunk, load, select, tempo_map
from arrange_cli.files.midi.raw_tracks import PAN, PEDAL, PROGRAM, RawTrack, RawTracks, held_spans, split
from arrange_cli.files.midi.sysex import DRUM_CHANNEL
from arrange_cli.files.midi.writer import midi_bytes, timeline_of
from arrange_cli.music.instruments import DRUMS, sounded_by
from arrange_cli.music.song import Lyric, Note, Part, Song, Track, without_overlaps
from arrange_cli.music.timeline import MidiEvent, Timeline


def read_earlier(data: bytes, source: Song) -> list[Track | Part]:
    line = timeline_of(source)
    resolution, chunks = load(data, [])
    if resolution != line.resolution:  # an editor saved it in its own
        chunks = [[(round(tick * line.resolution / resolution), m) for tick, m in chunk] for chunk in chunks]
    parts = split(chunks, line.resolution, line.encoding)
    if difference := _difference(parts, source, line):
        raise ArrangeError(f"not an arrangement on this song's time line: {difference}")
    sounds.assign_programs(parts)
    tuning.apply_tuning(parts)
    players = sorted([*parts.sounding, *_resting(parts, line)], key=lambda part: (part.source.chunk, part.source.lane))
    return [_copy(part, source) or _track(part, parts, line) for part in players]


def _difference(parts: RawTracks, source: Song, line: Timeline) -> str:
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

    if not np.allclose(tempos(parts.others), tempos(expected), rtol=0.01):
        return "its tempo differs"
    if not np.array_equal(metres(parts.others), metres(expected)):
        return "its metre differs"
    if any(
        line.to_grid(part.notes[-1, 0]) >= source.bars[-1].end + 2 * source.bars[-1].length for part in parts.sounding
    ):
        return "it goes on after the song ends"
    return ""


def _resting(parts: RawTracks, line: Timeline) -> list[RawTrack]:
    """Players without a note: they have a chunk and a channel to themselves, and are no set-up track of the source."""
    inherited = {(part.name, part.source.lane) for part in split(line.chunks, line.resolution, line.encoding).silent}
    in_chunk = Counter(part.source.chunk for part in parts.sounding + parts.silent)
    return [
        replace(part, program=DRUMS if part.source.lane[1] == DRUM_CHANNEL else part.controls[PROGRAM][0][1])
        for part in parts.silent
        if PROGRAM in part.controls
        and in_chunk[part.source.chunk] == len(parts.lanes[part.source.lane]) == 1
        and (part.name, part.source.lane) not in inherited
    ]


def _spelled(events: list[MidiEvent]) -> set[tuple[int, ...]]:
    return {(tick, *message.bytes()) for tick, message in events}


def _copy(part: RawTrack, source: Song) -> Track | None:
    """The source's track, if the part was copied from it. One that has been edited since keeps its edits."""
    alike = [t for t in source.tracks if t.events and (t.name, t.events.lane) == (part.name, part.source.lane)]
    mine = _spelled(part.source.events) if alike else set()
    theirs = [(track, track.events, _spelled(track.events.events)) for track in alike if track.events]
    for track, events, spelled in sorted(theirs, key=lambda each: len(mine ^ each[2])):
        if mine == spelled:
            return track
        set_up_afresh = any(tick == 0 and status >= 0xB0 for tick, status, *_ in mine - spelled)
        if len(mine & spelled) > len(mine) / 2 and not set_up_afresh:
            notes = _notes(part, timeline_of(source))
            return replace(track, notes=notes, events=replace(events, events=part.source.events, edited=True))
    return None


def _notes(part: RawTrack, line: Timeline) -> list[Note]:
    rows = zip(line.onsets(part.notes[:, :2]), part.notes[:, 2:].tolist())
    return without_overlaps(
        Note(start, pitch, max(end - start, 1), velocity) for (start, end), (pitch, velocity) in rows
    )


def _track(part: RawTrack, parts: RawTracks, line: Timeline) -> Part:
    pedal = held_spans(part.controls.get(PEDAL, []), int(part.notes[:, 1].max(initial=0)))
    sung = words.sung(parts.others[part.source.chunk], "lyrics")
    return Part(
        part.name,
        part.program,
        _notes(part, line),
        sounded_by(part.program),
        pan=part.controls.get(PAN, [(0, 64)])[0][1],
        pedal=[(down, up) for down, up in line.onsets(pedal)],
        lyrics=[Lyric(line.onsets([each.tick])[0], each.text, each.continues) for each in sung],
    )
