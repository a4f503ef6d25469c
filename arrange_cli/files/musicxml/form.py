"""The order in which a score's measures are played."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from arrange_cli.files.musicxml.signs import Signs
from arrange_cli.rhythm.bars import check_length


@dataclass
class _Ending:
    measures: range
    passes: set[int]


def playing_order(signs: list[Signs]) -> list[int]:
    """Indices into each part's measures."""
    order, passed_over = _with_repeats(signs)
    return _with_jumps(order, passed_over, signs)


def _with_repeats(signs: list[Signs]) -> tuple[list[int], set[int]]:
    """The order without jumps, and the measures of the endings that the last time through leaves out."""
    order: list[int] = []
    passed_over: set[int] = set()
    endings: list[_Ending] = []  # those of the passage so far
    start = k = 0  # of the passage that the next repeat sign goes back over, and the next measure
    written = 0  # how many of the measures are in `order`
    while k < len(signs):
        here = signs[k]
        if here.forward or here.opens:
            start, endings = k, []
        if here.ending is None or (k == written > 0 and here.forward and 1 not in here.ending):
            group, stop = [], k + 1
        else:
            group = _endings_from(k, signs)
            stop = group[-1].measures.stop
        returning = [ending for ending in group if _goes_back(ending, signs)]
        if len(group) > 1 and not returning and not _goes_back_later(k, signs):
            returning = group[:-1]  # the repeat sign was left out
        if group and not returning:
            endings += group  # they choose between the passes of a later repeat sign, or of a jump
            passed_over.update(k for ending in group[:-1] for k in ending.measures)
        elif returning or here.times:
            passes = _passes(group, returning, signs) if returning else list(range(1, here.times + 1))
            endings += returning
            last = returning[-1].measures.stop if returning else stop
            taken_on = {k: ending.passes for ending in endings for k in ending.measures}
            order += range(written, start)
            for each in passes:
                order += [k for k in range(start, last) if k not in taken_on or each in taken_on[k]]
                check_length(len(order))
            passed_over.update(k for k in taken_on if passes[-1] not in taken_on[k])
            # The last ending is played once, unless it opens the next passage.
            start = stop = next((k for k in range(last, stop) if signs[k].forward), stop)
            written, endings = last, []
        k = stop
    return [*order, *range(written, len(signs))], passed_over


def _goes_back(ending: _Ending, signs: list[Signs]) -> bool:
    """A later ending that has both repeat signs is a passage of its own."""
    return bool(signs[ending.measures[-1]].times) and (1 in ending.passes or not signs[ending.measures[0]].forward)


def _goes_back_later(first: int, signs: list[Signs]) -> bool:
    """Whether a repeat sign or a jump will bring the music to this measure again."""
    enclosed = True
    for k in range(first, len(signs)):
        here = signs[k]
        if k > first and here.opens:
            break
        enclosed &= k == first or not here.forward
        if (here.times and enclosed) or "dacapo" in here.jumps or "dalsegno" in here.jumps:
            return True
    return False


def _endings_from(first: int, signs: list[Signs]) -> list[_Ending]:
    """The ending that starts at that measure, and those that follow it as its alternatives."""
    group: list[_Ending] = []
    while first < len(signs) and (stated := signs[first].ending) is not None:
        if group and (signs[first].opens or not signs[group[-1].measures[-1]].times) and 1 in stated:
            break
        taken = {each for ending in group for each in ending.passes}
        passes = set(stated) - taken or {max(taken, default=0) + 1}
        group.append(_Ending(range(first, _ending_stop(first, passes, signs)), passes))
        first = group[-1].measures.stop
    return group


def _ending_stop(first: int, passes: set[int], signs: list[Signs]) -> int:
    """A bracket is often drawn over only the first bars of its ending, or never closed."""
    closed = None
    for k in range(first, len(signs)):
        here, following = signs[k], signs[k + 1] if k + 1 < len(signs) else Signs(opens=True)
        goes_on = following.ending is not None and 1 not in following.ending
        if here.forward and 1 not in passes:
            break
        if here.times:
            in_bracket = closed is None and (here.closes or k == first)
            return k + 1 if goes_on or in_bracket or 1 in passes else closed or first + 1
        if goes_on:
            return k + 1
        if here.closes and closed is None:
            closed = k + 1
        if following.ending is not None or following.forward or following.opens:
            break
    return closed or first + 1


