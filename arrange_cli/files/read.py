"""Reading a song from a MIDI or MusicXML file."""

from __future__ import annotations

import codecs
import math
import os
from pathlib import Path

from arrange_cli.errors import ArrangeError, at
from arrange_cli.files.limits import MOST_SCORE_BYTES, check_size
from arrange_cli.files.midi.earlier import read_earlier
from arrange_cli.files.midi.events import shown
from arrange_cli.files.midi.reader import read_midi
from arrange_cli.music.metre import QUARTER, parse_metre
from arrange_cli.music.song import Part, Song, Track

SCORE_SUFFIXES = (".musicxml", ".xml", ".mxl")
SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf", *SCORE_SUFFIXES)
_SCORE_OPENINGS = (b"<", b"PK", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_song(path: Path, *, pickup: float | None = None, metre: str | None = None) -> Song:
    """`pickup`, in quarters and 0 for none, and `metre`, like "3/4", take the place of what the file says."""
    return parse_song(file_contents(path), str(path), pickup=pickup, metre=metre)


def parse_song(data: bytes, name: str, *, pickup: float | None = None, metre: str | None = None) -> Song:
    """The song in a file's bytes. The suffix of `name` tells MusicXML from MIDI; without a known one, the bytes do."""
    given_metre = None if metre is None else parse_metre(metre)
    if pickup is not None and not (math.isfinite(pickup) and pickup >= 0):
        raise ArrangeError(f"a pickup is a number of quarter notes, 0 or more, not {pickup}")
    given_pickup = None if pickup is None else round(pickup * QUARTER)
    with at(name):
        if not data:
            raise ArrangeError("the file is empty")
        is_score = name.lower().endswith(SCORE_SUFFIXES) and not data.startswith(b"MThd")
        is_score = is_score or (not name.lower().endswith(SUFFIXES) and data.lstrip().startswith(_SCORE_OPENINGS))
        if is_score:
            from arrange_cli.files.musicxml.reader import read_musicxml  # a MIDI song need not wait for this import

            song = read_musicxml(data, given_pickup, given_metre)
        else:
            song = read_midi(data, given_pickup, given_metre)
    song.title = song.title or shown(os.fsencode(Path(name).stem))
    return song


def read_parts(path: Path, source: Song) -> list[Track | Part]:
    """The tracks of an earlier MIDI output for `source`, as they were before they were written."""
    data = file_contents(path)
    with at(path):
        return read_earlier(data, source)


def file_contents(path: Path) -> bytes:
    with at(path):
        try:
            if path.is_dir():
                raise ArrangeError("it is a folder, not a file")
            check_size(path.stat().st_size, MOST_SCORE_BYTES, "the file")
            with path.open("rb") as file:
                return file.read(MOST_SCORE_BYTES + 1)
        except FileNotFoundError as error:
            raise ArrangeError("no such file") from error
        except OSError as error:
            raise ArrangeError(f"cannot read it: {error.strerror}") from error
