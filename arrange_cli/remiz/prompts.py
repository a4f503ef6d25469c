"""The one place where a segment's condition becomes tokens, for training, evaluation and generation alike."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from arrange_cli.music.instruments import DRUMS, Span
from arrange_cli.music.metre import QUARTER, Metre
from arrange_cli.music.passage import Event, pool
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import TrackBar, encode_events, encode_track

DRUM_BARS = 4  # a segment


class Request(NamedTuple):
    """One track asked for in one bar. Whatever is None is left to the model."""

    program: int
    role: str | None = None  # melody, inner, double or bass
    span: Span | None = None
    poly: int | None = None  # the largest chord, 1 to 5
    dens: int | None = None  # see density_level


def density_level(attacks: float, ticks: int) -> int:
    return bisect((0.4, 0.8, 1.4, 2.3, 3.3), attacks * QUARTER / ticks)


def drum_density_level(hits: float, ticks: int) -> int:
    return bisect((0.01, 1.5, 3, 4.5, 6.5), hits * QUARTER / ticks)


def keep_level(share: float) -> int:
    """From the share of written notes whose onset and pitch class are in the content."""
    return bisect((0.2, 0.5, 0.8, 0.97), share)


def bar_prompt(
    task: int,
    metre: Metre,
    bpm: float,
    content: Iterable[Event],
    requests: Iterable[Request],
    *,
    durations: bool = True,
    given: Iterable[TrackBar] = (),
    keep: int | None = None,
) -> list[int]:
    """A band or piano segment (task BAND or PIANO) up to and with [SEP]."""
    tokens = [task, v.metre_token(metre), v.tempo_token(bpm), v.CONTENT]
    tokens += encode_events(pool(content), thirds=v.DURATION if durations else None)
    if decided := [token for program, events in given if events for token in encode_track(program, events)]:
        tokens += [v.GIVEN, *decided]
    tokens.append(v.INST)
    if keep is not None:
        tokens.append(v.KEEP + keep)
    for request in requests:
        tokens.append(v.PROGRAM + request.program)
        if request.role:
            tokens.append(v.ID[f"role-{request.role}"])
        if request.span:
            tokens += (v.LOW + request.span[0] // 4, v.HIGH + request.span[1] // 4)
        if request.poly:
            tokens.append(v.POLY + request.poly)
        if request.dens is not None:
            tokens.append(v.DENS + request.dens)
    return [*tokens, v.SEP]


def drum_prompt(
    metres: Sequence[Metre], bpm: float, contents: Sequence[Iterable[Event]], *, one_drummer: bool = True
) -> list[int]:
    """Up to four bars to drum. A fifth is the bar that follows them; without it the song ends here."""
    tokens = [v.DRUM_TASK, v.tempo_token(bpm), v.CONTENT]
    for k, (metre, content) in enumerate(zip(metres, contents)):
        tokens += (v.BAR + k, v.metre_token(metre), *encode_events(pool(content), thirds=None))
    return [*tokens, v.INST, v.PROGRAM + DRUMS, *[v.POLY + 2] * one_drummer, v.SEP]