def _passes(group: list[_Ending], returning: list[_Ending], signs: list[Signs]) -> list[int]:
    """The numbers of the times through a passage with endings: each that goes back, and one more."""
    numbers = {each for ending in returning for each in ending.passes}
    times = signs[returning[-1].measures[-1]].times
    if times > len(numbers) + 1 and times in group[-1].passes and group[-1] is not returning[-1]:
        returning[-1].passes |= set(range(1, times)) - numbers  # as in "1." and "3." around a sign for three times
        numbers = set(range(1, times))
    if group[-1] is not returning[-1] and min(numbers) < (final := min(group[len(returning)].passes)) < max(numbers):
        return [*sorted(each for each in numbers if each < final), final]  # later numbers are reached by a jump
    following = returning[-1].measures.stop
    ends_there = following == len(signs) or signs[following].opens
    return sorted(numbers) if ends_there and len(numbers) >= max(times, 2) else [*sorted(numbers), max(numbers) + 1]


class _Landmarks:
    """Where a score's segnos, codas, fines and movements are."""

    def __init__(self, signs: list[Signs]) -> None:
        self.signs = signs
        self.movements = [0, *(k for k, here in enumerate(signs) if here.opens), len(signs)]
        self.places: dict[str, list[int]] = {}
        for k, here in enumerate(signs):
            for name in here.jumps:
                self.places.setdefault(name, []).append(k)

    def among(self, name: str, start: int, stop: int) -> list[int]:
        places = self.places.get(name, [])
        return places[bisect_left(places, start) : bisect_left(places, stop)]

    def labelled(self, name: str, label: str, places: list[int]) -> list[int]:
        return [k for k in places if self.signs[k].jumps[name] == label] or places

    def movement(self, k: int) -> range:
        index = bisect_right(self.movements, k)
        return range(self.movements[index - 1], self.movements[index])

    def back_from(self, k: int) -> int | None:
        """Where a jump at the end of that measure goes."""
        jumps = self.signs[k].jumps
        if "dalsegno" in jumps and (segnos := self.among("segno", 0, k + 1)):
            return self.labelled("segno", jumps["dalsegno"], segnos)[-1]
        if "dacapo" not in jumps:
            return None
        # A trio may be numbered as a movement of its own, and still goes back to the minuet that has the fine.
        since = max([-1, *self.among("dacapo", 0, k), *self.among("dalsegno", 0, k)]) + 1
        exits = [*self.among("fine", since, k + 1), *self.among("tocoda", since, k + 1)]
        return self.movement(max(exits, default=k)).start

    def way_out(self, back: int, k: int) -> tuple[int, int]:
        """For a jump from `k`, the last measure that is played again, and the one that follows it."""
        until, end = self.signs[k].until, self.movement(k).stop
        codas = self.among("coda", k + 1, end + 1)
        # The same sign may be printed at both ends of the leap.
        leaps = self.among("tocoda", back, k + 1) or self.among("coda", back, k + 1)
        fines = self.among("fine", back, k + 1)
        if leaps and (codas or (until == "coda" and k + 1 < end)) and not (fines and until == "fine"):
            earlier = len(self.among("dalsegno", back, k)) + len(self.among("dacapo", back, k))
            leap = leaps[min(earlier, len(leaps) - 1)]
            if not fines or until == "coda" or leap < fines[0]:
                return leap, [*self.labelled("coda", self.signs[leap].jumps.get("tocoda", ""), codas), k + 1][0]
        if fines:
            goes_on = k + 1 < end and (self.signs[k + 1].states_metre or "coda" in self.signs[k + 1].jumps)
            return fines[0], k + 1 if goes_on else end
        return k, k + 1


def _with_jumps(order: list[int], passed_over: set[int], signs: list[Signs]) -> list[int]:
    """A da capo or dal segno goes back once, without repeats and by the last endings, up to a fine or a coda."""
    landmarks = _Landmarks(signs)
    first = {k: place for place, k in reversed(list(enumerate(order)))}
    last = {k: place for place, k in enumerate(order)}
    played: list[int] = []
    place = 0
    while place < len(order):
        k = order[place]
        played.append(k)
        place += 1
        if place <= last[k] or (back := landmarks.back_from(k)) is None:
            continue
        leave, resume = landmarks.way_out(back, k)
        if any(here.repeats_again for here in signs[back : k + 1]) and back in first and leave in last:
            played += order[first[back] : last[leave] + 1]
        else:
            played += _straight_through(back, leave, leave != k, passed_over)
        check_length(len(played))
        if (leave, resume) != (k, k + 1):
            place = next((at for at in range(place, len(order)) if order[at] >= resume), len(order))
    return played


def _straight_through(back: int, leave: int, leaves_early: bool, passed_over: set[int]) -> list[int]:
    """An earlier ending is taken only if the way out lies in it."""
    entered = leave + 1
    while leaves_early and entered - 1 in passed_over:
        entered -= 1
    return [k for k in range(back, leave + 1) if k not in passed_over or k >= entered]
