"""Putting every part into its section's feel."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from arrange_cli.music.metre import EIGHTH, QUARTER
from arrange_cli.music.passage import GridNote, Passage
from arrange_cli.music.song import Hairpin, Part, Slur, Time, exact
from arrange_cli.planning.designs import Design
from arrange_cli.rhythm.swing import SIXTEENTHS, SWUNG_GRIDS, moved


def with_swung_ends(notes: list[GridNote], design: Design, passage: Passage) -> list[GridNote]:
    """In a swung section a note before a rest ends on the section's grid, and a long one on a beat."""
    feel = design.heard_feel
    if feel not in SWUNG_GRIDS or passage.metres[design.bars.stop - 1].compound:
        return notes
    onsets, result = sorted({note.onset for note in notes}), []
    for note in notes:
        end = note.onset + note.duration
        beat = end - (end - passage.edges[passage.bar_at(end - 1)]) % QUARTER
        following = onsets[bisect_left(onsets, end) :][:1]
        if following != [end] and end < passage.edges[-1]:
            places = [beat + place for place in (*SWUNG_GRIDS[feel], QUARTER) if beat + place > note.onset]
            if beat - note.onset >= QUARTER and EIGHTH not in SWUNG_GRIDS[feel]:
                end = beat
            elif end - beat in SIXTEENTHS["straight"]:
                end = max((place for place in places if place <= end), default=min([places[0], *following]))
        result.append(note._replace(duration=min(end, passage.edges[-1]) - note.onset))
    return result


def in_planned_feel(part: Part, designs: Sequence[Design], passage: Passage) -> Part:
    """Swung where the plan swings a straight section, and the other way round."""
    changed = {b: design for design in designs if design.ticks_moved for b in design.bars}
    if not changed:
        return part

    def at(time: Time) -> Time:
        b = passage.bar_at(time)
        place = (time - passage.edges[b]) % QUARTER
        if b not in changed or time - place + QUARTER > passage.edges[b + 1]:
            return time
        return exact(time - place + moved(place, changed[b].heard_feel, changed[b].feel))

    return replace(
        part,
        notes=[
            note._replace(onset=at(note.onset), duration=exact(at(note.end) - at(note.onset))) for note in part.notes
        ],
        pedal=[(round(at(down)), round(at(up))) for down, up in part.pedal],
        lyrics=[word._replace(onset=at(word.onset)) for word in part.lyrics],
        slurs=[Slur(at(first), at(last)) for first, last in part.slurs],
        hairpins=[Hairpin(at(onset), at(end), louder) for onset, end, louder in part.hairpins],
    )
