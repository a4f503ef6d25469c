"""A song's form: its sections, which of them return, how full each is, and what they are called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arrange_cli.analysis.boundaries import BarLines, find_starts, sung_bars
from arrange_cli.analysis.likeness import MEMORY, Likeness
from arrange_cli.analysis.markers import Kind, section_markers
from arrange_cli.analysis.melody.tune import LeadLine
from arrange_cli.analysis.naming import Traits, find_kinds, find_names
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Layer, Passage
from arrange_cli.music.song import Key, Song

SAME = 0.74  # the likeness at which a section echoes earlier bars
AKIN = 0.62  # and at which it is a return of an earlier section
ALIGNED = 0.06  # what an echo gains by starting where a section does
MARKED_RELUCTANCE = 0.7  # to start a section where a file that has markers has none
PHRASE = 4  # syllables in a row by which words are known again


class Section(NamedTuple):
    first: int
    stop: int
    label: int  # shared by a section and its returns, in any key
    echo: int | None  # for a return at the same pitch, the earlier bar that its first bar repeats
    level: int  # 0 thin, 1 middling, 2 full
    name: str  # no two sections of a song share one
    exact: bool = False  # a return that plays the earlier bars note for note
    kind: Kind = ""  # nothing where the song does not show it
    sung: bool = True  # False where the melody rests, and the lead line is a stand-in or silent

    @property
    def bars(self) -> range:
        return range(self.first, self.stop)


def find_sections(
    song: Song, passage: Passage, tune: Layer | None, rest: list[Layer], loudness: np.ndarray, keys: list[Key]
) -> list[Section]:
    """`tune` and `rest` are as `split_tune` gives them, and `loudness` has a velocity for each bar."""
    lines, likeness = BarLines.of(song, passage), Likeness(passage, tune, rest, keys)
    singer = tune.sung if isinstance(tune, LeadLine) else None
    sings = sung_bars(passage, singer) if singer else np.zeros(len(passage.metres), bool)
    markers = section_markers(song, lines)
    stated = {*markers, *map(lines.near, _stated_changes(song, keys))}
    starts = find_starts(passage, lines, tune, sings, likeness, stated, MARKED_RELUCTANCE if len(markers) > 2 else 0)
    spans = [range(first, stop) for first, stop in pairwise(starts)]
    sung = [bool(sings[span].mean() >= 0.5) for span in spans]
    echoes = [_echo(song, passage, likeness, span, starts) for span in spans]
    labels = _labels(likeness, spans, echoes, sung)
    fullness = _fullness(passage, likeness.counts, loudness, spans)
    refrains = _refrains(song, passage, spans)
    traits = [
        Traits(
            labels[k],
            len(span),
            sung[k],
            bool(tune and 2 * sum(map(bool, tune.bars[span.start : span.stop])) > len(span)),
            fullness[k],
            singer.cut(span.start, span.stop).height if singer else 0,
            refrains[k],
            markers.get(span.start, ""),
        )
        for k, span in enumerate(spans)
    ]
    kinds = find_kinds(traits, is_pop=isinstance(tune, LeadLine) and tune.is_pop)
    names, levels = find_names(traits, kinds), _levels(traits)
    return [
        Section(
            span.start,
            span.stop,
            labels[k],
            echoes[k],
            levels[k],
            names[k],
            _is_exact(passage, span, echoes[k]),
            kinds[k],
            sung[k] or (bool(tune) and not any(sung)),
        )
        for k, span in enumerate(spans)
    ]


def _stated_changes(song: Song, keys: Sequence[Key]) -> list[int]:
    """The ticks at which the key or the feel changes, or a score's repeat begins or ends."""
    ticks = [key.onset for before, key in pairwise(keys) if key[1:] != before[1:]]
    names = ["straight", *(feel.name for feel in song.feels)]
    ticks += [feel.onset for before, feel in zip(names, song.feels) if feel.name != before]
    for repeat in song.repeats:
        ticks += [repeat.first, repeat.onset]
        if repeat.end - repeat.onset == repeat.onset - repeat.first:  # no second ending follows
            ticks.append(repeat.end)
    return ticks


