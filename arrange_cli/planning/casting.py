"""Giving out roles by what the instruments are."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from arrange_cli.errors import ArrangeError
from arrange_cli.music.instruments import Instrument, Span, find_instrument
from arrange_cli.planning.options import Options


@dataclass(frozen=True, eq=False)
class Player:
    name: str
    instrument: Instrument
    span: Span  # what may be written for this player
    lifted: float = 0  # the least pitch for a tune to lie at, for those typed after this player to fit under it

    @property
    def keyboard(self) -> bool:
        return self.instrument.family == "keyboard"

    @property
    def tune_aim(self) -> float:
        """Where a tune lies best: high enough to sing out and to leave room beneath."""
        low, high = self.instrument.comfort
        share = 0.5 if self.instrument.family == "voice" else 0.64
        return max(self.lifted, 75 if self.keyboard else min(low + (high - low) * share, max(78, low + 10)))


@dataclass
class Cast:
    players: list[Player]  # in score order
    lead: Player | None
    second: Player | None  # may take the tune in a contrasting section
    bass: Player | None
    inner: list[Player]  # from the top down; a keyboard that leads is here too, unless it has the bass
    tune_doubles: list[Player]
    bass_doubles: list[Player]

    @property
    def pads(self) -> list[Player]:
        """Of several who accompany with chords, one takes the rhythm and the others hold them."""
        chordal = [
            player for player in self.players if player in (*self.inner, self.bass) and player.instrument.chordal
        ]
        chordal.sort(key=lambda player: (player is not self.bass, player.instrument.sustains, not player.keyboard))
        return chordal[1:]


def seat_players(instruments: Sequence[Instrument], options: Options) -> list[Player]:
    """The players in score order, numbered where an instrument is there twice."""
    among_winds = all(each.family == "wind" or each.name == "horn" for each in instruments)

    def place(instrument: Instrument) -> float:
        return find_instrument("bassoon").order - 0.5 if among_winds and instrument.name == "horn" else instrument.order

    ordered = instruments if options.as_ordered else sorted(instruments, key=place)
    counts, seen, players = Counter(instrument.name for instrument in ordered), Counter[str](), []
    for instrument in ordered:
        seen[instrument.name] += 1
        name = instrument.name.title() + (f" {seen[instrument.name]}" if counts[instrument.name] > 1 else "")
        low, high = instrument.range
        if options.difficulty != "hard":
            high = min(high, instrument.comfort[1] + (0 if options.difficulty == "easy" else 5))
        players.append(Player(name, instrument, (instrument.comfort[0] if options.difficulty == "easy" else low, high)))
    if options.as_ordered:
        under = [player.instrument.comfort[0] for player in players[1:] if player.instrument.family != "drums"]
        room = max((low + 8 + 4 * k for k, low in enumerate(under)), default=0)
        players[0] = replace(players[0], lifted=min(room, players[0].span[1] - 7))
    return players


def _named(players: list[Player], wanted: str) -> Player:
    names = {re.sub(r"[\W_]", "", player.name.casefold()): player for player in players}
    if found := names.get(re.sub(r"[\W_]", "", wanted.casefold())):
        return found
    instrument = find_instrument(wanted)
    for player in players:
        if player.instrument.name == instrument.name or player.instrument.name == f"{wanted.casefold()} voice":
            return player
    raise ArrangeError(f"the lead must be one of the pitched players: {', '.join(player.name for player in players)}")


def _best_lead(players: list[Player]) -> Player:
    """The only player who can give chords is needed for them."""
    alone = sum(player.instrument.chordal for player in players) == 1
    return max(players, key=lambda player: player.instrument.lead - 3 * (alone and player.instrument.chordal))


def _best_bass(players: list[Player]) -> Player:
    """A true bass instrument, else a keyboard's left hand, else whoever goes lowest."""

    def height(player: Player) -> float:
        instrument = player.instrument
        if instrument.chordal:
            return 35 if player.keyboard else 47
        return instrument.comfort[0] + instrument.centre / 100 + 10 * (instrument.family == "mallet")

    return min(reversed(players), key=height)


def cast_players(pitched: list[Player], options: Options, tune: bool, bass: bool) -> Cast:
    """`tune` and `bass` say whether those lines need a player."""
    chosen = _named(pitched, options.lead) if options.lead else None
    lead = (chosen or (pitched[0] if options.as_ordered else _best_lead(pitched))) if tune else None
    free = [player for player in pitched if player is not lead or player.keyboard]
    bottom = (free[-1] if options.as_ordered else _best_bass(free)) if free and bass else None
    inner = [player for player in free if player is not bottom]
    cast = Cast(pitched, lead, None, bottom, inner, [], [])
    if options.as_ordered:
        return cast

    inner.sort(key=lambda player: -player.instrument.centre)
    lines = [player for player in inner if not player.instrument.chordal]
    if lead and not chosen:
        # Whoever cannot get under the tune joins it.
        cast.tune_doubles = [player for player in lines if player.instrument.comfort[0] > lead.tune_aim - 6]
        rivals = [player for player in lines if player.instrument.name != lead.instrument.name]
        rivals = [player for player in rivals if player.tune_aim - lead.instrument.comfort[0] >= 9]
        rival = _best_lead(rivals) if rivals and lead.instrument.family != "voice" else None
        if rival and rival.instrument.lead >= lead.instrument.lead - 1 and rival not in cast.tune_doubles:
            cast.second = rival
    if bottom and len(lines) >= 6:
        low = [player for player in lines if player.instrument.comfort[0] <= 36]
        cast.bass_doubles = sorted(low, key=lambda player: player.instrument.breathes)[:1]
        high = [player for player in lines if player.instrument.lead >= 8 and player is not cast.second]
        if lead and not cast.tune_doubles:
            cast.tune_doubles = sorted(high, key=lambda player: not player.instrument.breathes)[:1]
    cast.inner = [player for player in inner if player not in cast.tune_doubles + cast.bass_doubles]
    return cast
