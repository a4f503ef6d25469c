"""The instrument table, and finding instruments by what people call them."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from arrange_cli.errors import ArrangeError, bare, did_you_mean

DRUMS = 128
BASSES = range(32, 40)  # the programs of bass guitars and synth basses
MOST_PLAYERS = 24
_LISTED = "`arrange instruments` lists them"

Span = tuple[int, int]  # the lowest and highest pitch


@dataclass(frozen=True)
class Instrument:
    """One row of instruments.toml, which explains the fields."""

    name: str
    program: int
    family: str  # wind, brass, voice, bowed, guitar, bass, keyboard, mallet, synth, section or drums
    short: str
    range: Span
    comfort: Span
    lead: float
    order: int  # its place in a score
    clef: str = "treble"  # or treble-8vb, alto, bass, grand, percussion
    written: int = 0
    strings: tuple[int, ...] = ()
    programs: tuple[int, ...] = ()
    aliases: tuple[str, ...] = ()
    secondary: bool = False

    @property
    def breathes(self) -> bool:
        return self.family in ("wind", "brass", "voice")

    @property
    def chordal(self) -> bool:
        """It accompanies with chords, where the others play a line."""
        return self.family in ("keyboard", "guitar", "section")

    @property
    def sustains(self) -> bool:
        """Its chords do not die away: an organ, an accordion, a section."""
        return self.family == "section" or 16 <= self.program < 24

    @property
    def centre(self) -> float:
        return sum(self.comfort) / 2


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def all_instruments() -> tuple[Instrument, ...]:
    found = []
    for order, (name, row) in enumerate(_table()["instruments"].items()):
        fields: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in row.items()}
        found.append(Instrument(name=name, order=order, **fields))
    return tuple(found)


def ensembles() -> dict[str, str]:
    return dict(_table()["ensembles"])


@cache
def for_program(program: int) -> Instrument | None:
    """The instrument behind a General MIDI program; None for the unpitched sounds, 112 to 127."""
    for instrument in all_instruments():
        if instrument.program == program and not instrument.secondary:
            return instrument
    for instrument in all_instruments():
        if program in instrument.programs:
            name = _general_midi_names()[program].lower()
            return replace(instrument, name=name, program=program, programs=(), aliases=())
    return None


def sounded_by(program: int) -> Instrument:
    """As `for_program`, with one row for all the unpitched sounds."""
    return for_program(program) or replace(find_instrument("synth lead"), name="effects", short="FX", program=program)


def _general_midi_names() -> list[str]:
    from pretty_midi.constants import INSTRUMENT_MAP

    return list(INSTRUMENT_MAP)


def find_instrument(wanted: str | int) -> Instrument:
    """By everyday name, General MIDI name or program number, in any case and spacing."""
    name = str(wanted).strip()
    everyday = {each: instrument for instrument in all_instruments() for each in (instrument.name, *instrument.aliases)}
    for each, instrument in everyday.items():
        if bare(each) == bare(name):
            return instrument
    official = _general_midi_names()
    programs = {bare(each): program for program, each in enumerate(official)}
    program = int(name) if name.isdecimal() else programs.get(bare(name))
    if program is None:
        raise ArrangeError(f"unknown instrument {name!r}; {did_you_mean(name, [*official[:112], *everyday], _LISTED)}")
    if program > DRUMS:
        raise ArrangeError(f"there is no program {program}; General MIDI programs run from 0 to 127")
    if found := for_program(program):
        return found
    raise ArrangeError(f"{official[program]} (program {program}) is an unpitched sound, which cannot play a part")


def find_instruments(wanted: str | Iterable[str | int]) -> list[Instrument]:
    """A list of names, or one string of them between commas. Among singers, `bass` is the voice."""
    names = [name for name in map(str, wanted.split(",") if isinstance(wanted, str) else wanted) if name.strip()]
    if not 0 < len(names) <= MOST_PLAYERS:
        raise ArrangeError(f"name from 1 to {MOST_PLAYERS} instruments, such as violin,cello,flute")
    found = [find_instrument(name) for name in names]
    if sum(instrument.program == DRUMS for instrument in found) > 1:
        raise ArrangeError("an arrangement has at most one drum kit")
    if any(instrument.name in ("alto", "tenor") for instrument in found):
        return [find_instrument("bass voice") if bare(n) == "bass" else each for n, each in zip(names, found)]
    return found


def find_ensemble(name: str) -> list[Instrument]:
    for known, players in ensembles().items():
        if bare(known) == bare(name):
            return find_instruments(players)
    raise ArrangeError(f"unknown ensemble {name!r}; {did_you_mean(name, ensembles(), _LISTED)}")
