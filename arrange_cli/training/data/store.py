"""A prepared corpus: the songs stay on disk, and memory holds one table row for each."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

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
        ("title", "u8"),  # hashes of its title, and of its notes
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


def describe(record: Record, hashes: np.ndarray) -> np.ndarray:
    """The record's row, but for its place."""
    row = np.zeros((), ROW)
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

    def digest(self) -> str:
        """The same for the same songs in the same order and splits, wherever their files lie."""
        return hashlib.sha256(self.table["identity"].tobytes() + self.table["split"].tobytes()).hexdigest()[:16]
