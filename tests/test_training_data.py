import lzma
import random
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from building import musicxml, xml_attributes, xml_note
from conftest import ROOT
from corpora import band_song, corpus_of, names, song_bytes, write_songs

from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import read_song
from arrange_cli.music.passage import passage_of
from arrange_cli.training.corpus import pack, read_shard, unpack
from arrange_cli.training.data import prepare
from arrange_cli.training.data.intake import record_of, title_of
from arrange_cli.training.data.sources import digest, find_entries


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def slakh(folder, split, number, data):
    track = folder / split / f"Track{number:05}"
    (track / "MIDI").mkdir(parents=True)
    (track / "all_src.mid").write_bytes(data)
    (track / "MIDI" / "S00.mid").write_bytes(data)


def test_a_packed_record_gives_back_the_songs_own_passage():
    song = band_song(1, key=2)
    (record,) = unpack(pack([record_of(song, "a.mid")]))
    whole, stored = passage_of(song), record.passage()
    assert [layer.bars for layer in stored.layers] == [layer.bars for layer in whole.layers]
    assert (record.shift, record.melody, record.programs) == (-2, 0, [73, 0, 33, 128])
    moved = record.passage(3, 2, record.shift)
    assert moved.layers[0].bars == passage_of(band_song(1)).layers[0].bars[3:5]
    assert moved.drums.bars == whole.drums.bars[3:5]


def test_a_layered_track_is_dropped_and_the_melody_keeps_its_index():
    song = band_song(1)
    song.tracks[:3] = [song.tracks[1], song.tracks[1], song.tracks[0], song.tracks[2]]
    record = record_of(song, "a.mid")
    assert (record.programs, record.melody) == ([0, 73, 33, 128], 1)


def test_versions_share_a_title():
    assert {title_of(name) for name in ("a/Let It Be.mid", "b/let_it_be.2.mid", "Let It Be (live).mxl")} == {"letitbe"}


def test_folders_archives_and_scores_are_read_and_the_rest_is_counted(tmp_path, cache):
    folder = write_songs(tmp_path / "songs", [0, 1])
    measures = [xml_attributes() + xml_note(f"{step}4", 12) + xml_note("G4", 12) for step in "CDEFABCE" * 3]
    (folder / "score.musicxml").write_bytes(musicxml(("<part-name>Flute</part-name>", measures)))
    (folder / "broken.mid").write_bytes(b"MThd")
    (folder / "short.mid").write_bytes(song_bytes(3, bars=1))
    (folder / "notes.txt").write_text("no song")
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("../../escaped.MID", song_bytes(4))
        archive.writestr("__MACOSX/._escaped.mid", b"junk")
    corpus = corpus_of(folder, cache, workers=2)
    assert names(corpus) == ["escaped.MID", "score.musicxml", "song 0.mid", "song 1.mid"]
    assert corpus.skipped == {"unreadable": 1, "too few notes": 1}
    assert (len(corpus.split("train")), len(corpus.split("validation"))) == (3, 1)
    assert not list(tmp_path.parent.rglob("escaped*"))


def test_the_cache_is_reused_and_follows_a_changed_file(tmp_path, cache, monkeypatch):
    folder = write_songs(tmp_path / "songs", range(12))
    first, read, reader = corpus_of(folder, cache), [], prepare.read_records
    monkeypatch.setattr(prepare, "read_records", lambda entry: read.append(entry) or reader(entry))
    assert np.array_equal(corpus_of(folder, cache).table, first.table) and not read
    (folder / "song 3.mid").write_bytes(song_bytes(99, bars=20))
    assert corpus_of(folder, cache).table["bars"].max() == 20
    assert 0 < len(read) < 12


def test_moving_the_songs_changes_neither_order_nor_splits(tmp_path, cache):
    before = corpus_of(write_songs(tmp_path / "here", range(6)), cache)
    after = corpus_of((tmp_path / "here").rename(tmp_path / "there"), cache)
    np.testing.assert_equal(after.roster(), before.roster())


def test_songs_that_all_bear_one_name_are_still_split(tmp_path, cache):
    for seed in range(4):
        (tmp_path / "songs" / str(seed)).mkdir(parents=True)
        (tmp_path / "songs" / str(seed) / "score.mid").write_bytes(song_bytes(seed))
    assert len(corpus_of(tmp_path / "songs", cache).split("train")) == 3


def test_slakh_keeps_its_split_and_look_alikes_leave_the_training_set(tmp_path, cache):
    folder = write_songs(tmp_path / "songs", [])
    slakh(folder, "test", 1, song_bytes(1, bars=32))
    slakh(folder, "validation", 2, song_bytes(2))
    slakh(folder, "omitted", 3, song_bytes(3))
    slakh(folder, "train", 4, midi_bytes(replace(band_song(4), tracks=band_song(4).tracks[:1])))
    slakh(folder, "train", 5, song_bytes(2, key=3))
    cover = band_song(6, bars=32)
    cover.tracks[0] = band_song(1, bars=12, key=-5).tracks[0]
    slakh(folder, "train", 6, midi_bytes(cover))
    corpus = corpus_of(folder, cache)
    splits = {title_of(corpus.record(k).name): corpus.table["split"][k] for k in range(len(corpus))}
    assert splits == {"Track00001": b"test", "Track00002": b"validation", "Track00004": b"train"}
    assert corpus.skipped == {"Slakh stems and omitted tracks": 7, "near-copies": 1, "like a held-out song": 1}


