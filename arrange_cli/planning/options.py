"""What a user can ask of an arrangement."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from typing import Literal, NamedTuple

from arrange_cli.errors import ArrangeError
from arrange_cli.music.playing import one_hand

Difficulty = Literal["easy", "medium", "hard"]
MOST_TRANSPOSITION = 24


class Skill(NamedTuple):
    """What a difficulty allows in the accompaniment. The tune is never simplified."""

    line_gap: float  # the least seconds between two attacks of an inner line
    quick_gap: float  # the same for a bass line, and for a keyboard unless `pace` slows it
    reach: int  # semitones under one hand
    leap: int  # semitones that a hand moves within a second
    fingers: int  # notes under one hand
    chord: int  # notes an attack on a keyboard or guitar
    tones: int  # pitch classes that such a chord should have, with the tune and the bass
    double_stops: bool
    pace: int  # added to the density that is asked for

    def fits(self, pitches: Collection[int]) -> bool:
        """Whether one hand can hold them."""
        return one_hand(pitches, self.reach, self.fingers)


SKILLS = {
    "easy": Skill(0.4, 0.3, 9, 14, 2, 2, 2, False, -1),
    "medium": Skill(0.17, 0.115, 12, 24, 4, 4, 3, False, 0),
    "hard": Skill(0.1, 0.08, 14, 24, 5, 5, 4, True, 1),
}


@dataclass(frozen=True)
class Options:
    """The options that hold for a whole arrangement, and that its plan records. Tracks are given by index."""

    difficulty: Difficulty = "medium"
    creativity: float = 0.3
    intensity: float = 0.5
    as_ordered: bool = False
    transpose: int = 0
    keep: tuple[int, ...] = ()
    melody: int | None = None
    pickup: float | None = None
    metre: str | None = None

    def __post_init__(self) -> None:
        if not all(isinstance(value, Real) for value in (self.creativity, self.intensity, self.transpose)):
            raise ArrangeError("creativity, intensity and transpose are numbers")
        if self.difficulty not in SKILLS:
            raise ArrangeError(f"difficulty is easy, medium or hard, not {self.difficulty!r}")
        for name, value in (("creativity", self.creativity), ("intensity", self.intensity)):
            if not 0 <= value <= 1:
                raise ArrangeError(f"{name} runs from 0 to 1, not {value}")
        if abs(self.transpose) > MOST_TRANSPOSITION:
            raise ArrangeError(f"transpose by at most {MOST_TRANSPOSITION} semitones, not {self.transpose}")

    @property
    def skill(self) -> Skill:
        return SKILLS[self.difficulty]
