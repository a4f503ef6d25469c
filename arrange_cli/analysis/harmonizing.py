"""Chords for a bare melody."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from arrange_cli.analysis.chord_kinds import DIMINISHED, MAJOR, MINOR, SEVENTH
from arrange_cli.analysis.chords import join_beats
from arrange_cli.analysis.harmony_network import forward, shares, shipped
from arrange_cli.analysis.pitch_classes import Sixteenths, beat_edges, by_place, note_rows, places
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Layer, Passage
from arrange_cli.music.song import Chord, Key
from arrange_cli.music.viterbi import cheapest_path

PALETTE = (MAJOR, MINOR, DIMINISHED, SEVENTH)  # in the order of the network's outputs
TRIADS: Sequence[tuple[int, ...]] = PALETTE[:3]

# Costs are in nats.
DOUBT = 1e-4  # added to each triad's probability
CHANGE_COSTS = (-0.2, 1.2, 4.0)  # at a bar line, at the half bar, and on any other beat
CHANGE_TRUST = 0.5  # the share of the network's log odds against a change that is added to those
HABIT = 0.5  # the weight of how often people go from the one chord to the other
FOREIGN_COST = 0.7  # for each beat of a strong note that is no chord tone
CLASH_COST = 100.0  # and for one that lies a semitone from a chord tone
CADENCE = 2.0  # the gain for the tonic or the dominant under a phrase's last note, and the dominant before a tonic
HOME = 0.45  # for each beat of the tonic, which plain tunes dwell on more than the songs learned from
OPENING = 2.0  # for the tonic at the tune's first bar line
CLOSE = 5.0  # the same for the tune's last note
SEVENTH_SHARE = 0.4  # of a major chord's probability, from which it is given its seventh

_TONES = np.array([[(pc - root) % 12 in triad for pc in range(12)] for root in range(12) for triad in TRIADS])
_CLASHES = ~_TONES & (np.roll(_TONES, 1, 1) | np.roll(_TONES, -1, 1))


def harmonize(passage: Passage, tune: Layer, keys: Sequence[Key]) -> list[Chord]:
    """The progression that people would likeliest play under the tune, in its local keys and with its cadences."""
    edges, where = beat_edges(passage), places(passage)
    notes = as_line(note_rows(passage, [tune]))
    if not len(notes):
        return []
    chords = beat_harmony(notes, edges, where, keys)
    sung = [b for b, bar in enumerate(tune.bars) if bar]
    opening = passage.metres[sung[0]].length - tune.bars[sung[0]][0][0]
    has_upbeat = len(sung) > 1 and opening <= passage.metres[sung[1]].length // 2
    bars = where[:, 0].cumsum().astype(int) - 1
    sounds = np.bincount(bars, tune_sounds(notes, edges)) > 0
    played = [sung[0] + has_upbeat <= b and (sounds[b] or (b < sung[-1] and sounds[b - 1])) for b in bars]
    return join_beats(passage, [chord if wanted else None for chord, wanted in zip(chords, played)])


def as_line(notes: np.ndarray) -> np.ndarray:
    """The first row of each onset, ended by the next, and held to it across a gap of less than a quarter."""
    line = notes[np.unique(notes[:, 0], return_index=True)[1]]
    steps = np.diff(line[:, 0])
    line[:-1, 2] = np.where(steps < line[:-1, 2] + QUARTER, steps, line[:-1, 2])
    return line


def tune_sounds(notes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """For each beat, whether a note sounds in it."""
    laid = Sixteenths(notes, edges)
    return np.add.reduceat(laid.total().any(1), laid.firsts) > 0


def signature_roots(keys: Sequence[Key], edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each beat, the tonic of its signature's major key, and whether its key is minor."""
    current = np.searchsorted([key.onset for key in keys[1:]], edges[:-1], "right")
    return np.array([7 * key.fifths % 12 for key in keys])[current], np.array([key.minor for key in keys])[current]


def melody_planes(notes: np.ndarray, edges: np.ndarray, where: np.ndarray, keys: Sequence[Key]) -> np.ndarray:
    """(beats, 1, planes): the tune as if in C major or A minor, the mode, the places, and the nearness of the end."""
    roots, minor = signature_roots(keys, edges)
    laid = Sixteenths(notes, edges)
    heard = laid.by_span([laid.total(), laid.total(laid.struck)])
    at_home = heard[np.arange(len(roots))[:, None], (np.arange(12) + roots[:, None]) % 12]
    ending = np.exp(-np.abs(notes[-1, 0] - edges[:-1]) / (4 * QUARTER))
    columns = [at_home.reshape(len(roots), -1), heard.sum(1), where, minor, ending]
    return np.column_stack(columns).astype(np.float32)[:, None]


