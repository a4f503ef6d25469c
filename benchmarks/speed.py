"""Times `arrange` and the paper's model as whole processes: seconds, peak memory and the ratio.

    python benchmarks/speed.py SONG.mid [--no-peer]

SONG should have about 100 bars. The peer takes some minutes a job, and needs the bench extra.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import arrange_cli
from arrange_cli.files.midi.writer import midi_bytes
from arrange_cli.files.read import read_parts, read_song
from arrange_cli.music.passage import merge, passage_of
from arrange_cli.music.song import Song, Track
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import encode_bar, encode_events

TRIO = ("orchestrate", "-i", "violin,cello,flute")
JOBS = {"trio": TRIO, "quartet": ("orchestrate", "-e", "string-quartet"), "piano": ("piano",), "drums": ("drums",)}
TWELVE = ("orchestrate", "-e", "chamber-orchestra", "-i", "trumpet,trombone")
FORMATS = (".musicxml", ".pdf", ".wav", ".mp3", ".html")

# A child's peak memory counts from its parent's, so a small process starts it.
METER = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(bool(status))
"""


def timed(*arguments: object, runs: int = 3) -> tuple[float, float]:
    """The median seconds and the peak megabytes of a Python process."""
    command = [sys.executable, "-c", METER, sys.executable, *map(str, arguments)]
    results = [subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split() for _ in range(runs)]
    return median(float(seconds) for seconds, _ in results), max(float(peak) for _, peak in results)


def ours(*arguments: object, runs: int = 3) -> tuple[float, float]:
    return timed("-m", "arrange_cli", *arguments, runs=runs)


def peer_counts(job: str, song: Song, written: list[Track]) -> list[tuple[int, int]]:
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


def new_tracks(output: Path, song: Song) -> list[Track]:
    return [track for track in read_parts(output, song) if not track.events]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("song", type=Path)
    parser.add_argument("--no-peer", action="store_true", help="time only arrange")
    arguments = parser.parse_args()
    path, song = arguments.song, read_song(arguments.song)
    print(f"{path.name}: {len(song.bars)} bars, {os.cpu_count()} cores")

    def show(name: str, seconds: float, peak: float, more: str = "") -> None:
        print(f"{name:18} {seconds:7.2f} s {peak:6.0f} MB  {more}", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        out, other, counts = (Path(scratch, name) for name in ("out.mid", "song.mid", "counts.json"))
        fixed = ("--seed", 1, "-o", out)
        for job, command in (JOBS | {"12 instruments": TWELVE}).items():
            seconds, peak = ours(*command, path, *fixed)
            written = new_tracks(out, song)
            more = f"{sum(len(track.notes) for track in written)} notes"
            if job in JOBS and not arguments.no_peer:
                counts.write_text(json.dumps(peer_counts(job, song, written)))
                peer, peer_peak = timed(Path(__file__).with_name("peer.py"), counts, runs=1)
                more += f"; the peer {peer:.1f} s, {peer_peak:.0f} MB; ratio {peer / seconds:.0f}"
            show(job, seconds, peak, more)
        show("trio, 4 variations", *ours(*TRIO, path, "--variations", 4, *fixed, runs=1))
        for name, first, count in (("trio, 8 bars", len(song.bars) // 3, 8), ("trio, 1,000 bars", 0, 1000)):
            other.write_bytes(repeated(song, first, count))
            show(name, *ours(*TRIO, other, *fixed, runs=1 if count > 100 else 3))
        show("--help", *ours("--help", runs=5))
        show("inspect", *ours("inspect", path, runs=5))

        print("through the API, model loaded; each format with its imports:")
        job, engine, began = arrange_cli.Job, arrange_cli.load_engine(), time.perf_counter()
        (arrangement,) = job(path, ensemble="string-quartet").run([1], engine)
        print(f"{'quartet':18} {time.perf_counter() - began:7.2f} s")
        for extension in FORMATS:
            began = time.perf_counter()
            arrangement.save(out.with_suffix(extension))
            print(f"{extension:18} {time.perf_counter() - began:7.2f} s")


if __name__ == "__main__":
    main()