def _echo(song: Song, passage: Passage, likeness: Likeness, span: range, starts: Sequence[int]) -> int | None:
    start, end = passage.edges[span.start], passage.edges[span.stop]
    for repeat in song.repeats:
        if repeat.onset <= start and start + end <= 2 * repeat.end:
            echo = passage.bar_at(start - repeat.onset + repeat.first)
            if echo + len(span) <= span.start:
                return echo
    lags = np.arange(len(span), min(span.start + 1, MEMORY))
    fits = likeness.at_pitch[span.start : span.stop, lags].mean(0)
    if not len(fits) or fits.max() < SAME:
        return None
    merits = np.where(fits >= SAME, fits + ALIGNED * np.isin(span.start - lags, starts), 0)
    return span.start - int(lags[merits >= merits.max() - 0.02][-1])


def _is_exact(passage: Passage, span: range, echo: int | None) -> bool:
    return echo is not None and all(
        [event[:2] for event in layer.bars[b]] == [event[:2] for event in layer.bars[echo + k]]
        for layer in passage.layers
        for k, b in enumerate(span)
    )


def _labels(
    likeness: Likeness, spans: Sequence[range], echoes: Sequence[int | None], sung: Sequence[bool]
) -> list[int]:
    """A section takes the label of the one that it is most akin to: from that one's start, or where its echo lies."""
    labels: list[int] = []
    owners = [k for k, span in enumerate(spans) for _ in span]
    for k, (span, echo) in enumerate(zip(spans, echoes)):
        fits = {
            j: likeness.kinship(span[: len(spans[j])], spans[j].start)
            for j in range(owners[max(0, span.start - MEMORY)], k)
            if sung[j] == sung[k] and 2 * len(spans[j]) >= len(span)
        }
        if echo is not None and sung[model := owners[echo + len(span) // 2]] == sung[k]:
            fits[model] = max(fits.get(model, 0), likeness.kinship(span, echo))
        closest = max(fits, key=fits.__getitem__, default=None)
        labels.append(labels[closest] if closest is not None and fits[closest] >= AKIN else max(labels, default=-1) + 1)
    return labels


def _fullness(passage: Passage, counts: np.ndarray, loudness: np.ndarray, spans: Sequence[range]) -> list[float]:
    quarters = np.diff(passage.edges) / QUARTER
    weight = 0.5 * np.log1p(counts.sum(1) / quarters) + 0.5 * np.log1p((counts > 0).sum(1)) + loudness / 40
    return [float(np.median(weight[span])) for span in spans]


def _levels(sections: Sequence[Traits]) -> list[int]:
    """A return that is about as full as before keeps its level."""
    fullness = [each.fullness for each in sections]
    peak = np.percentile(np.repeat(fullness, [each.bars for each in sections]), 85)
    if peak - min(fullness) <= 0.12:
        return [1] * len(sections)
    levels: list[int] = []
    models: dict[int, list[tuple[float, int]]] = {}
    for each in sections:
        heard = models.setdefault(each.label, [])
        level = next((level for full, level in heard if abs(full - each.fullness) < 0.15), None)
        if level is None:
            level = 2 if each.fullness > peak - 0.09 else 1 if each.fullness > peak - 0.5 else 0
            heard.append((each.fullness, level))
        levels.append(level)
    return levels


def _refrains(song: Song, passage: Passage, spans: Sequence[range]) -> list[float | None]:
    """For each section that has words, the share of them that another section has too."""
    owners = [k for k, span in enumerate(spans) for _ in span]
    syllables = ["".join(filter(str.isalpha, lyric.text.casefold())) for lyric in song.lyrics]
    phrases: list[set[tuple[str, ...]]] = [set() for _ in spans]
    for k, lyric in enumerate(song.lyrics[1 : 2 - PHRASE]):
        phrases[owners[passage.bar_at(lyric.onset)]].add(tuple(syllables[k : k + PHRASE]))
    heard = Counter(phrase for each in phrases for phrase in each)
    return [sum(heard[phrase] > 1 for phrase in each) / len(each) if each else None for each in phrases]
