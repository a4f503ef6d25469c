"""Rhythm, feel and ornaments, from MIDI files at 100 bpm. Times are in ticks, twelve to a quarter note."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from building import conductor, metre, part, read, tempo
from hypothesis import given
from hypothesis import strategies as st

from arrange_cli.music.song import Bar, Feel, Note, Song, Track, without_overlaps
from arrange_cli.rhythm.feel import feel_of

SCALE = [60, 62, 64, 65, 67, 69, 71, 72, 74, 76]


def beats(*figures, count=32, first=0):
    """The figures in turn, one to a quarter note."""
    return [12 * k + place for k in range(first, first + count) for place in figures[k % len(figures)]]


def line(onsets, miss=0.0, lag=0.0, seed=0):
    """A legato scale at those times, as (start, length, pitch)."""
    starts = np.maximum(np.array(onsets, float) + lag + np.random.default_rng(seed).normal(0, miss, len(onsets)), 0)
    lengths = 0.93 * np.diff(starts, append=12 * (onsets[-1] // 12 + 1))
    return [(start, length, SCALE[k % len(SCALE)]) for k, (start, length) in enumerate(zip(starts, lengths))]


def song_of(*tracks, pulse=True, head=None, resolution=480, **options):
    def at(quarters):
        return round(resolution * quarters)

    chunks = [
        part("", 0, [(start / 12, length / 12, pitch) for start, length, pitch in notes], k + 2, at=at)
        for k, notes in enumerate(tracks)
    ]
    bass = [part("Bass", 33, [(k, 1, 36) for k in range(int(tracks[0][-1][0] // 12) + 1)], 1, at=at)]
    return read([head or conductor(), *chunks, *(bass if pulse else [])], resolution, **options)


def onsets(song, track=0):
    return [note.onset for note in song.tracks[track].notes]


def share_found(song, true, track=0):
    return len(set(onsets(song, track)) & set(true)) / len(true)


def even(count):
    return [Fraction(12 * k, count) for k in range(count)]


@pytest.mark.parametrize("resolution", [96, 480])
@pytest.mark.parametrize("count", [3, 4, 5, 6, 7, 8, 9, 11, 12, 16])
def test_even_notes_stay_even(count, resolution):
    true = beats(even(count), count=16)
    song = song_of(line(true), resolution=resolution)
    assert [note[:3:2] for note in song.tracks[0].notes] == [(onset, Fraction(12, count)) for onset in true]
    assert len(song.bars) == 4
    assert all(type(time) is int for note in song.tracks[0].notes for time in note[:3:2] if time % 1 == 0)


@pytest.mark.parametrize(
    "figure", [[0, 8], [0, 4], [0, 4.5, 6, 10.5], [0, 10.5], [0, 6, 8, 10], [0, 3, 4, 6, 8, 9], [0, 10.5, 11.25]]
)
def test_an_exact_figure_stays_even_if_it_comes_once(figure):
    true = [*beats([0, 6], [0, 3, 6, 9], count=16), *beats(figure, count=1, first=16), *beats([0, 6], first=17)]
    assert onsets(song_of(line(true))) == true


@pytest.mark.parametrize("count", [3, 5, 6, 8])
def test_played_runs_are_even(count):
    true = beats([0], even(count), [0, 6], [0, 3, 6, 9])
    assert share_found(song_of(line(true, miss=0.22)), true) > 0.97


@pytest.mark.parametrize("seed", range(4))
def test_loose_sixteenths_make_no_tuplets(seed):
    true = (3 * np.flatnonzero(np.random.default_rng(seed).random(800) < 0.5)).tolist()
    song = song_of(line(true, miss=0.5, seed=seed), pickup=0)
    assert share_found(song, true) > 0.98 and not song.feels
    assert np.mean([onset % 3 > 0 for onset in onsets(song)]) < 0.01


@pytest.mark.parametrize("lag", [-1.2, 0.75, 1.5])
def test_a_track_that_pushes_or_drags_is_on_the_beat(lag):
    true = beats([0, 6], [0, 9], [6], [0, 3, 6, 9])
    assert onsets(song_of(line(true, miss=0.2, lag=lag), line(beats([0, 6])))) == true


@pytest.mark.parametrize("seed", range(3))
def test_a_loose_quarter_note_triplet_is_one_and_a_syncopation_is_none(seed):
    true = beats([0, 6], [0], [0, 8], [4], [0, 9], [6], [0, 6], [0])
    assert onsets(song_of(line(true, miss=0.35, seed=seed))) == true


def test_triplets_count_from_the_bar_line_after_an_eighth_pickup():
    true = [0, 6, 10, 14, *(18 + time for time in beats([0, 3, 6, 9]))]
    assert onsets(song_of(line(true), pulse=False, pickup=0.5)) == true


@pytest.mark.parametrize(("end", "duration"), [(45.6, 48), (42, 42), (24.4, 24), (0.1, 6), (9, 9), (22, 24), (49, 48)])
def test_a_note_ends_at_a_plain_place_near_its_release(end, duration):
    assert song_of([(0, end, 60), (48, 12, 62), (60, 12, 64)]).tracks[0].notes[0].duration == duration


def test_detached_playing_leaves_no_short_rests():
    notes = [(12 * k, length, 60) for k, length in enumerate(np.random.default_rng(0).uniform(9.4, 12, 32))]
    assert {note.duration for note in song_of(notes).tracks[0].notes} == {12}


def test_short_played_eighths_are_staccato_and_written_rests_stay():
    played = [(6 * k, length, 60) for k, length in enumerate(np.random.default_rng(0).uniform(1.6, 2.5, 32))]
    assert {(note.duration, note.marks) for note in song_of(played).tracks[0].notes} == {(6, ("staccato",))}
    written = [(6 * k, 3, 60) for k in range(32)]
    assert {(note.duration, note.marks) for note in song_of(written).tracks[0].notes} == {(3, ())}


def test_a_notation_program_s_short_rests_stay():
    written = [(12 * k + at, 0.95 * length, 60) for k in range(16) for at, length in ((0, 6), (9, 3))]
    assert [note.duration for note in song_of(written).tracks[0].notes] == [6, 3] * 16


def test_a_few_repeated_notes_in_a_run_are_no_tremolo():
    pitches = [67, 67, 67, 69, 67, 67, 71, 67] * 4
    song = song_of([(0.75 * k, 0.7, pitch) for k, pitch in enumerate(pitches)])
    assert [note.pitch for note in song.tracks[0].notes] == pitches


def test_a_chord_s_notes_end_together():
    chords = [(48 * bar, 20.3 + 1.3 * k, 60 + 4 * k) for bar in range(4) for k in range(4)]
    assert {note.duration for note in song_of(chords).tracks[0].notes} == {24}


@pytest.mark.parametrize("late", [0.9, 1.7, 2.4, 3.4])
def test_a_last_chord_a_shade_late_is_on_the_downbeat(late):
    close = [(192 + late + 0.1 * k, 40, pitch) for k, pitch in enumerate((60, 64, 67))]
    song = song_of([*line(beats([0, 6], count=16)), *close], pulse=False)
    assert [note.onset for note in song.tracks[0].notes[-3:]] == [192] * 3


@pytest.mark.parametrize("place", [7, 7.4, 8, 8.5])
def test_swung_eighths_are_shared_by_every_track(place):
    tracks = [line(beats([0, place]), miss=0.25, seed=seed) for seed in range(3)]
    song = song_of(*tracks, line(beats([0], [0], [0, 6], [0], [0, 9])), line(beats([0], [0, 4, 8], [0], [0])))
    assert song.feels == [Feel(0, "swung eighths")] and feel_of(song, 0, 384) == "swung eighths"
    assert all(onsets(song, k) == beats([0, 8]) for k in range(3))
    assert onsets(song, 3) == beats([0], [0], [0, 8], [0], [0, 8])
    assert onsets(song, 4) == beats([0], [0, 4, 8], [0], [0])


@pytest.mark.parametrize("place", [3.5, 3.7, 4])
def test_swung_sixteenths(place):
    song = song_of(line(beats([0, place, 6, 6 + place]), miss=0.15), line(beats([0, 6], [0], [0, 9], [0])))
    assert song.feels == [Feel(0, "swung sixteenths")]
    assert (onsets(song), onsets(song, 1)) == (beats([0, 4, 6, 10]), beats([0, 6], [0], [0, 10], [0]))


def test_feel_belongs_to_a_section():
    played = [*beats([0, 6]), *beats([0, 7.5], first=32), *beats([0, 6], first=64)]
    song = song_of(line(played, miss=0.2))
    assert song.feels == [Feel(384, "swung eighths"), Feel(768, "straight")]
    assert [feel_of(song, start, start + 384) for start in (0, 384, 768)] == ["straight", "swung eighths", "straight"]


@pytest.mark.parametrize("figures", [[[0, 9]], [[0, 6], [0, 4, 8], [0, 6], [0]], [[0, 6], [0, 6], [0, 6], even(6)]])
def test_dotted_notes_and_a_few_triplets_are_no_swing(figures):
    song = song_of(line(beats(*figures)))
    assert (song.feels, feel_of(song, 0, 384), onsets(song)) == ([], "straight", beats(*figures))


@pytest.mark.parametrize(
    ("figures", "name"),
    [
        ([[0, 6], [0, 3, 6, 9]], "straight"),
        ([[0]], "straight"),
        ([[0, 8], [0], [0, 8], [8]], "swung eighths"),
        ([[0, 8], [0, 8], [0, 8], [0, 4, 8]], "swung eighths"),
        ([[0, 4, 6, 10], [0, 10], [0, 6]], "swung sixteenths"),
        ([[0, 4, 8], [0, 4, 8], [0, 8]], "compound"),
        ([[0, 8], [4], [0], [0]], "straight"),
    ],
)
def test_the_feel_of_a_song_without_marks(figures, name):
    song = Song([Track("", 0, [Note(time, 60, 1) for time in beats(*figures)])], [Bar(48 * k, 48) for k in range(8)])
    assert feel_of(song, 0, 384) == feel_of(song, 192, 384) == name
    assert feel_of(replace(song, feels=[Feel(0, "swung eighths")]), 0, 384) == "swung eighths"


@pytest.mark.parametrize("numerator", [6, 9, 12])
def test_compound_metres_are_compound_and_never_swung(numerator):
    true = [18 * k + place for k in range(24) for place in (0, 9, 12)]
    song = song_of(line(true, miss=0.3), pulse=False, head=[tempo(100), metre(numerator, 8)])
    assert (onsets(song), song.feels, feel_of(song, 0, 432)) == (true, [], "compound")


def test_bars_between_the_ticks_keep_their_notes_and_a_later_metre_its_place():
    true = [*(Fraction(39, 2) * bar + place for bar in range(9) for place in (0, 6, 9)), Fraction(351, 2)]
    song = song_of(line(true), pulse=False, head=[tempo(100), metre(13, 32), metre(2, 4, 7020)])
    assert onsets(song) == true
    assert [bar.metre for bar in song.bars] == [(13, 32)] * 9 + [(2, 4)]


def in_a_phrase(notes):
    """What is read of notes that lie about the second bar's first two beats."""
    found = song_of([(0, 24, 48), (24, 24, 50), *notes, (72, 24, 53)]).tracks[0].notes
    return [(*note[:3], *note.marks, *note.graces) for note in found[2:-1]]


