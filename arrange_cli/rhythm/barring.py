"""Laying the grid and the bars over a file's notes: as the file states them, unless the notes say otherwise."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from arrange_cli.music.metre import COMMON_TIME, QUARTER, SIXTEENTH, Metre
from arrange_cli.music.timeline import follow
from arrange_cli.rhythm import beats
from arrange_cli.rhythm.accents import Accents, PlayedNotes, accents
from arrange_cli.rhythm.barlines import NO_TRUST, Trust, find_bars, likeliest_metre, mean_odds
from arrange_cli.rhythm.bars import (
    TimeSignature,
    check_pickup,
    corrected_signatures,
    lay_bars,
    line_after,
    marks_bars,
    quarters,
    usual_metre,
    with_line_after,
    with_pickup,
)
from arrange_cli.rhythm.networks import bar_odds, beat_odds
from arrange_cli.rhythm.opening import EARLY, first_note, score_start, signatures_from
from arrange_cli.rhythm.tempo import FEWEST_ATTACKS, ROOM, HeardBeats, hear_beats, is_near

_UNTOLD = [TimeSignature(0, COMMON_TIME)]  # what a program writes when nobody has told it anything
_GUESSES = [COMMON_TIME, Metre(3, 4)]
_SLACK = 0.5  # ticks by which a whole band may push or drag
_WRITTEN = Trust(3.0, math.inf, 8.0)  # the notes are exactly on the grid
_BAND = Trust(2.0, 2.0, 8.0)  # they are played, with drums
_NO_DRUMS = Trust(3.0, 4.0, 8.0)
_SHIFTED = Trust(0.3, 0.5, 2.0)  # they all lie beside the grid
_CAREFUL = 1.5  # what a bar line gains in a file that states changes of metre
_CORRECTIONS = "(--metre and --pickup correct them)"


class Clock(NamedTuple):
    """A tempo map: two or more of the file's times, and the seconds at which they sound."""

    times: np.ndarray
    seconds: np.ndarray


@dataclass
class Barring:
    """Times are the file's own, at QUARTER a quarter note."""

    signatures: list[TimeSignature]
    grid: np.ndarray = field(default_factory=lambda: np.array([0.0, QUARTER]))  # grid ticks ...
    times: np.ndarray = field(default_factory=lambda: np.array([0.0, QUARTER]))  # ... and the times at which they lie
    bpm: float | None = None  # the tempo that is heard, where it is not the file's
    warnings: list[str] = field(default_factory=list)
    restated: list[TimeSignature] = field(default_factory=list)  # the user's bars from time 0, if on the file's grid
    count_in: float = 0.0  # the notes before this time are clicks, and no part of the score


def bar_song(
    played: PlayedNotes, clock: Clock, stated: list[TimeSignature], pickup: int | None, metre: Metre | None
) -> Barring:
    """`stated` are the file's metres, if any. `pickup` and `metre` are the user's, and are not questioned."""
    first = first_note(played)
    music = played.where(played.start >= first - EARLY)
    barring = _barring(music, clock, stated, pickup, metre)
    if (pickup is not None or metre) and np.array_equal(barring.grid, barring.times):
        barring.restated = barring.signatures
    if len(music.start) < len(played.start):
        barring.count_in = first - EARLY
    entry, last = follow([music.start.min(), music.end.max()], barring.times, barring.grid).clip(min=0)
    start = score_start(barring.signatures, entry, pickup)
    if last <= lay_bars(barring.signatures, start + 1)[-1].end:  # a pickup needs a bar to lead to
        start = score_start(barring.signatures, entry, 0)
    if start:
        barring.signatures = signatures_from(barring.signatures, start, may_lead_in=pickup != 0)
    barring.grid, barring.times = _from_tick(start, barring.grid, barring.times)
    return barring


def _barring(
    played: PlayedNotes, clock: Clock, stated: list[TimeSignature], pickup: int | None, metre: Metre | None
) -> Barring:
    """The grid may start well before the first note."""
    heard = accents(played)
    told = stated if marks_bars(stated) else []
    if len(heard.time) < FEWEST_ATTACKS or any(each.metre.fine for each in told):
        return _on_file_grid(heard, None, 0.0, told, pickup, metre, exact=True)
    moments = np.linspace(heard.time[0], heard.time[-1], 65)
    bpm = float(np.median(np.diff(moments) / np.diff(follow(moments, *clock)))) * 60 / QUARTER
    known = metre or (usual_metre(lay_bars(told, math.ceil(heard.time[-1]))) if told not in ([], _UNTOLD) else None)
    exact = beats.is_exact(played.start)
    untold_tempo = np.allclose(clock.seconds * beats.A_SECOND, clock.times)
    if exact and not (untold_tempo and told in ([], _UNTOLD) and beats.skips_beats(heard.time)):
        return _on_file_grid(heard, bpm, 0.0, told, pickup, metre, exact=True)
    attacks, usual = beats.Attacks(heard.time, beat_odds(heard)), known or COMMON_TIME
    lag = 0.0 if exact else beats.grid_lag(attacks)
    # Notes in strict time can fit the grid of 120 bpm by arithmetic: at 90, sixteenths are triplets.
    if lag is None or (untold_tempo and beats.has_other_pulse(attacks, usual.pulse, usual.length)):
        found = hear_beats(played, bpm, known, tempo_told=not untold_tempo)
        if found and (not found.on_file_grid if lag is None else found.tempo_odds > bar_odds(heard, bpm)[1]):
            return _on_beats(found, heard.time[0], told if is_near(found.bpm, bpm) else [], known, pickup, metre)
    return _on_file_grid(heard, bpm, lag or 0.0, told, pickup, metre, exact=exact)


