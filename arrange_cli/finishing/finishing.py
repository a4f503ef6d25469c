"""From written bars to parts that one player can play: lengths, breaths, hands and the pedal."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.finishing.breathing import phrase_starts, with_breaths
from arrange_cli.finishing.lengths import as_one_voice
from arrange_cli.generation.hands import Hands
from arrange_cli.music.passage import GridNote
from arrange_cli.music.song import Note, Part
from arrange_cli.planning.casting import Player
from arrange_cli.planning.leads import in_full_sections
from arrange_cli.planning.plan import Plan

PEDALLED = range(6)  # the programs of pianos


def pedalling(analysis: Analysis, left: Sequence[GridNote], bass: Sequence[GridNote]) -> list[tuple[int, int]]:
    """Changed with each chord and each new bass note, and left up where the left hand runs through other notes."""
    passage, onsets, spans = analysis.passage, [note.onset for note in left], []
    moves = [note.onset for before, note in pairwise(bass) if (note.pitch - before.pitch) % 12]
    for chord in analysis.chords:
        end = min(chord.onset + chord.duration, passage.edges[-1])
        inside = moves[bisect_right(moves, chord.onset) : bisect_left(moves, end)]
        for start, stop in pairwise([chord.onset, *inside, end]):
            under = left[bisect_left(onsets, start) : bisect_left(onsets, stop)]
            stop = min([stop, *(note.onset for note in under if note.pitch % 12 not in (*chord.tones, chord.bass))])
            if under and stop - under[0].onset >= analysis.ticks(0.65, passage.bar_at(start)):
                spans.append((under[0].onset, stop))
    return spans


def _in_octaves(line: list[GridNote], by: int, analysis: Analysis) -> list[GridNote]:
    """The line doubled, where it is slow enough."""
    bar_at = analysis.passage.bar_at
    return [n._replace(pitch=n.pitch + by) for n in line if n.duration >= analysis.ticks(0.2, bar_at(n.onset))]


def _role(plan: Plan, player: Player) -> str:
    cast = plan.cast
    jobs = {
        "melody": player is cast.lead,
        "doubles the melody": player in cast.tune_doubles,
        "harmony": player in cast.inner or (player is cast.bass and player.instrument.chordal),
        "bass": player is cast.bass,
        "doubles the bass": player in cast.bass_doubles,
        "melody in turn": player is cast.second and player in plan.tunes,
    }
    return ", ".join(job for job, has in jobs.items() if has)


def _exact(notes: list[GridNote]) -> list[Note]:
    return [Note(*note) for note in notes]


def finish(plan: Plan, player: Player, written: list[GridNote]) -> list[Part]:
    """The player's track, or a keyboard's two, without dynamics."""
    analysis, instrument = plan.analysis, player.instrument
    tune, written = plan.tunes.get(player, []), written + plan.doubled_bass.get(player, [])
    track, role = partial(Part, program=instrument.program, instrument=instrument), _role(plan, player)
    if player.keyboard:
        planned = plan.scene.bass_notes if player is plan.cast.bass else {}
        bass = as_one_voice(
            (n for n in written if n.onset in planned and planned[n.onset].pitch == n.pitch), analysis.passage
        )
        if plan.options.difficulty == "hard":
            written += _in_octaves(in_full_sections(analysis, tune), -12, analysis) + _in_octaves(bass, 12, analysis)
        right, left = Hands(tune, bass, plan).share(written)
        pedal = pedalling(analysis, left, bass) if instrument.program in PEDALLED else []
        return [
            track(
                f"{player.name} (right hand)",
                notes=_exact(right),
                hand="right",
                pedal=pedal,
                role=role.replace(", bass", ""),
            ),
            track(
                f"{player.name} (left hand)",
                notes=_exact(left),
                hand="left",
                pedal=pedal,
                role="bass" if planned else "harmony",
            ),
        ]
    sung = {note.onset for note in tune}
    notes = as_one_voice([*tune, *(note for note in written if note.onset not in sung)], analysis.passage)
    if instrument.breathes:
        led = with_breaths(plan.tunes[plan.cast.lead], analysis) if plan.cast.lead else []
        notes = with_breaths(notes, analysis, phrase_starts(led), plan.cast.players.index(player))
    return [track(player.name, notes=_exact(notes), role=role)]
