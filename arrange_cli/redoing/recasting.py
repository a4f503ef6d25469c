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
from arrange_cli.music.ticks import PAD, pitch_by_tick
from arrange_cli.planning.plan import Assignment, Plan, Role, SectionPlan
from arrange_cli.planning.players import Player
from arrange_cli.redoing.identity import NoteSet, top_line
from arrange_cli.styles import textures

_HAS_TUNE, _HAS_BASS = 0.75, 0.6  # shares of the tune's notes, and of a player's lowest notes


def recast(plan: Plan, analysis: Analysis, notes: Mapping[Player, list[GridNote]], named: Collection[Player]) -> Plan:
    """The planner's own plan, mended where the earlier `notes` show other roles. `named` are the players of --only."""
    edges, phrasing = analysis.passage.edges, Phrasing(analysis)
    bass = pitch_by_tick(analysis.bass, edges[-1] + PAD, before=PAD, after=PAD)

    def struck(line: list[GridNote], start: int, end: int) -> list[GridNote]:
        return [note._replace(onset=note.onset + start) for note in excerpt(line, start, end) if note.onset >= 0]

    def plays_bass(own: list[GridNote]) -> bool:
        return fmean((chord[-1].pitch - bass[chord[-1].onset]) % 12 == 0 for chord in chords_of(own)) >= _HAS_BASS

    def section(bars: range, planned: SectionPlan) -> SectionPlan:
        start, upbeat, end = edges[bars.start], phrasing.upbeat(bars.stop), edges[bars.stop]
        tune, leading_in = struck(analysis.tune_notes, start, upbeat), struck(analysis.tune_notes, upbeat, end)
        played = {player: struck(own, start, upbeat) or struck(own, start, end) for player, own in notes.items()}
        pitched = {player: own for player, own in played.items() if own and not player.drums}
        singing = {player for player, own in pitched.items() if NoteSet(top_line(own)).share_of(tune) >= _HAS_TUNE}
        lowest = min(
            (each for each in pitched if each.keyboard or each not in singing),
            key=lambda each: _depth(pitched[each]),
            default=None,
        )
        taking = [
            player
            for player in pitched
            if NoteSet(top_line(struck(notes[player], upbeat, end))).share_of(leading_in) == 1
        ]
        players = {}
        for player, own in played.items():
            usual = planned.players[player.label]
            if not own or (player in taking and own[0].onset >= upbeat):
                players[player.label] = Assignment("rest")
            elif player.drums:
                players[player.label] = _fresh(usual, player, True, own, analysis.passage)
            else:
                melody = player in singing
                low = (usual.has_bass or player == lowest) and (player.keyboard or not melody) and plays_bass(own)
                players[player.label] = _fresh(
                    _assignment(player, usual, melody, low), player, player in named, own, analysis.passage
                )
        upbeats = [player.label for player in taking]
        return replace(
            planned,
            players=planned.players | players,
            upbeat=planned.upbeat if planned.upbeat in upbeats else next(iter(upbeats), ""),
        )

    return replace(plan, sections=[section(heard.bars, each) for heard, each in zip(analysis.sections, plan.sections)])


def _depth(notes: list[GridNote]) -> float:
    return fmean(chord[-1].pitch for chord in chords_of(notes))


def _assignment(player: Player, usual: Assignment, melody: bool, bass: bool) -> Assignment:
    if usual.role != "rest" and (usual.follows_a_voice or (melody, bass) == (usual.has_melody, usual.has_bass)):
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
