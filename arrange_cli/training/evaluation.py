"""The paper's tables for one set of weights."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

from arrange_cli.errors import ArrangeError, require
from arrange_cli.model.checkpoint import load_checkpoint
from arrange_cli.model.loading import load_engine
from arrange_cli.training.data.store import Corpus
from arrange_cli.training.protocol import BARS, Result, draw_cases, score_cases, some_songs
from arrange_cli.training.run import how_trained
from arrange_cli.training.tokenizations import PASSAGE, TextSize, perplexity_a_note, text_size, texts


@dataclass
class Evaluation:
    tasks: dict[str, Result] = field(default_factory=dict)
    unscored: list[str] = field(default_factory=list)  # tasks that the songs have no bars for
    texts: dict[str, TextSize] = field(default_factory=dict)  # by tokenization, as is the next
    perplexities: dict[str, float | None] = field(default_factory=dict)


class Evaluator:
    """A run is scored as it was trained: with its ablations, and after pretraining alone by perplexity."""

    def __init__(self, weights: str | None, device: str, tasks: Collection[str], perplexity: bool) -> None:
        if unknown := [task for task in tasks if task not in BARS]:
            raise ArrangeError(f"no task {unknown[0]!r} to score; choose from {', '.join(BARS)}")
        self.weights, self.device, self.engine = weights, device, load_engine(weights, device)
        stage, self.method = how_trained(weights)
        self.tasks = [task for task in BARS if task in tasks or not (tasks or stage == "pretrain")]
        self.perplexity = perplexity or stage == "pretrain"
        if self.perplexity:
            require("train", "perplexity", "torch")

    def evaluate(self, songs: Corpus, bars: int, seed: int, progress: Callable[[str, float], None]) -> Evaluation:
        """`progress` is told a task, and the share of it that is done."""
        evaluation = Evaluation()
        for task in self.tasks:
            if cases := draw_cases(songs, task, bars, self.method, self.engine.config.max_position_embeddings, seed):
                evaluation.tasks[task] = score_cases(self.engine, task, cases, partial(progress, task))
            else:
                evaluation.unscored.append(task)
        for name, remi_plus in (("REMI-z", False), ("REMI+", True)):
            evaluation.texts[name] = text_size(texts(some_songs(songs, seed), remi_plus))
            if self.perplexity and remi_plus == self.method.remi_plus:
                sample = texts(some_songs(songs, seed, -(-bars // PASSAGE)), remi_plus)
                device = self.device.removeprefix("torch-")
                evaluation.perplexities[name] = perplexity_a_note(load_checkpoint(self.weights), device, sample, seed)
        return evaluation
