"""What the model is asked for in each bar of a section: who plays, in what register, and how busily."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from statistics import median
from typing import Literal, NamedTuple

import numpy as np

from arrange_cli.generation.bassline import pattern_places
from arrange_cli.generation.material import Material
from arrange_cli.generation.sketch import Sketch
from arrange_cli.music.instruments import BASSES, Span
from arrange_cli.music.metre import QUARTER
from arrange_cli.planning.designs import Design
from arrange_cli.planning.options import Options
from arrange_cli.planning.plan import Assignment
from arrange_cli.planning.players import Player
from arrange_cli.remiz.prompts import density_level
from arrange_cli.rhythm.swing import offbeats
from arrange_cli.styles import Texture, textures

# Attacks a second that a line takes from a strummed or sequenced source, by the section's level.
_LIVELY, _CALM = (1.2, 2.0, 3.2), (0.6, 0.9, 1.6)
_BUSIER = 1.6  # for chords against a line, and for each step of difficulty
# Without drums the players carry the motion, and take at least this many: as chords, as a moving line, or at all.
_CHORDS_ALONE, _LINE_ALONE, _CALM_ALONE = 4.5, 2.5, 1.1
_SLOW, _TOO_QUICK_TO_SING = 0.5, 1.8  # attacks a quarter
_USUAL_DEPTH, _FULL_HARMONY = 70, 3  # a percentile of a section's bars, and the voices from which all lines play

# Pitches, and distances in semitones.
_USUAL_TUNE, _USUAL_BASS, _LOWEST_INNER, _ABOVE_BASSES = 76, 45, 48, 52
_SPACING, _UNDER_TUNE, _ROOM_UNDER_TUNE, _OVER_TUNE = (2.5, 11), 4, 5, 7
_MARGINS, _NARROWEST, _OVER_AIM, _LOWER = (4, 6), 19, 10, 7
_CHORD_SPANS: dict[str, Span] = {"low": (40, 65), "middle": (45, 79), "high": (60, 91)}
_A_NOTE_A_BEAT = 2  # as a density
_GUITAR_CHORD, _THINNEST_CHORD, _FULLEST_CHORD = 3, 2, 5


class Brief(NamedTuple):
    """One player's job in one bar."""

    player: Player
    role: Literal["inner", "bass"]
    texture: Texture
    seed: int
    aim: float  # the pitch to stay near
    span: Span  # the range asked for
    limits: Span  # and the one enforced
    chord: int  # the most notes an attack
    dens: int
    under: bool  # it stays under the tune
    holds_tune: bool  # a keyboard whose right hand also has the tune
    gap: int = 1  # the fewest ticks between attacks
    strokes: tuple[int, ...] = ()  # the ticks of the bar at which it is expected to strike
    at_seam: bool = False  # the bar next to it is written apart, so it keeps close to its aim

    @property
    def invents(self) -> bool:
        """Whether it is asked for what the source does not have."""
        return self.kind != "bass" and (
            self.texture.rhythm == "pattern" or (self.role == "bass" and self.kind == "line")
        )

    @property
    def kind(self) -> Literal["line", "chords", "bass"]:
        """A bass that moves is written as a line between its planned notes."""
        return "chords" if self.player.chordal else "bass" if self.role == "bass" and not self.texture.moves else "line"


