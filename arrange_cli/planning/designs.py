"""Checking a plan against its song, and turning its words into what the generator needs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar, get_args

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.analysis.upbeats import Phrasing
from arrange_cli.errors import ArrangeError, at, bare, did_you_mean
from arrange_cli.music.chord_parsing import parse_key
from arrange_cli.music.dynamics import DYNAMICS, nearest_dynamic
from arrange_cli.music.song import FeelName, Key
from arrange_cli.planning.bar_numbers import BarNumbers
from arrange_cli.planning.chart import Chart, ChordEdit
from arrange_cli.planning.plan import FULLNESS, HALF_TIME, Assignment, Plan, Register, Role, SectionPlan
from arrange_cli.planning.players import Player, find_players
from arrange_cli.styles import textures

Word = TypeVar("Word", bound=str)


@dataclass(frozen=True)
class Design:
    """All that a section's notes depend on, besides the song. Two equal designs are written once."""

    bars: range  # the passage's
    key: Key
    heard_feel: FeelName
    half_time: bool
    level: int  # 0 thin, 1 medium, 2 full
    assignments: tuple[tuple[Player, Assignment], ...]  # in score order, without those who rest
    upbeat: Player | None  # who takes the tune at its upbeat to the next section; None if it stays where it is
    chord_edits: tuple[ChordEdit, ...] = ()
    repeats: range | None = None
    fuller_by: int = 0  # levels by which the song itself is fuller here than in those bars
    # These are applied to the notes once they are written.
    feel: FeelName = field(default="straight", compare=False)
    louder: int = field(default=0, compare=False)  # than the song is, as a velocity
    name: str = field(default="", compare=False)

    @property
    def ticks_moved(self) -> bool:
        """Whether the plan swings what was heard as straight, or the other way round."""
        return len({"swung eighths" if feel == "compound" else feel for feel in (self.feel, self.heard_feel)}) > 1

    @property
    def model(self) -> Design | None:
        """What a return takes its accompaniment from: the earlier bars, written as this section is planned.

        That is the earlier section itself until either is edited, and so an edit to one never reaches the other.
        """
        if not self.repeats:
            return None
        level = min(max(self.level - self.fuller_by, 0), len(FULLNESS) - 1)
        return replace(self, bars=self.repeats, level=level, chord_edits=(), repeats=None, fuller_by=0)


def _one_of(what: str, typed: str, known: Collection[Word]) -> Word:
    for word in known:
        if bare(word) == bare(typed):
            return word
    raise ArrangeError(f"there is no {what} {typed!r}; {did_you_mean(typed, known)}")


def designs_of(plan: Plan, analysis: Analysis, players: Sequence[Player]) -> list[Design]:
    reader = _Reader(plan, analysis, players)
    designs = []
    for section in plan.sections:
        with at(f"section {section.name!r}"):
            designs.append(reader.design(section))
    _check_song(plan, analysis, designs)
    if not any(design.assignments or design.upbeat for design in designs):
        raise ArrangeError("nobody plays in any section")
    return designs


def _check_song(plan: Plan, analysis: Analysis, designs: list[Design]) -> None:
    """A plan whose chords are mostly not the song's is for another song or key, unless it is a new harmony."""
    edited = sum(edit.end - edit.start for design in designs for edit in design.chord_edits)
    if 2 * edited > analysis.passage.edges[-1] and plan.song != analysis.song.title:
        raise ArrangeError(f"it is for {plan.song!r}, and most of its chords are not those of {analysis.song.title!r}")
    for design in designs:
        heard = analysis.key_at(analysis.passage.edges[design.bars.start])
        if (design.key.fifths - heard.fifths) % 12 == 0 or not design.chord_edits:
            return
    raise ArrangeError("its keys and chords are in another key than the song; make a new plan with --transpose")


