from dataclasses import replace
from fractions import Fraction
from typing import get_args

import pytest
from building import chunks, events_of, midi, read
from hypothesis import given
from hypothesis import strategies as st

from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import parse_song
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.song import Bar, Chord, Key, Note, NoteMark, Song, Track, exact, without_overlaps

BARS = [Bar(48 * k, 48) for k in range(4)]


def piece(*notes, **more):
    return Song([Track("", 0, without_overlaps(notes))], BARS, **{"bpm": 100, "keys": [Key(0, 0)], **more})


def strokes(song):
    """(start, end, pitch, velocity), at 40 to a tick. No key goes down twice, and none stays down."""
    down, found = {}, []
    for tick, (status, *data) in events_of(midi_bytes(song))[-1]:
        if status >> 4 == 9:
            assert data[0] not in down
            down[data[0]] = tick, data[1]
        elif status >> 4 == 8:
            start, velocity = down.pop(data[0])
            found.append((start, tick, data[0], velocity))
    assert not down
    return sorted(found)


@pytest.mark.parametrize(
    ("mark", "pitches"),
    [
        ("trill", [64, 65] * 4),
        ("tremolo", [64] * 8),
        ("mordent", [64, 62, 64]),
        ("inverted-mordent", [64, 65, 64]),
        ("turn", [65, 64, 62, 64]),
    ],
)
def test_an_ornament_fills_its_note(mark, pitches):
    played = strokes(piece(Note(12, 64, 12, marks=(mark,))))
    assert [pitch for _, _, pitch, _ in played] == pitches
    assert [480, *(end for _, end, _, _ in played)] == [*(start for start, *_ in played), 960]


def test_an_ornament_follows_the_key_and_the_chord():
    trill = Note(0, 64, 12, marks=("trill",))
    assert strokes(piece(trill, keys=[Key(0, 2)]))[1][2] == 66
    assert strokes(piece(trill, Note(12, 66, 12), keys=[]))[1][2] == 66
    assert strokes(piece(Note(0, 69, 12, marks=("mordent",)), chords=[Chord(0, 48, 4, (0, 4, 7), 4)]))[1][2] == 68


def test_a_trill_on_a_drum_is_a_roll():
    roll = replace(piece(), tracks=[Track("", DRUMS, [Note(0, 38, 12, marks=("trill",))])])
    assert [pitch for _, _, pitch, _ in strokes(roll)] == [38] * 8


def test_grace_notes_take_their_time_from_the_note_before():
    played = strokes(piece(Note(0, 60, 12), Note(12, 64, 12, graces=(3, 1))))
    assert [stroke[:3] for stroke in played] == [(0, 392, 60), (392, 436, 67), (436, 480, 65), (480, 960, 64)]
    assert [stroke[:3] for stroke in strokes(piece(Note(0, 64, 12, graces=(1,))))] == [(0, 44, 65), (44, 480, 64)]


def test_an_arpeggio_rises_and_ends_together():
    played = strokes(piece(*(Note(0, pitch, 24, marks=("arpeggio",)) for pitch in (60, 64, 67))))
    assert [stroke[:3] for stroke in played] == [(0, 960, 60), (32, 960, 64), (64, 960, 67)]


def test_staccato_is_short_and_an_accent_is_loud():
    played = strokes(piece(Note(0, 60, 12, marks=("staccato",)), Note(12, 60, 12, marks=("accent",))))
    assert played == [(0, 240, 60, 80), (480, 960, 60, 94)]


def test_times_between_ticks_lie_at_the_nearest_file_tick():
    notes = [Note(exact(12 * k, 7), 60 + k, Fraction(12, 7)) for k in range(7)]
    for song in (piece(*notes), replace(read(chunks()), tracks=piece(*notes).tracks)):
        assert [start for start, *_ in strokes(song)] == [round(480 * k / 7) for k in range(7)]


TIMES = st.builds(exact, st.integers(1, 90), st.sampled_from([1, 1, 2, 4, 5, 7]))
MARKS = st.lists(st.sampled_from(get_args(NoteMark)), max_size=2, unique=True).map(tuple)
GRACES = st.lists(st.integers(-3, 3), max_size=3).map(tuple)


@given(st.lists(st.tuples(TIMES, st.integers(0, 15), TIMES, MARKS, GRACES), min_size=1, max_size=12))
def test_marks_and_exact_times_read_back(rows):
    song = piece(*(Note(at, 8 * k + 4, length, marks=marks, graces=graces) for at, k, length, marks, graces in rows))
    assert strokes(song)
    assert parse_song(midi_bytes(song), "out.mid").tracks[0].notes == song.tracks[0].notes


def test_a_note_that_was_edited_since_is_read_as_it_now_sounds():
    written = events_of(midi_bytes(piece(Note(0, 60, 12, marks=("staccato",)), Note(12, 62, 12, marks=("trill",)))))
    written[1] = [(tick, event[:1] + b"\x48" + event[2:] if event[1] == 60 else event) for tick, event in written[1]]
    notes = parse_song(midi(written), "edited.mid").tracks[0].notes
    assert notes == [Note(0, 72, 6), Note(12, 62, 12, marks=("trill",))]