def _on_file_grid(
    heard: Accents,
    bpm: float | None,
    lag: float,
    told: list[TimeSignature],
    pickup: int | None,
    metre: Metre | None,
    *,
    exact: bool,
) -> Barring:
    """The file's tempo stays. Without a `bpm`, there is too little to hear."""
    barring = Barring(told)
    shifted = abs(lag) >= _SLACK
    if shifted:
        barring.times = barring.times + lag
    heard = heard._replace(time=heard.time - lag)
    first = max(float(heard.time[0]), 0)
    odds = bar_odds(heard, bpm)[0] if bpm else None
    if not told and not metre:
        guess = COMMON_TIME if odds is None else likeliest_metre(odds, _GUESSES)
        barring.signatures = [TimeSignature(0, guess)]
        barring.warnings.append(f"the file states no valid metre; assuming {guess} (--metre corrects it)")
    stated = barring.signatures = corrected_signatures(barring.signatures, first, pickup, metre)
    changes = stated[-1].onset > first + 2 * stated[-1].metre.length
    placed = first > lay_bars(stated, round(first) + 1)[-1].start + EARLY  # after a rest that someone counted
    if odds is not None and pickup == 0 and placed:
        # The first bar opens with a rest if the file's bar lines fit, and else with the first note.
        opened = with_line_after(stated, first, 0)
        if mean_odds(odds, first, opened) > mean_odds(odds, first, stated) + (0 if shifted else _BAND.together):
            barring.signatures = opened
    if odds is None or pickup is not None or (exact and (changes or (placed and not heard.has_drums))):
        return barring
    # Silent bars that were counted in another metre do not end on a bar line of this one.
    recounted = first > stated[0].metre.length and stated != (told or _UNTOLD)
    trust = _SHIFTED if shifted or recounted else _WRITTEN if exact else _BAND if heard.has_drums else _NO_DRUMS
    trust = trust._replace(apart=math.inf if exact or metre else trust.apart + _CAREFUL * changes)
    barring.signatures = find_bars(odds, first, stated, trust)
    if barring.signatures != stated:
        barring.warnings.append(_moved(stated, barring.signatures, first, SIXTEENTH * len(odds)))
    return barring


def _moved(stated: list[TimeSignature], found: list[TimeSignature], first: float, end: int) -> str:
    old, new = ([bar.start for bar in lay_bars(each, end) if bar.start > first + EARLY] for each in (stated, found))
    shifts = {line - old[k] for line, k in zip(new, np.searchsorted(old, new, "right") - 1) if k >= 0}
    if len(shifts) == 1 and 0 not in shifts:
        return f"the accents put the bar lines {quarters(shifts.pop())} later than the file does (--pickup corrects it)"
    moved = len(set(new) - set(old))
    return f"the file's bar lines do not all fit its notes; {moved} of {len(new)} follow the accents {_CORRECTIONS}"


def _on_beats(
    found: HeardBeats,
    opening: float,
    told: list[TimeSignature],
    known: Metre | None,
    pickup: int | None,
    metre: Metre | None,
) -> Barring:
    """Bars over tracked beats. `opening` is the time of the first note, from which a `pickup` counts."""
    first = float(follow(opening, found.times, found.grid))
    usual = known or likeliest_metre(found.line_odds, _GUESSES)
    signatures, trust = [TimeSignature(0, usual)], NO_TRUST
    if pickup is None:
        if len(told) > 1 and not metre:
            signatures = [told[0], *(TimeSignature(onset + ROOM * usual.length, each) for onset, each in told)]
            trust = Trust(0, _SHIFTED.apart, 0)
        signatures = find_bars(found.line_odds, first, signatures, trust)
    else:
        check_pickup(pickup, usual)
        line = line_after(first, pickup)
        signatures = with_pickup(signatures, line % usual.length)
        signatures = find_bars(found.line_odds, line + usual.length, signatures, Trust(0, 0, math.inf))
    grid = found.grid
    if metre:  # a bar of another length is then a slip of the tracker's, or of the player's
        lines = [bar.end for bar in lay_bars(signatures, int(grid[-1]) + 2 * metre.length)]
        grid = follow(grid, [lines[0] - metre.length, *lines], lines[0] + metre.length * np.arange(-1, len(lines)))
        signatures = with_pickup(signatures[:1], lines[0] % metre.length)
    warning = (
        f"the notes do not follow the file's tempo; at about {found.bpm:.0f} bpm, "
        f"bars of {usual} were found from the accents {_CORRECTIONS}"
    )
    return Barring(signatures, grid, found.times, float(round(found.bpm)), [warning])


def _from_tick(start: int, grid: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points from `start` on, which becomes tick 0. Should it lie before the file, the first ticks are squeezed."""
    points = np.unique(np.r_[start, grid[grid > start]])
    if len(points) < 2:
        points = np.r_[start, start + QUARTER]
    if follow(start, grid, times) < 0:
        points = np.unique(np.r_[start + np.arange(0, 2 * QUARTER, SIXTEENTH), points])
        beyond = math.ceil(follow(1.0, times, grid))
        points = np.r_[start, np.unique(np.r_[points[points >= beyond], beyond + QUARTER, beyond + 2 * QUARTER])]
    return points - float(start), follow(points, grid, times).clip(min=0)
