"""The players that examples are written for. Their ranges come from the instrument table."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from arrange_cli.music.instruments import Instrument, find_instrument, find_instruments
from arrange_cli.music.passage import Layer, line
from arrange_cli.training.examples.excerpt import Dice
from arrange_cli.training.examples.reduction import Voice

# How often each is drawn.
SOLOISTS = {"violin": 6, "viola": 4, "cello": 6, "double bass": 1.5, "flute": 3, "oboe": 1, "clarinet": 1.5}
SOLOISTS |= {"bassoon": 1, "alto recorder": 0.3, "horn": 1, "trumpet": 1, "trombone": 1, "tuba": 0.7}
SOLOISTS |= {"soprano sax": 0.3, "alto sax": 0.7, "tenor sax": 0.7, "baritone sax": 0.5}
SOLOISTS |= {"soprano": 0.25, "alto": 0.25, "tenor": 0.25, "bass voice": 0.25}
ENSEMBLES = {
    "violin,violin,viola,cello": 5,
    "flute,violin,cello": 2,
    "soprano,alto,tenor,bass voice": 2,
    "violin,viola,cello": 1,
    "violin,violin,cello": 1,
    "violin,cello": 1,
    "violin,violin,viola,cello,double bass": 1,
    "cello,cello,cello,cello": 1,
    "flute,oboe,clarinet,horn,bassoon": 1,
    "flute,clarinet,bassoon": 1,
    "trumpet,trumpet,horn,trombone,tuba": 1,
    "soprano sax,alto sax,tenor sax,baritone sax": 1,
}


@cache
def _soloists() -> list[Instrument]:
    return [find_instrument(name) for name in SOLOISTS]


@cache
def _ensembles() -> list[list[Instrument]]:
    return [find_instruments(names) for names in ENSEMBLES]


def some_players(dice: Dice) -> list[Voice]:
    """Two or more, highest first. Their ranges move together, as they do when a song's key is normalized."""
    if dice.chance(0.55):
        (chosen,) = dice.choices(_ensembles(), list(ENSEMBLES.values()))
    else:
        chosen = dice.choices(_soloists(), list(SOLOISTS.values()), k=dice.choice((2, 3, 3, 3, 4, 4, 5, 6)))
    shift = dice.randint(-5, 6)
    chosen = sorted(chosen, key=lambda each: -each.centre)
    return [(each.program, (each.comfort[0] + shift, each.comfort[1] + shift)) for each in chosen]


def for_a_soloist(layer: Layer, dice: Dice) -> Layer:
    """The part's top line on an instrument that has its notes, an octave away if need be."""
    layer = line(layer, 0)
    low, high = min(layer.pitches), max(layer.pitches)
    odds = {
        (each.program, by, each.name): often * (1 if by else 3)
        for each, often in zip(_soloists(), SOLOISTS.values())
        for by in (0, 12, -12)
        if each.range[0] <= low + by and high + by <= each.range[1]
    }
    if not odds:
        return layer
    ((program, by, _),) = dice.choices(list(odds), list(odds.values()))
    return replace(layer.moved(by), program=program)
