"""Which earlier bar a bar takes its choices from."""

from __future__ import annotations

from collections.abc import Sequence

from arrange_cli.music.passage import Event

_FURTHEST = 16  # bars by which a return may be out of step with what it repeats


def best_offset(bars: Sequence[list[Event]], earlier: Sequence[list[Event]]) -> int:
    """How many bars into `earlier` the `bars` begin, by the notes that they share."""
    own, theirs = ([{event[:2] for event in bar} for bar in each] for each in (bars, earlier))

    def likeness(offset: int) -> float:
        pairs = ((bar, theirs[k]) for k, bar in enumerate(own, offset) if 0 <= k < len(theirs))
        return sum(len(one & other) / max(1, len(one | other)) for one, other in pairs)

    return max(sorted(range(-_FURTHEST, _FURTHEST + 1), key=abs), key=likeness)
