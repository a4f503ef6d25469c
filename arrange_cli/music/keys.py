"""Keys and pitches: their names, their scales, and the shift to C major or A minor for the model."""

from __future__ import annotations

from arrange_cli.music.song import Key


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
