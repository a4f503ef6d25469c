"""A prepared corpus: the songs stay on disk, and memory holds one table row for each."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arrange_cli.music.instruments import DRUMS
from arrange_cli.training.corpus import Record, unpack
from arrange_cli.training.data.intake import title_of
from arrange_cli.training.data.lookalikes import SKETCH, sketch

ROW = np.dtype(
    [
        ("chunk", "i4"),  # the song is `size` bytes at `offset` in that file
        ("offset", "i8"),
        ("size", "i4"),
        ("source", "S12"),
        ("split", "S10"),
        ("packed", "?"),
        ("weight", "f4"),
        ("origin", "u8"),  # hashes of its file's contents and its place there, of its title, and of its notes
        ("title", "u8"),
        ("identity", "u8"),
        ("sketch", "u4", SKETCH),
        ("bars", "i4"),
        ("notes", "i4"),
        ("solo", "?"),
        ("chorale", "?"),
        ("piano", "?"),
        ("kit_levels", "u1"),  # how many velocities its drums have; 0 without drums
    ]
)
SPLITS = np.array([b"train", b"validation", b"test"])


class Roster(NamedTuple):
    """The songs of a corpus, in order, told by what does not depend on the reader."""

    origins: np.ndarray
    splits: np.ndarray  # indexes of SPLITS
    weights: np.ndarray


def describe(record: Record, origin: str, hashes: np.ndarray) -> np.ndarray:
    """The record's row, but for its place."""
    row = np.zeros((), ROW)
    row["origin"] = _number(origin.encode())
    row["source"], row["split"], row["weight"] = record.source.encode(), record.split.encode(), record.weight
    row["title"] = _number(title_of(record.name).encode(errors="replace"))
    row["identity"] = _number(b"".join(notes.tobytes() for notes in record.notes))
    row["sketch"], row["bars"], row["notes"] = sketch(hashes), len(record.metres), sum(map(len, record.notes))
    row["solo"], row["chorale"], row["piano"] = record.solo, record.chorale, min(record.programs) < 8
    row["kit_levels"] = len(np.unique(record.notes[-1][:, 2])) if record.programs[-1] == DRUMS else 0
    return row


def _number(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


@dataclass(frozen=True, eq=False)
class Corpus:
    chunks: list[Path]
    table: np.ndarray  # of ROW
    skipped: dict[str, int]  # how many files were left out, by reason

    def __len__(self) -> int:
        return len(self.table)

    def record(self, index: int) -> Record:
        row = self.table[index]
        with self.chunks[row["chunk"]].open("rb") as file:
            file.seek(row["offset"])
            return unpack(file.read(row["size"]))[0]

    def where(self, chosen: np.ndarray) -> Corpus:
        return Corpus(self.chunks, self.table[chosen], self.skipped)

    def split(self, name: str) -> Corpus:
        return self.where(self.table["split"] == name.encode())

    def comes_from(self, *sources: str) -> np.ndarray:
        return np.isin(self.table["source"], [source.encode() for source in sources])

    def roster(self) -> Roster:
        table = self.table[np.isin(self.table["split"], SPLITS)]
        splits = (table["split"][:, None] == SPLITS).argmax(1).astype(np.uint8)
        return Roster(table["origin"].copy(), splits, table["weight"].copy())

    def as_listed(self, roster: Roster) -> Corpus:
        """Those of the roster's songs that are here, in its order and with its splits and weights."""
        origins, rows = np.unique(self.table["origin"], return_index=True)
        here = np.isin(roster.origins, origins)
        table = self.table[rows[origins.searchsorted(roster.origins[here])]]
        table["split"], table["weight"] = SPLITS[roster.splits[here]], roster.weights[here]
        left_out = {"left out when the run began": len(self) - len(table)} if len(self) > len(table) else {}
        return Corpus(self.chunks, table, self.skipped | left_out)
