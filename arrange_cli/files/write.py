"""Writing an arrangement in the format that the file's extension names."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from arrange_cli.errors import ArrangeError, require
from arrange_cli.files.atomic import write_atomically, write_new, writing
from arrange_cli.files.render.part_files import part_path, sealed
from arrange_cli.music.song import Piece

PLAN = ".toml"
EXTENSIONS = (".mid", ".midi", ".musicxml", ".xml", ".mxl", ".pdf", ".wav", ".mp3", ".html", PLAN)


def check_output(path: Path, *, parts: bool = False, soundfont: Path | None = None, new: bool = False) -> None:
    """Refuse, before the slow work, an output that could not be written. `parts` matters only to a PDF."""
    extension = path.suffix.lower()
    with writing(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()  # a loop of links fails here
        if path.is_dir() and not new:
            raise ArrangeError(f"cannot write {path}: it is a folder")
        if extension not in EXTENSIONS:
            cause = "the name" if extension else "there is no such folder, and a file's name"
            raise ArrangeError(f"cannot write {path}: {cause} must end in one of {' '.join(EXTENSIONS)}")
        for folder in [Path(os.path.realpath(path)).parent, *([path.parent] if parts and extension == ".pdf" else [])]:
            if not folder.is_dir():
                raise ArrangeError(f"cannot write {path}: there is no folder {folder}")
            if not os.access(folder, os.W_OK | os.X_OK):
                raise ArrangeError(f"cannot write {path}: the folder is read-only")
        if not new and path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise ArrangeError(f"cannot write {path}: it is read-only, or not an ordinary file")
    check_format(extension, soundfont)


def check_format(extension: str, soundfont: Path | None) -> None:
    """Refuse a format whose extra is not installed, and a SoundFont that is none."""
    if extension == ".pdf":
        require("pdf", "a PDF", "typst")
    if extension in (".wav", ".mp3", ".html"):
        require("audio", f"the sound in a {extension} file", "midirenderer", "lameenc")
    if soundfont is not None:
        _check_soundfont(soundfont)


def _check_soundfont(path: Path) -> None:
    try:
        with path.open("rb") as file:
            header = file.read(34)
        size = path.stat().st_size
    except OSError as error:
        raise ArrangeError(f"cannot read the SoundFont {path}: {error.strerror}") from error
    if (header[:4], header[8:12]) != (b"RIFF", b"sfbk"):
        raise ArrangeError(f"{path} is not a SoundFont (.sf2)")
    if (header[24:28], header[32:]) == (b"ifil", b"\3\0"):
        raise ArrangeError(f"{path} is a compressed SoundFont (.sf3); give an .sf2")
    if size < 8 + int.from_bytes(header[4:8], "little"):
        raise ArrangeError(f"the SoundFont {path} is cut short")


def write_song(
    arrangement: Piece,
    source: Piece,
    path: Path,
    *,
    parts: bool = False,
    chords: bool = False,
    soundfont: Path | None = None,
    new: bool = False,
) -> list[Path]:
    """Write `path`, and with `parts` a file for each player beside a PDF. Returns what was written.

    With `new`, a file that is there stays, and the output takes a free name.
    """
    check_output(path, parts=parts, soundfont=soundfont, new=new)
    extension = path.suffix.lower()
    if extension == PLAN:
        raise ArrangeError(f"cannot write {path}: only an arrangement has a plan")
    data = contents(extension, arrangement, source, chords, soundfont)
    players = _player_pdfs(arrangement, chords) if parts and extension == ".pdf" else []
    written = [save(path, data, new=new)]
    for player, pdf in players:
        written.append(part_path(written[0], player, written))
        write_atomically(written[-1], sealed(pdf, written[0]))
    return written


def save(path: Path, data: bytes, *, new: bool) -> Path:
    if new:
        return write_new(path, data)
    write_atomically(path, data)
    return path


def _player_pdfs(arrangement: Piece, chords: bool) -> list[tuple[str, bytes]]:
    from arrange_cli.files.notation.layout import lay_out
    from arrange_cli.files.render.pdf import pdf_bytes

    score = lay_out(arrangement, chords=chords)
    return [(part.player.name, pdf_bytes(score, part)) for part in score.parts]


def contents(extension: str, arrangement: Piece, source: Piece, chords: bool, soundfont: Path | None) -> bytes:
    if extension in (".mid", ".midi"):
        from arrange_cli.files.midi.writer import midi_bytes

        return midi_bytes(arrangement)
    if extension in (".wav", ".mp3"):
        from arrange_cli.files.render import audio

        blocks = audio.render(audio.perform(arrangement), soundfont)
        return audio.wav_bytes(blocks) if extension == ".wav" else audio.mp3_bytes(blocks)
    if extension == ".html":
        from arrange_cli.files.render.page import page_text

        return page_text(arrangement, source, chords=chords, soundfont=soundfont).encode()
    from arrange_cli.files.musicxml.writer import musicxml_text, mxl_bytes
    from arrange_cli.files.notation.layout import lay_out

    if extension == ".pdf":
        from arrange_cli.files.render.pdf import pdf_bytes

        return pdf_bytes(lay_out(arrangement, chords=chords))
    text = musicxml_text(lay_out(arrangement, chords=chords))
    return mxl_bytes(text) if extension == ".mxl" else text.encode()
