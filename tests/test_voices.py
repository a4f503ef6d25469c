"""Real lines are told from chords and figures, and followed where they share a track."""

import random

import pytest
from lines import ALBERTI, ANSWER, BASS, CHORDS, TUNE, notes, song_of, struck, track

from arrange_cli.analysis.voices import find_voices
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.passage import passage_of
from arrange_cli.music.song import Note

HYMN = [
    notes("E5:2 D5:2 C5:2 D5:2  E5:2 F5:2 G5:4  F5:2 E5:2 D5:2 C5:2  D5:2 B4:2 C5:4"),
    notes("G4:2 G4 F4 E4:2 G4:2  G4:2 A4:2 B4:4  A4:2 G4:4 E4:2  F4:2 G4 F4 E4:4"),
    notes("C4:2 B3:2 C4:2 B3:2  C4:4 D4:4  C4:2 C4:2 B3:2 A3:2  A3:2 G3:2 G3:4"),
    notes("C3:2 G3:2 A3:2 G3 F3  E3:2 D3:2 G2:4  A2 B2 C3:2 G2:2 A2:2  F2:2 G2:2 C3:4"),
]


def voices(*tracks):
    passage = passage_of(song_of(*tracks))
    found = find_voices(passage)
    return found and [struck(passage.notes_of(layer)) for layer in found]


@pytest.mark.parametrize("staves", [[[0], [1], [2], [3]], [[3], [1], [0], [2]], [[0, 1], [2, 3]], [[0, 1, 2, 3]]])
@pytest.mark.parametrize("program", [0, 52])
def test_a_hymn_has_its_four_voices_however_they_share_tracks(staves, program):
    tracks = [track(program, *(HYMN[k] for k in staff)) for staff in staves]
    assert voices(*tracks) == list(map(struck, HYMN))


def test_a_unison_is_in_both_its_voices():
    tenor = [note._replace(pitch=57) if note.onset == 24 else note for note in HYMN[2]]
    found = voices(track(0, HYMN[0], HYMN[1], tenor, HYMN[3]))
    assert (24, 57) in found[2] & found[3]


def test_a_legato_overlap_is_no_further_voice():
    legato = [[note._replace(duration=note.duration + 1) for note in line] for line in HYMN]
    assert voices(track(0, *legato)) == list(map(struck, HYMN))


def test_a_fugue_s_voices_keep_their_places_while_others_rest():
    lines = [notes(TUNE + ANSWER * 4, 5), notes(TUNE + ANSWER * 3, -14, 192), notes(TUNE + ANSWER * 2, -31, 384)]
    assert voices(track(6, *lines)) == list(map(struck, lines))


def test_a_part_that_doubles_a_voice_is_no_voice():
    continuo = [note._replace(pitch=note.pitch - 12) for note in HYMN[3]]
    tracks = [*(track(52, line) for line in HYMN), track(68, HYMN[0]), track(43, continuo)]
    assert voices(*tracks) == list(map(struck, HYMN))


@pytest.mark.parametrize(
    "tracks",
    [
        [track(0, notes(TUNE))],
        [track(0, notes(TUNE), notes(ALBERTI))],
        [track(0, notes(TUNE)), track(0, notes(ALBERTI))],
        [track(0, notes(TUNE), notes(CHORDS), notes(BASS))],
        [track(52, HYMN[0]), track(0, *HYMN[1:])],
        [track(65, notes(TUNE)), track(56, notes(ANSWER)), track(33, notes(BASS))],
        [*(track(0, line) for line in HYMN), track(DRUMS, notes("C2:2 D2:2 " * 8))],
    ],
    ids=["tune", "alberti", "two staves", "chords", "singer and piano", "band", "drums"],
)
def test_what_is_not_made_of_lines_has_no_voices(tracks):
    assert voices(*tracks) is None


@pytest.mark.parametrize("seed", range(20))
def test_any_voices_are_single_lines_of_the_source_s_own_notes(seed):
    rng, lines = random.Random(seed), []
    for voice in range(rng.randint(2, 5)):
        line, onset, pitch = [], 0, 84 - 11 * voice
        while onset < 384:
            line.append(Note(onset, pitch, rng.choice([6, 12, 12])))
            onset, pitch = onset + line[-1].duration, pitch + rng.choice([-2, -1, 1, 2])
        lines.append(line)
    passage = passage_of(song_of(track(48, *lines)))
    found = [passage.notes_of(layer) for layer in find_voices(passage)]
    assert set().union(*map(struck, found)) <= set().union(*map(struck, lines))
    assert all(a.onset + a.duration <= b.onset for line in found for a, b in zip(line, line[1:]))
