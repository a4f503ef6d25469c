"""The chords of a passage, and chords written out as a lead sheet's accompaniment."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arrange_cli.analysis.chord_kinds import (
    COLOURS,
    FLAT_NINTH,
    KINDS,
    NINTH,
    SHARP_NINTH,
    SUS2,
    SUS4,
    TRIADS,
    class_set,
    spelled_out,
)
from arrange_cli.analysis.harmony_network import forward, shares, shipped
from arrange_cli.analysis.piano_roll import beats
from arrange_cli.analysis.pitch_classes import (
    LOWEST,
    SOUNDING,
    beat_edges,
    beat_planes,
    by_place,
    key_planes,
    note_rows,
    places,
    texture_planes,
    tune_planes,
)
from arrange_cli.music.passage import Event, Layer, Passage, pool
from arrange_cli.music.song import Chord, Key
from arrange_cli.music.viterbi import steadiest

DOUBT = 1e-3  # added to each triad's probability
CHANGE_COST = 0.2  # in nats, where the network thinks a change as likely as not
CHANGE_TRUST = 0.5  # the share of its log odds against a change that is added to that
# A band's chart names fewer passing chords than a pianist's or a choir's harmony has. With drums, these are added.
BAND_CHANGE_COSTS = (0.0, 0.8, 2.0)  # at a bar line, at the half bar, and on any other beat
BAND_SUSPENSION_COST = 1.5  # for each beat
DRUMMED = 0.25  # the share of the bars in which they must play
SURE = 0.7  # the probability from which a new seventh or bass at the half bar gets a symbol of its own
SLASH = 0.55  # the probability from which a bass other than the root is named
HELD = 0.7  # a ninth, or a bass foreign to the chord, must last this share of what the chord's own notes last
BRIEF = 0.35  # and at least this share of the chord
EVEN = 0.5  # in a broken chord, no note lasts less than this share of another

OF_TRIAD = np.array([[kind[:3] == triad for triad in TRIADS] for kind in KINDS], np.float32)


class _Heard(NamedTuple):
    """By beat and pitch class."""

    kinds: np.ndarray  # the probability of each kind on that root
    basses: np.ndarray  # the probability that it is the chord's bass
    sounding: np.ndarray  # the share of the beat for which the accompaniment plays it
    lowest: np.ndarray  # and for which it is the lowest note

    def mean(self, first: int, stop: int) -> _Heard:
        return _Heard(*(rows[first:stop].sum(0) / (stop - first) for rows in self))


def join_beats(passage: Passage, chords: Sequence[Chord | None]) -> list[Chord]:
    """From a chord or none on each beat to timed chords, each ending at its bar line at the latest."""
    found: list[Chord] = []
    for (b, onset, length), chord in zip(beats(passage), chords):
        start = passage.edges[b] + onset
        last = found[-1] if found and found[-1].onset >= passage.edges[b] else None
        if last and (chord is None or last[2:] == chord[2:]):
            found[-1] = last._replace(duration=start + length - last.onset)
        elif chord:
            found.append(chord._replace(onset=start, duration=length))
    return found


def recognize(
    passage: Passage, accompaniment: Iterable[Layer], tune: Layer | None, keys: Sequence[Key] = ()
) -> list[Chord]:
    """The chords that a chart would give, wherever the accompaniment plays."""
    edges = beat_edges(passage)
    texture = texture_planes(note_rows(passage, accompaniment), edges)
    sung = tune_planes(note_rows(passage, [tune] if tune else []), edges)
    has_drums = passage.drums is not None and passage.drums.activity > DRUMMED
    return join_beats(passage, beat_chords(texture, sung, key_planes(keys, edges), places(passage), has_drums))


def beat_chords(
    texture: np.ndarray, sung: np.ndarray, keys: np.ndarray, where: np.ndarray, has_drums: bool = False
) -> list[Chord | None]:
    """From the planes and places, a chord or none for each beat: first the run of triads, then each one's details."""
    odds = forward(shipped("chords"), beat_planes([texture, sung, keys], where))
    heard = _Heard(
        shares(odds[..., :-2]), shares(odds[..., -2]), texture[..., SOUNDING].mean(-1), texture[..., LOWEST].mean(-1)
    )
    costs = -np.log((heard.kinds @ OF_TRIAD).reshape(len(odds), -1) + DOUBT)
    prices = CHANGE_COST - CHANGE_TRUST * odds[..., -1].mean(1)
    if has_drums:
        costs += BAND_SUSPENSION_COST * np.tile([triad in (SUS2, SUS4) for triad in TRIADS], 12)
        prices += by_place(where, BAND_CHANGE_COSTS)
    path = steadiest(costs, prices.clip(min=0))
    starts = np.flatnonzero((np.diff(path, prepend=-1) != 0) | (where[:, 0] > 0)).tolist()
    found: list[Chord | None] = [None] * len(path)
    for start, end in pairwise([*starts, len(path)]):
        root, triad = divmod(path[start], len(TRIADS))
        if not heard.sounding[start:end].any():
            continue
        ends_bar = where[end - 1, 2] and start > 1 and not where[start - 1 : start + 1, 0].any()
        before = found[start - 1] if ends_bar and found[start - 2] == found[start - 1] else None
        if before and _only_bass_passes(before, heard.mean(start, end), end - start):
            found[start:end] = [before] * (end - start)
            continue
        middle = start + int(where[start:end, 1].argmax())
        is_split = start + 1 < middle < end - 1 and _differ(heard.mean(start, middle), heard.mean(middle, end), root)
        for first, stop in pairwise([start, middle, end] if is_split else [start, end]):
            found[first:stop] = [_named(heard.mean(first, stop), root, triad, stop - first)] * (stop - first)
    return found


