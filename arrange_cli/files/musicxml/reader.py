"""From a MusicXML score to a song: repeats written out, ties joined, everything at sounding pitch."""

from __future__ import annotations

import math
from operator import attrgetter, itemgetter

from arrange_cli.errors import ArrangeError
from arrange_cli.files.limits import check_tracks
from arrange_cli.files.musicxml import credits
from arrange_cli.files.musicxml.chart import block_track, held_chords, only_slashes
from arrange_cli.files.musicxml.document import open_score
from arrange_cli.files.musicxml.form import playing_order
from arrange_cli.files.musicxml.in_force import agree_on_keys, carry_feels, carry_tempos
from arrange_cli.files.musicxml.lengths import fit_measure, full_length, shared_metre
from arrange_cli.files.musicxml.measures import PartReader
from arrange_cli.files.musicxml.shorthand import write_out
from arrange_cli.files.musicxml.signs import read_signs
from arrange_cli.files.musicxml.tempo_words import feel_named
from arrange_cli.files.musicxml.tracks import PlayingOrder, part_lyrics, part_tracks
from arrange_cli.files.musicxml.written import Pick, Value, WrittenMeasure, WrittenPart
from arrange_cli.music.changes import changes_only, prevailing_bpm
from arrange_cli.music.metre import WHOLE, Metre
from arrange_cli.music.passage import nearest_tick
from arrange_cli.music.song import Feel, Mark, Repeat, Song, Tempo, Time, exact
from arrange_cli.rhythm.bars import TimeSignature, check_length, corrected_signatures, lay_bars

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

    metres = [shared_metre(column) for column in zip(*parts)]
    lengths, warnings = _fit_measures(parts, metres)
    write_out(parts)
    carry_feels(parts, metres, lengths)
    warnings += carry_tempos(parts, metres)
    keyed = agree_on_keys(parts)

    played, signatures, last = _lay_out(playing_order(read_signs(elements)), metres, lengths)
    check_length(last // (4 * WHOLE))
    tracks = [track for pair in zip(descriptions, parts) for track in part_tracks(*pair, played)]

    def gathered(pick: Pick[Value], among: list[WrittenPart] = parts) -> list[tuple[int, Value]]:
        placed = ((start + at, value) for part in reversed(among) for start, k in played for at, value in pick(part[k]))
        return sorted({nearest_tick(onset): value for onset, value in placed}.items(), key=itemgetter(0))

    symbols = gathered(attrgetter("chords"))
    is_chart = any(chord for _, chord in symbols) and (all(t.drums for t in tracks) or any(map(only_slashes, parts)))
    if is_chart:
        tracks.append(block_track(held_chords(symbols, last), lay_bars(signatures, last)))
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
        chords=held_chords(inside(symbols), bars[-1].end),
        warnings=warnings,
    )


def _fit_measures(parts: list[WrittenPart], metres: list[Metre]) -> tuple[list[Time], list[str]]:
    fitted = [fit_measure(column, metre) for column, metre in zip(zip(*parts), metres)]
    mended = [parts[0][k].label[:8] or str(k + 1) for k, (_, moved) in enumerate(fitted) if moved]
    named = ", ".join(mended[:_MOST_NAMED]) + (" and more" if len(mended) > _MOST_NAMED else "")
    warning = f"a part has too many beats in {'bars' if len(mended) > 1 else 'bar'} {named}; its notes were fitted in"
    return [length for length, _ in fitted], [warning] if mended else []


def _lay_out(
    order: list[int], metres: list[Metre], lengths: list[Time]
) -> tuple[PlayingOrder, list[TimeSignature], int]:
    """Where each measure starts, a signature for each bar on the tick nearest to its line, and the end.

    A bar that a repeat sign splits is whole again, and an overfull one gets a longer metre.
    """
    played: PlayingOrder = []
    signatures: list[TimeSignature] = []
    now: Time = 0
    bar_end: Time = 0  # of the last bar, if it were full
    for k in order:
        metre, length = metres[k], lengths[k]
        if not (signatures and signatures[-1].metre == metre and now + length == bar_end):
            if length > full_length(metre):
                metre = metre._replace(numerator=min(math.ceil(length * metre.denominator / WHOLE), 255))
            if now != bar_end and not metre.fine:
                now = math.ceil(now)
            signatures.append(TimeSignature(nearest_tick(now), metre))
            bar_end = now + full_length(metre)
            if not played and length < full_length(metre) and not metre.fine:
                now = exact(-length % 1)  # a pickup ends on a whole tick
        played.append((now, k))
        now = exact(now + length)
    return played, signatures, math.ceil(now)


def _repeats(played: PlayingOrder, last: int, end: int) -> list[Repeat]:
    """Each run of measures that were heard before in one piece."""
    starts = [*(nearest_tick(start) for start, _ in played), last]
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
