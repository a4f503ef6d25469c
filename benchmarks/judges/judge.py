"""Judge an arrangement from its MIDI file alone, sharing no code with the product.

usage: judge.py SOURCE.mid ARRANGEMENT.mid [--melody TRACK_INDEX] [--transposed SEMITONES]    (needs symusic and numpy)
Prints one JSON object. Both files must share one time line; notes are compared on a sixteenth grid.
These figures catch broken output. They do not prove that it is musical: read the score too.

  out_of_range   share of notes outside their instrument's sounding range
  unplayable     share of attacks that one player cannot make: a chord on a wind, more than two notes or a wide stop on
                 a bowed string, more than six on a guitar, a piano chord that two hands spanning a ninth cannot hold
                 (all tracks of one piano-only file count as one piano), more than two hand-struck drums
  melody_kept    share of the source melody's (time, pitch class) found in the arrangement (needs --melody)
  melody_on_top  share of those with no other part attacking above them
  bass_kept      share of beats on which the lowest sounding pitch class is the source's
  harmony        mean cosine between the two files' pitch-class profiles, half a bar at a time
  foreign        share of notes whose pitch class sounds nowhere in the source within a beat of them
  silent         share of the source's sounding beats on which the arrangement is silent
  hollow         share of the beats with three pitch classes or more in the source that have fewer in the arrangement
  unison         share of notes that another player strikes at the same time and pitch
  leaps          share of steps in single-line parts that are wider than an octave
  dynamics       correlation of the two files' mean velocity, bar by bar (0 where either is flat)
  drum_*         distinct bar patterns a bar, share of kicks with a low source note, distinct velocities
"""

from __future__ import annotations

import argparse
import json
from collections import defaultdict

import numpy as np
import symusic

RANGES = {40: (55, 103), 41: (48, 91), 42: (36, 81), 43: (28, 67)}
RANGES |= {56: (52, 84), 57: (40, 74), 58: (26, 65), 60: (35, 77)}
RANGES |= {64: (56, 88), 65: (49, 81), 66: (44, 76), 67: (36, 69)}
RANGES |= {68: (58, 91), 69: (52, 81), 70: (34, 75), 71: (50, 94), 72: (74, 108), 73: (60, 96), 74: (60, 98)}
RANGES |= dict.fromkeys(range(24, 32), (40, 88)) | dict.fromkeys(range(32, 38), (28, 67))
WINDS = {56, 57, 58, 59, 60, *range(64, 80)}
FEET = {35, 36, 44}


def read(path: str, transposed: int = 0) -> list[tuple[int, np.ndarray]]:
    """For each track: its program or 128, and rows of step, end step, pitch, velocity, onset in 48ths of a quarter."""
    score = symusic.Score(path)
    tracks = []
    for track in score.tracks:
        n, scale = track.notes.numpy(), 4 / score.ticks_per_quarter
        start = np.round(n["time"] * scale)
        rows = [
            start,
            np.maximum(start + 1, np.round((n["time"] + n["duration"]) * scale)),
            n["pitch"].astype(int) - (0 if track.is_drum else transposed),
            n["velocity"],
            np.round(n["time"] * scale * 12),
        ]
        if len(start):
            tracks.append((128 if track.is_drum else track.program, np.stack(rows, 1).astype(int)))
    return tracks


def attacks(notes: np.ndarray) -> list[list[int]]:
    chords = defaultdict(set)
    for _, _, pitch, _, fine in notes.tolist():
        chords[fine].add(pitch)
    return [sorted(chords[t]) for t in sorted(chords)]


def playable(program: int, chord: list[int]) -> bool:
    if program == 128:
        return len(set(chord) - FEET) <= 2
    if program in WINDS:
        return len(chord) == 1
    if 40 <= program <= 43:
        return len(chord) == 1 or (len(chord) == 2 and chord[1] - chord[0] <= 12)
    if 24 <= program < 40:
        return len(chord) <= (6 if program < 32 else 2)
    if program < 8:
        return any(
            all(not hand or (len(hand) <= 5 and hand[-1] - hand[0] <= 14) for hand in (chord[:k], chord[k:]))
            for k in range(len(chord) + 1)
        )
    return True


def roll(notes: np.ndarray, steps: int) -> np.ndarray:
    grid = np.zeros((steps, 128), bool)
    for start, end, pitch, *_ in notes.tolist():
        grid[start:end, pitch] = True
    return grid


def mean(values) -> float | None:
    values = list(values)
    return round(float(np.mean(values)), 4) if values else None


