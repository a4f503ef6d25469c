"""Naming notes that have no spelling of their own."""

from dataclasses import replace

import numpy as np
import pytest
from scores import line, player, score
from test_notation import names, symbols, written

from arrange_cli.files.notation import speller
from arrange_cli.music.song import Chord, Key, Note, Song, Track
from arrange_cli.training.spelling import example_of, fit, fold_of


def voices(*chords, **fields):
    """A flute for each voice, from the top."""
    return score(*(player("flute", line([24] * len(voice), voice)) for voice in zip(*chords)), **fields)


def chord_at(piece, index):
    return " ".join(names(part).split()[index] for part in written(piece).iter("part"))


C, G = (72, 67, 64, 48), (71, 67, 62, 55)


@pytest.mark.parametrize(
    ("chords", "expected"),
    [
        ([(71, 68, 64, 52), (72, 69, 64, 57)], "B4 G#4 E4 E3"),
        ([(72, 68, 65, 53), C], "C5 Ab4 F4 F3"),
        ([(72, 68, 63, 56), (74, 70, 65, 58)], "C5 Ab4 Eb4 Ab3"),
        ([(71, 66, 63, 47), (71, 67, 64, 52)], "B4 F#4 D#4 B2"),
        ([(73, 68, 65, 53), G], "Db5 Ab4 F4 F3"),
    ],
)
def test_parts_are_spelled_together_by_their_harmony(chords, expected):
    assert chord_at(voices(C, G, C, *chords, G, C), 3) == expected


def test_a_leading_note_may_take_a_double_sharp():
    tonic, dominant = (71, 68, 63, 44), (70, 67, 63, 51)
    assert chord_at(voices(tonic, dominant, tonic, keys=[Key(0, 5, True)]), 1) == "A#4 F##4 D#4 D#3"


@pytest.mark.parametrize(("spellings", "name", "root"), [((6, 10, 7), "F#4", "F1"), ((-6, -2, -5), "Gb4", "G-1")])
def test_a_new_note_and_the_chord_symbol_follow_the_spelled_notes_nearby(spellings, name, root):
    tune = [Note(48 + 12 * k, pitch, 12, spelling=own) for k, (pitch, own) in enumerate(zip((78, 82, 85), spellings))]
    band = player("flute", [Note(0, 72, 48), *tune]), player("viola", [Note(0, 64, 48), Note(84, 66, 12)])
    root_element = written(score(*band, chords=[Chord(48, 48, 6, (0, 4, 7), 6)]), chords=True)
    assert names(root_element).split()[-1] == name
    assert symbols(root_element) == [root]


def test_one_composer_is_on_one_side_of_the_split():
    spellings = ["Gabriel Fauré", "Faure, Gabriel", "G. FAURÉ (1845-1924)"]
    assert len({fold_of(Song([], [], composer=name)) for name in spellings}) == 1
    assert len({fold_of(Song([], [], composer=name)) for name in ("Wolf", "Lang", "Brahms", "Satie", "Franz")}) > 1


def test_training_learns_a_composers_habit():
    pytest.importorskip("torch")
    notes = [note._replace(spelling=-6 if note.pitch == 66 else 1) for note in line([12] * 16, [67, 66] * 8)]
    piece = score(player("flute", notes))
    example = example_of(replace(Song(**vars(piece)), tracks=[Track("", 73, notes)]))
    tones, tone_of = speller.find_tones(example.heard)
    odds = speller.forward(fit([example], epochs=40, width=16), tones, np.zeros(tones.options.shape))[-1]
    assert speller.option_names(tones)[tone_of, odds.argmax(1)[tone_of]].tolist() == [1, -6] * 8
