"""The kinds of chord that are told apart, and what a chart calls a set of notes over a bass."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from arrange_cli.music.song import Chord

MAJOR, MINOR, DIMINISHED, AUGMENTED, SUS4, SUS2 = TRIADS = (
    (0, 4, 7), (0, 3, 7), (0, 3, 6), (0, 4, 8), (0, 5, 7), (0, 2, 7),
)  # fmt: skip
SEVENTH, MAJOR_SEVENTH, SIXTH = (*MAJOR, 10), (*MAJOR, 11), (*MAJOR, 9)
MINOR_SEVENTH, MINOR_MAJOR_SEVENTH, MINOR_SIXTH = (*MINOR, 10), (*MINOR, 11), (*MINOR, 9)
HALF_DIMINISHED, DIMINISHED_SEVENTH, SEVENTH_SUS4 = (*DIMINISHED, 10), (*DIMINISHED, 9), (*SUS4, 10)
# In the order of the networks' outputs.
KINDS: tuple[tuple[int, ...], ...] = (
    *TRIADS, SEVENTH, MAJOR_SEVENTH, SIXTH, MINOR_SEVENTH, MINOR_MAJOR_SEVENTH, MINOR_SIXTH,
    HALF_DIMINISHED, DIMINISHED_SEVENTH, SEVENTH_SUS4,
)  # fmt: skip
FLAT_NINTH, NINTH, SHARP_NINTH, ELEVENTH, FLAT_THIRTEENTH, THIRTEENTH = 13, 14, 15, 17, 20, 21
# What players add to a chord without changing its kind.
COLOURS: dict[tuple[int, ...], list[tuple[int, ...]]] = {
    MAJOR: [(NINTH,)],
    MINOR: [(NINTH,)],
    SIXTH: [(NINTH,)],
    SEVENTH: [(NINTH,), (FLAT_NINTH,), (SHARP_NINTH,), (THIRTEENTH,), (NINTH, THIRTEENTH), (FLAT_THIRTEENTH,)],
    MAJOR_SEVENTH: [(NINTH,), (NINTH, THIRTEENTH)],
    MINOR_SEVENTH: [(NINTH,), (NINTH, ELEVENTH)],
    SEVENTH_SUS4: [(NINTH,)],
}


def class_set(pitches: Iterable[int]) -> int:
    """A bit for each pitch class."""
    return sum({1 << pitch % 12 for pitch in pitches})


def _voicings() -> Iterator[tuple[tuple[int, ...], tuple[int, ...], int]]:
    """A kind, the intervals that are played, and the bass over the root. Of two readings the earlier is the usual."""
    yield from ((kind, kind, 0) for kind in KINDS)
    yield from ((kind, kind, bass) for kind in (MAJOR, MINOR, DIMINISHED, SEVENTH) for bass in kind)
    yield from ((MAJOR, MAJOR, bass) for bass in (2, 11))
    yield MINOR, MINOR, 10
    yield from ((kind, (*kind, *added), 0) for kind, colours in COLOURS.items() for added in colours)
    yield from ((kind, kind, bass) for kind in (MAJOR_SEVENTH, MINOR_SEVENTH, HALF_DIMINISHED) for bass in kind)
    yield from ((MAJOR, (*MAJOR, NINTH), bass) for bass in MAJOR)
    for kind in (SEVENTH, MAJOR_SEVENTH, MINOR_SEVENTH):
        for added in [(), *COLOURS[kind]]:
            yield kind, (0, kind[1], kind[3], *added), 0
    yield MAJOR, MAJOR, 5
    yield from ((MINOR, MINOR, bass) for bass in (2, 5))


@cache
def _names() -> dict[tuple[int, int], Chord]:
    names: dict[tuple[int, int], Chord] = {}
    for kind, played, bass in _voicings():
        for root in range(12):
            chord = Chord(0, 0, root, kind, (root + bass) % 12)
            names.setdefault((class_set(root + interval for interval in (*played, bass)), chord.bass), chord)
    return names


def spelled_out(classes: int, bass: int) -> Chord | None:
    """The chord that is just this `class_set` over this bass, if there is one."""
    return _names().get((classes | 1 << bass, bass))
