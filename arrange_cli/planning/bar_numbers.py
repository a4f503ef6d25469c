"""Bars as the score numbers them: from 1, with a pickup as bar 0."""

from __future__ import annotations

import re
from bisect import bisect_right

from arrange_cli.errors import ArrangeError
from arrange_cli.music.passage import Passage
from arrange_cli.music.song import Piece

RANGE = re.compile(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?")


class BarNumbers:
    """The score's bars against the passage's, of which a very long bar makes several."""

    def __init__(self, piece: Piece, passage: Passage) -> None:
        self.first = 0 if piece.pickup else 1
        self.last = self.first + len(piece.bars) - 1
        self._starts = [*(passage.bar_at(bar.start) for bar in piece.bars), len(passage.metres)]

    def number(self, b: int) -> int:
        """Of the score's bar that holds the passage's bar b."""
        return self.first + bisect_right(self._starts, b) - 1

    def text(self, bars: range) -> str:
        first, last = self.number(bars.start), self.number(bars.stop - 1)
        return f"{first}-{last}" if last > first else str(first)

    def parse(self, text: str) -> range:
        """The passage's bars for a number, or a range such as 5-8."""
        if not (found := RANGE.fullmatch(text)):
            raise ArrangeError(f"bars are given as a number or a range, such as 5-8, not as {text!r}")
        first, last = int(found[1]), int(found[2] or found[1])
        if not self.first <= first <= last <= self.last:
            raise ArrangeError(f"no bars {text.strip()}; the song's run from {self.first} to {self.last}")
        return range(self._starts[first - self.first], self._starts[last - self.first + 1])
