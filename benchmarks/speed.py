"""Times `arrange` as whole processes: beside the paper's model on one song, or beside another checkout on many.

    python benchmarks/speed.py SONG.mid [--no-peer]
    python benchmarks/speed.py SONGS [--against FOLDER] [--half report] [--every 8]

SONG should have about 100 bars. The peer takes some minutes a job, and needs the bench extra.

benchmarks/song_list.py describes SONGS. FOLDER is a checkout of another version, which runs on this Python and its
libraries, in turns with this one. The ratio is the median over the songs of this checkout's seconds to the other's.
"""

from __future__ import annotations

import argparse
import json
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import song_list
from timing import HERE, Timing, compare, in_turns, timed

import arrange_cli
from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import read_parts, read_song
from arrange_cli.music.passage import merge, passage_of
from arrange_cli.music.song import Part, Song, Track
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import encode_bar, encode_events

TRIO = ("orchestrate", "-i", "violin,cello,flute")
JOBS = {"trio": TRIO, "quartet": ("orchestrate", "-e", "string-quartet"), "piano": ("piano",), "drums": ("drums",)}
TWELVE = ("orchestrate", "-e", "chamber-orchestra", "-i", "trumpet,trombone")
HELP_RUNS = 9
FORMATS = (".musicxml", ".pdf", ".wav", ".mp3", ".html")


def ours(*command: object, runs: int = 3) -> Timing:
    return in_turns(command, [HERE], runs)[0]


def peer_counts(job: str, song: Song, written: list[Part]) -> list[tuple[int, int]]:
    """For each segment, the tokens of the paper's prompt (instruments, content, history) and of our output."""
    source, output = passage_of(song), passage_of(replace(song, tracks=written))
    layers = [output.drums] if job == "drums" else [merge(output.layers, 0)] if job == "piano" else output.layers
    content, size = merge(source.layers, 0).bars, 4 if job == "drums" else 1
    counts, history = [], 0
    for first in range(0, len(content), size):
        bars = range(first, min(first + size, len(content)))
        notes = sum(len(encode_events(content[b], thirds=v.DURATION if job == "piano" else None)) for b in bars)
        target = sum(len(encode_bar((layer.program, layer.bars[b]) for layer in layers)) for b in bars)
        counts.append((4 + len(layers) + notes + history, target))
        history = target
    return counts


def repeated(song: Song, first: int, count: int) -> bytes:
    """`count` bars from bar `first`, going round again a fourth higher each time, so that no round repeats another."""
    origin, span, bars = song.bars[first].start, song.bars[-1].end - song.bars[first].start, []
    for k in range(count):
        bar = song.bars[first + k % (len(song.bars) - first)]
        bars.append(bar._replace(start=bars[-1].end if bars else 0))
    tracks = []
    for track in song.tracks:
        notes = [
            note._replace(
                onset=onset,
                pitch=note.pitch + (not track.drums) * ((5 * turn + 5) % 12 - 5),
                duration=min(note.duration, bars[-1].end - onset),
            )
            for turn in range(bars[-1].end // span + 1)
            for note in track.notes
            if note.onset >= origin and (onset := note.onset - origin + turn * span) < bars[-1].end
        ]
        tracks += [Track(track.name, track.program, notes)] if notes else []
    return midi_bytes(Song(tracks, bars, song.bpm))


def new_tracks(output: Path, song: Song) -> list[Part]:
    return [track for track in read_parts(output, song) if isinstance(track, Part)]


def one_song(path: Path, with_peer: bool) -> None:
    song = read_song(path)
    print(f"{path.name}: {len(song.bars)} bars, {os.cpu_count()} cores")

    def show(name: str, timing: Timing, more: str = "") -> None:
        print(f"{name:18} {timing.seconds:7.2f} s {timing.megabytes:6.0f} MB  {more}", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        out, other, counts = (Path(scratch, name) for name in ("out.mid", "song.mid", "counts.json"))
        fixed = ("--seed", 1, "-o", out)
        for job, command in (JOBS | {"12 instruments": TWELVE}).items():
            timing = ours(*command, path, *fixed)
            written = new_tracks(out, song)
            more = f"{sum(len(track.notes) for track in written)} notes"
            if job in JOBS and with_peer:
                counts.write_text(json.dumps(peer_counts(job, song, written)))
                peer = timed([HERE / "benchmarks/peer.py", counts])
                more += f"; the peer {peer.seconds:.1f} s, {peer.megabytes:.0f} MB"
                more += f"; ratio {peer.seconds / timing.seconds:.0f}"
            show(job, timing, more)
        show("trio, 4 variations", ours(*TRIO, path, "--variations", 4, *fixed, runs=1))
        for name, first, count in (("trio, 8 bars", len(song.bars) // 3, 8), ("trio, 1,000 bars", 0, 1000)):
            other.write_bytes(repeated(song, first, count))
            show(name, ours(*TRIO, other, *fixed, runs=1 if count > 100 else 3))
        show("--help", ours("--help", runs=5))
        show("inspect", ours("inspect", path, runs=5))

        print("through the API, model loaded; each format with its imports:")
        job, engine, began = arrange_cli.Job, arrange_cli.load_engine(), time.perf_counter()
        (arrangement,) = job(path, ensemble="string-quartet").run([1], engine)
        print(f"{'quartet':18} {time.perf_counter() - began:7.2f} s")
        for extension in FORMATS:
            began = time.perf_counter()
            arrangement.save(out.with_suffix(extension))
            print(f"{extension:18} {time.perf_counter() - began:7.2f} s")


def many_songs(songs: list[song_list.Listed], other: Path | None, runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        fixed = ("--seed", 1, "-o", Path(scratch, "out.mid"))
        jobs = {job: {song.name: (*command, song.path, *fixed) for song in songs} for job, command in JOBS.items()}
        jobs["inspect"] = {song.name: ("inspect", song.path) for song in songs}
        jobs["--help"] = {f"run {k + 1}": ("--help",) for k in range(HELP_RUNS)}
        compare(jobs, other, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("songs", type=Path, help="a song, or a folder of them")
    parser.add_argument("--no-peer", action="store_true", help="time only arrange")
    parser.add_argument("--against", type=Path, metavar="FOLDER", help="another checkout, to time beside this one")
    parser.add_argument("--runs", type=int, default=1, help="of each command on each of many songs")
    song_list.add_options(parser)
    arguments = parser.parse_args()
    other = arguments.against.resolve() if arguments.against else None
    if other and not (other / "arrange_cli").is_dir():
        parser.error(f"{arguments.against} is no checkout: it has no arrange_cli folder")
    if arguments.songs.is_file() and not other:
        one_song(arguments.songs.resolve(), not arguments.no_peer)
    else:
        many_songs(song_list.listed(arguments.songs, arguments.half, arguments.every), other, arguments.runs)


if __name__ == "__main__":
    main()
