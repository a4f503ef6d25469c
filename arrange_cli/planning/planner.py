"""Making a plan from what was heard in a song."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable
from statistics import fmean

from arrange_cli.analysis.accompaniment import is_broken_chords, is_held_chords
from arrange_cli.analysis.analyze import Analysis
from arrange_cli.analysis.form import Section
from arrange_cli.analysis.upbeats import Phrasing
from arrange_cli.errors import ArrangeError
from arrange_cli.music.dynamics import nearest_dynamic
from arrange_cli.music.keys import key_name
from arrange_cli.planning.bar_numbers import BarNumbers
from arrange_cli.planning.casting import Cast, cast_players, inner_voice, is_kept
from arrange_cli.planning.chart import Chart
from arrange_cli.planning.options import Options
from arrange_cli.planning.plan import FULLNESS, Assignment, Plan, Role, SectionPlan
from arrange_cli.planning.players import Player, find_players

_SHORTEST_LOAN, _MOST_LENT = 4, 0.25  # of the tune to a second player: in bars, and as a share of the song
_TRANSCRIBING, _IN_RANGE = 0.5, 0.9  # the most creativity that follows real lines, and the share that must be playable
_OPENING = 1 / 3  # the share of a song in which a thin section saves a player for later
_DRUMS_WAIT, _KEEN_DRUMMER = 0.25, 0.8  # the longest opening that drums sit out, and the intensity that will not
_SMALL_GROUP = 3  # with fewer inner lines than this, the lead helps out when the tune rests
_FLOWING_EIGHTH, _FLOWING_QUARTER = 0.2, 0.5  # the least seconds for an arpeggio: in simple time, and in compound


def make_plan(analysis: Analysis, players: list[Player], options: Options, lead: str | None = None) -> Plan:
    planner = _Planner(analysis, players, options, lead)
    sections = [planner.section(k) for k in range(len(analysis.sections))]
    for section, planned, next_lead in zip(analysis.sections, sections, planner.leads[1:]):
        if next_lead and not planner.voiced and planner.has_upbeat(section.stop):
            planned.upbeat = next_lead.label
    _mark_returns(analysis, sections)
    return Plan(analysis.song.title, [player.label for player in players], sections, options)


def _mark_returns(analysis: Analysis, planned: list[SectionPlan]) -> None:
    """A section repeats the one that it echoes, or else one that has most of its bars, if they are planned alike."""
    looks = [
        tuple(event[:2] for layer in analysis.rest for event in layer.bars[b]) for b in range(len(analysis.levels))
    ]
    firsts: list[tuple[SectionPlan, set[Hashable]]] = []  # the sections that repeat none, with their bars
    named = {section.name: section for section in planned}
    for section, own in zip(analysis.sections, planned):
        echoed = None if section.echo is None else planned[analysis.section_at(section.echo + len(section.bars) // 2)]
        echoed = named[echoed.repeats] if echoed and echoed.repeats else echoed
        merits = {
            other.name: sum(looks[b] in bars for b in section.bars) + (len(section.bars) / 2 if other is echoed else 0)
            for other, bars in firsts
            if _alike(own, other)
        }
        if merits and 2 * max(merits.values()) >= len(section.bars):
            own.repeats = max(merits, key=merits.__getitem__)
        else:
            firsts.append((own, {looks[b] for b in section.bars}))


def _alike(one: SectionPlan, other: SectionPlan) -> bool:
    return (one.key, one.feel, one.players) == (other.key, other.feel, other.players)


class _Planner:
    def __init__(self, analysis: Analysis, players: list[Player], options: Options, lead: str | None) -> None:
        self.analysis, self.players, self.options = analysis, players, options
        self.numbers, self.chart = BarNumbers(analysis.song, analysis.passage), Chart(analysis.song, analysis.chords)
        self.phrasing, self.figured = Phrasing(analysis), is_held_chords(analysis)
        self.cast = self._cast(lead)
        self.voiced = self._voiced() if not lead else {}
        self.leads = self._leads()

    def _cast(self, lead: str | None) -> Cast:
        analysis, options = self.analysis, self.options
        chosen = find_players(self.players, lead)[0] if lead else None
        if chosen and (chosen.drums or not analysis.tune):
            cause = "drums play no melody" if chosen.drums else "the song has no melody; --melody names its track"
            raise ArrangeError(f"{chosen.name} cannot lead: {cause}")
        pitched = [player for player in self.players if not player.drums]
        if not pitched:
            return Cast(None, None, [])
        kept = [analysis.song.tracks[k] for k in options.keep]
        tune = bool(analysis.tune) and not is_kept(analysis.tune_notes, kept)
        return cast_players(pitched, chosen, options.as_ordered, tune, not is_kept(analysis.bass, kept))

    def _voiced(self) -> dict[Player, Assignment]:
        """Where the song is made of real lines and each has a player who can play it, they do so throughout."""
        voices, cast, options = self.analysis.voices, self.cast, self.options
        asked_otherwise = options.keep or options.melody is not None or options.creativity > _TRANSCRIBING
        if asked_otherwise or options.skill.pace < 0 or not (cast.lead and cast.bass):
            return {}
        if not 0 < len(voices) - 2 <= len(cast.inner) or any(player.chordal for player in self.players):
            return {}
        taken = {player: voices[inner_voice(k, len(cast.inner), len(voices))] for k, player in enumerate(cast.inner)}
        for player, voice in (taken | {cast.lead: voices[0]}).items():
            if fmean(player.span[0] <= pitch <= player.span[1] for pitch in voice.pitches) < _IN_RANGE:
                return {}
        roles: dict[Role, list[Player]] = {
            "melody": [cast.lead, *cast.tune_doubles],
            "harmony": cast.inner,
            "bass": [cast.bass, *cast.bass_doubles],
        }
        return {player: Assignment(role, "voice") for role, players in roles.items() for player in players}

    def _leads(self) -> list[Player | None]:
        """The lead has the tune, but lends it to a second player for a section that is heard only once."""
        sections, cast = self.analysis.sections, self.cast
        returns, allowance = Counter(section.label for section in sections), _MOST_LENT * sections[-1].stop
        leads = [cast.lead] * len(sections)
        for k, section in list(enumerate(sections))[2:-1] if cast.second and not self.voiced else ():
            whole_phrases = all(map(self.phrasing.can_hand_over, (section.first, section.stop)))
            fits = _SHORTEST_LOAN <= len(section.bars) <= allowance and leads[k - 1] == cast.lead
            if returns[section.label] == 1 and fits and whole_phrases:
                leads[k], allowance = cast.second, allowance - len(section.bars)
        return leads

    def has_upbeat(self, b: int) -> bool:
        return self.phrasing.upbeat(b) < self.analysis.passage.edges[b]

    def section(self, k: int) -> SectionPlan:
        analysis, section = self.analysis, self.analysis.sections[k]
        start, end = analysis.passage.edges[section.first], analysis.passage.edges[section.stop]
        key, assigned = analysis.key_at(start), self.voiced or self._assignments(section, self.leads[k])
        assigned = assigned | {
            each: Assignment("drums", self._drum_texture(section)) for each in self.players if each.drums
        }
        return SectionPlan(
            name=section.name,
            bars=self.numbers.text(section.bars),
            key=key_name(key),
            feel=analysis.feels[k],
            dynamic=nearest_dynamic(analysis.levels[section.first : section.stop].mean()),
            fullness=FULLNESS[section.level],
            chords=self.chart.text(start, end, key),
            players={player.label: assigned.get(player, Assignment("rest")) for player in self.players},
        )

    def _assignments(self, section: Section, lead: Player | None) -> dict[Player, Assignment]:
        cast, team = self.cast, self._team(section)
        textures = self._textures(section, [*team, *filter(None, [cast.bass])], lead)
        assigned = {player: Assignment("harmony", textures[player]) for player in team}
        if cast.bass:
            assigned |= dict.fromkeys([cast.bass, *cast.bass_doubles], Assignment("bass", textures[cast.bass]))
        if lead and self._has_tune(section):
            fullest = section.level == max(each.level for each in self.analysis.sections)
            assigned |= dict.fromkeys(cast.tune_doubles if fullest else (), Assignment("melody"))
            assigned[lead] = Assignment("melody and bass" if lead == cast.bass else "melody", textures.get(lead, ""))
        return assigned

    def _has_tune(self, section: Section) -> bool:
        """Other than its upbeat to the next section."""
        tune, start = self.analysis.tune_notes, self.analysis.passage.edges[section.first]
        first = bisect_left(tune, start, key=lambda note: note.onset)
        return first < len(tune) and tune[first].onset < self.phrasing.upbeat(section.stop)

    def _team(self, section: Section) -> list[Player]:
        """The inner players, from the top down. Some sit out the thinner sections, in turns."""
        inner, lead, sections = self.cast.inner, self.cast.lead, self.analysis.sections
        lines = [player for player in inner if not player.chordal]
        thinner_by = max(each.level for each in sections) - section.level
        wanted = len(lines) - max(0, len(lines) - 2) * thinner_by // 2
        if section.level == 0 and inner and not inner[0].sings and section.stop <= _OPENING * sections[-1].stop:
            wanted = 2 if len(lines) > 2 else 1
        turn = {player: (k + section.label) % len(lines) for k, player in enumerate(lines)}
        resting = sorted(lines, key=lambda player: (player.instrument.breathes, turn[player]))[wanted:]
        team = [player for player in inner if player not in resting]
        helps = lead and not lead.keyboard and self.cast.bass and len(inner) == len(lines) < _SMALL_GROUP
        return [lead, *team] if lead and helps else team

    def _textures(self, section: Section, team: list[Player], lead: Player | None) -> dict[Player, str]:
        """One player carries the motion: whoever has the chords, and the lowest inner line that is nimble."""
        cast = self.cast
        lines = [player for player in team if not player.chordal and player not in (cast.lead, lead, cast.bass)]
        mover = min(reversed(lines), key=lambda player: player.instrument.family in ("brass", "voice"), default=None)
        broken, has_chords = is_broken_chords(self.analysis, section.bars), any(each.chordal for each in self.players)

        def texture(player: Player) -> str:
            if player in cast.pads:
                return "sustain"
            if player.sings and self.analysis.has_words:
                return "words"
            if broken and player in lines:
                return "running" if player == mover else "sustain"
            if not player.chordal and (player != mover or player.sings):
                return "follow"
            if not self.figured or (has_chords and not player.chordal):
                return "drive"
            return "arpeggio" if self._flows(section, player) else "pulse" if player.chordal else "broken"

        return {player: texture(player) for player in team}

    def _flows(self, section: Section, player: Player) -> bool:
        """Whether held chords become eighths: in a left hand, or in compound time, if the tempo allows."""
        skill, quarter = self.options.skill, self.analysis.tempos.quarter_seconds(section.first)
        compound = self.analysis.passage.metres[(section.first + section.stop) // 2].compound
        in_left_hand = player == self.cast.bass and quarter / 2 >= _FLOWING_EIGHTH
        return skill.pace >= 0 and (in_left_hand or (compound and quarter > _FLOWING_QUARTER))

    def _drum_texture(self, section: Section) -> str:
        thin_opening = section.first == section.level == 0
        short = section.stop <= _DRUMS_WAIT * self.analysis.sections[-1].stop
        return "lead-in" if thin_opening and short and self.options.intensity < _KEEN_DRUMMER else "groove"
