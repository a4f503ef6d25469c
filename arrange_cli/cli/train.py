"""The `train` and `evaluate` commands. Whatever is slow to import waits until one of them runs."""

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arrange_cli.errors import ArrangeError, require

if TYPE_CHECKING:
    from arrange_cli.cli.train_display import Display
    from arrange_cli.training.data.sources import Entry
    from arrange_cli.training.data.store import Corpus


class Stage(StrEnum):
    PRETRAIN = "pretrain"
    FINETUNE = "finetune"


class Preset(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"
    TINY = "tiny"
    STYLE = "style"


class Ablation(StrEnum):
    NO_HISTORY = "no-history"
    NO_VOICE_ORDER = "no-voice-order"
    NO_PRETRAINING = "no-pretraining"
    REMI_PLUS = "remi-plus"


class Hardware(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Split(StrEnum):
    VALIDATION = "validation"
    TEST = "test"
    ALL = "all"


Data = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="DIR",
        show_default="data",
        help="A folder or zip archive of MIDI or MusicXML, or a packed corpus. May be repeated.",
    ),
]
Cache = Annotated[
    Path | None, typer.Option(metavar="DIR", show_default="~/.cache/arrange", help="Where prepared songs are kept.")
]
Workers = Annotated[int | None, typer.Option(min=1, show_default="by the cores", help="Processes that prepare data.")]
Seed = Annotated[int, typer.Option(help="The same seed draws the same examples.")]


