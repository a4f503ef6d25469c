"""The training loop."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from torch.utils.tensorboard import SummaryWriter

from arrange_cli.errors import ArrangeError
from arrange_cli.model.checkpoint import load_checkpoint
from arrange_cli.model.transformer import Transformer
from arrange_cli.training import run
from arrange_cli.training.data.store import Corpus
from arrange_cli.training.examples.rows import Rows
from arrange_cli.training.learner import Learner
from arrange_cli.training.presets import SCRATCH, SHIPPED, Settings
from arrange_cli.training.run import Report, State
from arrange_cli.training.team import Team

REPORT_SECONDS = 60  # or ten times what a report takes, if that is longer
MOST_HELD_OUT_ROWS = 48  # for each task; a smaller batch gets as many as it has rows


@dataclass(frozen=True)
class Machine:
    """How a run is carried out. None of it changes what the run learns."""

    device: torch.device
    team: Team
    loaders: int  # processes that make rows ahead of the steps; with none, this one does
    piece: int  # the most rows that pass through the model at once


@dataclass(frozen=True)
class Watcher:
    say: Callable[[str], None]
    advance: Callable[[float], None]  # the share of the run that is done
    report: Callable[[Report], None]


@dataclass
class _Batches(Dataset):
    """For each step, one process's share of its rows."""

    rows: Rows
    settings: Settings
    team: Team

    def __getitem__(self, step: int) -> Tensor:
        places = range(self.team.rank, self.settings.batch, self.team.size)
        return torch.from_numpy(np.stack([self.rows.row(f"{self.settings.seed} {step} {k}") for k in places]))


def check_start(settings: Settings, folder: Path) -> None:
    """Refuse a folder or weights that will not do, before any time goes into the songs."""
    run.check_folder(folder)
    if settings.init not in (SCRATCH, SHIPPED) and not (folder / run.STATE_FILE).exists():
        load_checkpoint(settings.init)


def train(settings: Settings, corpus: Corpus, folder: Path, machine: Machine, watcher: Watcher) -> None:
    """Begin the run in `folder`, or go on from its last save."""
    with machine.team.joined(machine.device):
        _train(settings, corpus, folder, machine, watcher)


def _train(settings: Settings, corpus: Corpus, folder: Path, machine: Machine, watcher: Watcher) -> None:
    team = machine.team
    own_rows, left_over = divmod(settings.batch, team.size)
    if left_over:
        raise ArrangeError(f"{team.size} processes cannot share {settings.batch} rows evenly; set --batch")
    rows = Rows(corpus.split("train"), settings.tasks, settings.method, settings.length)
    if not rows.shares:
        raise ArrangeError(f"these songs give no example of {' or '.join(settings.tasks)} to train on")
    run.check_folder(folder, settings)
    state = run.load_state(folder)
    step, seconds = (state.reports[-1].step, state.reports[-1].seconds) if state.reports else (0, 0.0)
    if settings.progress(step, seconds) == 1:
        watcher.say(f"{folder} has already finished. To train it further, give --init {folder} and a new --out.")
        return
    model = Transformer.from_checkpoint(load_checkpoint(folder)) if state.reports else _first_model(settings)
    start = f"resuming after step {step}" if state.reports else f"from {settings.init}"
    watcher.say(f"Model: {sum(map(torch.numel, model.parameters())):,} parameters, {start}")
    if idle := [task for task in settings.tasks if task not in rows.shares]:
        watcher.say(f"These songs give no examples for: {', '.join(idle)}")

    if team.total(abs(team.total(step) - step * team.size)):
        raise ArrangeError(f"the machines see different runs in {folder}; it must be on a disk that they share")
    with ExitStack() as stack:
        batches = _batches(rows, settings, machine, step)  # before the lock, which forked loaders would hold too
        piece = max(size for size in range(1, machine.piece + 1) if own_rows % size == 0)  # one shape, compiled once
        learner = Learner(model, settings.optimizer, machine.device, team, piece)
        if state.reports:
            learner.restore(state.tensors)
        keeper = None
        if team.leads:
            save = stack.enter_context(run.claimed(folder, settings, corpus.roster()))
            keeper = _Keeper(learner, folder, save, _held_out_rows(corpus, settings, rows), state.reports, watcher)
            stack.callback(keeper.board.close)
        del state
        try:
            _take_steps(settings, learner, batches, step, seconds, keeper, watcher)
        except torch.OutOfMemoryError as error:
            raise ArrangeError(f"{piece} rows at once do not fit the GPU's memory; lower --micro-batch") from error


