import json
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from corpora import song_bytes, write_songs
from filelock import FileLock
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from typer.testing import CliRunner

from arrange_cli.cli import app, train
from arrange_cli.errors import ArrangeError
from arrange_cli.files.read import read_song
from arrange_cli.model.checkpoint import load_checkpoint
from arrange_cli.training.data.download import ARCHIVE, REPOSITORY
from arrange_cli.training.presets import PRESETS, SHIPPED, choose_settings


def arrange(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def log(folder):
    return json.loads((folder / "log.json").read_text())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    write_songs(folder / "songs", range(10))
    return folder


@pytest.fixture(scope="module")
def data(home):
    return ["--data", home / "songs", "--cache", home / "cache"]


@pytest.fixture(scope="module")
def tiny(data):
    """The arguments of a short run."""
    return lambda stage, out, *more: ["train", "--stage", stage, "--preset", "tiny", "--out", out, *data, *more]


@pytest.fixture(scope="module")
def pretrained(home, tiny):
    arrange(*tiny("pretrain", home / "pretrained", "--steps", 20))
    return home / "pretrained"


@pytest.fixture(scope="module")
def finetuned(home, tiny, pretrained):
    arrange(*tiny("finetune", home / "finetuned", "--init", pretrained, "--steps", 24))
    return home / "finetuned"


def test_both_stages_lower_the_held_out_loss_of_every_task(pretrained, finetuned):
    first, *_, last = log(pretrained)
    assert last["step"] == 20 and last["held_out"]["plain"] < 0.5 * first["held_out"]["plain"]
    first, *_, last = log(finetuned)
    assert set(last["held_out"]) == {"band", "piano", "drums", "ensemble", "chamber", "solo-piano"}
    assert all(loss < first["held_out"][task] for task, loss in last["held_out"].items())
    board = EventAccumulator(str(finetuned / "tensorboard")).Reload()
    assert board.Scalars("held_out/band")[-1].value == pytest.approx(last["held_out"]["band"])


def test_a_run_arranges_and_is_evaluated(home, data, finetuned, tmp_path):
    arrange("piano", home / "songs" / "song 0.mid", "--weights", finetuned, "--seed", 1, "-o", tmp_path / "piano.mid")
    tracks = read_song(tmp_path / "piano.mid").tracks
    assert {track.program for track in tracks} == {0} and sum(len(track.notes) for track in tracks) > 80
    figures = json.loads(arrange("evaluate", "--weights", finetuned, *data, "--bars", 4, "--json"))
    assert [result["bars"] for result in figures["tasks"].values()] == [4, 4, 4]
    assert figures["tasks"]["band"]["I-IoU"]["repeating"] > 70
    assert "Note_i F1" in arrange("evaluate", "--weights", finetuned, *data, "--bars", 1, "--task", "band")


def test_a_pretrained_run_gets_a_perplexity_in_its_own_tokenization(data, tiny, pretrained, tmp_path):
    arrange(*tiny("pretrain", tmp_path / "plus", "--steps", 2, "--ablation", "remi-plus"))
    for run, own, other in ((pretrained, "REMI-z", "REMI+"), (tmp_path / "plus", "REMI+", "REMI-z")):
        figures = json.loads(arrange("evaluate", "--weights", run, *data, "--json"))
        texts = figures["tokenizations"]
        assert not figures["tasks"] and texts[own]["perplexity_a_note"] > 1 and not texts[other]["perplexity_a_note"]
    assert texts["REMI-z"]["tokens_a_note"] < 4 < texts["REMI+"]["tokens_a_note"]


def test_fine_tuning_starts_from_the_shipped_weights_and_learns_a_style(tiny, tmp_path):
    output = arrange(*tiny("finetune", tmp_path / "run", "--steps", 1, "--batch", 2, "--task", "band"))
    first, *_, last = log(tmp_path / "run")
    assert "24,455,808 parameters, from the shipped weights" in output
    assert last["held_out"]["band"] < first["held_out"]["band"] < 1


def test_a_killed_run_resumes_to_the_same_weights(tiny, pretrained, tmp_path):
    arguments = tiny("pretrain", tmp_path / "run", "--steps", 20)
    command = [sys.executable, "-m", "arrange_cli", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if line.startswith("step 5"))
        process.send_signal(signal.SIGKILL)
    assert "resuming after step" in arrange(*arguments, "--workers", 1)
    resumed, whole = load_checkpoint(tmp_path / "run").tensors, load_checkpoint(pretrained).tensors
    for name in whole:
        np.testing.assert_allclose(resumed[name], whole[name], atol=1e-6)


def test_two_processes_on_gloo_learn_what_one_does(tiny, pretrained, finetuned, tmp_path):
    arguments = tiny("finetune", tmp_path / "run", "--init", pretrained, "--steps", 24, "--micro-batch", 1)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = [*launcher, "--nproc-per-node=2", "-m", "arrange_cli", *map(str, arguments), "--device", "cpu"]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert result.returncode == 0 and result.stdout.count("on cpu in 2 processes") == 1, result.stderr
    two, one = log(tmp_path / "run")[-1], log(finetuned)[-1]
    assert two["loss"] == pytest.approx(one["loss"], abs=0.005)
    assert two["held_out"] == pytest.approx(one["held_out"], abs=0.005)


def test_minutes_bound_a_run(tiny, tmp_path):
    arrange(*tiny("pretrain", tmp_path / "run", "--minutes", 1e-9))
    assert [report["step"] for report in log(tmp_path / "run")] == [0, 1]


def test_a_run_is_never_overwritten(home, tiny, pretrained, tmp_path):
    before = contents(pretrained)
    assert "already finished" in arrange(*tiny("pretrain", pretrained, "--steps", 20))
    for more, words in (
        (["--steps", 30], "steps 20, not 30"),
        (["--steps", 20, "--ablation", "remi-plus"], "remi_plus False, not True"),
        (["--steps", 20, "--data", write_songs(tmp_path, [50])], "other songs"),
    ):
        with pytest.raises(ArrangeError, match=words):
            arrange(*tiny("pretrain", pretrained, *more))
    with pytest.raises(ArrangeError, match="is not a training run"):
        arrange(*tiny("pretrain", home / "songs"))
    assert contents(pretrained) == before


def test_a_folder_in_use_or_of_a_later_format_is_refused(tiny, tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(ArrangeError, match="another process"):
        arrange(*tiny("pretrain", tmp_path))
    (tmp_path / "run.json").write_text('{"format_version": 99}')
    with pytest.raises(ArrangeError, match="upgrade arrange"):
        arrange(*tiny("pretrain", tmp_path))


def test_a_run_that_diverges_keeps_its_last_good_weights(tiny, tmp_path):
    with pytest.raises(ArrangeError, match="lower --rate"):
        arrange(*tiny("pretrain", tmp_path, "--rate", 1e30, "--steps", 12))
    assert load_checkpoint(tmp_path).config.hidden_size == 64


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--stage", "pretrain", "--steps", 0], "--steps must be"),
        (["--stage", "pretrain", "--minutes", "nan"], "--minutes must be"),
        (["--stage", "pretrain", "--ablation", "no-history"], "belongs to --stage finetune"),
        (["--stage", "pretrain", "--preset", "style"], "has no stage"),
        (["--stage", "finetune", "--task", "tuba"], "choose from band"),
        (["--stage", "finetune", "--init", "nowhere"], "neither a folder"),
        (["--stage", "finetune", "--init", ".", "--ablation", "no-pretraining"], "takes no --init"),
        (["--stage", "finetune"], "there is no data"),
        (["--stage", "finetune", "--data", "."], "found no MIDI"),
    ],
)
def test_bad_options_are_one_line_and_leave_nothing(tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ArrangeError, match=words):
        arrange("train", *arguments)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """In an empty folder, with a hub that serves a small archive. Gives the requests made of it."""
    asked = []

    def download(repository, name, repo_type, local_dir):
        asked.append((repository, name, repo_type))
        local_dir.mkdir(exist_ok=True)
        with zipfile.ZipFile(local_dir / name, "w") as archive:
            archive.writestr("META_DATA/meta.pickle", b"never opened")
            for seed in range(3):
                archive.writestr(f"MIDIs/{seed}/{seed:032x}.mid", song_bytes(seed))
        return str(local_dir / name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return asked


def test_without_songs_the_papers_set_is_offered_and_fetched_only_on_request(downloads):
    result = CliRunner().invoke(app, ["train", "--stage", "pretrain"])
    assert "no songs in data" in result.output and "9.2 GB" in result.output and "non-commercial" in result.output
    assert "--download" in str(result.exception) and not downloads
    for _ in range(2):
        arrange("train", "--stage", "pretrain", "--preset", "tiny", "--steps", 1, "--download")
    assert downloads == [(REPOSITORY, ARCHIVE, "dataset")]
    assert log(Path("runs/pretrain"))[-1]["step"] == 1


@pytest.mark.parametrize(("answer", "fetched"), [("y\n", 1), ("\n", 0)])
def test_a_terminal_is_asked(downloads, monkeypatch, answer, fetched):
    monkeypatch.setattr(train, "sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True)))
    result = CliRunner().invoke(app, ["train", "--stage", "pretrain", "--prepare-only"], input=answer)
    assert len(downloads) == fetched == ("Songs: 2 train, 1 validation" in result.output)


def test_the_presets_sizes():
    def parameters(preset):
        return sum(np.prod(shape) for shape in PRESETS[preset, "pretrain"].size.shapes().values())

    assert parameters("default") == 24_455_808 and parameters("paper") == pytest.approx(80e6, rel=0.02)
    assert PRESETS["default", "pretrain"].size == load_checkpoint().config


def test_the_papers_schedules():
    pretrain = choose_settings("pretrain", "paper", on_cpu=False).for_corpus("", round(4.3e9 / 2.8))
    assert (pretrain.batch, pretrain.steps, pretrain.optimizer.rate) == (96, 21_871, 5e-4)
    factors = [pretrain.rate_factor(step, 0) for step in (499, 999, 21_871 // 3, 21_870)]
    assert factors == pytest.approx([0.5, 1, 0.75, 0], abs=0.01)
    drums = choose_settings("finetune", "paper", init="run", init_stage="pretrain", tasks=["drums"], steps=10_000)
    assert (drums.optimizer.rate, drums.rate_factor(7_500, 0), list(drums.tasks)) == (5e-5, 0.25, ["drums"])


def test_the_preset_follows_from_where_fine_tuning_starts():
    assert (choose_settings("finetune").preset, choose_settings("finetune").init) == ("style", SHIPPED)
    assert choose_settings("finetune", init="run", init_stage="finetune").preset == "style"
    assert choose_settings("finetune", init="run", init_stage="pretrain").preset == "default"
    ablated = choose_settings("finetune", ablations=["no-pretraining", "no-history"])
    assert (ablated.preset, ablated.init, ablated.method.history) == ("default", "random weights", False)
