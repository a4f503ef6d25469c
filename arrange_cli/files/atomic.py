"""Writing a file whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from arrange_cli.errors import ArrangeError

_PRIVATE, _USUAL = 0o600, 0o666


def write_atomically(path: Path, data: bytes) -> None:
    """A failed or interrupted write leaves `path` as it was. A file that is replaced keeps its mode and its owner."""
    target = Path(os.path.realpath(path))
    with writing(path), _partial(target, data, _PRIVATE if _is_there(target) else _USUAL) as partial:
        if _is_there(target):
            if hasattr(os, "chown"):
                for owner in (-1, target.stat().st_uid):  # anyone may keep a group of theirs, and only root the owner
                    with suppress(OSError):
                        os.chown(partial, owner, target.stat().st_gid)
            shutil.copymode(target, partial)
        partial.replace(target)


def write_new(path: Path, data: bytes) -> Path:
    """Write `path`, or the first of name-2, name-3 and so on that is free, also against a run beside this one."""
    with writing(path), _partial(path, data, _USUAL) as partial:
        names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
        name = next(filter(_claim, names))
        try:
            partial.replace(name)
        except BaseException:
            name.unlink()
            raise
    return name


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """What the system refuses becomes one line."""
    try:
        yield
    except OSError as error:
        raise ArrangeError(f"cannot write {path}: {error.strerror}") from error


def _is_there(path: Path) -> bool:
    """Unlike `exists`, this raises for a loop of links."""
    try:
        path.stat()
    except FileNotFoundError:
        return False
    return True


def _claim(path: Path) -> bool:
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


@contextmanager
def _partial(beside: Path, data: bytes, mode: int) -> Iterator[Path]:
    partial = beside.with_name(f".arrange-{os.urandom(6).hex()}.partial")
    try:
        partial.touch(mode, exist_ok=False)
        partial.write_bytes(data)
        yield partial
    finally:
        partial.unlink(missing_ok=True)
