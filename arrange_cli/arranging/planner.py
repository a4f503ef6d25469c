"""Planning a piece: who has the tune and where, who plays in each bar, and what the model is asked for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import mean, median

import numpy as np

from arrange_cli.arranging.analysis import Analysis
from arrange_cli.arranging.casting import Cast, Player, cast_players
from arrange_cli.arranging.content import thin
from arrange_cli.arranging.lines import OCTAVES, find_bass, phrases, place, slowed, tidy
from arrange_cli.arranging.options import Options
from arrange_cli.arranging.plan import BarPlan, Plan
from arrange_cli.arranging.scene import PAD, pitch_by_tick, set_scene
from arrange_cli.arranging.seating import Seating
from arrange_cli.music.harmony import roll
from arrange_cli.music.parts import Event, Part, Passage, line, merge, without
from arrange_cli.music.song import QUARTER, Note, Track


def _onsets(notes: Sequence[Note]) -> set[tuple[int, int]]:
    return {(note.onset, note.pitch) for note in notes}


def _mostly_in(notes: Sequence[Note], kept: Sequence[Track]) -> bool:
    return bool(notes) and 2 * len(_onsets(notes) & _onsets([n for track in kept for n in track.notes])) > len(notes)


def _section_starts(analysis: Analysis) -> list[int]:
    return [analysis.passage.edges[section.first] for section in analysis.sections]


def _placed_tune(analysis: Analysis, notes: list[Note], player: Player) -> list[Note]:
    comfort = (60, 88) if player.keyboard else player.instrument.comfort
    return place(notes, player.span, comfort, player.tune_aim, _section_starts(analysis))


def _share_tune(analysis: Analysis, tune: list[Note], cast: Cast) -> dict[Player, list[Note]]:
    """Whole phrases go to the lead, or to the second player in a section that is heard only once."""
    if not cast.lead:
        return {}
    sections, passage = analysis.sections, analysis.passage
    returns, allowance = Counter(section.label for section in sections), len(passage.metres) // 4
    lent = np.zeros(len(passage.metres), bool)
    for before, section in zip(sections[1:], sections[2:-1]):
        if (
            cast.second
            and returns[section.label] == 1
            and not lent[before.first]
            and 4 <= len(section.bars) <= allowance
        ):
            lent[section.first : section.stop] = True
            allowance -= len(section.bars)
    shares: dict[Player, list[Note]] = {cast.lead: []}
    for phrase in phrases(tune):
        borrowed = np.mean([lent[passage.bar_at(note.onset)] for note in phrase]) > 0.5
        shares.setdefault(cast.second if cast.second and borrowed else cast.lead, []).extend(phrase)
    return {player: _placed_tune(analysis, notes, player) for player, notes in shares.items()}


def _in_full_sections(analysis: Analysis, notes: list[Note]) -> list[Note]:
    """The phrases that lie in the fullest sections."""
    fullest = max(section.level for section in analysis.sections)
    full = [section.level == fullest for section in analysis.sections for _ in section.bars]
    return [
        n for phrase in phrases(notes) if full[analysis.passage.bar_at(phrase[len(phrase) // 2].onset)] for n in phrase
    ]


def _placed_bass(analysis: Analysis, notes: list[Note], player: Player, tune: list[Note], lift: int = 0) -> list[Note]:
    """Low in the instrument's easy range, and clear of the tune."""
    low, high = (36, 60) if player.keyboard else player.instrument.comfort
    ceiling = pitch_by_tick(tune, analysis.passage.edges[-1] + PAD)
    tops = [min(filter(None, ceiling[note.onset : note.onset + note.duration].tolist()), default=128) for note in notes]
    pitches = np.array([note.pitch for note in notes], int)[:, None] + OCTAVES
    crowding = np.clip(pitches + 7 - np.array(tops)[:, None], 0, 8) * (
        0.8 if low + 12 < min(tops, default=0) + 6 else 0.3
    )
    span = (max(player.span[0], 28), player.span[1])
    aim = low + lift + (8 if player.keyboard else 9)
    return place(
        notes, span, (low, min(high, low + 24)), aim, _section_starts(analysis), crowding + 0.012 * abs(OCTAVES)
    )


