"""How well rhythm and feel are read from MIDI files.

    python benchmarks/rhythm.py perform SCORES... --grooves GROOVES --half report -o FOLDER
    python benchmarks/rhythm.py recover FOLDER
    python benchmarks/rhythm.py count SONGS --half report
    python benchmarks/rhythm.py feel GROOVES

`perform` writes each score as three MIDI files: exact, with half of a real drummer's timing, and with all of it.
`recover` reads those and counts the notes that come back as written. `count` tells how hard to read a folder of real
songs comes out; it needs their songs.tsv, with the columns `file` and `half`. `feel` lists what is heard in each style
of GROOVES, a folder of drummers' takes that are named like rock_120_beat_4-4_name.mid.
"""

from __future__ import annotations

import argparse
import csv
import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import mido
import numpy as np

from arrange_cli.errors import ArrangeError
from arrange_cli.files.read import read_song
from arrange_cli.music.metre import QUARTER, SIXTEENTH
from arrange_cli.music.song import Song, Time
from arrange_cli.rhythm.feel import feel_of

RESOLUTION = 480
LOOSENESS = {"exact": 0.0, "tight": 0.5, "loose": 1.0}
STRAIGHT_STYLES = ("rock_", "pop", "punk", "dance", "afrobeat")
STRAIGHT_MISS = 0.2  # of a sixteenth, as a root mean square; takes that miss by more are shuffles
CHORD_SPREAD = 0.008  # seconds
HELD = (0.8, 1.05)  # the share of its value for which a note is held
MOST_BARS = 48


def in_half(path: Path, half: str) -> bool:
    return ("tune", "report")[zlib.crc32(path.stem.encode()) % 2] == half


def kind_of(place: Time) -> str:
    """Of a time, counted from its bar line."""
    for kind, step in (("sixteenth", SIXTEENTH), ("triplet", 2), ("32nd", Fraction(3, 2)), ("64th", Fraction(3, 4))):
        if place % step == 0:
            return kind
    return "other"


def drummers_timing(folder: Path) -> list[np.ndarray]:
    """For each long straight take, the seconds by which one attack after another misses its sixteenth."""
    takes = []
    for path in sorted(folder.glob("*_beat_4-4*")):
        if path.name.startswith(STRAIGHT_STYLES):
            file = mido.MidiFile(path)
            messages = mido.merge_tracks(file.tracks)
            ticks = np.cumsum([m.time for m in messages])[[m.type == "note_on" and m.velocity > 0 for m in messages]]
            places = 4 * ticks / file.ticks_per_beat
            firsts = np.unique(np.rint(places), return_index=True)[1]
            misses = (places - np.rint(places))[firsts]
            if len(misses) >= 100 and np.sqrt(np.mean(misses**2)) < STRAIGHT_MISS:
                takes.append(misses * 15 / int(path.name.split("_")[1]))
    return takes


def performance(
    song: Song, timing: np.ndarray, looseness: float, chance: np.random.Generator
) -> tuple[mido.MidiFile, list]:
    """The file, and for each track its notes as (file tick, pitch, written length in file ticks, kind)."""
    scale, a_second = RESOLUTION / QUARTER, song.bpm / 60 * RESOLUTION
    bars = song.bars[1 : MOST_BARS + 1] if song.pickup else song.bars[:MOST_BARS]
    origin = bars[0].start
    conductor = [(0, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(song.bpm)))]
    for bar, before in zip(bars, [None, *bars]):
        if not before or before[1:] != bar[1:]:
            signature = mido.MetaMessage("time_signature", numerator=bar.numerator, denominator=bar.denominator)
            conductor.append((round((bar.start - origin) * scale), signature))
    chunks, truth = [conductor], []
    for track in [track for track in song.tracks if not track.drums][:8]:
        notes = [note for note in track.notes if origin <= note.onset < bars[-1].end]
        if not notes:
            continue
        attacks = sorted({note.onset for note in notes})
        misses = np.resize(np.roll(timing, chance.integers(len(timing))), len(attacks)) * looseness * a_second
        written = (np.array(attacks, float) - origin) * scale
        gaps = np.diff(written, prepend=-np.inf, append=np.inf)
        room = 0.4 * np.minimum(gaps[1:], gaps[:-1])  # nobody plays a run out of order
        played = dict(zip(attacks, written + np.clip(misses, -room, room)))
        events = []
        for note in notes:
            start = max(round(played[note.onset] + chance.normal(0, CHORD_SPREAD * looseness * a_second)), 0)
            length = round(note.duration * scale * (chance.uniform(*HELD) if looseness else 0.95))
            events.append((start + max(length, 1), mido.Message("note_off", note=note.pitch, channel=len(truth))))
            events.append((start, mido.Message("note_on", note=note.pitch, channel=len(truth))))
        chunks.append(events)
        truth.append(
            [
                (
                    float(n.onset - origin) * scale,
                    n.pitch,
                    float(n.duration) * scale,
                    kind_of(n.onset - song.bar_line(n.onset)),
                )
                for n in notes
            ]
        )
    file = mido.MidiFile(ticks_per_beat=RESOLUTION)
    for chunk in chunks:
        chunk.sort(key=lambda event: event[0])
        deltas = np.diff([0, *(tick for tick, _ in chunk)]).tolist()
        file.add_track().extend(message.copy(time=delta) for delta, (_, message) in zip(deltas, chunk))
    return file, truth


