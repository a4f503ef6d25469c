"""Preparing a corpus in parallel, chunk by chunk, into a cache that a later or interrupted run picks up."""

from __future__ import annotations

import hashlib
import io
import json
import os
import signal
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import lru_cache
from multiprocessing import parent_process
from pathlib import Path
from threading import Thread

import numpy as np

from arrange_cli.errors import ArrangeError
from arrange_cli.files.atomic import write_atomically
from arrange_cli.training.corpus import Record, pack
from arrange_cli.training.data.intake import Skipped, read_records
from arrange_cli.training.data.lookalikes import Prints, fingerprint
from arrange_cli.training.data.sources import Entry
from arrange_cli.training.data.splits import split_songs
from arrange_cli.training.data.store import ROW, Corpus, describe

CHUNK_FILES = 256
PACKAGE = Path(__file__).parents[2]
# All of the package that has a say in what a song is prepared to.
READER = ("analysis", "files", "music", "rhythm", "training/corpus.py", "training/data", "weights")


def prepare(
    entries: Sequence[Entry], cache: Path, workers: int = 1, progress: Callable[[float], None] | None = None
) -> Corpus:
    """`progress` is told the share of the files that is done. A chunk is NAME.songs, and NAME.npz to describe it."""
    from filelock import FileLock

    groups = {cache / f"{_key(group)}.songs": group for group in _grouped(entries)}
    index = cache / f"corpus-{_key([chunk.name for chunk in groups])}.npz"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(index.with_suffix(".lock")):  # under torchrun, one process prepares and the others wait
            missing = {c: group for c, group in groups.items() if not (c.exists() and c.with_suffix(".npz").exists())}
            done = len(entries) - sum(map(len, missing.values()))
            for count in _write_chunks(missing, workers):
                done += count
                if progress:
                    progress(done / len(entries))
            if missing or not index.exists():
                _write_index(index, list(groups))
        return Corpus(list(groups), *_read_table(index))
    except OSError as error:
        raise ArrangeError(f"cannot use the cache {cache}: {error.strerror}; choose another with --cache") from error


def every_song(corpus: Corpus) -> Corpus:
    """All that was prepared for the corpus, before it was split and its look-alikes were dropped."""
    return Corpus(corpus.chunks, *_joined_tables(corpus.chunks))


def indexes_beside(corpus: Corpus) -> Iterator[np.ndarray]:
    """The table of each corpus in the same cache, with the columns of the release that prepared it."""
    for index in sorted(corpus.chunks[0].parent.glob("corpus-*.npz")):
        yield _read_table(index)[0]


def _key(description: object) -> str:
    return hashlib.sha256(json.dumps([_reader_digest(), description]).encode()).hexdigest()[:24]


@lru_cache(maxsize=1)
def _reader_digest() -> str:
    """Of the reader's own code and weights, as a version number does not change with every change to them."""
    digest = hashlib.sha256()
    for place in READER:
        for path in [PACKAGE / place, *sorted((PACKAGE / place).rglob("*"))]:
            if path.is_file() and path.parent.name != "__pycache__":
                digest.update(path.read_bytes())
    return digest.hexdigest()


def _grouped(entries: Sequence[Entry]) -> list[list[Entry]]:
    """A shard is a chunk. Other files are dealt by a hash of their names, so that a new file changes one chunk."""
    loose = [entry for entry in entries if not entry.packed]
    count = 1 << max(3, (len(loose) // CHUNK_FILES).bit_length())
    groups = defaultdict(list)
    for entry in loose:
        groups[zlib.crc32((entry.path + entry.member).encode(errors="replace")) % count].append(entry)
    return [[entry] for entry in entries if entry.packed] + list(groups.values())


def _write_chunks(groups: dict[Path, list[Entry]], workers: int) -> Iterator[int]:
    with ExitStack() as stack:
        if workers > 1 and len(groups) > 1:
            pool = ProcessPoolExecutor(min(workers, len(groups)), initializer=_end_with_parent)
            stack.callback(pool.shutdown, cancel_futures=True)
            yield from pool.map(_write_chunk, groups, groups.values())
        else:
            yield from map(_write_chunk, groups, groups.values())


def _end_with_parent() -> None:
    """A worker that outlived a killed parent would hold the cache's lock for ever."""

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=wait, daemon=True).start()


def _write_chunk(chunk: Path, entries: list[Entry]) -> int:
    records: list[Record] = []
    origins, skipped = [], Counter[str]()
    for entry in entries:
        try:
            for place, record in enumerate(read_records(entry)):
                records.append(record)
                origins.append(f"{entry.contents} {place}")
        except Skipped as reason:
            skipped[str(reason)] += 1
    songs, prints = [pack([record]) for record in records], [fingerprint(record) for record in records]
    table = np.array(list(map(describe, records, origins, prints)), ROW)
    table["size"], table["packed"] = list(map(len, songs)), entries[0].packed
    table["offset"] = table["size"].cumsum() - table["size"]
    write_atomically(chunk, b"".join(songs))
    _write_table(chunk.with_suffix(".npz"), table, skipped, prints)
    return len(entries)


def _joined_tables(chunks: list[Path]) -> tuple[np.ndarray, dict[str, int]]:
    tables, skipped = [np.zeros(0, ROW)], Counter[str]()
    for number, chunk in enumerate(chunks):
        table, reasons = _read_table(chunk.with_suffix(".npz"))
        table["chunk"] = number
        tables.append(table)
        skipped.update(reasons)
    return np.concatenate(tables), dict(skipped.most_common())


def _write_index(index: Path, chunks: list[Path]) -> None:
    def prints() -> Iterator[Prints]:
        first = 0
        for chunk in chunks:
            with np.load(chunk.with_suffix(".npz"), allow_pickle=False) as stored:
                counts = stored["hash_counts"]
                yield stored["hashes"], np.arange(first, first + len(counts)).repeat(counts)
                first += len(counts)

    table, skipped = _joined_tables(chunks)
    table, dropped = split_songs(table, prints)
    _write_table(index, table, Counter(skipped) + dropped)


def _write_table(path: Path, table: np.ndarray, skipped: Counter[str], prints: Sequence[np.ndarray] = ()) -> None:
    hashes, counts = np.concatenate([np.zeros(0, np.uint64), *prints]), np.array(list(map(len, prints)), np.int32)
    buffer = io.BytesIO()
    np.savez(buffer, table=table, skipped=json.dumps(dict(skipped.most_common())), hashes=hashes, hash_counts=counts)
    write_atomically(path, buffer.getvalue())


def _read_table(path: Path) -> tuple[np.ndarray, dict[str, int]]:
    with np.load(path, allow_pickle=False) as stored:
        return stored["table"], json.loads(stored["skipped"].item())
