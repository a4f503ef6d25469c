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
from arrange_cli.rhythm.barlines import find_downbeats, unmarked_pickup
from arrange_cli.rhythm.bars import (
    TimeSignature,
    check_length,
    corrected_signatures,
    lay_bars,
    marks_bars,
    quarters,
    with_pickup,
)
from arrange_cli.rhythm.opening import EARLY, first_note, score_start, signatures_from

_UNTOLD = [TimeSignature(0, COMMON_TIME)]  # what a program writes when nobody has told it anything
_FEWEST_ATTACKS = 12  # with fewer, there is no pulse to hear
_PLAINLY_LATE = 1.5  # a lag from here on is no band's feel: the stated bar lines mean nothing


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
    played: PlayedNotes,
    clock: Clock,
    stated: list[TimeSignature],
    pickup: int | None,
    metre: Metre | None,
    *,
    count_in: bool = False,
) -> Barring:
    """`stated` are the file's metres, if any. `pickup` and `metre` are the user's, and are not questioned."""
    first = first_note(played) if count_in else float(played.start.min())
    music = PlayedNotes(*(column[played.start >= first - EARLY] for column in played))
    barring = _barring(music, clock, stated, pickup, metre)
    if (pickup is not None or metre) and np.array_equal(barring.grid, barring.times):
        barring.restated = barring.signatures
    if len(music.start) < len(played.start):
        barring.count_in = first - EARLY
    entry, last = follow([music.start.min(), music.end.max()], barring.times, barring.grid)
    start = score_start(barring.signatures, max(entry, 0), pickup)
    if last <= lay_bars(barring.signatures, start + 1)[-1].end:  # a pickup needs a bar to lead to
        start = score_start(barring.signatures, max(entry, 0), 0)
    if start:
        barring.signatures = signatures_from(barring.signatures, start)
        grid = np.r_[start, barring.grid[barring.grid > start]]
        grid = grid if len(grid) > 1 else np.r_[start, start + QUARTER]
        barring.grid, barring.times = grid - start, follow(grid, barring.grid, barring.times)
    return barring


def _barring(
    played: PlayedNotes, clock: Clock, stated: list[TimeSignature], pickup: int | None, metre: Metre | None
) -> Barring:
    heard = accents(played)
    unbarred = bool(stated) and not marks_bars(stated)
    if len(heard.time) >= _FEWEST_ATTACKS:
        known = metre or (stated[0].metre if len(stated) == 1 and stated != _UNTOLD and not unbarred else None)
        lag = 0.0 if beats.is_exact(played.start) else beats.grid_lag(heard)
        lost = lag is None or _under_false_tempo(heard, clock, known or COMMON_TIME)
        if lost and (tracked := _tracked(played, clock, known, pickup, loose=lag is None)):
            return tracked
        lag = lag or 0.0
        if abs(lag) >= _PLAINLY_LATE or (unbarred and not metre):
            return _shifted(heard, lag, known, pickup)
        return _as_stated(heard, lag, stated, pickup, metre)
    return _as_stated(heard, 0.0, [] if unbarred else stated, pickup, metre)


def _as_stated(
    heard: Accents, lag: float, stated: list[TimeSignature], pickup: int | None, metre: Metre | None
) -> Barring:
    barring = Barring(_UNTOLD)
    if lag:
        barring.grid, barring.times = _from_zero(barring.grid, barring.times + lag)
        heard = heard._replace(time=heard.time - lag)
    if not stated and not metre:
        on_beats = heard.near(np.arange(0, heard.time[-1] + 1, QUARTER), heard.bar)
        count = find_downbeats(on_beats, (4, 3), bias=1.5)[0] if len(heard.time) >= _FEWEST_ATTACKS else 4
        barring.signatures = [TimeSignature(0, Metre(count, 4))]
        barring.warnings.append(f"the file states no valid metre; assuming {count}/4 (--metre corrects it)")
    barring.signatures = corrected_signatures(stated or barring.signatures, heard.time[0], pickup, metre)
    if pickup is None and len(barring.signatures) == 1:
        usual = barring.signatures[0].metre
        # Silent bars that were counted in a wrong metre do not end on a bar line of the right one.
        doubtful = heard.time[0] > usual.length and barring.signatures != (stated or _UNTOLD)
        if found := unmarked_pickup(heard, usual, doubtful=doubtful):
            barring.signatures = with_pickup(barring.signatures, found)
            barring.warnings.append(
                f"the accents put the bar lines {quarters(found)} later than the file does (--pickup corrects it)"
            )
    return barring


