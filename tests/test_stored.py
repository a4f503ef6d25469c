"""What earlier releases stored still opens whole. Nothing under tests/stored is ever made again."""

import json
import shutil
from pathlib import Path

import pretty_midi
import pytest
import safetensors.numpy
from conftest import ROOT
from sittings import sitting


@pytest.fixture
def stored(run):
    shutil.copytree(ROOT / "tests/stored/0.1.0", ".", dirs_exist_ok=True)
    return run


def notes_by_bar(path):
    """For a song in 4/4."""
    midi, bars = pretty_midi.PrettyMIDI(path), {}
    for track in midi.instruments:
        for note in track.notes:
            start, end = midi.time_to_tick(note.start), midi.time_to_tick(note.end)
            bar = bars.setdefault(1 + start // (4 * midi.resolution), set())
            bar.add((track.name, start, end, note.pitch, note.velocity))
    return bars


def test_an_arrangement_takes_redo(stored):
    assert stored("orchestrate songs/song.mid --redo 13-16 --from quartet.mid --seed 2 -o again.mid")[0] == 0
    before, after = notes_by_bar("quartet.mid"), notes_by_bar("again.mid")
    changed = {bar for bar in before if before[bar] != after[bar]}
    assert before.keys() == after.keys()
    assert changed
    assert changed <= {13, 14, 15, 16}


def test_a_token_file_detokenizes(stored):
    assert stored("detokenize waltz.txt -o back.mid")[0] == 0
    assert stored("tokenize back.mid")[1] == Path("waltz.txt").read_text()


def test_a_stopped_run_resumes_and_serves_as_weights(stored):
    assert stored("piano waltz.mid --weights stopped-run -o before.mid")[0] == 0
    stopped = json.loads(Path("stopped-run/log.json").read_text())
    command = "--stage pretrain --preset tiny --data songs --out stopped-run --steps 400"
    assert "resuming after step 100" in sitting(command)
    assert "400 steps" in sitting(command)
    log = json.loads(Path("stopped-run/log.json").read_text())
    assert log[:2] == stopped
    assert [report["step"] for report in log[2:]] == [101, 102]
    assert log[-1]["loss"] < stopped[-1]["held_out"]["plain"]
    state = safetensors.numpy.load_file("stopped-run/state.safetensors")
    assert {float(count) for name, count in state.items() if name.endswith("/step")} == {102}
    assert stored("piano waltz.mid --weights stopped-run -o after.mid")[0] == 0
    assert notes_by_bar("after.mid")


def test_a_plan_is_followed(run):
    """It is the plan for a string quartet, with verse 2 given to the cello and bar 14 to A minor."""
    song, plan = (str(ROOT / "tests/stored" / name) for name in ("0.1.0/songs/song.mid", "plan-1/quartet.toml"))
    assert run(["orchestrate", song, "--plan", plan, "-o", "quartet.mid"])[0] == 0
    sung, played = notes_by_bar(song), notes_by_bar("quartet.mid")

    def classes(bar, name):
        return {(start, pitch % 12) for track, start, _, pitch, _ in bar if track == name}

    assert all(classes(played[bar], "Cello") == classes(sung[bar], "Vocal") for bar in range(21, 28))
    assert {pitch for name in ("Violin 2", "Viola", "Cello") for _, pitch in classes(played[14], name)} <= {9, 0, 4}
