"""Note values, tuplets and beams that show the beat.

Written lengths count 64 to the tick, so that every value down to a 1024th is a whole number.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import accumulate, groupby, pairwise
from math import gcd, lcm
from typing import NamedTuple

from arrange_cli.music.metre import EIGHTH, QUARTER, SIXTEENTH, WHOLE, Metre
from arrange_cli.music.song import Time, exact

Stretch = tuple[int, int]  # in written lengths

_TICK = 64
_WHOLE, _QUARTER = WHOLE * _TICK, QUARTER * _TICK
_32ND, _1024TH = _WHOLE // 32, _WHOLE // 1024
_NAMES = ("breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th", "256th", "512th", "1024th")
_PLAIN = {2 * _WHOLE >> halvings: name for halvings, name in enumerate(_NAMES)}
_DOTTED = {length * 3 // 2: name for length, name in _PLAIN.items() if length > _1024TH}
_FLAGS = {name: flags for flags, name in enumerate(_NAMES[_NAMES.index("eighth") :], 1)}


class Tuplet(NamedTuple):
    """`actual` notes of one value in the time of `normal`."""

    start: Time
    end: Time
    actual: int
    normal: int

    @property
    def unit(self) -> int:
        """The written length of that value."""
        return (self.end - self.start) * _TICK // self.normal

    @property
    def name(self) -> str:
        return _PLAIN[self.unit]


class Value(NamedTuple):
    """One written note or rest. Times are ticks from the start of a full bar."""

    start: Time
    end: Time
    rest: bool
    name: str
    dotted: bool
    tuplet: Tuplet | None

    @property
    def flags(self) -> int:
        return _FLAGS.get(self.name, 0)


class _Cell(NamedTuple):
    """A bar, a beat or a part of one."""

    start: int
    end: int
    parts: tuple[_Cell, ...]


@lru_cache(maxsize=1 << 12)
def _cell(start: int, count: int, unit: int, finest: int) -> _Cell:
    """`count` units from `start`, grouped in twos and threes and halved down to the finest value."""
    if count == 1:
        return _Cell(start, start + unit, ()) if unit <= finest else _cell(start, 2, unit // 2, finest)
    if count <= 3:
        groups = [1] * count
    elif count in (5, 7):
        groups = [3, 2] if count == 5 else [2, 2, 3]
    elif count % 2 == 0 and count != 18:
        groups = [count // 2] * 2
    else:
        groups = [3] * (count // 3) + ([count % 3] if count % 3 else [])
    starts = accumulate((group * unit for group in groups), initial=start)
    parts = tuple(_cell(at, group, unit, finest) for at, group in zip(starts, groups))
    return _Cell(start, start + count * unit, parts)


def _bar(metre: Metre) -> _Cell:
    return _cell(0, metre.numerator, _WHOLE // metre.denominator, _32ND)


@cache
def _conventions(count: int, unit: int, finest: int) -> tuple[dict[int, int], set[Stretch], set[Stretch]]:
    """How deep in a bar of `count` units each position lies, and the spans that one note, and one rest, may fill."""
    depths: dict[int, int] = {}
    notes: set[Stretch] = set()
    rests: set[Stretch] = set()

    def visit(cell: _Cell, depth: int) -> None:
        rests.add((cell.start, cell.end))
        for index, (first, second) in enumerate(pairwise(cell.parts)):
            depths[second.start] = depth
            start, end = first.start, second.end
            notes.add((start, end))
            if end - start <= _QUARTER and index == 0:
                rests.add((start, end))
            if end - start in _PLAIN and first.end - start == end - first.end > finest:
                quarter = (end - start) // 4
                dotted = {(start, end - quarter), *([(start + quarter, end)] if index == 0 else [])}
                notes.update(dotted, [(start + quarter, end - quarter)])
                rests.update(dotted if end - start <= _QUARTER and len(cell.parts) == 2 else ())
        for part in cell.parts:
            visit(part, depth + 1)

    visit(_cell(0, count, unit, finest), 0)
    return depths, notes | rests, rests


@lru_cache(maxsize=1 << 14)
def _split(count: int, unit: int, start: int, end: int, rest: bool) -> tuple[Stretch, ...]:
    """The span as one value if custom allows, or else cut at the strongest beat inside it."""
    finest = gcd(_32ND, unit, start, end)
    depths, notes, rests = _conventions(count, unit, finest)
    if (start, end) in (rests if rest else notes) and (end - start in _PLAIN or end - start in _DOTTED):
        return ((start, end),)
    inside = range(end - finest, start, -finest)
    strongest = min(depths[at] for at in inside)
    cuts = (at for at in inside if depths[at] == strongest)
    return min((_split(count, unit, start, at, rest) + _split(count, unit, at, end, rest) for at in cuts), key=len)


def _plain(time: Time) -> bool:
    """It is reached by halving alone."""
    return time * _TICK % _1024TH == 0


def _tuplet(start: Time, end: Time, edges: Iterable[Time]) -> Tuplet | None:
    """The one tuplet from `start` to `end` in which every edge can be written, if there is one."""
    length = end - start
    steps = lcm(*(Fraction(edge - start, length).denominator for edge in edges))
    normal = _odd_part(length * _TICK // _1024TH)
    actual = steps if steps in (4, 8) else _odd_part(steps)
    while 2 * normal < actual:
        normal *= 2
    tuplet = Tuplet(start, end, actual, normal)
    writable = tuplet.unit in _PLAIN and tuplet.unit * actual % (steps * _1024TH) == 0
    return tuplet if writable and actual > 1 else None


def _odd_part(number: int) -> int:
    return number // (number & -number)


def _suits(tuplet: Tuplet, inside: Sequence[Time]) -> bool:
    """Whether the notes are heard as this tuplet, and not as shorter ones. `inside` counts from its start."""
    length = tuplet.end - tuplet.start
    straight = sum(map(_plain, inside))
    on_steps = sum(edge * tuplet.actual % length == 0 for edge in inside)
    if gcd(tuplet.actual, _odd_part(tuplet.normal)) > 1:  # triplets in each part of a dotted beat
        return False
    if length > QUARTER:
        return on_steps == len(inside) > (tuplet.actual - 1) / 2
    if tuplet.actual > 3:
        return on_steps > len(inside) / 2 and (on_steps == len(inside) or length / 2 not in inside)
    if length == QUARTER and all(edge % 2 == 0 for edge in inside):
        return not straight
    return on_steps > straight


def _tuplets(cell: _Cell, edges: Sequence[Time]) -> Iterator[Tuplet]:
    """The brackets needed inside a cell by a voice whose notes and rests meet at `edges`."""
    start, end = exact(cell.start, _TICK), exact(cell.end, _TICK)
    inside = [edge for edge in edges if start < edge < end]
    if all(edge % SIXTEENTH == 0 for edge in inside):
        return
    tuplet = _tuplet(start, end, inside)
    if all(map(_plain, inside)):
        # Four in the time of three could be written with dots and ties, which nobody can read.
        if not tuplet or tuplet.normal % 3 or tuplet.actual % 2 or len(inside) < tuplet.actual - 1:
            yield from (each for part in cell.parts for each in _tuplets(part, edges))
        else:
            yield tuplet
        return
    crosses_barline = any(start < edge < end and _plain(edge) for edge in (edges[0], edges[-1]))
    if tuplet and (not cell.parts or (not crosses_barline and _suits(tuplet, [edge - start for edge in inside]))):
        yield tuplet
    else:
        yield from (each for part in cell.parts for each in _tuplets(part, edges))


def can_be_written(times: Iterable[Time]) -> bool:
    """Whether one tuplet can hold these times, which lie within one 32nd of a bar."""
    return lcm(*(Fraction(time * _TICK, _32ND).denominator for time in times)) < 2 * _32ND // _1024TH


def _values(metre: Metre, start: Time, end: Time, rest: bool, tuplet: Tuplet | None) -> Iterator[Value]:
    """One note or rest that lies wholly under the tuplet, or under none."""
    origin: Time = 0
    scale: Time = _TICK
    count, unit = metre.numerator, _WHOLE // metre.denominator
    if tuplet:  # the rules are those for the notes in a little bar
        origin, scale = tuplet.start, exact(_TICK * tuplet.actual, tuplet.normal)
        count, unit = tuplet.actual, tuplet.unit
    low, high = int((start - origin) * scale), int((end - origin) * scale)
    single = tuplet and low % unit == high % unit == 0 and (high - low in _PLAIN or high - low in _DOTTED)
    for a, b in [(low, high)] if single else _split(count, unit, low, high, rest and not tuplet):
        times = (exact(origin * scale.numerator + at * scale.denominator, scale.numerator) for at in (a, b))
        yield Value(next(times), next(times), rest, _PLAIN.get(b - a) or _DOTTED[b - a], b - a in _DOTTED, tuplet)


@lru_cache(maxsize=1 << 12)
def write_rhythm(metre: Metre, stretches: tuple[tuple[Time, Time, bool], ...]) -> tuple[Value, ...]:
    """The values for one voice in one bar, from its (start, end, is a rest) stretches laid end to end."""
    edges = [stretches[0][0], *(end for _, end, _ in stretches)]
    tuplets = list(_tuplets(_bar(metre), edges))
    values: list[Value] = []
    for start, end, rest in stretches:
        cuts = sorted({start, end, *(edge for tuplet in tuplets for edge in tuplet[:2] if start < edge < end)})
        for low, high in pairwise(cuts):
            tuplet = next((each for each in tuplets if each.start <= low < each.end), None)
            values += _values(metre, low, high, rest, tuplet)
    return tuple(values)


@cache
def beat_ends(metre: Metre) -> list[Time]:
    """Where a beam must end: after each quarter, or each group of a metre that counts eighths."""
    longest = _TICK * 3 * (SIXTEENTH if metre.compound and metre.denominator == 16 else EIGHTH)

    def within(cell: _Cell) -> list[Time]:
        if cell.end - cell.start <= longest:
            return [exact(cell.end, _TICK)]
        return [end for part in cell.parts for end in within(part)]

    return within(_bar(metre))


@lru_cache(maxsize=1 << 12)
def write_beams(metre: Metre, values: tuple[Value, ...]) -> tuple[tuple[str, ...], ...]:
    """For each value, what each of its beams does there, in MusicXML's words."""

    def group_of(index: int) -> Tuplet | tuple[str, Time] | None:
        value = values[index]
        if not value.flags:
            return None
        if value.tuplet:
            return value.tuplet
        if metre in ((2, 4), (4, 4), (2, 2)):
            half = value.start // (2 * QUARTER)
            fellows = [each for each in values if each.start // (2 * QUARTER) == half]
            if len(fellows) == 4 and all(each.end - each.start == EIGHTH and not each.rest for each in fellows):
                return "half", half
        return "beat", next(end for end in beat_ends(metre) if value.start < end)

    beams: list[tuple[str, ...]] = [()] * len(values)
    for group, members in groupby(range(len(values)), group_of):
        notes = [index for index in members if not values[index].rest]
        if group is None or len(notes) < 2:
            continue
        flags = [0, *(values[index].flags for index in notes), 0]
        for index, before, own, after in zip(notes, flags, flags[1:], flags[2:]):
            value = values[index]
            leads = not before or (after and value.start % (2 * (value.end - value.start)) == 0)
            hook = "forward hook" if leads else "backward hook"
            words = {(True, True): "continue", (True, False): "end", (False, True): "begin", (False, False): hook}
            beams[index] = tuple(words[before > level, after > level] for level in range(own))
    return tuple(beams)
