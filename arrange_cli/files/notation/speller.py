"""The small network that names notes: it guesses from the pitches around each, then twice more from their names.

It sees tones, a tone being a pitch class at one onset. Pitch classes are counted in fifths from the tone's own.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from arrange_cli.music.metre import QUARTER

SHIPPED = Path(__file__).parents[2] / "weights" / "spelling.safetensors"
CHOICES = np.array([-12, 0, 12])  # fifths from a tone's usual name
ROUNDS = 2  # of second thoughts
# Stretches of attacks, from the tone's own: where its pitches are counted, and where its neighbours' names are.
_PITCH_SPANS = np.array([(-2, -1), (-1, 0), (1, 2), (2, 3), (-6, -2), (3, 7), (-16, -6), (7, 17), (-60, -16), (17, 61)])
_NAME_SPANS = np.array([(0, 1), (-2, 0), (1, 3), (-10, -2), (3, 11), (-60, 61)])
_REACH = 14  # fifths to each side at which a neighbour's name counts
_EDGE = 40  # no name, nor its reach, lies further from C
_STEPS = (-2, -1, 0, 1, 2)  # semitones by which a line may come to a note or leave it
_LONGEST = 8  # attacks through which a held note counts as sounding
_ANY_TIME = 1e7  # ticks; more than a song has


class Heard(NamedTuple):
    """A row for each note."""

    onset: np.ndarray
    end: np.ndarray
    pitch: np.ndarray
    fifths: np.ndarray  # of the key signature
    place: np.ndarray  # ticks into its bar


class Tones(NamedTuple):
    features: Any  # (tones, features)
    options: Any  # (tones, choices): each name's column in a table of names
    attack: Any  # (tones,)
    cells: Any  # (attacks + 1, columns): which of all the options stands there, or 0 ...
    filled: Any  # ... and 1 where one does
    spans: Any  # (attacks, spans, first and stop)
    around: Any  # (tones, 1, columns within reach)


def usual_names(pitch: np.ndarray, fifths: np.ndarray) -> np.ndarray:
    """From the flat third to the sharp fifth of the signature's major key."""
    return np.asarray(fifths - 3 + (7 * pitch - fifths + 3) % 12)


def _spans(attacks: int, offsets: np.ndarray) -> np.ndarray:
    return (np.arange(attacks)[:, None, None] + offsets).clip(0, attacks)


def _harmony(heard: Heard, onsets: np.ndarray, attack: np.ndarray) -> np.ndarray:
    """(attacks, planes, pitch classes in fifths): what sounds and is struck, two basses, the top, and what is near."""
    count, classes = len(onsets), 7 * heard.pitch % 12
    struck, sounding = np.zeros((2, count, 12), np.float32)
    struck[attack, classes] = 1
    lowest, highest = np.full(count, 1000), np.zeros(count, int)
    stop = np.searchsorted(onsets, heard.end)
    for later in range(_LONGEST):
        held = attack + later < stop
        sounding[attack[held] + later, classes[held]] = 1
        np.minimum.at(lowest, attack[held] + later, heard.pitch[held])
        np.maximum.at(highest, attack[held] + later, heard.pitch[held])
    bass, top = (np.eye(12, dtype=np.float32)[7 * pitch % 12] for pitch in (lowest, highest))
    changes = np.r_[np.flatnonzero(np.diff(lowest % 12)) + 1, count - 1]
    next_bass = bass[changes[np.searchsorted(changes[:-1], np.arange(count), "right")]]
    totals = np.cumsum(np.r_[np.zeros((1, 12), np.float32), struck + sounding], 0)
    spans = _spans(count, _PITCH_SPANS)
    near = totals[spans[..., 1]] - totals[spans[..., 0]]
    near = np.sqrt(near / near.max(2, keepdims=True).clip(min=1))
    return np.concatenate([np.stack([sounding, struck, bass, next_bass, top], 1), near], 1)


def _motion(heard: Heard) -> np.ndarray:
    """(notes, features): how soon the pitches beside each note's are struck, before it and after it."""
    places = heard.pitch * _ANY_TIME + heard.onset
    ordered = np.r_[-np.inf, np.sort(places), np.inf]
    wanted = places[:, None] + np.array(_STEPS) * _ANY_TIME
    before = wanted - ordered[np.searchsorted(ordered, wanted - 0.01) - 1]
    after = ordered[np.searchsorted(ordered, wanted + 0.01)] - wanted
    length = (heard.end - heard.onset)[:, None]
    waits = np.c_[before, after, np.abs(after - length), length]
    return np.c_[QUARTER / (QUARTER + waits), heard.place[:, None] % (1000, QUARTER) == 0]


