"""Scores what `arrange inspect --json` hears against people's labels. It shares no code with the product.

usage: truth.py ARRANGE SONG.mid...      each song has SONG.json beside it

A label file and the command's report have the same fields, with times in seconds from the start of the file:
  chords     [{"seconds", "root", "intervals", "bass"}]: pitch classes, and semitones over the root;
             root is null for no chord
  keys       [{"seconds", "tonic", "minor"}]
  downbeats  [seconds]
"""

import json
import subprocess
import sys
from bisect import bisect_right
from pathlib import Path

import numpy as np

TOLERANCE = 0.07  # seconds, the usual one for beats


def at(entries, times):
    starts = [entry["seconds"] for entry in entries]
    return [entries[max(bisect_right(starts, time) - 1, 0)] for time in times]


def triad(chord):
    steps = {step % 12 for step in chord["intervals"]}
    third = next((step for step in (4, 3, 5, 2) if step in steps), None)
    return chord["root"], third, next((step for step in (7, 6, 8) if step in steps), 7)


def seventh(chord):
    return *triad(chord), next((step for step in (10, 11) if step in chord["intervals"]), None)


def signature(key):
    return (key["tonic"] + 3 * key["minor"]) % 12


def score(heard, true):
    """Shares of the labelled time, and the F-measure of the bar lines."""
    times = np.arange(true["chords"][0]["seconds"], true["chords"][-1]["seconds"], 0.05)
    chords = [(a, b) for a, b in zip(at(heard["chords"], times), at(true["chords"], times)) if b["root"] is not None]
    views = {"root": lambda c: c["root"], "bass": lambda c: c["bass"], "triad": triad, "seventh": seventh}
    figures = {
        name: np.mean([a["root"] is not None and view(a) == view(b) for a, b in chords]) for name, view in views.items()
    }
    if true.get("keys"):
        keys = list(zip(at(heard["keys"], times), at(true["keys"], times)))
        figures["signature"] = np.mean([signature(a) == signature(b) for a, b in keys])
        figures["key"] = np.mean([(a["tonic"], a["minor"]) == (b["tonic"], b["minor"]) for a, b in keys])
    if lines := true.get("downbeats"):
        found = np.array(
            [time for time in heard["downbeats"] if lines[0] - TOLERANCE <= time <= lines[-1] + TOLERANCE] or [-1]
        )
        figures["downbeats"] = (
            2 * sum(np.abs(found - time).min() <= TOLERANCE for time in lines) / (len(found) + len(lines))
        )
    return figures


def means(hear, songs):
    rows = [score(hear(song), json.loads(Path(song).with_suffix(".json").read_text())) for song in songs]
    return {name: float(np.mean([row[name] for row in rows if name in row])) for name in rows[0]}


def inspect(arrange, song):
    return json.loads(subprocess.run([arrange, "inspect", song, "--json"], capture_output=True, check=True).stdout)


if __name__ == "__main__":
    print(
        " ".join(
            f"{name}={value:.3f}"
            for name, value in means(lambda song: inspect(sys.argv[1], song), sys.argv[2:]).items()
        )
    )
