"""Finding bar lines from a song's accents."""

from __future__ import annotations

import numpy as np

from arrange_cli.music.metre import QUARTER, Metre
from arrange_cli.rhythm.accents import Accents

_ODD_BAR = 14.0  # what a bar of another length must gain in accents
_FEWEST_BARS, _LONGEST_BAR = 4, 8 * QUARTER
_LIKELY, _CERTAIN = 1.0, 6.0  # the accent a bar by which other bar lines must beat the stated ones


def find_downbeats(strength: np.ndarray, counts: tuple[int, ...], bias: float = 1.15) -> tuple[int, list[int]]:
    """The beats in a bar, one of `counts` (`bias` favours the first), and the indices of the beats that start bars."""
    gain = (strength - strength.mean()).tolist()
    found = {count: _best_bars(gain, count) for count in counts}
    count = max(counts, key=lambda each: found[each][0] * (bias if each == counts[0] else 1))
    return count, found[count][1]


def _best_bars(gain: list[float], count: int) -> tuple[float, list[int]]:
    lengths = [(count, 0.0), *((n, _ODD_BAR) for n in {count // 2, count - 1, count + 1} if n > 1)]
    best: list[tuple[float, int]] = []  # with a bar line at each beat: the score, and the bar line before
    for k, value in enumerate(gain):
        options = [(best[k - n][0] - cost, k - n) for n, cost in lengths if n <= k] + [(0.0, -1)] * (k < count)
        score, before = max(options)
        best.append((score + value, before))
    lines = [max(range(max(len(gain) - count, 0), len(gain)), key=lambda k: best[k][0])]
    while best[lines[-1]][1] >= 0:
        lines.append(best[lines[-1]][1])
    return best[lines[0]][0], lines[::-1]


def offsets(heard: Accents, metre: Metre) -> tuple[np.ndarray, np.ndarray]:
    """Each place in a bar where its line might truly be, and (places, bars) of the evidence for it."""
    places = np.arange(0, metre.length, 3)
    lines = places[:, None] + np.arange(heard.time[0] // metre.length, heard.time[-1] // metre.length) * metre.length
    beats = lines[..., None] + np.arange(0, metre.length, metre.pulse)
    return places, heard.near(lines, heard.bar) + heard.near(beats, heard.beat).mean(2) / 2


def unmarked_pickup(heard: Accents, metre: Metre, *, doubtful: bool = False) -> int:
    """The ticks by which the bar lines lie later than stated. It is 0 unless the whole song bears them out."""
    if metre.length > _LONGEST_BAR or heard.time[-1] - heard.time[0] < (_FEWEST_BARS - 1) * metre.length:
        return 0
    places, evidence = offsets(heard, metre)
    best = int(evidence.mean(1).argmax())
    lead = evidence[best] - evidence[0]
    first = heard.time[0]
    opens_bar = abs((first + 1) % metre.length - 1) < 1
    opening = heard.near(first + np.array([0, places[best]]), heard.bar)
    leads_in = opens_bar and opening[1] > opening[0] + 2
    least = min(half.mean() for half in np.array_split(lead, 2))
    steady = lead.mean() > 2.5 * lead.std() / np.sqrt(len(lead))
    return int(places[best]) if steady and least > (_LIKELY if leads_in or doubtful else _CERTAIN) else 0
