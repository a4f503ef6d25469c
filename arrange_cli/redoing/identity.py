"""Whether an earlier arrangement is of this song, and in this key."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import fmean

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.errors import ArrangeError
from arrange_cli.music.passage import GridNote, chords_of, is_pitched, snapped
from arrange_cli.music.song import Part, Track
from arrange_cli.planning.casting import is_kept

_NEAR = 2  # ticks by which another reading of the song, or another feel, may move a note
_MOST, _NEARLY_ALL = 0.8, 0.9
_FEWEST_NOTES = 4


class NoteSet:
    """Notes as onsets and pitch classes."""

    def __init__(self, notes: Iterable[GridNote]) -> None:
        self._places = {(note.onset + by, note.pitch % 12) for note in notes for by in range(-_NEAR, _NEAR + 1)}

    def share_of(self, line: Sequence[GridNote], moved: int = 0) -> float:
        """How much of the line it has, once that is moved by some semitones."""
        return fmean((note.onset, (note.pitch + moved) % 12) in self._places for note in line) if line else 0


def top_line(notes: Iterable[GridNote]) -> list[GridNote]:
    return [chord[0] for chord in chords_of(notes)]


def check_identity(earlier: Sequence[Track | Part], kept: Sequence[Track], analysis: Analysis, has_tune: bool) -> None:
    """It starts with the `kept` tracks. `has_tune` is false where the plan that made it gave the tune to nobody."""
    if not _pitched(earlier):
        _check_ending([note for track in earlier for note in snapped(track.notes)], analysis)
        return
    tune = analysis.tune_notes if has_tune else []
    if is_kept(tune, kept):  # nobody was given what the kept tracks lack of it
        theirs = {note[:2] for notes in _pitched(kept) for note in notes}
        tune = [note for note in tune if note[:2] in theirs]
    likeness = _Likeness(_pitched(earlier), _pitched(earlier[len(kept) :]), tune, analysis)
    if likeness.in_key(0):
        return
    if moved := next((by for by in (1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6) if likeness.in_key(by)), None):
        away = f"{abs(moved)} semitone{'s' if abs(moved) > 1 else ''} {'higher' if moved > 0 else 'lower'}"
        raise ArrangeError(f"the earlier file is in another key, {away}; repeat the --transpose that made it")
    raise ArrangeError(
        "the earlier file does not have this song's melody in these bars; give the song and the options that made it"
    )


def _pitched(tracks: Sequence[Track | Part]) -> list[list[GridNote]]:
    return [snapped(track.notes) for track in tracks if is_pitched(track.program) and track.notes]


def _check_ending(hits: list[GridNote], analysis: Analysis) -> None:
    """A kit alone has no tune to know it by, but it stops where the song does."""
    passage = analysis.passage
    if hits and abs(passage.bar_at(max(hits).onset) - passage.bar_at(analysis.last_chord)) > 1:
        raise ArrangeError("the earlier file does not end where this song does; give the song that made it")


class _Likeness:
    def __init__(
        self, tracks: list[list[GridNote]], new: list[list[GridNote]], tune: list[GridNote], analysis: Analysis
    ) -> None:
        self.analysis, self.tune, self.theirs = analysis, tune, [note for notes in tracks for note in notes]
        self.earlier, self.written = NoteSet(self.theirs), NoteSet(note for notes in new for note in notes)
        self.highest = top_line(max(new, key=lambda notes: fmean(note.pitch for note in notes), default=[]))
        own = _pitched(analysis.song.tracks)
        self.lines = [top_line(notes) for notes in own if len(notes) >= _FEWEST_NOTES]
        self.song = NoteSet(note for notes in own for note in notes)

    def in_key(self, moved: int) -> bool:
        """It has the tune. Or it was made around another of the song's lines, and has nothing foreign on top."""
        if self.earlier.share_of(self.tune, moved) >= _MOST:
            return True
        if not self.tune:
            return self._in_harmony(moved) >= _NEARLY_ALL
        has_a_line = any(self.written.share_of(line, moved) >= _MOST for line in self.lines)
        return has_a_line and self.song.share_of(self.highest, -moved) >= _NEARLY_ALL

    def _in_harmony(self, moved: int) -> float:
        """The share of its notes whose pitch class the song has in that bar."""
        passage, classes = self.analysis.passage, set[tuple[int, int]]()
        for note in (note for layer in self.analysis.everyone for note in passage.notes_of(layer)):
            bars = range(passage.bar_at(note.onset), passage.bar_at(note.onset + note.duration - 1) + 1)
            classes.update((b, (note.pitch + moved) % 12) for b in bars)
        return fmean((passage.bar_at(note.onset), note.pitch % 12) in classes for note in self.theirs)
