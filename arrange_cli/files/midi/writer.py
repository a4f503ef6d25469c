"""Writing a song as a Standard MIDI File that lines up with its source."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import mido

from arrange_cli.files.midi import signatures, sysex
from arrange_cli.files.midi.copying import TIME_LINE, surviving_chunks
from arrange_cli.files.midi.events import Chunk, dump, select
from arrange_cli.files.midi.plan_record import plan_events
from arrange_cli.files.midi.raw_tracks import EXPRESSION, PAN, PEDAL, VOLUME, Changes
from arrange_cli.files.midi.text import text_message
from arrange_cli.files.midi.tuning import master_shift, shift_at
from arrange_cli.files.midi.written import strokes_of
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.song import Lyric, Part, Piece, Tempo, Time, Track, as_part, without_overlaps
from arrange_cli.music.timeline import Lane, Timeline
from arrange_cli.rhythm.bars import has_pickup

RESOLUTION = 480
_AFTERMATH = 256 * QUARTER  # an event further than this past the last bar is a stray


def timeline_of(song: Piece) -> Timeline:
    """The source file's time line, or for a song that has none, one that follows the grid."""
    return song.timeline or Timeline(RESOLUTION, [0, QUARTER], [0, RESOLUTION])


def midi_bytes(song: Piece) -> bytes:
    """Tracks with `events` are copied from the source. The others are written from their notes, a channel each."""
    line = timeline_of(song)
    copied = song.copied
    lanes = _allot_lanes(song.tracks, {k: events.lane for k, events in copied.items()})
    if copied:
        old = surviving_chunks(line.chunks, list(copied.values()), set(lanes.values()))
    elif song.timeline:
        far = line.to_ticks(song.bars[-1].end + _AFTERMATH)
        marks = [event for event in select(line.chunks, *TIME_LINE) if event[0] <= far]
        old = {0: [(0, text_message("track_name", song.title, line.encoding)), *marks]}
    else:
        old = {0: _conductor(song, line)}
    master = master_shift(old.values())
    if song.timeline:
        old = _restated(old, song, line, master)
    resets = [tick for tick, message in select(old.values(), "sysex") if sysex.reset_standard(message)]
    ported = any(port for port, _ in lanes.values())

    chunks = [old.pop(0)]
    for k, track in enumerate(song.tracks):
        if k in lanes:
            part, (port, channel) = as_part(track), lanes[k]
            route = [(0, mido.MetaMessage("midi_port", port=port))] if ported else []
            name = (0, text_message("track_name", track.name, line.encoding))
            chunks.append(
                [
                    name,
                    *route,
                    *plan_events(part.plan_text),
                    *_set_up(part, channel, resets),
                    *_performance(part, channel, song, master),
                ]
            )
            continue
        # The source's chunks without notes stay among their neighbours.
        awaited = {events.chunk for later, events in copied.items() if later > k} - {copied[k].chunk}
        due = [index for index in old if index not in awaited and (index <= copied[k].chunk or not awaited)]
        chunks += [old.pop(index) for index in due]
    return dump(line.resolution, chunks)


def _allot_lanes(tracks: Sequence[Track | Part], copied: dict[int, Lane]) -> dict[int, Lane]:
    """A lane of its own for each track that is written: a kit on channel 10, and a further port when one is full."""
    used = set(copied.values())
    home = min((port for port, _ in used), default=0)
    lanes = {}
    for k, track in enumerate(tracks):
        if k not in copied:
            channels = [channel for channel in range(16) if (channel == sysex.DRUM_CHANNEL) == track.drums]
            every = ((port % 128, channel) for port in count(home) for channel in channels)
            lanes[k] = next(lane for lane in every if lane not in used)
            used.add(lanes[k])
    return lanes


def _timed(line: Timeline, messages: Sequence[tuple[Time, Any]]) -> Chunk:
    """Messages at grid ticks, as events at file ticks."""
    ticks = line.to_ticks([onset for onset, _ in messages]).tolist()
    return [(tick, message) for tick, (_, message) in zip(ticks, messages)]


