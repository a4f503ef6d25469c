"""A drummer's crashes and weight of stroke."""

from __future__ import annotations

from arrange_cli.generation.drums.bars import DrumBar
from arrange_cli.generation.drums.kit import CRASH, KICK, PEDAL_HAT, SIDE_STICK, SNARE, TIME_KEEPERS
from arrange_cli.music.metre import EIGHTH
from arrange_cli.music.passage import Event, pool
from arrange_cli.music.playing import FEET, SNARES, TOMS

# Velocity over the bar's level: on a beat, on an eighth between beats, and elsewhere.
_TIME, _SNARE, _OTHER = (6, -8, -18), (26, 8, -22), (24, 14, 14)
_FILL_START, _FILL_SWELL, _FILL_BEAT = 8, 22, 8
_LOUD = 6  # as an event's level


def with_crashes(bar: DrumBar, hits: list[Event]) -> list[Event]:
    """The cymbal hand moves to the crash, and the kick goes with it."""
    onsets = [0] if bar.crash and bar.open[0] else []
    if bar.last_hit is not None:
        onsets.append(bar.last_hit)
    if not onsets:
        return hits
    others = [hit for hit in hits if hit[0] not in onsets or hit[1] in SNARES | FEET]
    return pool([*others, *((onset, key, _LOUD) for onset in onsets for key in (CRASH, KICK))])


def weight(bar: DrumBar, onset: int, key: int) -> int:
    """Beats are leant on, snares between them are ghosted, and a fill swells."""
    on_beat = onset % bar.metre.beat == 0
    if bar.fill is not None and onset >= bar.fill and key in TOMS | SNARES:
        swell = _FILL_SWELL * (onset - bar.fill) // (bar.metre.length - bar.fill)
        return _FILL_START + swell + (_FILL_BEAT if on_beat else 0)
    weights = _TIME if key in (*TIME_KEEPERS, PEDAL_HAT) else _SNARE if key in (SNARE, SIDE_STICK) else _OTHER
    return weights[0 if on_beat else 1 if onset % EIGHTH == 0 else 2]
