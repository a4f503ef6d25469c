"""Finding a song's keys."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from arrange_cli.analysis.harmony_network import forward, shares, shipped
from arrange_cli.analysis.pitch_classes import FIRST_BASS, SOUNDING, last_bass, note_rows, texture_planes
from arrange_cli.music.keys import key_on, scale, tonic
from arrange_cli.music.passage import GridNote, Passage, passage_of
from arrange_cli.music.song import Key, Song
from arrange_cli.music.viterbi import cheapest_path

KEYS = [key_on(keynote, minor) for keynote in range(12) for minor in (False, True)]  # as the network orders them
SIGNATURES = range(-6, 6)

# Costs are in nats, summed over bars.
DOUBT = 0.01  # added to each key's probability, so that no one bar counts for much
CHANGE_COST = 19.0
SHORT = 32  # bars, under which a change costs less in proportion
ARRIVAL = 4.0  # off a change at a bar that starts with the new tonic in the bass
ENDING = 6.0  # off a last key whose tonic is the last bass note
NEIGHBOUR_COST = 6.0  # more for a change by one fifth: most such visits are written with accidentals
AWAY_COST = 1.0  # for each bar a fifth from the home key, where the song comes home again
WORTH = 0.04  # the share of a stretch's notes that a signature of its own must save an accidental
MODE_COST = 2.0  # for a change of mode along with the signature
BORNE_OUT = 0.25  # the mean probability from which a MIDI file's signature is believed
STATED_FAVOUR = 0.5  # for each bar in such a signature
PLAUSIBLE = 0.9  # a score with no sharps or flats is believed if that fits this well beside the best signature

_FIFTHS = np.array([key.fifths for key in KEYS])
_TONICS = np.array([tonic(key) for key in KEYS])
_IN_SIGNATURE = (_FIFTHS[:, None] == SIGNATURES).astype(np.float32)
_SCALES = np.array([[pc in scale(Key(0, fifths)) for pc in range(12)] for fifths in SIGNATURES])
_APART = np.abs((np.arange(12)[:, None] - np.arange(12) + 6) % 12 - 6)  # fifths between two signatures


class _Evidence(NamedTuple):
    chances: np.ndarray  # for each bar and each of KEYS, its probability
    arrivals: np.ndarray  # and whether the bar starts with its tonic in the bass
    endings: np.ndarray  # whether the song ends on each key's tonic, which counts less in a long song
    sounding: np.ndarray  # how long each pitch class sounds in each bar


def class_weights(notes: Iterable[GridNote]) -> np.ndarray:
    """How long each pitch class sounds, no note counting for more than a half note."""
    weights = [0] * 12
    for note in notes:
        weights[note.pitch % 12] += min(note.duration, 24)
    return np.array(weights, float)


def song_key(song: Song) -> Key:
    """The home key. Where the song's keys are at hand, `home_key` gives the same at no cost."""
    return home_key(find_keys(song, passage_of(song)), song.bars[-1].end)


def home_key(keys: Sequence[Key], end: int) -> Key:
    """The key that a song starts and ends in, or else the one that lasts longest."""
    lengths = Counter[Key]()
    for key, stop in zip(keys, [*(key.onset for key in keys[1:]), end]):
        lengths[key._replace(onset=0)] += stop - key.onset
    return keys[0] if keys[0][1:] == keys[-1][1:] else lengths.most_common(1)[0][0]


def find_keys(song: Song, passage: Passage) -> list[Key]:
    """The keys from tick 0 on, each from a bar line and each with a new signature.

    A score's own signatures are kept. Many MIDI files state none, or C major for anything, so there the notes decide.
    """
    notes = note_rows(passage, passage.layers)
    stated = _stated_keys(song)
    if not len(notes):
        return stated or [Key(0, 0)]
    edges = np.array(passage.edges)
    evidence = _evidence(notes, edges)
    if stated and song.timeline is None and (any(key.fifths for key in stated) or _fits_naturals(notes)):
        return _with_modes(stated, evidence, edges)
    lines = [song.bar_line(tick) for tick in passage.edges[:-1]]
    return _with_modes(_spelled(_heard_signatures(evidence, lines, stated), stated), evidence, edges)


def heard_keys(notes: np.ndarray, edges: np.ndarray) -> list[Key]:
    """The keys of rows of (onset, pitch, duration) in bars with those edges, where no file states any."""
    evidence = _evidence(notes, edges)
    return _with_modes(_heard_signatures(evidence, edges[:-1].tolist(), []), evidence, edges)


def _evidence(notes: np.ndarray, edges: np.ndarray) -> _Evidence:
    """A silent bar favours no key."""
    planes = texture_planes(notes, edges)
    heard = planes.any((1, 2))
    chances = np.full((len(planes), len(KEYS)), 1 / len(KEYS), np.float32)
    chances[heard] = shares(forward(shipped("keys"), planes[heard])).reshape(-1, len(KEYS))
    endings = (last_bass(notes)[1] % 12 == _TONICS) * min(1, SHORT / len(planes))
    return _Evidence(chances, planes[:, _TONICS, FIRST_BASS], endings, planes[..., SOUNDING].sum(-1))


