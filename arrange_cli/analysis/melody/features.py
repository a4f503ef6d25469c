"""What the melody network sees of a song: each track's own habits, and how it stands to the other tracks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arrange_cli.analysis.piano_roll import STEP
from arrange_cli.music.metre import QUARTER

PROGRAMS = 112  # the pitched ones
INTERVAL_BINS = (1, 2, 3, 5, 8, 12, 13)
WAIT_BINS = (3, 4, 6, 7, 12, 13, 24, 25, 48, 49, 97)
ECHO_STEPS = (1, 2, 3, 4)


class TopLine(NamedTuple):
    """The highest note of each of a track's attacks."""

    onsets: np.ndarray
    pitches: np.ndarray
    durations: np.ndarray
    sizes: np.ndarray  # notes in the attack

    @classmethod
    def of(cls, notes: np.ndarray) -> TopLine:
        """From rows of (onset, pitch, duration), by onset and then falling pitch."""
        firsts = np.flatnonzero(np.diff(notes[:, 0], prepend=-1))
        onsets, pitches, durations = notes[firsts].T
        return cls(onsets, pitches, durations, np.diff(firsts, append=len(notes)))

    @property
    def steps(self) -> np.ndarray:
        """The nearest sixteenth of each onset."""
        return (self.onsets + 1) // STEP


class Features(NamedTuple):
    tracks: np.ndarray  # (tracks, features)
    peers: np.ndarray  # (2, tracks, tracks): how much each other track counts, evenly and by likeness of rhythm


