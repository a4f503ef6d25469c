"""A song as training keeps it, and the packed corpus.

A shard, corpus-*.xz, holds one line of JSON that describes its songs, then four bytes a note, track after track:
ticks since the track's previous note (two bytes, little endian), pitch, and duration (for drums, velocity // 16).
"""

from __future__ import annotations

import json
import lzma
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from arrange_cli.errors import ArrangeError
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.metre import Metre
from arrange_cli.music.passage import Layer, Passage
from arrange_cli.music.song import Song

SHARDS = "corpus-*.xz"
LONGEST_REST = 0xFFFF  # ticks between two notes of a track that the format can hold
_NOTE = np.dtype([("wait", "<u2"), ("pitch", "u1"), ("third", "u1")])
_metre = cache(Metre.lasting)
_PLAIN_FIELDS = ("name", "source", "split", "weight", "bpm", "shift", "programs")


@dataclass(eq=False)
class Record:
    """A snapped song in its own key. A kit, if it has one, is the last track."""

    name: str
    source: str  # lakh, slakh, pop909, classical, lieder, quartets, orchestra, or files for any other song
    split: str  # train, validation or test; empty until one is chosen
    bpm: float
    shift: int  # semitones to C major or A minor
    metres: list[Metre]
    programs: list[int]
    notes: list[np.ndarray]  # for each track, rows of (onset in the song, pitch, duration), ordered as a Part's
    melody: int | None = None  # a track
    melody_marked: bool = False  # the file itself says so, by lyrics or a track name
    weight: float = 1.0  # under 1 where the corpus has other versions of the song

    @cached_property
    def edges(self) -> np.ndarray:
        return np.cumsum([0, *(metre.length for metre in self.metres)])

    @property
    def pitched_notes(self) -> int:
        return sum(len(notes) for program, notes in zip(self.programs, self.notes) if program != DRUMS)

    @property
    def chorale(self) -> bool:
        """Four piano tracks are taken for the voices of a chorale or fugue."""
        return self.programs == [0] * 4

    @property
    def solo(self) -> bool:
        """It is a piece for one pianist."""
        return max(self.programs) < 8 and self.source != "lieder" and not self.chorale

    def passage(self, first: int = 0, count: int | None = None, shift: int = 0) -> Passage:
        """Those bars, transposed, with the tracks that play in them."""
        metres = self.metres[first : None if count is None else first + count]
        edges = self.edges[first : first + len(metres) + 1]
        passage = Passage(metres, self.bpm, [])
        for track, (program, notes) in enumerate(zip(self.programs, self.notes)):
            cuts = notes[:, 0].searchsorted(edges)
            if cuts[0] == cuts[-1]:
                continue
            onsets, pitches, thirds = notes[cuts[0] : cuts[-1]].T
            onsets = onsets - edges[:-1].repeat(cuts[1:] - cuts[:-1])
            if program != DRUMS:
                pitches = pitches + shift
                pitches += 12 * (pitches < 0) - 12 * (pitches > 127)
            events, stops = list(zip(onsets.tolist(), pitches.tolist(), thirds.tolist())), (cuts - cuts[0]).tolist()
            layer = Layer(program, [events[a:z] for a, z in zip(stops, stops[1:])], track == self.melody)
            if program == DRUMS:
                passage.drums = layer
            else:
                passage.layers.append(layer)
        return passage

    def song(self) -> Song:
        """With its tracks in the record's order, so that `melody` indexes them. Names and dynamics are not kept."""
        passage = self.passage()
        layers = passage.layers + ([passage.drums] if passage.drums else [])
        return Song([passage.track_of(layer) for layer in layers], passage.bars, self.bpm, self.name)


def pack(records: Sequence[Record]) -> bytes:
    """A shard before compression."""
    heads, blocks = [], []
    for record in records:
        head = {key: getattr(record, key) for key in (*_PLAIN_FIELDS, "melody_marked")}
        melody = -1 if record.melody is None else record.melody
        bars = [(metre.length, min(metre.denominator, 8)) for metre in record.metres]
        heads.append(head | {"bars": bars, "melody": melody, "counts": list(map(len, record.notes))})
        for notes in record.notes:
            columns = [np.diff(notes[:, 0], prepend=0), notes[:, 1], notes[:, 2]]
            blocks.append(np.rec.fromarrays(columns, dtype=_NOTE).tobytes())
    return b"".join([json.dumps(heads).encode(), b"\n", *blocks])


def unpack(data: bytes) -> list[Record]:
    line = data.index(b"\n")
    rows, at, records = np.frombuffer(data, _NOTE, offset=line + 1), 0, []
    for head in json.loads(data[:line]):
        tracks = []
        for count in head["counts"]:
            notes, block = np.empty((count, 3), np.int32), rows[at : at + count]
            notes[:, 0], notes[:, 1], notes[:, 2] = block["wait"].cumsum(), block["pitch"], block["third"]
            tracks.append(notes)
            at += count
        record = Record(
            **{key: head[key] for key in _PLAIN_FIELDS},
            metres=[_metre(*bar) for bar in head["bars"]],
            notes=tracks,
            melody=None if head["melody"] < 0 else head["melody"],
            melody_marked=head.get("melody_marked", False),
        )
        records.append(record)
    if at != len(rows):
        raise ValueError("its notes do not match their counts")
    return records


def read_shard(path: Path) -> list[Record]:
    try:
        return unpack(lzma.decompress(path.read_bytes()))
    except OSError as error:
        raise ArrangeError(f"cannot read {path}: {error.strerror}") from error
    except (lzma.LZMAError, ValueError, KeyError, TypeError) as error:
        raise ArrangeError(f"{path} is damaged, or no shard of a packed corpus: {error}") from error
