import csv
import runpy
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lines import ALBERTI, ANSWER, BASS, CHORDS, REST, TUNE, notes, song_of, struck, track

from arrange_cli.analysis.melody.finder import find_melody, split_tune
from arrange_cli.analysis.melody.marks import SURE, name_odds
from arrange_cli.errors import ArrangeError
from arrange_cli.files.read import read_song
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.passage import passage_of
from arrange_cli.music.song import Chord, Lyric, Note

EXAMPLES = Path(__file__).parent.parent / "examples"


def split(song, melody=None):
    """The (onset, pitch) of the lead line and of each other part."""
    passage = passage_of(song)
    tune, rest = split_tune(song, passage, melody)
    return struck(passage.notes_of(tune)) if tune else None, [struck(passage.notes_of(layer)) for layer in rest]


def band(*tracks, **fields):
    return song_of(*tracks, track(4, notes(CHORDS * 4)), track(33, notes(BASS * 4)), **fields)


def stripped(song):
    return replace(song, tracks=[replace(each, name="") for each in song.tracks], lyrics=[])


@pytest.mark.parametrize(
    "name", ["Melody", "MÉLODIE", "LeadVox", "Vocals 1", "Gesang", "CANTO", "voz", "Вокал", "ボーカル", "主旋律"]
)
def test_names_of_a_melody(name):
    assert name_odds(name) >= SURE


@pytest.mark.parametrize(
    "name", ["Backing Vocals", "Vocal 2", "Countermelody", "Voice Oohs", "Synth Voice", "Melodic Tom", "Lead Guitar"]
)
def test_names_that_only_look_like_it(name):
    assert name_odds(name) < SURE


@pytest.mark.parametrize("singer", [0, 1])
def test_a_name_or_the_lyrics_decide_between_two_tunes(singer):
    tracks = [track(73, notes(TUNE * 4)), track(71, notes(ANSWER * 4))]
    assert find_melody(band(*tracks, lyrics=[Lyric(note.onset, "la") for note in tracks[singer].notes])) == singer
    tracks[singer].name = "Melodia"
    assert find_melody(band(*tracks)) == singer


def test_the_index_counts_drums_and_effects():
    song = band(track(DRUMS, notes("C2:2 D2:2 " * 32)), track(122, notes("C4:8")), track(65, notes(TUNE * 4)))
    assert find_melody(song) == 2
    assert split(song, 2)[0] == struck(notes(TUNE * 4))
    for unpitched in (0, 1, 9):
        with pytest.raises(ArrangeError, match="cannot be the melody"):
            split(song, unpitched)


def test_the_example_song_is_led_by_its_guitar_hook_and_its_singer():
    song = stripped(read_song(EXAMPLES / "song.mid"))
    voice, guitar, piano, strings, bass = (struck(each.notes) for each in song.tracks[:5])
    assert find_melody(song) == 0
    assert split(song) == (voice | guitar, [piano, strings, bass])


def test_the_example_piano_piece_has_its_tune_inside_one_track():
    song = read_song(EXAMPLES / "piano-piece.mid")
    tune, _ = split(song)
    tops = {note.onset: note.pitch for note in reversed(song.tracks[0].notes)}
    assert find_melody(song) is None
    assert tune == {(onset, pitch) for onset, pitch in tops.items() if pitch >= 65}  # the left hand stays under F4
    assert split(song, 0)[0] == tune


@pytest.mark.parametrize("under", [[-3], [-12], [-5, -9], [-12, -24]], ids=["thirds", "octaves", "triads", "unison"])
@pytest.mark.parametrize("shift", [0, -10])
def test_a_tune_that_is_thickened_keeps_all_its_notes(under, shift):
    voices = [notes((TUNE + ANSWER) * 2, shift + interval) for interval in (0, *under)]
    assert split(song_of(track(0, *voices)))[0] == struck(voices[0])


@pytest.mark.parametrize("staves", [1, 2])
def test_a_pianist_s_introduction_and_rests_add_nothing_to_the_tune(staves):
    right = notes(REST + TUNE + "r:8 " + ANSWER), notes(REST + "C5:2 r:30 r:16 G4:2")
    left = notes(ALBERTI * 2 + "C3 G3 E3 G3 " * 2 + ALBERTI)
    tracks = [track(0, *right, left)] if staves == 1 else [track(0, *right), track(0, left)]
    assert split(song_of(*tracks))[0] == struck(right[0])


def test_a_chord_chart_has_no_tune_however_its_top_notes_move():
    shapes = [
        (0, (0, 4, 7), "E4+G4+C5"),
        (7, (0, 4, 7), "G4+B4+D5"),
        (9, (0, 3, 7), "A4+C5+E5"),
        (5, (0, 4, 7), "A4+C5+F5"),
    ]
    shapes = [
        *shapes,
        (4, (0, 3, 7), "G4+B4+E5"),
        (2, (0, 3, 7), "F4+A4+D5"),
        shapes[0],
        (7, (0, 4, 7), "D4+G4+B4"),
    ] * 4
    song = song_of(track(0, notes(" ".join(f"{text}:2" for *_, text in shapes))))
    assert split(song)[0]
    song.chords = [Chord(12 * k, 12, root, intervals, root) for k, (root, intervals, _) in enumerate(shapes)]
    assert split(song) == (None, [struck(song.tracks[0].notes)])


