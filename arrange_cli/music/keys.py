"""Finding a song's key, and moving it to C major or A minor for the model."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from arrange_cli.music.song import Key, Note

# Krumhansl and Kessler's probe-tone ratings, from the tonic up.
MAJOR = (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88)
MINOR = (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17)
_PROFILES = np.array([np.roll(profile, tonic) for profile in (MAJOR, MINOR) for tonic in range(12)])
_PROFILES -= _PROFILES.mean(1, keepdims=True)
_PROFILES /= np.linalg.norm(_PROFILES, axis=1, keepdims=True)


def class_weights(notes: Iterable[Note]) -> np.ndarray:
    """How long each pitch class sounds, no note counting for more than a half note."""
    weights = [0] * 12
    for note in notes:
        weights[note.pitch % 12] += min(note.duration, 24)
    return np.array(weights, float)


def estimate_key(notes: Iterable[Note]) -> Key:
    minor, tonic = divmod(int(np.argmax(_PROFILES @ class_weights(notes))), 12)
    return transpose_key(Key(0, 0, bool(minor)), tonic + 3 * minor)


def transpose_key(key: Key, semitones: int) -> Key:
    """The key that many semitones away, spelled with at most six flats or five sharps."""
    return key._replace(fifths=(key.fifths + 7 * semitones + 6) % 12 - 6) if semitones % 12 else key


def normalizing_shift(key: Key) -> int:
    """The semitones, -6 to 5, from this key to C major or A minor."""
    return (6 - 7 * key.fifths) % 12 - 6


def scale(key: Key) -> set[int]:
    """The pitch classes of the key signature."""
    return {7 * step % 12 for step in range(key.fifths - 1, key.fifths + 6)}


def key_name(key: Key) -> str:
    sharps, letter = divmod(key.fifths + 1 + 3 * key.minor, 7)
    return f"{'FCGDAEB'[letter]}{'#' * sharps}{'b' * -sharps} {'minor' if key.minor else 'major'}"


def pitch_name(pitch: int) -> str:
    names = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
    return f"{names[pitch % 12]}{pitch // 12 - 1}"
