"""Targets for a few players or for one pianist, written by rule, since a corpus has few of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from arrange_cli.analysis.chords import block_chords, recognize
from arrange_cli.analysis.melody.tune import fit
from arrange_cli.music.instruments import Span
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import Event, Layer, Passage, attacks, merge, one_at_a_time, without
from arrange_cli.music.playing import one_hand
from arrange_cli.music.song import Chord
from arrange_cli.training.examples.excerpt import Dice, is_bass
from arrange_cli.training.examples.voicing import Voicer, legato

Voice = tuple[int, Span]  # a program, and the pitches to keep to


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
        bass = legato(replace(fit(self._bottom, span, aim), program=program), self.passage)
        return [*self._voices(lead, bass, inner), bass]

    def keyboard(
        self, lead: Layer | None, voices: int, *, hands: bool = False, low: int = 33, model: Layer | None = None
    ) -> Layer:
        """A bass and voiced chords. With `hands`, the same player has the tune. `model` is kept where it is full."""
        aim = min(max(self._bottom.height, low + 6, self.dice.uniform(40, 45)), 52)
        bass = legato(fit(self._bottom, (low, 60), aim), self.passage)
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
        """The song's bass line."""
        holding, basses = self.dice.chance(0.4), {chord.onset: chord.bass for chord in self.chords}
        return Layer(32, [one_at_a_time(self._bass_in(b, basses, holding)) for b in range(len(self.passage.metres))])

    def _bass_in(self, b: int, basses: dict[int, int], holding: bool) -> list[Event]:
        """The bottom of the lowest part; of broken chords, only the low notes, which may then be held."""
        playing = [layer for layer in self.accompaniment if layer.bars[b]]
        if not playing:
            return []
        layer = min(playing, key=lambda p: min(e[1] for e in p.bars[b]) - 5 * is_bass(p) + p.bars[b][0][0] / 3)
        bar, start, length = layer.bars[b], self.passage.edges[b], self.passage.metres[b].length
        bottoms, floor = [chord[-1] for chord in attacks(bar)], min(event[1] for event in bar)
        if 32 <= layer.program < 44 or max(event[1] for event in bar) - floor <= (9 if layer.thickness > 1.15 else 14):
            return bottoms
        hold = holding and len(bottoms) > length / 9

        def is_low(onset: int, pitch: int) -> bool:
            if basses.get(start + onset) == pitch % 12:
                return True
            return pitch <= floor + (4 if hold else 9) and not any(
                o < onset < o + d - 2 for o, p, d in bar if p < pitch
            )

        lows = [event for event in bottoms if is_low(*event[:2])] or bottoms
        return [(o, p, max(d, min(2 * QUARTER, length - o))) for o, p, d in lows] if hold else lows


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
                pitches = [event[1] for event in chord]
                reached = _reached(sung + pitches) + _reached(pitches[::-1])
                muddy = range(pitches[-1] + 1, min(48, pitches[-1] + 5))
                bars[b] += [event for event in chord if event[1] in reached and event[1] not in muddy]
    return Layer(0, bars)


def _reached(pitches: list[int]) -> list[int]:
    """As many of the first pitches as one hand holds."""
    count = len(pitches)
    while not one_hand(pitches[:count]):
        count -= 1
    return pitches[:count]
