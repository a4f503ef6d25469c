"""Songs with people's chords and keys, and the corpus's songs without."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from arrange_cli.analysis.chord_kinds import KINDS
from arrange_cli.analysis.melody.finder import split_tune
from arrange_cli.analysis.pitch_classes import NO_NOTES, beat_edges, note_rows, places
from arrange_cli.errors import ArrangeError
from arrange_cli.files.clock import seconds_at
from arrange_cli.files.read import read_song
from arrange_cli.music.keys import key_on
from arrange_cli.music.passage import Passage, is_pitched, passage_of
from arrange_cli.music.song import Chord, Key, Song
from arrange_cli.training.corpus import SHARDS, Record, read_shard

FEWEST_BARS = 12
MATCHED = 0.9  # the share of a melody track that must be found in the labelled copy of its song


@dataclass(eq=False)
class Study:
    """A song as rows of (onset, pitch, duration), with what is known of its harmony."""

    name: str
    source: str
    bar_edges: np.ndarray
    beat_edges: np.ndarray
    places: np.ndarray
    tune: np.ndarray
    rest: list[np.ndarray]  # for each track
    keys: list[Key]
    chords: list[Chord | None]  # people's label for each beat; empty in the corpus

    @property
    def notes(self) -> np.ndarray:
        return np.concatenate([self.tune, *self.rest])


def is_held_out(name: str) -> bool:
    """Of the labelled songs, whose names are numbers, every fifth is kept for the benchmark."""
    return int(name) % 5 == 0


def _chord(label: dict[str, Any]) -> Chord | None:
    kind = tuple(label["intervals"])
    return Chord(0, 0, label["root"], kind, label["bass"]) if kind in KINDS else None


def labelled_study(name: str, song: Song, seconds: np.ndarray, labels: dict[str, Any]) -> Study:
    """`seconds` has the time of each tick."""
    passage = passage_of(song)
    tune, rest = split_tune(song, passage)
    edges, lines = beat_edges(passage), np.array(passage.edges)
    middles = (seconds[edges[:-1]] + seconds[edges[1:]]) / 2
    starts = [chord["seconds"] for chord in labels["chords"][1:]]
    chords = [_chord(labels["chords"][k]) for k in np.searchsorted(starts, middles)]
    keys = [
        key_on(key["tonic"], key["minor"], int(lines[np.abs(seconds[lines] - key["seconds"]).argmin()]))
        for key in labels["keys"]
    ]
    sung, played = note_rows(passage, [tune] if tune else []), [note_rows(passage, rest)]
    return Study(name, "labelled", lines, edges, places(passage), sung, played, keys, chords)


def labelled_studies(folder: Path) -> list[Study]:
    """The training songs of a folder in which each NUMBER.mid has its labels in NUMBER.json."""
    studies = []
    for path in sorted(folder.glob("[0-9]*.json")):
        if not is_held_out(path.stem):
            song = read_song(path.with_suffix(".mid"))
            seconds = seconds_at(song, np.arange(song.bars[-1].end + 1))
            studies.append(labelled_study(path.stem, song, seconds, json.loads(path.read_bytes())))
    if not studies:
        raise ArrangeError(f"{folder} holds no labelled songs")
    return studies


def with_sung_tune(study: Study, record: Record) -> Study | None:
    """A labelled song with the melody track of the corpus's copy as its tune, if the two can be lined up."""
    sung, notes = record.notes[record.melody or 0].astype(int), study.notes
    lags, counts = np.unique((notes[:, 0] - sung[:, :1])[notes[:, 1] == sung[:, 1:2]], return_counts=True)
    if counts.max(initial=0) < MATCHED * len(sung):
        return None
    sung[:, 0] += lags[counts.argmax()]
    return replace(study, tune=sung[(sung[:, 0] >= 0) & (sung[:, 0] < study.beat_edges[-1])])


def corpus_records(folder: Path) -> list[Record]:
    records = [record for shard in sorted(folder.glob(SHARDS)) for record in read_shard(shard)]
    if not records:
        raise ArrangeError(f"{folder} is no folder of {SHARDS} files")
    return records


def corpus_studies(records: Iterable[Record], sources: set[str], most: int) -> list[Study]:
    """Up to `most` training songs, spread evenly over the records from those sources."""
    fit = [r for r in records if r.source in sources and r.split == "train" and len(r.metres) >= FEWEST_BARS]
    return [_study(record) for record in fit[:: -(-len(fit) // most) or 1]]


def _study(record: Record) -> Study:
    passage = Passage(record.metres, record.bpm, [])
    tracks = {k: notes.astype(int) for k, notes in enumerate(record.notes) if is_pitched(record.programs[k])}
    tune = tracks.pop(record.melody, NO_NOTES) if record.melody is not None and len(tracks) > 1 else NO_NOTES
    edges = record.edges, beat_edges(passage)
    return Study(record.name, record.source, *edges, places(passage), tune, list(tracks.values()), [], [])
