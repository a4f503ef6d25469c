"""The segment loop for drums: four bars at a time, with a groove for each section."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from arrange_cli.generation.costs import drums as drum_costs
from arrange_cli.generation.drums.bars import DrumBar, DrumMaterial
from arrange_cli.generation.drums.masks import allowed_keys, allowed_onsets
from arrange_cli.generation.drums.strokes import weight, with_crashes
from arrange_cli.generation.setting import Take
from arrange_cli.generation.stream import Draft, Stream, no_tokens
from arrange_cli.model.decoding import Writer
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.keys import normalizing_shift
from arrange_cli.music.metre import SIXTEENTH
from arrange_cli.music.passage import Event, GridNote
from arrange_cli.music.playing import one_drummer
from arrange_cli.planning.designs import Design
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import encode_bar
from arrange_cli.remiz.prompts import DRUM_BARS, drum_density_level, drum_prompt

GROOVE = 2  # bars that the model writes afresh in a new section; later bars start from them
_USUAL_VELOCITY, _A_LEVEL = 80, 16
_UNEVENNESS, _SOFTEST, _LOUDEST, _ALL_INTENSITY = 3, 20, 124, 36  # as velocities


@dataclass(eq=False)
class DrumWriter:
    material: DrumMaterial
    design: Design
    bars: list[DrumBar]
    take: Take
    seed: int  # the drummer's own
    model: DrumWriter | None  # the writer of the bars that this section repeats, which runs first
    hits: list[list[Event]] = field(default_factory=list)
    groove: list[Draft] = field(default_factory=list)
    drafts: dict[int, Draft] = field(default_factory=dict)

    def _dice(self) -> np.random.Generator:
        return np.random.default_rng([self.take.seed, self.design.bars.start, DRUMS, self.seed])

    def write(self) -> Writer[None]:
        stream = Stream(self.take.engine, self._dice(), self.take.sampling)
        self.groove = list(self.model.groove) if self.model else []
        for k, bar in enumerate(self.bars):
            if k % DRUM_BARS == 0:
                stream.begin(self._prompt(self.design.bars[k : k + DRUM_BARS]), reread=False)
            stream.put(v.BAR + k % DRUM_BARS)
            if bar.settled is not None or not bar.open.any():
                self.hits.append(bar.settled or [])
                stream.put(v.DENS + drum_density_level(len(self.hits[k]), bar.metre.length), v.FILL)
                stream.put(*encode_bar([(DRUMS, self.hits[k])]))
            else:
                record = self.drafts[k] = stream.follow(self._draft(k))
                self.hits.append((yield from self._write_bar(stream, bar)))
                whole = bar.fill is None and bar.open[:: bar.metre.beat].all()
                if len(self.groove) == k % GROOVE and whole:
                    self.groove.append(record)
            if bar.settled is None:
                self.take.bar_done()

    def _draft(self, k: int) -> Draft:
        """The groove up to any fill. A section that returns also takes the fill that was as far from its end."""
        bar, model = self.bars[k], self.model
        if bar.fill is not None and model:
            same_place = k + len(model.bars) - len(self.bars)
            if same_place in model.drafts and model.bars[same_place].fill == bar.fill:
                return model.drafts[same_place]
        groove = self.groove[k % GROOVE] if len(self.groove) == GROOVE else {}
        return {at: choice for at, choice in groove.items() if not _in_fill(bar, at[0])}

    def _prompt(self, bars: range) -> list[int]:
        """A whole segment is also shown the bar after it."""
        passage, shift = self.material.analysis.passage, normalizing_shift(self.design.key)
        seen = range(bars.start, min(bars.stop + 1, len(passage.metres))) if len(bars) == DRUM_BARS else bars
        contents = [[(o, p + shift, d) for o, p, d in self.material.content(b) if 0 <= p + shift < 128] for b in seen]
        return drum_prompt([passage.metres[b] for b in seen], passage.bpm, contents)

    def _write_bar(self, stream: Stream, bar: DrumBar) -> Writer[list[Event]]:
        length, weights = bar.metre.length, self.take.weights
        strokes = drum_costs.STROKE.weighed(bar, weights).total((length, 128))
        passed = np.append(0, (drum_costs.PASSING.weighed(bar, weights).total(length) * bar.open).cumsum())
        next_key = drum_costs.NEXT_KEY.weighed(bar, weights)
        stream.put(v.DENS + bar.dens, v.FILL + (bar.fill is not None), v.PROGRAM + DRUMS)
        hits: list[Event] = []
        struck: list[int] = []
        onset = -1
        while True:
            costs, by_key = no_tokens(), np.zeros(1)
            if onset >= 0:
                by_key = next_key.total(128, onset, struck)
                costs[v.DRUM_KEY : v.DURATION] = np.where(
                    allowed_keys(bar, onset, struck), strokes[onset] + by_key, np.inf
                )
            if struck or onset < 0:
                timing = np.where(allowed_onsets(bar, onset), passed - passed[onset + 1] + by_key[0], np.inf)
                costs[v.ONSET : v.ONSET + length], costs[v.BAR_END] = timing[:-1], timing[-1]
            token = yield from stream.choose(costs, (onset, *struck), partial(_playable, struck))
            assert token is not None  # the bar is open somewhere, and any one piece can be struck
            if token == v.BAR_END:
                return hits
            if token < v.PITCH:
                onset, struck = token - v.ONSET, []
                continue
            struck.append(token - v.DRUM_KEY)
            # The model's own velocities hardly vary, so it is not asked for them.
            hits.append((onset, struck[-1], (_USUAL_VELOCITY + weight(bar, onset, struck[-1])) // _A_LEVEL))
            stream.put(v.VELOCITY + hits[-1][2])

    def notes(self, louder: float, intensity: float) -> list[GridNote]:
        """The hits in the song's time, with crashes and a drummer's velocities."""
        analysis, dice, notes = self.material.analysis, self._dice(), []
        for b, bar, hits in zip(self.design.bars, self.bars, self.hits):
            level = analysis.levels[b] + louder + _ALL_INTENSITY * (intensity - 0.5)
            for onset, key, _ in with_crashes(bar, hits):
                velocity = min(max(level + weight(bar, onset, key) + dice.normal(0, _UNEVENNESS), _SOFTEST), _LOUDEST)
                length = min(SIXTEENTH, bar.gap, bar.metre.length - onset)
                notes.append(GridNote(analysis.passage.edges[b] + onset, key, length, int(velocity)))
        return notes


def _in_fill(bar: DrumBar, onset: int) -> bool:
    return bar.fill is not None and onset >= bar.fill


def _playable(struck: list[int], token: int) -> bool:
    return not v.DRUM_KEY <= token < v.DURATION or one_drummer([*struck, token - v.DRUM_KEY])
