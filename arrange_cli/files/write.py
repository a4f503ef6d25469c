"""Writing an arrangement in the format that the file's extension names."""

from __future__ import annotations

import os
from pathlib import Path

from arrange_cli.errors import ArrangeError, require
from arrange_cli.files.atomic import write_atomically
from arrange_cli.music.song import Piece

EXTENSIONS = (".mid", ".midi", ".musicxml", ".xml", ".mxl", ".pdf", ".wav", ".mp3", ".html")


def check_output(path: Path, *, parts: bool = False, soundfont: Path | None = None) -> None:
    """Refuse, before the slow work, an output that could not be written. `parts` matters only to a PDF."""
    extension = path.suffix.lower()
    try:
        if path.is_dir():
            raise ArrangeError(f"cannot write {path}: it is a folder")
        if extension not in EXTENSIONS:
            raise ArrangeError(f"cannot write {path}: the name must end in one of {' '.join(EXTENSIONS)}")
        folders = [path.resolve().parent, *([path.parent] if parts and extension == ".pdf" else [])]
        for folder in folders:
            if not folder.is_dir():
                raise ArrangeError(f"cannot write {path}: there is no folder {folder}")
            if not os.access(folder, os.W_OK | os.X_OK):
                raise ArrangeError(f"cannot write {path}: the folder is read-only")
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise ArrangeError(f"cannot write {path}: it is read-only, or not an ordinary file")
    except OSError as error:
        raise ArrangeError(f"cannot write {path}: {error.strerror}") from error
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
) -> list[Path]:
    """Write `path`, and with `parts` a file for each player beside a PDF. Returns what was written."""
    check_output(path, parts=parts, soundfont=soundfont)
    extension = path.suffix.lower()
    if extension == ".pdf":
        return _write_pdf(arrangement, path, parts, chords)
    write_atomically(path, _contents(extension, arrangement, source, chords, soundfont))
    return [path]


def _contents(extension: str, arrangement: Piece, source: Piece, chords: bool, soundfont: Path | None) -> bytes:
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

    text = musicxml_text(lay_out(arrangement, chords=chords))
    return mxl_bytes(text) if extension == ".mxl" else text.encode()


def _write_pdf(arrangement: Piece, path: Path, parts: bool, chords: bool) -> list[Path]:
    from arrange_cli.files.notation.layout import lay_out
    from arrange_cli.files.render.part_files import part_path, sealed
    from arrange_cli.files.render.pdf import pdf_bytes

    score = lay_out(arrangement, chords=chords)
    files = {path: pdf_bytes(score)}
    for part in score.parts if parts else ():
        files[part_path(path, part.player.name, files)] = sealed(pdf_bytes(score, part), path)
    for name, data in files.items():
        write_atomically(name, data)
    return list(files)
