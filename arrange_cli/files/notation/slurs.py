"""Hanging slurs on the stems of the notes that they join."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from arrange_cli.files.notation.staff import StaffBar, Stem
from arrange_cli.music.song import Slur, Time

_NUMBERS = range(1, 7)  # MusicXML tells that many open slurs apart


class _End(NamedTuple):
    staff: int
    voice: int
    bar: int
    stem: Stem


def _ends(staves: Sequence[Sequence[StaffBar]]) -> tuple[dict[Time, list[_End]], dict[Time, list[_End]]]:
    """By a note's onset, the stems on which it is struck, and those on which its ties end."""
    struck: dict[Time, list[_End]] = defaultdict(list)
    released: dict[Time, list[_End]] = defaultdict(list)
    for staff, bars in enumerate(staves):
        for index, bar in enumerate(bars):
            for voice, stems in enumerate(bar.voices):
                for stem in stems:
                    end = _End(staff, voice, index, stem)
                    if any(not head.tied_in for head in stem.heads):
                        struck[stem.onset].append(end)
                    for onset in {head.note.onset for head in stem.heads if not head.tied_on}:
                        released[onset].append(end)
    return struck, released


def _strain(ends: tuple[_End, _End]) -> tuple[bool, bool, int]:
    """A slur keeps to one staff and one voice where it can."""
    first, last = ends
    return first.staff != last.staff, first.voice != last.voice, sum(kind == "start" for kind, _ in first.stem.slurs)


def hang_slurs(slurs: Sequence[Sequence[Slur]], staves: Sequence[Sequence[StaffBar]]) -> None:
    """`slurs` has a list for each staff, or one for both. A slur with no note at one of its ends is left out."""
    if not any(slurs):
        return
    struck, released = _ends(staves)
    latest: dict[int, tuple[_End, _End]] = {}  # by number

    def free(number: int, first: _End, last: _End) -> bool:
        """A bar is written voice by voice, so within one bar only the same voice may take a number up again."""
        if number not in latest or latest[number][1].bar < first.bar:
            return True
        one_voice = len({(end.staff, end.voice) for end in (*latest[number], first, last)}) == 1
        return one_voice and latest[number][1].stem.onset <= first.stem.onset

    for slur, hand in sorted({(slur, hand) for hand, own in enumerate(slurs) for slur in own}):
        pairs = [
            (first, last)
            for first in struck.get(slur.first, ())
            for last in released.get(slur.last, ())
            if slur.first < slur.last and (len(slurs) == 1 or first.staff == last.staff == hand)
        ]
        if pairs:
            first, last = min(pairs, key=_strain)
            if number := next((number for number in _NUMBERS if free(number, first, last)), None):
                first.stem.slurs += (("start", number),)
                last.stem.slurs = (("stop", number), *last.stem.slurs)
                latest[number] = first, last
