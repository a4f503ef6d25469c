"""A stopped run resumes with its own songs, whatever a later reader makes of them."""

import hashlib
import json
import lzma
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from corpora import band_song, corpus_of, song_bytes, write_songs
from sittings import sitting
from typer.testing import CliRunner

from arrange_cli.cli import app
from arrange_cli.errors import ArrangeError
from arrange_cli.training import loop, presets
from arrange_cli.training.corpus import pack
from arrange_cli.training.data import intake, prepare, sources
from arrange_cli.training.data.intake import record_of
from arrange_cli.training.resuming import UNCHECKED

TINY = "--stage pretrain --preset tiny --out run --data"


@pytest.fixture(autouse=True)
def songs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_songs(Path("songs"), range(6))


@pytest.fixture
def trained(monkeypatch):
    """For each sitting, its settings, and its songs' names, splits and numbers of notes."""
    sittings, train = [], loop.train

    def noting(settings, corpus, *more):
        names = [Path(corpus.record(k).name).name for k in range(len(corpus))]
        sittings.append((settings, list(zip(names, corpus.table["split"].tolist())), corpus.table["notes"].sum()))
        train(settings, corpus, *more)

    monkeypatch.setattr(loop, "train", noting)
    return sittings


@pytest.fixture
def new_reader(monkeypatch):
    """Puts in a reader that loses every third note, and refuses the file named."""

    def install(refused=None):
        def reading(data, name):
            if Path(name).name == refused:
                raise ArrangeError("no longer read")
            song = parse(data, name)
            for track in song.tracks:
                del track.notes[::3]
            return song

        monkeypatch.setattr(intake, "parse_song", reading)
        monkeypatch.setattr(prepare, "_reader_digest", lambda: "a later one")

    parse = intake.parse_song
    return install


def stored_format():
    return json.loads(Path("run/run.json").read_text())["format_version"]


def held_out(listed):
    return [name for name, split in listed if split == b"validation"]


def make_format_1(place):
    """Rewrite the run as 0.1.0 stored it."""
    table, stored = corpus_of(Path(place), Path("cache/songs")).table, json.loads(Path("run/run.json").read_text())
    data = hashlib.sha256(table["identity"].tobytes() + table["split"].tobytes()).hexdigest()[:16]
    Path("run/run.json").write_text(json.dumps({"format_version": 1, "settings": stored["settings"] | {"data": data}}))
    Path("run/songs.safetensors").unlink()


def test_a_run_keeps_its_length_order_and_splits_under_a_new_reader(songs, trained, new_reader, monkeypatch):
    by_epochs = replace(presets.PRESETS["tiny", "pretrain"], steps=None, epochs=20)
    monkeypatch.setitem(presets.PRESETS, ("tiny", "pretrain"), by_epochs)
    sitting(f"{TINY} songs")
    new_reader()
    shutil.make_archive("moved", "zip", songs)
    assert "resuming after step 1" in sitting(f"{TINY} moved.zip")
    (settings, listed, notes), (later_settings, later_listed, later_notes) = trained
    assert later_notes < 0.7 * notes
    assert (later_settings, later_listed) == (settings, listed)


def test_a_song_that_is_no_longer_read_moves_no_other(trained, new_reader):
    sitting(f"{TINY} songs")
    listed = trained[0][1]
    (lost,) = held_out(listed)
    new_reader(refused=lost)
    assert "Skipped: 1 unreadable" in sitting(f"{TINY} songs")
    assert trained[1][1] == [song for song in listed if song[0] != lost]
    scoring = ["evaluate", "--weights", "run", "--data", "songs", "--cache", "cache", "--workers", "1"]
    assert "none of these songs is in the validation split" in str(CliRunner().invoke(app, scoring).exception)


def test_songs_that_only_a_later_release_reads_stay_out(songs, trained, new_reader, monkeypatch):
    (songs / "song 6.new").write_bytes(song_bytes(6))
    parse = intake.parse_song
    new_reader(refused="song 0.mid")
    sitting(f"{TINY} songs")
    monkeypatch.setattr(intake, "parse_song", parse)
    monkeypatch.setattr(prepare, "_reader_digest", lambda: "the latest")
    monkeypatch.setattr(sources, "SUFFIXES", (*sources.SUFFIXES, ".new"))
    assert "2 left out when the run began" in sitting(f"{TINY} songs")
    assert trained[1][1] == trained[0][1]


def test_a_changed_file_makes_other_songs(songs):
    sitting(f"{TINY} songs")
    (songs / "song 3.mid").write_bytes(song_bytes(33))
    with pytest.raises(ArrangeError, match="other songs"):
        sitting(f"{TINY} songs")


def test_format_1_is_checked_against_its_cache_and_keeps_its_splits(trained, new_reader):
    sitting(f"{TINY} songs")
    make_format_1("songs")
    (lost,) = held_out(trained[0][1])
    new_reader(refused=lost)
    with pytest.raises(ArrangeError, match="other songs"):
        sitting(f"{TINY} {write_songs(Path('others'), range(10, 16))}")
    assert stored_format() == 1
    assert UNCHECKED not in sitting(f"{TINY} songs")
    assert set(trained[1][1]) == {song for song in trained[0][1] if song[0] != lost}
    assert stored_format() == 2


@pytest.mark.parametrize("read_otherwise", [False, True])
def test_format_1_resumes_without_its_cache_and_is_checked_from_then_on(new_reader, read_otherwise):
    sitting(f"{TINY} songs")
    make_format_1("songs")
    shutil.rmtree("cache")
    if read_otherwise:
        new_reader()
    with pytest.raises(ArrangeError, match="seed 0, not 1"):
        sitting(f"{TINY} songs --seed 1")
    assert (UNCHECKED in sitting(f"{TINY} songs")) == read_otherwise
    assert "resuming after step 2" in sitting(f"{TINY} songs")
    with pytest.raises(ArrangeError, match="other songs"):
        sitting(f"{TINY} {write_songs(Path('others'), range(10, 16))}")


def test_format_1_on_a_packed_corpus_needs_no_cache_to_be_checked():
    for first in (0, 2):
        records = [replace(record_of(band_song(first + k), f"{k}.mid"), split="train") for k in range(2)]
        Path(f"corpus-{first}.xz").write_bytes(lzma.compress(pack(records)))
    sitting(f"{TINY} corpus-0.xz")
    make_format_1("corpus-0.xz")
    shutil.rmtree("cache")
    with pytest.raises(ArrangeError, match="other songs"):
        sitting(f"{TINY} corpus-2.xz")
    assert "resuming after step 1" in sitting(f"{TINY} corpus-0.xz")
