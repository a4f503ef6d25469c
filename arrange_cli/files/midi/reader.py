"""From a MIDI file's parts to a song."""

from __future__ import annotations

from math import ceil

import numpy as np

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi import signatures, sounds, words
from arrange_cli.files.midi.events import Chunk, load, raw_text, select, shown, tempo_map
from arrange_cli.files.midi.raw_tracks import RawTrack, RawTracks, chunk_name, split
from arrange_cli.music.changes import changes_only, prevailing_bpm
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.metre import COMMON_TIME, QUARTER, Metre
from arrange_cli.music.song import Bar, Lyric, Mark, Note, Song, Tempo, Track, without_overlaps
from arrange_cli.music.timeline import Timeline
from arrange_cli.rhythm.accents import PlayedNotes
from arrange_cli.rhythm.barring import Barring, Clock, bar_song
from arrange_cli.rhythm.bars import TimeSignature, check_length, count_bars, lay_bars, marks_bars
from arrange_cli.rhythm.quantizing import on_tick, snap, snap_written

_NEAR = 2  # grid ticks by which a syllable may miss its note


def read_midi(data: bytes, pickup: int | None, metre: Metre | None) -> Song:
    warnings: list[str] = []
    resolution, chunks = load(data, warnings)
    parts = split(chunks, resolution)
    if not parts.sounding:
        raise ArrangeError("no notes to arrange")
    sounds.assign_programs(parts)
    scale = QUARTER / resolution
    stamp = signatures.stamp_of(parts.others[0])
    if not all(on_tick(part.notes[:, :2] * scale).all() for part in parts.sounding):
        stamp = None  # edited since it was written
    if not stamp:
        warnings += sounds.drop_keyswitches(parts, resolution)
        sounds.end_stuck_notes(parts, resolution)
    sounds.apply_tuning(parts)

    played = _played(parts, scale)
    stated = signatures.read_signatures(parts.others, scale, played.start.max(), stamp)
    counted = stated if marks_bars(stated) and not metre else [TimeSignature(0, metre or COMMON_TIME)]
    check_length(count_bars(counted, played.end.max()))
    corrected = pickup is not None or metre is not None
    if stamp and stated and not corrected:
        barring = Barring(stated)
    else:
        barring = bar_song(played, _clock(parts.others, resolution), stated, pickup, metre)
    line = Timeline(resolution, barring.grid.tolist(), (barring.times / scale).tolist(), chunks)
    line.rebarred = corrected and barring.grid[-1] == barring.times[-1] and len(barring.grid) == 2

    bars = lay_bars(barring.signatures, int(line.to_grid(played.end.max() / scale) + 0.5))
    tracks = [_track(parts, part, line, bars, exact=bool(stamp)) for part in parts.sounding]
    end = ceil(max(note.end for track in tracks for note in track.notes))
    if stamp and (stated_end := line.onsets([chunks[0][-1][0]])[0]) >= end:  # it may close with rests, or a short bar
        bars = lay_bars(barring.signatures, stated_end)
        bars[-1] = bars[-1] if corrected else bars[-1]._replace(length=stated_end - bars[-1].start)
    else:
        bars = lay_bars(barring.signatures, end)
    title = chunk_name(parts.others[0]) if stamp else words.title(parts)
    song = Song(tracks, bars, title=title, timeline=line, warnings=warnings + barring.warnings)
    _add_tempos_keys_and_marks(song, parts.others, line, barring.bpm)
    song.lyrics = _lyrics(song, parts.others, line, exact=bool(stamp))
    return song


def _played(parts: RawTracks, scale: float) -> PlayedNotes:
    start, end, pitch, velocity = np.concatenate([part.notes for part in parts.sounding]).T
    drum = np.concatenate([np.full(len(part.notes), part.program == DRUMS) for part in parts.sounding])
    return PlayedNotes(start * scale, scale * np.asarray(np.where(drum, start, end)), pitch, velocity, drum)


def _clock(chunks: list[Chunk], resolution: int) -> Clock:
    ticks, tempos = tempo_map(chunks)
    return Clock(ticks * QUARTER / resolution, np.r_[0, np.cumsum(np.diff(ticks) * tempos)] / resolution / 1e6)


def _track(parts: RawTracks, part: RawTrack, line: Timeline, bars: list[Bar], *, exact: bool) -> Track:
    start, released, pitch, velocity = part.notes.T
    if part.program == DRUMS:
        end = line.to_grid(released if exact else start)
    else:  # the pedal adds no bar to the song
        held = np.minimum(line.to_grid(sounds.pedalled_ends(parts, part, line.resolution)), bars[-1].end)
        end = np.maximum(held, line.to_grid(released)) if exact else held
    onset, duration = (snap_written if exact else snap)(line.to_grid(start), end, bars)
    columns = (onset, pitch, duration, velocity, sounds.gains(parts, part))
    return Track(
        part.name, part.program, without_overlaps(map(Note, *(column.tolist() for column in columns))), part.source
    )


def _add_tempos_keys_and_marks(song: Song, chunks: list[Chunk], line: Timeline, heard_bpm: float | None) -> None:
    """Tempos, keys and markers, as far as the music goes."""

    def placed(kind: str) -> list:
        events = select(chunks, kind)
        found = zip(line.onsets([tick for tick, _ in events]), (message for _, message in events))
        return [(onset, message) for onset, message in found if onset < song.bars[-1].end]

    tempos = [Tempo(onset, round(6e7 / message.tempo, 2)) for onset, message in placed("set_tempo")]
    if not tempos and not heard_bpm:
        song.warnings.append("the file states no tempo; assuming 120 bpm")
    song.tempos = [Tempo(0, heard_bpm)] if heard_bpm else changes_only([Tempo(0, 120.0), *tempos])
    song.bpm = prevailing_bpm(song.tempos, song.bars[-1].end)
    song.keys = changes_only([signatures.read_key(*event) for event in placed("key_signature")])
    marks = (Mark(onset, shown(raw_text(message))) for onset, message in placed("marker"))
    song.marks = [mark for mark in dict.fromkeys(marks) if mark.text]


def _lyrics(song: Song, chunks: list[Chunk], line: Timeline, *, exact: bool) -> list[Lyric]:
    """The syllables, each at the nearest attack of the track that they fit best."""
    syllables = [each for each in words.syllables(chunks) if shown(each.raw)]
    onsets = np.array(line.onsets([each.tick for each in syllables]), int)
    if syllables and not exact:
        times = line.to_grid([each.tick for each in syllables])
        fits = []
        for track in song.tracks:
            attacks = np.unique([note.onset for note in track.notes])
            nearest = attacks[np.searchsorted((attacks[1:] + attacks[:-1]) / 2, times)]
            near = np.abs(nearest - times) <= _NEAR
            fits.append(
                (not track.drums, near.sum() ** 2 / (len(attacks) + len(times)), np.where(near, nearest, onsets))
            )
        onsets = max(fits, key=lambda fit: fit[:2])[2]
    lyrics = [Lyric(onset, shown(each.raw), each.continues) for onset, each in zip(onsets.tolist(), syllables)]
    line.syllables = {lyric[:2]: each.raw for lyric, each in zip(lyrics, syllables) if "\ufffd" in lyric.text}
    return sorted((lyric for lyric in lyrics if lyric.onset < song.bars[-1].end), key=lambda lyric: lyric.onset)
