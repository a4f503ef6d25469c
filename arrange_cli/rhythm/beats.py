"""Finding the beats of music that does not follow its file's grid. Times are in ticks of that grid, or like them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from arrange_cli.music.metre import QUARTER
from arrange_cli.rhythm.accents import Accents

A_SECOND = 2 * QUARTER  # the tracker's unit of time is a grid tick at 120 bpm
_FRAME = 0.5
_LONGEST_LAG = 1024  # frames
_DIVISIONS = (3, 4, 2, 6, 12, 1.5)  # finest last, since it fits most by chance
_FIRM = 0.5  # the agreement above which notes are taken to lie on a grid
_EXACT = 0.75  # and to be worth a shift, where tracking is the other way
_SLACK = 0.5  # ticks by which a whole band may push or drag
_USUAL_BPM, _BPM_OCTAVES = 100, 0.7
_STIFFNESS, _PULL = 50.0, 3.0  # the cost of a change of tempo from beat to beat, and of straying from the usual
_SUBDIVISIONS = np.array([16, 12, 10, 14, 9, 11, 13])  # of a quarter note
_ROUNDING = 0.065  # ticks: half a tick of a file with 96 to a quarter note
_NEARLY_ALL = 0.95


def is_exact(start: np.ndarray) -> bool:
    """Whether the attacks were written, not played: each beat's lie on some even division of it."""
    attacks = np.unique(start)
    steps = QUARTER / _SUBDIVISIONS
    misses = np.abs((attacks[:, None] + steps / 2) % steps - steps / 2) > _ROUNDING
    _, firsts, counts = np.unique((attacks + _ROUNDING) // QUARTER, return_index=True, return_counts=True)
    divided = ~np.logical_or.reduceat(misses, firsts).all(1)
    plain = np.add.reduceat(~misses[:, :2].all(1), firsts)  # two against three fits no one division
    on_beats = np.abs((attacks + QUARTER / 2) % QUARTER - QUARTER / 2) <= _ROUNDING
    return bool(
        np.where(divided, counts, plain).sum() >= _NEARLY_ALL * len(attacks) and on_beats.sum() > len(firsts) / 4
    )


def agreement(heard: Accents, division: float) -> complex:
    """Its size tells how closely attacks keep to some grid of that spacing, and its angle how late that grid lies."""
    weight = np.maximum(heard.beat, 0.1)
    return complex((weight * np.exp(2j * np.pi * heard.time / division)).sum() / weight.sum())


def grid_lag(heard: Accents) -> float | None:
    """How late the beats lie on the grid: 0 if they are on it, None if no one shift puts them there."""
    fits = {division: agreement(heard, division) for division in _DIVISIONS}
    division = max(_DIVISIONS[:5], key=lambda each: abs(fits[each]) + 0.2 * (each in (3, 4)))
    if abs(fits[division]) < _FIRM:
        return 0.0 if max(fit.real for fit in fits.values()) > _FIRM else None
    lag = np.angle(fits[division]) * division / (2 * np.pi)
    if abs(lag) < _SLACK or (division == 4 and fits[3].real > _FIRM):
        return 0.0
    if abs(lag) > 1 and abs(fits[division]) < _EXACT:
        return None
    shifts = lag + np.arange(0, QUARTER, division)
    on_beat = [heard.beat[np.abs((heard.time - shift + 6) % QUARTER - 6) <= 1].sum() for shift in shifts]
    return float((shifts[np.argmax(on_beat)] + 6) % QUARTER - 6)


def _envelope(heard: Accents, values: np.ndarray, blur: float) -> np.ndarray:
    """The accents by frame, from the first attack on."""
    frames = np.rint((heard.time - heard.time[0]) / _FRAME).astype(int)
    bell = np.exp(-0.5 * (np.arange(-6, 7) / blur) ** 2)
    return np.convolve(np.bincount(frames, values), bell)[6:-6]


def _likeness(heard: Accents, values: np.ndarray) -> Callable[[ArrayLike], np.ndarray]:
    """How alike the values are to those any span of time later: their autocorrelation."""
    envelope = _envelope(heard, np.maximum(values, 0), 1.5)
    size = 1 << (len(envelope) + _LONGEST_LAG).bit_length()
    likeness = np.fft.irfft(np.abs(np.fft.rfft(envelope - envelope.mean(), size)) ** 2)[:_LONGEST_LAG]
    likeness /= max(likeness[0], 1e-9)
    return lambda spans: np.interp(np.asarray(spans) / _FRAME, np.arange(len(likeness)), likeness)


def beat_period(heard: Accents) -> float:
    """The spacing at which accents recur, with its multiples and its parts, near a tempo that people tap."""
    beat, snare = _likeness(heard, heard.beat), _likeness(heard, heard.snare)
    p = 60 * A_SECOND / np.geomspace(50, 200, 300)
    duple, triple = beat(2 * p) + (beat(4 * p) + beat(8 * p)) / 2, beat(3 * p) + (beat(6 * p) + beat(2 * p)) / 2
    support = beat(p) + np.maximum(duple, triple) / 2 + np.maximum(beat(p / 2), 0.8 * beat(p / 3)) / 2
    backbeat = np.maximum(snare(2 * p) - np.maximum(snare(p), 0), 0)
    usual = np.exp(-0.5 * (np.log2(60 * A_SECOND / p / _USUAL_BPM) / _BPM_OCTAVES) ** 2)
    return float(p[np.argmax(np.maximum(support, 0.01) * (1 + 2 * backbeat) * usual)])


def has_other_pulse(heard: Accents, period: float, beat: int, bar: int) -> bool:
    """Whether `period` is plainly the pulse and `beat` is not, as when music at 90 bpm is filed under 120."""
    likeness = _likeness(heard, heard.beat)
    found, stated = likeness(period) + likeness([3 * period, 4 * period]).max(), likeness([beat, bar]).sum()
    related = abs((np.log2(period / beat) + 0.5) % 1 - 0.5) < 0.01
    return bool(not related and found > 0.6 and stated < 0.55 * found)


def track_beats(heard: Accents, period: float) -> np.ndarray:
    """The beats that best cover the accents at a tempo that changes smoothly, by dynamic programming."""
    envelope = _envelope(heard, np.maximum(heard.beat, 0), 1.2)
    envelope = (envelope - envelope.mean()) / np.percentile(np.maximum(heard.beat, 0.1), 75)
    spans = np.arange(round(0.72 * period / _FRAME), round(1.45 * period / _FRAME) + 1)
    pace = np.log(spans * _FRAME / period)
    change = (_STIFFNESS * (pace[:, None] - pace) ** 2).astype(np.float32)
    lead, step = spans[-1], spans[0]
    envelope = np.pad(envelope, (lead, step))
    # For a beat at each frame and each span to the next beat: the best score so far, and the span that led here.
    best = np.zeros((len(envelope), len(spans)), np.float32)
    came = np.zeros(best.shape, np.uint8)
    every = np.arange(len(spans))
    for first in range(lead, len(envelope), step):
        frames = np.arange(first, min(first + step, len(envelope)))
        arrived = best[frames[:, None] - spans, every] + envelope[frames, None] - _PULL * pace**2
        onward = arrived.astype(np.float32)[:, None, :] - change
        came[frames] = onward.argmax(2)
        best[frames] = np.take_along_axis(onward, came[frames, :, None], 2)[..., 0]
    frame, span = np.unravel_index(best[-lead:].argmax(), (lead, len(spans)))
    path = [int(frame) + len(envelope) - lead]
    while path[-1] >= lead:
        span = came[path[-1], span]
        path.append(path[-1] - spans[span])
    beats = heard.time[0] + (np.array(path[::-1]) - lead) * _FRAME
    struck = heard.near(beats, np.ones(len(heard.time))) > 0
    return np.where(struck, heard.near(beats, heard.time), beats)
