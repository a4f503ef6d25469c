"""The tasks that arranging relies on: parts written under a given tune, as their requests describe them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from arrange_cli.analysis.melody.tune import skyline, with_interludes
from arrange_cli.music.passage import Layer, line, merge
from arrange_cli.remiz import vocabulary as v
from arrange_cli.training.examples.controls import LINE, controlled
from arrange_cli.training.examples.excerpt import Dice, Excerpt, Segment, is_keyboard_or_guitar
from arrange_cli.training.examples.players import for_a_soloist, some_players
from arrange_cli.training.examples.reduction import Reduction, for_two_hands
from arrange_cli.training.examples.voicing import legato, placed

SCORED = ("quartets", "orchestra", "classical")  # sources whose parts were written for single players
GUITARS, HARP = (24, 25), 46


def ensemble(excerpt: Excerpt) -> Iterator[Segment]:
    """The song's own parts, from all of its notes or from a sketch: some parts, one part, the chords, or nothing."""
    song, dice = _taken_apart(excerpt), excerpt.dice
    lead, rest = song.tune, song.accompaniment
    if not rest:
        return
    if dice.chance(0.1):  # a part or two added to a finished band
        layers = dice.sample(rest, min(len(rest), dice.choice((1, 1, 2))))
        given = ([lead] if lead else []) + [layer for layer in rest if layer not in layers][:8]
        yield from controlled(v.BAND, excerpt, [], given, layers)
        return
    lowest, *others = sorted(rest, key=lambda layer: layer.height)
    layers = rest if len(rest) < 5 or dice.chance(0.45) else [lowest, *dice.sample(others, dice.randint(2, 4))]
    if excerpt.record.source in SCORED and dice.chance(0.9 if lowest.program < 8 else 0.4):
        layers = [for_a_soloist(layer, dice) if layer.thickness < LINE else layer for layer in layers]
        lead = for_a_soloist(lead, dice) if lead else None
    elif dice.chance(0.25):
        keyboards = (0, 0, 0, 4, 16, 21, HARP)
        layers = [
            replace(p, program=dice.choice(keyboards)) if p.thickness > 1.6 and dice.chance(0.5) else p for p in layers
        ]
    if dice.chance(0.2):
        yield from _under_the_tune(excerpt, song.tune, lead, [song.lead_sheet()], layers, timed=1)
    else:
        yield from _under_the_tune(excerpt, song.tune, lead, _sketch(rest, lowest, dice), layers)


def _sketch(layers: list[Layer], lowest: Layer, dice: Dice) -> list[Layer]:
    if dice.chance(0.2) and (chordal := list(filter(is_keyboard_or_guitar, layers))):
        return [_busiest(chordal), *[lowest] * dice.chance(0.5)]
    share = dice.choice((1, 1, 1, 1, 0.8, 0.8, 0.6, 0.4, 0))
    return [
        layer.moved(dice.choice((-12, 12))) if dice.chance(0.12) else layer for layer in layers if dice.chance(share)
    ]


def chamber(excerpt: Excerpt) -> Iterator[Segment]:
    """A few single lines, at times over a keyboard, harp or guitar."""
    song, dice = _taken_apart(excerpt), excerpt.dice
    rest, players, lead = song.accompaniment, some_players(dice), None
    if not rest:
        return
    if song.tune:
        program, (low, high) = players.pop(0 if dice.chance(0.85) else dice.randrange(len(players) - 1))
        lead = placed(line(song.tune, 0), excerpt.passage, (low, high), low + (high - low) * dice.uniform(0.42, 0.6))
        lead = legato(replace(lead, program=program), excerpt.passage)
    players = [(program, (low, max(low + 19, high - dice.randint(0, 12)))) for program, (low, high) in players]
    if dice.chance(0.22):
        layers = song.lines(lead, players[-dice.randint(1, 2) :]) if dice.chance(0.5) else []
        layers.append(_chordal_part(song, lead))
    else:
        layers = song.lines(lead, players)
    if dice.chance(0.05):
        yield from _under_the_tune(excerpt, song.tune, lead, [song.lead_sheet()] * dice.chance(0.6), layers, timed=1)
    else:
        source = [layer for layer in rest if dice.chance(0.85)] if dice.chance(0.1) else rest
        yield from _under_the_tune(excerpt, song.tune, lead, source, layers)


def _chordal_part(song: Reduction, lead: Layer | None) -> Layer:
    """The song's own piano where that has a bass, or else chords voiced by rule."""
    dice, layer = song.dice, _busiest(song.accompaniment)
    program = dice.choice((0, 0, 0, 0, 0, 21, HARP, *GUITARS))
    if not (program == 0 and layer.program < 8 and layer.height < 62 and min(layer.pitches) < 48 and dice.chance(0.7)):
        layer = song.keyboard(lead, dice.choice((2, 3)), low=dice.randint(35, 45) if program in GUITARS else 33)
    return replace(for_two_hands(layer, None), program=program)


