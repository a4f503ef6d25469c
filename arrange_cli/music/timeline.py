"""What a song remembers of its file, so that a MIDI output lines up with it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class Timeline:
    """The file's ticks, tempo map, metres, key signatures and markers, and where the grid lies among them."""


@dataclass
class TrackEvents:
    """The events that one track was read from."""