def train(
    stage: Annotated[Stage, typer.Option(help="Learn REMI-z from plain songs, or learn to arrange.")],
    data: Data = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="RUN", show_default="runs/STAGE", help="The run's folder. The same command resumes it."),
    ] = None,
    init: Annotated[
        str | None,
        typer.Option(
            metavar="RUN", help="Weights to start from. Without it, fine-tuning starts from the shipped ones."
        ),
    ] = None,
    preset: Annotated[
        Preset | None,
        typer.Option(show_default="default; style for weights that already arrange", help="Size, tasks and schedule."),
    ] = None,
    steps: Annotated[int | None, typer.Option(help="End after this many steps.")] = None,
    minutes: Annotated[float | None, typer.Option(help="End after this long.")] = None,
    task: Annotated[
        list[str] | None,
        typer.Option(help="Only this task: band, piano, drums, ensemble, chamber or solo-piano. May be repeated."),
    ] = None,
    ablation: Annotated[list[Ablation] | None, typer.Option(help="One of the paper's. May be repeated.")] = None,
    batch: Annotated[int | None, typer.Option(help="Rows a step, over all processes.")] = None,
    rate: Annotated[float | None, typer.Option(help="The peak learning rate.")] = None,
    seed: Seed = 0,
    device: Annotated[Hardware, typer.Option(help="auto takes a GPU if there is one.")] = Hardware.AUTO,
    micro_batch: Annotated[
        int | None, typer.Option(min=1, show_default="16 on a GPU", help="The most rows in memory at once.")
    ] = None,
    workers: Workers = None,
    cache: Cache = None,
    download: Annotated[
        bool, typer.Option("--download", help="If there are no songs, fetch the paper's (9.2 GB, non-commercial).")
    ] = False,
    prepare_only: Annotated[bool, typer.Option("--prepare-only", help="Fill the cache, and do not train.")] = False,
) -> None:
    """Pretrain a model, or fine-tune one to arrange."""
    require("train", "training", "torch", "tensorboard")
    import torch

    from arrange_cli.cli.train_display import Display
    from arrange_cli.model.transformer import torch_device
    from arrange_cli.training import loop, run
    from arrange_cli.training.presets import choose_settings
    from arrange_cli.training.resuming import take_up
    from arrange_cli.training.team import Team

    team, folder = Team.from_environment(), out or Path("runs", stage)
    on_cpu = device == Hardware.CPU or (device == Hardware.AUTO and not torch.cuda.is_available())
    where = torch_device("cpu" if on_cpu else "cuda")
    if init and Path(init).expanduser().is_dir():
        init = str(Path(init).expanduser().resolve())
    settings = choose_settings(
        stage.value,
        preset.value if preset else None,
        init=init,
        init_stage=run.how_trained(init)[0],
        ablations=ablation or (),
        tasks=task or (),
        steps=steps,
        minutes=minutes,
        batch=batch,
        rate=rate,
        seed=seed,
        on_cpu=on_cpu,
    )
    if not prepare_only:
        loop.check_start(settings, folder)
    with Display(quiet=not team.leads) as display:
        places = data or [Path("data")]
        if stage == Stage.PRETRAIN:
            _offer_songs(places, download, display, ask=sys.stdin.isatty() and team.size == 1)
        entries, corpus = _prepared(places, cache, workers, display)
        if prepare_only:
            display.songs(corpus)
            return
        settings, corpus = take_up(folder, settings, entries, corpus, display.say)
        display.songs(corpus)
        spare_cores = max(1, (os.cpu_count() or 1) // team.local_size - 2)
        machine = loop.Machine(
            where,
            team,
            loaders=workers or (0 if on_cpu else min(12, spare_cores)),
            piece=micro_batch or (max(1, 2048 // settings.length) if on_cpu else 16),
        )
        display.plan(settings, where.type, team.size)
        loop.train(settings, corpus, folder, machine, loop.Watcher(display.say, display.trained, display.report))
        usage = f"--stage finetune --init {folder}" if stage == Stage.PRETRAIN else f"--weights {folder}"
        display.say(f"The weights are in {folder}. Use them with {usage}")


def evaluate(
    weights: Annotated[
        str | None,
        typer.Option(metavar="RUN", show_default="the shipped weights", help="A folder or a Hugging Face repo id."),
    ] = None,
    data: Data = None,
    split: Annotated[Split, typer.Option(help="Which of the songs to score.")] = Split.VALIDATION,
    bars: Annotated[int, typer.Option(min=1, help="Bars to draw for each task.")] = 600,
    task: Annotated[list[str] | None, typer.Option(help="Only band, piano or drums. May be repeated.")] = None,
    perplexity: Annotated[
        bool, typer.Option("--perplexity", help="Give the perplexity a note, as a pretraining run always gets.")
    ] = False,
    device: Annotated[str, typer.Option(help="cpu (int8), torch-cpu (float32) or cuda.")] = "cpu",
    seed: Seed = 0,
    workers: Workers = None,
    cache: Cache = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Score weights on held-out songs by the paper's measures."""
    from arrange_cli.cli.train_display import Display, print_evaluation
    from arrange_cli.training.evaluation import Evaluator
    from arrange_cli.training.resuming import songs_of_run

    evaluator = Evaluator(weights, device, task or (), perplexity)
    with Display(stderr=True) as display:
        entries, corpus = _prepared(data or [Path("data")], cache, workers, display)
        if weights:
            corpus = songs_of_run(Path(weights).expanduser(), entries, corpus) or corpus
        display.songs(corpus)
        songs = corpus if split == Split.ALL else corpus.split(split)
        if not len(songs):
            raise ArrangeError(f"none of these songs is in the {split} split; --split all scores them all")
        evaluation = evaluator.evaluate(songs, bars, seed, display.advance)
    print_evaluation(evaluation, as_json)


def _offer_songs(places: list[Path], download: bool, display: "Display", ask: bool) -> None:
    """Where --data is one folder without songs, or none yet, the paper's pretraining set may go there."""
    from arrange_cli.training.data.download import OFFER, download_los_angeles
    from arrange_cli.training.data.sources import has_songs

    folder = places[0]
    if len(places) > 1 or folder.is_file() or has_songs(folder):
        return
    display.say(f"Found no songs in {folder}. {OFFER}")
    if not (download or (ask and typer.confirm(f"Download it into {folder}?"))):
        raise ArrangeError("no songs to train on; give --data a folder or zip of songs, or fetch those with --download")
    download_los_angeles(folder)


def _prepared(
    places: list[Path], cache: Path | None, workers: int | None, display: "Display"
) -> tuple[list["Entry"], "Corpus"]:
    from arrange_cli.training.data.prepare import prepare
    from arrange_cli.training.data.sources import find_entries

    named = ", ".join(map(str, places))
    if not (entries := find_entries(places)):
        raise ArrangeError(f"found no MIDI, MusicXML or packed corpus in {named}")
    cache = cache or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "arrange")
    corpus = prepare(
        entries, cache / "songs", workers or os.cpu_count() or 1, lambda done: display.advance("Preparing", done)
    )
    if not len(corpus):
        display.songs(corpus)
        raise ArrangeError(f"none of the songs in {named} can be used")
    return entries, corpus
