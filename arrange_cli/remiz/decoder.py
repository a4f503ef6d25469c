"""REMI-z to notes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from arrange_cli.errors import ArrangeError
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.passage import Layer, Passage, pool
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import TrackBar, encode_bar


def decode_bars(tokens: Iterable[int]) -> list[list[TrackBar]]:
    """Each bar's tracks, in the order written. Tokens out of place are passed over, as unmasked output needs."""
    bars: list[list[TrackBar]] = [[]]
    onset = 0
    for token in tokens:
        tracks = bars[-1]
        if token == v.BAR_END:
            bars.append([])
        elif v.PROGRAM <= token <= v.PROGRAM + DRUMS:
            tracks.append((token - v.PROGRAM, []))
        elif v.ONSET <= token < v.PITCH:
            onset = token - v.ONSET
        elif v.PITCH <= token < v.DURATION and tracks:
            tracks[-1][1].append((onset, (token - v.PITCH) % 128, 1))
        elif (v.DURATION <= token < v.PROGRAM or v.VELOCITY <= token < v.TEMPO) and tracks and tracks[-1][1]:
            events = tracks[-1][1]
            events[-1] = (*events[-1][:2], token - (v.DURATION if token < v.PROGRAM else v.VELOCITY))
    return [[track for track in bar if track[1]] for bar in (bars if bars[-1] else bars[:-1])]


def decode_passage(bars: Sequence[Sequence[int]]) -> Passage:
    """The inverse of `encode_passage`, strict about form. Tracks that share a program are told apart by their order."""
    metres, layers = [], dict[tuple[int, int], Layer]()
    for b, tokens in enumerate(bars):
        if len(tokens) < 3 or not v.WORDS[tokens[0]].startswith("s-") or not v.TEMPO <= tokens[1] < v.LOW:
            raise ArrangeError(f"bar {b + 1} must open with a metre and a tempo, such as s-4/4 t-8, and end with b-1")
        metres.append(v.token_metre(tokens[0]))
        tracks = [(program, pool(events)) for bar in decode_bars(tokens[2:]) for program, events in bar]
        timely = all(o < metres[-1].length and (d or p == DRUMS) for p, events in tracks for o, _, d in events)
        if not timely or encode_bar(tracks) != list(tokens[2:]):
            raise ArrangeError(
                f"bar {b + 1} is not REMI-z: a track is i-N, then rising onsets inside the bar, "
                "each with falling pitches and their durations; b-1 ends the bar"
            )
        seen = Counter[int]()
        for program, events in tracks:
            seen[program] += 1
            if (program, seen[program]) not in layers:
                layers[program, seen[program]] = Layer(program, [[] for _ in bars])
            layers[program, seen[program]].bars[b] = events
    drums = layers.pop((DRUMS, 1), None)
    return Passage(metres, v.token_tempo(bars[0][1]), list(layers.values()), drums)
