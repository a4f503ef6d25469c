"""An arrangement, and the forms in which a program may take it."""

from __future__ import annotations

import io
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO, TYPE_CHECKING

from arrange_cli.errors import ArrangeError
from arrange_cli.files import write
from arrange_cli.files.output_names import refuse_inputs, typed_output
from arrange_cli.music.song import Piece, Song
from arrange_cli.planning.plan import Plan
from arrange_cli.planning.plan_file import plan_text

if TYPE_CHECKING:
    from pretty_midi import PrettyMIDI


@dataclass(frozen=True)
class Arrangement:
    song: Piece  # the new parts, on the source's bars
    source: Song
    seed: int
    inputs: tuple[Path, ...]
    plan: Plan | None = None  # the paper's method has none

    def save(
        self,
        path: str | PathLike[str] | IO[bytes],
        *,
        parts: bool = False,
        chords: bool = False,
        soundfont: str | PathLike[str] | None = None,
        format: str | None = None,
        replace: bool = True,
    ) -> list[Path]:
        """Write the format that the extension names, never over an input. Returns the files written.

        A file object gets MIDI, unless its name or `format` says otherwise. Without `replace`, a file that is there
        stays, and the output takes a free name.
        """
        if not isinstance(path, str | PathLike):
            self._save_to(path, parts, chords, soundfont, format)
            return []
        name = typed_output(path)
        if format is not None and _extension(format) != name.suffix.lower():
            raise ArrangeError(f"the format of {name} is its extension, not {format}")
        if replace:
            refuse_inputs(name, self.inputs)
        if name.suffix.lower() == write.PLAN:
            return [write.save(name, self.to_bytes(write.PLAN), new=not replace)]
        font = _font(soundfont)
        return write.write_song(
            self.song, self.source, name, parts=parts, chords=chords, soundfont=font, new=not replace
        )

    def _save_to(
        self, file: IO[bytes], parts: bool, chords: bool, soundfont: str | PathLike[str] | None, format: str | None
    ) -> None:
        if not hasattr(file, "write") or isinstance(file, io.TextIOBase):
            raise ArrangeError(f"an output is a path or a binary file object, not {type(file).__name__}")
        if parts:
            raise ArrangeError("parts are files of their own, so they need a path")
        named = Path(str(getattr(file, "name", ""))).suffix.lower()
        data = self.to_bytes(
            format or (named if named in write.EXTENSIONS else "mid"), chords=chords, soundfont=soundfont
        )
        try:
            file.write(data)
        except (OSError, ValueError) as error:
            raise ArrangeError(f"cannot write to the file object: {error}") from error

    def to_bytes(
        self, format: str = "mid", *, chords: bool = False, soundfont: str | PathLike[str] | None = None
    ) -> bytes:
        """`format` is an extension, such as "musicxml"."""
        extension, font = _extension(format), _font(soundfont)
        if extension != write.PLAN:
            write.check_format(extension, font)
            return write.contents(extension, self.song, self.source, chords, font)
        if self.plan is None:
            raise ArrangeError("there is no plan to write: only the planned method makes one")
        return plan_text(self.plan).encode()

    def to_pretty_midi(self) -> PrettyMIDI:
        from pretty_midi import PrettyMIDI

        return PrettyMIDI(io.BytesIO(self.to_bytes()))


def _extension(format: object) -> str:
    if (extension := "." + str(format).lower().removeprefix(".")) not in write.EXTENSIONS:
        raise ArrangeError(f"the format is one of {' '.join(write.EXTENSIONS)}, not {format!r}")
    return extension


def _font(soundfont: object) -> Path | None:
    if soundfont is not None and not isinstance(soundfont, str | PathLike):
        raise ArrangeError(f"a SoundFont is given by its path, not as {type(soundfont).__name__}")
    return None if soundfont is None else Path(soundfont)
