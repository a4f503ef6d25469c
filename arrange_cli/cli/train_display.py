"""What `train` and `evaluate` print."""

from __future__ import annotations

import json

from rich import box
from rich.console import Console
from rich.progress import Progress, TaskID
from rich.table import Table

from arrange_cli.training.data.store import Corpus
from arrange_cli.training.evaluation import Evaluation
from arrange_cli.training.presets import Settings
from arrange_cli.training.run import Report


class Display:
    """Plain lines, and on a terminal one progress bar under them."""

    def __init__(self, quiet: bool = False, stderr: bool = False) -> None:
        self.console = Console(quiet=quiet, stderr=stderr, soft_wrap=True, markup=False, highlight=False, emoji=False)
        self.progress = Progress(console=self.console, transient=True, speed_estimate_period=600)
        self.bars: dict[str, TaskID] = {}

    def __enter__(self) -> Display:
        return self

    def __exit__(self, *error: object) -> None:
        if self.bars:
            self.progress.stop()

    def say(self, line: str) -> None:
        self.console.print(line)

    def advance(self, label: str, done: float) -> None:
        if self.console.is_terminal:
            if label not in self.bars:
                self.bars[label] = self.progress.add_task(label, total=1)
                self.progress.start()
            self.progress.update(self.bars[label], completed=done, visible=done < 1)

    def trained(self, done: float) -> None:
        self.advance("Training", done)

    def songs(self, corpus: Corpus) -> None:
        splits = ", ".join(f"{len(corpus.split(name)):,} {name}" for name in ("train", "validation", "test"))
        self.say(f"Songs: {splits}")
        if corpus.skipped:
            self.say("Skipped: " + ", ".join(f"{count:,} {reason}" for reason, count in corpus.skipped.items()))

    def plan(self, settings: Settings, device: str, processes: int) -> None:
        bounds = [f"{settings.steps:,} steps"] if settings.steps else []
        bounds += [f"{settings.minutes:g} minutes"] if settings.minutes else []
        self.say(
            f"Plan: {settings.stage}, preset {settings.preset}, {' or '.join(bounds)}, {settings.batch} rows of "
            f"{settings.length:,} tokens a step, on {device}" + (f" in {processes} processes" if processes > 1 else "")
        )

    def report(self, report: Report) -> None:
        line = f"step {report.step:,}  {report.seconds:,.0f} s"
        if report.loss is not None:
            line += f"  loss {report.loss:.4f}  {report.tokens_a_second:,.0f} tokens/s  {report.waiting:.0%} on data"
        held_out = "  ".join(f"{task} {loss:.4f}" for task, loss in report.held_out.items())
        self.say(f"{line}  | held out: {held_out or 'no songs'}")


def print_evaluation(evaluation: Evaluation, as_json: bool) -> None:
    if as_json:
        print(json.dumps(_figures(evaluation), indent=1))
        return
    console = Console(highlight=False)
    if evaluation.tasks:
        table = _table("task", "bars", "measure", "model", "repeating the history")
        for task, result in evaluation.tasks.items():
            for k, (name, (model, repeating)) in enumerate(result.measures(task).items()):
                table.add_row(
                    *((task, str(result.bars)) if k == 0 else ("", "")), name, f"{model:.1f}", f"{repeating:.1f}"
                )
        console.print(table)
    if evaluation.unscored:
        console.print(f"These songs have no bars of 4/4 to score for: {', '.join(evaluation.unscored)}")
    table = _table("", "tokens a bar", "tokens a note", "entropy a bar", "perplexity a note")
    for name, size in evaluation.texts.items():
        perplexity = evaluation.perplexities.get(name)
        table.add_row(name, *(f"{value:.2f}" for value in size), "" if perplexity is None else f"{perplexity:.5g}")
    console.print(table)


def _table(first: str, *columns: str) -> Table:
    table = Table(first, box=box.SIMPLE_HEAD)
    for column in columns:
        table.add_column(column, justify="left" if column == "measure" else "right")
    return table


def _figures(evaluation: Evaluation) -> dict[str, object]:
    tasks = {
        task: {"bars": result.bars}
        | {name: {"model": model, "repeating": again} for name, (model, again) in result.measures(task).items()}
        for task, result in evaluation.tasks.items()
    }
    texts = {
        name: size._asdict() | {"perplexity_a_note": evaluation.perplexities.get(name)}
        for name, size in evaluation.texts.items()
    }
    return {"tasks": tasks, "tokenizations": texts}