def test_songs_too_alike_to_split_are_all_trained_on(tmp_path, cache):
    (tmp_path / "first.mid").write_bytes(song_bytes(1, bars=12))
    (tmp_path / "second.mid").write_bytes(song_bytes(1, bars=48))
    assert corpus_of(tmp_path, cache).table["split"].tolist() == [b"train", b"train"]


def test_a_packed_corpus_is_taken_as_it_is(tmp_path, cache):
    records = [record_of(band_song(seed), f"{k}.mid") for k, seed in enumerate((0, 0, 1))]
    for record, split in zip(records, ("train", "train", "test")):
        record.split, record.weight = split, 0.5
    (tmp_path / "corpus-all.xz").write_bytes(lzma.compress(pack(records)))
    corpus = corpus_of(tmp_path / "corpus-all.xz", cache)
    assert corpus.table["split"].tolist() == [b"train", b"train", b"test"]
    assert corpus.table["weight"].tolist() == [0.5] * 3
    np.testing.assert_array_equal(corpus.record(2).notes[1], records[2].notes[1])


def zipped(path, seeds):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for seed in seeds:
            archive.writestr(f"song {seed}.mid", song_bytes(seed))
    return path


def test_what_is_damaged_is_counted_and_the_rest_is_prepared(tmp_path, cache):
    folder = write_songs(tmp_path / "songs", [0, 1])
    (folder / "corpus-0.xz").write_bytes(b"nothing of the kind")
    (folder / "cut.zip").write_bytes(zipped(tmp_path / "whole.zip", [2]).read_bytes()[:-30])
    spoilt = bytearray(zipped(folder / "spoilt.zip", [3, 4]).read_bytes())
    spoilt[60:70] = bytes(10)
    (folder / "spoilt.zip").write_bytes(spoilt)
    (folder / "gone.mid").symlink_to("nowhere.mid")
    corpus = prepare.every_song(corpus_of(folder, cache))
    assert names(corpus) == ["song 0.mid", "song 1.mid", "song 4.mid"]
    assert corpus.skipped == {"unreadable": 2, "unreadable archive (cut.zip)": 1, "unreadable shard (corpus-0.xz)": 1}


def test_no_damage_to_an_archives_directory_hides_the_other_songs(tmp_path):
    folder, dice = write_songs(tmp_path / "songs", [0]), random.Random(0)
    whole = zipped(tmp_path / "whole.zip", [1, 2]).read_bytes()
    for _ in range(300):
        spoilt = bytearray(whole)
        for place in dice.sample(range(whole.index(b"PK\1\2"), len(whole)), 3):
            spoilt[place] = dice.randrange(256)
        (folder / "spoilt.zip").write_bytes(spoilt)
        assert find_entries([folder])[0].name.name == "song 0.mid"


def test_the_digest_of_files_follows_their_contents_alone(tmp_path):
    loose = digest(find_entries([write_songs(tmp_path / "songs", [0, 1])]))
    assert digest(find_entries([zipped(tmp_path / "songs.zip", [1, 0])])) == loose
    assert digest(find_entries([zipped(tmp_path / "others.zip", [0, 2])])) != loose


def test_the_digest_and_the_origins_are_those_that_runs_have_stored(cache):
    songs = ROOT / "tests/stored/0.1.0/songs"
    assert digest(find_entries([songs])) == "d886d8f2977c6e01"
    assert corpus_of(songs / "waltz.mid", cache).roster().origins.tolist() == [824432139506081150]


def test_the_cache_does_not_serve_what_another_reader_prepared(tmp_path):
    def bars():
        script = """
import sys
from pathlib import Path
from arrange_cli.training.data import prepare, sources
print(*prepare.prepare(sources.find_entries([Path("songs")]), Path("cache")).table["bars"])
print(*(module.__file__ for name, module in sys.modules.items() if name.startswith("arrange_cli.")))
"""
        done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
        return done.stdout.splitlines()

    package = tmp_path / "arrange_cli"
    shutil.copytree(prepare.PACKAGE, package, ignore=shutil.ignore_patterns("model.safetensors"))
    write_songs(tmp_path / "songs", [0])
    count, modules = bars()
    assert count == "16"
    used = {path.removeprefix(f"{package}/") for path in modules.split()}
    assert {path for path in used if not path.startswith(prepare.READER)} <= {"errors.py", "training/__init__.py"}
    with (package / "files/read.py").open("a") as reader:
        reader.write("\nfrom functools import partial\nparse_song = partial(parse_song, metre='2/4')\n")
    assert bars()[0] == "32"


def test_the_validation_shard_reads(shared):
    records = read_shard(shared / "corpus" / "corpus-validation.xz")
    assert (len(records), sum(record.source == "slakh" for record in records)) == (429, 214)


@pytest.mark.parametrize(("name", "marked"), [("Melody", True), ("Track 1", False)])
def test_a_record_says_whether_its_file_marks_the_melody(name, marked):
    song = read_song(ROOT / "examples/waltz.mid")
    song.tracks[0].name = name
    assert record_of(song, "waltz").melody_marked == marked
