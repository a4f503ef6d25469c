"""Labels for the beats of an unlabelled song at which the notes spell out a chord and nothing else."""

from __future__ import annotations

import numpy as np

from arrange_cli.analysis.chord_kinds import DIMINISHED, DIMINISHED_SEVENTH, MAJOR, MINOR, SEVENTH, spelled_out
from arrange_cli.analysis.pitch_classes import NO_NOTES, NO_PITCH, Sixteenths
from arrange_cli.music.song import Chord
from arrange_cli.training.harmony.songs import Study

CONSONANT = (MAJOR, MINOR, DIMINISHED, SEVENTH, DIMINISHED_SEVENTH)  # no passing note makes these by accident
CHORDAL = 2.3  # the notes that a track must sound at a time to be taken for one that plays the chords
_BITS = 1 << np.arange(12)


def plain_chords(study: Study) -> list[Chord | None]:
    return _of_band(study) if study.source == "lakh" else _of_score(study)


def _half_bars(study: Study) -> list[range]:
    """The beats of each half bar, or of each bar that has no halves."""
    firsts = np.flatnonzero(study.places[:, :2].any(1)).tolist()
    return [range(first, stop) for first, stop in zip(firsts, [*firsts[1:], len(study.places)])]


def _is_chordal(notes: np.ndarray, edges: np.ndarray) -> bool:
    counts = np.count_nonzero(Sixteenths(notes, edges).total(), axis=1)
    return bool(counts.sum() > CHORDAL * np.count_nonzero(counts))


def _of_band(study: Study) -> list[Chord | None]:
    """What the chordal tracks play, over the bass note with which the chord starts. Other tracks are ornament."""
    edges = study.beat_edges
    laid = Sixteenths(np.concatenate([NO_NOTES, *(notes for notes in study.rest if _is_chordal(notes, edges))]), edges)
    heard = laid.by_span([laid.total()])
    # The second half of a beat may anticipate the next chord.
    weights = np.where(heard[..., 1].any(1, keepdims=True), heard[..., 1], heard[..., 2])
    sets = ((weights > 0.6 * weights.max(1, keepdims=True)) @ _BITS).tolist()
    floors = np.minimum.reduceat(Sixteenths(study.notes, edges).lowest(), laid.firsts)
    starts = Sixteenths(study.notes, edges).lowest()[laid.firsts]
    basses = np.where(starts < floors + 12, starts, floors).tolist()
    found: list[Chord | None] = []
    for beats in _half_bars(study):
        union = int(np.bitwise_or.reduce(sets[beats.start : beats.stop]))
        steady = all(sets[k] == union or sets[k].bit_count() < 3 for k in beats)
        for k in beats:
            classes, bass = (union, basses[beats.start]) if steady else (sets[k], basses[k])
            chord = spelled_out(classes, bass % 12) if classes.bit_count() > 2 and bass < NO_PITCH else None
            before = None if study.places[k, 0] else found[-1]
            if before and chord and classes & ~sets[k - 1] == 0 and len({*basses[k - 1 : beats.stop]}) > 2:
                chord = before  # the bass walks on under the same chord
            elif before and chord and chord[:4] == before[:4] and chord.bass == chord.tones[2]:
                chord = before  # or it alternates between root and fifth
            found.append(chord)
    return found


def _of_score(study: Study) -> list[Chord | None]:
    """A consonant chord in the half bar, in the beat, or at either end of it. Or any chord that is held throughout."""
    laid = Sixteenths(study.notes, study.beat_edges)
    lowest = laid.lowest()
    is_ornament = (laid.pitches == laid.highest()[laid.rows]) & (laid.durations < 12)
    struck, early, late = ((laid.by_span([laid.total()]) > 0).swapaxes(1, 2) @ _BITS).T.tolist()
    under = ((np.add.reduceat(laid.total(~is_ornament), laid.firsts) > 0) @ _BITS).tolist()
    floors = np.minimum.reduceat(lowest, laid.firsts)
    basses = np.where(lowest[laid.firsts] < floors + 3, lowest[laid.firsts], floors).tolist()

    def consonant(bass: int, *choices: int) -> Chord | None:
        chords = (spelled_out(classes, bass % 12) for classes in choices if bass < NO_PITCH)
        return next((c for c in chords if c and c.intervals in CONSONANT and c.bass in c.tones), None)

    found: list[Chord | None] = []
    for beats in _half_bars(study):
        whole = int(np.bitwise_or.reduce([early[k] | late[k] for k in beats]))
        lower = int(np.bitwise_or.reduce([under[k] for k in beats]))
        bass = basses[beats.start]
        shared = consonant(bass, whole, lower) if bass <= min(basses[k] for k in beats) + 2 else None
        for k in beats:
            held = spelled_out(struck[k], basses[k] % 12) if struck[k] == early[k] == late[k] > 0 else None
            own = consonant(basses[k], early[k] | late[k], struck[k], under[k], late[k])
            found.append(shared if shared and (not own or own.root == shared.root) else own or held)
    return found
