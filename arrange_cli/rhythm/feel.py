"""Whether a passage is straight, swung or compound."""

from __future__ import annotations

from bisect import bisect_right

from arrange_cli.music.song import FeelName, Song


def feel_of(song: Song, start: int, end: int) -> FeelName:
    """The feel of the bars between those ticks."""
    middle = (start + end) // 2
    if song.bars[bisect_right(song.bars, middle, key=lambda bar: bar.start) - 1].metre.compound:
        return "compound"
    return next((feel.name for feel in reversed(song.feels) if feel.onset <= middle), "straight")
