"""Keys and pitches: their names, their scales, and the shift to C major or A minor for the model."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from arrange_cli.music.song import Key


def transpose_key(key: Key, semitones: int) -> Key:
    """The key that many semitones away, spelled with at most six flats or five sharps."""
    return key._replace(fifths=(key.fifths + 7 * semitones + 6) % 12 - 6) if semitones % 12 else key


def tonic(key: Key) -> int:
    """The keynote's pitch class."""
    return (7 * key.fifths - 3 * key.minor) % 12


def key_on(keynote: int, minor: bool, onset: int = 0) -> Key:
    """The key with that pitch class as its tonic."""
    return transpose_key(Key(onset, 0, minor), keynote + 3 * minor)


def key_at(keys: Sequence[Key], tick: int) -> Key:
    return keys[max(0, bisect_right(keys, tick, key=lambda key: key.onset) - 1)]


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
