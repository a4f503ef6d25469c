"""Choosing a name for each note that has no spelling of its own, and for the root of each chord."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from arrange_cli.files.notation.measures import Measure, measure_at
from arrange_cli.files.notation.speller import Heard, find_tones, forward, option_names, shipped
from arrange_cli.files.notation.spelling import Names, own_name
from arrange_cli.music.chord_names import CHORD_FIFTHS, root_name
from arrange_cli.music.note_names import NAMES
from arrange_cli.music.song import Chord, Note

_CHORD_OCTAVE = 36  # where a chord that nobody plays is imagined
_TRIAD = 3
_TRIAD_STACKS = ([0, 1, 4], [0, 3, 4])  # a major and a minor triad's names, from the flattest
_CERTAIN = 1000  # log odds


def hear(notes: Sequence[Note], measures: Sequence[Measure]) -> Heard:
    onset, pitch, duration = np.array([note[:3] for note in notes], float).T
    starts, origins, fifths = np.array([(each.start, each.origin, each.key.fifths) for each in measures], float).T
    bar = (np.searchsorted(starts, onset, "right") - 1).clip(0)
    return Heard(onset, onset + duration, pitch.astype(int), fifths[bar].astype(int), onset - origins[bar])


def _under(chord: Chord, notes: Sequence[Note]) -> Sequence[Note]:
    first, stop = (bisect_left(notes, (time,)) for time in (chord.onset, chord.onset + chord.duration))
    return notes[first:stop]


def _unplayed(chords: Sequence[Chord], notes: Sequence[Note]) -> Iterator[Note]:
    """A tune alone is spelled as if its chords were played."""
    for chord in chords:
        under = _under(chord, notes)
        if len({note.onset for note in under}) == len(under):
            for interval in chord.intervals:
                yield Note(chord.onset, _CHORD_OCTAVE + chord.root + interval, max(chord.duration, 1))


def _root(chord: Chord, notes: Sequence[Note], names: Names, measures: Sequence[Measure]) -> int:
    """As most of the notes under it spell it."""
    usual = root_name(chord, measures[measure_at(measures, chord.onset)].key)
    above = {tone: CHORD_FIFTHS[interval % 12] for tone, interval in zip(chord.tones, chord.intervals[:_TRIAD])}
    tones = {(note.onset, note.pitch % 12) for note in _under(chord, notes) if note.pitch % 12 in above}
    votes = [names.notes[tone] - above[tone[1]] for tone in tones]
    return max((usual, usual - 12, usual + 12), key=votes.count)


def _choose(options: np.ndarray, odds: np.ndarray, attack: np.ndarray) -> np.ndarray:
    """Each tone's likeliest name. A triad that is struck alone is spelled as one, unless settled names forbid it."""
    chosen = options[np.arange(len(options)), odds.argmax(1)]
    threes = np.flatnonzero(np.bincount(attack)[attack] == _TRIAD).reshape(-1, _TRIAD)
    ways = np.array(list(product(range(options.shape[1]), repeat=_TRIAD)))
    for tones in threes[np.ptp(chosen[threes], axis=1) > _TRIAD_STACKS[0][-1]]:
        names, total = options[tones, ways], odds[tones, ways].sum(1)
        stacks = np.sort(names - names.min(1, keepdims=True))
        fits = (stacks[:, None] == _TRIAD_STACKS).all(2).any(1) & (total > total.max() - _CERTAIN / 2)
        if fits.any():
            chosen[tones] = names[fits][total[fits].argmax()]
    return np.asarray(chosen)


def name_notes(notes: Sequence[Note], measures: Sequence[Measure], chords: Sequence[Chord]) -> Names:
    """All parts are spelled together. Notes that have a spelling of their own guide the others."""
    notes = sorted(notes, key=lambda note: note.onset)
    notes = sorted([*notes, *_unplayed(chords, notes)], key=lambda note: note.onset)
    names = Names({}, {})
    if not notes:
        return names
    tones, tone_of = find_tones(hear(notes, measures))
    options = option_names(tones)
    known = np.zeros(options.shape, np.float32)
    if spelled := [(k, name) for k, name in enumerate(map(own_name, notes)) if name is not None]:
        rows, own = np.array(spelled).T
        known[tone_of[rows]] = options[tone_of[rows]] == own[:, None]
    odds = forward(shipped(), tones, known)[-1] + _CERTAIN * known
    odds[(options < NAMES[0]) | (options > NAMES[-1])] = -np.inf
    chosen = _choose(options, odds, tones.attack)[tone_of]
    names.notes.update(zip(((note.onset, note.pitch % 12) for note in notes), chosen.tolist()))
    names.roots.update({chord: _root(chord, notes, names, measures) for chord in chords})
    return names
