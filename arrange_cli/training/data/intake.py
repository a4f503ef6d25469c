"""One file to its records, through the reader, key finder and melody finder that arranging uses."""

from __future__ import annotations

import re
from pathlib import Path, PurePosixPath

import numpy as np

from arrange_cli.analysis.keys import song_key
from arrange_cli.analysis.melody.finder import find_melody
from arrange_cli.analysis.melody.marks import SURE, mark_odds
from arrange_cli.errors import ArrangeError
from arrange_cli.files.limits import MOST_SCORE_BYTES
from arrange_cli.files.read import parse_song
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.keys import normalizing_shift
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Layer, is_pitched, passage_of
from arrange_cli.music.song import Song
from arrange_cli.training.corpus import LONGEST_REST, Record, read_shard
from arrange_cli.training.data.sources import Entry

FEWEST_NOTES, FEWEST_IN_A_TRACK, MOST_TRACKS, MOST_BARS = 32, 4, 40, 4000
_SLAKH = re.compile(r"(?:/(train|validation|test|omitted))?/(Track\d{5})/(all_src|MIDI/S\d+)\.mid$")


class Skipped(Exception):
    """A file that is not trained on. The message is the reason that it is counted under."""


def title_of(name: str) -> str:
    """What versions of one song share: `Yesterday.2.mid` and `yesterday (live).mid` are both `yesterday`."""
    if slakh := _SLAKH.search(name):
        return slakh[2]
    return re.sub(r"\.\d+$|\(.*?\)|[\W_]", "", PurePosixPath(name).stem.casefold())


def read_records(entry: Entry) -> list[Record]:
    """A shard's songs, or the one song of any other file."""
    if entry.fault:
        raise Skipped(entry.fault)
    if not entry.packed:
        return [_read_record(entry)]
    try:
        return read_shard(Path(entry.path))
    except ArrangeError as error:
        raise Skipped(f"unreadable shard ({entry.name.name})") from error


def _read_record(entry: Entry) -> Record:
    name = str(entry.name)
    slakh = _SLAKH.search(name)
    if slakh and (slakh[1] == "omitted" or slakh[3] != "all_src"):
        raise Skipped("Slakh stems and omitted tracks")
    if entry.size > MOST_SCORE_BYTES:
        raise Skipped("too large")
    try:
        record = record_of(parse_song(entry.read(), name), name)
    except Skipped:
        raise
    except ArrangeError as error:
        raise Skipped("unreadable") from error
    except Exception as error:  # one file in a few hundred thousand must not end hours of preparation
        raise Skipped(f"unreadable ({type(error).__name__})") from error
    if slakh:
        record.source, record.split = "slakh", slakh[1] or ""
    return record


def record_of(song: Song, name: str) -> Record:
    passage, melody = passage_of(song), find_melody(song)
    if len(passage.metres) > MOST_BARS:
        raise Skipped("too long")
    pitched = [index for index, track in enumerate(song.tracks) if is_pitched(track.program)]
    record = Record(name, "files", "", song.bpm, normalizing_shift(song_key(song)), passage.metres, [], [])
    places: dict[tuple[int, bytes], int] = {}  # a track that only layers another is left out
    for index, layer in [*zip(pitched, passage.layers), *([(-1, passage.drums)] if passage.drums else [])]:
        notes = _playable_notes(layer, passage.edges)
        if len(notes) < FEWEST_IN_A_TRACK:
            continue
        place = places.setdefault((layer.program // 8, notes[:, :2].tobytes()), len(record.notes))
        if place == len(record.notes):
            record.programs.append(layer.program)
            record.notes.append(notes)
        if index == melody:
            record.melody, record.melody_marked = place, mark_odds(song, song.tracks[index]) >= SURE
    _check(record)
    return record


def _playable_notes(layer: Layer, edges: list[int]) -> np.ndarray:
    low, high = (35, 81) if layer.program == DRUMS else (21, 108)
    rows = [(start + o, p, third) for start, bar in zip(edges, layer.bars) for o, p, third in bar if low <= p <= high]
    return np.array(rows, np.int32).reshape(-1, 3)


def _check(record: Record) -> None:
    if record.pitched_notes < FEWEST_NOTES:
        raise Skipped("too few notes")
    if len(record.notes) > MOST_TRACKS:
        raise Skipped("too many tracks")
    if any(np.diff(notes[:, 0], prepend=0).max() > LONGEST_REST for notes in record.notes):
        raise Skipped("too long")
    attacks = np.concatenate([np.unique(notes[:, 0]) for notes in record.notes])
    in_bar = attacks - record.edges[record.edges.searchsorted(attacks, "right") - 1]
    phases = np.bincount(in_bar % (QUARTER // 2))
    if phases[0] < 0.8 * phases.max():
        raise Skipped("off the beat")
