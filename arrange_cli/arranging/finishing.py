"""From written bars to parts that one player can play: lengths, breaths, hands and the pedal."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

import numpy as np

from arrange_cli.arranging.analysis import Analysis
from arrange_cli.arranging.casting import Player
from arrange_cli.arranging.hands import even_chords, in_order, release, split_hands
from arrange_cli.arranging.lines import tidy
from arrange_cli.arranging.plan import Plan
from arrange_cli.music.song import QUARTER, Note, Track

LONGEST_BREATH = 8.0  # seconds of playing
BREATH = 0.18  # the least seconds of rest in which to take one
PEDALLED = range(6)  # the programs of pianos


def with_breaths(notes: Sequence[Note], analysis: Analysis) -> list[Note]:
    """A single line with a rest at least every few seconds, taken from its longest note, by choice at a bar line."""
    passage, line = analysis.passage, list(notes)
    seconds = np.append(0, np.repeat(analysis.tick_seconds, np.diff(passage.edges)).cumsum()).tolist()

    def end(k: int) -> int:
        return line[k].onset + line[k].duration

    def shortened(k: int, limit: int) -> int:
        """The note's length if it leaves a breath before `limit`, on a value that reads well."""
        note, least = line[k], analysis.ticks(BREATH, passage.bar_at(line[k].onset))
        triplet = (note.onset - passage.edges[passage.bar_at(note.onset)]) % 3 or (limit - note.onset) % 3
        unit = 4 if triplet else QUARTER if note.duration >= 36 else 6 if note.duration >= QUARTER else 3
        return min(note.duration, limit - note.onset - -(-least // unit) * unit)

    first = k = 0
    while k < len(line):
        if k > first and seconds[line[k].onset] - seconds[end(k - 1)] >= BREATH:
            first = k
        if seconds[end(k)] - seconds[line[first].onset] <= LONGEST_BREATH:
            k += 1
        elif k == first:
            most = bisect_left(seconds, seconds[line[k].onset] + LONGEST_BREATH) - 1 - line[k].onset
            line[k] = line[k]._replace(duration=max(3, most // QUARTER * QUARTER))
            k += 1
        else:
            late = [j for j in range(first, k) if seconds[end(j)] - seconds[line[first].onset] > LONGEST_BREATH / 3]

            def ease(j: int) -> tuple[bool, int]:
                at_bar_line = passage.edges[passage.bar_at(line[j + 1].onset)] == line[j + 1].onset
                return shortened(j, line[j + 1].onset) > 0, min(line[j].duration, 36) + 9 * at_bar_line

            j = max(reversed(late or range(first, k)), key=ease)
            if (length := shortened(j, line[j + 1].onset)) > 0:
                line[j], first = line[j]._replace(duration=length), j + 1
            else:  # in a run of short notes, a player leaves one out
                del line[j]
                k -= 1
    return line


def pedalling(analysis: Analysis, left: Sequence[Note]) -> list[tuple[int, int]]:
    """Changed with each chord, and left up where the left hand runs through other notes."""
    onsets, spans = [note.onset for note in left], []
    for chord in analysis.chords:
        stop = min(chord.onset + chord.duration, analysis.passage.edges[-1])
        under = left[bisect_left(onsets, chord.onset) : bisect_left(onsets, stop)]
        strays = [note.onset for note in under if note.pitch % 12 not in (*chord.tones, chord.bass)]
        stop = min([stop, *strays])
        if under and (stop - under[0].onset) * analysis.tick_seconds[analysis.passage.bar_at(chord.onset)] >= 0.4:
            spans.append((under[0].onset, stop))
    return spans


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


def finish(plan: Plan, player: Player, written: list[Note]) -> list[Track]:
    """The player's track, or a keyboard's two, without dynamics."""
    analysis, instrument = plan.analysis, player.instrument
    tune, written = plan.tunes.get(player, []), written + plan.doubled_bass.get(player, [])
    track = partial(Track, program=instrument.program, instrument=instrument, role=_role(plan, player))
    if player.keyboard:
        bass = list(plan.scene.bass_notes.values()) if player is plan.cast.bass else []
        right, left = split_hands(written, tune, bass, analysis, plan.options.skill)
        pedal = pedalling(analysis, left) if instrument.program in PEDALLED else []
        return [
            track(f"{player.name} (right hand)", notes=right, hand="right", pedal=pedal),
            track(f"{player.name} (left hand)", notes=left, hand="left", pedal=pedal),
        ]
    sung = {note.onset for note in tune}
    written = tidy(even_chords(in_order([note for note in written if note.onset not in sung])), analysis.passage)
    notes = release([*tune, *written], (), lambda _: False)
    if instrument.breathes:
        notes = with_breaths(notes, analysis)
    return [track(player.name, notes=notes)]
