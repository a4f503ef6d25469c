"""Choosing output names that cost the user no file."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path

from arrange_cli.errors import ArrangeError


def refuse_inputs(output: Path, inputs: Iterable[Path]) -> None:
    """Also under another spelling, or through a link."""
    if os.path.exists(output) and any(os.path.exists(path) and output.samefile(path) for path in inputs):
        raise ArrangeError(f"{output} is an input, and is never overwritten; choose another output")


def free_name(path: Path, taken: Collection[Path] = ()) -> Path:
    """`path`, or the first of name-2, name-3 and so on that neither exists nor is `taken`."""
    numbered = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(each for each in numbered if not os.path.lexists(each) and each not in taken)
