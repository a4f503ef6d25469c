"""How large an input may be. Past these, a file is refused before the work that would grow with it."""

from __future__ import annotations

from arrange_cli.errors import ArrangeError

MEGABYTE = 2**20
MOST_MIDI_BYTES = 8 * MEGABYTE
MOST_SCORE_BYTES = 100 * MEGABYTE  # of MusicXML, once unpacked
MOST_TRACKS = 1000


def check_tracks(count: int) -> None:
    if count > MOST_TRACKS:
        raise ArrangeError(f"the file has over {MOST_TRACKS:,} tracks, which is the limit")


def check_size(size: int, most: int, what: str) -> None:
    if size > most:
        raise ArrangeError(f"{what} is {size / MEGABYTE:,.1f} MB; the limit is {most // MEGABYTE} MB")
