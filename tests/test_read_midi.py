import contextlib
import csv
import os

import pytest
from building import (
    CHANNELS,
    GS_RESET,
    SONG,
    XG_ON,
    chunks,
    conductor,
    control,
    expected,
    header,
    meta,
    metre,
    midi,
    music,
    note_events,
    on_grid,
    part,
    read,
    sysex,
    tempo,
    track_bytes,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import parse_song, read_song
from arrange_cli.music.song import Bar, Key, Lyric, Mark, Tempo

CLEAN = midi(chunks())
TRACKS = [track_bytes(chunk) for chunk in chunks()]
BARS = [Bar(48 * k, 48) for k in range(8)]


def adding(index, *events):
    tracks = chunks()
    tracks[index] += events
    return midi(tracks)


def replacing(index, chunk):
    tracks = chunks()
    tracks[index] = chunk
    return midi(tracks)


def wrong_length(index, by):
    track = TRACKS[index]
    wrong = b"MTrk" + (len(track) - 8 + by).to_bytes(4) + track[8:]
    return header(5) + b"".join([*TRACKS[:index], wrong, *TRACKS[index + 1 :]])


def running_status(between):
    events = [(tick, bytes([event[1], event[2]])) for tick, event in note_events(SONG["Tune"][1], 0)]
    events = sorted([*events, between], key=lambda event: event[0])
    return replacing(1, [(0, b"\xc0\x49"), (0, b"\x90" + events[0][1]), *events[1:]])


def bass(change):
    return replacing(3, [(0, b"\xc2\x21"), *change(note_events(SONG["Bass"][1], 2))])


def kit_on(channel, *set_up):
    return replacing(4, [*set_up, *part("", 0, SONG["Drums"][1], channel)])


SAME_SONG = {
    "clean": CLEAN,
    "format 0": midi([[e for chunk in chunks() for e in chunk if e[1][:2] != b"\xff\x03"]], kind=0),
    "RIFF wrapper": b"RIFF\0\0\0\0RMIDdata" + len(CLEAN).to_bytes(4, "little") + CLEAN + b"LIST\4\0\0\0INFO",
    "MacBinary wrapper": bytes(128) + CLEAN + bytes(50),
    "long header": b"MThd\0\0\0\x08" + CLEAN[8:14] + b"\0\0" + CLEAN[14:],
    "running status over a sysex": running_status(sysex(GS_RESET, 500)),
    "running status over a text": running_status(meta(1, b"hello", 500)),
    "data byte over 127": adding(1, control(0, 91, 200, 700)),
    "system messages": adding(1, (100, b"\xf8"), (200, b"\xf2\1\2"), (300, b"\xf7\1\xfa")),
    "unknown meta": adding(1, meta(0x4B, b"abc", 700), meta(8, b"patch", 900)),
    "broken metas": adding(0, meta(0x59, [99, 0]), meta(0x51, [0, 0, 0]), meta(0x58, [0, 2]), meta(0x54, [255] * 5)),
    "key of mode 255": replacing(0, [tempo(100), metre(4, 4), meta(0x59, [2, 255])]),
    "vendor chunk": header(5) + TRACKS[0] + b"XFIH\0\0\0\6MTrk!!" + b"".join(TRACKS[1:]),
    **{f"track {k} stated {by} too long": wrong_length(k, by) for k in (1, 4) for by in (3, -5, 100_000)},
    "no ends of tracks": header(5) + b"".join(track_bytes(chunk, end=False) for chunk in chunks()),
    "appended to itself": CLEAN + CLEAN,
    "last byte missing": CLEAN[:-1],
    "empty track": header(6) + TRACKS[0] + b"MTrk\0\0\0\0" + b"".join(TRACKS[1:]),
    "too few tracks stated": header(2) + b"".join(TRACKS),
    "conductor last": midi([*chunks()[1:], conductor()]),
    "stray events hours later": adding(
        0, meta(6, b"end", 200_000_000), tempo(60, 200_000_000), metre(3, 4, 200_000_001)
    ),
    "last note never released": replacing(
        2, [e for e in chunks()[2] if e != (15360, b"\x81\x32\0")] + [meta(1, b"", 15360)]
    ),
    "a release lost": bass(lambda events: events[1:]),
    "every release late": bass(lambda events: [(t + 30 * (e[0] == 0x82), e) for t, e in events]),
    "attacks before releases": bass(lambda events: events[::-1]),
    "doubled notes": bass(lambda events: events + events),
    "drums never released": replacing(4, [e for e in chunks()[4] if e[1][0] != 0x89]),
    "drums of no length": replacing(4, part("", 0, [(at, 0, key) for at, _, key in SONG["Drums"][1]], 9)),
    "pedal": replacing(
        2,
        part("", 0, [(at, 0.5, pitch) for at, _, pitch in SONG["Piano"][1]], 1)
        + [control(1, 64, value, 1920 * bar + at) for bar in range(8) for at, value in ((60, 127), (1920, 0))],
    ),
    **{
        f"notes at {share:.0%}": midi(
            chunks({n: (p, [(a, share * d, k) for a, d, k in notes]) for n, (p, notes) in SONG.items()})
        )
        for share in (0.9, 0.95)
    },
    "a stuck pedal": adding(1, control(0, 64, 127)),
    "keyswitches": adding(1, *note_events([(4 * bar, 0.1, 24 + bar % 3) for bar in range(8)], 0)),
    "keyswitches above a bass": adding(3, *note_events([(4 * bar, 0.1, 108) for bar in range(8)], 2)),
    "keyswitches just under a bass": adding(3, *note_events([(4 * bar, 0.1, 24) for bar in range(8)], 2)),
    "stuck bend": adding(1, (0, b"\xe0\0\x4a")),
    "coarse tuning": replacing(
        3,
        [control(2, which, value) for which, value in ((101, 0), (100, 2), (6, 52))]
        + part("", 33, [(at, length, pitch + 12) for at, length, pitch in SONG["Bass"][1]], 2),
    ),
    "GS kit": kit_on(10, sysex(bytes.fromhex("41104212401a15020f"))),
    "XG kit by bank": kit_on(8, sysex(XG_ON), control(8, 0, 127)),
    "XG kit by part mode": kit_on(3, sysex(bytes.fromhex("43104c08030702"))),
    "GM2 kit": kit_on(10, control(10, 0, 120)),
    "unnamed kit without a program": replacing(4, part("", None, SONG["Drums"][1], 5)),
    "GS bank 127 is no kit": adding(3, sysex(GS_RESET), control(2, 0, 127)),
    "programs in a set-up track": midi(
        [conductor() + [(0, bytes([0xC0 | CHANNELS[name], program % 128])) for name, (program, _) in SONG.items()]]
        + [part("", None, notes, CHANNELS[name]) for name, (_, notes) in SONG.items()]
    ),
    "late program change": adding(3, (9600, b"\xc2\x22")),
    "one channel on several ports": midi(
        [conductor()]
        + [[meta(0x21, [k]), *part("", *SONG[name], 9 * (name == "Drums"))] for k, name in enumerate(SONG)]
    ),
    **{
        f"{ticks} ticks a quarter": midi(chunks(at=lambda q, n=ticks: round(q * n)), ticks)
        for ticks in (4, 24, 100, 30720)
    },
    "SMPTE": midi(chunks(at=lambda quarters: round(600 * quarters)), 0xE728),
}


@pytest.mark.parametrize("case", SAME_SONG)
def test_the_same_song_saved_another_way(case):
    song = parse_song(SAME_SONG[case], "song.mid")
    assert music(song) == expected()
    assert (song.bars, song.bpm, song.tempos, song.keys) == (BARS, 100, [Tempo(0, 100)], [Key(0, 2)])
    assert bool(song.warnings) == case.startswith("keyswitches")
    assert music(parse_song(midi_bytes(song), "again.mid")) == expected()


@pytest.mark.parametrize("program", [None, 0])
def test_names_decide_when_all_is_on_one_channel(program):
    names = ["Flute 1", "Keys", "E-Bass", "Drum_Kit"]
    song = read([conductor(), *(part(name, program, notes, 0) for name, (_, notes) in zip(names, SONG.values()))])
    assert music(song) == expected()


def test_missing_tempo_and_metre_are_assumed_aloud():
    song = read(chunks()[1:])
    assert (music(song), song.bars, song.bpm, song.keys) == (expected(), BARS, 120, [])
    assert "4/4" in song.warnings[0] and "120" in song.warnings[1]


@pytest.mark.parametrize(
    ("changes", "starts"),
    [
        ([(3, 4, 8), (4, 4, 20)], [0, 4, 8, 11, 14, 17, 20, 24, 28]),
        ([(3, 4, 14)], [0, 4, 8, 12, 14, 17, 20, 23, 26, 29]),
        ([(6, 8, 7.99)], [0, 4, 8, 11, 14, 17, 20, 23, 26, 29]),
        ([(4, 4, 9.3)], [0, 4, 8, 12, 16, 20, 24, 28]),
    ],
)
def test_metre_changes(changes, starts):
    song = parse_song(adding(0, *(metre(n, d, round(480 * at)) for n, d, at in changes)), "song.mid")
    assert [bar.start / 12 for bar in song.bars] == starts
    assert music(song) == expected()


def test_a_stuck_last_chord_adds_no_empty_bars():
    assert len(parse_song(adding(2, *note_events([(28, 400, 70)], 1)), "song.mid").bars) <= 10


def test_tempo_changes_and_markers():
    song = parse_song(adding(0, tempo(100, 960), tempo(80, 11520), meta(6, b"Chorus", 7680)), "song.mid")
    assert (song.tempos, song.bpm, song.marks) == ([Tempo(0, 100), Tempo(288, 80)], 100, [Mark(192, "Chorus")])


def test_format_2_plays_its_tracks_in_turn():
    song = parse_song(midi([part("", 0, [(0, 4, pitch)], 0) for pitch in (60, 62)], kind=2), "song.mid")
    assert music(song) == [(0, [(0, 60, 48)]), (0, [(48, 62, 48)])]


def test_gain_is_volume_times_expression():
    song = parse_song(adding(0, control(0, 7, 50), control(0, 11, 0, 960)), "song.mid")
    assert [note[3:5] for note in song.tracks[0].notes[:3]] == [(80, 0.5), (80, 0.5), (80, 0)]
    assert {note.gain for note in song.tracks[1].notes} == {1}


def test_names_are_safe_to_show():
    names = ["钢琴".encode(), b"Keys <L&R>\0\x1b"]
    song = read([conductor(), *([meta(3, name), *part("", 0, [(0, 1, 60)], k)] for k, name in enumerate(names))])
    assert [track.name for track in song.tracks] == ["钢琴", "Keys <L&R>"]


@pytest.mark.parametrize(
    ("name", "title"), [(b"Night Walk", "Night Walk"), (b"untitled", "song"), (b"Track 1", "song")]
)
def test_title(name, title):
    assert parse_song(adding(0, meta(3, name)), "folder/song.mid").title == title


def test_a_file_name_that_is_no_text_still_makes_a_title():
    assert parse_song(CLEAN, os.fsdecode(b"caf\xe9.mid")).title == "caf\ufffd"


@pytest.mark.parametrize(
    ("kind", "texts"),
    [(5, [b"Wil-", b"low", b"bend"]), (5, [b"Wil", b"low ", b"bend\r"]), (1, [b"\\Wil", b"low", b" bend"])],
)
def test_lyrics_are_bare_syllables_at_their_notes(kind, texts):
    words = [meta(1, b"@KMIDI KARAOKE FILE"), *(meta(kind, text, at) for text, at in zip(texts, (0, 670, 960)))]
    song = read([*chunks(), words])
    assert song.lyrics == [Lyric(0, "Wil", True), Lyric(18, "low"), Lyric(24, "bend")]
    assert music(song) == expected()


def test_chord_names_and_credits_are_no_lyrics():
    texts = [meta(1, name, 480 * k) for k, name in enumerate([b"Am", b"G7", b"C", b"Sequenced by someone"] * 8)]
    assert read([*chunks(), texts]).lyrics == []


def test_a_low_note_in_a_low_part_is_no_keyswitch():
    notes = [(0, 1, 16), (1, 1, 28), (2, 1, 35), (3, 1, 40)]
    assert music(read([conductor(), part("", 38, notes, 0)])) == [(38, on_grid(notes))]


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"", "is empty"),
        (b"Just some words.", "not a MIDI file"),
        (midi([conductor()]), "no notes"),
        (CLEAN[: len(CLEAN) // 2], "cut short"),
        (CLEAN[:12], "cut short"),
        (header(5) + b"".join(TRACKS[:3]) + b"MTr", "cut short"),
        (header(5, 0) + b"".join(TRACKS), "damaged"),
        (header(2) + b"MTrk\0\0\0\x20" + b"\xff" * 32 + TRACKS[1], "damaged in track 1"),
        (adding(1, *note_events([(20_000, 1, 60)], 0)), "5,001 bars long; the limit is 5,000"),
        (CLEAN + bytes(8 * 2**20), "is 8.1 MB; the limit is 8 MB"),
        (midi([part("", 0, [(0, 1, 60)], 0)] * 1001), "1,000 tracks"),
        (midi([[]] * 2**15), "32,767 tracks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_are_one_line_that_names_the_file(data, why):
    with pytest.raises(ArrangeError, match=rf"^bad\.mid: [^\n]*{why}[^\n]*$"):
        parse_song(data, "bad.mid")


def test_tracks_without_notes_do_not_count_toward_the_limit():
    assert len(read([conductor(), *[part("", 0, [(0, 1, 60)], 0)] * 1000]).tracks) == 1000


def test_missing_tracks_are_reported():
    assert "3 of its 5 tracks" in parse_song(header(5) + b"".join(TRACKS[:3]), "song.mid").warnings[0]


def test_a_folder_and_a_missing_path(tmp_path):
    with pytest.raises(ArrangeError, match="folder"):
        read_song(tmp_path)
    with pytest.raises(ArrangeError, match="no such file"):
        read_song(tmp_path / "absent.mid")


@settings(max_examples=80)
@given(st.lists(st.tuples(st.integers(0, 400) | st.integers(0, len(CLEAN)), st.binary(max_size=3)), max_size=4))
def test_a_damaged_file_is_read_whole_or_refused(edits):
    data = bytearray(CLEAN)
    for at, replacement in edits:
        data[at : at + 1] = replacement
    with contextlib.suppress(ArrangeError):
        song = parse_song(bytes(data), "song.mid")
        assert all(note.onset + note.duration <= song.bars[-1].end for track in song.tracks for note in track.notes)
        assert midi_bytes(song).startswith(b"MThd")


def test_the_reference_cases(shared):
    def notes(name):
        return [[note[:3] for note in track.notes] for track in read_song(shared / "midi-cases" / name).tracks]

    with (shared / "midi-cases/cases.tsv").open() as table:
        for case in csv.DictReader(table, delimiter="\t"):
            if case["same_as_clean"] == "yes" or case["file"].startswith(("drums_", "played", "short", "free")):
                assert notes(case["file"]) == notes("clean.mid"), case["file"]
            elif case["file"].startswith("bad_"):
                with pytest.raises(ArrangeError):
                    notes(case["file"])


def test_a_count_in_and_what_stands_before_the_music_leave_the_score():
    tracks = chunks(at=lambda quarters: round(480 * (quarters + 8)))
    tracks[0] += [meta(6, b"Setup"), meta(6, b"Intro", 1920), meta(5, b"Heading "), meta(5, b"la ", 3840)]
    song = read([*tracks, part("Clicks", None, [(4 + k, 0.1, 37) for k in range(4)], 9)])
    assert (music(song), song.marks, song.lyrics) == (expected(), [Mark(0, "Intro")], [Lyric(0, "la")])
