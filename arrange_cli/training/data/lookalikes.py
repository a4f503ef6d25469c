"""Telling that two songs are alike, whatever their keys, bar lines and names."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from arrange_cli.music.instruments import DRUMS
from arrange_cli.training.corpus import Record

RUN = 10  # steps of a line that make one hash
SKETCH, BAND = 32, 4
_MIXERS = np.cumprod(np.full(SKETCH, 0x9E3779B97F4A7C15, np.uint64))

Prints = tuple[np.ndarray, np.ndarray]  # hashes, and the song that each is from


def fingerprint(record: Record) -> np.ndarray:
    """Hashes of runs of rhythm and interval in each track's top line. Half of all hashes are kept, the same half."""
    hashes = [np.zeros(0, np.uint64)]
    for program, notes in zip(record.programs, record.notes):
        sixteenths, tops = np.unique((notes[:, 0] + 1) // 3, return_index=True)
        if program != DRUMS and len(tops) > RUN:
            steps = 256 * np.minimum(np.diff(sixteenths), 32) + np.diff(notes[tops, 1]) + 128
            hashes.append(np.correlate(steps.astype(np.uint64), _MIXERS[:RUN]))
    found = np.unique(np.concatenate(hashes))
    return found[(found >> np.uint64(40)) % np.uint64(2) == 0]


def sketch(hashes: np.ndarray) -> np.ndarray:
    """A min-hash: two sketches agree in about the share of hashes that the songs have in common. Zeros for none."""
    if not len(hashes):
        return np.zeros(SKETCH, np.uint32)
    return (hashes[:, None] * _MIXERS >> np.uint64(32)).min(0).astype(np.uint32)


def near_copies(sketches: np.ndarray) -> np.ndarray:
    """Which songs nearly repeat an earlier one. Only songs that agree in a whole band of the sketch are compared."""
    copies = np.zeros(len(sketches), bool)
    for start in range(0, SKETCH, BAND):
        keys = sketches[:, start : start + BAND].astype(np.uint64) @ _MIXERS[:BAND]
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        originals = firsts[groups]
        copies |= (originals < np.arange(len(keys))) & ((sketches == sketches[originals]).mean(1) >= 0.6)
    return copies & sketches.any(1)


def like_held_out(prints: Callable[[], Iterable[Prints]], held: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Which training songs share rare runs with a held-out song. Only the held-out songs' hashes stay in memory."""
    theirs = [(hashes[held[songs]], songs[held[songs]]) for hashes, songs in prints()]
    hashes, owners = (np.concatenate(column) for column in zip(*theirs))
    order = hashes.argsort()
    hashes, owners = hashes[order], owners[order]
    enough = np.maximum(10, 0.03 * np.bincount(owners, minlength=len(held)))

    def matches() -> Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each hash that a training song shares: the song, its first place in `hashes`, and its number of places."""
        for some, songs in prints():
            firsts, stops = hashes.searchsorted(some), hashes.searchsorted(some, "right")
            shared = (firsts < stops) & training[songs]
            yield songs[shared], firsts[shared], (stops - firsts)[shared]

    uses = np.zeros(len(hashes), np.int64)
    for _, firsts, _ in matches():
        np.add.at(uses, firsts, 1)
    rare = max(3, np.sqrt(training.sum()) / 5)  # a run in more songs than this is a stock figure
    alike = np.zeros(len(held), bool)
    for songs, firsts, counts in matches():
        counts = np.where(uses[firsts] + counts <= rare, counts, 0)
        places = np.arange(counts.sum()) + (firsts - counts.cumsum() + counts).repeat(counts)
        pairs, shared = np.unique(songs.repeat(counts) * len(held) + owners[places], return_counts=True)
        alike[pairs[shared >= enough[pairs % len(held)]] // len(held)] = True
    return alike
