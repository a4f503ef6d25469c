"""How much each moment of a song sounds like a beat, and like the first beat of a bar."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from arrange_cli.music.metre import QUARTER

TOGETHER = 1.2  # attacks within this many grid ticks are one
KICKS, SNARES, CRASHES = (35, 36), (37, 38, 39, 40), (49, 52, 55, 57)

# What each cue counts toward a beat and toward a bar line: log odds, fitted to the notated bars of training songs.
_WEIGHTS = np.array(
    [
        (0.9, -0.3),  # how much is struck
        (3.3, 2.6),  # how long it is held
        (2.1, 0.4),  # how long the bass note is held
        (1.7, 0.3),  # the bass moves
        (0.6, 0.8),  # kick
        (1.5, -0.8),  # snare
        (0.2, 0.4),  # crash
        (1.5, 2.6),  # the harmony changes, judged over two beats
        (0.5, 0.7),  # and over four
        (-0.2, -0.8),  # anything is struck
    ]
)
_SNARE_CUE = 5


class PlayedNotes(NamedTuple):
    """The notes of all tracks, a column for each field. A quarter note takes about QUARTER units of time."""

    start: np.ndarray
    end: np.ndarray
    pitch: np.ndarray
    velocity: np.ndarray
    drum: np.ndarray


class Accents(NamedTuple):
    time: np.ndarray  # rising
    beat: np.ndarray
    bar: np.ndarray
    snare: np.ndarray

    def near(self, times: np.ndarray, values: np.ndarray, within: float = 1.0) -> np.ndarray:
        """The value at the attack nearest to each time, or 0 where there is none."""
        nearest = np.searchsorted((self.time[1:] + self.time[:-1]) / 2, times)
        return np.where(np.abs(self.time[nearest] - times) <= within, values[nearest], 0)


def accents(played: PlayedNotes) -> Accents:
    time, cues = _cues(played)
    return Accents(time, cues @ _WEIGHTS[:, 0], cues @ _WEIGHTS[:, 1], cues[:, _SNARE_CUE])


def _cues(played: PlayedNotes) -> tuple[np.ndarray, np.ndarray]:
    """The moments of attack, and a row of cues for each."""
    start, end, pitch, velocity, drum = (column[np.argsort(played.start, kind="stable")] for column in played)
    moment = _moments(start)
    notes = np.bincount(moment)
    time = np.bincount(moment, start) / notes
    length = np.minimum(end - start, 4 * QUARTER) * ~drum

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(moment, values)

    def relative(values: np.ndarray) -> np.ndarray:
        return np.sqrt(values / max(values.mean(), 1e-9))

    lowest = np.full(len(time), 128)
    np.minimum.at(lowest, moment, np.where(drum, 128, pitch))
    around = np.lib.stride_tricks.sliding_window_view(np.pad(lowest, 4, constant_values=128), 9)
    bass = (lowest < 128) & (lowest <= around.min(1) + 4)
    new_bass = np.zeros(len(time))
    new_bass[bass] = np.diff(lowest[bass], prepend=-1) % 12 != 0
    bass_length = np.zeros(len(time))
    np.maximum.at(bass_length, moment, length * (pitch == lowest[moment]) * bass[moment])
    sounded = _sounded(start[~drum], start[~drum] + np.maximum(length[~drum], 3), pitch[~drum], time)
    cues = [
        relative(total(velocity.astype(float))),
        relative(total(length)),
        relative(bass_length),
        new_bass,
        *(total(drum & np.isin(pitch, keys)) > 0 for keys in (KICKS, SNARES, CRASHES)),
        *(relative(_change(sounded[2] - sounded[2 - k], sounded[2 + k] - sounded[2]) ** 2) for k in (1, 2)),
        np.ones(len(time)),
    ]
    return time, np.stack(cues, 1)


def _moments(start: np.ndarray) -> np.ndarray:
    """Which moment each of the rising attacks belongs to. A roll or a glissando is several."""
    moments, first, count = [], start[0], 0
    for time in start.tolist():
        if time - first > TOGETHER:
            first, count = time, count + 1
        moments.append(count)
    return np.array(moments)


def _sounded(start: np.ndarray, end: np.ndarray, pitch: np.ndarray, time: np.ndarray) -> np.ndarray:
    """(5, moments, 12): how long each pitch class has sounded by each moment, and two and four beats either side."""
    at = time + 2 * QUARTER * np.arange(-2, 3)[:, None]
    sounded = np.zeros((*at.shape, 12))
    for pitch_class in np.unique(pitch % 12):
        mine = pitch % 12 == pitch_class
        edges = np.r_[start[mine], end[mine]]
        order = np.argsort(edges)
        sounding = np.cumsum(np.repeat([1, -1], mine.sum())[order])
        sounded[..., pitch_class] = np.interp(
            at, edges[order], np.r_[0, np.cumsum(sounding[:-1] * np.diff(edges[order]))]
        )
    return sounded


def _change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The cosine distance between two harmonies; 0 next to silence."""
    size = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    return np.where(size > 1e-6, 1 - (before * after).sum(1) / np.maximum(size, 1e-6), 0)