def perform(options: argparse.Namespace) -> None:
    takes = drummers_timing(options.grooves)
    print(f"{len(takes)} takes, which miss by {1000 * np.median([take.std() for take in takes]):.0f} ms (deviation)")
    options.output.mkdir(parents=True, exist_ok=True)
    for folder in options.scores:
        for path in [path for path in sorted(folder.iterdir()) if in_half(path, options.half)][: options.most]:
            chance = np.random.default_rng(zlib.crc32(path.name.encode()))
            song, timing = read_song(path), takes[chance.integers(len(takes))]
            for name, looseness in LOOSENESS.items():
                file, truth = performance(song, timing, looseness, chance)
                file.save(options.output / f"{path.stem}.{name}.mid")
            (options.output / f"{path.stem}.json").write_text(json.dumps(truth))


def recover(options: argparse.Namespace) -> None:
    for name in LOOSENESS:
        right, total, rebarred = Counter[str](), Counter[str](), 0
        for path in sorted(options.folder.glob("*.json")):
            song = read_song(path.with_suffix(f".{name}.mid"))
            line = song.timeline
            assert line
            if np.ptp(np.array(line.ticks) - np.array(line.grid) * RESOLUTION / QUARTER) > RESOLUTION / 8:
                rebarred += 1
                continue
            offset = RESOLUTION / 4 * round(line.ticks[-1] / (RESOLUTION / 4) - line.grid[-1] / SIXTEENTH)
            for track, written in zip(song.tracks, json.loads(path.read_text())):
                scale = RESOLUTION / QUARTER
                read = {(round(n.onset * scale + offset), n.pitch): round(n.duration * scale) for n in track.notes}
                for tick, pitch, length, kind in written:
                    total.update(["onsets", "with lengths", kind])
                    if (round(tick), pitch) in read:
                        right.update(["onsets", kind])
                        right["with lengths"] += read[round(tick), pitch] == round(length)
        shares = (
            f"{kind} {right[kind] / total[kind]:.3f} of {total[kind]}"
            for kind in sorted(total, key=lambda k: -total[k])
        )
        print(f"{name}: {', '.join(shares)}; {rebarred} files left out, as their beats were tracked")


def songs_of(folder: Path, half: str) -> Iterator[Song]:
    with (folder / "songs.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            if row["half"] == half and row["file"].endswith(".mid"):
                try:
                    yield read_song(folder / row["file"])
                except ArrangeError:
                    continue


def count(options: argparse.Namespace) -> None:
    """In the pitched notes of straight songs. A lone tuplet is an attack off the sixteenths with none such near it."""
    found, feels = Counter[str](), Counter[str]()
    for song in songs_of(options.songs, options.half):
        feels.update({feel.name for feel in song.feels if feel.name != "straight"} or {"straight"})
        for track in (track for track in song.tracks if not track.drums and not song.feels):
            odd = sorted({note.onset for note in track.notes if kind_of(note.onset) != "sixteenth"})
            gaps = np.diff(np.array(odd, float), prepend=-np.inf, append=np.inf)
            found["lone tuplets and 32nds"] += int((np.minimum(gaps[1:], gaps[:-1]) > QUARTER).sum())
            attacks = {note.onset for note in track.notes}
            for note in track.notes:
                found.update(["notes", kind_of(note.onset), *note.marks, *(["graces"] if note.graces else [])])
                found["tied"] += note.duration not in (0.75, 1, 1.5, 2, 3, 4, 4.5, 6, 8, 9, 12, 16, 18, 24, 36, 48)
                found["before a short rest"] += note.end not in attacks and any(
                    note.end + k in attacks for k in (1, 2, 3)
                )
    notes = found.pop("notes")
    print(f"{notes} notes; songs: {dict(feels)}")
    print("in 1,000:", ", ".join(f"{kind} {1000 * number / notes:.1f}" for kind, number in found.most_common()))


def feel(options: argparse.Namespace) -> None:
    heard: dict[str, Counter[str]] = defaultdict(Counter)
    for path in sorted(options.grooves.glob("*_beat_4-4*")):
        song = read_song(path, metre="4/4", pickup=0)
        if len(song.bars) >= 4:
            heard[path.name.split("_")[0]][feel_of(song, 0, song.bars[-1].end)] += 1
    for style, names in heard.items():
        print(f"{style}: {dict(names.most_common())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parsers = {job: commands.add_parser(job.__name__) for job in (perform, recover, count, feel)}
    for job, each in parsers.items():
        each.set_defaults(job=job)
    parsers[perform].add_argument("scores", type=Path, nargs="+")
    parsers[perform].add_argument("--grooves", type=Path, required=True)
    parsers[perform].add_argument("--most", type=int, default=25, help="scores from each folder")
    parsers[perform].add_argument("-o", "--output", type=Path, required=True)
    parsers[recover].add_argument("folder", type=Path)
    parsers[count].add_argument("songs", type=Path)
    parsers[feel].add_argument("grooves", type=Path)
    for job in (perform, count):
        parsers[job].add_argument("--half", choices=("tune", "report"), default="report")
    options = parser.parse_args()
    options.job(options)


if __name__ == "__main__":
    main()
