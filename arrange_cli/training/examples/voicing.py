"""Inner voices that complete the harmony between a tune and a bass.

Each voice is the best of a few candidates: a line of the source, or a line led through the chords of some part
in that part's rhythm. Costs are counted on a piano roll, step by step.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from arrange_cli.analysis.piano_roll import STEP, chroma, roll
from arrange_cli.music.instruments import Span
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.octaves import place
from arrange_cli.music.passage import Event, Layer, Passage, attacks, line, one_at_a_time
from arrange_cli.music.song import Chord
from arrange_cli.music.voice_leading import AGAINST_PLAYER, AGAINST_TUNE, LEAP
from arrange_cli.training.examples.excerpt import Dice, is_bass, is_keyboard_or_guitar

WANTED = (0.6, 1.6, 0.3, 0.9)  # the reward for a chord's root, third, fifth and fourth tone
WANTED_EXTENSION = 0.5  # and for each further one
DOUBLING_TUNE, DOUBLING_BASS, DOUBLING_VOICE = 1.5, 2.6, 3.2
CROSSING_ABOVE, UNDER_BASS, BETWEEN_HANDS = 3.5, 6, 5
LEAPING = 0.2  # the weight of a whole voice's mean leap cost, for each note a second up to two
_LEAPS = LEAP.tolist()


class _Run(NamedTuple):
    """Attacks of one chord in a row."""

    bar: int
    tones: frozenset[int]
    tops: list[Event]
    first: int  # steps of the roll
    stop: int


@dataclass(eq=False)
class _Candidate:
    layer: Layer
    favour: float
    runs: list[_Run] | None = None  # for chords to lead a line through; None for a line to take as it is


def legato(layer: Layer, passage: Passage) -> Layer:
    """A line none of whose notes rings into the next bar's first."""
    bars = [list(bar) for bar in layer.bars]
    for metre, bar, following in zip(passage.metres, bars, bars[1:]):
        if bar and following:
            onset, pitch, duration = bar[-1]
            bar[-1] = onset, pitch, min(duration, metre.length - onset + following[0][0])
    return replace(layer, bars=bars)


def placed(layer: Layer, passage: Passage, span: Span, aim: float) -> Layer:
    """A line moved by octaves to lie near `aim`, within the span."""
    notes = place(passage.notes_of(layer), span, span, aim, starts=())
    return replace(layer, bars=passage.in_bars(layer.program, notes).bars, span=span)


def _clashes(pitches: np.ndarray, table: np.ndarray) -> np.ndarray:
    """(steps, 128): what each pitch costs beside a line, whose pitch is 0 where it rests."""
    return np.asarray(table[pitches] * (pitches[:, None] > 0))


def _held(grid: np.ndarray, reach: int) -> np.ndarray:
    """A line's pitch at each step, lasting `reach` steps into a rest, and 0 after that."""
    pitches, steps = grid.argmax(1), np.arange(len(grid))
    latest = np.maximum.accumulate(steps * (pitches > 0))
    return pitches[latest] * (steps - latest <= reach)


