"""A corpus song as people might have played it: by fewer players, out of step, and with rubato."""

from __future__ import annotations

import zlib
from collections.abc import Callable

import numpy as np

from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.timeline import follow
from arrange_cli.rhythm.accents import PlayedNotes
from arrange_cli.training.corpus import Record
from arrange_cli.training.data.intake import title_of


def is_held_out(song: Record) -> bool:
    """The validation songs, and one title in sixteen with all its versions."""
    return song.split != "train" or zlib.crc32(title_of(song.name).encode()) % 16 == 0


def played_notes(song: Record, tracks: list[int] | None = None) -> PlayedNotes:
    """Those tracks, or all, exactly as written."""
    chosen = range(len(song.notes)) if tracks is None else tracks
    start, pitch, length = np.concatenate([song.notes[k] for k in chosen]).T
    drum = np.concatenate([np.full(len(song.notes[k]), song.programs[k] == DRUMS) for k in chosen])
    return PlayedNotes(start.astype(float), start + np.where(drum, 0.0, length), pitch, np.full(len(start), 80), drum)


def some_tracks(song: Record, rng: np.random.Generator) -> list[int]:
    """The whole band, the band without drums, a few of its players, or the tune alone."""
    every = list(range(len(song.notes)))
    pitched = [k for k in every if song.programs[k] != DRUMS]
    few = [k for k in every if rng.random() < 0.4]
    tune = [] if song.melody is None else [song.melody]
    return [every, pitched, few, tune][rng.choice(4, p=[0.55, 0.2, 0.17, 0.08])] or every


def loosened(played: PlayedNotes, spread: float, rng: np.random.Generator) -> PlayedNotes:
    """Each note up to about `spread` ticks out of step, and released early or late."""
    _, chord = np.unique(played.start, return_inverse=True)
    error = spread * 0.7 * (rng.normal(size=chord.max() + 1)[chord] + rng.normal(size=len(chord)))
    held = rng.uniform(0.7, 1.05) * np.exp(rng.normal(0, rng.uniform(0, 0.25), len(chord)))
    start = played.start + error
    return played._replace(start=start, end=start + (played.end - played.start) * held)


def rubato(ticks: float, depth: float, rng: np.random.Generator) -> Callable[[np.ndarray], np.ndarray]:
    """A map from written to played time. The tempo sways by about `depth` of itself, and slows into some beats."""
    beats = np.arange(ticks // QUARTER + 2)
    pace = np.zeros(len(beats))
    for span, share in ((32, 0.6), (6, 0.6), (1, 0.4)):
        turns = np.arange(0, len(beats) + span, span)
        pace += share * np.interp(beats, turns, rng.normal(size=len(turns)))
    pace += np.convolve(rng.random(len(beats)) < 1 / 32, [0.7, 1.5, 3])[: len(beats)]
    times = QUARTER * np.r_[0, np.cumsum(np.exp(depth * pace))[:-1]]
    return lambda written: follow(written, QUARTER * beats, times)
