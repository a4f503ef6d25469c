import csv
from dataclasses import replace

import numpy as np
import pytest
from building import (
    GS_RESET,
    SONG,
    chunks,
    control,
    events_of,
    expected,
    meta,
    metre,
    midi,
    music,
    part,
    read,
    sysex,
    tempo,
)
from hypothesis import given
from hypothesis import strategies as st

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi.events import is_attack
from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import parse_song, read_parts, read_song
from arrange_cli.music.instruments import DRUMS, sounded_by
from arrange_cli.music.metre import Metre
from arrange_cli.music.song import Key, Lyric, Mark, Note, Part, Song, Tempo, Track, without_overlaps
from arrange_cli.rhythm.bars import TimeSignature, lay_bars, with_pickup

KIT = Part("New kit", DRUMS, [Note(12 * k, 37, 3, 99) for k in range(32)], sounded_by(DRUMS))
VIOLIN = Part(
    "Geige ü",
    40,
    [Note(0, 76, 4, 1), Note(4, 76, 4, 127), Note(8, 76, 1), Note(11, 79, 200), Note(383, 55, 1)],
    sounded_by(40),
    pan=20,
    pedal=[(1, 48), (48, 95)],
    lyrics=[Lyric(0, "Hal", True), Lyric(4, "lo")],
)
NOTES = st.lists(
    st.builds(
        Note,
        st.integers(0, 200),
        st.integers(0, 127),
        st.integers(1, 150),
        st.integers(1, 127),
        st.just(1.0),
        *map(st.just, (None, (), (), None, None)),
    ),
    min_size=1,
)


def flat(data):
    return [event for chunk in events_of(data) for event in chunk]


def on_channel(data, channel):
    return [(tick, event) for tick, event in flat(data) if event[0] < 0xF0 and event[0] & 15 == channel]


def time_line(data):
    return sorted(event for event in flat(data) if event[1][0] == 0xFF and event[1][1] in (6, 0x51, 0x58, 0x59))


def busy_chunks():
    tracks = chunks()
    tracks[0] += [sysex(GS_RESET), control(0, 7, 90), control(9, 7, 0), sysex(bytes.fromhex("41104212401015011a"))]
    tracks[1] += [meta(3, b"\x83\x81\xe9"), (700, b"\xe0\0\x50"), meta(5, b"la", 960), meta(0x4B, b"?", 960)]
    tracks[4] += [tempo(90, 4000), meta(6, b"Fill", 5000), control(9, 11, 0, 6000), (0, b"\xc9\x38")]
    return [*tracks, [meta(3, b"Words"), meta(1, b"/Hey", 480)]]


def saved(tmp_path, data):
    path = tmp_path / "earlier.mid"
    path.write_bytes(data)
    return path


def test_an_arrangement_keeps_the_time_line_and_nothing_else():
    source = midi(busy_chunks())
    output = midi_bytes(replace(parse_song(source, "song.mid"), tracks=[VIOLIN]))
    assert time_line(output) == time_line(source)
    assert {event[0] for _, event in flat(output)} == {0x80, 0x90, 0xB0, 0xC0, 0xFF}
    assert [tick for tick, event in flat(output) if event[0] == 0x90] == [0, 160, 320, 440, 15320]


def test_transposing_moves_the_key_signature():
    song = replace(read(chunks()), tracks=[VIOLIN], transposed=3)
    assert parse_song(midi_bytes(song), "out.mid").keys == [Key(0, -1)]


