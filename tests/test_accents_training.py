import lzma

import numpy as np
import pytest
import safetensors.numpy
from corpora import song_bytes

from arrange_cli.files.read import parse_song
from arrange_cli.rhythm.accents import accents
from arrange_cli.rhythm.networks import forward, grid_rows, load_weights, padded
from arrange_cli.training.corpus import pack
from arrange_cli.training.data.intake import record_of
from arrange_cli.training.performances import played_notes

pytest.importorskip("torch")


def record(seed):
    song = record_of(parse_song(song_bytes(seed), "song.mid"), f"song {seed}")
    song.split = "train"
    return song


def test_the_command_learns_bar_lines(tmp_path):
    from arrange_cli.training.accents import main

    (tmp_path / "corpus-0.xz").write_bytes(lzma.compress(pack([record(seed) for seed in range(6)])))
    main([str(tmp_path), str(tmp_path / "accents.safetensors"), "--steps", "60"])
    weights = safetensors.numpy.load_file(tmp_path / "accents.safetensors")
    assert {name: each.shape for name, each in weights.items()} == {n: w.shape for n, w in load_weights().items()}
    rows = grid_rows(accents(played_notes(record(99))), 100)
    odds = forward(weights, "bars", padded("bars", rows))[:240, 0].reshape(-1, 16)
    assert odds.mean(0).argmax() == 0


def test_cues_are_the_same_in_any_key():
    played = played_notes(record(1))
    keys = [played._replace(pitch=played.pitch + shift * ~played.drum) for shift in (0, 1)]
    low, high = (accents(each).cues for each in keys)
    assert np.isclose(low, high, atol=1e-2).all(0).sum() >= low.shape[1] - 4  # all but the four registers
