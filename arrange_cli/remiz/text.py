"""A whole song as REMI-z text, one bar a line, and back."""

from __future__ import annotations

from arrange_cli.errors import ArrangeError
from arrange_cli.music.instruments import for_program
from arrange_cli.music.passage import is_pitched, passage_of
from arrange_cli.music.song import Song, Track
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.decoder import decode_passage
from arrange_cli.remiz.encoder import encode_passage


def tokenize(song: Song, shift: int = 0) -> str:
    """Pitched parts are moved by `shift` semitones."""
    passage = passage_of(song)
    passage.layers = [layer.moved(shift) if shift else layer for layer in passage.layers]
    passage.layers += [
        passage.layer_of(track) for track in song.tracks if not (track.drums or is_pitched(track.program))
    ]
    return "".join(" ".join(v.WORDS[token] for token in bar) + "\n" for bar in encode_passage(passage))


def detokenize(text: str) -> Song:
    """Any white space separates tokens, and [BOS] is passed over."""
    bars: list[list[int]] = [[]]
    for word in text.split():
        if word not in v.ID:
            raise ArrangeError(f"{word[:20]!r} in bar {len(bars)} is not a REMI-z token")
        bars[-1] += [v.ID[word]] if word != "[BOS]" else []
        bars += [[]] if word == "b-1" else []
    if not any(v.PITCH <= token < v.DURATION for bar in bars for token in bar):
        raise ArrangeError("there are no notes in the tokens")
    passage = decode_passage(bars if bars[-1] else bars[:-1])
    tracks = []
    for layer in [*passage.layers, *filter(None, [passage.drums])]:
        instrument = for_program(layer.program)
        tracks.append(
            Track(instrument.name.title() if instrument else "Effects", layer.program, passage.track_of(layer).notes)
        )
    measures = passage.bars
    while measures[-1].end < max(note.onset + note.duration for track in tracks for note in track.notes):
        measures.append(measures[-1]._replace(start=measures[-1].end))
    return Song(tracks, measures, round(passage.bpm, 1))
