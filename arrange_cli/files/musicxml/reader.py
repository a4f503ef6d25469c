"""From a MusicXML score to a song: repeats written out, ties joined, everything at sounding pitch."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from operator import attrgetter, itemgetter
from typing import TypeVar

from arrange_cli.errors import ArrangeError
from arrange_cli.files.limits import check_tracks
from arrange_cli.files.musicxml import credits
from arrange_cli.files.musicxml.document import open_score
from arrange_cli.files.musicxml.form import playing_order
from arrange_cli.files.musicxml.lengths import fit_measure, full_length
from arrange_cli.files.musicxml.measures import PartReader
from arrange_cli.files.musicxml.shorthand import write_out
from arrange_cli.files.musicxml.signs import read_signs
from arrange_cli.files.musicxml.swing import swing
from arrange_cli.files.musicxml.tempo_words import customary_bpm, feel_named
from arrange_cli.files.musicxml.tracks import PlayingOrder, part_lyrics, part_tracks
from arrange_cli.files.musicxml.written import WrittenMeasure, WrittenPart
from arrange_cli.music.changes import changes_only, prevailing_bpm
from arrange_cli.music.metre import COMMON_TIME, WHOLE, Metre
from arrange_cli.music.song import Bar, Chord, Feel, FeelName, Key, Mark, Note, Repeat, Song, Tempo, Time, Track, exact
from arrange_cli.rhythm.bars import TimeSignature, check_length, corrected_signatures, lay_bars

Value = TypeVar("Value")
Pick = Callable[[WrittenMeasure], list[tuple[Time, Value]]]
_LOWEST_BASS, _LOWEST_CHORD_TONE = 36, 55
_MOST_NAMED = 5  # bars in a warning


def read_musicxml(data: bytes, pickup: int | None, metre: Metre | None) -> Song:
    root = open_score(data)
    elements = [part.findall("measure") for part in root.iterfind("part")]
    count = max(map(len, elements), default=0)
    if not count:
        raise ArrangeError("no notes to arrange")
    check_length(count)
    check_tracks(len(elements))
    described = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    descriptions = [described.get(part.get("id")) for part in root.iterfind("part")]
    parts = [
        [*map(PartReader(description).read, measures), *(WrittenMeasure() for _ in range(count - len(measures)))]
        for description, measures in zip(descriptions, elements)
    ]
    if feel := feel_named(credits.style(root)):
        parts[0][0].feels.insert(0, (0, feel))

    metres = [next((m.metre for m in column if m.metre), COMMON_TIME) for column in zip(*parts)]
    lengths, warnings = _fit_measures(parts, metres)
    write_out(parts)
    _carry_feels(parts, metres, lengths)
    warnings += _carry_tempos(parts, metres)
    keyed = _agree_on_keys(parts)

    played, signatures, last = _lay_out(playing_order(read_signs(elements)), metres, lengths)
    check_length(last // (4 * WHOLE))
    tracks = [track for pair in zip(descriptions, parts) for track in part_tracks(*pair, played)]

    def gathered(pick: Pick[Value], among: list[WrittenPart] = parts) -> list[tuple[int, Value]]:
        placed = ((start + at, value) for part in reversed(among) for start, k in played for at, value in pick(part[k]))
        return sorted({round(onset): value for onset, value in placed}.items(), key=itemgetter(0))

    symbols = gathered(attrgetter("chords"))
    is_chart = any(chord for _, chord in symbols) and (all(t.drums for t in tracks) or any(map(_only_slashes, parts)))
    if is_chart:
        tracks.append(_block_chords(_chords(symbols, last), lay_bars(signatures, last)))
    if not (tracks := [track for track in tracks if track.notes]):
        raise ArrangeError("no notes to arrange")
    first = min(track.notes[0].onset for track in tracks)
    end = math.ceil(max(note.end for track in tracks for note in track.notes))
    bars = lay_bars(corrected_signatures(signatures, float(first), pickup, metre), end)

    def inside(found: list[tuple[int, Value]]) -> list[tuple[int, Value]]:
        return [item for item in found if item[0] < bars[-1].end]

    tempos = changes_only([Tempo(*item) for item in inside(gathered(attrgetter("tempos")))])
    feels = inside(gathered(attrgetter("feels")))
    keys = [key._replace(onset=onset) for onset, key in gathered(attrgetter("keys"), [keyed]) if onset < end]
    return Song(
        tracks,
        bars,
        bpm=prevailing_bpm(tempos, end),
        title=credits.title(root),
        composer=credits.composer(root),
        tempos=tempos,
        tempo_words=[Mark(*item) for item in inside(gathered(attrgetter("tempo_words")))],
        feels=[Feel(*feel) for feel, before in zip(feels, [(0, None), *feels]) if feel[1] != before[1]],
        repeats=_repeats(played, last, bars[-1].end),
        keys=changes_only(keys),
        lyrics=max((part_lyrics(part, played) for part in parts), key=len),
        marks=[Mark(*item) for item in inside(gathered(attrgetter("marks")))],
        chords=_chords(inside(symbols), bars[-1].end),
        warnings=warnings,
    )


def _fit_measures(parts: list[WrittenPart], metres: list[Metre]) -> tuple[list[Time], list[str]]:
    fitted = [fit_measure(column, metre) for column, metre in zip(zip(*parts), metres)]
    mended = [parts[0][k].label[:8] or str(k + 1) for k, (_, moved) in enumerate(fitted) if moved]
    named = ", ".join(mended[:_MOST_NAMED]) + (" and more" if len(mended) > _MOST_NAMED else "")
    warning = f"a part has too many beats in {'bars' if len(mended) > 1 else 'bar'} {named}; its notes were fitted in"
    return [length for length, _ in fitted], [warning] if mended else []


def _carried(parts: list[WrittenPart], pick: Pick[Value], value: Value) -> list[list[tuple[Time, Value]]]:
    """Start each measure with what is in force there on the page, so that a jump returns to it.

    All parts' changes are left with the first part.
    """
    carried = []
    for column in zip(*parts):
        changes = [(0, value), *sorted((each for m in reversed(column) for each in pick(m)), key=itemgetter(0))]
        for measure in column:
            pick(measure).clear()
        pick(column[0]).extend(changes)
        carried.append(changes)
        value = changes[-1][1]
    return carried


def _carry_tempos(parts: list[WrittenPart], metres: list[Metre]) -> list[str]:
    """Returns a warning if the tempo had to be assumed."""
    columns, warnings = list(zip(*parts)), []
    if not any(measure.tempos for column in columns for measure in column):
        for column, metre in zip(columns, metres):
            for start, said in (each for measure in column for each in measure.tempo_words):
                # "poco allegro" in passing is a nuance; a heading has a capital.
                if (said[0].isupper() or column is columns[0]) and (bpm := customary_bpm(said, metre)):
                    column[0].tempos.append((start, bpm))
                    warnings.append(f"the score states no tempo; assuming {bpm} bpm for {said!r}")
    stated = (sorted(tempo for measure in column for tempo in measure.tempos) for column in columns)
    if (opening := next((tempos[0][1] for tempos in stated if tempos), None)) is None:
        return ["the score states no tempo; assuming 120 bpm"]
    _carried(parts, attrgetter("tempos"), opening)
    return warnings[:1]


def _carry_feels(parts: list[WrittenPart], metres: list[Metre], lengths: list[Time]) -> None:
    if not any(measure.feels for part in parts for measure in part):
        return
    unmarked: FeelName = "straight"
    carried = _carried(parts, attrgetter("feels"), unmarked)
    for k, (column, feels, metre) in enumerate(zip(zip(*parts), carried, metres)):
        is_upbeat = k == 0 or lengths[k - 1] < full_length(metres[k - 1])
        swing(column, feels, metre, max(full_length(metre) - lengths[k], 0) if is_upbeat else 0)
        if metre.compound:
            column[0].feels = [(0, "compound")]


def _agree_on_keys(parts: list[WrittenPart]) -> WrittenPart:
    """The part whose key signatures are the song's. One that is written in the enharmonic key is spelled as it is."""
    pitched = [part for part in parts if any(n.sound == "pitched" for measure in part for n in measure.notes)]
    signed = [part for part in pitched if any(measure.keys for measure in part)] or pitched or parts
    keyed = next((part for part in signed if not any(measure.transposes for measure in part)), signed[0])
    for k, reference in enumerate(keyed):
        stated = [[key.fifths for _, key in part[k].keys[:1]] for part in parts]
        reference.keys = [(start, _signable(key)) for start, key in reference.keys]
        for part, fifths in zip(parts, stated):
            if fifths and reference.keys and abs(shift := reference.keys[0][1].fifths - fifths[0]) == 12:
                for note in part[k].notes:
                    note.spelling = None if note.spelling is None else note.spelling + shift
    return keyed


