"""Where the score starts: after silent set-up bars and a count-in, with a pickup if the music enters late."""

from __future__ import annotations

import math

import numpy as np

from arrange_cli.music.metre import QUARTER, SIXTEENTH
from arrange_cli.rhythm.accents import PlayedNotes
from arrange_cli.rhythm.bars import TimeSignature, lay_bars

EARLY = 1.2  # ticks by which a first note may come before its place
_CLICKS = (31, 32, 33, 34, 37, 42, 44, 56, 75, 76, 77)  # sticks, metronome, side stick, hi-hat, cowbell, claves, blocks
_FEWEST_CLICKS, _MOST_CLICKS = 2, 12
_LONGEST_COUNT_IN = 12 * QUARTER


def first_note(played: PlayedNotes) -> float:
    """When the music starts. Clicks that only count the beats before the band comes in are no part of it."""
    click = played.drum & np.isin(played.pitch, _CLICKS)
    opening = float(played.start.min())
    if click.all():
        return opening
    entry = float(played.start[~click].min())
    counted = np.unique(played.start[played.start < entry - EARLY])
    gaps = np.diff(counted)
    gaps = gaps[gaps > EARLY]
    if not _FEWEST_CLICKS <= len(gaps) + 1 <= _MOST_CLICKS or entry - opening > _LONGEST_COUNT_IN:
        return opening
    beats = gaps / gaps.min()
    on_beats = gaps.min() > 0.7 * QUARTER and np.abs(beats - np.rint(beats)).max() < 0.15
    return entry if on_beats else opening


def score_start(signatures: list[TimeSignature], first: float, pickup: int | None) -> int:
    """The tick at which the score starts, for music whose first note is at `first`. `pickup` is the user's."""
    bar = lay_bars(signatures, math.floor(first + EARLY) + 1)[-1]
    if pickup is not None:
        return max(bar.end - pickup, bar.start) if pickup else bar.start
    beat = bar.metre.beat
    line = bar.end - bar.metre.length  # a short bar counts its beats back from its end
    entry = first - line
    if entry + EARLY < beat:
        return bar.start
    sixteenth = SIXTEENTH * round(entry / SIXTEENTH)
    rest = sixteenth if abs(entry - sixteenth) < 0.75 else beat * int((entry + EARLY) // beat)
    return max(line + rest, bar.start)


def signatures_from(signatures: list[TimeSignature], start: int, *, may_lead_in: bool) -> list[TimeSignature]:
    """The signatures of a score that starts at that tick. A short first bar may be the next metre's pickup."""
    bar = lay_bars(signatures, start + 1)[-1]
    following = next((metre for onset, metre in signatures if onset == bar.end), bar.metre)
    later = [TimeSignature(onset - start, metre) for onset, metre in signatures if onset > bar.end]
    rest = bar.end - start
    if rest == bar.metre.length and following == bar.metre:
        return [TimeSignature(0, following), *later]
    opening = following if may_lead_in and rest < following.length else bar.metre
    return [TimeSignature(0, opening), TimeSignature(rest, following), *later]