def _conductor(song: Piece, line: Timeline) -> Chunk:
    """The time line of a song that has no MIDI source."""
    stamp = signatures.ON_GRID_WITH_PICKUP if has_pickup(song.bars) else signatures.ON_GRID
    tempos = song.tempos if song.tempos and song.tempos[0].onset == 0 else [Tempo(0, song.bpm), *song.tempos]
    sung = [] if any(part.lyrics for part in song.parts) else song.lyrics
    return _timed(
        line,
        [
            (0, text_message("track_name", song.title, line.encoding)),
            (0, mido.MetaMessage("sequencer_specific", data=stamp)),
            *signatures.metre_messages(song.bars),
            *((t.onset, mido.MetaMessage("set_tempo", tempo=min(mido.bpm2tempo(t.bpm), 0xFFFFFF))) for t in tempos),
            *((key.onset, signatures.key_message(key)) for key in song.keys),
            *((mark.onset, text_message("marker", mark.text, line.encoding)) for mark in song.marks),
            *_sung(sung, line),
            (song.bars[-1].end if song.bars else 0, mido.MetaMessage("end_of_track")),
        ],
    )


def _restated(chunks: dict[int, Chunk], song: Piece, line: Timeline, master: Changes) -> dict[int, Chunk]:
    """The source's chunks in the key that the new notes are written in, and with any bars that the user corrected."""
    copied = song.copied
    all_copied = bool(copied) and all(track.drums or k in copied for k, track in enumerate(song.tracks))
    if song.transposed or (line.key_shift and not all_copied):
        shifts = [line.key_shift, [(tick, -semitones) for tick, semitones in master]]
        keys = signatures.transposed_keys(select(chunks.values(), "key_signature"), shifts, song.transposed)
        chunks = {index: [e for e in chunk if e[1].type != "key_signature"] for index, chunk in chunks.items()}
        chunks[0] += keys
    if line.restated:
        chunks = {index: [e for e in chunk if e[1].type != "time_signature"] for index, chunk in chunks.items()}
        chunks[0] += line.restated
    return chunks


def _sung(lyrics: list[Lyric], line: Timeline) -> list[tuple[Time, Any]]:
    """A hyphen follows a syllable whose word goes on, and a space any other."""
    return [(s.onset, text_message("lyrics", s.text + ("-" if s.continues else " "), line.encoding)) for s in lyrics]


@lru_cache(4096)
def _message(*data: int) -> Any:
    return mido.Message.from_bytes(data)


def _set_up(part: Part, channel: int, resets: list[int]) -> Chunk:
    """The program and the mix, sent again after each reset that a copied chunk makes."""
    mix = {VOLUME: 100, PAN: min(max(part.pan, 0), 127), EXPRESSION: 127}
    messages = [_message(0xC0 | channel, 0 if part.drums else part.program)]
    messages += [_message(0xB0 | channel, control, value) for control, value in mix.items()]
    return [(tick, message) for tick in sorted({0, *(tick + 1 for tick in resets)}) for message in messages]


def _performance(part: Part, channel: int, song: Piece, master: Changes) -> Chunk:
    """At one tick, releases come first, then the pedal, then words and attacks."""
    line = timeline_of(song)
    notes = without_overlaps(note for note in part.notes if 0 <= note.pitch < 128)
    strokes, records = strokes_of(notes, song, line, drums=part.drums)
    if not part.drums:  # a master transposition stays for the copied tracks, and brings these to pitch
        strokes[:, 2] -= shift_at([master], strokes[:, 0])
    rows = [row for row in strokes.tolist() if 0 <= row[2] < 128]
    releases = [(end, _message(0x80 | channel, pitch, 0)) for _, end, pitch, _ in rows]
    pedal = [
        (onset, _message(0xB0 | channel, PEDAL, value))
        for span in sorted(part.pedal)
        for onset, value in zip(span, (127, 0))
    ]
    attacks = [(start, _message(0x90 | channel, pitch, velocity)) for start, _, pitch, velocity in rows]
    return [*releases, *_timed(line, [*pedal, *_sung(part.lyrics, line)]), *records, *attacks]