class _Reader:
    def __init__(self, plan: Plan, analysis: Analysis, players: Sequence[Player]) -> None:
        self.plan, self.analysis, self.players = plan, analysis, players
        self.chart, self.phrasing = Chart(analysis.song, analysis.chords), Phrasing(analysis)
        self.bars = self._bars(BarNumbers(analysis.song, analysis.passage))

    def _bars(self, numbers: BarNumbers) -> dict[str, range]:
        """By section. The sections follow each other from the first bar to the last."""
        found: dict[str, range] = {}
        reached = 0
        for section in self.plan.sections:
            with at(f"section {section.name!r}"):
                if not bare(section.name) or bare(section.name) in map(bare, found):
                    raise ArrangeError("each section needs a name of its own")
                found[section.name] = bars = numbers.parse(section.bars)
                if bars.start != reached:
                    raise ArrangeError(f"its bars are {section.bars}, and the next is bar {numbers.number(reached)}")
            reached = bars.stop
        if reached < len(self.analysis.passage.metres):
            raise ArrangeError(f"no section has bars {numbers.text(range(reached, len(self.analysis.passage.metres)))}")
        return found

    def design(self, section: SectionPlan) -> Design:
        analysis, bars = self.analysis, self.bars[section.name]
        start, end = analysis.passage.edges[bars.start], analysis.passage.edges[bars.stop]
        heard = analysis.section_around(bars)
        heard_feel = analysis.feels[analysis.section_at(heard.first)]
        key = parse_key(section.key) if section.key else analysis.key_at(start)
        feel, half_time = self._feel(section.feel, heard_feel)
        usual = nearest_dynamic(analysis.levels[bars.start : bars.stop].mean())
        fullness = section.fullness or FULLNESS[heard.level]
        assignments, repeats = self._assignments(section), self._repeats(section)
        design = Design(
            bars=bars,
            key=key,
            heard_feel=heard_feel,
            half_time=half_time,
            level=FULLNESS.index(_one_of("fullness", fullness, FULLNESS)),
            assignments=assignments,
            upbeat=self._upbeat(section, [player for player, job in assignments if job.has_melody]),
            chord_edits=self.chart.edits(section.chords, start, end, key) if section.chords else (),
            repeats=repeats,
            fuller_by=heard.level - analysis.section_around(repeats or bars).level,
            feel=feel,
            louder=DYNAMICS[_one_of("dynamic", section.dynamic or usual, DYNAMICS)] - DYNAMICS[usual],
            name=section.name,
        )
        if design.ticks_moved and analysis.passage.metres[bars.stop - 1].compound:
            raise ArrangeError(f"its metre is compound, so its feel cannot be {feel}")
        if design.ticks_moved and self.plan.options.keep:
            raise ArrangeError(f"the tracks that are kept are {design.heard_feel}, so its feel cannot be {feel}")
        return design

    def _feel(self, text: str, heard: FeelName) -> tuple[FeelName, bool]:
        names: tuple[FeelName, ...] = get_args(FeelName)
        words = [_one_of("feel", word.strip(), (*names, HALF_TIME)) for word in text.split(",") if word.strip()]
        feels = [name for name in names if name in words]
        if len(feels) > 1:
            raise ArrangeError(f"its feel cannot be both {feels[0]} and {feels[1]}")
        return feels[0] if feels else heard, HALF_TIME in words

    def _player(self, label: str) -> Player:
        found = find_players(self.players, label)
        if len(found) > 1:
            raise ArrangeError(f"{label!r} could be {' or '.join(player.label for player in found)}")
        return found[0]

    def _assignments(self, section: SectionPlan) -> tuple[tuple[Player, Assignment], ...]:
        assigned = {}
        for label, assignment in section.players.items():
            if (player := self._player(label)) in assigned:
                raise ArrangeError(f"{player.label} is there twice")
            with at(label):
                assigned[player] = self._checked(player, assignment)
        return tuple(
            (each, assigned[each]) for each in self.players if each in assigned and assigned[each].role != "rest"
        )

    def _checked(self, player: Player, assignment: Assignment) -> Assignment:
        role: Role = _one_of("role", assignment.role, get_args(Role))
        if role == "rest":
            return Assignment(role)
        if player.drums != (role == "drums"):
            raise ArrangeError("drums have the role 'drums' or 'rest'" if player.drums else "only a kit plays 'drums'")
        if role == "melody and bass" and not player.keyboard:
            raise ArrangeError("only a keyboard plays both the melody and the bass")
        if "melody" in role and not self.analysis.tune:
            raise ArrangeError("the song has no melody; set `melody` to its track's number")
        if assignment.seed < 0:
            raise ArrangeError("a seed is a whole number, 0 or more")
        suited = [name for name, texture in textures().items() if texture.for_drums == player.drums]
        usual = "" if role == "melody" else suited[0]
        texture = _one_of("texture", assignment.texture, suited) if assignment.texture else usual
        if texture and textures()[texture].rhythm == "voice":
            if player.keyboard:
                raise ArrangeError("a keyboard cannot take one voice alone")
            if len(self.analysis.voices) < (3 if role == "harmony" else 2):
                raise ArrangeError(f"the song has no voice of its own for the {role}; choose another texture")
        return Assignment(role, texture, _one_of("register", assignment.register, get_args(Register)), assignment.seed)

    def _upbeat(self, section: SectionPlan, leads: list[Player]) -> Player | None:
        if not section.upbeat:
            return None
        with at("upbeat"):
            if (player := self._player(section.upbeat)).drums:
                raise ArrangeError("drums play no melody")
        stop = self.bars[section.name].stop
        return player if leads != [player] and self.phrasing.upbeat(stop) < self.analysis.passage.edges[stop] else None

    def _repeats(self, section: SectionPlan) -> range | None:
        if not section.repeats:
            return None
        others = [name for name in self.bars if name != section.name]
        with at("repeats"):
            return self.bars[_one_of("other section", section.repeats, others)]
