"""Chords for a bare melody."""

from __future__ import annotations

import numpy as np

from arrange_cli.analysis.chords import join_beats
from arrange_cli.analysis.piano_roll import STEP, beat_means, beats, chroma, roll
from arrange_cli.music.keys import normalizing_shift
from arrange_cli.music.passage import Layer, Passage
from arrange_cli.music.song import Chord, Key

MAJOR, MINOR, SEVENTH = (0, 4, 7), (0, 3, 7), (0, 4, 7, 10)
# In C major or A minor: root, kind, and how unusual the chord is in the major and in the minor.
PALETTE = [
    (0, MAJOR, 0.0, 0.35),
    (2, MINOR, 0.25, 0.1),
    (4, MINOR, 0.45, 0.5),
    (5, MAJOR, 0.08, 0.25),
    (7, MAJOR, 0.05, 0.3),
    (7, SEVENTH, 0.3, 0.7),
    (9, MINOR, 0.25, 0.0),
    (4, MAJOR, 0.8, 0.1),
    (2, MAJOR, 0.8, 0.9),
    (9, MAJOR, 0.9, 0.9),
    (10, MAJOR, 0.9, 0.9),
]
# By the root's rise in semitones: a fourth up is the strongest move, and a step down the weakest.
MOVE = {5: 0.0, 7: 0.3, 2: 0.25, 9: 0.3, 8: 0.3, 1: 0.4, 0: 0.3}


def harmonize(passage: Passage, tune: Layer, keys: list[Key]) -> list[Chord]:
    """The likeliest progression under the tune, changing at bar lines and half bars and ending at home."""
    key = keys[0]
    shift, pulse = normalizing_shift(key), beats(passage)
    chords = [Chord(0, 0, (root - shift) % 12, kind, (root - shift) % 12) for root, kind, *_ in PALETTE]
    tones = np.array([[pc in chord.tones for pc in range(12)] for chord in chords], float)
    suits = tones - 0.5 * (1 - tones) * np.roll(tones, 1, 1)  # a semitone over a chord tone grates
    heard = chroma(roll(passage, [tune]))
    on_beat = heard[[(passage.edges[b] + onset) // STEP for b, onset, _ in pulse]]
    stress = np.array([1.5 if o == 0 else 1.2 if 2 * o == passage.metres[b].length else 0.8 for b, o, _ in pulse])
    scores = stress[:, None] * ((beat_means(passage, heard) + on_beat) @ suits.T)
    scores -= [row[2 + key.minor] for row in PALETTE]

    sung = [b for b, bar in enumerate(tune.bars) if bar]
    tonic = 6 if key.minor else 0
    last = passage.edges[sung[-1]] + tune.bars[sung[-1]][-1][0]
    scores[[passage.edges[b] + o + length > last for b, o, length in pulse], tonic] += 1.5
    scores[[b == sung[0] for b, _, _ in pulse], tonic] += 0.3
    moves = np.array([[MOVE.get((to.root - at.root) % 12, 0.8) for to in chords] for at in chords])
    best, origins = np.zeros(len(chords)), []
    for (b, onset, _), score in zip(pulse, scores):
        change = 0.1 if onset == 0 else 1.1 if 2 * onset == passage.metres[b].length else 2.5
        totals = best[:, None] - np.where(np.eye(len(chords)), 0.45 * (onset == 0), moves + change)
        origins.append(totals.argmax(0))
        best = totals.max(0) + score
    path = [int(best.argmax())]
    for origin in origins[:0:-1]:
        path.append(origin[path[-1]])

    opening = tune.bars[sung[0]][0][0]
    upbeat = len(sung) > 1 and passage.metres[sung[0]].length - opening <= passage.metres[sung[1]].length // 2
    sounds = np.bincount([b for b, _, _ in pulse], beat_means(passage, heard).any(1)) > 0
    played = [sung[0] + upbeat <= b and (sounds[b] or (b < sung[-1] and sounds[b - 1])) for b, _, _ in pulse]
    return join_beats(passage, [chords[k] if wanted else None for k, wanted in zip(path[::-1], played)])
