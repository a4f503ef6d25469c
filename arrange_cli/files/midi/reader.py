"""From a MIDI file's tracks to a song."""

from __future__ import annotations

from math import ceil

import numpy as np

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi import signatures, sounds, tuning, words
from arrange_cli.files.midi.events import Chunk, load, select, tempo_map
from arrange_cli.files.midi.raw_tracks import RawTrack, RawTracks, chunk_name, split
from arrange_cli.files.midi.text import printable
from arrange_cli.files.midi.written import is_as_written, written_notes
from arrange_cli.music.changes import changes_only, prevailing_bpm
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.metre import COMMON_TIME, QUARTER, Metre
from arrange_cli.music.song import Feel, Lyric, Mark, Song, Tempo, Time, Track
from arrange_cli.music.timeline import Timeline, follow
from arrange_cli.rhythm.accents import PlayedNotes
from arrange_cli.rhythm.barring import Barring, Clock, bar_song
from arrange_cli.rhythm.bars import TimeSignature, check_length, count_bars, lay_bars, marks_bars
from arrange_cli.rhythm.grids import nearest
from arrange_cli.rhythm.played import PlayedTrack
from arrange_cli.rhythm.quantizing import quantize

_NEAR = 2  # grid ticks by which a syllable may miss its note


def read_midi(data: bytes, pickup: int | None, metre: Metre | None) -> Song:
    warnings: list[str] = []
    resolution, chunks = load(data, warnings)
    raw = split(chunks, resolution)
    if not raw.sounding:
        raise ArrangeError("no notes to arrange")
    sounds.assign_programs(raw)
    scale = QUARTER / resolution
    stamp = signatures.stamp_of(raw.others[0])
    even = Timeline(resolution, [0, QUARTER], [0, resolution])
    if stamp and not all(is_as_written(track.notes, raw.others[track.source.chunk], even) for track in raw.sounding):
        stamp = None  # edited since it was written
    if not stamp:
        warnings += sounds.drop_keyswitches(raw, resolution)
        sounds.end_stuck_notes(raw, resolution)
    key_shift = tuning.apply_tuning(raw)

    played = _played(raw, scale)
    stated = signatures.read_signatures(raw.others, scale, played.start.max(), stamp)
    counted = stated if marks_bars(stated) and not metre else [TimeSignature(0, metre or COMMON_TIME)]
    check_length(count_bars(counted, played.end.max()))
    corrected = pickup is not None or metre is not None
    clock = _clock(raw.others, resolution)
    barring = Barring(stated) if stamp and stated and not corrected else bar_song(played, clock, stated, pickup, metre)
    _drop_count_in(raw, barring.count_in / scale)
    line = Timeline(resolution, barring.grid.tolist(), (barring.times / scale).tolist(), chunks)
    line.encoding, line.key_shift = raw.encoding, key_shift
    if barring.restated:
        messages = signatures.metre_messages(lay_bars(barring.restated, ceil(played.end.max()) + 1))
        line.restated = [(round(onset / scale), message) for onset, message in messages]

    bars = lay_bars(barring.signatures, int(line.to_grid(played.end.max() / scale) + 0.5))
    feels: list[Feel] = []
    if stamp:
        notes = [written_notes(track.notes, raw.others[track.source.chunk], line) for track in raw.sounding]
    else:
        notes, feels = quantize(
            [_played_track(raw, track, line, clock, bars[-1].end) for track in raw.sounding], bars, scale
        )
    tracks = [Track(track.name, track.program, own, track.source) for track, own in zip(raw.sounding, notes)]
    end = ceil(max(note.end for track in tracks for note in track.notes))
    if stamp and (stated_end := line.onsets([chunks[0][-1][0]])[0]) >= end:  # it may close with rests, or a short bar
        bars = lay_bars(barring.signatures, stated_end)
        bars[-1] = bars[-1] if corrected else bars[-1]._replace(length=stated_end - bars[-1].start)
    else:
        bars = lay_bars(barring.signatures, end)
    title = chunk_name(raw.others[0]) if stamp else words.title(raw)
    song = Song(tracks, bars, title=title, feels=feels, timeline=line, warnings=warnings + barring.warnings)
    _add_tempos_keys_and_marks(song, raw.others, line, barring.bpm)
    song.lyrics = _lyrics(song, raw.others, line, exact=bool(stamp))
    return song