def _only_bass_passes(before: Chord, heard: _Heard, count: int) -> bool:
    """Whether a chord plays on through its bar's last `count` beats, while the bass walks to the next bar."""
    upper = set(np.flatnonzero(heard.sounding > heard.lowest).tolist())
    plays_on = upper <= set(before.tones) and len(upper) >= (2 if count == 1 else 3)
    return plays_on and heard.lowest.max() <= 1 / count


def _differ(first: _Heard, second: _Heard, root: int) -> bool:
    """Whether a bar's halves on one triad surely differ in kind, or in a bass that neither alternates nor walks."""

    def surely(one: np.ndarray, other: np.ndarray) -> bool:
        return bool(one.argmax() != other.argmax() and min(one.max(), other.max()) > SURE)

    alternates = {first.basses.argmax(), second.basses.argmax()} == {root, (root + 7) % 12}
    walks = min(first.lowest.max(), second.lowest.max()) <= 0.5
    moves = surely(first.basses, second.basses) and not alternates and not walks
    return moves or surely(first.kinds[root], second.kinds[root])


def _named(heard: _Heard, root: int, triad: int, count: int) -> Chord:
    """The chord of `count` beats. In a single beat a foreign bass or a ninth is taken to be passing."""
    kind = KINDS[int((heard.kinds[root] * OF_TRIAD[:, triad]).argmax())]
    bass = int(heard.basses.argmax())
    least = max(HELD * heard.sounding.max(), BRIEF) if count > 1 else np.inf
    is_own = (bass - root) % 12 in kind
    alternates = (bass - root) % 12 == 7 and heard.lowest[root] > heard.lowest[bass] / 2
    if (
        heard.basses[bass] < SLASH
        or alternates
        or not (heard.lowest[bass] > 0 if is_own else heard.lowest[bass] >= least)
    ):
        bass = root
    if count > 1:
        kind = _broken_kind(heard, root, bass) or kind
    for ninth in (NINTH, FLAT_NINTH, SHARP_NINTH):
        tone, third = (root + ninth) % 12, (root + kind[1]) % 12
        is_held = heard.sounding[tone] >= least and heard.sounding[third] >= least / 2
        if (ninth,) in COLOURS.get(kind, ()) and is_held and tone != bass:
            return Chord(0, 0, root, (*kind, ninth), bass)
    return Chord(0, 0, root, kind, bass)


def _broken_kind(heard: _Heard, root: int, bass: int) -> tuple[int, ...] | None:
    """The kind of chord on that root whose notes are played evenly over the bass, where no others are played."""
    chord = spelled_out(class_set(np.flatnonzero(heard.sounding).tolist()), bass)
    if not chord or chord.root != root or chord.intervals == SUS2:  # a ninth in an arpeggio is only its figure
        return None
    upper = (heard.sounding - heard.lowest)[[tone for tone in chord.tones if tone not in (root, bass)]]
    return chord.intervals if upper.min() >= EVEN * upper.max() > 0 else None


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
