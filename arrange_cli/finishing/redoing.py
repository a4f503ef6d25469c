"""Writing some bars of an earlier arrangement again."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from arrange_cli.analysis.keys import class_weights
from arrange_cli.errors import ArrangeError
from arrange_cli.music.instruments import Instrument, find_instrument
from arrange_cli.music.passage import Event, Passage, in_order, is_pitched, merge, snapped
from arrange_cli.music.song import Bar, Note, Part, Song, Time, Track


def choose_bars(song: Song, wanted: str | Iterable[int]) -> list[Bar]:
    """The bars of a list such as "5-8,12", numbered as in the score: from 1, with a pickup as bar 0."""
    first = 0 if song.pickup else 1
    numbers: set[int] = set()
    for item in wanted.split(",") if isinstance(wanted, str) else map(str, wanted):
        if not (match := re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", item)):
            raise ArrangeError(f"bars are given as numbers and ranges, such as 5-8,12, not as {item!r}")
        start, last = int(match[1]), int(match[2] or match[1])
        if not first <= start <= last < first + len(song.bars):
            raise ArrangeError(f"no bars {item.strip()}; the song's run from {first} to {first + len(song.bars) - 1}")
        numbers.update(range(start, last + 1))
    return [song.bars[number - first] for number in sorted(numbers)]


def _player_name(track: Part) -> str:
    return re.sub(r" \((right|left) hand\)$", "", track.name)


@dataclass
class Redo:
    earlier: list[Track | Part]
    bars: list[Bar]
    kept: int  # how many source tracks stand before the parts

    @cached_property
    def _ticks(self) -> set[int]:
        return {tick for bar in self.bars for tick in range(bar.start, bar.end)}

    def covers(self, tick: Time) -> bool:
        return tick // 1 in self._ticks

    @property
    def layers(self) -> list[Part]:
        """The earlier tracks that were written, not kept."""
        return [track for track in self.earlier[self.kept :] if isinstance(track, Part)]

    def instruments(self) -> list[Instrument]:
        """The players, by the names of their tracks."""
        names = dict.fromkeys(map(_player_name, self.layers))
        try:
            return [find_instrument(re.sub(r" \d+$", "", name)) for name in names]
        except ArrangeError as error:
            raise ArrangeError("the earlier file's players are unclear; repeat its --instruments and --keep") from error

    def check(self, song: Song, players: Iterable[str]) -> None:
        """Refuse an earlier file that is for other players, or in another key than `song` is now."""
        if any(isinstance(track, Track) for track in self.earlier[self.kept :]) or not self.layers:
            raise ArrangeError("the earlier file keeps other source tracks; repeat the --keep or --solo that made it")
        names = set(map(_player_name, self.layers))
        if missing := [name for name in players if name not in names]:
            raise ArrangeError(
                f"the earlier file has no part for {', '.join(missing)}; repeat the options that made it"
            )
        now, then = (
            class_weights(note for track in tracks if is_pitched(track.program) for note in snapped(track.notes))
            for tracks in (song.tracks, self.earlier)
        )
        fits = [np.roll(now, by) @ then for by in range(12)]
        if max(fits) > 1.05 * fits[0]:
            raise ArrangeError("the earlier file is in another key; repeat the --transpose that made it")

    def played(self, name: str, passage: Passage) -> list[list[Event]]:
        """What that player had in each bar."""
        return merge([passage.layer_of(track) for track in self.layers if _player_name(track) == name], 0).bars

    def splice(self, tracks: list[Track | Part]) -> list[Track | Part]:
        """The earlier tracks, with the chosen bars taken from the new ones."""
        by_name, own = {track.name: track for track in tracks if isinstance(track, Part)}, set(map(id, self.layers))
        return [
            self._spliced(old, by_name[old.name])
            if isinstance(old, Part) and id(old) in own and old.name in by_name
            else old
            for old in self.earlier
        ]

    def _spliced(self, old: Part, new: Part) -> Part:
        kept = [note for note in old.notes if not self.covers(note.onset)]
        ringing = [note for note in kept if self.covers(note.onset + note.duration - 1)]
        resumes = sorted({note.onset for note in kept})
        fresh: list[Note] = []
        for note in new.notes:
            if self.covers(note.onset) and not any(n.onset < note.onset < n.onset + n.duration for n in ringing):
                k = bisect_left(resumes, note.onset)
                fresh.append(
                    note._replace(duration=min([note.duration, *(t - note.onset for t in resumes[k : k + 1])]))
                )
        return replace(new, program=old.program, notes=in_order(kept + fresh), pan=old.pan, pedal=old.pedal)
