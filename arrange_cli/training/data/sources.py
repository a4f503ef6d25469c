"""Finding the songs under --data, and reading their bytes. An archive is read in place and never unpacked."""

from __future__ import annotations

import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from arrange_cli.errors import ArrangeError
from arrange_cli.files.read import SUFFIXES
from arrange_cli.training.corpus import SHARDS

BLOCK = 1 << 20  # bytes read at a time
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


class Entry(NamedTuple):
    path: str
    member: str  # its name in the archive at `path`, or empty
    size: int = 0
    checksum: int = 0  # CRC-32, which an archive has at hand for its members
    fault: str = ""  # why it could not be opened

    @property
    def contents(self) -> str:
        """The same for the same bytes, wherever they lie. Runs store digests of it, so it must stay as it is."""
        return f"{self.size} {self.checksum}"

    @property
    def name(self) -> PurePosixPath:
        return PurePosixPath(f"{Path(self.path).as_posix()}/{self.member}")

    @property
    def packed(self) -> bool:
        return not self.member and Path(self.path).match(SHARDS)

    def read(self) -> bytes:
        try:
            if not self.member:
                return Path(self.path).read_bytes()
            return _archive(self.path, os.getpid(), os.stat(self.path).st_mtime_ns).read(self.member)
        except _DAMAGE as error:
            raise ArrangeError(f"cannot read {self.name}: {error}") from error


@lru_cache(maxsize=4)
def _archive(path: str, process: int, changed: int) -> zipfile.ZipFile:
    """Kept open, as a large directory takes seconds to read. Forked processes must not share the file's position."""
    return zipfile.ZipFile(path)


def find_entries(data: Iterable[Path]) -> list[Entry]:
    """Every song and shard in those files, folders and zip archives, once each."""
    found: set[Entry] = set()
    for root in data:
        if not root.exists():
            raise ArrangeError(f"there is no {root}; --data takes folders, zip archives, songs or a packed corpus")
        for path in _files(root.resolve()):
            found.update(_entries(path))
    return sorted(found)


def digest(entries: Iterable[Entry], suffixes: tuple[str, ...] = SUFFIXES) -> str:
    """Of the contents of the shards, and of the songs with those suffixes, whether or not they can be trained on."""
    counted = [entry for entry in entries if entry.packed or entry.name.name.lower().endswith(suffixes)]
    contents = sorted({entry.contents for entry in counted if not entry.fault})
    return hashlib.sha256("\n".join(contents).encode()).hexdigest()[:16]


def has_songs(folder: Path) -> bool:
    return any(_entries(path) for path in _files(folder))


def _files(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    visited = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        if os.path.realpath(folder) in visited:
            folders.clear()
            continue
        visited.add(os.path.realpath(folder))
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in names if not name.startswith("."))


def _entries(path: Path) -> list[Entry]:
    is_archive = path.suffix.lower() == ".zip"
    if not (is_archive or path.suffix.lower() in SUFFIXES or path.match(SHARDS)):
        return []
    try:
        if path.is_file():
            return _members(path) if is_archive else [_whole_file(path)]
    except _DAMAGE:
        pass
    return [Entry(str(path), "", fault=f"unreadable archive ({path.name})" if is_archive else "unreadable")]


def _members(path: Path) -> list[Entry]:
    entries = []
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            name = member.filename.rpartition("/")[2]
            if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                entries.append(Entry(str(path), member.filename, member.file_size, member.CRC))
    return entries


def _whole_file(path: Path) -> Entry:
    size = checksum = 0
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            size, checksum = size + len(block), zlib.crc32(block, checksum)
    return Entry(str(path), "", size, checksum)
