"""What was heard in a song, as plain data."""

from __future__ import annotations

from typing import Any

from arrange_cli.analysis.analyze import analyze
from arrange_cli.files.clock import seconds_at
from arrange_cli.music.song import Song


def timed_labels(song: Song) -> dict[str, Any]:
    """The chords, keys and bar lines, in seconds from the start of the file."""
    analysis = analyze(song)

    def seconds(ticks: list[int]) -> list[float]:
        return seconds_at(song, ticks).round(3).tolist()

    chords = [
        {"seconds": at, "root": chord.root, "intervals": list(chord.intervals), "bass": chord.bass}
        for chord, at in zip(analysis.chords, seconds([chord.onset for chord in analysis.chords]))
    ]
    keys = [
        {"seconds": at, "tonic": (7 * key.fifths - 3 * key.minor) % 12, "minor": key.minor}
        for key, at in zip(analysis.keys, seconds([key.onset for key in analysis.keys]))
    ]
    lines = [bar.start for bar in song.bars[bool(song.pickup) :]]
    return {"chords": chords, "keys": keys, "downbeats": seconds(lines)}
