"""The chords of a passage, and chords written out as a lead sheet's accompaniment."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from arrange_cli.analysis.piano_roll import beat_means, beats, chroma, roll
from arrange_cli.music.passage import Event, Layer, Passage, pool
from arrange_cli.music.song import Chord, Key
from arrange_cli.music.viterbi import steadiest

RARITY = {
    (0, 4, 7): 0.0,
    (0, 3, 7): 0.0,
    (0, 4, 7, 10): 0.15,
    (0, 3, 7, 10): 0.2,
    (0, 4, 7, 11): 0.3,
    (0, 3, 6): 0.2,
    (0, 5, 7): 0.3,
    (0, 3, 6, 9): 0.3,
}
_CHORDS = [Chord(0, 0, root, kind, root) for kind in RARITY for root in range(12)]
_TEMPLATES = np.array([[pc in chord.tones for pc in range(12)] for chord in _CHORDS], np.float32)
_COSTS = np.array([RARITY[chord.intervals] + 0.3 * len(chord.intervals) for chord in _CHORDS])
_ROOTS = np.array([chord.root for chord in _CHORDS])


def smoothest(passage: Passage, scores: np.ndarray) -> list[int]:
    """For (beats, choices) scores, the best choice on each beat, where a change costs least at a bar line."""
    prices = [0.3 if o == 0 else 1 if 2 * o == passage.metres[b].length else 1.4 for b, o, _ in beats(passage)]
    return steadiest(-scores, prices)


def join_beats(passage: Passage, chords: Sequence[Chord | None]) -> list[Chord]:
    """From a chord or none on each beat to timed chords, each ending at its bar line at the latest."""
    found: list[Chord] = []
    for (b, onset, length), chord in zip(beats(passage), chords):
        start = passage.edges[b] + onset
        last = found[-1] if found and found[-1].onset >= passage.edges[b] else None
        if last and (chord is None or (last.root, last.intervals) == (chord.root, chord.intervals)):
            found[-1] = last._replace(duration=start + length - last.onset)
        elif chord:
            found.append(chord._replace(onset=start, duration=length))
    return found


def recognize(
    passage: Passage, accompaniment: Iterable[Layer], tune: Layer | None, keys: Sequence[Key] = ()
) -> list[Chord]:
    """Chord templates matched beat by beat. The tune counts half, and a root in the bass is favoured."""
    grid = roll(passage, accompaniment, 9)
    heard = beat_means(passage, np.maximum(chroma(grid), 0.5 * chroma(roll(passage, [tune] if tune else []))))
    present = beat_means(passage, grid) > 0
    basses = present.argmax(1) % 12
    path = smoothest(passage, 1.4 * np.sqrt(heard) @ _TEMPLATES.T - _COSTS + 0.5 * (basses[:, None] == _ROOTS))
    each = [_CHORDS[k]._replace(bass=int(bass)) if row.any() else None for k, bass, row in zip(path, basses, present)]
    return [_named(chord) for chord in join_beats(passage, each)]


def _named(chord: Chord) -> Chord:
    """A triad over a bass a third below it is a seventh chord on that bass."""
    over_bass = tuple(sorted({0, *((tone - chord.bass) % 12 for tone in chord.tones)}))
    sevenths = ((0, 3, 7, 10), (0, 4, 7, 10), (0, 4, 7, 11), (0, 3, 6, 10))
    is_seventh = len(chord.intervals) == 3 and over_bass in sevenths
    return chord._replace(root=chord.bass, intervals=over_bass) if is_seventh else chord


def block_chords(passage: Passage, chords: Iterable[Chord]) -> Layer:
    """Each chord's bass within 36..47 and its tones within 55..66, struck at each change and each bar line."""
    bars: list[list[Event]] = [[] for _ in passage.metres]
    for chord in chords:
        pitches = [36 + chord.bass, *(55 + (tone - 55) % 12 for tone in chord.tones)]
        end = min(chord.onset + chord.duration, passage.edges[-1])
        for b in range(passage.bar_at(chord.onset), passage.bar_at(end - 1) + 1):
            start, stop = max(chord.onset, passage.edges[b]), min(end, passage.edges[b + 1])
            bars[b] += [(start - passage.edges[b], pitch, stop - start) for pitch in pitches if start < stop]
    return Layer(0, [pool(bar) for bar in bars])
