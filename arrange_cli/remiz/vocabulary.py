"""The tokens and their ids. A checkpoint depends on this order, so new words go at the end."""

from __future__ import annotations

import math

from arrange_cli.music.metre import Metre

_FAMILIES = {"o": 128, "p": 256, "d": 128, "i": 129, "v": 8, "t": 16, "lo": 32, "hi": 32}
_FAMILIES |= {"poly": 6, "dens": 6, "keep": 5, "fill": 2, "bar": 5}
WORDS = [
    *("[PAD]", "[BOS]", "[BAND]", "[PIANO]", "[DRUMS]", "[CONTENT]", "[GIVEN]", "[INST]", "[SEP]", "b-1"),
    *("role-melody", "role-inner", "role-bass"),
    *(f"s-{beats}/4" for beats in range(1, 9)),
    *(f"s-{beats}/8" for beats in range(1, 17)),
    *(f"{family}-{value}" for family, size in _FAMILIES.items() for value in range(size)),
    "role-double",
]
ID = {word: index for index, word in enumerate(WORDS)}

PAD, BOS, BAND, PIANO, DRUM_TASK, CONTENT, GIVEN, INST, SEP, BAR_END = range(10)
# The first id of each family: ONSET + 12 is o-12.
ONSET, PITCH, DURATION, PROGRAM, VELOCITY, TEMPO, LOW, HIGH, POLY, DENS, KEEP, FILL, BAR = (
    ID[f"{family}-0"] for family in _FAMILIES
)
DRUM_KEY = PITCH + 128


def metre_token(metre: Metre) -> int:
    if metre.denominator == 4:
        return ID[f"s-{metre.numerator}/4"]
    return ID[f"s-{max(1, math.ceil(metre.length / 6))}/8"]


def tempo_token(bpm: float) -> int:
    return TEMPO + min(15, max(0, round(4 * math.log2(max(bpm, 1) / 30))))


def token_metre(token: int) -> Metre:
    return Metre(*map(int, WORDS[token].removeprefix("s-").split("/")))


def token_tempo(token: int) -> float:
    return 30 * 2 ** ((token - TEMPO) / 4)
