"""Putting every part into its section's feel."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import GridNote, Passage
from arrange_cli.music.song import Hairpin, Part, Slur, Time, exact
from arrange_cli.planning.designs import Design
from arrange_cli.rhythm.swing import SIXTEENTHS, SWUNG_GRIDS, moved


def with_swung_ends(notes: list[GridNote], design: Design, passage: Passage) -> list[GridNote]:
    """In a swung section, a note that was let go on a straight eighth or sixteenth is let go with the others."""
    feel = design.heard_feel
    if feel not in SWUNG_GRIDS or passage.metres[design.bars.stop - 1].compound:
        return notes
    onsets, result = sorted({note.onset for note in notes}), []
    for note in notes:
        end = note.onset + note.duration
        place = (end - passage.edges[passage.bar_at(end - 1)]) % QUARTER
        if place in SIXTEENTHS["straight"] and place not in SWUNG_GRIDS[feel]:
            later = next(tick for tick in (*SWUNG_GRIDS[feel], QUARTER) if tick > place)
            k = bisect_right(onsets, end - 1)
            end = min([end + later - place, *onsets[k : k + 1]])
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
