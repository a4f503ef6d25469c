"""Note values, triplets and beams that show the beat.

A grid tick is a triplet 32nd, so any rhythm can be written exactly. Written lengths count 24 to the quarter:
a tick is two of them, or three under a triplet bracket.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from arrange_cli.music.metre import Metre

Stretch = tuple[int, int]

_PLAIN = {3: "32nd", 6: "16th", 12: "eighth", 24: "quarter", 48: "half", 96: "whole", 192: "breve"}
_DOTTED = {length * 3 // 2: name for length, name in _PLAIN.items() if length > 3}
_FLAGS = {"eighth": 1, "16th": 2, "32nd": 3}


class Value(NamedTuple):
    """One written note or rest. Times are ticks from the start of a full bar."""

    start: int
    end: int
    rest: bool
    name: str
    dotted: bool
    triplet: Stretch | None  # the bracket that it stands under


class _Cell(NamedTuple):
    """A bar, a beat or a part of one."""

    start: int
    end: int
    parts: tuple[_Cell, ...]


def _cell(start: int, count: int, unit: int) -> _Cell:
    """`count` units from `start`, grouped in twos and threes and halved down to 32nds."""
    if count == 1:
        return _Cell(start, start + unit, ()) if unit == 3 else _cell(start, 2, unit // 2)
    if count <= 3:
        groups = [1] * count
    elif count in (5, 7):
        groups = [3, 2] if count == 5 else [2, 2, 3]
    elif count % 2 == 0 and count != 18:
        groups = [count // 2] * 2
    else:
        groups = [3] * (count // 3) + ([count % 3] if count % 3 else [])
    starts = accumulate((group * unit for group in groups), initial=start)
    return _Cell(start, start + count * unit, tuple(_cell(at, group, unit) for at, group in zip(starts, groups)))


@cache
def _bar(metre: Metre) -> _Cell:
    return _cell(0, metre.numerator, 96 // metre.denominator)


@cache
def _conventions(metre: Metre) -> tuple[dict[int, int], set[Stretch], set[Stretch]]:
    """How deep in the bar each position lies, and the spans that one note, and one rest, may fill."""
    depths: dict[int, int] = {}
    notes: set[Stretch] = set()
    rests: set[Stretch] = set()

    def visit(cell: _Cell, depth: int) -> None:
        rests.add((cell.start, cell.end))
        for index, (first, second) in enumerate(pairwise(cell.parts)):
            depths[second.start] = depth
            start, end = first.start, second.end
            notes.add((start, end))
            if end - start <= 24 and index == 0:
                rests.add((start, end))
            if end - start in _PLAIN and first.end - start == end - first.end > 3:
                quarter = (end - start) // 4
                dotted = {(start, end - quarter), *([(start + quarter, end)] if index == 0 else [])}
                notes.update(dotted, [(start + quarter, end - quarter)])
                rests.update(dotted if end - start <= 24 and len(cell.parts) == 2 else ())
        for part in cell.parts:
            visit(part, depth + 1)

    visit(_bar(metre), 0)
    return depths, notes | rests, rests


@lru_cache(maxsize=1 << 14)
def _split(metre: Metre, start: int, end: int, rest: bool) -> tuple[Stretch, ...]:
    """The span as one value if custom allows, or else cut at the strongest beat inside it."""
    depths, notes, rests = _conventions(metre)
    if (start, end) in (rests if rest else notes) and (end - start in _PLAIN or end - start in _DOTTED):
        return ((start, end),)
    inside = range(end - 3, start, -3)
    strongest = min(depths[at] for at in inside)
    cuts = (at for at in inside if depths[at] == strongest)
    return min((_split(metre, start, at, rest) + _split(metre, at, end, rest) for at in cuts), key=len)


def _triplets(cell: _Cell, edges: Sequence[int]) -> Iterator[Stretch]:
    """The brackets needed inside a cell by a voice whose notes and rests meet at `edges`."""
    start, end = cell.start // 2, cell.end // 2
    inside = [edge - start for edge in edges if start < edge < end]
    if all(edge % 3 == 0 for edge in inside):
        return
    length = end - start
    straight = sum(edge % 3 == 0 for edge in inside)
    thirds = sum(edge * 3 % length == 0 for edge in inside)
    even = all(edge % 2 == 0 for edge in inside)
    fits = {
        3: True,
        6: thirds > straight,
        12: not straight if even else thirds > straight,
        24: inside == [8, 16],
    }.get(length, False)
    crosses_barline = any(start < edge < end and edge % 3 == 0 for edge in (edges[0], edges[-1]))
    if fits and not crosses_barline:
        yield start, end
    else:
        for part in cell.parts:
            yield from _triplets(part, edges)


@lru_cache(maxsize=1 << 12)
def write_rhythm(metre: Metre, stretches: tuple[tuple[int, int, bool], ...]) -> tuple[Value, ...]:
    """The values for one voice in one bar, from its (start, end, is a rest) stretches laid end to end."""
    edges = [stretches[0][0], *(end for _, end, _ in stretches)]
    brackets = list(_triplets(_bar(metre), edges))
    values = []
    for start, end, rest in stretches:
        cuts = sorted({start, end, *(edge for bracket in brackets for edge in bracket if start < edge < end)})
        for low, high in pairwise(cuts):
            bracket = next((each for each in brackets if each[0] <= low < each[1]), None)
            # Under a bracket the rules are those for the notes in a little bar of three.
            frame, origin, scale = (
                (Metre(3, 96 // (bracket[1] - bracket[0])), bracket[0], 3) if bracket else (metre, 0, 2)
            )
            for a, b in _split(frame, (low - origin) * scale, (high - origin) * scale, rest and not bracket):
                name = _PLAIN.get(b - a) or _DOTTED[b - a]
                values.append(Value(origin + a // scale, origin + b // scale, rest, name, b - a in _DOTTED, bracket))
    return tuple(values)


@cache
def beats(metre: Metre) -> list[Stretch]:
    """The stretches that one beam may span: quarters, or the groups of a metre that counts eighths."""

    def within(cell: _Cell) -> list[Stretch]:
        if cell.end - cell.start <= (18 if metre.compound and metre.denominator == 16 else 36):
            return [(cell.start // 2, cell.end // 2)]
        return [beat for part in cell.parts for beat in within(part)]

    return within(_bar(metre))


@lru_cache(maxsize=1 << 12)
def write_beams(metre: Metre, values: tuple[Value, ...]) -> tuple[tuple[str, ...], ...]:
    """For each value, what each of its beams does there, in MusicXML's words."""

    def group_of(index: int) -> tuple[Stretch, Stretch | None] | None:
        value = values[index]
        if value.name not in _FLAGS:
            return None
        if metre in ((2, 4), (4, 4), (2, 2)):
            half = value.start // 24
            fellows = [each for each in values if each.start // 24 == half]
            if len(fellows) == 4 and all(each.end - each.start == 6 and not each.rest for each in fellows):
                return (half * 24, half * 24 + 24), None
        return next(beat for beat in beats(metre) if value.start < beat[1]), value.triplet

    beams: list[tuple[str, ...]] = [()] * len(values)
    for group, members in groupby(range(len(values)), group_of):
        notes = [index for index in members if not values[index].rest]
        if group is None or len(notes) < 2:
            continue
        flags = [0, *(_FLAGS[values[index].name] for index in notes), 0]
        for index, before, own, after in zip(notes, flags, flags[1:], flags[2:]):
            value = values[index]
            leads = not before or (after and value.start % (2 * (value.end - value.start)) == 0)
            hook = "forward hook" if leads else "backward hook"
            words = {(True, True): "continue", (True, False): "end", (False, True): "begin", (False, False): hook}
            beams[index] = tuple(words[before > level, after > level] for level in range(own))
    return tuple(beams)
