"""The pieces that the drummer plays, by General MIDI key."""

from __future__ import annotations

from arrange_cli.music.playing import CRASHES, KIT

KICK, SIDE_STICK, SNARE, CLOSED_HAT, PEDAL_HAT, OPEN_HAT, CRASH, RIDE, BELL = 36, 37, 38, 42, 44, 46, 49, 51, 53
TIME_KEEPERS = (CLOSED_HAT, OPEN_HAT, RIDE, BELL)
_SPARES = {35, 39, 40, 59}  # the hand clap, and the second kick, snare and ride
PIECES = sorted(KIT - _SPARES - CRASHES)  # those that the model chooses from; crashes are planned
