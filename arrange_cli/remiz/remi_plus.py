"""REMI+, the tokenization that REMI-z is compared with: all notes in time order, four tokens each."""

from __future__ import annotations

from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.passage import Passage
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import encode_track


def encode_remi_plus(passage: Passage) -> list[list[int]]:
    """A list for each bar: metre, tempo, then `o i p d` for each note, by onset and falling pitch, drums last."""
    layers = passage.layers + ([passage.drums] if passage.drums else [])
    bars = []
    for b, metre in enumerate(passage.metres):
        notes = [(event, layer.program) for layer in layers for event in layer.bars[b]]
        tokens = [v.metre_token(metre), v.tempo_token(passage.bpm)]
        for event, program in sorted(notes, key=lambda note: (note[0][0], note[1] == DRUMS, -note[0][1])):
            instrument, onset, *sound = encode_track(program, [event])
            tokens += (onset, instrument, *sound)
        bars.append([*tokens, v.BAR_END])
    return bars
