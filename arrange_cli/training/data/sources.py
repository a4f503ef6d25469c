"""Finding the songs under --data, and reading their bytes. An archive is read in place and never unpacked."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from arrange_cli.errors import ArrangeError
from arrange_cli.files.read import SUFFIXES
from arrange_cli.training.corpus import SHARDS


class Entry(NamedTuple):
    path: str
    member: str  # its name in the archive at `path`, or empty
    size: int
    stamp: int  # changes with the contents: a checksum in an archive, else the time of the last change

    @property
    def name(self) -> PurePosixPath:
        return PurePosixPath(f"{Path(self.path).as_posix()}/{self.member}")

    @property
    def packed(self) -> bool:
        return not self.member and Path(self.path).match(SHARDS)

    def read(self) -> bytes:
        if not self.member:
            return Path(self.path).read_bytes()
        return _archive(self.path, os.getpid(), os.stat(self.path).st_mtime_ns).read(self.member)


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
            try:
                found.update(_entries(path))
            except (OSError, zipfile.BadZipFile) as error:
                raise ArrangeError(f"cannot read {path}: {error}") from error
    return sorted(found)


def has_songs(folder: Path) -> bool:
    return any(find_entries([path]) for path in _files(folder))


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
        yield from (path for name in names if not name.startswith(".") and (path := Path(folder, name)).is_file())


def _entries(path: Path) -> Iterator[Entry]:
    if path.suffix.lower() in SUFFIXES or path.match(SHARDS):
        status = path.stat()
        yield Entry(str(path), "", status.st_size, status.st_mtime_ns)
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                name = member.filename.rpartition("/")[2]
                if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                    yield Entry(str(path), member.filename, member.file_size, member.CRC)
