"""How large an input may be. Past these, a file is refused before the work that would grow with it."""

from __future__ import annotations

import math

from arrange_cli.errors import ArrangeError

MEGABYTE = 2**20
MOST_MIDI_BYTES = 8 * MEGABYTE
MOST_SCORE_BYTES = 100 * MEGABYTE  # of MusicXML, once unpacked
MOST_TRACKS = 1000  # with notes
MOST_CHUNKS = 2**15 - 1  # the tracks of a MIDI file, with notes or without: as many as mido can count


def check_tracks(count: int) -> None:
    if count > MOST_TRACKS:
        raise ArrangeError(f"the file has over {MOST_TRACKS:,} tracks, which is the limit")


def check_chunks(count: int) -> None:
    if count > MOST_CHUNKS:
        raise ArrangeError(f"the file has over {MOST_CHUNKS:,} tracks, counting empty ones, which is the limit")


def check_size(size: int, most: int, what: str) -> None:
    if size > most:
        rounded_up = math.ceil(10 * size / MEGABYTE) / 10
        raise ArrangeError(f"{what} is {rounded_up:,.1f} MB; the limit is {most // MEGABYTE} MB")
