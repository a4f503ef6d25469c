"""The lead line, and stand-ins for a tune that rests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from arrange_cli.analysis.melody.leading import TUNEFUL, bass_costs, leaders, tunefulness
from arrange_cli.analysis.melody.texture import inner_tune, is_two_handed, top_voice
from arrange_cli.music.metre import QUARTER, Metre
from arrange_cli.music.passage import Event, Layer, Passage, without

Favour = Mapping[Layer, float | np.ndarray]  # added to a part's merit as a leader: throughout, or bar by bar
PIANOS = range(8)
FIGURE_COST = 0.6  # for a bar that is also heard under the tune, and so is more likely accompaniment


@dataclass(eq=False)
class LeadLine(Layer):
    """Whatever leads, through the whole song."""

    sung: Layer | None = None  # its notes less the stand-ins; None where no track is the melody, as in a piano piece
    is_pop: bool = False


def line_of(layer: Layer, metres: Sequence[Metre]) -> Layer:
    """The line that a part would lead with."""
    is_texture = is_two_handed(layer) or (layer.program in PIANOS and layer.thickness > 1.1)
    return inner_tune(layer, metres) if is_texture else top_voice(layer, metres)


def skyline(layer: Layer, edges: Sequence[int]) -> tuple[Layer, Layer]:
    """That line, and the rest of the part."""
    tune = line_of(layer, [Metre.lasting(end - start) for start, end in pairwise(edges)])
    return tune, without(replace(layer, melody=False), tune)


def with_interludes(
    passage: Passage, tune: Layer | None, rest: list[Layer], favour: Favour | None = None, least: int = 3
) -> tuple[Layer | None, list[Layer]]:
    """Where the tune rests for `least` bars, the line that leads there stands in, and is taken out of `rest`.

    Stand-ins keep their own pitches. Where no line leads, the tune goes on resting. Parts left empty are dropped.
    """
    sung = tune.bars if tune else [[] for _ in passage.metres]
    lead = [list(bar) for bar in sung]
    taken = {layer: Layer(layer.program, [[] for _ in lead]) for layer in rest}
    figures = {layer: {tuple(bar) for bar, over in zip(layer.bars, sung) if over} for layer in rest}

    def take(layer: Layer, b: int, events: list[Event]) -> None:
        lead[b] = sorted(lead[b] + events)
        taken[layer].bars[b] += events

    for gap in _gaps(sung, least):
        turns = _turns(passage, gap, figures, favour or {})
        # Whole bars come first, so that a pickup or a last note only fills what room they leave.
        for layer, line, bars in turns:
            for b in bars:
                take(layer, b, _after(line[b], _free_from(passage, sung, b)))
        for layer, line, bars in turns:
            if (b := bars.start - 1) in line and line[bars.start]:
                earliest = max(_free_from(passage, lead, b), 0 if lead[b] else passage.metres[b].length // 2)
                if not lead[b] or len(_before(line[b], earliest)) < 2:  # what ran on under the tune is no pickup
                    take(layer, b, _after(line[b], earliest))
            if (b := bars.stop) in line and line[b - 1]:
                take(layer, b, _before(line[b], lead[b][0][0] if lead[b] else QUARTER))
    left = [without(layer, taken[layer]) if taken[layer].pitches else layer for layer in rest]
    program = (tune or max(rest, key=lambda layer: len(taken[layer].pitches), default=Layer(0, []))).program
    whole = Layer(program, lead, melody=True, span=tune.span if tune else None)
    return whole if whole.pitches else None, [layer for layer in left if layer.pitches]


def _gaps(bars: Sequence[list[Event]], least: int) -> Iterator[range]:
    """The long rests. An intro or an ending may be a bar shorter."""
    for sings, run in groupby(range(len(bars)), key=lambda b: bool(bars[b])):
        gap = list(run)
        if not sings and len(gap) + (gap[0] == 0) + (gap[-1] == len(bars) - 1) >= least:
            yield range(gap[0], gap[-1] + 1)


def _turns(
    passage: Passage, gap: range, figures: Mapping[Layer, set[tuple[Event, ...]]], favour: Favour
) -> list[tuple[Layer, dict[int, list[Event]], range]]:
    """Each part that takes a turn at leading in the gap, its line by bar, and the bars of its turn."""
    first, stop = max(0, gap.start - 1), min(len(passage.metres), gap.stop + 1)
    layers = [layer for layer in figures if any(layer.bars[gap.start : gap.stop])]
    cuts = [layer.cut(first, stop) for layer in layers]
    lines = [line_of(cut, passage.metres[first:stop]) for cut in cuts]
    gains = np.zeros((stop - first, len(layers)))
    for k, (layer, cut, line) in enumerate(zip(layers, cuts, lines)):
        gain = np.broadcast_to(favour.get(layer, 0.0), len(layer.bars))[first:stop] - TUNEFUL
        gain += np.subtract(tunefulness(line, cut, passage.metres[first:stop]), bass_costs(line, cut, cuts))
        gain -= [FIGURE_COST * (tuple(bar) in figures[layer]) for bar in cut.bars]
        gains[:, k] = np.where(list(map(bool, line.bars)), gain, -0.1)
    turns, start = [], gap.start
    for leader, run in groupby(leaders(gains[gap.start - first : gap.stop - first])):
        bars = range(start, start + len(list(run)))
        if leader is not None:
            turns.append((layers[leader], dict(enumerate(lines[leader].bars, first)), bars))
        start = bars.stop
    return turns


def _free_from(passage: Passage, lead: Sequence[list[Event]], b: int) -> int:
    """The tick of bar b at which the lead has let go of its last note, or has held it for a bar."""
    for back in (b, max(0, b - 1)):
        if lead[back]:
            onset, _, duration = lead[back][-1]
            return passage.edges[back] + onset + min(duration, passage.metres[back].length) - passage.edges[b]
    return 0


def _after(events: list[Event], tick: int) -> list[Event]:
    return [event for event in events if event[0] >= tick]


def _before(events: list[Event], tick: int) -> list[Event]:
    """The events that are over by that tick, or have sounded for a beat."""
    return [event for event in events if event[0] + min(event[2], QUARTER) <= tick]