def _signable(key: Key) -> Key:
    return key if abs(key.fifths) <= 7 else key._replace(fifths=(key.fifths + 6) % 12 - 6)


def _lay_out(
    order: list[int], metres: list[Metre], lengths: list[Time]
) -> tuple[PlayingOrder, list[TimeSignature], int]:
    """Where each measure starts, a signature for each bar, and the end. Bar lines fall on whole ticks.

    A bar that a repeat sign splits is whole again, and an overfull one gets a longer metre.
    """
    played: PlayingOrder = []
    signatures: list[TimeSignature] = []
    now: Time = 0
    for k in order:
        metre, length = metres[k], lengths[k]
        if not (signatures and signatures[-1] == (now + length - full_length(metre), metre)):
            if length > full_length(metre):
                metre = metre._replace(numerator=min(math.ceil(length * metre.denominator / WHOLE), 255))
            now = math.ceil(now)
            signatures.append(TimeSignature(now, metre))
            if not played and length < full_length(metre):
                now = exact(-length % 1)  # a pickup ends on the bar line
        played.append((now, k))
        now = exact(now + length)
    return played, signatures, math.ceil(now)


def _repeats(played: PlayingOrder, last: int, end: int) -> list[Repeat]:
    """Each run of measures that were heard before in one piece."""
    starts = [*(round(start) for start, _ in played), last]
    heard: dict[int, int] = {}
    repeats: list[Repeat] = []
    for (_, k), start, stop in zip(played, starts, starts[1:]):
        if (first := heard.setdefault(k, start)) == start or start >= end:
            continue
        if repeats and repeats[-1].end == start and repeats[-1].first - repeats[-1].onset == first - start:
            repeats[-1] = repeats[-1]._replace(end=min(stop, end))
        else:
            repeats.append(Repeat(start, min(stop, end), first))
    return repeats


