"""Writing a file whole or not at all."""

from __future__ import annotations

import os
from pathlib import Path

from arrange_cli.errors import ArrangeError


def write_atomically(path: Path, data: bytes) -> None:
    """A failed or interrupted write leaves `path` as it was, and no partial file beside it."""
    target = path.resolve()
    partial = target.with_name(f".arrange-{os.urandom(6).hex()}.partial")
    try:
        try:
            partial.write_bytes(data)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise ArrangeError(f"cannot write {path}: {error.strerror}") from error
