"""What is to be written again, and what stays."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.errors import ArrangeError, bare, did_you_mean
from arrange_cli.generation.setting import Earlier
from arrange_cli.music.passage import GridNote, in_order, snapped
from arrange_cli.music.song import Part, Track
from arrange_cli.planning.bar_numbers import RANGE, BarNumbers
from arrange_cli.planning.designs import Design
from arrange_cli.planning.options import Options
from arrange_cli.planning.plan import Plan
from arrange_cli.planning.plan_file import parse_plan
from arrange_cli.planning.players import Player, players_named
from arrange_cli.redoing.splicing import spliced


def player_name(part: Part) -> str:
    return re.sub(r" \((right|left) hand\)$", "", part.name)


@dataclass
class EarlierFile:
    tracks: list[Track | Part]
    keeping: Sequence[Track]  # the song's own tracks that are said to stand first in it

    @property
    def kept(self) -> int:
        return len(self.keeping)

    @property
    def parts(self) -> list[Part]:
        return [track for track in self.tracks[self.kept :] if isinstance(track, Part)]

    def players(self, options: Options) -> list[Player]:
        """By the names of their tracks. A track that the user has added or renamed is left as it is."""
        names = [name for name in dict.fromkeys(map(player_name, self.parts)) if _is_a_player(name, options)]
        if not names or Counter(map(_origin, self.keeping)) != Counter(map(_origin, self._copies())):
            raise ArrangeError("the earlier file keeps other source tracks; repeat the --keep or --solo that made it")
        return players_named(names, options)

    def _copies(self) -> list[Track | Part]:
        return [track for k, track in enumerate(self.tracks) if k < self.kept or isinstance(track, Track)]

    def plan(self, options: Options) -> Plan | None:
        """The edited plan that it was made from, if it has one that can be read."""
        with suppress(ArrangeError, StopIteration):
            return replace(parse_plan(next(part.plan_text for part in self.parts if part.plan_text)), options=options)
        return None

    def notes(self, players: Iterable[Player]) -> dict[Player, list[GridNote]]:
        return {
            player: in_order(n for part in self.parts if player_name(part) == player.name for n in snapped(part.notes))
            for player in players
        }


def _origin(track: Track | Part) -> tuple[str, bool]:
    return track.name, track.drums


def _is_a_player(name: str, options: Options) -> bool:
    """Whether it is a name that this program gives."""
    for reading in (name, re.sub(r" \d+$", "", name)):
        with suppress(ArrangeError):
            if players_named([reading], options)[0].name == reading:
                return True
    return False


def choose_bars(wanted: Iterable[str], analysis: Analysis, designs: Sequence[Design]) -> set[int]:
    """The passage's bars for a list such as "5-8,12,bridge". A name without its number means all of that kind."""
    numbers, bars = BarNumbers(analysis.song, analysis.passage), set[int]()
    for item in wanted:
        if RANGE.fullmatch(item):
            bars.update(numbers.parse(item))
            continue
        named = [design for design in designs if bare(design.name) == bare(item)]
        named = named or [each for each in designs if re.fullmatch(rf"{bare(item)}\d+[a-z]?", bare(each.name))]
        if not named:
            names = [design.name for design in designs]
            hint = did_you_mean(item, names, f"give bars such as 5-8,12, or one of {', '.join(names)}")
            raise ArrangeError(f"there is no section {item.strip()!r}; {hint}")
        bars.update(b for design in named for b in design.bars)
    if not bars:
        raise ArrangeError("name the bars to write again, such as 5-8,12")
    return bars


@dataclass
class Redo:
    file: EarlierFile
    analysis: Analysis
    players: Sequence[Player]
    writing: Collection[Player]
    bars: Collection[int]
    same_level: bool  # no plan says how loud the bars are

    @property
    def earlier(self) -> Earlier:
        settled = set(range(len(self.analysis.passage.metres))) - set(self.bars)
        return Earlier(
            self.file.notes(self.players), settled, [each for each in self.players if each not in self.writing]
        )

    def splice(self, parts: Sequence[Part]) -> list[Track | Part]:
        """The earlier tracks, with the chosen bars of the chosen players taken from the new parts."""
        new, writing = {part.name: part for part in parts}, {player.name for player in self.writing}
        tracks = list(self.file.tracks)
        for k, old in enumerate(tracks):
            if k >= self.file.kept and isinstance(old, Part) and old.name in new:
                bars = self.bars if player_name(old) in writing else ()
                tracks[k] = spliced(old, new[old.name], bars, self.analysis.passage, self.same_level)
        return tracks
