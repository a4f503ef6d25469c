"""Finding the trills, tremolos, grace notes and spread chords in a track, and leaving plain notes in their place."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from arrange_cli.music.metre import EIGHTH, QUARTER, SIXTEENTH
from arrange_cli.music.song import NoteMark
from arrange_cli.rhythm.grids import locate, off_grid
from arrange_cli.rhythm.played import PlayedTrack


class Quick(NamedTuple):
    """The longest step from note to note, which must be short both to the ear and on the page."""

    seconds: float
    ticks: float

    def at(self, pace: np.ndarray) -> np.ndarray:
        return np.minimum(self.seconds / pace, self.ticks)


_TRILL, _TREMOLO, _GRACE, _SPREAD = Quick(0.115, 2.3), Quick(0.1, 1.7), Quick(0.07, 1.4), Quick(0.075, 2.2)
_TOGETHER = 0.012  # seconds within which two notes are struck at once
_SHORTEST_STEP = 0.2  # ticks
_FEWEST_IN_TRILL, _FEWEST_IN_TREMOLO = 6, 8
_MOST_GRACES, _WIDEST_GRACE = 3, 4
_LONGEST_SPREAD, _MARKED_SPREAD = Quick(0.45, 7), 0.08
_LOOKAHEAD = 5  # notes of other voices that may start between a grace note and its own
_SIGNS: dict[tuple[int, ...], NoteMark] = {
    **{(0, step): "inverted-mordent" for step in (1, 2)},
    **{(0, -step): "mordent" for step in (1, 2)},
    **{(above, 0, -below): "turn" for above in (1, 2) for below in (1, 2)},
}


class Ornament(NamedTuple):
    marks: tuple[NoteMark, ...] = ()
    graces: tuple[int, ...] = ()


def find_ornaments(track: PlayedTrack, lines: np.ndarray, tolerance: float) -> tuple[PlayedTrack, dict[int, Ornament]]:
    """The plain notes, and the ornaments by their index. Notes within `tolerance` of a plain value are written ones."""
    if track.drums:
        return track, {}
    finder = _Finder(track, lines, tolerance)
    finder.find_shakes()
    finder.find_spread_chords()
    finder.find_graces()
    kept = np.flatnonzero(~finder.gone)
    kept = kept[np.argsort(finder.track.start[kept], kind="stable")]
    moved = dict(zip(kept.tolist(), range(len(kept)))) if finder.found else {}
    return finder.track.only(kept), {moved[k]: ornament for k, ornament in finder.found.items()}


def _runs(linked: np.ndarray, fewest: int) -> Iterator[range]:
    """The runs of at least so many items, where `linked` tells for each item but the last whether the next goes on."""
    edges = np.flatnonzero(np.diff(linked, prepend=False, append=False)).reshape(-1, 2)
    return (range(first, last + 1) for first, last in edges[edges[:, 1] - edges[:, 0] + 1 >= fewest].tolist())


class _Finder:
    def __init__(self, played: PlayedTrack, lines: np.ndarray, tolerance: float) -> None:
        self.track = played.only(np.arange(len(played.start)))
        self.lines = lines
        place = locate(lines, played.start)[1]
        self.written = np.minimum(off_grid(place, 1.5), off_grid(place, 2)) <= tolerance
        if self.written.mean() < 0.6:  # those lie there by chance
            self.written[:] = False
        self.gone = np.zeros(len(place), bool)
        self.used = np.zeros(len(place), bool)
        self.found: dict[int, Ornament] = {}

    def find_shakes(self) -> None:
        """Trills and tremolos: one key struck again and again, or two in turn."""
        track = self.track
        order = np.argsort(track.pitch, kind="stable")
        gap = np.diff(track.start[order])
        again = (
            (np.diff(track.pitch[order]) == 0) & (gap <= 2 * _TRILL.at(track.pace[order[1:]])) & (gap > _SHORTEST_STEP)
        )
        runs = sorted((order[run] for run in _runs(again, 3)), key=lambda run: run[0])
        for k, run in enumerate(runs):
            for other in runs[k + 1 : k + _LOOKAHEAD]:
                takes_turns = other[0] < run[-1] and track.start[other[0]] - track.start[run[0]] > _SHORTEST_STEP
                if takes_turns and not self.used[run].any() and not self.used[other].any():
                    self._alternation(run, other)
            if len(run) >= _FEWEST_IN_TREMOLO and not self.used[run].any() and self._is_shake(run, _TREMOLO):
                self._hold(run, run[:1], "tremolo")

    def _is_shake(self, notes: np.ndarray, quick: Quick) -> bool:
        """Whether they follow each other quickly and without a break, for long enough to be heard as one note."""
        gaps = np.diff(self.track.start[notes])
        step, shortest = np.median(gaps), QUARTER if quick is _TREMOLO else EIGHTH
        unbroken = gaps.max() < (1.7 if quick is _TREMOLO else 2.5) * step
        return bool(unbroken and step <= quick.at(self.track.pace[notes[0]]) and step * len(notes) > 0.9 * shortest)

    def _alternation(self, run: np.ndarray, other: np.ndarray) -> None:
        track, notes = self.track, np.sort(np.r_[run, other])
        pitch, gaps = track.pitch[notes], np.diff(track.start[notes])
        if not np.diff(pitch).all() or np.median(gaps) < gaps.mean() / 2 or np.mean(gaps < gaps.mean() / 4) > 0.3:
            return
        if np.ptp(pitch) <= 2 and len(notes) >= _FEWEST_IN_TRILL and self._is_shake(notes, _TRILL):
            self._hold(notes, notes[[pitch.argmin()]], "trill")
        elif len(notes) >= _FEWEST_IN_TREMOLO and self._is_shake(notes, _TREMOLO):
            self._hold(notes, notes[:2], "tremolo")

    def _hold(self, notes: np.ndarray, kept: np.ndarray, mark: NoteMark) -> None:
        track = self.track
        stop = track.start[notes[-1]] + np.diff(track.start[notes]).mean()
        track.start[kept], track.released[kept] = track.start[notes[0]], max(stop, track.released[notes[-1]])
        track.end[kept] = max(stop, track.end[notes].max())
        self.gone[notes] = self.used[notes] = True
        self.gone[kept] = False
        self.found |= dict.fromkeys(kept.tolist(), Ornament((mark,)))

    def find_spread_chords(self) -> None:
        """Three or more keys in quick turn, up or down, that are all held. A strum is one too, but gets no sign."""
        track, free = self.track, np.flatnonzero(~self.used)
        start, released, pace = track.start[free], track.released[free], track.pace[free][1:]
        gap, step = np.diff(start), np.diff(track.pitch[free])
        held = np.minimum(released[:-1], released[1:]) > start[1:] + np.maximum(1.5 * gap, 1)
        linked = (gap <= _SPREAD.at(pace)) & held
        moving = np.r_[0, np.cumsum(linked & (gap * pace > _TOGETHER))]
        for run in _runs(linked, 3) if moving[-1] else ():
            if moving[run[-1]] - moving[run[0]] < 2:
                continue
            notes, steps = free[run], step[run[0] : run[-1]][gap[run[0] : run[-1]] > 0]
            first, last = start[run[0]], start[run[-1]]
            one_way = max((steps > 0).mean(), (steps < 0).mean()) >= 0.75
            is_chord = len(set(track.pitch[notes])) == len(notes) and released[run].min() > last
            if not (one_way and is_chord) or last - first > _LONGEST_SPREAD.at(pace[run[0]]):
                continue
            if self.written[notes].all() and released[run].min() < last + QUARTER:
                continue
            track.start[notes], self.used[notes] = self._anchor(first, last), True
            rings = released[run].min() - first >= 0.9 * QUARTER
            if rings and steps.sum() > 0 and (last - first) * pace[run[0]] >= _MARKED_SPREAD:
                self.found |= dict.fromkeys(notes.tolist(), Ornament(("arpeggio",)))

    def _anchor(self, first: float, last: float) -> float:
        """An ornament starts on its beat or ends there. This is the time within it that is nearest to a plain place."""
        middle = (first + last) / 2
        line = float(self.lines[locate(self.lines, np.array(middle))[0]])
        for step in (QUARTER, EIGHTH, SIXTEENTH):
            point = line + round((middle - line) / step) * step
            if first - 0.7 <= point <= last + 0.7:
                return min(max(point, first), last)
        return last

    def find_graces(self) -> None:
        """Up to three quick notes that lead by small steps to a much longer one."""
        track, leads = self.track, self._leads()
        leading = set(leads.values())
        for main in [main for main in leads if main not in leading]:
            graces = [leads[main]]
            while graces[0] in leads and len(graces) <= _MOST_GRACES:
                graces.insert(0, leads[graces[0]])
            first, last = track.start[graces[0]], track.start[main]
            step = (last - first) / len(graces)
            if len(graces) > _MOST_GRACES or track.released[main] - last < max(3 * step, 0.8 * SIXTEENTH):
                continue
            if self.written[[*graces, main]].all() or self._follows_quickly(graces[0], step):
                continue
            steps = tuple((track.pitch[graces] - track.pitch[main]).tolist())
            marks = self.found.get(main, Ornament()).marks
            self.found[main] = Ornament((*marks, _SIGNS[steps])) if steps in _SIGNS else Ornament(marks, steps)
            self.gone[graces] = True
            near = slice(max(main - _LOOKAHEAD, 0), main + _LOOKAHEAD)
            in_chord = np.abs(track.start[near] - last) * track.pace[main] <= _TOGETHER
            track.start[near][in_chord] = self._anchor(first, last)

    def _follows_quickly(self, note: int, step: float) -> bool:
        """Whether the note is one of a run, whose last note is no main one."""
        before = slice(max(note - _LOOKAHEAD, 0), note)
        gap = self.track.start[note] - self.track.start[before]
        short = self.track.released[before] - self.track.start[before] < 2 * step
        return bool(((gap > step / 3) & (gap < 1.7 * step) & short).any())

    def _leads(self) -> dict[int, int]:
        """For each note that a quick one leads to, that one."""
        track, leads = self.track, dict[int, int]()
        limit = _GRACE.at(track.pace)
        short = np.flatnonzero((track.released - track.start <= 1.8 * limit) & ~self.used)
        for ahead in range(1, _LOOKAHEAD + 1):
            short = short[short + ahead < len(limit)]
            gap = track.start[short + ahead] - track.start[short]
            short, gap = short[gap <= limit[short]], gap[gap <= limit[short]]
            step = np.abs(track.pitch[short + ahead] - track.pitch[short])
            fits = (gap * track.pace[short] > _TOGETHER) & (step > 0) & (step <= _WIDEST_GRACE)
            fits &= ~self.gone[short + ahead] & (track.released[short] < track.start[short + ahead] + limit[short])
            leads |= zip((short[fits] + ahead).tolist(), short[fits].tolist())
            short = short[~fits]
        return leads
