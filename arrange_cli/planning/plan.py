"""What the planner hands to the segment loop."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.generation.scene import Scene
from arrange_cli.music.instruments import Span
from arrange_cli.music.metre import Metre
from arrange_cli.music.passage import Event, GridNote
from arrange_cli.planning.casting import Cast, Player
from arrange_cli.planning.options import Options
from arrange_cli.remiz.encoder import TrackBar


class Seat(NamedTuple):
    """One player's job in one bar."""

    player: Player
    role: str  # inner or bass
    aim: float  # the pitch to stay near
    span: Span  # the range asked for; the player's own is the one enforced
    chord: int  # the most notes an attack
    dens: int
    gap: int  # the fewest ticks between attacks
    pulse: int  # when figuring held chords, ticks from one attack to the next; else 0
    style: Literal["free", "pad", "words"]  # it follows the source, holds whole chords, or sings with the tune
    under: bool  # it must stay under the tune
    sings: bool  # a keyboard whose right hand also has the tune
    at_seam: bool = False  # the bar next to it is written apart, and both keep close to the same aim
    runs: bool = False  # it has the source's broken chords, which other lines hold

    @property
    def pad(self) -> bool:
        return self.style == "pad"

    @property
    def bass_line(self) -> bool:
        """It plays the bass and nothing else."""
        return self.role == "bass" and not self.player.instrument.chordal


class BarPlan(NamedTuple):
    start: int
    metre: Metre
    content: list[Event]
    given: list[TrackBar]
    keep: int
    seats: list[Seat]  # from the top down; none where all rest
    fixed: list[Event]  # all that is decided and sounds in the bar but the tune, onsets from the bar line


@dataclass
class Plan:
    analysis: Analysis
    options: Options
    cast: Cast
    scene: Scene
    bars: list[BarPlan]
    tunes: dict[Player, list[GridNote]]  # the tune, as each of its players has it
    doubled_bass: dict[Player, list[GridNote]]
