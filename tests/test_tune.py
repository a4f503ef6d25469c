import pytest
from lines import ALBERTI, ANSWER, BASS, CHORDS, REST, TUNE, notes, song_of, struck, track

from arrange_cli.analysis.melody.tune import skyline, with_interludes
from arrange_cli.music.passage import passage_of


def pedalled(some_notes):
    return [note._replace(duration=48 - note.onset % 48) for note in some_notes]


@pytest.mark.parametrize("played", [list, pedalled])
@pytest.mark.parametrize("under", [ALBERTI, "C3:2 G3+C4+E4:2 G2:2 G3+C4+E4:2 " * 4, CHORDS])
def test_skyline_takes_the_tune_and_nothing_in_its_rests(played, under):
    tune = notes(TUNE * 2)
    passage = passage_of(song_of(track(0, played(tune), played(notes(under * 2)))))
    top, rest = skyline(passage.layers[0], passage.edges)
    assert top.melody and not rest.melody
    assert struck(passage.notes_of(top)) == struck(tune)
    assert struck(passage.notes_of(rest)) == struck(notes(under * 2))


def test_skyline_leaves_an_inner_voice_under_a_note_tied_over_the_bar():
    soprano = notes("E5:4 G5:8 F5:4")
    passage = passage_of(song_of(track(0, soprano, notes("C5:4 B4:4 r:2 D5:2 A4:4"))))
    assert struck(passage.notes_of(skyline(passage.layers[0], passage.edges)[0])) == struck(soprano)


def test_skyline_keeps_all_of_a_single_line_however_it_leaps():
    passage = passage_of(song_of(track(42, notes("C2 G2 E3 C5 B4 C2 D2 G4"))))
    top, rest = skyline(passage.layers[0], passage.edges)
    assert (top.bars, rest.pitches) == (passage.layers[0].bars, [])


def interluded(*others):
    passage = passage_of(song_of(track(53, notes(REST + TUNE)), *others))
    tune, rest = with_interludes(passage, passage.layers[0], passage.layers[1:])
    return struck(passage.notes_of(tune)), [struck(passage.notes_of(layer)) for layer in rest]


def test_a_solo_stands_in_and_leaves_the_rest():
    tune, rest = interluded(track(48, notes(CHORDS * 2, 24)), track(27, notes(ANSWER)), track(33, notes(BASS * 2)))
    assert tune == struck(notes(ANSWER + TUNE))
    assert rest == [struck(notes(CHORDS * 2, 24)), struck(notes(BASS * 2))]


@pytest.mark.parametrize(
    "other",
    [
        track(48, notes(CHORDS * 2, 12)),
        track(25, notes(("G3+C4+E4 " * 8 + "G3+B3+D4 " * 8) * 4)),
        track(0, notes(ALBERTI * 2, 12)),
        track(33, notes(ANSWER * 2, -36)),
    ],
    ids=["pad", "strumming", "broken chords", "bass"],
)
def test_accompaniment_never_stands_in(other):
    assert interluded(other) == (struck(notes(REST + TUNE)), [struck(other.notes)])


def test_a_figure_that_runs_on_under_the_tune_gives_it_no_pickup():
    voice, figure = notes(TUNE + REST + TUNE), notes("r:24 G5 A5 G5 F5 E5 F5 G5 F5 " + TUNE, 12)
    passage = passage_of(song_of(track(53, voice), track(73, figure)))
    tune, _ = with_interludes(passage, passage.layers[0], passage.layers[1:])
    assert struck(passage.notes_of(tune)) == struck(voice + notes(REST + TUNE, 12))


def test_a_solo_brings_its_pickup_and_its_last_note():
    voice, solo = notes(TUNE + REST + "r:4 " + TUNE), notes("r:30 G5 F5 " + TUNE.replace("r:2", "D5:2") + "C5:2")
    passage = passage_of(song_of(track(53, voice), track(65, solo)))
    tune, rest = with_interludes(passage, passage.layers[0], passage.layers[1:])
    assert (struck(passage.notes_of(tune)), rest) == (struck(voice + solo), [])
