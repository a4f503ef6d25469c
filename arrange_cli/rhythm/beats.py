"""Whether a song's beats lie on its file's grid, and where they are if not. Times are in ticks, or like them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arrange_cli.music.metre import QUARTER, SIXTEENTH
from arrange_cli.rhythm.accents import TOGETHER

A_SECOND = 2 * QUARTER  # the tracker's unit of time is a grid tick at 120 bpm

_SUBDIVISIONS = np.array([16, 12, 10, 14, 9, 11, 13])  # of a quarter note
_ROUNDING = 0.065  # ticks: half a tick of a file with 96 to a quarter note
_NEARLY_ALL = 0.95

_TRIPLET = QUARTER // 3
_DIVISIONS = (3, 4, 2, 6, 12, 1.5)  # finest last, since it fits most by chance
_FIRM = 0.5  # the agreement above which notes are taken to lie on a grid
_TIGHT = 0.75  # and to be worth a shift, where tracking is the other way

_FRAME = 0.5
_LONGEST_LAG = 1024  # frames
_USUAL_BPM, _BPM_OCTAVES = 100, 0.9
_UNSTRUCK = 0.1  # the odds of a beat where nothing is played
_SUREST = 4.0  # log odds
_STIFFNESS, _PULL = 13.0, 6.0  # the cost of a change of tempo from beat to beat, and of straying from the usual


class Attacks(NamedTuple):
    time: np.ndarray  # rising
    odds: np.ndarray  # the log odds of being on a beat

    @property
    def chance(self) -> np.ndarray:
        return (1 + np.tanh(self.odds / 2)) / 2


def is_exact(start: np.ndarray) -> bool:
    """Whether the attacks were written, not played: each beat's lie on some even division of it."""
    attacks = np.unique(start)
    steps = QUARTER / _SUBDIVISIONS
    misses = np.abs(off_grid(attacks[:, None], steps)) > _ROUNDING
    _, firsts, counts = np.unique((attacks + _ROUNDING) // QUARTER, return_index=True, return_counts=True)
    divided = ~np.logical_or.reduceat(misses, firsts).all(1)
    plain = np.add.reduceat(~misses[:, :2].all(1), firsts)  # two against three fits no one division
    on_grid = np.abs(off_grid(attacks, SIXTEENTH)) <= _ROUNDING
    return bool(
        np.where(divided, counts, plain).sum() >= _NEARLY_ALL * len(attacks) and on_grid.sum() > len(firsts) / 3
    )


def skips_beats(time: np.ndarray) -> bool:
    """Whether many quarter notes that have attacks have none on their beat."""
    on_beats = np.abs(off_grid(time, QUARTER)) <= TOGETHER / 2
    return bool(on_beats.sum() < 0.8 * len(np.unique((time + TOGETHER / 2) // QUARTER)))


def agreement(attacks: Attacks, division: float) -> complex:
    """Its size tells how closely attacks keep to some grid of that spacing, and its angle how late that grid lies."""
    weight = attacks.chance + 0.2
    return complex((weight * np.exp(2j * np.pi * attacks.time / division)).sum() / weight.sum())


def grid_lag(attacks: Attacks) -> float | None:
    """How late the notes lie on the grid of sixteenths, or None if no one shift puts them on it."""
    fits = {division: agreement(attacks, division) for division in _DIVISIONS}
    division = max(_DIVISIONS[:5], key=lambda each: abs(fits[each]) + 0.2 * (each in (SIXTEENTH, _TRIPLET)))
    if abs(fits[division]) < _FIRM:
        return 0.0 if max(fit.real for fit in fits.values()) > _FIRM else None
    shifts = np.angle(fits[division]) * division / (2 * np.pi) + np.arange(0, QUARTER, division)
    on_beat = np.array([attacks.chance[np.abs(off_grid(attacks.time - shift, QUARTER)) <= 1].sum() for shift in shifts])
    on_beat[0] *= 1.5  # the benefit of the doubt
    lag = float(off_grid(shifts[on_beat.argmax()], SIXTEENTH))
    return None if abs(shifts[0]) > 1 and abs(fits[division]) < _TIGHT else lag


def off_grid(time: np.ndarray, step: float | np.ndarray) -> np.ndarray:
    """The signed distance from the nearest step."""
    return (time + step / 2) % step - step / 2


def _envelope(attacks: Attacks, values: np.ndarray, blur: float) -> np.ndarray:
    """The values by frame, from the first attack on."""
    frames = np.rint((attacks.time - attacks.time[0]) / _FRAME).astype(int)
    bell = np.exp(-0.5 * (np.arange(-6, 7) / blur) ** 2)
    return np.convolve(np.bincount(frames, values), bell)[6:-6]


def _likeness(attacks: Attacks) -> Callable[[ArrayLike], np.ndarray]:
    """How alike the beats are to those any span of time later: their autocorrelation."""
    envelope = _envelope(attacks, attacks.chance + 0.1, 1.5)
    size = 1 << (len(envelope) + _LONGEST_LAG).bit_length()
    likeness = np.fft.irfft(np.abs(np.fft.rfft(envelope - envelope.mean(), size)) ** 2)[:_LONGEST_LAG]
    likeness /= max(likeness[0], 1e-9)
    return lambda spans: np.interp(np.asarray(spans) / _FRAME, np.arange(len(likeness)), likeness)


def beat_periods(attacks: Attacks) -> list[float]:
    """The spacings at which beats recur, near a tempo that people tap, the likeliest first."""
    alike = _likeness(attacks)
    bpm = np.geomspace(45, 220, 300)
    period = 60 * A_SECOND / bpm
    support = alike(period) + (alike(2 * period) + np.maximum(alike(3 * period), alike(4 * period))) / 2
    support = (support - support.min() + 0.01) * np.exp(-0.5 * (np.log2(bpm / _USUAL_BPM) / _BPM_OCTAVES) ** 2)
    found = []
    while support.any():
        found.append(float(period[support.argmax()]))
        support[np.abs(np.log(period / found[-1])) < 0.25] = 0
    return found


def has_other_pulse(attacks: Attacks, beat: int, bar: int) -> bool:
    """Whether the pulse is plainly not `beat`, as when music at 90 bpm is filed under 120."""
    alike, period = _likeness(attacks), beat_periods(attacks)[0]
    found, stated = alike(period) + alike([3 * period, 4 * period]).max(), alike([beat, bar]).sum()
    related = abs(off_grid(np.log2(period / beat), 1)) < 0.01
    return bool(not related and found > 0.6 and stated < 0.55 * found)


def track_beats(attacks: Attacks, period: float) -> np.ndarray:
    """The likeliest beats at a tempo that changes smoothly, by dynamic programming."""
    envelope = np.log1p(_envelope(attacks, np.exp(np.minimum(attacks.odds, _SUREST)), 0.8) / _UNSTRUCK)
    envelope = (envelope + np.log(_UNSTRUCK)).astype(np.float32)
    spans = np.arange(round(0.72 * period / _FRAME), round(1.6 * period / _FRAME) + 1)
    pace = np.log(spans * _FRAME / period).astype(np.float32)
    change = _STIFFNESS * np.abs(pace[:, None] - pace)
    lead, step = spans[-1], spans[0]
    envelope = np.pad(envelope, (lead, step))
    # For a beat at each frame and each span to the next beat: the best score so far, and the span that led here.
    best = np.zeros((len(envelope), len(spans)), np.float32)
    every = np.arange(len(spans))

    def arrivals(frames: np.ndarray) -> np.ndarray:
        return best[frames[..., None] - spans, every] + envelope[frames, None] - _PULL * pace**2

    for first in range(lead, len(envelope), step):
        frames = np.arange(first, min(first + step, len(envelope)))
        # The best span to come from, for a cost that grows evenly with the change, is a running maximum from each end.
        arrived, slope = arrivals(frames), _STIFFNESS * pace
        slower = np.maximum.accumulate(arrived + slope, 1) - slope
        faster = np.maximum.accumulate((arrived - slope)[:, ::-1], 1)[:, ::-1] + slope
        best[frames] = np.maximum(slower, faster)
    frame, span = np.unravel_index(best[-lead:].argmax(), (lead, len(spans)))
    path = [int(frame) + len(envelope) - lead]
    while path[-1] >= lead:
        span = (arrivals(np.array(path[-1])) - change[span]).argmax()
        path.append(path[-1] - spans[span])
    beats = attacks.time[0] + (np.array(path[::-1]) - lead) * _FRAME
    nearest = attacks.time[np.searchsorted((attacks.time[1:] + attacks.time[:-1]) / 2, beats)]
    return np.where(np.abs(nearest - beats) <= TOGETHER, nearest, beats)