@dataclass
class Briefing:
    material: Material
    design: Design
    sketch: Sketch
    options: Options
    writing: Collection[Player]  # those whose notes are wanted
    heights: Mapping[Player, float]  # where they lay in an arrangement that is being written again

    @property
    def fuller(self) -> int:
        """Levels by which the plan asks for more than the song has here."""
        return self.design.level - self.material.analysis.section_around(self.design.bars).level

    @property
    def _change(self) -> int:
        """How often the pace is doubled, or under 0 halved."""
        return self.fuller - (1 if self.design.half_time else 0)

    def bars(self) -> list[list[Brief]]:
        """For each of the section's bars, from the top down."""
        sketch, design = self.sketch, self.design
        depths = self.material.depths[design.bars.start : design.bars.stop]
        usual = round(float(np.percentile(depths, _USUAL_DEPTH)))
        briefs = self._briefs()
        found = []
        for k, depth in enumerate(depths):
            ticks = slice(*sketch.passage.edges[k : k + 2])
            # A thin passage stays thin: no more lines than the source has, and chords only where it has some.
            voices = (max(depth, usual) if depth > 1 else depth) - bool(sketch.bass[ticks].any())
            alive = ticks.start <= sketch.last_chord and sketch.alive[ticks].any()
            playing = self._playing(briefs, k, voices) if alive else []
            found.append([self._in_bar(brief, k) for brief in playing if brief.player in self.writing])
        return found

    def _playing(self, briefs: list[Brief], k: int, voices: int) -> list[Brief]:
        lines = [brief.player for brief in briefs if brief.role == "inner" and brief.kind == "line"]
        lines = sorted((player for player in lines if self._is_free(player, k)), key=self._has_melody)
        lines = lines[: max(voices, 0)] if voices < _FULL_HARMONY else lines
        has_bass = any(tick in self.sketch.bass_notes for tick in range(*self.sketch.passage.edges[k : k + 2]))
        return [
            brief
            for brief in briefs
            if brief.player in lines
            or (brief.player.chordal and voices > 0 and self._is_free(brief.player, k))
            or (brief.role == "bass" and has_bass)
        ]

    def _has_melody(self, player: Player) -> bool:
        return dict(self.design.assignments)[player].has_melody

    def _is_free(self, player: Player, k: int) -> bool:
        """A player with the tune accompanies only in rests of two bars or more."""
        tune, metres, here = self.material.analysis.tune, self.material.passage.metres, self.design.bars[k]
        if not tune or player.keyboard or not self._has_melody(player):
            return True

        def rests(b: int) -> bool:
            if not 0 <= b < len(metres):
                return True
            ringing = b > 0 and any(o + d > metres[b - 1].length + QUARTER for o, _, d in tune.bars[b - 1])
            return not (tune.bars[b] or ringing)

        return rests(here) and (rests(here - 1) or rests(here + 1))

    def _briefs(self) -> list[Brief]:
        """Each accompanying player's, as it holds through the section."""
        sketch = self.sketch
        jobs = {
            player: job
            for player, job in self.design.assignments
            if job.texture and not (player.drums or job.follows_a_voice)
            if not job.has_bass or player == sketch.bassist
        }

        def height(player: Player) -> tuple[bool, bool, float]:
            leads_a_line = jobs[player].has_melody and not player.keyboard
            return (
                player == sketch.bassist,
                not leads_a_line,
                0 if self.options.as_ordered else -player.instrument.centre,
            )

        order = sorted(jobs, key=height)
        lines = [player for player in order if jobs[player].role == "harmony" and not player.chordal]
        return [self._brief(player, jobs[player], lines) for player in order]

    def _brief(self, player: Player, job: Assignment, lines: list[Player]) -> Brief:
        sketch, instrument, texture = self.sketch, player.instrument, textures()[job.texture]
        tune, bass = (pitches[: sketch.end][pitches[: sketch.end] > 0] for pitches in (sketch.tune, sketch.bass))
        top = float(tune.mean()) if len(tune) else _USUAL_TUNE
        bottom = float(bass.mean()) if len(bass) else _USUAL_BASS
        low, high = max(instrument.comfort[0], player.span[0]), min(instrument.comfort[1], player.span[1])
        has_room = (sketch.lead.tune_aim if sketch.lead else top) - max(low, _LOWEST_INNER + 2) >= _ROOM_UNDER_TUNE
        limits, chord = player.span, 1
        if player.chordal:
            # The register of a keyboard with the tune or the bass is that line's.
            register = job.register if job.role == "harmony" else "middle"
            wanted = _CHORD_SPANS[register]
            span = (low if job.has_bass else max(low, wanted[0]), min(high, wanted[1]))
            aim, under = sum(span) / 2, has_room and register != "high"
            limits = limits if register == "middle" else span
            chord = self.options.skill.chord if player.keyboard else max(_GUITAR_CHORD, self.options.skill.chord)
            chord = min(max(chord + self.fuller, _THINNEST_CHORD), _FULLEST_CHORD)
        elif job.has_bass:
            aim, span, under = bottom, (low, max(low + _NARROWEST, high - _LOWER)), True
        else:
            register = job.register if job.role == "harmony" else "middle"
            spacing = np.clip((top - max(bottom + 3, _LOWEST_INNER)) / (len(lines) + 1), *_SPACING)
            rank = lines.index(player) + 1 if player in lines else 0
            under = has_room and not (register == "high" and high - _MARGINS[1] >= top)
            aim = top - max(spacing * rank, _UNDER_TUNE) if under else top + _OVER_TUNE
            aim += {"low": -_LOWER, "middle": 0, "high": _LOWER if under else 0}[register]
            aim = float(np.clip(self.heights.get(player, aim), low + _MARGINS[0], high - _MARGINS[1]))
            span = (low, min(high, max(low + _NARROWEST, round(aim) + _OVER_AIM)))
            chord = 2 if self.options.skill.double_stops and instrument.family == "bowed" and len(lines) == 1 else 1
        holds_tune = player.keyboard and player in sketch.tunes
        role: Literal["inner", "bass"] = "bass" if job.has_bass else "inner"
        dens = density_level(self._pace(player, texture, job.has_bass), QUARTER)
        return Brief(player, role, texture, job.seed, aim, span, limits, chord, dens, under, holds_tune)

    def _pace(self, player: Player, texture: Texture, has_bass: bool) -> float:
        """Attacks a quarter."""
        sketch = self.sketch
        quarters = sketch.end / QUARTER
        bass_pace = len(sketch.bass_notes) / quarters if has_bass else 0
        if has_bass and not (player.chordal or texture.moves):
            return bass_pace
        if texture.rhythm == "chords":
            return 0
        if texture.rhythm == "words":
            return float(sketch.syllables[: sketch.end].sum()) / quarters
        if texture.rhythm == "pattern":
            return sum(len(self._strokes(texture, k)) for k in range(len(self.design.bars))) / quarters
        return max(bass_pace, self._source_pace(player, texture)) * 2.0**self._change

    def _source_pace(self, player: Player, texture: Texture) -> float:
        """The source's own pace, slowed where it is more than the section and the player want."""
        passage, paces = self.material.passage, []
        for layer in self.material.rest:
            each = [len({e[0] for e in layer.bars[b]}) * QUARTER / passage.metres[b].length for b in self.design.bars]
            if any(each) and (player.chordal or texture.moves or layer.height > _ABOVE_BASSES):
                paces += [] if layer.program in BASSES else [median(filter(None, each))]
        offered = max(paces, default=_SLOW) if texture.lively else median(paces or [_SLOW])
        rate = (_LIVELY if texture.lively else _CALM)[self.design.level] * (_BUSIER if player.chordal else 1)
        if not passage.drums and not (player.sings and offered > _TOO_QUICK_TO_SING):
            moving = _CHORDS_ALONE if player.chordal and texture.lively else _LINE_ALONE
            rate = max(rate, moving if texture.lively or len(paces) > 1 else _CALM_ALONE)
        return float(min(offered, rate * self.sketch.tempos.quarter_seconds(0) * _BUSIER**self.options.skill.pace))

    def _strokes(self, texture: Texture, k: int) -> tuple[int, ...]:
        metre = self.sketch.passage.metres[k]
        if self.design.half_time:
            beat, places = 2 * metre.beat, pattern_places(texture, [metre.beat])
        else:
            beat, places = metre.beat, pattern_places(texture, offbeats(metre, self.design.heard_feel))
        return tuple(tick for tick in range(metre.length) if tick % beat in places)

    def _in_bar(self, brief: Brief, k: int) -> Brief:
        skill, rhythm, beat = self.options.skill, brief.texture.rhythm, self.sketch.passage.metres[k].beat
        quick = skill.pace >= 0 if brief.player.keyboard else brief.role == "bass"
        gap = self.sketch.tempos.ticks(skill.quick_gap if quick else skill.line_gap, self.sketch.passage.edges[k])
        strokes = self._strokes(brief.texture, k) if rhythm == "pattern" else ()
        if rhythm == "source" and brief.kind != "bass":
            # The model keeps to the source's rhythm whatever density it is asked for, so a change is held to.
            if self._change < 0:
                gap = max(gap, -self._change * beat)
            elif self._change > 0:
                strokes = self._strokes(textures()["arpeggio" if brief.dens > _A_NOTE_A_BEAT else "pulse"], k)
        return brief._replace(
            gap=1 if rhythm == "words" else gap, strokes=strokes, at_seam=k in (0, len(self.design.bars) - 1)
        )