def describe(programs: Sequence[int], lines: Sequence[TopLine], edges: np.ndarray, bpm: float) -> Features:
    """Of pitched tracks that have notes. `edges` holds where each bar starts, and where the last one ends."""
    habits = np.array([_habits(line, edges, bpm) for line in lines])
    relations, likeness = _relations(lines, edges)
    sounds = np.array(programs)[:, None]
    columns = [habits, relations, sounds == np.arange(PROGRAMS), sounds // 8 == np.arange(PROGRAMS // 8)]
    others = 1 - np.eye(len(lines))
    peers = [others / max(1, len(lines) - 1), likeness**3 / (0.1 + (likeness**3).sum(1, keepdims=True))]
    return Features(np.hstack(columns, dtype=np.float32), np.array(peers, np.float32))


def agreement(lines: Sequence[TopLine]) -> np.ndarray:
    """(tracks, tracks): the F-score of two top lines, note for note and in any octave. 1 for the same line."""
    classes = _class_grid(lines)
    return _f_scores(_coincidences(classes, classes))


def _mean(values: np.ndarray) -> float:
    return values.sum() / max(1, len(values))


def _shares(values: np.ndarray, bins: Sequence[int]) -> np.ndarray:
    return np.sqrt(np.bincount(np.searchsorted(bins, values, "right"), minlength=len(bins) + 1) / max(1, len(values)))


def _entropy(values: np.ndarray) -> float:
    shares = np.bincount(values) / max(1, len(values))
    return float(-shares @ np.log(shares + 1e-9))


def _habits(line: TopLine, edges: np.ndarray, bpm: float) -> list[float]:
    onsets, pitches, durations, sizes = line
    waits, moves = np.diff(onsets), np.diff(pitches)
    rests = waits - durations[:-1]
    bars = edges.searchsorted(onsets, "right") - 1
    places = onsets - edges[bars]
    lengths = np.diff(edges)
    playing = np.bincount(bars, minlength=len(lengths)) > 0
    density = len(onsets) / lengths[playing].sum()
    low, middle, high = np.sort(pitches)[[len(pitches) // 20, len(pitches) // 2, -1 - len(pitches) // 20]]
    texture = [np.log(_mean(sizes)), _mean(sizes == 1), _mean(rests < -STEP), _mean(rests == 0)]
    register = [middle, abs(middle - 68), min(high - low, 30), _entropy(pitches), _entropy(pitches % 12)]
    presence = [_mean(playing), np.log(_mean(playing)), onsets[0] / edges[-1], onsets[-1] / edges[-1]]
    presence += [np.log1p(bars[0]), np.log1p(len(lengths) - 1 - bars[-1]), np.log(len(lengths))]
    pace = [np.log(density), np.log(density * bpm), np.log(_mean(durations)), _entropy(waits.clip(0, 48))]
    pace += [_mean(np.minimum(durations[:-1] / waits, 1)), _mean(waits[1:] == waits[:-1]), np.log(durations).std()]
    metre = [_mean(places == 0), _mean(places % QUARTER == 0), _mean(places % QUARTER == 6), _mean(places % 6 > 0)]
    metre += [_mean(places[:-1] % QUARTER + waits > np.where(places[:-1] % QUARTER, QUARTER, np.inf))]
    breaths = [np.sqrt(((rests >= least) & (rests < 96)).sum() / playing.sum()) for least in (3, 6, 12, 24)]
    contour = [_mean(moves[1:] * moves[:-1] < 0), _mean(moves[1:] * moves[:-1] > 0), _mean(moves < 0)]
    contour += [_mean(pitches[lag:] == pitches[:-lag]) for lag in (2, 3, 4, 8)]
    contour += [_mean(abs(moves[waits <= QUARTER]).clip(0, 12)), _mean(moves[waits <= 6] == 0)]
    return [
        *texture,
        *register,
        *presence,
        *pace,
        *metre,
        *breaths,
        *contour,
        *_shares(abs(moves), INTERVAL_BINS),
        *_shares(waits, WAIT_BINS),
        *_repeats(np.bincount(bars, np.sin(places + 1.0))),
        *_repeats(np.bincount(bars, np.sin(places + 1.0) * np.sqrt(pitches + 0.5))),
    ]


def _repeats(prints: np.ndarray) -> list[float]:
    """From a fingerprint of each bar, 0 if it is empty: how many differ, and how many repeat a recent bar."""
    played = prints[prints != 0]
    again = [_mean((prints[lag:] == prints[:-lag])[prints[lag:] != 0]) for lag in (1, 2, 4, 8)]
    kinds = len(np.unique(played))
    return [kinds / len(played), np.log(kinds), *again]


def _class_grid(lines: Sequence[TopLine]) -> np.ndarray:
    """(tracks, sixteenths): 1 plus the pitch class that each line strikes, or 0."""
    grid = np.zeros((len(lines), max(line.steps[-1] for line in lines) + 1 + max(ECHO_STEPS)), np.int8)
    for row, line in zip(grid, lines):
        row[line.steps] = 1 + line.pitches % 12
    return grid


def _coincidences(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """(tracks, tracks): the steps at which two rows hold the same value, other than 0."""
    return np.array([np.count_nonzero(those[:, row > 0] == row[row > 0], axis=1) for row in these])


def _f_scores(shared: np.ndarray) -> np.ndarray:
    return 2 * shared / np.add.outer(shared.diagonal(), shared.diagonal())


def _relations(lines: Sequence[TopLine], edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each track's features against the others, and how alike each pair is in rhythm."""
    classes = _class_grid(lines)
    others = 1 - np.eye(len(lines))
    struck = (classes > 0).astype(np.float32)
    counts = struck.sum(1)
    together, doubled = struck @ struck.T, _coincidences(classes, classes)
    echoed = np.max([_coincidences(classes[:, :-lag], classes[:, lag:]) for lag in ECHO_STEPS], axis=0)
    likeness = _f_scores(together) * others
    partners = likeness.argmax(1)

    sounding = np.zeros(classes.shape, np.int16)  # the pitch that each line holds
    playing = np.zeros((len(lines), len(edges) - 1), np.float32)
    for row, bars, line in zip(sounding, playing, lines):
        latest = np.maximum(line.steps.searchsorted(np.arange(len(row)), "right") - 1, 0)
        since = np.arange(len(row)) - line.steps[latest]
        row[:] = line.pitches[latest] * ((since >= 0) & (STEP * since < line.durations[latest]))
        bars[edges.searchsorted(line.onsets, "right") - 1] = 1
    heights = (struck * sounding).sum(1) / counts
    band = playing.sum(0)

    columns = [(shared * others / counts[:, None]).max(1) for shared in (together, doubled, echoed, echoed.T)]
    columns += [(shared * others / counts).max(1) for shared in (together, doubled)]
    columns += [likeness.max(1), (_f_scores(doubled) * others).max(1), (echoed - echoed.T).sum(1) / counts]
    columns += [likeness.max(1) * np.log(counts / counts[partners])]
    partner_pitches = sounding[partners] * struck[partners]
    both = struck * (partner_pitches > 0)
    columns += [(both * np.sign(sounding - partner_pitches)).sum(1) / counts]
    columns += [
        (struck * (sounding == sounding.max(0))).sum(1) / counts,
        (struck @ struck.sum(0) / counts - 1) / len(lines),
        (heights[:, None] < heights).mean(1),
        (heights - np.median(heights)).clip(-24, 24),
        playing @ band / playing.sum(1) / band.mean(),
        playing.sum(1) / playing.sum(1).max(),
        np.log(counts / counts.max()),
        np.full(len(lines), np.log(len(lines))),
    ]
    return np.column_stack(columns), likeness
