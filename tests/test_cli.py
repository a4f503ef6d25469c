import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import mido
import pytest
from conftest import ROOT

import arrange_cli
from arrange_cli.files.read import read_song


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def events(path):
    tracks = []
    for track in mido.MidiFile(path).tracks:
        now = 0
        tracks.append(
            [(now := now + message.time, message.bytes()) for message in track if message.type != "end_of_track"]
        )
    return tracks


def test_default_names_are_telling_and_new_and_the_seed_repeats(run):
    status, out, _ = run("orchestrate waltz.mid --instruments violin,cello,flute")
    seed = out.split("(seed ")[1].split(")")[0]
    assert status == 0
    assert "Flute" in out
    run(f"orchestrate waltz.mid -i violin,cello,flute --seed {seed}")
    assert files()["waltz-violin-cello-flute.mid"] == files()["waltz-violin-cello-flute-2.mid"]


def test_the_api_gives_what_the_command_gives(run):
    run("piano waltz.mid --seed 3 --difficulty easy -o command.mid")
    arrangement = arrange_cli.piano("waltz.mid", seed=3, difficulty="easy")
    assert arrangement.save("api.mid") == [Path("api.mid")]
    assert files()["api.mid"] == files()["command.mid"]
    with pytest.raises(arrange_cli.ArrangeError, match="never overwritten"):
        arrangement.save("waltz.mid")


def test_drums_leave_the_other_tracks_untouched(run):
    song = ROOT / "examples/song.mid"
    assert (
        run(["drums", str(song), "-o", "with.mid"])[0] == run(["drums", str(song), "--solo", "-o", "solo.mid"])[0] == 0
    )
    old_kit = next(track for track in events(song) if any(data[0] == 0x99 for _, data in track))
    assert [track for track in events(song) if track not in events("with.mid")] == [old_kit]
    assert [track.drums for track in read_song(Path("solo.mid")).tracks] == [True]


def test_variations_and_several_outputs_replace_nothing_unnamed(run):
    Path("out-v1.mid").write_bytes(b"mine")
    assert run("piano waltz.mid --variations 2 -o out.mid -o out.musicxml")[0] == 0
    assert files().keys() == {
        "waltz.mid",
        "out-v1.mid",
        "out-v1-2.mid",
        "out-v2.mid",
        "out-v1.musicxml",
        "out-v2.musicxml",
    }
    assert files()["out-v1.mid"] == b"mine"


def test_a_batch_goes_on_past_a_bad_file(run, monkeypatch, engine):
    loads = []
    monkeypatch.setattr("arrange_cli.cli.batch.load_engine", lambda *_: loads.append(1) or engine)
    Path("bad.mid").write_text("not a song")
    shutil.copy("waltz.mid", "other.mid")
    status, _, errors = run("drums waltz.mid bad.mid other.mid -o {song}-kit.mid")
    assert (status, errors.count("\n"), loads) == (1, 1, [1])
    assert "bad.mid" in errors
    assert {"waltz-kit.mid", "other-kit.mid"} <= files().keys()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("piano missing.mid", "no such file"),
        ("piano .", "folder"),
        ("piano waltz.mid -o waltz.mid", "never overwritten"),
        ("piano waltz.mid -o link.mid", "never overwritten"),
        ("piano waltz.mid -o nowhere/out.mid", "no folder"),
        ("piano waltz.mid -o out.docx", "must end in"),
        ("piano waltz.mid --parts", "PDF"),
        ("piano waltz.mid --melody tuba", "no track 'tuba'"),
        ("piano waltz.mid --creativity nan", "0 to 1"),
        ("piano waltz.mid --difficulty brutal", "easy"),
        ("piano waltz.mid --weights .", "not a checkpoint"),
        ("piano waltz.mid --redo 3", "go together"),
        ("piano waltz.mid --redo 9 --from waltz.mid", "keeps other source tracks"),
        ("piano waltz.mid link.mid -o out.mid", "several songs"),
        ("piano waltz.mid --loud", "--loud"),
        ("orchestrate waltz.mid", "who plays"),
        ("orchestrate waltz.mid -i violn", "did you mean 'violin'"),
        ("orchestrate waltz.mid -e string-quartett", "did you mean 'string-quartet'"),
        ("tokenize waltz.mid -o waltz.mid", "never overwritten"),
        ("detokenize waltz.mid", "not UTF-8"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(run, line, cause):
    Path("link.mid").symlink_to("waltz.mid")
    before = files()
    status, _, errors = run(line)
    assert status != 0
    assert errors.count("\n") == 1
    assert cause in errors
    assert files() == before


def test_an_interrupted_run_leaves_no_file(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    assert run("drums waltz.mid")[0] == 130
    assert files().keys() == {"waltz.mid"}


def test_inspect(run):
    facts = json.loads(run("inspect waltz.mid --json")[1])
    assert {key: facts[key] for key in ("bars", "key", "metres", "tempo", "melody")} == {
        "bars": 33,
        "key": "G major",
        "metres": ["3/4"],
        "tempo": 144,
        "melody": 0,
    }
    assert facts["tracks"][0] == {"index": 0, "name": "Clarinet", "program": 71, "drums": False, "notes": 81}


def test_markup_in_a_name_stays_text(run):
    midi = mido.MidiFile("waltz.mid")
    midi.tracks[1].name = "[/bold]\x1b[31mred"
    midi.save("[red]odd.mid")
    _, out, _ = run(["inspect", "[red]odd.mid"])
    assert "[/bold]" in out
    assert "\x1b" not in out


def test_tokens_go_there_and_back(run):
    run("tokenize waltz.mid -o tokens.txt")
    run("detokenize tokens.txt")
    there, back = (
        {(t.program, *n[:3]) for t in read_song(Path(name)).tracks for n in t.notes}
        for name in ("waltz.mid", "tokens.mid")
    )
    assert there == back


def test_version_and_instruments(run):
    assert run("--version")[1] == f"arrange {arrange_cli.__version__}\n"
    assert "G3 to C7" in next(line for line in run("instruments")[1].splitlines() if line.split()[:1] == ["violin"])


@pytest.mark.parametrize(
    ("line", "heavy"),
    [("--help", {"numpy", "rich"}), ("piano waltz.mid", {"torch", "onnx", "verovio", "huggingface_hub"})],
)
def test_heavy_imports_wait(run, line, heavy):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "arrange_cli", *line.split()],
        capture_output=True,
        text=True,
        check=True,
    )
    assert not heavy & {row.split("|")[-1].strip() for row in done.stderr.splitlines()}


def test_a_run_leaves_no_telemetry_or_other_state_in_the_home_folder(run, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    bare = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    subprocess.run(
        [sys.executable, "-m", "arrange_cli", "drums", "waltz.mid"], env=bare | {"HOME": str(home)}, check=True
    )
    assert list(home.iterdir()) == []
