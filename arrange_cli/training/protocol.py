"""The paper's protocol: each segment of 4/4 alone, with its true history and instruments, greedy and unmasked."""

from __future__ import annotations

import random
from collections.abc import Callable
from itertools import count, groupby
from typing import NamedTuple

import numpy as np

from arrange_cli.model.decoding import Writer, run_writers
from arrange_cli.model.engine import Engine
from arrange_cli.music.metre import COMMON_TIME
from arrange_cli.music.passage import Passage
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.decoder import decode_bars
from arrange_cli.training.data.store import Corpus
from arrange_cli.training.examples import drum_task, paper_tasks
from arrange_cli.training.examples.excerpt import Method, Segment
from arrange_cli.training.metrics import Scores, mean_scores, score_bar

BARS = {"band": 1, "piano": 1, "drums": drum_task.BARS}  # a segment
MOST_SONGS = 1000
MOST_TOKENS = 1024  # written for one segment


class Case(NamedTuple):
    prompt: list[int]
    target: list[int]
    history: list[int]  # the previous segment's target


class Result(NamedTuple):
    bars: int
    model: Scores
    repeating: Scores  # of writing the history again

    def measures(self, task: str) -> dict[str, tuple[float, float]]:
        """The paper's measures of the task, by name: the model's percentage, and that of repeating."""
        names = ("I-IoU", "VER", "Note F1", "Note_i F1", "Mel F1")
        scores = {name: (100 * ours, 100 * again) for name, ours, again in zip(names, self.model, self.repeating)}
        return scores if task == "band" else {"Note F1": scores["Note F1"]}


def some_songs(corpus: Corpus, seed: int, most: int = MOST_SONGS) -> Corpus:
    return corpus.where(np.array(sorted(random.Random(seed).sample(range(len(corpus)), min(most, len(corpus)))), int))


def draw_cases(corpus: Corpus, task: str, bars: int, method: Method, context: int, seed: int = 0) -> list[Case]:
    """Segments drawn at random. One that overflows the context loses its history, or if need be is left out."""
    corpus = some_songs(_songs_for(corpus, task), seed)
    places = [(song, b) for song in range(len(corpus)) for b in _scored_bars(corpus.record(song).passage(), task)]
    drawn = random.Random(seed).sample(places, min(len(places), -(-bars // BARS[task])))
    cases = []
    for song, group in groupby(sorted(drawn), key=lambda place: place[0]):
        record = corpus.record(song)
        segment = _segmenter(record.passage(shift=record.shift), task, method)
        for _, b in group:
            (condition, target), before = segment(b), segment(b - BARS[task]) if b else Segment([], [])
            history = before.condition + before.target
            if not method.history or len(history) + len(condition) + len(target) >= context:
                history = []
            if len(condition) + len(target) < context:
                cases.append(Case([v.BOS, *history, *condition], target, before.target))
    return cases


def _songs_for(corpus: Corpus, task: str) -> Corpus:
    """The first of these kinds that the corpus has: Slakh's songs, other bands' songs, any songs."""
    able = corpus.table["kit_levels"] > 0 if task == "drums" else np.ones(len(corpus), bool)
    bands = corpus.comes_from("lakh", "files") & ~corpus.table["solo"]
    return corpus.where(next((able & k for k in (corpus.comes_from("slakh"), bands) if (able & k).any()), able))


def _scored_bars(passage: Passage, task: str) -> list[int]:
    firsts = range(0, len(passage.metres), BARS[task])
    if task == "drums":
        return [b for b in firsts if drum_task.drummed_throughout(passage, b)]
    bars = [b for b in firsts if passage.metres[b] == COMMON_TIME and any(layer.bars[b] for layer in passage.layers)]
    return [b for b in bars if task == "band" or paper_tasks.piano_spans_bar(passage, b)]


def _segmenter(passage: Passage, task: str, method: Method) -> Callable[[int], Segment]:
    if task == "drums" and (kit := passage.drums):
        return lambda b: drum_task.drum_segment(passage, b, passage.layers, kit, alone=False)
    piano = task == "piano"
    layers = paper_tasks.merged_pianos(passage.layers) if piano else paper_tasks.by_class(passage.layers)

    def segment(b: int) -> Segment:
        if not any(layer.bars[b] for layer in layers):
            return Segment([], [])
        return paper_tasks.reconstruction(
            v.PIANO if piano else v.BAND, passage, b, passage.layers, layers, method, piano
        )

    return segment


def score_cases(engine: Engine, task: str, cases: list[Case], progress: Callable[[float], None]) -> Result:
    """`progress` is told the share of the cases that is done."""
    finished = count(1)

    def advance() -> None:
        progress(next(finished) / len(cases))

    written = run_writers(engine, [_greedy(engine, case.prompt, BARS[task], advance) for case in cases])

    def scores(outputs: list[list[int]]) -> Scores:
        return mean_scores(
            [
                score_bar(made, true)
                for output, case in zip(outputs, cases)
                for made, true in zip(decode_bars(output) + [[]] * BARS[task], decode_bars(case.target))
            ]
        )

    return Result(len(cases) * BARS[task], scores(written), scores([case.history for case in cases]))


def _greedy(engine: Engine, prompt: list[int], bars: int, advance: Callable[[], None]) -> Writer[list[int]]:
    room = min(MOST_TOKENS, engine.config.max_position_embeddings - len(prompt))
    cache, written = engine.new_cache(len(prompt) + room), list[int]()
    while bars and len(written) < room:
        logits = yield cache, written[-1:] or prompt
        written.append(int(logits.argmax()))
        bars -= written[-1] == v.BAR_END
    advance()
    return written