def solo_piano(excerpt: Excerpt) -> Iterator[Segment]:
    """An accompaniment, bass and all, that two hands can play under the tune."""
    song, dice, record = _taken_apart(excerpt), excerpt.dice, excerpt.record
    source, lead = song.accompaniment, replace(line(song.tune, 0), program=0) if song.tune else None
    if not source:
        return
    if record.solo:
        song.accompaniment = [merge(source, 0)]
    elif lead:
        lead = lead.moved(12 * round((dice.gauss(73, 2) - lead.height) / 12))
    own = max(song.accompaniment, key=lambda layer: _keyboard_merit(layer) * dice.uniform(0.6, 1))
    if _is_pianistic(own) and dice.chance(0.85 if record.solo or record.source in ("pop909", "lieder") else 0.6):
        piano, source = own, _piano_source(song, own, record.solo) if dice.chance(0.65) else source
    elif record.source in SCORED and not record.solo and dice.chance(0.4):
        piano = merge(source, 0)
    else:
        voices, plucked = dice.choice((0, 1, 1, 2, 2, 2, 2, 2, 3, 3)), is_keyboard_or_guitar(own) or own.program == HARP
        follows = plucked and voices > 1 and own.height < 69 and dice.chance(0.55)
        piano = song.keyboard(lead, voices, hands=True, model=own if follows else None)
    yield from controlled(v.PIANO, excerpt, source, [lead] if lead else [], [for_two_hands(piano, lead)], timed=0.9)


def _keyboard_merit(layer: Layer) -> float:
    kind = 4 if layer.program < 8 else 1.5 if layer.program in (*GUITARS, HARP) else 1
    return min(len(layer.pitches), 12 * len(layer.bars)) * layer.activity * kind * (max(layer.pitches) > 55)


def _is_pianistic(layer: Layer) -> bool:
    has_bass = sum(pitch < 50 for pitch in layer.pitches) >= len(layer.bars)
    return layer.program < 8 and layer.activity > 0.85 and has_bass and layer.height > 50


def _piano_source(song: Reduction, piano: Layer, solo: bool) -> list[Layer]:
    """Something other than a real piano part to write it from: its chords, the other parts, or a thicker texture."""
    dice, draw = song.dice, song.dice.uniform(0, 0.65)
    if draw < 0.35:
        return [song.lead_sheet()] * dice.chance(0.85)
    if solo:
        doublings = (line(piano, -1, high=55).moved(-12), line(piano, 0, low=55).moved(12), song.tune)
        return [piano, *(layer for layer in doublings if layer and dice.chance(0.5))]
    alone = draw < 0.45 and len(song.accompaniment) > 2
    return [layer for layer in song.accompaniment if not (alone and layer is piano)]


def _taken_apart(excerpt: Excerpt) -> Reduction:
    passage, record = excerpt.passage, excerpt.record
    tune: Layer | None
    if record.solo:
        right, *left = sorted(passage.layers, key=lambda layer: -layer.height)
        tune, under = skyline(right, passage.edges)
        rest = [layer for layer in (under, *left) if layer.pitches]
    else:
        tune = next((layer for layer in passage.layers if layer.melody), None)
        if not tune and record.source in ("classical", "orchestra"):
            tune = max(passage.layers, key=lambda layer: layer.height + 12 * layer.activity)
        rest = [layer for layer in passage.layers if layer is not tune]
        if rest and excerpt.dice.chance(0.75):
            program = tune.program if tune else excerpt.dice.choice((0, 40, 65, 73, 80))
            tune, rest = with_interludes(passage, tune, rest)
            tune = replace(tune, program=program) if tune else None
    return Reduction(passage, replace(tune, melody=True) if tune and tune.pitches else None, rest, excerpt.dice)


def _under_the_tune(
    excerpt: Excerpt,
    tune: Layer | None,
    lead: Layer | None,
    source: list[Layer],
    layers: list[Layer],
    timed: float = 0.8,
) -> Iterator[Segment]:
    """The lead is mostly given. At times the tune stays in the content, for the lead to pick out."""
    if tune and lead and excerpt.dice.chance(0.15):
        return controlled(v.BAND, excerpt, [tune, *source], [], [lead, *layers], timed)
    return controlled(v.BAND, excerpt, source, [lead] if lead else [], layers, timed)


def _busiest(layers: list[Layer]) -> Layer:
    return max(layers, key=lambda layer: len(layer.pitches))
