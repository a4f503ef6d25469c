"""Printing, in which names from users' files stay plain text."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from arrange_cli.errors import ArrangeError

if TYPE_CHECKING:
    from arrange_cli.music.song import Song


def plain(text: str, encoding: str | None) -> str:
    """One line with no control characters, that the terminal can show."""
    shown = "".join(character if character.isprintable() else " " for character in text)
    return shown.encode(encoding or "utf-8", "replace").decode(encoding or "utf-8")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _write(stream: TextIO, text: str) -> OSError | None:
    """A stream that fails is sent to the null device, so that neither the work nor the exit depends on its reader."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return error
    return None


def say(text: str) -> None:
    _write(sys.stdout, plain(text, sys.stdout.encoding) + "\n")


def answer(text: str) -> None:
    """Print what the command is run for. A reader that has had enough is no fault, but a full disk is."""
    if (error := _write(sys.stdout, text)) and not isinstance(error, BrokenPipeError):
        raise ArrangeError(f"cannot write to standard output: {error.strerror}")


def complain(text: str, kind: str = "error") -> None:
    _write(sys.stderr, plain(f"{kind}: {text}", sys.stderr.encoding) + "\n")


def warn_of(path: Path, song: Song) -> None:
    """What the reader assumed or repaired."""
    for warning in song.warnings:
        complain(f"{path}: {warning}", "warning")


def show_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    table = Table(*(header or ()), box=None, show_header=bool(header), pad_edge=False)
    for row in rows:
        table.add_row(*(Text(plain(str(cell), sys.stdout.encoding)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    with console.capture() as captured:
        console.print(Padding(table, (0, 0, 0, 2), expand=False))
    _write(sys.stdout, "".join(line.rstrip() + "\n" for line in captured.get().splitlines()))
