"""The unit of time, and the metre."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import NamedTuple

from arrange_cli.errors import ArrangeError

QUARTER = 12  # ticks
WHOLE, EIGHTH, SIXTEENTH = 4 * QUARTER, QUARTER // 2, QUARTER // 4


class Metre(NamedTuple):
    numerator: int
    denominator: int

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"

    @staticmethod
    def lasting(ticks: int, denominator: int = 4) -> Metre:
        """The metre of a bar of that length: over `denominator` if it can be, else over the next that fits."""
        unit = next(each for each in (denominator, 8, 16, WHOLE) if ticks * each % WHOLE == 0)
        return Metre(ticks * unit // WHOLE, unit)

    @property
    def span(self) -> Fraction:
        """The exact ticks of a bar: 19½ in 13/32."""
        return Fraction(WHOLE * self.numerator, self.denominator)

    @property
    def length(self) -> int:
        """The nearest whole ticks. A half rounds down."""
        return (WHOLE * self.numerator + (self.denominator - 1) // 2) // self.denominator or 1

    @property
    def fine(self) -> bool:
        """It counts 32nds or shorter notes, which fall between the ticks."""
        return self.denominator in (32, 64, 128)

    @property
    def compound(self) -> bool:
        return self.numerator % 3 == 0 and self.denominator in (8, 16)

    @property
    def beat(self) -> int:
        """The ticks that are felt as one: a dotted quarter in 6/8, else a quarter. In 7/8 the last beat is short."""
        return 3 * WHOLE // self.denominator if self.compound else QUARTER

    @property
    def pulse(self) -> int:
        """The ticks that can be tapped evenly through the bar: the beat, but an eighth in 7/8."""
        return self.beat if self.compound else max(SIXTEENTH, min(QUARTER, WHOLE // self.denominator))


COMMON_TIME = Metre(4, 4)


def parse_metre(text: str) -> Metre:
    found = re.fullmatch(r"\s*([1-9][0-9]?)\s*/\s*(1|2|4|8|16)\s*", text)
    if not found:
        raise ArrangeError(f"{text!r} is not a metre; write one like 3/4 or 6/8")
    return Metre(int(found[1]), int(found[2]))
