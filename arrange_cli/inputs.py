"""The forms in which a program may hand over a song."""

from __future__ import annotations

import io
import sys
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, Union

from arrange_cli.errors import ArrangeError
from arrange_cli.files.limits import MOST_SCORE_BYTES
from arrange_cli.files.read import file_contents
from arrange_cli.results import Arrangement

if TYPE_CHECKING:
    from pretty_midi import PrettyMIDI

File = str | PathLike[str]
Input = Union[File, bytes, IO[bytes], "PrettyMIDI", Arrangement]
NAMELESS = "song"


class Loaded(NamedTuple):
    data: bytes
    name: str  # for messages, and as the title of a song that has none
    paths: tuple[Path, ...]  # the files that it came from, which are never overwritten


def load(given: object, what: str = "a song") -> Loaded:
    if isinstance(given, str | PathLike):
        if not isinstance(name := given.__fspath__() if isinstance(given, PathLike) else given, str) or "\0" in name:
            raise ArrangeError(f"{what} cannot have the name {given!r}")
        return Loaded(file_contents(Path(name)), str(Path(name)), (Path(name).absolute(),))
    if isinstance(given, bytes | bytearray | memoryview):
        return Loaded(bytes(given), NAMELESS, ())
    if isinstance(given, Arrangement):
        return Loaded(given.to_bytes(), NAMELESS, given.inputs)
    # A program that holds a PrettyMIDI has imported it, and no other need wait for that.
    if (pretty_midi := sys.modules.get("pretty_midi")) and isinstance(given, pretty_midi.PrettyMIDI):
        given.write(written := io.BytesIO())
        return Loaded(written.getvalue(), NAMELESS, ())
    if hasattr(given, "read"):
        return _read(given, what)
    kinds = "a path, bytes, a file object, a PrettyMIDI or an Arrangement"
    raise ArrangeError(f"{what} is {kinds}, not {type(given).__name__}")


def _read(file: Any, what: str) -> Loaded:
    if isinstance(file, io.TextIOBase):
        raise ArrangeError(f"{what} must be opened in binary mode")
    try:
        data = file.read(MOST_SCORE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ArrangeError(f"cannot read {what}: {error}") from error
    if isinstance(name := getattr(file, "name", None), str):
        return Loaded(data, name, (Path(name).absolute(),))
    return Loaded(data, NAMELESS, ())


def load_plan(given: object) -> Loaded:
    if not (isinstance(given, str | PathLike | bytes) or hasattr(given, "read")):
        raise ArrangeError(f"a plan is a Plan, a path, bytes or a file object, not {type(given).__name__}")
    if isinstance(given, str) and "\n" in given:
        raise ArrangeError("a string is taken for a plan's path; give its text as bytes")
    return load(given, "a plan")
