"""A note's name is a place on the line of fifths: F is -1, C is 0, F sharp is 6."""

from __future__ import annotations

from arrange_cli.music.song import Key

STEPS = "FCGDAEB"
NAMES = range(-15, 20)  # F double flat to B double sharp


def letter(name: int) -> tuple[str, int]:
    """The step, and its sharps or flats."""
    alter, step = divmod(name + 1, 7)
    return STEPS[step], alter


def fifths_of(semitones: int) -> int:
    """The usual name of an interval, or of a pitch class above C."""
    return (7 * semitones + 5) % 12 - 5


def in_key(pitch: int, key: Key) -> int:
    """From the flat third to the sharp fifth of a major key; in minor, from the flat second to the sharp fourth."""
    lowest = key.fifths - 3 + key.minor
    return lowest + (7 * pitch - lowest) % 12


def diatonic(name: int, key: Key) -> bool:
    return -1 <= name - key.fifths <= 5


def simplified(name: int, key: Key, lowest: int, highest: int) -> int:
    """The name, or its twin between `lowest` and `highest` if it lies outside both those and the key."""
    while not diatonic(name, key) and not lowest <= name <= highest:
        name += 12 if name < lowest else -12
    return name
