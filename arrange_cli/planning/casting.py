"""Giving out roles by what the instruments are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from arrange_cli.music.passage import GridNote, snapped
from arrange_cli.music.song import Track
from arrange_cli.planning.players import Player

_NEEDED_FOR_CHORDS = 3  # off the lead rating of the only player who can give chords
_LEFT_HAND, _LOWEST_CHORD = 35, 47  # how low a keyboard and any other player of chords count as going
_MALLETS_HIGHER = 10  # their low notes do not carry
_UNDER_TUNE, _OVER_LEAD = 6, 9  # semitones of room that an inner line needs, and a second player of the tune
_ORCHESTRA = 6  # inner lines from which the tune and the bass are doubled
_LOW_INSTRUMENT, _GOOD_LEAD = 36, 8


@dataclass
class Cast:
    lead: Player | None
    bass: Player | None
    inner: list[Player]  # from the top down; a keyboard that leads is here too, unless it has the bass
    second: Player | None = None  # may take the tune in a contrasting section
    tune_doubles: list[Player] = field(default_factory=list)
    bass_doubles: list[Player] = field(default_factory=list)

    @property
    def pads(self) -> list[Player]:
        """Of several who accompany with chords, one takes the rhythm and the others hold them."""
        chordal = [player for player in (*self.inner, self.bass) if player and player.chordal]
        chordal.sort(key=lambda player: (player != self.bass, player.instrument.sustains, not player.keyboard))
        return chordal[1:]


def is_kept(line: Sequence[GridNote], kept: Sequence[Track]) -> bool:
    """Whether the tracks that stay have most of this line, which then needs no player."""
    theirs = {note[:2] for track in kept if not track.drums for note in snapped(track.notes)}
    return 2 * sum(note[:2] in theirs for note in line) > len(line)


def best_lead(players: Sequence[Player]) -> Player:
    chordal = [player for player in players if player.chordal]
    return max(players, key=lambda player: player.instrument.lead - (_NEEDED_FOR_CHORDS if chordal == [player] else 0))


def best_bass(players: Sequence[Player]) -> Player:
    """A true bass instrument, else a keyboard's left hand, else whoever goes lowest."""

    def height(player: Player) -> tuple[float, float]:
        instrument = player.instrument
        if player.chordal:
            return _LEFT_HAND if player.keyboard else _LOWEST_CHORD, 0
        return instrument.comfort[0] + (_MALLETS_HIGHER if instrument.family == "mallet" else 0), instrument.centre

    return min(reversed(players), key=height)


def inner_voice(rank: int, players: int, voices: int) -> int:
    """Which of a song's voices an inner player takes, by its rank from the top. Extra players double one."""
    return 1 + (2 * rank + 1) * (voices - 2) // (2 * players)


def cast_players(pitched: list[Player], chosen: Player | None, as_ordered: bool, tune: bool, bass: bool) -> Cast:
    """`chosen` is the lead that the user named. `tune` and `bass` say whether those lines need a player."""
    lead = chosen or ((pitched[0] if as_ordered else best_lead(pitched)) if tune else None)
    free = [player for player in pitched if player != lead or player.keyboard]
    bottom = (free[-1] if as_ordered else best_bass(free)) if free and bass else None
    cast = Cast(lead, bottom, [player for player in free if player != bottom])
    if as_ordered:
        return cast

    cast.inner.sort(key=lambda player: -player.instrument.centre)
    lines = [player for player in cast.inner if not player.chordal]
    if lead and not chosen:
        # Whoever cannot get under the tune joins it.
        cast.tune_doubles = [player for player in lines if player.instrument.comfort[0] > lead.tune_aim - _UNDER_TUNE]
        cast.second = _second(lead, lines, cast.tune_doubles)
    if bottom and len(lines) >= _ORCHESTRA:
        low = [player for player in lines if player.instrument.comfort[0] <= _LOW_INSTRUMENT]
        cast.bass_doubles = sorted(low, key=lambda player: player.instrument.breathes)[:1]
        high = [player for player in lines if player.instrument.lead >= _GOOD_LEAD and player != cast.second]
        if lead and not cast.tune_doubles:
            cast.tune_doubles = sorted(high, key=lambda player: not player.instrument.breathes)[:1]
    cast.inner = [player for player in cast.inner if player not in cast.tune_doubles + cast.bass_doubles]
    return cast


def _second(lead: Player, lines: list[Player], doubles: list[Player]) -> Player | None:
    """Another instrument that takes a tune nearly as well, high enough for the lead to play under it."""
    rivals = [
        player
        for player in lines
        if player.instrument.name != lead.instrument.name and player.tune_aim - lead.instrument.comfort[0] >= _OVER_LEAD
    ]
    if not rivals or lead.sings:
        return None
    rival = best_lead(rivals)
    return rival if rival.instrument.lead >= lead.instrument.lead - 1 and rival not in doubles else None
