"""Telling verses from choruses, and giving each section a name of its own."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import count, groupby
from statistics import mean
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from arrange_cli.analysis.markers import Kind, kind_of, name_of

REFRAIN = 0.6  # the share of a section's words that return, from which it is a refrain
SOLO_BARS = 6
FULL_SONG = 6  # sung sections. In fewer, a verse must return to be one


class Traits(NamedTuple):
    """What is heard in a section."""

    label: int
    bars: int
    sung: bool
    led: bool  # the lead line plays in most of its bars
    fullness: float
    height: float  # the tune's mean pitch, in the first key
    refrain: float | None  # the share of its words that are sung elsewhere too; None without words
    marker: str


def _chorus_merit(group: Sequence[Traits], sung: Sequence[Traits]) -> float:
    """A chorus is full and high, comes often, keeps its words, and is heard at the end sooner than at the start."""
    refrains = [each.refrain for each in group if each.refrain is not None]
    return (
        2.0 * (mean(each.fullness for each in group) - mean(each.fullness for each in sung))
        + 0.2 * max(-5, min(5, mean(each.height for each in group) - mean(each.height for each in sung)))
        + 3.0 * sum(each.bars for each in group) / sum(each.bars for each in sung)
        + 2.0 * (mean(refrains) if refrains else 0)
        + 0.5 * any(each.label == group[0].label for each in sung[-2:])
        - 1.5 * (sung[0].label == group[0].label)
    )


def _links(order: Sequence[int], label: int, verses: Sequence[int], chorus: int) -> bool:
    """Whether it mostly stands between a verse and the chorus."""
    runs = [each for each, _ in groupby(order)]
    linking = sum(each == label and a in verses and z == chorus for a, each, z in zip(runs, runs[1:], runs[2:]))
    return 2 * linking >= runs.count(label)


def _sung_kinds(sung: Sequence[Traits], is_pop: bool) -> dict[int, Kind]:
    """By label. Nothing where the song does not show what its sections are."""
    groups: dict[int, list[Traits]] = defaultdict(list)
    for each in sung:
        groups[each.label].append(each)
    returning = [label for label, group in groups.items() if len(group) > 1]
    order = [each.label for each in sung]
    if len(groups) == 1 and returning:
        return {order[0]: "verse"}
    refrains = [label for label in returning if mean(each.refrain or 0 for each in groups[label]) >= REFRAIN]
    if not is_pop and len(refrains) == len(returning):  # a repeat sign alone makes no chorus
        return {}
    if not (candidates := returning if is_pop else refrains):
        return {}
    runs = Counter(label for label, _ in groupby(order))
    chorus = max(candidates, key=lambda label: (runs[label] > 1, _chorus_merit(groups[label], sung)))
    if order[:2] == [chorus, chorus] and chorus not in refrains:  # the form AABA
        return {label: "verse" if label == chorus else "bridge" for label in groups}
    opening = next(k for k, label in enumerate(order) if label != chorus)
    arrival = next((k for k in range(opening, len(order)) if order[k] == chorus), len(order))
    build = list(dict.fromkeys(order[opening:arrival]))
    if len(order) < FULL_SONG and chorus not in refrains and not set(build) & set(returning):
        return {}
    kinds: dict[int, Kind] = dict.fromkeys(build, "verse")
    kinds[chorus] = "chorus"
    if len(build) > 1 and _links(order, build[-1], build[:-1], chorus):
        kinds[build[-1]] = "pre-chorus"
    second_verse = next((k for k in range(arrival, len(order)) if order[k] in build), arrival)
    last_known = max(k for k, label in enumerate(order) if label in kinds)
    for k, label in enumerate(order):
        if label in kinds:
            continue
        if k > last_known:
            kinds[label] = "ending"
        elif kinds[order[k - 1]] == "chorus" and runs[label] >= max(2, runs[chorus] - 1):
            kinds[label] = "chorus"
        else:
            kinds[label] = "verse" if k < second_verse else "bridge"
    return kinds


def _opens_with_intro(sections: Sequence[Traits], kinds: Mapping[int, Kind]) -> bool:
    """Whether the melody track opens the song with what returns only to close it, ahead of a verse that returns."""
    labels = [each.label for each in sections]
    verse = next((each.label for each in sections[1:] if each.sung), -1)
    is_once = sections[0].sung and sections[0].refrain is None and labels[0] not in labels[1:-1]
    return is_once and labels.count(verse) > 1 and kinds.get(verse) in ("verse", "pre-chorus")


def find_kinds(sections: Sequence[Traits], is_pop: bool) -> list[Kind]:
    """A marker's word stands for its section and that section's returns. The others are told by ear."""
    sung = [k for k, each in enumerate(sections) if each.sung]
    by_label = _sung_kinds([sections[k] for k in sung], is_pop) if sung else {}
    if is_pop and _opens_with_intro(sections, by_label):
        by_label = _sung_kinds([sections[k] for k in sung[1:]], is_pop) | {sections[0].label: "intro"}
    by_label |= {each.label: kind for each in reversed(sections) if each.sung and (kind := kind_of(each.marker))}
    kinds: list[Kind] = []
    for k, each in enumerate(sections):
        if kind := kind_of(each.marker):
            kinds.append(kind)
        elif each.sung or not sung:
            kind = by_label.get(each.label, "")
            kinds.append("ending" if kind in ("bridge", "intro") and k == len(sections) - 1 else kind)
        elif k < sung[0] or k > sung[-1]:
            kinds.append("intro" if k < sung[0] else "ending")
        else:
            is_theme = any(other.label == each.label for other in sections[: sung[0]])
            kinds.append("solo" if is_pop and each.led and each.bars >= SOLO_BARS and not is_theme else "interlude")
    return kinds


def _letter(k: int) -> str:
    """A to Z, then AA, AB and so on."""
    return (_letter(k // 26 - 1) if k >= 26 else "") + ascii_uppercase[k % 26]


def _goes_on(section: Traits, before: Traits, kind: Kind, has_chorus: bool) -> bool:
    """Whether a section is the next part of the one before, which is of the same kind."""
    if section.marker:
        return False
    return section.label != before.label or kind != "verse" or has_chorus


def find_names(sections: Sequence[Traits], kinds: Sequence[Kind]) -> list[str]:
    """Such as "verse 2", "verse 2b" for its second part, "A", "A2" for its return, or a marker's own words."""
    own = ["" if kind_of(each.marker) else name_of(each.marker) for each in sections]
    marked = {name.casefold() for name in own}
    free_letters = (letter for letter in map(_letter, count()) if letter.casefold() not in marked)
    has_chorus = "chorus" in kinds
    letters: dict[int, str] = {}
    runs: list[tuple[str, int]] = []  # a stem, and how many sections go by it
    for k, (each, kind) in enumerate(zip(sections, kinds)):
        if kind:
            goes_on = k > 0 and kind == kinds[k - 1] and _goes_on(each, sections[k - 1], kind, has_chorus)
        else:
            goes_on = k > 0 and runs[-1][0] in own and not each.marker
        if goes_on and runs[-1][1] < len(ascii_lowercase):
            runs[-1] = runs[-1][0], runs[-1][1] + 1
            continue
        if not kind and each.label not in letters:
            letters[each.label] = own[k] or next(free_letters)
        runs.append((own[k] or kind or letters[each.label], 1))
    return _numbered(runs, Counter(stem for stem, _ in runs), set(kinds))


def _numbered(runs: Sequence[tuple[str, int]], totals: Mapping[str, int], kinds: set[str]) -> list[str]:
    names: dict[str, str] = {}  # by their lower case
    turns: Counter[str] = Counter()
    for stem, parts in runs:
        while True:
            turns[stem] += 1
            is_numbered = turns[stem] > 1 or (stem in kinds and totals[stem] > 1)
            gap = "" if stem.isalpha() and stem.isupper() and len(stem) <= 2 else " "
            name = f"{stem}{gap}{turns[stem]}" if is_numbered else stem
            fresh = [name, *(name + ("" if is_numbered else " ") + part for part in ascii_lowercase[1:parts])]
            if not any(each.casefold() in names for each in fresh):
                break
        names |= {each.casefold(): each for each in fresh}
    return list(names.values())
