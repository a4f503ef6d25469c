"""Each player's notes for a section: the lines that the song supplies, with what the model wrote around them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from arrange_cli.generation.keyboard.hands import Hands
from arrange_cli.generation.prompting import SectionTask
from arrange_cli.music.octaves import OCTAVE
from arrange_cli.music.passage import GridNote, in_order
from arrange_cli.planning.players import Player
from arrange_cli.rhythm.lengths import as_one_voice

_OCTAVES_FROM = 0.2  # seconds that a note must last to be doubled


class SectionNotes(NamedTuple):
    """One player's, in the song's time."""

    staves: list[list[GridNote]]  # a keyboard has two, the right hand's first
    tune: list[GridNote]  # those of them that are the tune's
    copied: list[GridNote]  # and those that are any line of the song's, the tune too


def gather(task: SectionTask, player: Player, written: list[GridNote]) -> SectionNotes:
    sketch = task.sketch
    tune, bass = sketch.tunes.get(player, []), sketch.basses.get(player, [])
    song_line = [*bass, *sketch.voices.get(player, [])]
    if not any(brief.player == player for bar in task.bars for brief in bar.briefs):
        written = _struck(song_line)
    # What the model wrote ends with its section, whose next may be anything. The song's own lines are tied over.
    tied = {note[:2] for note in song_line}
    written = [
        note
        if note[:2] in tied or note.onset >= sketch.last_chord
        else note._replace(duration=min(note.duration, sketch.end - note.onset))
        for note in written
    ]
    if player.keyboard:
        staves = _for_two_hands(task, player, tune, bass, written)
    else:
        staves = [_for_one_voice(task, player, _struck(tune), written)]

    def in_song(notes: Iterable[GridNote]) -> list[GridNote]:
        return in_order(note._replace(onset=note.onset + sketch.start) for note in _struck(notes))

    return SectionNotes(list(map(in_song, staves)), in_song(tune), in_song([*tune, *song_line]))


def _struck(notes: Iterable[GridNote]) -> list[GridNote]:
    """Without any that is tied over from the section before."""
    return [note for note in notes if note.onset >= 0]


def _for_one_voice(task: SectionTask, player: Player, tune: list[GridNote], written: list[GridNote]) -> list[GridNote]:
    sketch, sung = task.sketch, {note.onset for note in tune}
    stop = sketch.upbeat if player == task.design.upbeat else sketch.end
    notes = [*tune, *(note for note in written if note.onset < stop and note.onset not in sung)]
    ends = (note.onset + note.duration for note in notes)
    return as_one_voice(notes, sketch.passage, max([sketch.end, *ends]))


def _for_two_hands(
    task: SectionTask, player: Player, tune: list[GridNote], bass: list[GridNote], written: list[GridNote]
) -> list[list[GridNote]]:
    sketch, design = task.sketch, task.design
    played = {note[:2] for note in written}
    bass = [note for note in bass if note.onset < 0 or note[:2] in played]
    analysis = task.material.analysis
    fuller = design.level > analysis.section_around(design.bars).level
    if task.options.difficulty == "hard" or fuller:
        fullest = fuller or design.level >= max(section.level for section in analysis.sections)
        doubled = [(note, -OCTAVE) for note in _struck(tune) if fullest] + [(note, OCTAVE) for note in _struck(bass)]
        slow = [(note, by) for note, by in doubled if note.duration >= sketch.tempos.ticks(_OCTAVES_FROM, note.onset)]
        low, high = player.span
        written = written + [
            note._replace(pitch=note.pitch + by) for note, by in slow if low <= note.pitch + by <= high
        ]
    # The hands are held by a note that is tied over, as if it were struck at the bar line, but it is not written again.
    tied = {(0, note.pitch) for note in (*tune, *bass) if note.onset < 0}
    tune, bass = ([GridNote(max(0, o), p, min(d, o + d)) for o, p, d, _ in line] for line in (tune, bass))
    hands = Hands(tune, bass, sketch, task.options.skill).share(written)
    return [[note for note in hand if note[:2] not in tied and note.duration > 0] for hand in hands]
