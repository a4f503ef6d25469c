"""Refusing output names that would cost the user a file, or that mean something else."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from arrange_cli.errors import ArrangeError


def refuse_inputs(output: Path, inputs: Iterable[Path]) -> None:
    """Also under another spelling, or through a link."""
    if os.path.exists(output) and any(os.path.exists(path) and output.samefile(path) for path in inputs):
        raise ArrangeError(f"{output} is an input, and is never overwritten; choose another output")


def typed_output(name: str | os.PathLike[str]) -> Path:
    """A name that ends in a slash is a folder's, which a Path would forget."""
    if "\0" in os.fspath(name):
        raise ArrangeError(f"no file can have the name {name!r}")
    if os.fspath(name).endswith(("/", os.sep)) and not os.path.isdir(name):
        raise ArrangeError(f"there is no folder {os.fspath(name)}")
    return Path(name)