@pytest.mark.parametrize("merged", [False, True])
def test_a_new_kit_leaves_the_rest_untouched(merged):
    tracks = busy_chunks()
    source = midi([[event for chunk in tracks for event in chunk]], kind=0) if merged else midi(tracks)
    song = parse_song(source, "song.mid")
    output = midi_bytes(replace(song, tracks=[*song.tracks[:3], KIT]))
    assert all(on_channel(output, channel) == on_channel(source, channel) for channel in range(3))
    assert time_line(output) == time_line(source)
    assert [event for _, event in flat(output) if event[0] == 0xF0] == [b"\xf0" + GS_RESET + b"\xf7"]
    assert {meta(1, b"/Hey", 480), meta(3, b"\x83\x81\xe9"), meta(0x4B, b"?", 960)} <= set(flat(output))
    assert merged or events_of(output)[1:4] == events_of(source)[1:4]
    kit = parse_song(output, "out.mid").tracks[3:]
    assert [(track.program, track.notes) for track in kit] == [(DRUMS, KIT.notes)]
    assert (0, b"\xc9\x38") not in flat(output)


def test_a_kept_track_keeps_its_set_up_and_a_new_one_inherits_none():
    tracks = busy_chunks()
    tracks[0] += [control(1, 7, 0, 50), sysex(bytes.fromhex("411042124012150118")), sysex(GS_RESET, 20)]
    song = read(tracks)
    output = midi_bytes(replace(song, tracks=[replace(VIOLIN, notes=[Note(12, 70, 12)], pedal=[]), song.tracks[0]]))
    violin, tune = parse_song(output, "out.mid").tracks
    assert (violin.program, violin.notes, tune.notes) == (40, [Note(12, 70, 12)], song.tracks[0].notes)
    assert (21, b"\xc1\x28") in flat(output)


def test_a_kit_finds_another_port_when_channel_10_is_a_kept_instrument():
    song = read([[sysex(bytes.fromhex("41104212401015001b"))], part("Bass", *SONG["Bass"], 9)])
    again = parse_song(midi_bytes(replace(song, tracks=[*song.tracks, KIT])), "out.mid")
    assert [(track.program, track.events.lane) for track in again.tracks] == [(33, (0, 9)), (DRUMS, (1, 9))]


def test_every_part_has_its_own_channel():
    tracks = [Track(f"Part {k}", k, [Note(0, 60, 12)]) for k in range(33)]
    again = parse_song(midi_bytes(replace(read(chunks()), tracks=[*tracks, KIT])), "out.mid").tracks
    assert [(track.name, track.program) for track in again] == [(track.name, track.program) for track in [*tracks, KIT]]
    assert len({track.events.lane for track in again}) == 34


def test_lyrics_keep_their_bytes():
    song = read([*chunks(), [meta(5, b"caf\xe9 ")]])
    assert meta(5, b"caf\xe9 ") in flat(midi_bytes(replace(song, tracks=[replace(VIOLIN, lyrics=song.lyrics)])))


@given(
    st.lists(st.tuples(st.integers(0, 128), NOTES), min_size=1, max_size=3),
    st.lists(st.tuples(st.integers(1, 130), st.integers(1, 7), st.sampled_from([2, 4, 8])), max_size=2),
    st.sampled_from([0, 4, 6, 12]),
)
def test_a_song_built_in_code_reads_back_the_same(parts, changes, pickup):
    metres = with_pickup([TimeSignature(0, Metre(3, 4))], pickup)
    for length, numerator, denominator in changes:
        metres.append(TimeSignature(max(metres[-1].onset, 36) + length, Metre(numerator, denominator)))
    song = Song(
        [Track(f"Part {k}", program, without_overlaps(notes)) for k, (program, notes) in enumerate(parts)],
        lay_bars(metres, 400),
        bpm=66.5,
        title="Song",
        tempos=[Tempo(0, 66.5), Tempo(370, 140)],
        keys=[Key(0, -7, True), Key(50, 3)],
        lyrics=VIOLIN.lyrics,
        marks=[Mark(49, "B")],
    )
    again = parse_song(midi_bytes(song), "out.mid")
    assert replace(again, timeline=None, tracks=[replace(track, events=None) for track in again.tracks]) == song


