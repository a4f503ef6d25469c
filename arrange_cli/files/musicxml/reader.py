"""From a MusicXML score to a song: repeats written out, ties joined, everything at sounding pitch."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from math import ceil
from operator import itemgetter
from typing import TypeVar
from xml.etree.ElementTree import Element

import numpy as np

from arrange_cli.errors import ArrangeError
from arrange_cli.files.limits import check_tracks
from arrange_cli.files.musicxml.document import number, open_score, words
from arrange_cli.files.musicxml.form import playing_order
from arrange_cli.files.musicxml.measures import PartReader, WrittenMeasure
from arrange_cli.files.track_names import program_for_name
from arrange_cli.music.changes import changes_only, prevailing_bpm
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.metre import QUARTER, Metre
from arrange_cli.music.song import Bar, Chord, Lyric, Mark, Note, Song, Tempo, Track, without_overlaps
from arrange_cli.rhythm.bars import TimeSignature, check_length, corrected_signatures, lay_bars
from arrange_cli.rhythm.quantizing import snap_written

VOICE = 53
Value = TypeVar("Value")
PlayingOrder = list[tuple[float, int]]  # each measure's start and index, in the order of playing


def read_musicxml(data: bytes, pickup: int | None, metre: Metre | None) -> Song:
    root = open_score(data)
    elements = [part.findall("measure") for part in root.iterfind("part")]
    count = max(map(len, elements), default=0)
    if not count:
        raise ArrangeError("no notes to arrange")
    check_length(count)
    check_tracks(len(elements))
    described = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    descriptions = [described.get(part.get("id"), Element("score-part")) for part in root.iterfind("part")]
    parts = [
        [*map(PartReader(description).read, measures), *(WrittenMeasure() for _ in range(count - len(measures)))]
        for description, measures in zip(descriptions, elements)
    ]
    stated = [Metre(*next((m.metre for m in column if m.metre), (4, 4))) for column in zip(*parts)]
    lengths = [max(m.length for m in column) or each.length for column, each in zip(zip(*parts), stated)]
    order = playing_order(elements)
    starts = [round(start, 4) for start in accumulate((lengths[k] for k in order), initial=0.0)]
    played = list(zip(starts, order))

    signatures = _signatures([stated[k] for k in order], [round(start) for start in starts])
    attacks = (start + note.start for part in parts for start, k in played for note in part[k].notes)
    signatures = corrected_signatures(signatures, min(attacks, default=0) if pickup else 0, pickup, metre)
    bars = lay_bars(signatures, round(starts[-1]))
    tracks = [track for pair in zip(descriptions, parts) for track in _tracks(*pair, played, bars)]
    if not tracks:
        raise ArrangeError("no notes to arrange")
    end = ceil(max(note.end for track in tracks for note in track.notes))
    bars = lay_bars(signatures, end)

    def gathered(pick: Callable[[WrittenMeasure], list[tuple[float, Value]]]) -> list[tuple[int, Value]]:
        found = {onset: value for part in reversed(parts) for onset, value in _placed(part, played, pick)}
        return sorted((item for item in found.items() if item[0] < bars[-1].end), key=itemgetter(0))

    _carry_tempos(parts)
    tempos = changes_only([Tempo(*item) for item in gathered(lambda measure: measure.tempos)])
    keyed = next((part for part in parts if any(not n.drum for m in part for n in m.notes)), parts[0])
    keys = [key._replace(onset=onset) for onset, key in _placed(keyed, played, lambda measure: measure.keys)]
    return Song(
        tracks,
        bars,
        bpm=prevailing_bpm(tempos, end),
        title=_title(root),
        tempos=tempos,
        keys=changes_only([key for key in keys if key.onset < end]),
        lyrics=max((_lyrics(part, played) for part in parts), key=len),
        marks=[Mark(*item) for item in gathered(lambda measure: measure.marks)],
        chords=_chords(gathered(lambda measure: measure.chords), bars[-1].end),
        warnings=[] if tempos else ["the score states no tempo; assuming 120 bpm"],
    )


def _title(root: Element) -> str:
    credits = [c.findtext("credit-words") for c in root.iterfind("credit") if c.findtext("credit-type") == "title"]
    titles = map(words, [root.findtext("movement-title"), root.findtext("work/work-title"), *credits])
    return next((title for title in titles if title.casefold() not in ("", "untitled", "untitled score")), "")


def _placed(
    part: list[WrittenMeasure], played: PlayingOrder, pick: Callable[[WrittenMeasure], list[tuple[float, Value]]]
) -> list[tuple[int, Value]]:
    return [(round(start + offset), value) for start, k in played for offset, value in pick(part[k])]


def _carry_tempos(parts: list[list[WrittenMeasure]]) -> None:
    """Start each measure with the tempo that is in force there on the page, so that a jump returns to it."""
    columns = [sorted(tempo for measure in column for tempo in measure.tempos) for column in zip(*parts)]
    bpm = next((tempos[0][1] for tempos in columns if tempos), None)
    for measure, tempos in zip(parts[0], columns):
        if bpm:
            measure.tempos = [(0, bpm), *tempos]
            bpm = measure.tempos[-1][1]


def _signatures(stated: list[Metre], starts: list[int]) -> list[TimeSignature]:
    """One for each bar. A bar that a repeat sign splits is whole again, and an overfull one gets a longer metre."""
    found: list[TimeSignature] = []
    for metre, start, stop in zip(stated, starts, starts[1:]):
        if stop == start or (found and found[-1].metre == metre and stop == found[-1].onset + metre.length):
            continue
        if stop - start > metre.length:
            metre = metre._replace(numerator=min(math.ceil((stop - start) * metre.denominator / (4 * QUARTER)), 255))
        found.append(TimeSignature(start, metre))
    return found or [TimeSignature(0, stated[0])]


def _tracks(description: Element, part: list[WrittenMeasure], played: PlayingOrder, bars: list[Bar]) -> list[Track]:
    """The part's pitched notes, all its staves together, and its drum notes."""
    levels = sorted((k, offset, velocity) for k, measure in enumerate(part) for offset, velocity in measure.velocities)
    rows: dict[bool, list[list[float]]] = {False: [], True: []}
    ringing: dict[tuple[int, float], list[float]] = {}  # notes that are tied on, by pitch and end
    for start, k in played:
        for note in sorted(part[k].notes):
            onset = start + note.start
            row = ringing.pop((note.pitch, round(onset, 1)), None) if note.tied_back else None
            if row is None:
                level = bisect_right(levels, (k, note.start + 1e-3))
                row = [onset, 0, note.pitch, note.velocity or (levels[level - 1][2] if level else 80)]
                rows[note.drum].append(row)
            row[1] = onset + note.length
            if note.tied_on:
                ringing[note.pitch, round(row[1], 1)] = row
    name = words(description.findtext("part-name")) or words(description.findtext("score-instrument/instrument-name"))
    tracks = []
    for drum, found in rows.items():
        if found:
            start_, end, pitch, velocity = np.array(found).T
            onsets, durations = snap_written(start_, end, bars)
            notes = map(Note, *(column.astype(int).tolist() for column in (onsets, pitch, durations, velocity)))
            tracks.append(Track(name, DRUMS if drum else _program(description, name, part), without_overlaps(notes)))
    return tracks


def _program(description: Element, name: str, part: list[WrittenMeasure]) -> int:
    if 1 <= (stated := number(description.findtext("midi-instrument/midi-program"))) <= 128:
        return int(stated) - 1
    named = program_for_name(f"{name} {description.findtext('score-instrument/instrument-name', '')}")
    return named if named is not None else VOICE if any(measure.verses for measure in part) else 0


def _lyrics(part: list[WrittenMeasure], played: PlayingOrder) -> list[Lyric]:
    """The second time through a measure takes its second verse, if it has one."""
    lyrics = {}
    passes: Counter[int] = Counter()
    for start, k in played:
        if verses := sorted(part[k].verses):
            for offset, lyric in part[k].verses[verses[passes[k] % len(verses)]]:
                lyrics[round(start + offset)] = lyric._replace(onset=round(start + offset))
        passes[k] += 1
    return sorted(lyrics.values())


def _chords(symbols: list[tuple[int, Chord | None]], end: int) -> list[Chord]:
    """Each symbol holds until the next."""
    stops = [onset for onset, _ in symbols[1:]] + [end]
    return [chord._replace(onset=at, duration=stop - at) for (at, chord), stop in zip(symbols, stops) if chord]
