"""Giving the song's own lines back what the model's grid left out: exact time, spelling, marks and slurs."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.music.instruments import Instrument
from arrange_cli.music.passage import GridNote, fold, in_order
from arrange_cli.music.song import Note, NoteMark, Part, Slur, Time, Track, exact

Place = tuple[int, int]  # a note's onset and pitch


def restored(part: Part, notes: list[GridNote], copied: Collection[Place], analysis: Analysis) -> Part:
    """The part with those notes, of which the `copied` are the song's."""
    source = analysis.source_notes
    if source.plain or part.drums:
        return replace(part, notes=[Note(*note) for note in notes])
    tune = {note.onset: note.pitch for note in analysis.tune_notes}
    origins = {
        note[:2]: found
        for note in notes
        if note[:2] in copied and (found := source.at(note.onset, note.pitch, tune.get(note.onset)))
    }
    # A singer who has the tune's words has its rhythm too.
    sung = [source.at(int(word.onset), pitch, pitch) for word in part.lyrics if (pitch := tune.get(int(word.onset)))]
    times = {origin.tick: origin.run[0].onset for origin in (*sung, *origins.values()) if origin}

    result = []
    for note in notes:
        onset, end = times.get(note.onset, note.onset), note.onset + note.duration
        finish: Time = times.get(end, end)
        if origin := origins.get(note[:2]):
            last = origin.run[-1]
            finish = last.end if end - 1 < last.end < end + 1 and end not in times else finish
            stops: list[Time] = [*(each.onset for each in origin.run[1:]), finish]
            octaves = note.pitch - origin.pitch
            result += [
                _copy(each, note, octaves, stop, part.instrument)
                for each, stop in zip(origin.run, stops)
                if stop > each.onset
            ]
        elif finish > onset:
            result.append(Note(onset, note.pitch, exact(finish - onset), note.velocity))
    part = replace(
        part,
        notes=_with_fermatas(in_order(result), source.fermatas),
        lyrics=[word._replace(onset=times.get(int(word.onset), word.onset)) for word in part.lyrics],
    )
    for track in {id(origin.track): origin.track for origin in origins.values()}.values():
        part = _with_phrasing(
            part, track, [note for each in origins.values() if each.track is track for note in each.run]
        )
    return replace(part, slurs=_playable_slurs(part))


def _copy(original: Note, placed: GridNote, octaves: int, end: Time, instrument: Instrument) -> Note:
    low, high = instrument.range
    pitch = fold(original.pitch + octaves, instrument.range)
    return Note(
        original.onset,
        pitch,
        exact(end - original.onset),
        placed.velocity,
        spelling=original.spelling,
        marks=tuple(mark for mark in original.marks if _suits(mark, instrument)),
        graces=original.graces if all(low <= pitch + step <= high for step in original.graces) else (),
    )


def _suits(mark: NoteMark, instrument: Instrument) -> bool:
    needs = {
        "pizzicato": instrument.family == "bowed",
        "breath": instrument.breathes,
        "tremolo": not instrument.breathes,
        "arpeggio": False,  # one line of a spread chord is not spread
    }
    return needs.get(mark, True)


def _with_fermatas(notes: list[Note], fermatas: list[Time]) -> list[Note]:
    """Everyone who sounds at a fermata holds it."""
    held = []
    for note in notes:
        k = bisect_left(fermatas, note.onset)
        holds = k < len(fermatas) and fermatas[k] < note.end and "fermata" not in note.marks
        held.append(note._replace(marks=(*note.marks, "fermata")) if holds else note)
    return held


def _with_phrasing(part: Part, track: Track, played: list[Note]) -> Part:
    """The track's hairpins where the part has `played` its notes, and its slurs where those are the highest."""
    if not (track.slurs or track.hairpins):
        return part
    highest = {note.onset: note.pitch for note in reversed(track.notes)}
    on_top = {note.onset for note in played if note.pitch == highest[note.onset]}
    onsets = sorted(note.onset for note in played)
    slurs = [slur for slur in track.slurs if slur.first in on_top and slur.last in on_top]
    hairpins = [each for each in track.hairpins if bisect_left(onsets, each.onset) < bisect_left(onsets, each.end)]
    return replace(part, slurs=sorted({*part.slurs, *slurs}), hairpins=sorted({*part.hairpins, *hairpins}))


def _playable_slurs(part: Part) -> list[Slur]:
    """A slur stops at a rest and starts again after it, and one inside another is dropped."""
    ends = {note.onset: note.end for note in sorted(part.notes, key=lambda note: note.end)}
    onsets, slurs = sorted(ends), list[Slur]()
    for first, last in sorted(part.slurs, key=lambda slur: (slur.first, -slur.last)):
        if slurs and last <= slurs[-1].last:
            continue
        under = onsets[bisect_left(onsets, first) : bisect_right(onsets, last)]
        breaks = [k for k in range(1, len(under)) if ends[under[k - 1]] < under[k]]
        slurs += [Slur(under[a], under[z - 1]) for a, z in pairwise([0, *breaks, len(under)]) if z - a > 1]
    return slurs