def _restruck(notes: list[Note], passage: Passage, halves: bool) -> list[Note]:
    """A long note is struck again at each bar line, unless it only anticipates it, and with `halves` in mid-bar."""
    result = []
    for note in notes:
        onset, end = note.onset, note.onset + note.duration
        for b in range(passage.bar_at(onset), passage.bar_at(end - 1) + 1):
            start, metre = passage.edges[b], passage.metres[b]
            even = halves and metre.length >= 36 and metre.length % (2 * metre.beat) == 0
            for cut in (start, start + metre.length // 2)[: 1 + even]:
                if onset + QUARTER <= cut <= end - QUARTER:
                    result.append(note._replace(onset=onset, duration=cut - onset))
                    onset = cut
        result.append(note._replace(onset=onset, duration=end - onset))
    return result


def _ended(bass: list[Note], last_chord: int, end: int) -> list[Note]:
    """The bass stops moving at the last chord, and holds it."""
    before = [note for note in bass if note.onset < last_chord]
    final = [note for note in bass if note.onset + note.duration > last_chord]
    pitch = min((note.pitch for note in final if note.onset >= last_chord), default=final[0].pitch if final else 0)
    return [*before, Note(last_chord, pitch, end - last_chord)] if final else bass


def _sounding_by_bar(passage: Passage, notes: list[Note]) -> list[list[Event]]:
    """Each bar's notes, with those that ring into it as if struck at its start."""
    bars: list[list[Event]] = [[] for _ in passage.metres]
    for note in notes:
        end = note.onset + note.duration
        for b in range(passage.bar_at(note.onset), passage.bar_at(end - 1) + 1):
            onset = max(0, note.onset - passage.edges[b])
            bars[b].append((onset, note.pitch, min(120, end - passage.edges[b] - onset)))
    return bars


def _contents(passage: Passage, parts: list[Part]) -> list[list[Event]]:
    """The model sees only a bar's attacks, so it is also shown what is held through most of the bar."""
    bars = [[event for part in parts for event in part.bars[b]] for b in range(len(passage.metres))]
    ringing: list[Event] = []
    contents = []
    for bar, metre in zip(bars, passage.metres):
        held = [event for event in ringing if event[2] >= min(metre.length, 2 * QUARTER) or not bar]
        contents.append(thin(bar + held, metre))
        ringing = [(0, p, o + d - metre.length) for o, p, d in bar + ringing if o + d - metre.length >= QUARTER]
    return contents


def _held_chords(analysis: Analysis) -> bool:
    """Whether the accompaniment is no more than held chords, in a song that moves faster than they do."""
    passage = analysis.passage
    onsets = [{event[0] for part in analysis.rest for event in part.bars[b]} for b in range(len(passage.metres))]
    paces = [len(bar) * QUARTER / metre.length for bar, metre in zip(onsets, passage.metres) if bar]
    notes = sum(len(part.pitches) for part in analysis.rest)
    return bool(paces) and median(paces) <= 0.67 and mean(paces) < 0.75 and notes > 2 * sum(map(len, onsets))


def plan_piece(analysis: Analysis, players: list[Player], kept: Sequence[Track], options: Options) -> Plan:
    """`kept` are the pitched source tracks that stay as they are."""
    passage, skill = analysis.passage, options.skill
    if len(players) == 1 and not players[0].keyboard and not analysis.tune and not kept:
        analysis = replace(analysis, tune=line(merge(analysis.rest, 0), 0))
    rolls = [roll(passage, [part]) for part in analysis.rest]
    played = np.any(rolls or [roll(passage, [])], 0)
    tune = tidy(passage.notes_of(analysis.tune), passage) if analysis.tune else []
    bass = find_bass(analysis, rolls)
    cast = cast_players(players, options, bool(tune) and not _mostly_in(tune, kept), not _mostly_in(bass, kept))

    tunes = _share_tune(analysis, tune, cast)
    sung = sorted(note for notes in tunes.values() for note in notes) if cast.lead else tune
    leads = {player: passage.part_of(Track("", player.instrument.program, notes)) for player, notes in tunes.items()}
    for player in cast.tune_doubles:
        tunes[player] = _placed_tune(analysis, _in_full_sections(analysis, sung), player)

    figured, last_chord = _held_chords(analysis), analysis.last_chord
    if cast.bass:
        bass = _restruck(slowed(bass, analysis, skill.quick_gap, skill.line_gap), passage, figured and skill.pace >= 0)
        bass = tidy(_ended(bass, last_chord, passage.edges[passage.bar_at(last_chord) + 1]), passage)
        bass = _placed_bass(analysis, bass, cast.bass, sung)
    doubled = {player: _placed_bass(analysis, bass, player, sung, 4) for player in cast.bass_doubles}
    scene = set_scene(analysis, played, sung, bass, options.creativity)

    kept_parts = [passage.part_of(track) for track in kept]
    taken = merge(kept_parts, 0) if kept else None
    left = [without(part, taken) for part in analysis.rest] if taken else analysis.rest
    contents, spare = _contents(passage, left), _contents(passage, analysis.rest) if kept else None
    fixed = _sounding_by_bar(passage, [*bass, *(n for track in kept for n in track.notes)])
    seating = Seating(analysis, cast, scene, played, leads, options, figured)
    keep = (
        1
        if figured
        else 4
        if options.creativity <= 0.4
        else 3
        if options.creativity <= 0.6
        else 2
        if options.creativity <= 0.8
        else 1
    )

    bars = []
    for section in analysis.sections:
        for b, seats in zip(section.bars, seating.seats(section)):
            metre, content = passage.metres[b], contents[b] or (spare[b] if spare else [])
            given = [(part.program, part.bars[b]) for part in leads.values()]
            given += [(part.program, thin(part.bars[b], metre, 8 / len(kept))) for part in kept_parts]
            bars.append(BarPlan(passage.edges[b], metre, content, given, keep, seats if content else [], fixed[b]))
    return Plan(analysis, options, cast, scene, bars, tunes, doubled)