class Voicer:
    """Adds voices from the top down. With `hands`, one pianist plays them together with the tune and the bass."""

    def __init__(
        self,
        passage: Passage,
        accompaniment: list[Layer],
        chords: list[Chord],
        tune: Layer | None,
        bass: Layer,
        dice: Dice,
        hands: bool = False,
    ) -> None:
        self.passage, self.hands, self.fills_rests = passage, hands, dice.chance(0.85)
        lead = [tune] if tune else []
        sung = roll(passage, lead)
        self.tune, self.ceiling, self.floor = _held(sung, 1), _held(sung, 12), _held(roll(passage, [bass], 6), 8)
        on_bass = (self.floor[:, None] % 12 == np.arange(12)) & (self.floor[:, None] > 0)
        self.doubling = np.maximum(DOUBLING_TUNE * chroma(sung), DOUBLING_BASS * on_bass)
        self.crowding = _clashes(self.tune, AGAINST_TUNE) + _clashes(self.floor, AGAINST_PLAYER)
        self.wanted = np.zeros((len(sung), 12))
        for chord in chords:
            self.wanted[self._steps(chord), chord.tones] = WANTED_EXTENSION
            self.wanted[self._steps(chord), chord.tones[: len(WANTED)]] = WANTED[: len(chord.tones)]
        self.unstruck = self._onsets(accompaniment) - self._onsets([bass, *lead])
        self.candidates = self._candidates(accompaniment, chords, dice)

    def add(self, program: int, span: Span, to_come: int) -> Layer:
        """The next voice down, leaving room under it for the voices to come."""
        aim = self._aim(span, to_come)
        costs = self._summed_costs(span, aim)
        voices = {each: self._voice(each, costs, span, aim) for each in self.candidates}
        if self.fills_rests:
            led = sorted((each for each in voices if each.runs is not None), key=lambda each: -each.favour)
            spare: list[list[Event]] = [
                next(filter(None, bars), []) for bars in zip(*(voices[each].bars for each in led))
            ]
            voices = {each: Layer(0, [a or b for a, b in zip(voice.bars, spare)]) for each, voice in voices.items()}

        def merit(each: _Candidate) -> float:
            return self._worth(voices[each], costs, span) + min(each.favour, each.favour * each.layer.activity)

        best = max(voices, key=merit)
        if best.runs is None:
            self.candidates.remove(best)
        else:
            best.favour += 1.2 if self.hands else 0.35  # lower voices tend to move with this one
        voice = legato(Layer(program, voices[best].bars, span=span), self.passage)
        self._make_way_for(voice)
        return voice

    def _candidates(self, accompaniment: list[Layer], chords: list[Chord], dice: Dice) -> list[_Candidate]:
        upper = [layer for layer in accompaniment if not is_bass(layer)]
        upper.sort(key=lambda layer: -layer.activity * min(2.5, layer.thickness + 0.5) * dice.uniform(0.5, 1))
        chordal = [
            layer for layer in upper if layer.thickness > 1.6 or is_keyboard_or_guitar(layer) or layer.program == 46
        ]
        sustained, pulsed = self._plain_chords(chords)
        rhythms = [(layer, dice.gauss(0.55, 0.25)) for layer in chordal[:2]]
        rhythms += [(sustained, dice.gauss(-0.8, 0.4)), (pulsed, dice.gauss(-1.3, 0.35))]
        lines = [(p, rank) for p in upper if p.activity > 0.3 for rank in range(min(2, round(p.thickness + 0.2)))]
        most, favour = (2, 0.2) if self.hands else (5, 0.85)
        return [_Candidate(layer, bias, self._runs(layer)) for layer, bias in rhythms] + [
            _Candidate(line(*pick), dice.gauss(favour, 0.3)) for pick in dice.sample(lines, min(len(lines), most))
        ]

    def _plain_chords(self, chords: list[Chord]) -> tuple[Layer, Layer]:
        """The chord tones that the song sounds: held, and struck on every beat."""
        passage, heard = self.passage, chroma(roll(self.passage, self.passage.layers, 6))
        sustained, pulsed = (Layer(0, [[] for _ in passage.metres]) for _ in range(2))
        for chord in chords:
            b, sounds = passage.bar_at(chord.onset), heard[self._steps(chord)].max(0)
            start, beat = chord.onset - passage.edges[b], passage.metres[b].beat
            pitches, end = [60 + tone for tone in chord.tones if sounds[tone]], start + chord.duration
            sustained.bars[b] += [(start, pitch, chord.duration) for pitch in pitches]
            pulsed.bars[b] += [(o, pitch, min(beat, end - o)) for o in range(start, end, beat) for pitch in pitches]
        return sustained, pulsed

    def _runs(self, layer: Layer) -> list[_Run]:
        runs = []
        for b, (start, bar) in enumerate(zip(self.passage.edges, layer.bars)):
            struck = attacks(bar)
            if layer.thickness > 2.2 and len(bar) > len(struck) + 1:  # lone notes among chords are passing notes
                struck = [chord for chord in struck if len(chord) > 1]
            for tones, chords in groupby(struck, key=lambda chord: frozenset([event[1] % 12 for event in chord])):
                tops = [chord[0] for chord in chords]
                stop = (start + tops[-1][0] + min(3 * QUARTER, tops[-1][2]) - 1) // STEP + 1
                runs.append(_Run(b, tones, tops, (start + tops[0][0]) // STEP, min(stop, len(self.tune))))
        return runs

    def _aim(self, span: Span, to_come: int) -> float:
        top = self.ceiling[self.ceiling > 0].mean() if self.ceiling.any() else 76
        bottom = max(50, self.floor[self.floor > 0].mean()) if self.floor.any() else 50
        gap = min(max((top - bottom) / (to_come + 2), 3.5), 6 if self.hands else 8)
        return float(min(max(top - gap, span[0] + 5), span[1] - 6))

    def _summed_costs(self, span: Span, aim: float) -> np.ndarray:
        """(steps + 1, the span's pitches): what holding each pitch costs, from the start up to each step."""
        pitch = np.arange(span[0], span[1] + 1)
        ceiling, floor, tune = self.ceiling[:, None], self.floor[:, None], self.tune[:, None]
        by_class = self.doubling - self.wanted * (self.doubling < 2)
        cost = by_class[:, pitch % 12] + self.crowding[:, span[0] : span[1] + 1] + 0.1 * np.abs(pitch - aim)
        cost[pitch > np.where(ceiling > span[0] + 3, ceiling, 127)] += CROSSING_ABOVE
        cost[pitch <= floor] += UNDER_BASS
        if self.hands:
            cost[(pitch > floor + 12) & (pitch < tune - 12)] += BETWEEN_HANDS
        return np.concatenate([np.zeros((1, len(pitch))), cost.cumsum(0)])

    def _voice(self, candidate: _Candidate, costs: np.ndarray, span: Span, aim: float) -> Layer:
        if candidate.runs is None:
            return placed(candidate.layer, self.passage, span, aim - 1)
        return self._lead(candidate.runs, costs, span, aim)

    def _lead(self, runs: list[_Run], costs: np.ndarray, span: Span, aim: float) -> Layer:
        """One pitch for each run, by least cost and least motion. Single notes may keep their own contour."""
        bars: list[list[Event]] = [[] for _ in self.passage.metres]
        firsts, stops = np.array([run.first for run in runs], int), np.array([run.stop for run in runs], int)
        means = ((costs[stops] - costs[firsts]) / (stops - firsts)[:, None]).tolist()
        (low, high), pitch, top = span, round(aim), 0
        for run, mean in zip(runs, means):
            step = run.tops[0][1] - top
            parallel = pitch + step if len(run.tones) == 1 and abs(step) < 10 else None
            _, pitch = min(
                [
                    (mean[p - low] + (-1 if p == parallel else _LEAPS[pitch][p]), p)
                    for tone in run.tones
                    for p in range(low + (tone - low) % 12, high + 1, 12)
                ]
            )
            bars[run.bar] += [(onset, pitch, duration) for onset, _, duration in run.tops]
            top = run.tops[-1][1]
        return Layer(0, [one_at_a_time(bar) for bar in bars])

    def _worth(self, voice: Layer, costs: np.ndarray, span: Span) -> float:
        """Harmony completed and rhythm kept alive, less leaps and haste."""
        if len(voice.pitches) < 2:
            return -9
        edges = self.passage.edges
        timed = [(start + o, p - span[0], d) for start, bar in zip(edges, voice.bars) for o, p, d in bar]
        onsets, pitches, durations = np.array(timed).T
        firsts = onsets // STEP
        stops = np.minimum((onsets + durations + 8) // STEP + 1, np.append(firsts[1:], len(costs) - 1))
        harmony = (2.5 * (stops - firsts) - costs[stops, pitches] + costs[firsts, pitches]).sum() / len(costs)
        seconds = edges[-1] / QUARTER * 60 / self.passage.bpm
        pace, life = len(timed) / seconds, len(self.unstruck.intersection(onsets.tolist())) / seconds
        leaping = LEAP[span[0] + pitches[:-1], span[0] + pitches[1:]].mean()
        return float(harmony + 0.9 * min(1, life) - LEAPING * leaping * min(2, pace) - 0.4 * max(0, pace - 5))

    def _make_way_for(self, voice: Layer) -> None:
        grid = roll(self.passage, [voice], 6)
        self.doubling = np.maximum(self.doubling, DOUBLING_VOICE * chroma(grid))
        self.unstruck -= self._onsets([voice])
        self.crowding += _clashes(grid.argmax(1), AGAINST_PLAYER)
        pitches = _held(grid, 8)
        self.ceiling = np.where((pitches > 0) & ((pitches < self.ceiling) | (self.ceiling == 0)), pitches, self.ceiling)

    def _onsets(self, layers: list[Layer]) -> set[int]:
        return {start + e[0] for layer in layers for start, bar in zip(self.passage.edges, layer.bars) for e in bar}

    @staticmethod
    def _steps(chord: Chord) -> slice:
        return slice(chord.onset // STEP, (chord.onset + chord.duration - 1) // STEP + 1)
