"""How often a note outside the key signature is spelled as its composer did.

    python benchmarks/spelling.py SCORES [--all]

SCORES is a folder of MusicXML. Only the composers whom training holds out are measured, unless --all is given. Each
piece is read, analyzed for its keys and chords, and laid out as a score, whose printed notes are judged.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from arrange_cli.analysis.analyze import analyze
from arrange_cli.files.midi.writer import midi_bytes, timeline_of
from arrange_cli.files.notation.layout import lay_out
from arrange_cli.files.notation.spelling import transposition
from arrange_cli.files.read import parse_song
from arrange_cli.music.keys import key_at
from arrange_cli.music.note_names import STEPS, diatonic
from arrange_cli.music.song import Song, Time
from arrange_cli.training.spelling import fold_of, read_scores

Place = tuple[int, int]  # a MIDI file's tick, and a pitch


def places(song: Song, notes: list[tuple[Time, int]]) -> list[Place]:
    ticks = timeline_of(song).to_ticks([float(onset) for onset, _ in notes]).tolist()
    return [(tick, pitch) for tick, (_, pitch) in zip(ticks, notes)]


def printed_names(song: Song) -> dict[Place, int]:
    """At sounding pitch."""
    analysis = analyze(song)
    score = lay_out(replace(song.as_piece(), keys=analysis.keys, chords=analysis.chords))
    names = {
        head.note[:2]: STEPS.index(head.pitch.step) - 1 + 7 * head.pitch.alter - by
        for part in score.parts
        for staff in part.staves
        for bar, measure in zip(staff, score.measures)
        for by in [transposition(measure.key, part.player.instrument.written)]
        for voice in bar.voices
        for stem in voice
        for head in stem.heads
        if head.pitch and not head.tied_in
    }
    return dict(zip(places(song, list(names)), names.values()))


def versions(song: Song) -> Iterator[tuple[str, Song]]:
    yield "the score", song
    yield "its MIDI", parse_song(midi_bytes(song), "song.mid")
    yield "its MIDI, no signatures", parse_song(midi_bytes(replace(song, keys=[])), "song.mid")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scores", type=Path)
    parser.add_argument("--all", action="store_true")
    arguments = parser.parse_args()
    counts = defaultdict(list)
    for song in read_scores(arguments.scores):
        if not song.keys or (fold_of(song) and not arguments.all):
            continue
        notes = [note for track in song.tracks for note in track.notes if note.spelling is not None]
        outside = np.array([not diatonic(note.spelling, key_at(song.keys, note.onset)) for note in notes])
        for name, version in versions(song):
            printed = printed_names(version)
            found = [printed.get(place) for place in places(song, [note[:2] for note in notes])]
            right = np.array([each == note.spelling for each, note in zip(found, notes)])
            counts[name].append((right[outside].sum(), outside.sum(), right.sum(), len(notes), found.count(None)))
    print("| from | pieces | notes outside | right | mean of pieces | all notes right | not found, so wrong |")
    print("|---|---|---|---|---|---|---|")
    for name, rows in counts.items():
        right, outside, all_right, total, lost = np.sum(rows, 0)
        mean = np.mean([row[0] / row[1] for row in rows if row[1]])
        shares = " | ".join(f"{share:.3f}" for share in (right / outside, mean, all_right / total, lost / total))
        print(f"| {name} | {len(rows)} | {outside:,} | {shares} |")


if __name__ == "__main__":
    main()