def _stated_keys(song: Song) -> list[Key]:
    """The file's signatures from tick 0, each moved to the nearest bar line."""
    by_line: dict[int, Key] = {}
    middles = [bar.start + bar.length / 2 for bar in song.bars[:-1]]
    for key in song.keys:
        line = song.bars[bisect_right(middles, key.onset)].start if by_line else 0
        by_line[line] = key._replace(onset=line)
    return _changes(by_line.values())


def _changes(keys: Iterable[Key]) -> list[Key]:
    found: list[Key] = []
    for key in keys:
        if not found or found[-1].fifths != key.fifths:
            found.append(key)
    return found


def _fits_naturals(notes: np.ndarray) -> bool:
    fits = _SCALES @ np.bincount(notes[:, 1] % 12, minlength=12)
    return bool(fits[SIGNATURES.index(0)] >= PLAUSIBLE * fits.max())


def _column(key: Key) -> int:
    return (key.fifths - SIGNATURES.start) % 12


def _heard_signatures(evidence: _Evidence, lines: Sequence[int], stated: Sequence[Key]) -> list[Key]:
    by_signature = evidence.chances @ _IN_SIGNATURE
    costs = -np.log(by_signature + DOUBT)
    costs[-1] -= ENDING * (evidence.endings @ _IN_SIGNATURE)
    # An arrival counts as far as the song is in that mode.
    modes = evidence.chances.reshape(-1, 2).sum(0) / len(lines)
    arrivals = evidence.arrivals * np.tile(modes, 12) @ _IN_SIGNATURE
    change = CHANGE_COST * np.clip(len(lines) / SHORT, 0.5, 1) + (_APART == 1) * NEIGHBOUR_COST
    moves = (change - ARRIVAL * arrivals[:, None]) * (_APART > 0)

    path = cheapest_path(costs, moves[1:])
    home = path[0] if path[0] == path[-1] else np.bincount(path).argmax()
    first, last = np.flatnonzero(np.equal(path, home))[[0, -1]]
    costs[first:last] += AWAY_COST * (_APART[home] == 1)

    believed = set()
    if any(key.fifths for key in stated):
        firsts = np.searchsorted(lines, [key.onset for key in stated]).tolist()
        for key, first, stop in zip(stated, firsts, [*firsts[1:], len(lines)]):
            column = _column(key)
            if by_signature[first:stop, column].mean() >= BORNE_OUT:
                # A signature also covers the visits to the keys next to it.
                costs[first:stop, column] = costs[first:stop, _APART[column] <= 1].min(1) - STATED_FAVOUR
                moves[first, :, column] = 0
                believed.add(column)
    path = _without_idle_changes(cheapest_path(costs, moves[1:]), evidence.sounding, believed)
    return _changes(Key(line, SIGNATURES[column]) for line, column in dict(zip(lines, path)).items())


def _without_idle_changes(path: list[int], sounding: np.ndarray, believed: set[int]) -> list[int]:
    """A stretch takes the song's commonest signature, where its own would save hardly any accidentals."""
    usual = int(np.bincount(path).argmax())
    found: list[int] = []
    for column, bars in groupby(path):
        count = len(list(bars))
        weights = sounding[len(found) : len(found) + count].sum(0)
        saved = _SCALES[column] @ weights - _SCALES[usual] @ weights
        is_idle = saved < WORTH * weights.sum() and column not in believed
        found += [usual if is_idle else column] * count
    return found


def _spelled(keys: Sequence[Key], stated: Sequence[Key]) -> list[Key]:
    """As the file spells them. Else six accidentals are sharps beside a sharp key: F to G flat, but E to F sharp."""
    written = {_column(key): key.fifths for key in stated}
    found = []
    for k, key in enumerate(keys):
        beside = keys[k - 1] if k else keys[min(1, len(keys) - 1)]
        usual = 6 if key.fifths == -6 and beside.fifths > 0 else key.fifths
        found.append(key._replace(fifths=written.get(_column(key), usual)))
    return found


def _with_modes(keys: Sequence[Key], evidence: _Evidence, edges: np.ndarray) -> list[Key]:
    """Each signature as the major or the minor key, whichever its bars sound like."""
    firsts = np.searchsorted(edges, [key.onset for key in keys]).tolist()
    costs = []
    for key, first, stop in zip(keys, firsts, [*firsts[1:], len(edges)]):
        pair = sorted(np.flatnonzero(_IN_SIGNATURE[:, _column(key)]), key=lambda k: KEYS[k].minor)
        ending = evidence.endings[pair] * (stop == len(edges))
        costs.append(-np.log(evidence.chances[first:stop, pair] + DOUBT).sum(0) - ENDING * ending)
    modes = cheapest_path(np.array(costs), [MODE_COST * (1 - np.eye(2))] * len(keys))
    return [key._replace(minor=bool(minor)) for key, minor in zip(keys, modes)]
