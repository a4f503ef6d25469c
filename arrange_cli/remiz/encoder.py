"""Notes to REMI-z."""

from __future__ import annotations

from collections.abc import Iterable

from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.passage import Event, Passage, sounding
from arrange_cli.remiz import vocabulary as v

TrackBar = tuple[int, list[Event]]  # a program, and its events in one bar


def encode_events(events: Iterable[Event], pitches: int = v.PITCH, thirds: int | None = v.DURATION) -> list[int]:
    """Each onset once, then its pitches, each with a token of the family `thirds` if there is one."""
    tokens, last = [], -1
    for onset, pitch, third in events:
        if onset != last:
            tokens.append(v.ONSET + onset)
            last = onset
        tokens.append(pitches + pitch)
        if thirds is not None:
            tokens.append(thirds + third)
    return tokens


def encode_track(program: int, events: Iterable[Event]) -> list[int]:
    families = (v.DRUM_KEY, v.VELOCITY) if program == DRUMS else (v.PITCH, v.DURATION)
    return [v.PROGRAM + program, *encode_events(events, *families)]


def encode_bar(tracks: Iterable[TrackBar]) -> list[int]:
    """The tracks that have notes, in the order given, and the bar line."""
    return [token for program, events in tracks if events for token in encode_track(program, events)] + [v.BAR_END]


def encode_passage(passage: Passage) -> list[list[int]]:
    """Plain REMI-z, a list for each bar: metre, tempo, the tracks from the highest down, and the drums."""
    kit = [passage.drums] if passage.drums else []
    return [
        [
            v.metre_token(metre),
            v.tempo_token(passage.bpm),
            *encode_bar((layer.program, layer.bars[b]) for layer in sounding(passage.layers, b) + kit),
        ]
        for b, metre in enumerate(passage.metres)
    ]
