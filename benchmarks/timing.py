"""Timing whole processes, and several checkouts side by side."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from markdown_table import print_table

HERE = Path(__file__).resolve().parent.parent

# A child's peak memory counts from its parent's, so a small process starts it.
METER = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak)
sys.exit(bool(status))
"""

Command = Sequence[object]


class Timing(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float


class Failed(Exception):
    """A process that did not end well. The message is its last line."""


def timed(arguments: Command, checkout: Path = HERE) -> Timing:
    """A Python process that imports that checkout's package. Paths among the arguments must be absolute."""
    command = [sys.executable, "-c", METER, sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise Failed(f"{checkout}: " + done.stderr.strip().rpartition("\n")[2])
    return Timing(*map(float, done.stdout.split()))


def medians(timings: Sequence[Timing]) -> Timing:
    return Timing(*map(median, zip(*timings)))


def in_turns(command: Command, checkouts: Sequence[Path], runs: int, turn: int = 0) -> list[Timing]:
    """Each checkout's medians for an `arrange` command. They take turns to go first, so that drift favours none."""
    timings: list[list[Timing]] = [[] for _ in checkouts]
    for run in range(runs):
        order = list(enumerate(checkouts))
        for k, checkout in reversed(order) if (turn + run) % 2 else order:
            timings[k].append(timed(["-m", "arrange_cli", *command], checkout))
    return list(map(medians, timings))


def compare(jobs: Mapping[str, Mapping[str, Command]], other: Path | None, runs: int) -> None:
    """`jobs` has each job's command for each song. A song that either checkout fails on is named and left out."""
    checkouts, heads = [HERE], ["Median song", "Songs", "Seconds", "Processor seconds", "MB"]
    if other:
        checkouts.append(other)
        heads += ["The other's seconds", "Processor seconds", "MB", "Ratio", "Songs slower", "Highest ratio"]
    print_table(heads, (_row(job, commands, checkouts, runs) for job, commands in jobs.items()))


def _row(job: str, commands: Mapping[str, Command], checkouts: Sequence[Path], runs: int) -> list[str]:
    songs: dict[str, list[Timing]] = {}
    for turn, (song, command) in enumerate(commands.items()):
        try:
            if not songs:  # a first run compiles the code and fills the disk's cache
                in_turns(command, checkouts, 1)
            songs[song] = in_turns(command, checkouts, runs, turn)
        except Failed as error:
            print(f"{job}, {song}: {error}", file=sys.stderr)
    row = [job, str(len(songs))]
    for timings in zip(*songs.values()):
        middle = medians(timings)
        row += [f"{middle.seconds:.2f}", f"{middle.processor_seconds:.2f}", f"{middle.megabytes:.0f}"]
    if songs and len(checkouts) > 1:
        ratios = {song: ours.seconds / theirs.seconds for song, (ours, theirs) in songs.items()}
        worst, slower = max(ratios, key=ratios.__getitem__), sum(ratio > 1 for ratio in ratios.values())
        row += [f"{median(ratios.values()):.2f}", str(slower), f"{ratios[worst]:.2f} {worst}".strip()]
    return row
