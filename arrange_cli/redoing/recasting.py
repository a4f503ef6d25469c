"""The roles that the players had in an earlier arrangement, heard from its notes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from statistics import fmean

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.analysis.upbeats import Phrasing
from arrange_cli.generation.sketch import excerpt
from arrange_cli.music.metre import EIGHTH, QUARTER
from arrange_cli.music.passage import GridNote, Passage, chords_of
from arrange_cli.planning.bar_numbers import BarNumbers
from arrange_cli.planning.plan import Assignment, Plan, Role, SectionPlan
from arrange_cli.planning.players import Player
from arrange_cli.redoing.identity import NoteSet, top_line
from arrange_cli.styles import textures

_HAS_TUNE, _HAS_BASS = 0.75, 0.4  # shares of the song's own notes

Notes = Mapping[Player, list[GridNote]]


def recast(plan: Plan, analysis: Analysis, notes: Notes, named: Collection[Player]) -> Plan:
    """The plan, mended where the earlier `notes` show other roles. `named` are the players of --only."""
    phrasing, passage, sections = Phrasing(analysis), analysis.passage, []
    numbers = BarNumbers(analysis.song, passage)
    voiced = any(job.follows_a_voice for job in plan.sections[0].players.values())
    tune = passage.notes_of(analysis.voices[0]) if voiced else analysis.tune_notes
    for planned in plan.sections:
        bars = numbers.parse(planned.bars)
        start, upbeat, end = passage.edges[bars.start], phrasing.upbeat(bars.stop), passage.edges[bars.stop]
        leading_in = _struck(analysis.tune_notes, upbeat, end)
        taking = [
            player for player in notes if not player.drums and _has(_struck(notes[player], upbeat, end), leading_in)
        ]
        played = {player: _struck(own, start, upbeat if player in taking else end) for player, own in notes.items()}
        pitched = {player: own for player, own in played.items() if own and not player.drums}
        jobs = _assignments(planned, pitched, _struck(tune, start, upbeat), _struck(analysis.bass, start, end))
        jobs |= {player: planned.players[player.label] for player, own in played.items() if own and player.drums}
        players = dict.fromkeys(planned.players, Assignment("rest"))
        players |= {each.label: _fresh(job, each, each in named, played[each], passage) for each, job in jobs.items()}
        upbeats = [player.label for player in taking]
        upbeat_by = planned.upbeat if planned.upbeat in upbeats else next(iter(upbeats), "")
        sections.append(replace(planned, players=players, upbeat="" if voiced else upbeat_by))
    return replace(plan, sections=sections)


def _struck(line: list[GridNote], start: int, end: int) -> list[GridNote]:
    return [note._replace(onset=note.onset + start) for note in excerpt(line, start, end) if note.onset >= 0]


def _has(notes: list[GridNote], tune: list[GridNote]) -> bool:
    return NoteSet(top_line(notes)).share_of(tune) >= _HAS_TUNE


def _assignments(
    planned: SectionPlan, played: Notes, tune: list[GridNote], bass: list[GridNote]
) -> dict[Player, Assignment]:
    """The usual player of the tune, or of the bass, is believed before any other who happens to double it."""
    usual = {player: planned.players[player.label] for player in played}
    singing = [player for player in played if _has(played[player], tune)]
    singing = [player for player in singing if usual[player].has_melody] or singing
    free = [player for player in played if player.keyboard or player not in singing]
    lowest = min(free, key=lambda player: fmean(chord[-1].pitch for chord in chords_of(played[player])), default=None)
    basses = [player for player in free if usual[player].has_bass]
    has_line = [player for player in free if NoteSet(played[player]).share_of(bass) >= _HAS_BASS]
    moved = lowest in has_line and lowest not in basses and not set(basses) & set(has_line)
    if lowest and moved and any(job.has_bass for job in planned.players.values()):
        basses = [lowest]
    return {player: _assignment(player, usual[player], player in singing, player in basses) for player in played}


def _assignment(player: Player, usual: Assignment, melody: bool, bass: bool) -> Assignment:
    if usual.role != "rest" and (melody, bass) == (usual.has_melody, usual.has_bass):
        return usual
    role: Role = ("melody and bass" if bass else "melody") if melody else "bass" if bass else "harmony"
    if player.chordal and (player.keyboard or not melody):
        return Assignment(role, usual.texture or "drive")
    return Assignment(role, "" if melody else "follow")


def _fresh(job: Assignment, player: Player, named: bool, before: list[GridNote], passage: Passage) -> Assignment:
    """The model would write the same groove again, and the song's own lines are always the same. So ask for others."""
    if job.role == "harmony" and job.follows_a_voice:
        return replace(job, texture="follow")
    if job.role == "bass" and named and not player.chordal and job.texture != "words":
        walked = all(passage.on_beat(note.onset) and note.duration <= QUARTER + EIGHTH for note in before)
        return replace(job, texture="running" if walked else "broken")
    if job.texture == "groove":
        hats, rides = (sum(note.pitch in textures()[name].time for note in before) for name in ("hi-hat", "ride"))
        return replace(job, texture="ride" if hats > rides else "hi-hat")
    return job
