"""Names for the players' PDFs. The user did not type them, so they replace nothing but their own earlier selves."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Container
from itertools import count
from pathlib import Path

_LONGEST_NAME = 240  # bytes; most file systems allow 255


def _seal(pdf: bytes, score: Path) -> bytes:
    return b"\n%%arrange %s\n" % hashlib.sha256(os.fsencode(score.name) + pdf).hexdigest().encode()


def sealed(pdf: bytes, score: Path) -> bytes:
    """A part with a closing comment that shows which score it belongs to, and that nobody has changed it."""
    return pdf + _seal(pdf, score)


def _replaceable(path: Path, score: Path) -> bool:
    if not os.path.lexists(path):
        return True
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK | os.W_OK):
        return False
    data = path.read_bytes()
    return data == sealed(data[: -len(_seal(b"", score))], score)


def part_path(score: Path, player: str, taken: Container[Path]) -> Path:
    """Beside song.pdf, song-violin-1.pdf; or song-violin-1 (2).pdf and so on, where that name is another file's."""
    slug = "-".join(re.findall(r"[^\W_]+", player.casefold()))[:40].strip("-") or "part"
    stem = score.stem
    while len(os.fsencode(f"{stem}-{slug}")) > _LONGEST_NAME:
        stem = stem[:-1]
    names = (f"{stem}-{slug}{f' ({copy})' if copy > 1 else ''}{score.suffix}" for copy in count(1))
    return next(path for path in map(score.with_name, names) if path not in taken and _replaceable(path, score))
