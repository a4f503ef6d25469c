"""What happens at each attack of a song that might make it a beat, or the first beat of a bar."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from arrange_cli.music.metre import QUARTER

TOGETHER = 1.2  # attacks within this many grid ticks are one
KICKS, SNARES, CRASHES = (35, 36), (37, 38, 39, 40), (49, 52, 55, 57)
_DRUM_GROUPS = (KICKS, SNARES, CRASHES, (42, 44), (46,), (51, 53, 59), (41, 43, 45, 47, 48, 50))
_LONGEST = 4 * QUARTER  # a note counts as held for no longer
_SPANS = np.array([1, 2, 3, 4]) * QUARTER  # over which the harmonies before and after an attack are compared
_NEIGHBOURS = 4  # attacks either side, among which a note is low or high
_NO_PITCH = 128
# (24, 12): the major and then the minor triads, each of length 1
_TRIADS = np.array([np.isin((np.arange(12) - root) % 12, (0, third, 7)) for third in (4, 3) for root in range(12)])
_TRIADS = _TRIADS / np.sqrt(3)


class PlayedNotes(NamedTuple):
    """The notes of all tracks, a column for each field. A quarter note takes about QUARTER units of time."""

    start: np.ndarray
    end: np.ndarray
    pitch: np.ndarray
    velocity: np.ndarray
    drum: np.ndarray

    def where(self, chosen: np.ndarray) -> PlayedNotes:
        return PlayedNotes(*(column[chosen] for column in self))

    def retimed(self, when: Callable[[np.ndarray], np.ndarray]) -> PlayedNotes:
        return self._replace(start=when(self.start), end=when(self.end))


class Accents(NamedTuple):
    time: np.ndarray  # of each attack, rising
    cues: np.ndarray  # a row for each; all are about 1 in size, and the same in any key

    @property
    def has_drums(self) -> bool:
        """A kick or a snare is at one attack in twenty or more."""
        return bool(self.cues[:, 1:3].any(1).mean() > 0.05)

    def near(self, times: np.ndarray, values: np.ndarray, within: float = 1.0) -> np.ndarray:
        """The value at the attack nearest to each time, or 0 where there is none."""
        nearest = np.searchsorted((self.time[1:] + self.time[:-1]) / 2, times)
        return np.where(np.abs(self.time[nearest] - times) <= within, values[nearest], 0)


def accents(played: PlayedNotes) -> Accents:
    played = played.where(np.argsort(played.start, kind="stable"))
    attack = _attacks(played.start)
    time = np.bincount(attack, played.start) / np.bincount(attack)
    keys = np.zeros((len(time), 128), bool)
    keys[attack[played.drum], played.pitch[played.drum]] = True
    drums = [keys[:, group].any(1) for group in _DRUM_GROUPS]
    pitched = _pitched_cues(played.where(~played.drum), attack[~played.drum], time)
    return Accents(time, np.stack([np.ones(len(time)), *drums, np.log1p(keys.sum(1)), *pitched], 1, dtype=np.float32))


def _attacks(start: np.ndarray) -> np.ndarray:
    """Which attack each of the rising starts belongs to. A roll or a glissando is several."""
    attacks, first, count = [], start[0], 0
    for time in start.tolist():
        if time - first > TOGETHER:
            first, count = time, count + 1
        attacks.append(count)
    return np.array(attacks)


def _pitched_cues(notes: PlayedNotes, attack: np.ndarray, time: np.ndarray) -> list[np.ndarray]:
    """How much is struck and for how long, what the bass and the top do, and how the harmony changes."""
    length = np.clip(notes.end - notes.start, 0, _LONGEST) / QUARTER
    each = np.arange(len(time))

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(attack, values, len(time))

    def longest(chosen: np.ndarray | bool) -> np.ndarray:
        found = np.zeros(len(time))
        np.maximum.at(found, attack, length * chosen)
        return np.sqrt(found)

    def relative(values: np.ndarray) -> np.ndarray:
        return np.sqrt(values / max(values.mean(), 1e-9))

    lowest, is_bass, bass_step = _outer_voice(notes.pitch, attack, len(time))
    depth, is_top, top_step = _outer_voice(_NO_PITCH - 1 - notes.pitch, attack, len(time))
    bass_length = longest(notes.pitch == lowest[attack]) * is_bass
    bass_class = lowest % 12
    usual_bass = np.bincount(bass_class, bass_length**2, 12)
    struck = np.zeros((len(time), 12))
    struck[attack, notes.pitch % 12] = 1
    before, after = _harmonies(notes, time)
    triads = after[1] @ _TRIADS.T
    ends = np.sort(notes.end)
    released = np.searchsorted(ends, time + TOGETHER) - np.searchsorted(ends, time - 2 * TOGETHER)
    return [
        relative(total(np.ones(len(length)))),
        relative(total(length)),
        relative(released),
        longest(True),
        np.sqrt(struck.sum(1)),
        *(np.log1p(total(np.digitize(notes.pitch, (45, 57, 69)) == register)) for register in range(4)),
        is_bass,
        bass_length,
        bass_step % 12 != 0,
        bass_step % 12 == 5,
        bass_step % 12 == 7,
        np.tanh(bass_step / 6),
        is_bass * usual_bass[bass_class] / max(usual_bass.max(), 1e-9),
        is_bass * np.maximum(triads[each, bass_class], triads[each, bass_class + 12]),
        is_top,
        longest(_NO_PITCH - 1 - notes.pitch == depth[attack]) * is_top,
        np.tanh(top_step / 3),
        np.tanh(np.abs(top_step) / 3),
        np.sqrt((struck * (before[0] < 0.05)).sum(1)),  # pitch classes that are new
        *(2 * np.sqrt(_distance(old, new)) for old, new in zip(before, after)),
        *(2 * (harmony @ _TRIADS.T).max(1) - 1 for harmony in (before[1], before[3], after[1], after[3])),
    ]


def _outer_voice(pitch: np.ndarray, attack: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each attack's lowest pitch, whether that is among the lowest around it, and its step from the last such."""
    lowest = np.full(count, _NO_PITCH)
    np.minimum.at(lowest, attack, pitch)
    padded = np.pad(lowest, _NEIGHBOURS, constant_values=_NO_PITCH)
    around = np.lib.stride_tricks.sliding_window_view(padded, 2 * _NEIGHBOURS + 1)
    outer = (lowest < _NO_PITCH) & (lowest <= around.min(1) + 5)
    step = np.zeros(count, int)
    step[outer] = np.diff(lowest[outer], prepend=lowest[outer][:1])
    return lowest, outer, step


