"""How well the tune and the voices are found in pieces whose parts are poured into one piano track.

    python benchmarks/one_track.py CORPUS

It takes the first 100 bars of up to 40 pieces of each kind, among the titles that training holds out. It needs the
`train` extra.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

from arrange_cli.analysis.melody.finder import split_tune
from arrange_cli.analysis.voices import find_voices
from arrange_cli.music.passage import Layer, Passage, merge, passage_of
from arrange_cli.training.corpus import Record
from arrange_cli.training.melody import is_held_out, training_songs
from arrange_cli.training.tune import OTHER, TUNE, poured, tagged_parts

BARS, PIECES = 100, 40


def kind_of(song: Record) -> str:
    if song.source != "classical":
        return song.source
    if song.chorale and "chorale" in song.name:
        return "chorales"
    return "piano" if song.solo and len(song.notes) == 2 and "bach" not in song.name else ""


def struck(passage: Passage, layer: Layer | None) -> set[tuple[int, int]]:
    return {note[:2] for note in passage.notes_of(layer)} if layer else set()


def tune_figures(song: Record, rng: np.random.Generator) -> dict[str, float]:
    """Notes in the tune's long rests count neither way, where something else may lead there."""
    if not (parts := tagged_parts(song, rng)):
        return {}
    notes = poured(parts)
    notes = notes[notes[:, 0] < song.edges[: BARS + 1][-1]]
    flat = replace(song, programs=[0], notes=[notes[:, :3]], metres=song.metres[:BARS]).song()
    passage = passage_of(flat)
    found = struck(passage, split_tune(flat, passage)[0])
    tune, others = (
        {(onset, pitch) for onset, pitch, *_ in notes[notes[:, 3] == tag].tolist()} for tag in (TUNE, OTHER)
    )
    right = len(found & tune)
    return {"tune precision": right / max(1, right + len(found & others)), "tune recall": right / max(1, len(tune))}


def voice_figures(song: Record) -> dict[str, float]:
    passage = song.passage(0, BARS)
    voices = find_voices(Passage(passage.metres, passage.bpm, [merge(passage.layers, 0)]))
    figures = {"lines, as saved": float(bool(find_voices(passage))), "lines, one track": float(bool(voices))}
    if kind_of(song) in ("chorales", "quartets") and voices and len(voices) == len(passage.layers):
        pairs = [(struck(passage, one), struck(passage, other)) for one, other in zip(voices, passage.layers)]
        figures["inner voices' F1"] = mean(2 * len(a & b) / (len(a) + len(b)) for a, b in pairs[1:-1])
    return figures


def main(corpus: Path) -> None:
    kinds: dict[str, list[Record]] = defaultdict(list)
    for song in training_songs(corpus):
        if is_held_out(song) and kind_of(song):
            kinds[kind_of(song)].append(song)
    rng = np.random.default_rng(0)
    for kind, songs in kinds.items():
        chosen = [songs[k] for k in rng.permutation(len(songs))[:PIECES]]
        results = [tune_figures(song, rng) | voice_figures(song) for song in chosen]
        names = dict.fromkeys(name for each in results for name in each)
        columns = {name: [each[name] for each in results if name in each] for name in names}
        print(kind, *(f"{name} {mean(values):.2f} of {len(values)}" for name, values in columns.items()), sep="; ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    main(parser.parse_args().corpus)
