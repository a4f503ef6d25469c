"""Targets for a few players or for one pianist, written by rule, since a corpus has few of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from arrange_cli.analysis.bass import find_bass
from arrange_cli.analysis.chords import block_chords, recognize
from arrange_cli.analysis.piano_roll import roll
from arrange_cli.music.hands import between_hands
from arrange_cli.music.instruments import Span
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Event, Layer, Passage, attacks, merge, one_at_a_time, without
from arrange_cli.music.playing import one_hand
from arrange_cli.music.song import Chord
from arrange_cli.training.examples.excerpt import Dice, is_bass, notes_in
from arrange_cli.training.examples.voicing import Voicer, legato, placed

Voice = tuple[int, Span]  # a program, and the pitches to keep to
HELD_BASS = 2 * QUARTER
BROKEN_CHORD_PACE = 9  # an accompaniment that strikes more often than every so many ticks


@dataclass
class Reduction:
    passage: Passage
    tune: Layer | None  # as the song has it; `lead`, below, is the tune as it is to be played
    accompaniment: list[Layer]
    dice: Dice

    @cached_property
    def chords(self) -> list[Chord]:
        return recognize(self.passage, self.accompaniment, self.tune)

    def lead_sheet(self) -> Layer:
        """Block chords. A bass note that is foreign to its chord was passing, and gives way to the root."""
        return block_chords(self.passage, (c if c.bass in c.tones else c._replace(bass=c.root) for c in self.chords))

    def lines(self, lead: Layer | None, players: list[Voice]) -> list[Layer]:
        """A line for each player, highest first. The last has the bass."""
        *inner, (program, span) = players
        aim = min(max(self._bottom.height, span[0] + self.dice.uniform(8, 11)), span[0] + 15)
        bass = legato(replace(placed(self._bottom, self.passage, span, aim), program=program), self.passage)
        return [*self._voices(lead, bass, inner), bass]

    def keyboard(
        self, lead: Layer | None, voices: int, *, hands: bool = False, low: int = 33, model: Layer | None = None
    ) -> Layer:
        """A bass and voiced chords. With `hands`, the same player has the tune. `model` is kept where it is full."""
        aim = min(max(self._bottom.height, low + 6, self.dice.uniform(40, 45)), 52)
        bass = legato(placed(self._bottom, self.passage, (low, 60), aim), self.passage)
        upper = self._voices(lead, bass, [(0, (50, 79))] * voices, hands)
        if model:
            upper = [Layer(0, list(map(_fuller, model.bars, merge(upper, 0).bars, bass.bars)))]
        elif voices > 1 and low < 36 and len(bass.pitches) < 3.5 * len(bass.bars) and self.dice.chance(0.3):
            upper.append(bass.moved(-12 if bass.height > 44 else 12))
        return merge([*upper, bass], 0)

    def _voices(self, lead: Layer | None, bass: Layer, players: list[Voice], hands: bool = False) -> list[Layer]:
        if not players:
            return []
        # Broken chords give up the notes that the bass has taken.
        rest = [layer if layer.thickness > 2.5 else without(layer, self._bottom) for layer in self.accompaniment]
        voicer = Voicer(self.passage, [p for p in rest if p.pitches], self.chords, lead, bass, self.dice, hands)
        return [voicer.add(*player, len(players) - 1 - k) for k, player in enumerate(players)]

    @cached_property
    def _bottom(self) -> Layer:
        """The song's bass line. Where it is the bottom of broken chords, its notes are at times held."""
        passage, layers = self.passage, self.accompaniment
        bars = passage.in_bars(32, find_bass(passage, layers, [roll(passage, [layer]) for layer in layers])).bars
        if self.dice.chance(0.4) and not any(map(is_bass, layers)):
            for b, metre in enumerate(passage.metres):
                if len({onset for onset, _, _ in notes_in(layers, b)}) > metre.length / BROKEN_CHORD_PACE:
                    bars[b] = [(o, p, max(d, min(HELD_BASS, metre.length - o))) for o, p, d in bars[b]]
        return Layer(32, [one_at_a_time(bar) for bar in bars])


def _fuller(model: list[Event], voiced: list[Event], bass: list[Event]) -> list[Event]:
    """The model's notes clear of the bass, unless they have fewer tones than the voiced chords."""
    clear = [e for e in model if e[1] >= 3 + max([47, *(p for o, p, d in bass if o <= e[0] < o + d)])]
    return clear if len({e[1] % 12 for e in clear}) >= min(3, len({e[1] % 12 for e in voiced})) else voiced


def for_two_hands(layer: Layer, tune: Layer | None) -> Layer:
    """What two hands reach while the right one also plays the tune, which stays on top."""
    bars: list[list[Event]] = [[] for _ in layer.bars]
    for b, bar in enumerate(layer.bars):
        for chord in attacks(bar):
            sung = [p for o, p, d in tune.bars[b] if o <= chord[0][0] < o + d][-1:] if tune else []
            if chord := [event for event in chord if not sung or event[1] < sung[0] - 1]:
                taken = _in_two_hands(tuple(event[1] for event in chord), *sung)
                bars[b] += [event for event in chord if event[1] in taken]
    return Layer(0, bars)


@lru_cache(maxsize=65536)
def _in_two_hands(pitches: tuple[int, ...], *sung: int) -> list[int]:
    """Those of the falling pitches that lie clear of a low bass, and under the fingers."""

    def beside_the_tune(offered: list[int]) -> list[int]:
        return _reached([*sung, *offered])[len(sung) :]

    top, bass = pitches[0], pitches[-1]
    clear = [pitch for pitch in pitches if not bass < pitch < min(48, bass + 5)]
    right, left = between_hands(clear, beside_the_tune, _reached, middle=(top + bass) / 2)
    return right + left


def _reached(pitches: list[int]) -> list[int]:
    """As many of the first pitches as one hand holds."""
    count = len(pitches)
    while not one_hand(pitches[:count]):
        count -= 1
    return pitches[:count]
