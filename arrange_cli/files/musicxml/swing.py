"""Giving the notes under a swing mark the times at which they are played."""

from __future__ import annotations

from collections.abc import Sequence

from arrange_cli.files.musicxml.written import WrittenMeasure
from arrange_cli.music.metre import EIGHTH, QUARTER, Metre
from arrange_cli.music.song import FeelName, Time, exact

_PAIRS: dict[FeelName, int] = {"swung eighths": QUARTER, "swung sixteenths": EIGHTH}  # the ticks of two swung notes


def swing(column: Sequence[WrittenMeasure], feels: list[tuple[Time, FeelName]], metre: Metre, missing: Time) -> None:
    """The second of two even notes comes two thirds through the pair. `missing` is what a pickup lacks of a bar.

    A voice's pair stays as it is written if it holds a tuplet or shorter notes.
    """
    if metre.compound or not any(name in _PAIRS for _, name in feels):
        return

    def pair_at(time: Time) -> tuple[Time, int]:
        """Where the pair that holds this time starts, and its length; 0 in straight music."""
        beat_end = time - (time + missing) % QUARTER + QUARTER
        length = _PAIRS.get(next(name for start, name in reversed(feels) if start < beat_end), 0)
        return (time - (time + missing) % length if length else time), length

    def swung(time: Time, uneven: set[Time]) -> Time:
        start, length = pair_at(time)
        return (
            exact(start + 2 * length // 3) if length and time - start == length // 2 and start not in uneven else time
        )

    for measure in column:
        for voice in measure.voices().values():
            pairs = ((time, *pair_at(time)) for note in voice for time in (note.start, note.end))
            uneven = {start for time, start, length in pairs if time - start not in (0, length // 2)}
            for note in voice:
                start, end = swung(note.start, uneven), swung(note.end, uneven)
                note.start, note.length = start, exact(end - start)
        measure.chords = [(swung(start, set()), chord) for start, chord in measure.chords]
        measure.accents += [swung(start, set()) for start in measure.accents]
