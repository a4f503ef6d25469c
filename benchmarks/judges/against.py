"""Compares an arrangement with what people wrote for the same players. It shares no code with the product.

usage: against.py parts ORIGINAL.mid OURS.mid     the original has a track for each player
       against.py kit ORIGINAL.mid OURS.mid       the original has its own drums, which the arranger was not shown

Both files share one time line. Onsets are compared in twelfths of a quarter.
"""

import json
import sys

import numpy as np
import symusic

PIECES = {
    "kick": (35, 36),
    "snare": (37, 38, 39, 40),
    "time": (42, 44, 46, 51, 53, 59),
    "tom": (41, 43, 45, 47, 48, 50),
    "crash": (49, 52, 55, 57),
}
PIECE_OF = {key: name for name, keys in PIECES.items() for key in keys}


def read(path, drums):
    """For each track, rows of onset, pitch and velocity."""
    score = symusic.Score(str(path))
    tracks = [track.notes.numpy() for track in score.tracks if track.is_drum == drums and len(track.notes)]
    return [
        np.stack([np.round(n["time"] * 12.0 / score.tpq), n["pitch"], n["velocity"]], 1).astype(int) for n in tracks
    ]


def f1(a, b):
    return 2 * len(a & b) / max(len(a) + len(b), 1)


def parts(original, ours):
    """F1 of (onset, pitch class), player by player in score order."""
    theirs, mine = (
        [{(onset, pitch % 12) for onset, pitch, _ in track.tolist()} for track in read(path, False)]
        for path in (original, ours)
    )
    each = [f1(a, b) for a, b in zip(theirs, mine, strict=True)]
    return {"top": each[0], "inner": float(np.mean(each[1:-1])), "bass": each[-1]}


def habits(hits, band):
    """`clash` is the share of hits on a late offbeat (2/3, 3/4 or 5/6 of the beat) where the band keeps to another."""
    snares, time = (hits[np.isin(hits[:, 1], PIECES[name])] for name in ("snare", "time"))
    late = np.bincount(
        band[:, 0] // 96 * 12 + band[:, 0] % 12, minlength=(max(band[:, 0].max(), hits[:, 0].max()) // 96 + 1) * 12
    ).reshape(-1, 12)[:, 8:11]
    clash = [
        8 <= o % 12 <= 10 and late[o // 96].max() >= 4 and late[o // 96, o % 12 - 8] < late[o // 96].max() / 5
        for o in hits[:, 0].tolist()
    ]
    return {
        "clash": float(np.mean(clash)),
        "open_hats": float(np.mean(time[:, 1] == 46)) if len(time) else 0.0,
        "soft_snares": float(np.mean(snares[:, 2] < 0.6 * np.percentile(snares[:, 2], 90))) if len(snares) else 0.0,
        "crashes": float(np.isin(hits[:, 1], PIECES["crash"]).sum() * 48 / (hits[:, 0].max() + 1)),
        "pieces": len(set(hits[:, 1].tolist())),
    }


def kit(original, ours):
    theirs, mine, band = (
        np.concatenate(read(original, True)),
        np.concatenate(read(ours, True)),
        np.concatenate(read(original, False)),
    )
    a, b = ({(onset, PIECE_OF[key]) for onset, key, _ in hits.tolist() if key in PIECE_OF} for hits in (theirs, mine))
    figures = {"f1": f1(a, b)} | {
        name: f1(*({hit for hit in side if hit[1] == name} for side in (a, b))) for name in ("kick", "snare", "time")
    }
    return figures | habits(mine, band) | {f"their_{name}": value for name, value in habits(theirs, band).items()}


if __name__ == "__main__":
    print(json.dumps({"parts": parts, "kit": kit}[sys.argv[1]](*sys.argv[2:])))
