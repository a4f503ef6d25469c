"""Finding a song's keys."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable

import numpy as np

from arrange_cli.music.keys import scale, transpose_key
from arrange_cli.music.passage import GridNote, Passage, is_pitched, snapped
from arrange_cli.music.song import Key, Song
from arrange_cli.music.viterbi import steadiest

SIGNATURES = range(-6, 6)
CHANGE_COST = 2.0  # in bars' worth of notes that need an accidental
# Krumhansl and Kessler's probe-tone ratings, from the tonic up.
MAJOR = (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88)
MINOR = (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17)
_PROFILES = np.array([np.roll(profile, tonic) for profile in (MAJOR, MINOR) for tonic in range(12)])
_PROFILES -= _PROFILES.mean(1, keepdims=True)
_PROFILES /= np.linalg.norm(_PROFILES, axis=1, keepdims=True)


def class_weights(notes: Iterable[GridNote]) -> np.ndarray:
    """How long each pitch class sounds, no note counting for more than a half note."""
    weights = [0] * 12
    for note in notes:
        weights[note.pitch % 12] += min(note.duration, 24)
    return np.array(weights, float)


def estimate_key(notes: Iterable[GridNote]) -> Key:
    minor, tonic = divmod(int(np.argmax(_PROFILES @ class_weights(notes))), 12)
    return transpose_key(Key(0, 0, bool(minor)), tonic + 3 * minor)


def song_key(song: Song) -> Key:
    """The key that the notes are in. A signature that the file states settles only its spelling."""
    notes = [note for track in song.tracks if is_pitched(track.program) for note in snapped(track.notes)]
    heard = estimate_key(notes)
    stated = [key.fifths for key in song.keys if (key.fifths - heard.fifths) % 12 == 0]
    return heard._replace(fifths=stated[0]) if stated else heard


def find_keys(song: Song, passage: Passage) -> list[Key]:
    """The keys from tick 0 on, each from a bar line.

    A score's own signatures. Many MIDI files state none, or C major for anything, so there the notes decide.
    """
    home = song_key(song)
    if any(key.fifths for key in song.keys):
        ends = [key.onset for key in song.keys[1:]] + [song.bars[-1].end]
        notes = [note for layer in passage.layers for note in passage.notes_of(layer)]
        scales = [scale(key) for key in song.keys]
        stated = sum(note.pitch % 12 in scales[min(bisect_right(ends, note.onset), len(ends) - 1)] for note in notes)
        heard = scale(home)
        if stated >= 0.9 * sum(note.pitch % 12 in heard for note in notes):
            return [song.keys[0]._replace(onset=0), *song.keys[1:]]

    scales_by_signature = np.array([[pc in scale(Key(0, fifths)) for pc in range(12)] for fifths in SIGNATURES])
    at_home = np.array([(fifths - home.fifths) % 12 == 0 for fifths in SIGNATURES])
    costs = []
    bars = range(len(passage.metres))
    stretches = [bars[first : first + 4] for first in bars[::4]]
    for stretch in stretches:
        weights = class_weights(GridNote(*e) for layer in passage.layers for b in stretch for e in layer.bars[b])
        costs.append(-len(stretch) * (scales_by_signature @ weights / max(weights.sum(), 1) + 0.04 * at_home))
    keys: list[Key] = []
    for stretch, k in zip(stretches, steadiest(np.array(costs), CHANGE_COST)):
        fifths = home.fifths if at_home[k] else SIGNATURES[k]
        if not keys or keys[-1].fifths != fifths:
            keys.append(Key(song.bar_line(passage.edges[stretch.start]), fifths, home.minor))
    return keys