def shake(pitches, step):
    return [(48 + step * k, 0.9 * step, pitches[k % len(pitches)]) for k in range(round(24 / step))]


@pytest.mark.parametrize(
    ("notes", "written"),
    [
        (shake([72, 74], 1.5), [(48, 72, 24, "trill")]),
        (shake([72, 71], 1.72), [(48, 71, 24, "trill")]),
        ([*shake([72, 74], 1.2), (48, 12, 60), (60, 12, 62)], [(48, 72, 24, "trill"), (48, 60, 12), (60, 62, 12)]),
        (shake([72], 1.5), [(48, 72, 24, "tremolo")]),
        (shake([60, 67], 1.5), [(48, 67, 24, "tremolo"), (48, 60, 24, "tremolo")]),
        (shake([72, 74], 3), [(48 + 3 * k, 72 + k % 2 * 2, 3) for k in range(8)]),
        ([(47, 1, 71), (48, 24, 72)], [(48, 72, 24, -1)]),
        ([(48, 1.1, 74), (49.1, 23, 72)], [(48, 72, 24, 2)]),
        ([(45.8, 1, 69), (46.9, 1, 71), (48, 24, 72)], [(48, 72, 24, -3, -1)]),
        ([(48, 1.1, 72), (49.1, 1.1, 71), (50.2, 21.8, 72)], [(48, 72, 24, "mordent")]),
        ([(48 + 1.1 * k, 1.1 if k < 3 else 20.7, p) for k, p in enumerate((74, 72, 71, 72))], [(48, 72, 24, "turn")]),
        ([(48 + 0.9 * k, 23 - k, 60 + 4 * k) for k in range(4)], [(48, p, 24, "arpeggio") for p in (72, 68, 64, 60)]),
        ([(45 + k, 26 - k, 60 + 4 * k) for k in range(4)], [(48, p, 24, "arpeggio") for p in (72, 68, 64, 60)]),
        ([(48 + 0.4 * k, 23, 60 + 4 * k) for k in range(4)], [(48, p, 24) for p in (72, 68, 64, 60)]),
        ([(48 + 1.5 * k, 1.4, 60 + 4 * k) for k in range(4)], [(48 + 1.5 * k, 60 + 4 * k, 1.5) for k in range(4)]),
    ],
)
def test_ornaments_become_marks_on_plain_notes(notes, written):
    assert in_a_phrase(notes) == written


@given(
    st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 900), st.integers(58, 66)), min_size=1, max_size=40),
    st.sampled_from([(4, 4), (7, 8), (6, 8), (5, 16), (13, 32)]),
)
def test_any_playing_gives_orderly_notes_near_their_attacks(rows, signature):
    played = [(start / 40, length / 40, pitch) for start, length, pitch in rows]
    song = song_of(played, pulse=False, head=[tempo(100), metre(*signature)])
    notes = song.tracks[0].notes
    assert notes == without_overlaps(notes)
    assert all(note.onset >= 0 and note.duration > 0.3 and note.end <= song.bars[-1].end for note in notes)
    assert all((note.onset * 40040 * 12) % 1 == 0 for note in notes)
    starts = song.timeline.to_grid([start for start, _, _ in rows])
    assert all(np.abs(starts - float(note.onset)).min() < 6 for note in notes)