def _first_model(settings: Settings) -> Transformer:
    if settings.init == SCRATCH:
        torch.manual_seed(settings.seed % 2**63)
        return Transformer(settings.size)
    return Transformer.from_checkpoint(load_checkpoint(None if settings.init == SHIPPED else settings.init))


def _batches(rows: Rows, settings: Settings, machine: Machine, first_step: int) -> Iterator[Tensor]:
    loader = DataLoader(
        _Batches(rows, settings, machine.team),
        batch_size=None,
        sampler=itertools.count(first_step),
        num_workers=machine.loaders,
        pin_memory=machine.device.type == "cuda",
    )
    return iter(loader)


def _held_out_rows(corpus: Corpus, settings: Settings, training: Rows) -> dict[str, Tensor]:
    rows = Rows(corpus.split("validation"), training.shares, settings.method, settings.length)
    seeds = [f"held out {k}" for k in range(min(settings.batch, MOST_HELD_OUT_ROWS))]
    return {task: torch.from_numpy(np.stack([rows.row(seed, task) for seed in seeds])) for task in rows.shares}


def _take_steps(
    settings: Settings,
    learner: Learner,
    batches: Iterator[Tensor],
    step: int,
    seconds: float,
    keeper: _Keeper | None,
    watcher: Watcher,
) -> None:
    team, origin = learner.team, time.monotonic() - seconds
    if keeper and not keeper.reports:
        keeper.report(Report(0, 0.0, {}))
    done, since, first, waited = settings.progress(step, seconds), time.monotonic(), step, 0.0
    losses = torch.zeros((), device=learner.device)
    while done < 1:
        asked = time.monotonic()
        rows = next(batches)
        waited += time.monotonic() - asked
        losses += learner.step(rows, settings.rate_factor(step, seconds))
        step, seconds = step + 1, team.total(time.monotonic() - origin if team.leads else 0)
        before, done = done, settings.progress(step, seconds)
        watcher.advance(done)
        new_quarter = int(4 * done) > int(4 * before)
        if team.total(keeper is not None and (new_quarter or time.monotonic() - since > keeper.interval)):
            loss = team.total(losses.item()) / (step - first)
            if not math.isfinite(loss):
                raise ArrangeError(f"the loss is no longer a number; step {first} stays saved. Try a lower --rate")
            spent, tokens = time.monotonic() - since, (step - first) * settings.batch * settings.length
            if keeper:
                keeper.report(Report(step, seconds, {}, loss, tokens / spent, waited / spent))
            since, first, waited = time.monotonic(), step, 0.0
            losses.zero_()


class _Keeper:
    """The leader's duties: held-out losses, TensorBoard, and saving."""

    def __init__(
        self,
        learner: Learner,
        folder: Path,
        save: run.Save,
        held_out: dict[str, Tensor],
        reports: list[Report],
        watcher: Watcher,
    ) -> None:
        self.learner, self.save, self.held_out, self.reports = learner, save, held_out, reports
        self.watcher, self.interval = watcher, float(REPORT_SECONDS)
        self.board = SummaryWriter(str(folder / "tensorboard"))

    def report(self, report: Report) -> None:
        began, checkpoint = time.monotonic(), self.learner.model.checkpoint()
        report.held_out = {task: self.learner.held_out_loss(rows) for task, rows in self.held_out.items()}
        if not all(np.isfinite(tensor).all() for tensor in checkpoint.tensors.values()):
            raise ArrangeError("the weights are no longer numbers, and were not saved. Try a lower --rate")
        self.reports.append(report)
        self.save(checkpoint, State(self.learner.state(), self.reports))
        scalars = {"train/loss": report.loss, "train/tokens_a_second": report.tokens_a_second}
        scalars |= {"train/waiting": report.waiting} | {f"held_out/{t}": loss for t, loss in report.held_out.items()}
        for name, value in scalars.items():
            if value is not None:
                self.board.add_scalar(name, value, report.step)
        self.board.flush()
        self.watcher.report(report)
        self.interval = max(REPORT_SECONDS, 10 * (time.monotonic() - began))