def _under_false_tempo(heard: Accents, clock: Clock, metre: Metre) -> bool:
    """Notes in strict time can fit the grid of the default 120 bpm by arithmetic: at 90, sixteenths are triplets."""
    if not np.allclose(clock.seconds * beats.A_SECOND, clock.times):
        return False
    return beats.has_other_pulse(heard, beats.beat_period(heard), metre.pulse, metre.length)


def _shifted(heard: Accents, lag: float, metre: Metre | None, pickup: int | None) -> Barring:
    beat = metre.pulse if metre else QUARTER
    starts = [np.arange(lag + shift - 2 * beat, heard.time[-1] + beat, beat) for shift in range(0, beat, 6)]
    times = max(starts if beat != QUARTER else starts[:1], key=lambda each: heard.near(each, heard.beat).sum())
    barring = _on_beats(times, heard.near(times, heard.bar), heard.time[0], metre, pickup)
    barring.warnings.append(f"the file's bar lines do not fit its notes; {_found(barring)}")
    return barring


def _tracked(
    played: PlayedNotes, clock: Clock, metre: Metre | None, pickup: int | None, *, loose: bool
) -> Barring | None:
    """None if the notes are only `loose`, and the beats that are heard turn out to be the file's."""
    units = clock.seconds * beats.A_SECOND
    timed = played._replace(start=follow(played.start, clock.times, units), end=follow(played.end, clock.times, units))
    check_length(int(timed.start.max() / (8 * QUARTER)))
    heard = accents(timed)
    if len(heard.time) < _FEWEST_ATTACKS:
        return None
    found = beats.track_beats(heard, beats.beat_period(heard))
    times = follow(found, units, clock.times)
    on_eighths = np.abs((times + 3) % 6 - 3) < 1.5
    if len(found) < 4 or (loose and on_eighths.mean() > 0.8):
        return None
    barring = _on_beats(times, heard.near(found, heard.bar), played.start.min(), metre, pickup)
    beat = metre.pulse if metre else QUARTER
    barring.bpm = float(round(60 * beats.A_SECOND / np.median(np.diff(found)) * beat / QUARTER))
    barring.warnings.append(
        f"the notes do not follow the file's tempo; at about {barring.bpm:g} bpm, {_found(barring)}"
    )
    return barring


def _found(barring: Barring) -> str:
    metre = barring.signatures[0].metre
    return (
        f"bars of {metre.numerator}/{metre.denominator} were found from the accents (--metre and --pickup correct them)"
    )


def _on_beats(
    times: np.ndarray, strength: np.ndarray, first: float, metre: Metre | None, pickup: int | None
) -> Barring:
    """Bars over the beats at `times`. The grid starts at the `first` note, and a `pickup` counts from there."""
    beat = metre.pulse if metre else QUARTER
    grid = np.arange(len(times)) * float(beat)
    place = float(follow(first, times, grid))
    unit = SIXTEENTH if pickup is None else math.gcd(pickup, beat)
    opening = unit * math.floor((place + 1.2) / unit)
    skipped = max(opening // beat, 0)
    count, lines = find_downbeats(strength[skipped:], (max(metre.length // beat, 1),) if metre else (4, 3))
    usual = metre or Metre(count, 4)
    if pickup is not None:
        signatures = corrected_signatures([TimeSignature(0, usual)], 0, pickup, None)
    else:
        onsets = [(line + skipped) * beat - opening for line in lines]
        signatures = [TimeSignature(0, usual)]
        for onset, stop in zip(onsets, [*onsets[1:], onsets[-1] + usual.length]):
            if onset > 0:
                metre = usual._replace(numerator=(stop - onset) * usual.numerator // usual.length)
                signatures.append(TimeSignature(onset, metre))
    return Barring(signatures, *_from_zero(grid - opening, times))


def _from_zero(grid: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same points from grid tick 0 on. Should that lie before the file starts, the first ticks are squeezed."""
    points = np.unique(np.r_[np.arange(0, 2 * QUARTER, SIXTEENTH), grid[grid > 0]])
    at = follow(points, grid, times)
    kept = (points > 0) & (at > max(at[0], 0.5))
    return np.r_[0, points[kept]], np.r_[max(at[0], 0), at[kept]]
