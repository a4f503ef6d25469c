"""Segments whose requests describe their targets: role, range, chord size, density, and how much is kept."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from statistics import median

import numpy as np

from arrange_cli.music.harmony import STEP, chroma, roll
from arrange_cli.music.instruments import Span
from arrange_cli.music.parts import Event, Part, Passage, attacks, sounding
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import encode_bar
from arrange_cli.remiz.prompts import Request, bar_prompt, density_level, keep_level
from arrange_cli.training.examples.excerpt import Dice, Excerpt, Segment, notes_in

LINE = 1.3  # notes an attack, under which a part is a single line


def controlled(
    task: int, excerpt: Excerpt, source: list[Part], given: list[Part], parts: list[Part], timed: float = 0.8
) -> Iterator[Segment]:
    """`parts` from the notes of `source`, which have durations with probability `timed`.

    Each kind of control is shown on every request or on none, and is either exact for each bar or held steady.
    """
    passage, dice = excerpt.passage, excerpt.dice
    parts = [part for part in parts if part.pitches]
    if not parts:
        return
    if not excerpt.method.voice_order:
        parts.sort(key=lambda part: part.program)
    elif not all(part.span for part in parts):  # players with spans already stand in their order
        parts.sort(key=lambda part: -part.height)
    durations, steady = dice.chance(timed), dice.chance(0.6)
    contents = [notes_in(source, b) for b in range(len(passage.metres))]
    requests = _requests(task, passage, given, parts, steady, dice)
    keeps = _keeps(contents, parts, steady) if dice.chance(0.75) else None
    for b, metre in enumerate(passage.metres):
        if asked := [each[b] for part, each in zip(parts, requests) if part.bars[b]]:
            decided = [(part.program, part.bars[b]) for part in sounding(given, b)]
            keep = keeps[b] if keeps else None
            yield Segment(
                bar_prompt(task, metre, passage.bpm, contents[b], asked, durations=durations, given=decided, keep=keep),
                encode_bar((part.program, part.bars[b]) for part in parts),
            )


def _requests(
    task: int, passage: Passage, given: list[Part], parts: list[Part], steady: bool, dice: Dice
) -> list[list[Request]]:
    """For each part, its request in each bar."""
    show_role, show_span, show_dens = dice.chance(0.92), dice.chance(0.92), dice.chance(0.4)
    show_poly, slack = dice.chance(0.4 if task == v.PIANO else 0.85), dice.choice((4, 4, 9, 16))
    requests = []
    for part, role in zip(parts, roles(passage, given, parts)):
        chords = [attacks(bar) for bar in part.bars]
        sizes = [min(5, max(map(len, bar), default=0)) for bar in chords]
        paces = [len(bar) / metre.length for bar, metre in zip(chords, passage.metres)]
        if steady:
            sizes, paces = [max(sizes)] * len(sizes), [median(filter(None, paces))] * len(paces)
        # A thin piano part always says so, which leaves a full one as the default.
        show_poly = show_poly or (task == v.PIANO and part.thickness < 1.6 and max(sizes) < 3)
        span = _span(part, slack, dice) if show_span else None
        requests.append(
            [
                Request(
                    part.program,
                    role[b] if show_role else None,
                    span,
                    sizes[b] if show_poly else None,
                    density_level(paces[b], 1) if show_dens else None,
                )
                for b in range(len(chords))
            ]
        )
    return requests


def _span(part: Part, slack: int, dice: Dice) -> Span:
    if part.span and slack > 4:
        return part.span
    return max(0, min(part.pitches) - dice.randint(0, slack)), min(127, max(part.pitches) + dice.randint(0, slack))


def _keeps(contents: list[list[Event]], parts: list[Part], steady: bool) -> list[int]:
    counts = []
    for b, content in enumerate(contents):
        offered, written = {(onset, pitch % 12) for onset, pitch, _ in content}, notes_in(parts, b)
        counts.append((sum((onset, pitch % 12) in offered for onset, pitch, _ in written), len(written)))
    if steady:
        counts = [(sum(kept for kept, _ in counts), sum(total for _, total in counts))] * len(counts)
    return [keep_level(kept / max(1, total)) for kept, total in counts]


def roles(passage: Passage, given: list[Part], parts: list[Part]) -> list[list[str]]:
    """Each part's role in each bar. A bass has the song's own bass note; a double mostly repeats another part."""
    song_bass = roll(passage, passage.parts, 9).argmax(1)
    grids = [roll(passage, [part]) for part in parts]
    lowest_written, above = np.any(grids, 0).argmax(1), chroma(roll(passage, given))
    bars, last = [slice(start // STEP, end // STEP) for start, end in pairwise(passage.edges)], chroma(grids[-1])
    found = []
    for part, grid in zip(parts, grids):
        bottom, plays, single = grid.argmax(1), grid.max(1), part.thickness < LINE
        others = above if part is parts[-1] else above | last
        otherwise = "double" if single and others[plays, bottom[plays] % 12].mean() > 0.7 else "inner"
        on_bass = (plays & (bottom % 12 == song_bass % 12) & ((bottom == lowest_written) | (part.height < 50))).tolist()
        steps = plays.tolist()
        carries = [sum(on_bass[bar]) >= (0.7 if single else 0.4) * sum(steps[bar]) for bar in bars]
        mostly = sum(yes for yes, bar in zip(carries, part.bars) if bar) > 0.6 * sum(map(bool, part.bars))
        own = ["bass" if mostly and (yes or part.span) else otherwise for yes in carries]
        found.append(["melody"] * len(bars) if part.melody else own)
        above = above | chroma(grid)
    return found
