"""Four bars of drums from the pitched notes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.metre import COMMON_TIME
from arrange_cli.music.passage import Event, Layer, Passage, attacks
from arrange_cli.music.playing import TOMS, one_drummer
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.content import DRUM_NOTES_A_QUARTER, thin
from arrange_cli.remiz.encoder import encode_bar
from arrange_cli.remiz.prompts import drum_density_level, drum_prompt
from arrange_cli.training.examples.excerpt import Excerpt, Segment, is_keyboard_or_guitar, notes_in

BARS = 4
_FILL_DRUMS = TOMS | {38, 40}
# What a drummer gives up last: the kick, snares and toms, then crashes. The closed hi-hat and the clap go first.
_PRECEDENCE = {36: 0, **dict.fromkeys(_FILL_DRUMS | {37}, 1), 49: 2, 57: 2, 39: 4, 42: 4, 44: 5}


def drums(excerpt: Excerpt) -> Iterator[Segment]:
    passage, dice, varied = excerpt.passage, excerpt.dice, excerpt.method.varied
    if not passage.drums:
        return
    alone, source = varied and dice.chance(0.7), passage.layers
    kit = for_one_drummer(passage.drums) if alone else passage.drums
    if varied and dice.chance(0.12):
        source = [layer for layer in source if layer.melody or is_keyboard_or_guitar(layer)]
    elif varied and dice.chance(0.25):
        source = [layer for layer in source if layer.melody or dice.chance(0.5)]
    # A segment that is not shown its next bar is read as the song's last.
    for first in range(0, len(kit.bars) - (0 if excerpt.ends_song else BARS), BARS):
        if varied or drummed_throughout(passage, first):
            yield drum_segment(passage, first, source or passage.layers, kit, alone)


def drummed_throughout(passage: Passage, first: int) -> bool:
    """The paper's filter: four bars of 4/4, with drums in each."""
    bars = slice(first, first + BARS)
    return passage.drums is not None and passage.metres[bars] == [COMMON_TIME] * BARS and all(passage.drums.bars[bars])


def drum_segment(passage: Passage, first: int, source: list[Layer], kit: Layer, alone: bool) -> Segment:
    """Each bar of the target opens with how busy it is, and whether it has a fill.

    For a drummer `alone`, as in arranging, the content is thinned. The paper's is whole.
    """
    shown = range(len(passage.metres))[first : first + BARS + 1]
    metres, contents = [passage.metres[b] for b in shown], [notes_in(source, b) for b in shown]
    if alone:
        contents = [thin(content, metre, DRUM_NOTES_A_QUARTER) for content, metre in zip(contents, metres)]
    target: list[int] = []
    for k, b in enumerate(shown[:BARS]):
        level = drum_density_level(len(kit.bars[b]), metres[k].length)
        target += (v.BAR + k, v.DENS + level, v.FILL + has_fill(kit, b), *encode_bar([(DRUMS, kit.bars[b])]))
    return Segment(drum_prompt(metres, passage.bpm, contents, one_drummer=alone), target)


def has_fill(kit: Layer, b: int) -> bool:
    """Two snare or tom hits that neither of the two bars on each side has."""
    usual = {hit[:2] for bar in kit.bars[max(0, b - 2) : b] + kit.bars[b + 1 : b + 3] for hit in bar}
    return sum(hit[1] in _FILL_DRUMS and hit[:2] not in usual for hit in kit.bars[b]) >= 2


def for_one_drummer(kit: Layer) -> Layer:
    return replace(kit, bars=[[hit for hits in attacks(bar) for hit in _playable(tuple(hits))] for bar in kit.bars])


@lru_cache(maxsize=4096)
def _playable(hits: tuple[Event, ...]) -> list[Event]:
    keys: list[int] = []
    for _, key, _ in sorted(hits, key=lambda hit: (_PRECEDENCE.get(hit[1], 3), -hit[2])):
        if one_drummer([*keys, key]):
            keys.append(key)
    return [hit for hit in hits if hit[1] in keys]