def _played(raw: RawTracks, scale: float) -> PlayedNotes:
    start, end, pitch, velocity = np.concatenate([track.notes for track in raw.sounding]).T
    drum = np.concatenate([np.full(len(track.notes), track.program == DRUMS) for track in raw.sounding])
    return PlayedNotes(start * scale, scale * np.asarray(np.where(drum, start, end)), pitch, velocity, drum)


def _drop_count_in(raw: RawTracks, until: float) -> None:
    """Its events stay, so a copied track still has them."""
    for track in raw.sounding:
        track.notes = track.notes[track.notes[:, 0] >= until]
    raw.sounding = [track for track in raw.sounding if len(track.notes)]


def _clock(chunks: list[Chunk], resolution: int) -> Clock:
    ticks, tempos = tempo_map(chunks)
    return Clock(ticks * QUARTER / resolution, np.r_[0, np.cumsum(np.diff(ticks) * tempos)] / resolution / 1e6)


def _played_track(raw: RawTracks, track: RawTrack, line: Timeline, clock: Clock, last_tick: int) -> PlayedTrack:
    start, released, pitch, velocity = track.notes.T
    drums = track.program == DRUMS
    held = released if drums else sounds.pedalled_ends(raw, track, line.resolution)
    start, released, held = (np.clip(line.to_grid(ticks), 0, None) for ticks in (start, released, held))
    around = follow([start, start + QUARTER], line.grid, line.ticks) * QUARTER / line.resolution
    pace = np.diff(follow(around, clock.times, clock.seconds), axis=0)[0] / QUARTER
    held = np.minimum(held, last_tick)  # the pedal adds no bar to the song
    return PlayedTrack(start, released, held, pitch, velocity, sounds.gains(raw, track), pace, drums)


def _add_tempos_keys_and_marks(song: Song, chunks: list[Chunk], line: Timeline, heard_bpm: float | None) -> None:
    """Tempos, keys and markers, as far as the music goes."""

    def placed(events: Chunk) -> list:
        found = zip(line.onsets([tick for tick, _ in events]), (message for _, message in events))
        return [(onset, message) for onset, message in found if onset < song.bars[-1].end]

    tempos = [Tempo(onset, round(6e7 / message.tempo, 2)) for onset, message in placed(select(chunks, "set_tempo"))]
    if not tempos and not heard_bpm:
        song.warnings.append("the file states no tempo; assuming 120 bpm")
    song.tempos = [Tempo(0, heard_bpm)] if heard_bpm else changes_only([Tempo(0, 120.0), *tempos])
    song.bpm = prevailing_bpm(song.tempos, song.bars[-1].end)
    keys = signatures.transposed_keys(select(chunks, "key_signature"), [line.key_shift])
    song.keys = changes_only([signatures.read_key(*event) for event in placed(keys)])
    markers = select(chunks, "marker")
    before = sum(line.to_grid([tick for tick, _ in markers]) < -0.5)  # the last of those may name the opening
    opening_is_marked = any(onset < song.bars[0].end for onset, _ in placed(markers[before:]))
    markers = markers[before if opening_is_marked else max(before - 1, 0) :]
    marks = (Mark(onset, printable(message.text)) for onset, message in placed(markers))
    song.marks = [mark for mark in dict.fromkeys(marks) if mark.text]


def _lyrics(song: Song, chunks: list[Chunk], line: Timeline, *, exact: bool) -> list[Lyric]:
    """The syllables, each at the nearest attack of the track that they fit best."""
    syllables = words.syllables(chunks)
    earliest = line.to_ticks(-QUARTER)  # karaoke files show their headings ahead of the music
    syllables = [each for each in syllables if each.tick >= earliest]
    onsets: list[Time] = line.onsets([each.tick for each in syllables])
    if syllables:
        times, reach = line.to_grid([each.tick for each in syllables]), 0.5 if exact else _NEAR
        fits = []
        for track in song.tracks:
            attacks = list(dict.fromkeys(note.onset for note in track.notes))
            closest = [attacks[k] for k in nearest(np.array(attacks, float), times).tolist()]
            near = np.abs(np.array(closest, float) - times) <= reach
            fits.append((not track.drums, near.sum() ** 2 / (len(attacks) + len(times)), closest, near))
        closest, near = max(fits, key=lambda fit: fit[:2])[2:]
        onsets = [attack if is_near else onset for attack, is_near, onset in zip(closest, near, onsets)]
    lyrics = [Lyric(onset, each.text, each.continues) for onset, each in zip(onsets, syllables)]
    return sorted((lyric for lyric in lyrics if lyric.onset < song.bars[-1].end), key=lambda lyric: lyric.onset)
