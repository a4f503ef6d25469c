"""Planning a piece: who has the tune and where, who plays in each bar, and what the model is asked for."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from statistics import mean, median

import numpy as np

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.analysis.bass import find_bass
from arrange_cli.analysis.chords import block_chords
from arrange_cli.analysis.piano_roll import roll
from arrange_cli.finishing.lengths import as_one_voice
from arrange_cli.generation.scene import set_scene
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Event, GridNote, Layer, Passage, line, merge, snapped, without
from arrange_cli.music.song import Track
from arrange_cli.planning.bassline import placed_bass, playable_bass
from arrange_cli.planning.casting import Player, cast_players
from arrange_cli.planning.leads import in_full_sections, placed_tune, share_tune
from arrange_cli.planning.options import Options
from arrange_cli.planning.plan import BarPlan, Plan, Seat
from arrange_cli.planning.seating import Seating, bar_depths
from arrange_cli.remiz.content import contents_of, thin


def _onsets(notes: Sequence[GridNote]) -> set[tuple[int, int]]:
    return {(note.onset, note.pitch) for note in notes}


def _mostly_in(notes: Sequence[GridNote], kept: Sequence[Track]) -> bool:
    return bool(notes) and 2 * len(_onsets(notes) & _onsets([n for track in kept for n in snapped(track.notes)])) > len(
        notes
    )


def _sounding_by_bar(passage: Passage, notes: list[GridNote]) -> list[list[Event]]:
    """Each bar's notes, with those that ring into it as if struck at its start."""
    bars: list[list[Event]] = [[] for _ in passage.metres]
    for note in notes:
        end = note.onset + note.duration
        for b in range(passage.bar_at(note.onset), passage.bar_at(end - 1) + 1):
            onset = max(0, note.onset - passage.edges[b])
            bars[b].append((onset, note.pitch, min(120, end - passage.edges[b] - onset)))
    return bars


def _held_chords(analysis: Analysis) -> bool:
    """Whether the accompaniment is no more than held chords, in a song that moves faster than they do."""
    passage = analysis.passage
    onsets = [{event[0] for layer in analysis.rest for event in layer.bars[b]} for b in range(len(passage.metres))]
    paces = [len(bar) * QUARTER / metre.length for bar, metre in zip(onsets, passage.metres) if bar]
    notes = sum(len(layer.pitches) for layer in analysis.rest)
    return bool(paces) and median(paces) <= 0.67 and mean(paces) < 0.75 and notes > 2 * sum(map(len, onsets))


def _meet(before: list[Seat], after: list[Seat]) -> None:
    """Give each player one aim on both sides of a seam between sections."""
    aims = [{seat.player: seat.aim for seat in seats} for seats in (before, after)]
    for seats in (before, after):
        for k, seat in enumerate(seats):
            if all(seat.player in side for side in aims):
                seats[k] = seat._replace(aim=mean(side[seat.player] for side in aims), at_seam=True)


def plan_piece(analysis: Analysis, players: list[Player], kept: Sequence[Track], options: Options) -> Plan:
    """`kept` are the pitched source tracks that stay as they are."""
    passage, skill = analysis.passage, options.skill
    if len(players) == 1 and not players[0].keyboard and not analysis.tune and not kept:
        analysis = replace(analysis, tune=line(merge(analysis.rest, 0), 0))
    rolls = [roll(passage, [layer]) for layer in analysis.rest]
    played = np.any(rolls or [roll(passage, [])], 0)
    tune = as_one_voice(passage.notes_of(analysis.tune), passage) if analysis.tune else []
    bass = find_bass(passage, analysis.rest, rolls)
    cast = cast_players(players, options, bool(tune) and not _mostly_in(tune, kept), not _mostly_in(bass, kept))

    tunes = share_tune(analysis, tune, cast)
    sung = sorted(note for notes in tunes.values() for note in notes) if cast.lead else tune
    leads = {player: passage.in_bars(player.instrument.program, notes) for player, notes in tunes.items()}
    for player in cast.tune_doubles:
        tunes[player] = placed_tune(analysis, in_full_sections(analysis, sung), player)

    figured = _held_chords(analysis)
    if cast.bass:
        bass = placed_bass(analysis, playable_bass(bass, sung, analysis, cast.bass, skill, figured), cast.bass, sung)
    if np.percentile(bar_depths(passage, played), 80) <= min(2, len(cast.inner)):
        # More players than the source has voices: they get the harmony that it implies.
        chords = block_chords(passage, analysis.chords)
        implied = Layer(0, [[event for event in bar if event[1] >= 48] for bar in chords.bars])
        analysis, played = replace(analysis, rest=[*analysis.rest, implied]), played | roll(passage, [implied])
    doubled = {player: placed_bass(analysis, bass, player, sung, 4) for player in cast.bass_doubles}
    scene = set_scene(analysis, played, sung, bass, options)

    kept_layers = [passage.layer_of(track) for track in kept]
    taken = merge(kept_layers, 0) if kept else None
    left = [without(layer, taken) for layer in analysis.rest] if taken else analysis.rest
    contents, spare = contents_of(passage, left), contents_of(passage, analysis.rest) if kept else None
    fixed = _sounding_by_bar(passage, [*bass, *(n for track in kept for n in snapped(track.notes))])
    seating = Seating(analysis, cast, scene, bar_depths(passage, played), leads, options, figured)
    keep = 1 if figured else 4 - bisect_left((0.4, 0.6, 0.8), options.creativity)

    bars = []
    for section in analysis.sections:
        for b, seats in zip(section.bars, seating.seats(section)):
            metre, content = passage.metres[b], contents[b] or (spare[b] if spare else [])
            given = [(layer.program, layer.bars[b]) for layer in leads.values()]
            given += [(layer.program, thin(layer.bars[b], metre, 8 / len(kept))) for layer in kept_layers]
            bars.append(BarPlan(passage.edges[b], metre, content, given, keep, seats if content else [], fixed[b]))
    for section in analysis.sections[1:]:
        _meet(bars[section.first - 1].seats, bars[section.first].seats)
    return Plan(analysis, options, cast, scene, bars, tunes, doubled)
