"""How the tune crosses from one section into the next."""

from __future__ import annotations

from bisect import bisect_left

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.music.octaves import phrases


class Phrasing:
    def __init__(self, analysis: Analysis) -> None:
        self._passage = analysis.passage
        self._phrases = [(phrase[0].onset, phrase[-1].onset) for phrase in phrases(analysis.tune_notes)]

    def _crossing(self, b: int) -> int | None:
        """Where the phrase starts that goes on over the line before bar b, if there is one."""
        line = self._passage.edges[b]
        k = bisect_left(self._phrases, (line, 0)) - 1
        return self._phrases[k][0] if k >= 0 and self._phrases[k][1] >= line else None

    def upbeat(self, b: int) -> int:
        """The tick at which the tune's upbeat to bar b starts; without one, that bar's first tick."""
        start = self._crossing(b)
        return start if start is not None and start > self._passage.edges[b - 1] else self._passage.edges[b]

    def can_hand_over(self, b: int) -> bool:
        """Whether another player can take the tune at bar b, or at its upbeat, without breaking a phrase."""
        return self._crossing(b) in (None, self.upbeat(b))