SOURCES = {
    **{f"{ticks} ticks": read(chunks(at=lambda q, n=ticks: round(q * n)), ticks) for ticks in (4, 24, 25, 100, 480)},
    "SMPTE": read(chunks(at=lambda quarters: round(600 * quarters)), 0xE728),
    "tracked": read(chunks(at=lambda quarters: round(555 * quarters))),
    "shifted": read(chunks(at=lambda quarters: round(480 * quarters + 170))),
    "no time line": replace(read(chunks()), timeline=None),
}


@pytest.mark.parametrize("case", SOURCES)
def test_read_parts_inverts_writing(case, tmp_path):
    source = SOURCES[case]
    tracks = [
        Part("Rests", 68, [], sounded_by(68)),
        VIOLIN,
        replace(VIOLIN, lyrics=[]),
        KIT,
        Part("", 0, [], sounded_by(0), pan=90),
    ]
    assert read_parts(saved(tmp_path, midi_bytes(replace(source, tracks=tracks))), source) == tracks


def test_read_parts_knows_copied_tracks(tmp_path):
    source = read([*busy_chunks(), part("Unused", 5, [], 7)])
    tracks = [source.tracks[2], replace(VIOLIN, name="Violin"), source.tracks[0], replace(KIT, notes=[])]
    assert read_parts(saved(tmp_path, midi_bytes(replace(source, tracks=tracks))), source) == tracks


def test_edits_survive_being_read_and_written_again(tmp_path):
    source = read(chunks())
    output = midi_bytes(replace(source, tracks=[source.tracks[2], KIT]))
    edited = [[(2 * tick, event) for tick, event in chunk] for chunk in events_of(output)]
    edited[1] += [(1000, b"\x92\x30\x40"), (1500, b"\x82\x30\0")]
    edited[2] += [(485, b"\x99\x31\x40"), (720, b"\x89\x31\0")]
    bass, kit = read_parts(saved(tmp_path, midi(edited, 960)), source)
    assert kit.notes == without_overlaps([*KIT.notes, Note(6, 49, 3, 64)])
    again = midi_bytes(replace(source, tracks=[bass, kit]))
    assert set(on_channel(again, 2)) - set(on_channel(output, 2)) == {(500, b"\x92\x30\x40"), (750, b"\x82\x30\0")}
    assert music(source) == expected()


@pytest.mark.parametrize(
    ("other", "why"),
    [([tempo(77, 960)], "tempo"), ([metre(3, 4, 1920)], "metre"), (part("", 0, [(99, 1, 60)], 5), "after the song")],
)
def test_read_parts_refuses_another_song(other, why, tmp_path):
    with pytest.raises(ArrangeError, match=f"time line: .*{why}"):
        read_parts(saved(tmp_path, midi([*chunks(), other])), read(chunks()))


def test_marked_melodies_stay_in_their_sixteenths(shared):
    symusic = pytest.importorskip("symusic")

    def ticks(track):
        return set(track.notes.numpy()["time"].tolist())

    def sixteenths(track, score):
        return {round(4 * tick / score.ticks_per_quarter) for tick in ticks(track)}

    kept = []
    with (shared / "songs/songs.tsv").open() as table:
        marked = [row for row in csv.DictReader(table, delimiter="\t") if row["melody_track"]]
    for row in marked:
        path = shared / "songs" / row["file"]
        source, song = symusic.Score(path), read_song(path)
        melody = [track for track in source.tracks if len(track.notes)][int(row["melody_track"])]
        attacks = [{tick for tick, message in track.events.events if is_attack(message)} for track in song.tracks]
        ours = song.tracks[int(np.argmin([len(each ^ ticks(melody)) for each in attacks]))]
        output = symusic.Score.from_midi(midi_bytes(replace(song, tracks=[replace(ours, events=None)])))
        before, after = sixteenths(melody, source), sixteenths(output.tracks[0], output)
        kept.append(len(before & after) / len(before))
    assert np.mean(kept) > 0.985 and min(kept) > 0.9