def _chords(symbols: list[tuple[int, Chord | None]], end: int) -> list[Chord]:
    """Each symbol holds until the next."""
    stops = [onset for onset, _ in symbols[1:]] + [end]
    held = ((at, min(stop, end), chord) for (at, chord), stop in zip(symbols, stops))
    return [chord._replace(onset=at, duration=stop - at) for at, stop, chord in held if chord and at < stop]


def _only_slashes(part: WrittenPart) -> bool:
    sounds = {note.sound for measure in part for note in measure.notes}
    return "slash" in sounds and not sounds & {"pitched", "drum"} and any(measure.chords for measure in part)


def _block_chords(chords: list[Chord], bars: list[Bar]) -> Track:
    """What a chart's player plays, at its plainest: each chord over its bass, at each change and each bar line."""
    lines = [bar.start for bar in bars]
    notes = []
    for chord in chords:
        end = chord.onset + chord.duration
        onsets = [chord.onset, *lines[bisect_right(lines, chord.onset) : bisect_left(lines, end)]]
        tones = {_LOWEST_CHORD_TONE + (tone - _LOWEST_CHORD_TONE) % 12 for tone in chord.tones}
        pitches = sorted({_LOWEST_BASS + chord.bass, *tones}, reverse=True)
        notes += [Note(at, pitch, stop - at) for at, stop in zip(onsets, [*onsets[1:], end]) for pitch in pitches]
    return Track("Chords", 0, notes)
