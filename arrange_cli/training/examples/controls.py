"""Segments whose requests describe their targets: role, range, chord size, density, and how much is kept."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

import numpy as np

from arrange_cli.analysis.piano_roll import STEP, chroma, roll
from arrange_cli.music.instruments import Span
from arrange_cli.music.passage import Event, Layer, Passage, attacks, sounding
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.content import contents_of
from arrange_cli.remiz.encoder import encode_bar
from arrange_cli.remiz.prompts import Request, bar_prompt, density_level, keep_level
from arrange_cli.training.examples.excerpt import Dice, Excerpt, Segment, notes_in

LINE = 1.3  # notes an attack, under which a part is a single line


def controlled(
    task: int, excerpt: Excerpt, source: list[Layer], given: list[Layer], layers: list[Layer], timed: float = 0.8
) -> Iterator[Segment]:
    """`layers` from the notes of `source`, which have durations with probability `timed`.

    Each kind of control is shown on every request or on none, and is either exact for each bar or held steady.
    """
    passage, dice = excerpt.passage, excerpt.dice
    layers = [layer for layer in layers if layer.pitches]
    if not layers:
        return
    if not excerpt.method.voice_order:
        layers.sort(key=lambda layer: layer.program)
    elif not all(layer.span for layer in layers):  # players with spans already stand in their order
        layers.sort(key=lambda layer: -layer.height)
    durations, steady = dice.chance(timed), dice.chance(0.6)
    if any(layer.melody for layer in layers):  # thinning could take notes of the tune that is to be picked out
        contents = [notes_in(source, b) for b in range(len(passage.metres))]
    else:
        contents = contents_of(passage, source)
    requests = _requests(task, passage, given, layers, steady, dice)
    keeps = _keeps(contents, layers, steady) if dice.chance(0.75) else None
    for b, metre in enumerate(passage.metres):
        if asked := [each[b] for layer, each in zip(layers, requests) if layer.bars[b]]:
            decided = [(layer.program, layer.bars[b]) for layer in sounding(given, b)]
            keep = keeps[b] if keeps else None
            yield Segment(
                bar_prompt(task, metre, passage.bpm, contents[b], asked, durations=durations, given=decided, keep=keep),
                encode_bar((layer.program, layer.bars[b]) for layer in layers),
            )


def _requests(
    task: int, passage: Passage, given: list[Layer], layers: list[Layer], steady: bool, dice: Dice
) -> list[list[Request]]:
    """For each part, its request in each bar."""
    show_role, show_span, show_dens = dice.chance(0.92), dice.chance(0.92), dice.chance(0.4)
    show_poly, slack = dice.chance(0.4 if task == v.PIANO else 0.85), dice.choice((4, 4, 9, 16))
    requests = []
    for layer, role in zip(layers, roles(passage, given, layers)):
        chords = [attacks(bar) for bar in layer.bars]
        sizes = [min(5, max(map(len, bar), default=0)) for bar in chords]
        paces = [len(bar) / metre.length for bar, metre in zip(chords, passage.metres)]
        if steady:
            sizes, paces = [max(sizes)] * len(sizes), [median(filter(None, paces))] * len(paces)
        # A thin piano part always says so, which leaves a full one as the default.
        show_poly = show_poly or (task == v.PIANO and layer.thickness < 1.6 and max(sizes) < 3)
        span = _span(layer, slack, dice) if show_span else None
        requests.append(
            [
                Request(
                    layer.program,
                    role[b] if show_role else None,
                    span,
                    sizes[b] if show_poly else None,
                    density_level(paces[b], 1) if show_dens else None,
                )
                for b in range(len(chords))
            ]
        )
    return requests


def _span(layer: Layer, slack: int, dice: Dice) -> Span:
    if layer.span and slack > 4:
        return layer.span
    return max(0, min(layer.pitches) - dice.randint(0, slack)), min(127, max(layer.pitches) + dice.randint(0, slack))


def _keeps(contents: list[list[Event]], layers: list[Layer], steady: bool) -> list[int]:
    counts = []
    for b, content in enumerate(contents):
        offered, written = {(onset, pitch % 12) for onset, pitch, _ in content}, notes_in(layers, b)
        counts.append((sum((onset, pitch % 12) in offered for onset, pitch, _ in written), len(written)))
    if steady:
        counts = [(sum(kept for kept, _ in counts), sum(total for _, total in counts))] * len(counts)
    return [keep_level(kept / max(1, total)) for kept, total in counts]


def roles(passage: Passage, given: list[Layer], layers: list[Layer]) -> list[list[str]]:
    """Each part's role in each bar. A bass has the song's own bass note; a double mostly repeats another part."""
    song_bass = roll(passage, passage.layers, 9).argmax(1)
    grids = [roll(passage, [layer]) for layer in layers]
    lowest_written, above = np.any(grids, 0).argmax(1), chroma(roll(passage, given))
    bars, last = [slice(start // STEP, end // STEP) for start, end in pairwise(passage.edges)], chroma(grids[-1])
    found = []
    for layer, grid in zip(layers, grids):
        bottom, plays, single = grid.argmax(1), grid.max(1), layer.thickness < LINE
        others = above if layer is layers[-1] else above | last
        otherwise = "double" if single and others[plays, bottom[plays] % 12].mean() > 0.7 else "inner"
        on_bass = (
            plays & (bottom % 12 == song_bass % 12) & ((bottom == lowest_written) | (layer.height < 50))
        ).tolist()
        steps = plays.tolist()
        carries = [sum(on_bass[bar]) >= (0.7 if single else 0.4) * sum(steps[bar]) for bar in bars]
        mostly = sum(yes for yes, bar in zip(carries, layer.bars) if bar) > 0.6 * sum(map(bool, layer.bars))
        own = ["bass" if mostly and (yes or layer.span) else otherwise for yes in carries]
        found.append(["melody"] * len(bars) if layer.melody else own)
        above = above | chroma(grid)
    return found
