import lzma
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from building import musicxml, xml_attributes, xml_note
from conftest import ROOT
from corpora import band_song, corpus_of, names, song_bytes, write_songs

from arrange_cli.errors import ArrangeError
from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import read_song
from arrange_cli.music.passage import passage_of
from arrange_cli.training.corpus import pack, read_shard, unpack
from arrange_cli.training.data import prepare
from arrange_cli.training.data.intake import record_of, title_of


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
    first, read, reader = corpus_of(folder, cache), [], prepare.read_record
    monkeypatch.setattr(prepare, "read_record", lambda entry: read.append(entry) or reader(entry))
    assert corpus_of(folder, cache).digest() == first.digest() and not read
    (folder / "song 3.mid").write_bytes(song_bytes(99, bars=20))
    assert corpus_of(folder, cache).table["bars"].max() == 20
    assert 0 < len(read) < 12


def test_moving_the_songs_changes_neither_order_nor_splits(tmp_path, cache):
    before = corpus_of(write_songs(tmp_path / "here", range(6)), cache).digest()
    assert corpus_of((tmp_path / "here").rename(tmp_path / "there"), cache).digest() == before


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


@pytest.mark.parametrize(("name", "words"), [("corpus-0.xz", "is damaged"), ("songs.zip", "cannot read")])
def test_a_damaged_shard_or_archive_is_one_line(tmp_path, cache, name, words):
    (tmp_path / name).write_bytes(b"nothing of the kind")
    with pytest.raises(ArrangeError, match=words):
        corpus_of(tmp_path / name, cache)


def test_the_validation_shard_reads(shared):
    records = read_shard(shared / "corpus" / "corpus-validation.xz")
    assert (len(records), sum(record.source == "slakh" for record in records)) == (429, 214)


@pytest.mark.parametrize(("name", "marked"), [("Melody", True), ("Track 1", False)])
def test_a_record_says_whether_its_file_marks_the_melody(name, marked):
    song = read_song(ROOT / "examples/waltz.mid")
    song.tracks[0].name = name
    assert record_of(song, "waltz").melody_marked == marked
