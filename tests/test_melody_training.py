import lzma

import numpy as np
import pytest
import safetensors.numpy
from lines import ALBERTI, ANSWER, BASS, CHORDS, TUNE, notes, track

from arrange_cli.analysis.melody.network import load_weights, log_odds
from arrange_cli.cli.melody import train_melody
from arrange_cli.errors import ArrangeError
from arrange_cli.music.metre import Metre
from arrange_cli.training.corpus import Record, pack
from arrange_cli.training.melody import example


def record(k, **fields):
    """A song whose melody is track k % 4."""
    voices = [notes(text * 4, k % 5) for text in (CHORDS, BASS, ALBERTI)]
    voices.insert(k % 4, notes((TUNE + ANSWER) * 2, k % 5))
    rows = [np.array([note[:3] for note in track(0, voice).notes]) for voice in voices]
    fields = {"split": "train", "melody": k % 4, "melody_marked": True} | fields
    return Record(
        f"song {k}.mid", "files", bpm=100, shift=0, metres=[Metre(4, 4)] * 16, programs=[0] * 4, notes=rows, **fields
    )


def corpus(folder, records):
    (folder / "corpus-train-0.xz").write_bytes(lzma.compress(pack(records)))
    return folder


def test_training_learns_the_marked_track_and_repeats_with_its_seed(tmp_path, capsys):
    data = corpus(tmp_path, [record(k) for k in range(24)])
    for name in ("one", "two"):
        train_melody(data, tmp_path / name, epochs=12)
    assert "100.0%" in capsys.readouterr().out
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    assert log_odds(example(record(99)).features, load_weights(tmp_path / "one")).argmax() == 3


def test_the_tune_network_learns_to_leave_the_accompaniment(tmp_path, capsys):
    train_melody(corpus(tmp_path, [record(k) for k in range(24)]), tmp_path / "tune", epochs=20, tune=True)
    assert float(capsys.readouterr().out.split()[-1]) > 0.9


def test_only_marked_training_songs_count(tmp_path):
    data = corpus(tmp_path, [record(0, melody_marked=False), record(1, split="validation")])
    with pytest.raises(ArrangeError, match="no training song"):
        train_melody(data, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_bad_paths_are_refused_and_nothing_is_overwritten(tmp_path):
    old = tmp_path / "old.safetensors"
    old.write_bytes(b"old")
    for out, message in [(old, "--force"), (tmp_path, "cannot write"), (tmp_path / "new", "no folder of corpus")]:
        with pytest.raises(ArrangeError, match=message):
            train_melody(tmp_path, out)
    assert old.read_bytes() == b"old"


def test_weights_of_another_format_are_refused(tmp_path):
    safetensors.numpy.save_file({"own": np.zeros(1)}, tmp_path / "other", {"format_version": "0"})
    (tmp_path / "broken").write_bytes(b"no tensors")
    for name in ("other", "broken", "missing"):
        with pytest.raises(ArrangeError, match="melody weights"):
            load_weights(tmp_path / name)