def test_a_melody_shared_by_two_tracks_is_one_line():
    song = band(track(53, notes((TUNE + REST) * 2)), track(65, notes((REST + ANSWER) * 2)))
    assert split(song) == (struck(notes((TUNE + ANSWER) * 2)), [struck(notes(CHORDS * 4)), struck(notes(BASS * 4))])


def test_doublings_and_echoes_go_and_a_harmony_stays():
    sung = (TUNE + ANSWER) * 2
    copies = [track(73, notes(sung)), track(9, notes(sung, 12)), track(80, notes(sung, delay=9))]
    _, rest = split(band(track(53, notes(sung), name="Melody"), *copies, track(52, notes(sung, -5))))
    assert rest == [struck(notes(sung, -5)), struck(notes(CHORDS * 4)), struck(notes(BASS * 4))]


def test_a_bass_in_octaves_with_the_tune_stays_the_bass():
    song = song_of(track(40, notes(TUNE)), track(42, notes(TUNE, -24)))
    assert split(song) == (struck(notes(TUNE)), [struck(notes(TUNE, -24))])


def test_a_chosen_track_gives_the_top_of_every_attack():
    chosen = track(25, notes("E4+G4+C5:4 E3 G3 C4+E4:2 " * 16))
    tune, _ = split(band(track(53, notes(TUNE * 4), name="Melody"), chosen), 1)
    assert tune == struck(notes("C5:4 E3 G3 E4:2 " * 16))


def test_a_chorale_is_led_by_its_soprano_though_the_alto_moves_more():
    soprano = "E5:4 D5:4 C5:4 D5:4 E5:4 F5:4 E5:8"
    voices = [notes(BASS, 12), notes(ANSWER, -5), notes(soprano), notes("G3:4 A3:4 " * 4)]
    song = song_of(*(track(0, voice) for voice in voices))
    assert find_melody(song) == 2
    assert split(song)[0] == struck(notes(soprano))


def test_a_fugue_is_led_by_the_subject_that_enters_alone():
    low, high = notes(TUNE + ANSWER * 2, -24), notes(REST + TUNE * 2, 7)
    tune, _ = split(song_of(track(6, high), track(6, low)))
    assert tune == struck(notes(TUNE, -24) + high)


def test_the_lead_moves_to_the_viola_under_a_held_violin():
    first, viola = notes(TUNE + "G5:8 " * 4 + TUNE), notes("E4:8 " * 4 + ANSWER + "E4:8 " * 4)
    tune, _ = split(song_of(track(40, first), track(41, viola), track(42, notes(BASS * 3, 12))))
    assert struck(notes(TUNE + ANSWER + TUNE)) <= tune


def test_the_left_hand_does_not_take_over_when_the_right_hand_rests():
    right = notes(TUNE + REST + TUNE)
    assert split(song_of(track(0, notes(ALBERTI * 3)), track(0, right))) == (
        struck(right),
        [struck(notes(ALBERTI * 3))],
    )


@pytest.mark.parametrize(("program", "shift"), [(0, 0), (33, -36)])
def test_a_bare_melody_is_all_tune(program, shift):
    song = song_of(track(program, notes(TUNE, shift)))
    assert find_melody(song) == 0
    assert split(song) == (struck(notes(TUNE, shift)), [])


@pytest.mark.parametrize("song", [song_of(track(0, notes(CHORDS * 4))), band(), song_of(track(DRUMS, notes("C2 D2")))])
def test_chords_or_drums_alone_have_no_melody(song):
    assert find_melody(song) is None
    assert split(song) == (None, [struck(each.notes) for each in song.tracks if not each.drums])


def test_two_notes_that_snap_to_one_tick_are_one():
    quick = [Note(Fraction(3 * k, 4), 72, Fraction(3, 4)) for k in range(4)]
    assert struck(notes(TUNE, delay=48)) < split(song_of(track(73, quick, notes(TUNE, delay=48))))[0]


any_note = st.builds(Note, st.integers(0, 500), st.integers(0, 127), st.integers(1, 150))
any_track = st.builds(track, st.sampled_from([0, 33, 40, 53, 120, DRUMS]), st.lists(any_note, min_size=1, max_size=40))


@given(st.lists(any_track, min_size=1, max_size=5))
def test_the_lead_is_one_source_note_an_onset(tracks):
    song = song_of(*tracks)
    passage = passage_of(song)
    tune, rest = split_tune(song, passage)
    source = {note for layer in passage.layers for note in passage.notes_of(layer)}
    lead = passage.notes_of(tune) if tune else []
    assert [note.onset for note in lead] == sorted({note.onset for note in lead})
    assert {*lead, *(note for layer in rest for note in passage.notes_of(layer))} <= source
    assert all(layer.pitches and not layer.melody for layer in rest)


def test_marked_songs_are_found_without_their_marks(shared):
    with (shared / "songs" / "songs.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["melody_track"] and row["half"] == "tune"]
    benchmark = runpy.run_path(str(EXAMPLES.parent / "benchmarks" / "melody.py"))
    results = []
    for row in rows[::3]:
        path = shared / "songs" / row["file"]
        results.append(benchmark["measure"](read_song(path), benchmark["marked_line"](path, int(row["melody_track"]))))
    assert mean(result["kept, stripped"] for result in results) >= 0.85
    assert min(result["kept, --melody"] for result in results) >= 0.99
