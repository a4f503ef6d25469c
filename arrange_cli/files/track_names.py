"""What a track's name says about its instrument, for files that give no program."""

from __future__ import annotations

import re
from functools import cache

from arrange_cli.music.instruments import DRUMS, all_instruments

_KIT = re.compile(
    r"(?<![a-z])(?<!steel )(drum(s|set|kit)?|kit|kick|snare|hi.?hats?|hats|toms|cymbals?|perc|percussion|"
    r"batterie|bateria|batteria|schlagzeug)(?![a-z])"
)


def names_a_kit(name: str) -> bool:
    return bool(_KIT.search(name.casefold()))


@cache
def _programs() -> dict[str, int]:
    known = {name: each.program for each in all_instruments() for name in (each.name, *each.aliases)}
    known |= {"gtr": known["guitar"], "synth bass": 38, "bassline": known["bass"], "bass clarinet": known["clarinet"]}
    return {name: program for name, program in known.items() if program != DRUMS}


def program_for_name(name: str) -> int | None:
    """The program of the instrument with the longest name that `name` holds as whole words."""
    words = f" {' '.join(re.findall('[a-z]+', name.casefold()))} "
    held = [known for known in _programs() if f" {known} " in words or f" {known}s " in words]
    return _programs()[max(held, key=len)] if held else None
