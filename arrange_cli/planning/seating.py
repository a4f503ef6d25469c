"""Who accompanies in each bar, in what register, and how busily."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import mean, median

import numpy as np

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.analysis.form import Section
from arrange_cli.analysis.piano_roll import STEP
from arrange_cli.generation.scene import Scene
from arrange_cli.music.instruments import BASSES
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Layer, Passage, attacks
from arrange_cli.planning.casting import Cast, Player
from arrange_cli.planning.options import Options
from arrange_cli.planning.plan import Seat
from arrange_cli.remiz.prompts import density_level

# Attacks a second that an inner line takes from a strummed or sequenced source, by the section's level.
LIVELY = (1.2, 2.0, 3.2)
CALM = (0.6, 0.9, 1.6)


def bar_depths(passage: Passage, played: np.ndarray) -> list[int]:
    """For each bar, the most pitches that a piano roll has within one of its quarters."""
    bars = (played[start // STEP : max(stop // STEP, start // STEP + 1)] for start, stop in pairwise(passage.edges))
    return [int(np.logical_or.reduceat(rows, np.arange(0, len(rows), 4)).sum(1).max()) for rows in bars]


@dataclass
class Seating:
    analysis: Analysis
    cast: Cast
    scene: Scene
    depths: list[int]  # of the source's accompaniment
    leads: dict[Player, Layer]  # the tune, as each player who leads has it
    options: Options
    figured: bool  # held chords are to become an accompaniment

    def seats(self, section: Section) -> list[list[Seat]]:
        """For each of the section's bars."""
        depths = self.depths[section.first : section.stop]
        usual = round(float(np.percentile(depths, 70)))
        team = self._team(section)
        jobs = self._jobs(section, team)
        found: list[list[Seat]] = []
        for b, depth in zip(section.bars, depths):
            start, stop = self.analysis.passage.edges[b : b + 2]
            if start > self.scene.last_chord or not self.scene.alive[start:stop].any():
                found.append([])
                continue
            has_bass = any(tick in self.scene.bass_notes for tick in range(start, stop))
            free = [player for player in team if self._is_free(player, b)]
            # A thin passage stays thin: no more lines than the source has, and chords only where it has some.
            voices = (max(depth, usual) if depth > 1 else depth) - bool(self.scene.bass[start:stop].any())
            lines = [player for player in free if not player.instrument.chordal]
            lines = sorted(lines, key=lambda player: player in self.leads)[: voices if voices < 3 else None]
            playing = [player for player in free if player in lines or (player.instrument.chordal and voices > 0)]
            if self.cast.bass and (has_bass or (self.cast.bass.instrument.chordal and voices > 0)):
                playing.append(self.cast.bass)
            found.append([self._in_bar(jobs[player], b) for player in playing])
        return found

    @cached_property
    def _tune_height(self) -> float:
        tune = self.scene.tune[self.scene.tune > 0]
        return self.cast.lead.tune_aim if self.cast.lead else float(tune.mean()) if len(tune) else 76

    def _is_free(self, player: Player, b: int) -> bool:
        """A player with the tune accompanies only in rests of two bars or more."""
        if player not in self.leads or player.keyboard:
            return True

        def rests(k: int) -> bool:
            bars, metres = self.leads[player].bars, self.analysis.passage.metres
            ringing = 0 < k < len(bars) and any(o + d > metres[k - 1].length + QUARTER for o, _, d in bars[k - 1])
            return not 0 <= k < len(bars) or not (bars[k] or ringing)

        return rests(b) and (rests(b - 1) or rests(b + 1))

    def _team(self, section: Section) -> list[Player]:
        """The inner players, from the top down. Some sit out the thinner sections."""
        inner, lead = self.cast.inner, self.cast.lead
        lines = [player for player in inner if not player.instrument.chordal]
        level = section.level + 2 - max(each.level for each in self.analysis.sections)
        wanted = 2 + -(-max(0, len(lines) - 2) * level // 2)
        if (
            section.level == 0
            and inner
            and inner[0].instrument.family != "voice"
            and 3 * section.stop <= len(self.analysis.passage.metres)
        ):
            wanted = 1 + (len(lines) > 2)  # a thin opening saves a player for later
        turn = {player: (k + section.label) % len(lines) for k, player in enumerate(lines)}
        resting = sorted(lines, key=lambda player: (player.instrument.breathes, turn[player]))[wanted:]
        team = [player for player in inner if player not in resting]
        if lead and not lead.keyboard and (len(lines) < 3 and len(lines) == len(inner) and self.cast.bass):
            team.insert(0, lead)
        return team

    def _jobs(self, section: Section, team: list[Player]) -> dict[Player, Seat]:
        """Each player's seat, as it holds through the section."""
        edges, skill = self.analysis.passage.edges, self.options.skill
        ticks = slice(edges[section.first], edges[section.stop])
        tune, bass = (pitches[ticks][pitches[ticks] > 0] for pitches in (self.scene.tune, self.scene.bass))
        top = float(tune.mean()) if len(tune) else self._tune_height
        bottom = float(bass.mean()) if len(bass) else 45
        lines = [player for player in team if not player.instrument.chordal and player is not self.cast.lead]
        spacing = float(np.clip((top - max(bottom + 3, 48)) / (len(lines) + 1), 2.5, 11))
        mover = min(reversed(lines), key=lambda player: player.instrument.family in ("brass", "voice"), default=None)
        broken, jobs = self._broken_chords(section), {}
        for player in [*team, *filter(None, [self.cast.bass])]:
            instrument, is_bass = player.instrument, player is self.cast.bass
            low, high = max(instrument.comfort[0], player.span[0]), min(instrument.comfort[1], player.span[1])
            under = self._tune_height - max(low, 50) >= 5 or (is_bass and not instrument.chordal)
            rank = lines.index(player) + 1 if player in lines else 0
            aim = top - max(spacing * rank, 8 * instrument.chordal, 4) if under else top + 7
            aim = float(np.clip(aim, low + 4, high - 6))
            if instrument.chordal:
                span = (low if is_bass else max(low, 45), min(high, 79))
                chord = skill.chord if player.keyboard else max(3, skill.chord)
            elif is_bass:
                aim, span, chord = bottom, (low, max(low + 19, high - 7)), 1
            else:
                span = (low, min(high, max(low + 19, round(aim) + 10)))
                chord = 2 if skill.double_stops and instrument.family == "bowed" and len(lines) == 1 else 1
            dens, pulse = self._pace(section, player, lively=player is mover, runs=broken)
            seat = Seat(player, "bass" if is_bass else "inner", aim, span, chord, dens, 0, pulse, "free", under, False)
            if player in self.cast.pads:
                seat = seat._replace(style="pad", dens=0, pulse=0)
            elif instrument.family == "voice" and self.analysis.has_words:
                syllables = density_level(self.scene.syllables[ticks].sum(), ticks.stop - ticks.start)
                seat = seat._replace(style="words", dens=syllables, pulse=0)
            elif broken and player in lines:
                seat = seat._replace(runs=True) if player is mover else seat._replace(style="pad", dens=0, pulse=0)
            jobs[player] = seat
        return jobs

    def _broken_chords(self, section: Section) -> bool:
        """Whether the accompaniment is one running figure. One line then takes it, and the others are its pedal."""
        edges = self.analysis.passage.edges
        quarters = (edges[section.stop] - edges[section.first]) / QUARTER
        layers = [layer for layer in self.analysis.rest if layer.program not in BASSES]
        played = [[chord for b in section.bars for chord in attacks(layer.bars[b])] for layer in layers]
        running = [chords for chords in played if len(chords) > 0.8 * quarters]
        if len(running) != 1 or len(chords := running[0]) < max(2, 1.4 * quarters):
            return False
        tops = [chord[0][1] for chord in chords]
        return mean(map(len, chords)) < 1.5 and max(tops) > 55 and median(abs(b - a) for a, b in pairwise(tops)) >= 3

    def _pace(self, section: Section, player: Player, lively: bool, runs: bool) -> tuple[int, int]:
        """The density to ask for, and the pulse of a figuration."""
        analysis, skill = self.analysis, self.options.skill
        passage, chordal = analysis.passage, player.instrument.chordal
        metre = passage.metres[(section.first + section.stop) // 2]
        quarter = QUARTER * float(analysis.tick_seconds[section.first])
        start, stop = passage.edges[section.first], passage.edges[section.stop]
        if player is self.cast.bass and not chordal:
            return density_level(sum(tick in self.scene.bass_notes for tick in range(start, stop)), stop - start), 0
        has_chords = any(each.instrument.chordal for each in self.cast.players)
        if self.figured and (chordal or (lively and not has_chords and player.instrument.family != "voice")):
            flowing = player is self.cast.bass and quarter / 2 >= max(0.2, skill.quick_gap) and skill.pace >= 0
            pulse = 6 if flowing or (metre.beat == 18 and quarter > 0.5 and skill.pace >= 0) else metre.beat
            return density_level(1, pulse), pulse

        # The source's own pace, which only chords and sequences are slowed from.
        paces = []
        for layer in analysis.rest:
            each = [len({e[0] for e in layer.bars[b]}) * QUARTER / passage.metres[b].length for b in section.bars]
            if any(each) and (chordal or runs or layer.height > 52) and layer.program not in BASSES:
                paces.append(median(filter(None, each)))
        offered = max(paces, default=0.5) if chordal or lively else median(paces or [0.5])
        lively = lively and player.instrument.family != "voice"
        rate = (LIVELY if chordal or lively else CALM)[section.level] * (1.6 if chordal else 1)
        if not passage.drums and not (player.instrument.family == "voice" and offered > 1.8):
            # Without drums, the players carry the motion; in part writing, each of them does.
            rate = max(rate, 4.5 if chordal else 2.5 if lively or len(paces) > 1 else 1.1)
        pace = min(offered, rate * quarter * 1.6**skill.pace)
        if player is self.cast.bass:
            pace = max(pace, sum(tick in self.scene.bass_notes for tick in range(start, stop)) * 12 / (stop - start))
        return density_level(pace, QUARTER), 0

    def _in_bar(self, seat: Seat, b: int) -> Seat:
        skill, player = self.options.skill, seat.player
        quick = skill.pace >= 0 if player.keyboard else seat.role == "bass"
        gap = skill.quick_gap if quick else skill.line_gap
        ticks = 1 if seat.style == "words" else self.analysis.ticks(gap, b)
        return seat._replace(gap=ticks, sings=player.keyboard and player in self.leads)
