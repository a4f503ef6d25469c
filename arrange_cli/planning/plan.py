"""The plan: who does what in each section, as plain data in a musician's words. docs/plans.md explains each field."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from arrange_cli.errors import ArrangeError, bare, did_you_mean
from arrange_cli.planning.options import Options
from arrange_cli.styles import textures

Role = Literal["melody", "harmony", "bass", "melody and bass", "drums", "rest"]
Register = Literal["low", "middle", "high"]
FULLNESS = ("thin", "medium", "full")  # by level
HALF_TIME = "half-time"


@dataclass(frozen=True)
class Assignment:
    """One player's job for one section."""

    role: Role
    texture: str = ""  # a name from styles/textures.toml; with none, a player with the melody plays nothing else
    register: Register = "middle"
    seed: int = 0

    @property
    def has_melody(self) -> bool:
        return self.role in ("melody", "melody and bass")

    @property
    def follows_a_voice(self) -> bool:
        return bool(self.texture) and textures()[self.texture].rhythm == "voice"

    @property
    def has_bass(self) -> bool:
        return self.role in ("bass", "melody and bass")


@dataclass
class SectionPlan:
    name: str
    bars: str  # such as "5-12", numbered as in the score
    key: str = ""  # this and the next four are as heard, if left empty
    feel: str = ""
    dynamic: str = ""
    fullness: str = ""
    chords: str = ""  # such as "D | A/C# | Bm G"
    repeats: str = ""  # the section whose accompaniment this one takes up again
    upbeat: str = ""  # who plays the melody's upbeat to the next section
    players: dict[str, Assignment] = field(default_factory=dict)  # anyone who is not named rests


@dataclass
class Plan:
    song: str  # its title
    players: list[str]  # in score order, such as "violin-1"
    sections: list[SectionPlan]
    options: Options = field(default_factory=Options)
    seed: int | None = None

    def section(self, name: str) -> SectionPlan:
        for section in self.sections:
            if bare(section.name) == bare(str(name)):
                return section
        raise ArrangeError(
            f"there is no section {name!r}; {did_you_mean(str(name), [each.name for each in self.sections])}"
        )

    def to_toml(self) -> str:
        from arrange_cli.planning.plan_file import plan_text

        return plan_text(self)