def find_tones(heard: Heard) -> tuple[Tones, np.ndarray]:
    """The tones, and which one each note is."""
    onsets, attacks = np.unique(heard.onset, return_inverse=True)
    _, firsts, tone_of = np.unique(12 * attacks + heard.pitch % 12, return_index=True, return_inverse=True)
    attack, pitch, fifths = attacks[firsts], heard.pitch[firsts], heard.fifths[firsts].clip(-7, 7)
    usual = usual_names(pitch, fifths)
    planes = _harmony(heard, onsets, attacks)
    harmony = planes[attack[:, None], :, (usual[:, None] + np.arange(12)) % 12].reshape(len(attack), -1)
    by_tone = np.argsort(tone_of, kind="stable")
    motion = np.maximum.reduceat(_motion(heard)[by_tone], np.searchsorted(tone_of[by_tone], np.arange(len(attack))))
    in_key = [(usual - fifths)[:, None] == np.arange(-3, 9), usual[:, None] > np.arange(-10, 15)]
    features = np.concatenate([harmony, motion, *in_key, fifths[:, None] / 4], 1, dtype=np.float32)

    options = usual[:, None] + CHOICES + _EDGE
    cells = np.zeros((len(onsets) + 1, 2 * _EDGE + 1), int)
    filled = np.zeros(cells.shape, np.float32)
    cells[attack[:, None] + 1, options] = np.arange(options.size).reshape(options.shape)
    filled[attack[:, None] + 1, options] = 1
    around = options[:, 1, None, None] + np.arange(-_REACH, _REACH + 1)
    return Tones(features, options, attack, cells, filled, _spans(len(onsets), _NAME_SPANS), around), tone_of


def _shares(odds: Any) -> Any:
    raised = np.e ** odds.clip(-30, 30)
    return raised / raised.sum(1)[:, None]


def forward(weights: Mapping[str, Any], tones: Tones, known: Any) -> list[Any]:
    """Each round's (tones, choices) log odds. `known` is 1 at a name that is settled. Runs on numpy and on torch."""
    state = (tones.features @ weights["in"] + weights["in_bias"]).clip(min=0)
    state = state + (state @ weights["mix"] + weights["mix_bias"]).clip(min=0)
    rounds = [state @ weights["out"] + weights["names"][tones.options]]
    unsettled = 1 - known.sum(1)[:, None]
    for k in range(ROUNDS):
        beliefs = _shares(rounds[-1]) * unsettled + weights["trust"] * known
        totals = (beliefs.reshape(-1)[tones.cells] * tones.filled).cumsum(0)
        near = totals[tones.spans[..., 1]] - totals[tones.spans[..., 0]]
        near = near[tones.attack[:, None, None], np.arange(len(_NAME_SPANS))[:, None], tones.around]
        seen = (near / (1 + abs(near))).reshape(len(state), -1) @ weights[f"{k}.names"]
        state = state + (seen + state @ weights[f"{k}.own"] + weights[f"{k}.bias"]).clip(min=0)
        rounds.append(state @ weights[f"{k}.out"] + weights["names"][tones.options])
    return rounds


def weight_shapes(tones: Tones, width: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {"in": (tones.features.shape[1], width), "in_bias": (width,), "trust": (1,)}
    shapes |= {"mix": (width, width), "mix_bias": (width,), "out": (width, len(CHOICES))}
    shapes["names"] = tones.cells.shape[1:]
    for k in range(ROUNDS):
        shapes |= {f"{k}.names": (len(_NAME_SPANS) * (2 * _REACH + 1), width), f"{k}.own": (width, width)}
        shapes |= {f"{k}.bias": (width,), f"{k}.out": (width, len(CHOICES))}
    return shapes


def option_names(tones: Tones) -> np.ndarray:
    return np.asarray(tones.options - _EDGE)


@cache
def shipped() -> dict[str, np.ndarray]:
    return {name: array.astype(np.float32) for name, array in safetensors.numpy.load_file(SHIPPED).items()}
