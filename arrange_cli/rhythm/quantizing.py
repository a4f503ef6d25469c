"""From the times at which notes were played to those at which a copyist would write them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from arrange_cli.music.exact_bars import bar_lines
from arrange_cli.music.metre import EIGHTH, QUARTER, SIXTEENTH
from arrange_cli.music.song import Bar, Feel, Note, without_overlaps
from arrange_cli.rhythm.feel import hear_lilts, swing_marks
from arrange_cli.rhythm.figures import Attacks, Quarters, read_figures, tolerance
from arrange_cli.rhythm.grids import as_times, locate, off_grid, quarter_lines
from arrange_cli.rhythm.ornaments import Ornament, Quick, find_ornaments
from arrange_cli.rhythm.played import PlayedTrack
from arrange_cli.rhythm.releases import Divisions, Held, write_ends

_CHORD = Quick(0.04, 1.1)  # how far apart a player strikes the notes of one chord
_MUTED_STRUM = 0.65  # ticks from string to string
_WIDEST_CHORD = 2.0  # ticks, within which held notes may yet turn out to be one
_WRITTEN_CHORD = 0.3  # ticks, where the notes were not played but written
_MOST_LAG = 1.75  # ticks by which a whole track may push or drag
_LATE_CLOSE = 4.5  # and by which the last chord may come after its bar line
_STACCATO = 0.45  # the share of its written length under which a note gets the mark
# The cost of writing two attacks as one, if they sound together and if one follows the other.
_AS_A_CHORD, _AS_ONE = 2.0, 9.0


def quantize(
    tracks: Sequence[PlayedTrack], bars: Sequence[Bar], precision: float
) -> tuple[list[list[Note]], list[Feel]]:
    """Each track's notes, and where the song swings. `precision` is the length of one of the file's ticks."""
    lines, within = quarter_lines(bars), tolerance(precision)
    for track in tracks:
        _remove_lag(track, lines, within)
    tracks, ornaments = zip(*(find_ornaments(track, lines, within) for track in tracks))
    _close_on_the_bar_line(tracks, bars, within)

    attacks, which = _all_attacks(tracks, lines, within)
    lilts = hear_lilts(attacks.time, bars)
    bar = locate(np.array([each.start for each in bars]), lines)[0]
    settings, lates = np.array([lilt.setting for lilt in lilts]), np.array([lilt.late for lilt in lilts])
    quarters = Quarters(lines, settings[bar], lates[bar])
    reading = read_figures(attacks, quarters, precision)

    onset, end = reading.onset[which], np.concatenate([track.end for track in tracks]) - reading.lag[which]
    held = Held(attacks.track[which], onset, end, attacks.drums[which])
    duration = write_ends(held, Divisions(attacks.track, reading.quarter, reading.grid), quarters, within) - onset
    cuts = np.cumsum([len(track.start) for track in tracks])[:-1]
    notes = map(_notes, tracks, np.split(onset, cuts), np.split(duration, cuts), ornaments)
    return list(notes), swing_marks(lilts, bars)


def _remove_lag(track: PlayedTrack, lines: np.ndarray, within: float) -> None:
    """A player can be ahead of the beat or behind it throughout, and so can a slow sound that was moved by hand."""
    quarter, place = locate(lines, np.unique(track.start) + QUARTER / 2)
    misses = place - QUARTER / 2
    near = misses[np.abs(misses) < _MOST_LAG]
    if len(near) < max(6, 0.25 * len(np.unique(quarter))) or np.mean(np.abs(near) <= within) > 0.4:
        return
    lag = np.median(misses[np.abs(misses - np.median(near)) < _MOST_LAG])
    track.start = np.maximum(track.start - lag, 0)
    on_sixteenths = off_grid(locate(lines, track.end)[1], SIXTEENTH) <= within
    if on_sixteenths.mean() < 0.5:  # else only the attacks were moved
        track.released, track.end = track.released - lag, track.end - lag


def _close_on_the_bar_line(tracks: Sequence[PlayedTrack], bars: Sequence[Bar], within: float) -> None:
    """Players hold back a last chord, and spread it. It is written on the downbeat, unless it is plainly elsewhere."""
    last = max(track.start[-1] for track in tracks)
    line = max(float(start) for start in bar_lines(bars)[:-1] if start <= last)
    if not line or last - line > _LATE_CLOSE:
        return
    for track in tracks:
        closing = track.start > line - 0.5
        late = track.start[closing] - line
        is_held = track.drums or (track.end[closing] > last + SIXTEENTH).all()
        is_one_chord = len(set(track.pitch[closing])) == len(late) and not (
            track.drums and np.ptp([*late, last - line]) > 2
        )
        if is_held and is_one_chord and not (np.minimum(np.abs(late - 3), np.abs(late - 4)) <= within).any():
            track.start[closing] = line


def _all_attacks(tracks: Sequence[PlayedTrack], lines: np.ndarray, within: float) -> tuple[Attacks, np.ndarray]:
    """The attacks, and for each note of one track after another, which is its own."""
    whiches, times, mergings = zip(*(_attacks(track, lines, within) for track in tracks))
    sizes = [len(own) for own in times]
    track = np.repeat(np.arange(len(tracks)), sizes)
    drums = np.array([each.drums for each in tracks])[track]
    which = np.concatenate([own + first for own, first in zip(whiches, accumulate(sizes, initial=0))])
    return Attacks(track, np.concatenate(times), np.concatenate(mergings), drums), which


def _attacks(track: PlayedTrack, lines: np.ndarray, within: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each note's attack, which those of a chord share. Then each attack's time and its cost of merging."""
    start, gap = track.start, np.diff(track.start)
    place = locate(lines, start)[1]
    is_written = np.mean(np.minimum(off_grid(place, 1.5), off_grid(place, 2)) <= within) > 0.7
    reach = np.full(len(gap), _WRITTEN_CHORD) if is_written else _CHORD.at(track.pace[1:])
    overlap = np.minimum(track.released[:-1], track.released[1:]) - start[1:]
    step = np.abs(np.diff(track.pitch))
    is_strum = (overlap > 0) & (step > 2) & (gap < _MUTED_STRUM)  # a muted one is too short to overlap by more
    together = step > 0 if track.drums else (overlap > gap) | is_strum
    opens = np.r_[True, (gap > _WRITTEN_CHORD) & ((gap > reach) | ~(together | track.drums))]
    since = start - np.maximum.accumulate(np.where(opens, start, 0))
    opens[1:] |= np.diff(since // (1.5 * _CHORD.ticks)) > 0  # a roll is no chord, however dense
    which = np.cumsum(opens) - 1
    times = np.bincount(which, start) / np.bincount(which)
    is_chord = together | (gap < _CHORD.ticks) if track.drums else together & (gap < _WIDEST_CHORD)
    merging = np.where(np.r_[False, is_chord], _AS_A_CHORD, _AS_ONE)
    return which, times, merging[opens]


def _detached(track: PlayedTrack, onset: np.ndarray, duration: np.ndarray) -> list[int]:
    """The notes that are written much longer than they sound. One alone is an accident of touch."""
    short = (duration >= EIGHTH) & (track.end - track.start < _STACCATO * duration)
    chord = np.cumsum(np.diff(onset, prepend=onset[0]) != 0)
    all_short = np.r_[False, np.bincount(chord, ~short) == 0, False]
    return np.flatnonzero((all_short[1:-1] & (all_short[:-2] | all_short[2:]))[chord]).tolist()


def _notes(track: PlayedTrack, onset: np.ndarray, duration: np.ndarray, ornaments: dict[int, Ornament]) -> list[Note]:
    columns = (as_times(onset), track.pitch.tolist(), as_times(duration), track.velocity.tolist(), track.gain.tolist())
    notes = list(map(Note, *columns))
    for k in [] if track.drums else _detached(track, onset, duration):
        notes[k] = Note(*notes[k][:5], marks=("staccato",))
    for k, (marks, graces) in ornaments.items():
        notes[k] = notes[k]._replace(marks=marks, graces=graces)
    by_pitch = np.lexsort((onset, track.pitch))
    overlap = (onset + duration)[by_pitch[:-1]] > onset[by_pitch[1:]] + 1e-6
    if (overlap & (np.diff(track.pitch[by_pitch]) == 0)).any():
        return without_overlaps(notes)
    return [notes[k] for k in np.lexsort((-track.pitch, onset)).tolist()]
