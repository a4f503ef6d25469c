"""One song arranged through the public API, and what the judges make of it."""

from __future__ import annotations

import io
import tempfile
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import mido
import numpy as np
from judges import against, craft, judge
from song_list import Listed

from arrange_cli import Job
from arrange_cli.files.midi.repair import repair
from arrange_cli.model.checkpoint import Config
from arrange_cli.model.engine import Cache, Engine, Feed

DRUM_CHANNEL = 9
LINE = 1.3  # notes an attack, under which a track is one player's line

Figures = dict[str, dict[str, float | None]]  # by judge, then by measure


class ZeroEngine:
    """No model: every token is as likely as any other, so the masks and the costs decide alone."""

    config = Config(num_hidden_layers=1, num_key_value_heads=1, head_dim=2)
    lanes = workers = 1

    def new_cache(self, capacity: int) -> Cache:
        return Cache(self.config, capacity)

    def run(self, feeds: Sequence[Feed], alone: bool = False) -> np.ndarray:
        for cache, tokens in feeds:
            cache.length += len(tokens)
        return np.zeros((len(feeds), self.config.vocab_size), np.float32)


def measure(song: Listed, instruments: str, engine: Engine, seed: int, settings: dict[str, Any]) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        midi, score = Path(scratch, "out.mid"), Path(scratch, "out.musicxml")
        has_kit = instruments == "drums" and bool(against.read(song.path, drums=True))
        shown = _without_drums(song.path, Path(scratch, "song.mid")) if has_kit else song.path
        began = time.perf_counter()
        (arrangement,) = Job(shown, instruments, **settings).run([seed], engine)
        arrangement.save(midi)
        seconds = time.perf_counter() - began
        figures = {"time": {"pace": 100 * seconds / len(arrangement.source.bars)}}
        figures["judge"] = judge.judge(str(song.path), str(midi), song.melody)
        if has_kit:
            figures["against"] = against.kit(song.path, midi)
        if instruments != "drums":
            arrangement.save(score)
            figures["craft"] = craft.craft(score)
            if _is_written_for(song.path, len(against.read(midi, drums=False))):
                figures["against"] = against.parts(song.path, midi)
        return figures


def _without_drums(source: Path, copy: Path) -> Path:
    midi = mido.MidiFile(file=io.BytesIO(repair(source.read_bytes(), [])))
    for track in midi.tracks:
        for message in track:
            if message.type == "note_on" and message.channel == DRUM_CHANNEL:
                message.velocity = 0
    midi.save(copy)
    return copy


def _is_written_for(source: Path, players: int) -> bool:
    """The song has a line for each of three or more players, from the highest down, as a chorale has."""
    tracks = against.read(source, drums=False)
    lines = all(len(notes) < LINE * len(set(notes[:, 0].tolist())) for notes in tracks)
    falling = all(upper[:, 1].mean() > lower[:, 1].mean() for upper, lower in pairwise(tracks))
    return len(tracks) == players > 2 and lines and falling