def _harmonies(notes: PlayedNotes, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(spans, attacks, 12) before and after: how long each pitch class sounds, as a vector of length 1 or 0."""
    end = notes.start + np.clip(notes.end - notes.start, 3, _LONGEST)
    at = time + np.r_[-_SPANS, 0, _SPANS][:, None]
    sounded = np.zeros((*at.shape, 12), np.float32)
    classes = notes.pitch % 12
    for pitch_class in np.unique(classes):
        mine = classes == pitch_class
        edges = np.r_[notes.start[mine], end[mine]]
        order = np.argsort(edges)
        sounding = np.cumsum(np.repeat([1, -1], mine.sum())[order])
        so_far = np.r_[0, np.cumsum(sounding[:-1] * np.diff(edges[order]))]
        sounded[..., pitch_class] = np.interp(at, edges[order], so_far)
    spans = np.abs(np.delete(sounded, len(_SPANS), 0) - sounded[len(_SPANS)])
    spans /= np.maximum(np.sqrt(np.einsum("sap,sap->sa", spans, spans)), 0.1)[..., None]
    return spans[: len(_SPANS)], spans[len(_SPANS) :]


def _distance(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The cosine distance between two harmonies; 0 next to silence."""
    return np.maximum(1 - np.einsum("ap,ap->a", before, after), 0) * before.any(1) * after.any(1)
