"""The paper's tasks: plain text for pretraining, and a band's or a piano's bar from its pooled notes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from arrange_cli.music.metre import COMMON_TIME
from arrange_cli.music.passage import Layer, Passage, merge, sounding
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import encode_bar, encode_passage
from arrange_cli.remiz.paper import class_of, paper_prompt
from arrange_cli.remiz.remi_plus import encode_remi_plus
from arrange_cli.training.examples.excerpt import Dice, Excerpt, Method, Segment, notes_in


def plain_text(passage: Passage, remi_plus: bool) -> list[list[int]]:
    return encode_remi_plus(passage) if remi_plus else encode_passage(passage)


def plain(excerpt: Excerpt) -> Iterator[Segment]:
    return (Segment([], bar) for bar in plain_text(excerpt.passage, excerpt.method.remi_plus))


def band(excerpt: Excerpt) -> Iterator[Segment]:
    passage, dice, varied = excerpt.passage, excerpt.dice, excerpt.method.varied
    layers = passage.layers if varied and dice.chance(0.2) else by_class(passage.layers)
    source = layers if varied and dice.chance(0.7) else with_tracks_deleted(layers, dice)
    durations = varied and dice.chance(0.1)
    for b, metre in enumerate(passage.metres):
        if any(layer.bars[b] for layer in layers) and (varied or metre == COMMON_TIME):
            yield reconstruction(v.BAND, passage, b, source, layers, excerpt.method, durations)


def piano(excerpt: Excerpt) -> Iterator[Segment]:
    passage, pianos = excerpt.passage, merged_pianos(excerpt.passage.layers)
    for b, metre in enumerate(passage.metres):
        if piano_spans_bar(passage, b) and (excerpt.method.varied or metre == COMMON_TIME):
            yield reconstruction(v.PIANO, passage, b, passage.layers, pianos, excerpt.method, True)


def reconstruction(
    task: int, passage: Passage, b: int, source: list[Layer], layers: list[Layer], method: Method, durations: bool
) -> Segment:
    """Bar b of `layers`, from the notes of `source` and a bare list of instruments."""
    playing = sounding(layers, b)
    if not method.voice_order:
        playing.sort(key=lambda layer: layer.program)
    programs = [layer.program for layer in playing]
    condition = paper_prompt(task, passage.metres[b], passage.bpm, notes_in(source, b), programs, durations)
    return Segment(condition, encode_bar((layer.program, layer.bars[b]) for layer in playing))


def by_class(layers: list[Layer]) -> list[Layer]:
    classes = defaultdict(list)
    for layer in layers:
        classes[class_of(layer.program)].append(layer)
    return [merge(classes[program], program) for program in sorted(classes)]


def with_tracks_deleted(layers: list[Layer], dice: Dice) -> list[Layer]:
    """Of the n tracks below the highest, Poisson(max(n // 4, 1)) leave, and at most n - 1."""
    highest, *lower = sorted(layers, key=lambda layer: -layer.height)
    staying = max(len(lower) - dice.poisson(max(len(lower) // 4, 1)), min(1, len(lower)))
    return [highest, *dice.sample(lower, staying)]


def merged_pianos(layers: list[Layer]) -> list[Layer]:
    pianos = [layer for layer in layers if layer.program < 8]
    return [merge(pianos, 0)] if pianos else []


def piano_spans_bar(passage: Passage, b: int) -> bool:
    """The paper's filter: the piano covers 40% of the bar's range of pitches."""
    own = [event[1] for layer in passage.layers if layer.program < 8 for event in layer.bars[b]]
    pitches = [event[1] for event in notes_in(passage.layers, b)]
    return bool(own) and max(own) - min(own) + 1 >= 0.4 * (max(pitches) - min(pitches) + 1)
