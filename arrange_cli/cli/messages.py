"""Printing, in which names from users' files stay plain text."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from arrange_cli.music.song import Song


def plain(text: str, encoding: str | None) -> str:
    """One line with no control characters, that the terminal can show."""
    shown = "".join(character if character.isprintable() else " " for character in text)
    return shown.encode(encoding or "utf-8", "replace").decode(encoding or "utf-8")


def say(text: str) -> None:
    print(plain(text, sys.stdout.encoding))


def complain(text: str, kind: str = "error") -> None:
    print(plain(f"{kind}: {text}", sys.stderr.encoding), file=sys.stderr)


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
    Console(width=None if sys.stdout.isatty() else 200).print(Padding(table, (0, 0, 0, 2), expand=False))