def judge(source_path: str, output_path: str, melody: int | None = None, transposed: int = 0) -> dict:
    source, output = read(source_path), read(output_path, transposed)
    pitched = [(p, n) for p, n in output if p != 128]
    src = np.concatenate([n for p, n in source if p != 128])
    players = [(0, np.concatenate([n for _, n in output]))] if all(p < 8 for p, _ in output) else output
    result: dict = {"unplayable": mean(not playable(p, c) for p, n in players for c in attacks(n))}
    if kit := [n for p, n in output if p == 128]:
        hits = np.concatenate(kit)
        bars = defaultdict(set)
        for step, _, key, *_ in hits.tolist():
            bars[step // 16].add((step % 16, key))
        low = set(src[src[:, 2] < 53, 0].tolist())
        result |= {
            "drum_unplayable": mean(not playable(128, c) for c in attacks(hits)),
            "drum_patterns": round(len({frozenset(b) for b in bars.values()}) / len(bars), 4),
            "drum_kick_with_bass": mean(s in low for s in hits[np.isin(hits[:, 2], (35, 36)), 0].tolist()),
            "drum_velocities": len(set(hits[:, 3].tolist())),
        }
    if not pitched:
        return result
    out = np.concatenate([n for _, n in pitched])
    steps = -(-int(max(src[:, 1].max(), out[:, 1].max()) + 4) // 16) * 16
    rolls = [roll(n, steps) for n in (src, out)]
    chroma = [np.pad(r, ((0, 0), (0, 4))).reshape(steps, 11, 12).any(1) for r in rolls]
    halves = [c.reshape(-1, 8, 12).sum(1).astype(float) for c in chroma]
    norms = [np.linalg.norm(h, axis=1) for h in halves]
    beats = [r.reshape(-1, 4, 128).any(1) for r in rolls]
    classes = [c.reshape(-1, 4, 12).any(1).sum(1) for c in chroma]
    both = beats[0].any(1) & beats[1].any(1)
    lines = (
        [
            np.array([c[-1] for c in chords])
            for chords in (attacks(n) for _, n in pitched)
            if np.mean([len(c) for c in chords]) < 1.1
        ]
        if len(players) == len(output)
        else []
    )
    loud = [
        np.bincount(n[:, 0] // 16, n[:, 3], steps // 16)
        / np.maximum(1, np.bincount(n[:, 0] // 16, minlength=steps // 16))
        for n in (src, out)
    ]
    loud = [v[(loud[0] > 0) & (loud[1] > 0)] for v in loud]
    result |= {
        "out_of_range": mean(
            not RANGES.get(p, (21, 108))[0] <= x + transposed <= RANGES.get(p, (21, 108))[1]
            for p, n in pitched
            for x in n[:, 2].tolist()
        ),
        "bass_kept": mean(beats[0][both].argmax(1) % 12 == beats[1][both].argmax(1) % 12),
        "harmony": mean(((halves[0] * halves[1]).sum(1) / np.maximum(norms[0] * norms[1], 1e-9))[norms[0] > 0]),
        "foreign": mean(not chroma[0][max(0, s - 4) : s + 5, p % 12].any() for s, _, p, *_ in out.tolist()),
        "silent": mean(~beats[1][beats[0].any(1)].any(1)),
        "hollow": mean((classes[1] < 3)[classes[0] >= 3]),
        "unison": round(
            1 - len(np.unique(out[:, [0, 2]], axis=0)) / sum(len(np.unique(n[:, [0, 2]], axis=0)) for _, n in pitched),
            4,
        ),
        "leaps": mean(x for line in lines for x in np.abs(np.diff(line)) > 12),
        "dynamics": round(float(np.corrcoef(*loud)[0, 1]), 4) if min(v.std() for v in loud) > 1e-6 else 0.0,
    }
    if melody is not None:
        tune = {s: p for s, _, p, *_ in sorted(source[melody][1].tolist(), key=lambda n: n[2])}
        struck = defaultdict(list)
        for s, _, p, *_ in out.tolist():
            struck[s].append(p)
        kept = [s for s, p in tune.items() if any((p - q) % 12 == 0 for q in struck[s])]
        result |= {
            "melody_kept": round(len(kept) / len(tune), 4),
            "melody_on_top": mean((max(struck[s]) - tune[s]) % 12 == 0 for s in kept),
        }
    return result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("arrangement")
    parser.add_argument(
        "--melody",
        type=int,
        help="index of the source's melody track, among the tracks with notes as symusic reads them",
    )
    parser.add_argument("--transposed", type=int, default=0)
    args = parser.parse_args()
    print(json.dumps(judge(args.source, args.arrangement, args.melody, args.transposed)))
