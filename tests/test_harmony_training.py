"""The command that trains the harmony networks, on songs that the tests build."""

import json
import lzma

import numpy as np
import pytest
import safetensors.numpy
from test_harmony import BAR, LULLABY, MAJOR_VERSE, band, chart, tune

from arrange_cli.analysis.harmony_network import forward, shipped
from arrange_cli.analysis.pitch_classes import note_rows
from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.music.passage import passage_of
from arrange_cli.music.song import Track
from arrange_cli.training.corpus import Record, pack
from arrange_cli.training.harmony.__main__ import main
from arrange_cli.training.harmony.keys import closing_keys
from arrange_cli.training.harmony.plain_chords import plain_chords
from arrange_cli.training.harmony.songs import corpus_studies, labelled_studies

CHORDS = chart(MAJOR_VERSE + "Dm7 G7/B Csus4 C")


def sung_song():
    song = band(CHORDS)
    song.tracks.insert(0, Track("Melody", 73, tune(LULLABY, 12)))
    return song


def record_of(song, source):
    passage = passage_of(song)
    notes = [note_rows(passage, [layer]) for layer in passage.layers]
    programs = [layer.program for layer in passage.layers]
    return Record("001.mid", source, "train", 120, 0, passage.metres, programs, notes, 0, melody_marked=True)


@pytest.fixture
def folder(tmp_path):
    song = sung_song()
    labels = {
        "chords": [
            {"seconds": 2 * b, "root": root, "intervals": intervals, "bass": bass}
            for b, (root, intervals, bass) in enumerate(CHORDS)
        ],
        "keys": [{"seconds": 0, "tonic": 0, "minor": False}],
    }
    for name in ("001", "005"):
        (tmp_path / f"{name}.mid").write_bytes(midi_bytes(song))
        (tmp_path / f"{name}.json").write_text(json.dumps(labels))
    records = [record_of(song, source) for source in ("pop909", "lakh", "classical", "lieder")]
    (tmp_path / "corpus-0.xz").write_bytes(lzma.compress(pack(records)))
    return tmp_path


def test_labels_fall_on_their_beats_and_held_out_songs_are_left_out(folder):
    (study,) = labelled_studies(folder)
    assert (study.name, [chord[2:] for chord in study.chords[::4]]) == ("001", CHORDS)


def test_a_band_song_labels_its_own_plain_chords_and_its_closing_key():
    (study,) = corpus_studies([record_of(sung_song(), "lakh")], {"lakh"}, 1)
    assert [chord[2:] for chord in plain_chords(study)[::4]] == CHORDS
    assert closing_keys(study).tolist() == [0] * (study.bar_edges[-1] // BAR)


@pytest.mark.parametrize("job", ["keys", "chords", "harmonizing"])
def test_the_command_writes_weights_shaped_as_the_shipped_ones(folder, job):
    main([str(folder), str(folder), job, str(folder / "out"), "--steps", "2"])
    weights = safetensors.numpy.load_file(folder / "out")
    assert {name: w.shape for name, w in weights.items()} == {name: w.shape for name, w in shipped(job).items()}
    assert all(np.isfinite(w).all() for w in weights.values())


def test_the_command_overwrites_nothing(folder):
    with pytest.raises(SystemExit, match="name a new file"):
        main([str(folder), str(folder), "keys", str(folder / "001.mid")])


def test_a_network_answers_a_transposed_song_with_the_same_transposed():
    weights = shipped("keys")
    planes = np.random.default_rng(0).random((9, 12, len(weights["own"])), np.float32)
    moved = forward(weights, np.roll(planes, 5, 1))
    assert moved == pytest.approx(np.roll(forward(weights, planes), 5, 1), rel=1e-3, abs=1e-3)
