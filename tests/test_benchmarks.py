"""The benchmarks run against today's package, and their tables add up."""

import json
import sys
from importlib import import_module
from statistics import mean

import pytest
from conftest import ROOT
from corpora import write_songs

from arrange_cli.files.read import read_song


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.chdir(tmp_path)
    return import_module


@pytest.fixture
def quality(script, monkeypatch, capsys, engine):
    def command(line):
        monkeypatch.setattr(sys, "argv", ["quality.py", *line.split()])
        with pytest.raises(SystemExit) as ended:
            script("quality").main()
        return ended.value.code, *capsys.readouterr()

    monkeypatch.setattr("arrange_cli.api.load_engine", lambda weights=None: engine)
    return command


def test_quality_is_measured_without_a_table_and_resumes(quality, script, tmp_path, monkeypatch):
    write_songs(tmp_path / "songs", [0])
    line = "songs --jobs trio,drums --columns zeros --figures raw.json"
    status, tables, _ = quality(line)
    assert not status
    assert all(row in tables for row in ("| out_of_range | 1 | 0 |", "| inner_steps | 1 |", "| their_pieces | 1 | 3."))
    assert len(json.loads((tmp_path / "raw.json").read_text())["figures"]) == 2
    monkeypatch.setattr(script("quality"), "measure", None)
    assert quality(line)[:2] == (status, tables)
    assert "other seed" in quality(f"{line} --seed 2")[0]


def test_a_cost_that_is_switched_off_gets_a_column(quality, script, tmp_path, monkeypatch):
    monkeypatch.setattr("arrange_cli.api.load_engine", lambda weights: script("judging").ZeroEngine())
    write_songs(tmp_path / "songs", [0])
    _, tables, _ = quality("songs --jobs quartet --columns zeros --without leap,off_the_chord")
    assert "| zeros | without leap,off_the_chord |" in tables
    _, _, usual, without = next(row for row in tables.splitlines() if row.startswith("| harmony")).split(" | ")
    assert float(without.rstrip("|")) < float(usual)
    assert "no cost 'leaping'" in quality("songs --without leaping")[0]


def test_the_peer_is_given_as_many_tokens_as_were_written(script, run, tmp_path):
    speed, song = script("speed"), read_song(tmp_path / "waltz.mid")
    assert run("drums waltz.mid --seed 1 -o drums.mid")[0] == 0
    (kit,) = speed.new_tracks(tmp_path / "drums.mid", song)
    counts = speed.peer_counts("drums", song, [kit])
    assert len(counts) == -(-len(song.bars) // 4)
    assert 2 < sum(written for _, written in counts) / len(kit.notes) < 3.5


def test_a_song_that_fails_is_named_and_counted(quality, tmp_path):
    (write_songs(tmp_path / "songs", [0]) / "broken.mid").write_bytes(b"MThd")
    status, tables, errors = quality("songs --jobs piano --columns zeros")
    assert status and "1 of 2 songs" in tables and errors.startswith("broken.mid | piano | zeros")


def test_every_column_of_a_row_covers_the_same_songs(script):
    songs = [[{"judge": {"leaps": a}}, {"judge": {"leaps": b}}] for a, b in ((0.1, 0.3), (0.9, None), (0.3, 0.5))]
    assert list(script("quality").table_rows(songs, "judge", mean)) == [["leaps", "2", "0.200", "0.400"]]


def test_a_table_of_songs_gives_halves_subsets_and_melodies(script, tmp_path):
    rows = ["file\thalf\tmelody_track", "a.mid\ttune\t2", "b.mid\treport\t0", "c.mxl\ttune\t", "d.mid\ttune\t"]
    (tmp_path / "songs.tsv").write_text("\n".join(rows))

    def listed(**how):
        return [(song.name, song.melody) for song in script("song_list").listed(tmp_path, **how)]

    assert listed(half="tune") == listed(every=2) == [("a.mid", 2), ("d.mid", None)]
    assert listed(marked=True) == [("a.mid", 2), ("b.mid", 0)]


def test_each_checkout_runs_its_own_code(script, tmp_path, capsys):
    (tmp_path / "arrange_cli").mkdir()
    (tmp_path / "arrange_cli/__init__.py").touch()
    (tmp_path / "arrange_cli/__main__.py").write_text("import sys\nsys.exit('inspect' in sys.argv and 'the other one')")
    script("speed").compare({"help": {"refused": ["inspect", "--help"], "taken": ["--help"]}}, tmp_path, runs=1)
    table, errors = capsys.readouterr()
    assert "| help | 1 |" in table
    assert errors == f"help, refused: {tmp_path}: the other one\n"
