"""The tune inside a texture, a line fitted to a range, and stand-ins for a tune that rests."""

from __future__ import annotations

from dataclasses import replace
from itertools import groupby

from arrange_cli.music.instruments import Span
from arrange_cli.music.parts import Event, Part, Passage, attacks, fold, pool, without


def skyline(part: Part) -> tuple[Part, Part]:
    """The tune inside a polyphonic texture, and the rest of the texture."""
    bars: list[list[Event]] = []
    for bar in part.bars:
        tops = [chord[0] for chord in attacks(bar)]
        floor = max((pitch for _, pitch, _ in tops), default=0) - 12
        bars.append([e for e in tops if e[1] >= floor and not any(o < e[0] < o + d and p > e[1] for o, p, d in tops)])
    tune = Part(part.program, bars, melody=True)
    return tune, without(replace(part, melody=False), tune)


def fit(part: Part, span: Span, aim: float) -> Part:
    """A line moved by octaves to sit near `aim`, with what still lies outside the span folded into it."""

    def misfit(by: int) -> float:
        outside = sum(not span[0] <= pitch + by <= span[1] for pitch in part.pitches)
        return abs(part.height + by - aim) + 30 * outside / max(1, len(part.pitches))

    nearest = 12 * round((aim - part.height) / 12)
    by = min((nearest, nearest - 12, nearest + 12), key=misfit)
    return replace(part, bars=[pool((o, fold(p + by, span), d) for o, p, d in bar) for bar in part.bars], span=span)


def with_interludes(passage: Passage, tune: Part | None, rest: list[Part]) -> tuple[Part | None, list[Part]]:
    """Where the tune rests for long, whichever line leads there stands in, and is taken out of `rest`."""
    bars = list(tune.bars) if tune else [[] for _ in passage.metres]
    rest = list(rest)
    for sings, run in groupby(range(len(bars)), key=lambda b: bool(bars[b])):
        gap = list(run)
        if sings or len(gap) < min(3, len(bars)) or not rest:
            continue
        tops = [skyline(part.cut(gap[0], gap[-1] + 1))[0] for part in rest]
        k = max(range(len(rest)), key=lambda k: min(8, len(set(tops[k].pitches))) + tops[k].height / 4)
        if len(set(tops[k].pitches)) > 3 and tops[k].height > 55:
            bars[gap[0] : gap[-1] + 1] = tops[k].bars
            rest[k] = without(rest[k], Part(0, [bar if b in gap else [] for b, bar in enumerate(bars)]))
    lead = Part(tune.program if tune else 0, bars, melody=True)
    return lead if lead.pitches else None, [part for part in rest if part.pitches]
