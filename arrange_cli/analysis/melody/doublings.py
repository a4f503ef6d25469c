"""Taking the tune's doublings and echoes out of the other parts, where they would come back as unisons."""

from __future__ import annotations

from dataclasses import replace

from arrange_cli.analysis.melody.leading import BASSES, LOW
from arrange_cli.music.passage import Event, Layer, Passage, attacks

DELAYS = (1, 2, 3, 4, 6, 8, 9, 12, 18, 24)  # ticks
PURE = 0.75  # the share of a part's attacks that follow the tune, where it is a doubling
ECHO_SAMPLE = 48  # attacks, spread over the part, on which each delay is tried


def without_doublings(passage: Passage, tune: Layer, rest: list[Layer]) -> list[Layer]:
    """The parts less their notes that only repeat the tune: at once or delayed, in any octave above the bass."""
    sung = {start + o: pitch for start, bar in zip(passage.edges, tune.bars) for o, pitch, _ in bar}
    lowest = min(rest, key=lambda layer: layer.height, default=None)
    basses = [layer for layer in rest if layer.program in BASSES or (layer is lowest and layer.height < LOW)]
    layers = [_undoubled(passage, sung, layer, 128 if layer in basses else LOW - 9) for layer in rest]
    return [layer for layer in layers if layer.pitches]


def _undoubled(passage: Passage, sung: dict[int, int], layer: Layer, floor: int) -> Layer:
    tops = [{start + o: pitch for o, pitch, _ in reversed(bar)} for start, bar in zip(passage.edges, layer.bars)]
    delay = _echo_delay(sung, [top for bar in tops for top in bar.items()])
    hits = [sum(_follows(sung, tick - delay, pitch) for tick, pitch in bar.items()) for bar in tops]
    bars = list(layer.bars)
    for b, (start, bar) in enumerate(zip(passage.edges, layer.bars)):
        if not hits[b] or hits[b] < PURE * len(tops[b]):
            continue
        near = [k for k in range(max(0, b - 1), min(b + 2, len(bars))) if hits[k] >= PURE * len(tops[k])]
        if sum(hits[k] for k in near) >= 4:  # fewer may be chance
            bars[b] = [
                event
                for chord in attacks(bar)
                for event in _left_of(chord, sung.get(start + chord[0][0] - delay), floor)
            ]
    return replace(layer, bars=bars) if any(hits) else layer


def _left_of(chord: list[Event], pitch: int | None, floor: int) -> list[Event]:
    """A chord without its top, if that is the tune's note; bare octaves go altogether.

    Notes under both `floor` and the tune stay: they may be the only bass there is.
    """
    if pitch is None or (chord[0][1] - pitch) % 12:
        return chord
    copies = 1 if any((event[1] - pitch) % 12 for event in chord) else len(chord)
    return [event for k, event in enumerate(chord) if k >= copies or event[1] < min(floor, pitch)]


def _follows(sung: dict[int, int], tick: int, pitch: int) -> bool:
    return tick in sung and (sung[tick] - pitch) % 12 == 0


def _echo_delay(sung: dict[int, int], tops: list[tuple[int, int]]) -> int:
    """The delay at which most of the part follows the tune; 0 if it is no echo."""
    sample = tops[:: 1 + len(tops) // ECHO_SAMPLE]
    hits = {delay: sum(_follows(sung, tick - delay, pitch) for tick, pitch in sample) for delay in (0, *DELAYS)}
    delay = max(hits, key=hits.__getitem__)
    return delay if hits[delay] >= 0.6 * len(sample) else 0
