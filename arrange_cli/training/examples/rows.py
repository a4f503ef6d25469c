"""Rows of tokens to train on. A row depends on its seed alone, so any process can make any row at any time."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate

import numpy as np

from arrange_cli.remiz import vocabulary as v
from arrange_cli.training.data.store import Corpus
from arrange_cli.training.examples import controlled_tasks, drum_task, paper_tasks
from arrange_cli.training.examples.excerpt import Dice, Excerpt, Method, Segment

TASKS: dict[str, Callable[[Excerpt], Iterator[Segment]]] = {
    "plain": paper_tasks.plain,
    "band": paper_tasks.band,
    "piano": paper_tasks.piano,
    "drums": drum_task.drums,
    "ensemble": controlled_tasks.ensemble,
    "chamber": controlled_tasks.chamber,
    "solo-piano": controlled_tasks.solo_piano,
}
TRIES = 100  # passages in a row that give no example, after which a task is taken to have none


def song_weights(corpus: Corpus, task: str) -> np.ndarray:
    """How readily each song is drawn for a task: by its length, its source, and what it has to teach."""
    songs = corpus.table

    def by_source(otherwise: float, **factors: float) -> np.ndarray:
        return np.select([corpus.comes_from(source) for source in factors], list(factors.values()), otherwise)

    weights = np.minimum(songs["bars"], 700) * songs["weight"]
    weights = weights * by_source(1, slakh=1.2, quartets=1.5, lieder=0.5, classical=0.5)
    match task:
        case "band":
            return weights * ~songs["solo"] * by_source(0.2, files=1, lakh=1, slakh=2.5)
        case "piano":
            return weights * (songs["piano"] & ~songs["solo"]) * by_source(0.1, files=1, lakh=1, slakh=2)
        case "drums":
            return weights * np.minimum(songs["kit_levels"], 4)
        case "ensemble":
            return weights * ~songs["solo"] * (1 + (songs["chorale"] | corpus.comes_from("quartets", "orchestra")))
        case "chamber":
            return weights * np.where(songs["solo"], 0.6, 1)
        case "solo-piano":
            return weights * np.where(corpus.comes_from("pop909"), 3, np.where(songs["piano"], 1, 0.6))
    return weights


class Rows:
    """`shares` says how often each task fills a row. A task that the corpus has no examples of is left out."""

    def __init__(self, corpus: Corpus, shares: Mapping[str, float], method: Method, length: int) -> None:
        self.corpus, self.method, self.length = corpus, method, length
        self.odds = {task: song_weights(corpus, task).cumsum() for task in shares}
        self.shares = {t: share for t, share in shares.items() if self.odds[t].any() and self._run(t, length, Dice(0))}

    def row(self, seed: str, task: str | None = None) -> np.ndarray:
        """(2, length + 1): tokens, and 1 under each token that is scored."""
        dice, size = Dice(seed), self.length + 1
        task = task or dice.choices(list(self.shares), list(self.shares.values()))[0]
        tokens: list[int] = []
        scored: list[int] = []
        while len(tokens) < size and (segments := self._run(task, size - len(tokens), dice)):
            for k, (condition, target) in enumerate(segments):
                opening = [v.BOS] if k == 0 or not self.method.history else []
                tokens += opening + condition + target
                scored += [0] * (len(opening) + len(condition)) + [1] * len(target)
        row = np.zeros((2, size), np.int16)
        row[:, : len(tokens)] = tokens[:size], scored[:size]
        return row

    def _run(self, task: str, room: int, dice: Dice) -> list[Segment]:
        """Consecutive segments of one song; none if the task finds none."""
        for _ in range(TRIES):
            excerpt = self._excerpt(task, dice)
            try:
                segments = list(TASKS[task](excerpt)) if excerpt.passage.layers else []
            except (ValueError, LookupError, ArithmeticError) as error:  # a resumed run would meet this passage again
                warnings.warn(f"no {task} example from a passage of {excerpt.record.name}: {error!r}", stacklevel=1)
                continue
            if segments:
                # Where they overflow the row, any start that still fills it will do, so that endings are seen too.
                tails = accumulate(len(condition) + len(target) for condition, target in reversed(segments))
                del segments[: dice.randint(0, min(len(segments) - 1, sum(tail > room for tail in tails)))]
                if self.method.varied and task not in ("plain", "drums") and dice.chance(0.15):
                    del segments[2 : 2 + dice.randint(1, 3)]  # history from another place in the song
                return segments
        return []

    def _excerpt(self, task: str, dice: Dice) -> Excerpt:
        odds, varied = self.odds[task], self.method.varied
        record = self.corpus.record(int(odds.searchsorted(dice.random() * odds[-1], "right")))
        bars = len(record.metres)
        count = min(24, max(6, int(self.length / (30 + 2.6 * record.pitched_notes / bars))))
        if task == "drums":
            count += drum_task.BARS + 1 - count % drum_task.BARS
        elif varied and task != "plain" and dice.chance(0.5 if task in ("band", "piano") else 0.15):
            count = dice.randint(2, 4)  # the start of a context must be learnt too
        first = max(0, dice.randint(-2, max(0, min(bars - 1, bars - count + 2))))
        shift = dice.randint(-6, 5) if varied and dice.chance(0.2) else record.shift
        return Excerpt(record, record.passage(first, count, shift), first + count >= bars, self.method, dice)
