from dataclasses import replace

import pytest
from building import GS_RESET, chunks, control, events_of, expected, meta, music, read, sysex

from arrange_cli.files.midi.tuning import retuned
from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import parse_song
from arrange_cli.music.song import Key, Note, Track

NEW = Track("New", 40, [Note(0, 76, 12), Note(240, 76, 12)])


def message(text, tick=0):
    return sysex(bytes.fromhex(text), tick)


UP_TWO = {
    "GS master": [message("411042124000054279")],
    "XG master": [message("43104c00000642")],
    "universal": [message("7f7f04040042")],
    "GS parts": [message(f"4110421240{0x11 + channel:x}164200") for channel in range(3)],
    "XG parts": [message(f"43104c080{channel}0842") for channel in range(3)],
    "coarse tuning": [control(channel, *each) for channel in range(3) for each in ((101, 0), (100, 2), (6, 66))],
}


def tuned(*events):
    tracks = chunks()
    tracks[0] += events
    return read(tracks)


def moved(*shifts):
    return [
        (program, [(onset, pitch + by, length) for onset, pitch, length in notes])
        for (program, notes), by in zip(expected(), shifts)
    ]


@pytest.mark.parametrize(
    "shift", ["411042124011163d5c", "41104212401115003d5d", "43104c0800083d", "43004c0003080007003d0831"]
)
def test_a_key_shift_moves_one_track_and_not_the_key(shift):
    song = tuned(message(shift))
    assert (music(song), song.keys) == (moved(-3, 0, 0, 0), [Key(0, 2)])


def test_notes_are_retuned_for_a_player_that_ignores_the_messages():
    song = tuned(*UP_TWO["GS master"], message("43104c0800083d"))
    plain = [
        [(t, bytes(m.bytes())) for t, m in chunk if m.type != "sysex"] for chunk in retuned(song.timeline.chunks, 480)
    ]
    assert music(read(plain)) == music(song) == moved(-1, 2, 2, 0)


def test_a_reset_ends_a_transposition():
    assert tuned(*UP_TWO["GS master"], sysex(GS_RESET, 7680)).keys == [Key(0, 4), Key(192, 2)]


@pytest.mark.parametrize("case", UP_TWO)
@pytest.mark.parametrize("kept", [[], [1], [3], [0, 1, 2, 3]])
def test_kept_and_new_tracks_sound_in_one_key(case, kept):
    song = tuned(*UP_TWO[case])
    assert (music(song), song.keys) == (moved(2, 2, 2, 0), [Key(0, 4)])
    for new in ([NEW], []) if kept else ([NEW],):
        piece = replace(song, tracks=[*(song.tracks[k] for k in kept), *new])
        again = parse_song(midi_bytes(piece), "out.mid")
        assert music(again) == music(piece)
        assert again.keys == song.keys or (kept, new) == ([3], [])


def test_a_transposition_within_the_song_changes_the_key():
    song = tuned(message("7f7f04040042", 7680))
    assert song.keys == [Key(0, 2), Key(192, 4)]
    assert meta(0x59, [4, 0], 7680) in events_of(midi_bytes(replace(song, tracks=[NEW])))[0]
    beside = parse_song(midi_bytes(replace(song, tracks=[song.tracks[1], NEW])), "out.mid")
    assert (beside.tracks[1].notes, beside.keys) == (NEW.notes, song.keys)