def beat_harmony(notes: np.ndarray, edges: np.ndarray, where: np.ndarray, keys: Sequence[Key]) -> list[Chord]:
    """A chord for each beat."""
    roots, minor = signature_roots(keys, edges)
    odds = forward(shipped("harmonizing"), melody_planes(notes, edges, where, keys))[:, 0]
    at_home = shares(odds[:, :-1]).reshape(len(roots), 12, len(PALETTE))
    chances = at_home[np.arange(len(roots))[:, None], (np.arange(12) - roots[:, None]) % 12]
    triads = chances[..., : len(TRIADS)].copy()
    triads[..., 0] += chances[..., -1]
    strong = strong_notes(notes, edges, where)
    costs = -np.log(triads.reshape(len(roots), -1) + DOUBT)
    costs += strong @ (FOREIGN_COST * ~_TONES + CLASH_COST * _CLASHES).T - _pulls(notes, edges, where, roots, minor)
    prices = by_place(where, CHANGE_COSTS) - CHANGE_TRUST * odds[:, -1]
    changes = 1 - np.eye(len(_TONES))
    moves = ((price + HABIT * _habits(root)) * changes for price, root in zip(prices[1:], roots[1:]))
    path = cheapest_path(costs, moves)

    found: list[Chord] = []
    starts = np.flatnonzero((np.diff(path, prepend=-1) != 0) | (where[:, 0] > 0)).tolist()
    final = int(np.searchsorted(edges, notes[-1, 0], "right")) - 1
    for first, stop in zip(starts, [*starts[1:], len(path)]):
        root, triad = divmod(path[first], len(TRIADS))
        kind, held = TRIADS[triad], np.roll(strong[first:stop].any(0), -root)
        is_usual = chances[first:stop, root, -1].sum() > SEVENTH_SHARE * triads[first:stop, root, 0].sum()
        is_wanted = held[10] or (kind == MAJOR and is_usual and stop <= final)
        if is_wanted and kind != DIMINISHED and not held[[9, 11]].any():
            kind = (*kind, 10)
        found += [Chord(0, 0, root, kind, root)] * (stop - first)
    return found


@cache
def _habits(root: int) -> np.ndarray:
    """The cost of each move between triads, under the signature of that major key."""
    return np.roll(shipped("harmonizing")["habits"], root * len(TRIADS), (0, 1))


def strong_notes(notes: np.ndarray, edges: np.ndarray, where: np.ndarray) -> np.ndarray:
    """(beats, 12): the notes that fill a bar's first or middle beat, and any beat of a note that lasts two."""
    strong = np.zeros((len(where), 12), bool)
    onsets, pitches, durations = _at_beats(notes, edges).T
    fills = (onsets <= edges[:-1]) & (onsets + durations >= edges[1:])
    is_strong = fills & (where[:, :2].any(1) | (durations >= 2 * np.diff(edges)))
    strong[is_strong, pitches[is_strong] % 12] = True
    return strong


def _pulls(notes: np.ndarray, edges: np.ndarray, where: np.ndarray, roots: np.ndarray, minor: np.ndarray) -> np.ndarray:
    """(beats, triads): the gains for being at home, for starting there, and for the cadences."""
    tonics = (roots - 3 * minor) % 12
    homes, dominants = tonics * len(TRIADS) + minor, (tonics + 7) % 12 * len(TRIADS)
    gains = HOME * np.eye(len(_TONES))[homes]
    opening = np.flatnonzero((where[:, 0] > 0) & (edges[:-1] >= notes[0, 0]))[:1]
    gains[opening, homes[opening]] += OPENING
    sung = _at_beats(notes, edges)[:, 1] % 12
    for k in _phrase_ends(notes):
        onset, pitch, duration = notes[k]
        # A note may anticipate its beat.
        arrival = onset + QUARTER // 2 if duration > QUARTER else onset
        beat, stop = np.searchsorted(edges[1:-1], [arrival, onset + duration - 1], "right")
        home, dominant, degree = homes[beat], dominants[beat], (pitch - tonics[beat]) % 12
        is_led = beat > 0 and _TONES[dominant, sung[beat - 1]]
        is_last = k == len(notes) - 1
        if is_last and _TONES[home, pitch % 12]:
            gains[beat:, home] += CLOSE
            gains[beat - 1, dominant] += CLOSE * is_led
        elif degree == 0:
            gains[beat, home] += CADENCE
            gains[beat - 1, dominant] += CADENCE * is_led
        elif _TONES[dominant, pitch % 12] and (degree != 7 or (is_led and sung[beat - 1] != pitch % 12)):
            gains[beat : stop + 1, dominant] += CADENCE / 2
    return gains


def _phrase_ends(notes: np.ndarray) -> list[int]:
    """The last note, and those that have two quarters and twice the time of the three before them."""
    times = np.diff(notes[:, 0]).tolist()
    ends = [k for k in range(3, len(times)) if times[k] >= 2 * max(QUARTER, sum(times[k - 3 : k]) / 3)]
    return [*ends, len(times)]


def _at_beats(notes: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The latest note as each beat starts."""
    return notes[(np.searchsorted(notes[:, 0], edges[:-1], "right") - 1).clip(0)]
