"""The players of an arrangement, and their names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from arrange_cli.errors import ArrangeError, bare, did_you_mean
from arrange_cli.music.instruments import DRUMS, Instrument, Span, find_instrument, find_instruments
from arrange_cli.planning.options import Options

_OVER_COMFORT = {"easy": 0, "medium": 5, "hard": 128}  # semitones that a player may be asked to go above it
_KEYBOARD_TUNE, _HIGH_TUNE = 75, 78
_UP_A_VOICE, _UP_AN_INSTRUMENT = 0.5, 0.64  # where a tune lies best, as a share of the comfortable range
_CLEAR_OF_BOTTOM = 10
_ROOM_UNDER_TUNE, _ROOM_A_PLAYER, _HEADROOM = 8, 4, 7  # semitones


@dataclass(frozen=True)
class Player:
    name: str  # as the score and the MIDI file have it: Violin 1
    instrument: Instrument
    span: Span  # what may be written for this player
    lifted: float = 0  # the least pitch for a tune to lie at, for those typed after this player to fit under it

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def label(self) -> str:
        """The name in a plan: violin-1."""
        return "-".join(re.findall("[a-z0-9]+", self.name.lower()))

    @property
    def keyboard(self) -> bool:
        return self.instrument.family == "keyboard"

    @property
    def chordal(self) -> bool:
        return self.instrument.chordal

    @property
    def sings(self) -> bool:
        return self.instrument.family == "voice"

    @property
    def drums(self) -> bool:
        return self.instrument.program == DRUMS

    @property
    def tune_aim(self) -> float:
        """Where a tune lies best: high enough to sing out and to leave room beneath."""
        low, high = self.instrument.comfort
        within = low + (high - low) * (_UP_A_VOICE if self.sings else _UP_AN_INSTRUMENT)
        aim = _KEYBOARD_TUNE if self.keyboard else min(within, max(_HIGH_TUNE, low + _CLEAR_OF_BOTTOM))
        return max(self.lifted, aim)


def in_score_order(instruments: Sequence[Instrument]) -> list[Instrument]:
    """Among woodwinds alone, a horn sits above the bassoon."""
    among_winds = all(each.family == "wind" or each.name == "horn" for each in instruments)

    def place(instrument: Instrument) -> float:
        return find_instrument("bassoon").order - 0.5 if among_winds and instrument.name == "horn" else instrument.order

    return sorted(instruments, key=place)


def seat_players(instruments: Sequence[Instrument], options: Options) -> list[Player]:
    """A player for each instrument, in that order, numbered where an instrument is there twice."""
    counts, seen, names = Counter(instrument.name for instrument in instruments), Counter[str](), []
    for instrument in instruments:
        seen[instrument.name] += 1
        names.append(instrument.name.title() + (f" {seen[instrument.name]}" if counts[instrument.name] > 1 else ""))
    return _seated(names, instruments, options)


def players_named(labels: Sequence[str], options: Options) -> list[Player]:
    """The players whom a plan or an earlier arrangement names."""
    named = [_instrument_and_number(label, labels) for label in labels]
    instruments = find_instruments([instrument for instrument, _ in named])
    if len(instruments) < len(labels):
        raise ArrangeError("a player has no name")
    names = [f"{instrument.name.title()} {number}".strip() for instrument, (_, number) in zip(instruments, named)]
    if twice := [label for label, name in zip(labels, names) if names.count(name) > 1]:
        raise ArrangeError(f"two players are called {twice[0]!r}; number them, as violin-1 and violin-2")
    return _seated(names, instruments, options)


def _instrument_and_number(label: str, labels: Sequence[str]) -> tuple[str, str]:
    """Some General MIDI names end in a number too, as Electric Piano 2 does."""
    if not (numbered := re.fullmatch(r"(.*\w)[- ](\d{1,2})", label)):
        return label, ""
    readings = [(label, ""), (numbered[1], numbered[2])]
    if bare(f"{numbered[1]} 1") in map(bare, labels):
        readings.reverse()
    with suppress(ArrangeError):
        find_instrument(readings[0][0])
        return readings[0]
    return readings[1]


def _seated(names: Sequence[str], instruments: Sequence[Instrument], options: Options) -> list[Player]:
    players = []
    for name, instrument in zip(names, instruments):
        low = instrument.comfort[0] if options.difficulty == "easy" else instrument.range[0]
        high = min(instrument.range[1], instrument.comfort[1] + _OVER_COMFORT[options.difficulty])
        players.append(Player(name, instrument, (low, high)))
    if options.as_ordered:
        bottoms = [player.instrument.comfort[0] for player in players[1:] if not player.drums]
        room = max((low + _ROOM_UNDER_TUNE + _ROOM_A_PLAYER * k for k, low in enumerate(bottoms)), default=0)
        players[0] = replace(players[0], lifted=min(room, players[0].span[1] - _HEADROOM))
    return players


def find_players(players: Sequence[Player], wanted: str) -> list[Player]:
    """The player with that name, or else all who play that instrument."""
    if named := [player for player in players if bare(player.name) == bare(wanted)]:
        return named
    instruments = {f"{wanted.strip().casefold()} voice"}
    with suppress(ArrangeError):
        instruments.add(find_instrument(wanted).name)
    if playing := [player for player in players if player.instrument.name in instruments]:
        return playing
    # Whichever bass there is, when it is not the bass guitar.
    if bare(wanted) == "bass" and (basses := [player for player in players if player.name.endswith("Bass")]):
        return basses
    labels = [player.label for player in players]
    # A real instrument's name is no slip of the hand.
    hint = f"the players are {', '.join(labels)}" if len(instruments) > 1 else did_you_mean(wanted, labels)
    raise ArrangeError(f"there is no player {wanted!r}; {hint}")
