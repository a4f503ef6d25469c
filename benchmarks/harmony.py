"""Keys, chords and harmonizations against people's.

python benchmarks/harmony.py labelled FOLDER [--held-out]   NAME.mid with its labels in NAME.json
python benchmarks/harmony.py signatures FOLDER              scores, heard with their signatures hidden
python benchmarks/harmony.py lead-sheets FOLDER             scores with chord symbols, harmonized anew
python benchmarks/harmony.py tunes FOLDER --corpus CORPUS   the held-out labelled songs' tunes, harmonized anew
"""

from __future__ import annotations

import argparse
import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from judges import truth

from arrange_cli.analysis.chords import recognize
from arrange_cli.analysis.harmonizing import harmonize
from arrange_cli.analysis.keys import find_keys
from arrange_cli.analysis.melody.finder import split_tune
from arrange_cli.errors import ArrangeError
from arrange_cli.files.clock import seconds_at
from arrange_cli.files.read import read_song
from arrange_cli.hearing import hear
from arrange_cli.music.keys import key_at
from arrange_cli.music.passage import is_pitched, passage_of, snapped
from arrange_cli.music.song import Chord, Note, Song, Track
from arrange_cli.training.harmony.songs import corpus_records, is_held_out, labelled_study, with_sung_tune

Figures = dict[str, float]


def labelled(paths: Iterable[Path]) -> Iterator[Figures]:
    for path in paths:
        song = read_song(path)
        figures = truth.score(asdict(hear(song)), json.loads(path.with_suffix(".json").read_bytes()))
        passage = passage_of(song)
        tune, rest = split_tune(song, passage)
        start = time.process_time()
        recognize(passage, rest, tune, find_keys(song, passage))
        yield figures | {"ms for 100 bars": 1e5 * (time.process_time() - start) / len(song.bars)}


def scores(folder: Path) -> Iterator[Song]:
    for path in sorted(folder.glob("*.mxl")):
        try:
            yield read_song(path)
        except ArrangeError as error:
            print("skipped", error)


def is_lead_sheet(song: Song) -> bool:
    return bool(song.chords) and len(song.tracks) == 1 and is_pitched(song.tracks[0].program)


def signatures(song: Song) -> Figures:
    keys = find_keys(replace(song, keys=[]), passage_of(song))
    apart = [key_at(keys, bar.start).fifths - key_at(song.keys, bar.start).fifths for bar in song.bars]
    return {"signature": np.mean(np.mod(apart, 12) == 0), "changes": len(keys) - 1, "composer's": len(song.keys) - 1}


def by_tick(chords: Iterable[Chord], end: int) -> list[Chord | None]:
    found: list[Chord | None] = [None] * end
    for chord in chords:
        for tick in range(chord.onset, min(end, chord.onset + chord.duration)):
            found[tick] = chord
    return found


def clashes(song: Song, chords: list[Chord | None]) -> float:
    """The share of strong notes that are no chord tone and lie a semitone from one.

    A strong note lasts a beat from the bar line or the half bar, or lasts two beats from a beat.
    """
    bars, found = {bar.start: bar for bar in song.bars}, []
    for note in snapped(song.tracks[0].notes):
        bar, chord = bars[song.bar_line(note.onset)], chords[note.onset]
        place, beat = note.onset - bar.start, bar.metre.beat
        if chord and place % beat == 0 and note.duration >= (beat if 2 * place in (0, bar.length) else 2 * beat):
            apart = {(note.pitch - tone) % 12 for tone in chord.tones}
            found.append(0 not in apart and bool(apart & {1, 11}))
    return float(np.mean(found or [0]))


def harmonized(song: Song) -> Figures:
    """The song is a tune with people's chords. Shares are of the time for which both have a chord."""
    passage, end = passage_of(song), song.bars[-1].end
    ours = by_tick(harmonize(passage, passage.layers[0], find_keys(song, passage)), end)
    theirs = by_tick(song.chords, end)
    pairs = [(a, b) for a, b in zip(ours, theirs) if a and b]
    triads = [[truth.triad(chord._asdict()) for chord in pair] for pair in pairs]
    changes = np.array([[a != b for a, b in zip(*step)] for step in zip(triads, triads[1:])]).sum(0)
    return {
        "root": np.mean([a.root == b.root for a, b in pairs]),
        "triad": np.mean([a == b for a, b in triads]),
        "changes a bar": changes[0] / len(song.bars),
        "people's changes": changes[1] / len(song.bars),
        "clashes": clashes(song, ours),
        "people's clashes": clashes(song, theirs),
    }


def tunes(paths: Iterable[Path], corpus: Path) -> Iterator[Song]:
    """Each song's melody track alone, with no key."""
    copies = {Path(record.name).stem: record for record in corpus_records(corpus) if record.source == "pop909"}
    for path in paths:
        song = read_song(path)
        seconds = seconds_at(song, np.arange(song.bars[-1].end + 1))
        study = labelled_study(path.stem, song, seconds, json.loads(path.with_suffix(".json").read_bytes()))
        if path.stem in copies and (sung := with_sung_tune(study, copies[path.stem])):
            edges = study.beat_edges.tolist()
            beats = zip(study.chords, edges, edges[1:])
            chords = [chord._replace(onset=start, duration=end - start) for chord, start, end in beats if chord]
            yield Song([Track("", 0, [Note(*row) for row in sung.tune.tolist()])], song.bars, chords=chords)


def report(rows: Iterable[Figures]) -> None:
    rows = list(rows)
    means = (f"{name} {np.mean([row[name] for row in rows if name in row]):.3f}" for name in rows[0])
    print(f"{len(rows)} songs:", ", ".join(means))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("what", choices=["labelled", "signatures", "lead-sheets", "tunes"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--corpus", type=Path)
    given = parser.parse_args()
    songs = sorted(given.folder.glob("*.mid"))
    if given.held_out or given.what == "tunes":
        songs = [path for path in songs if is_held_out(path.stem)]
    if given.what == "labelled":
        report(labelled(songs))
    elif given.what == "signatures":
        report(signatures(song) for song in scores(given.folder) if song.keys)
    elif given.what == "lead-sheets":
        report(harmonized(song) for song in scores(given.folder) if is_lead_sheet(song))
    else:
        report(map(harmonized, tunes(songs, given.corpus)))


if __name__ == "__main__":
    main()
