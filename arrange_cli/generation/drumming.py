"""The segment loop for drums: four bars at a time, a groove for each section."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from arrange_cli.analysis.form import Section
from arrange_cli.finishing.dynamics import bar_levels
from arrange_cli.generation.drum_rules import CRASH, KICK, SIDE_STICK, SNARE, TIME_KEEPERS, DrumRules
from arrange_cli.generation.stream import Draft, Stream, no_tokens
from arrange_cli.model.decoding import Writer
from arrange_cli.model.engine import Engine
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.passage import Event, GridNote, pool
from arrange_cli.music.playing import FEET, SNARES, TOMS, one_drummer
from arrange_cli.planning.drum_plan import DrumBar, DrumPlan
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import encode_bar
from arrange_cli.remiz.prompts import drum_density_level, drum_prompt

GROOVE = 2  # bars that the model writes afresh in a new section; later bars start from them


@dataclass
class DrumTake:
    """One writing of the drums."""

    plan: DrumPlan
    engine: Engine
    seed: int
    temperature: float
    bar_done: Callable[[], None]
    settled: dict[int, list[Event]]  # bars that are not to be written again
    bars: dict[int, list[Event]] = field(default_factory=dict)
    grooves: dict[int, list[Draft]] = field(default_factory=dict)  # by the first bar of their section

    def needs(self, section: Section) -> list[Section]:
        """The first section that takes the same groove, if that is an earlier one."""
        earlier = (each for each in self.plan.analysis.sections if each.first < section.first)
        return [each for each in earlier if (each.label, each.level) == (section.label, section.level)][:1]

    def write(self, section: Section) -> Writer[None]:
        stream = Stream(self.engine, np.random.default_rng([self.seed, section.first, DRUMS]), self.temperature)
        groove = self.grooves[section.first] = [d for s in self.needs(section) for d in self.grooves.get(s.first, [])]
        passage, shift = self.plan.analysis.passage, self.plan.analysis.shift
        for first in range(section.first, section.stop, 4):
            bars = range(first, min(first + 4, section.stop))
            seen = self.plan.bars[first : first + 5 if len(bars) == 4 else bars.stop]
            contents = [[(o, p + shift, d) for o, p, d in bar.content if 0 <= p + shift < 128] for bar in seen]
            stream.begin(drum_prompt([bar.metre for bar in seen], passage.bpm, contents), reread=False)
            for b in bars:
                bar = self.plan.bars[b]
                stream.put(v.BAR + b - first)
                if b in self.settled or not bar.open.any():
                    self.bars[b] = hits = self.settled.get(b, [])
                    stream.put(v.DENS + drum_density_level(len(hits), bar.metre.length), v.FILL)
                    stream.put(*encode_bar([(DRUMS, hits)]))
                else:
                    draft = groove[(b - section.first) % GROOVE] if len(groove) == GROOVE else {}
                    record = stream.follow(_until(draft, bar.fill))
                    self.bars[b] = yield from _write_bar(stream, bar, section.level)
                    whole = bar.fill is None and bar.open[:: bar.metre.beat].all()
                    if len(groove) == (b - section.first) % GROOVE and whole:
                        groove.append(record)
                self.bar_done()

    def notes(self) -> list[GridNote]:
        """The hits, with crashes and a drummer's velocities."""
        analysis, rng = self.plan.analysis, np.random.default_rng([self.seed, DRUMS])
        levels, notes = bar_levels(analysis) + 36 * (self.plan.intensity - 0.5), []
        for b, hits in sorted(self.bars.items()):
            bar = self.plan.bars[b]
            hits = _with_crash(hits, 0) if bar.crash and bar.open[0] else hits
            hits = hits if bar.last_hit is None else _with_crash(hits, bar.last_hit)
            for onset, key, _ in hits:
                velocity = levels[b] + _weight(bar, onset, key) + rng.normal(0, 3)
                start = analysis.passage.edges[b] + onset
                notes.append(
                    GridNote(start, key, min(3, bar.gap, bar.metre.length - onset), int(np.clip(velocity, 20, 124)))
                )
        return notes


def _until(draft: Draft, fill: int | None) -> Draft:
    """The groove up to where the fill starts."""
    return draft if fill is None else {at: choice for at, choice in draft.items() if at[0] < fill}


def _playable(struck: list[int], token: int) -> bool:
    return not v.DRUM_KEY <= token < v.DURATION or one_drummer([*struck, token - v.DRUM_KEY])


def _write_bar(stream: Stream, bar: DrumBar, level: int) -> Writer[list[Event]]:
    rules, length = DrumRules(bar, level), bar.metre.length
    stream.put(v.DENS + bar.dens, v.FILL + (bar.fill is not None), v.PROGRAM + DRUMS)
    hits: list[Event] = []
    struck: list[int] = []
    onset = -1
    while True:
        costs = no_tokens()
        if onset >= 0:
            costs[v.DRUM_KEY : v.DURATION] = rules.key_costs(onset, struck)
        if struck or onset < 0:
            timing = rules.onset_costs(onset) + rules.closing_cost(onset, struck)
            costs[v.ONSET : v.ONSET + length], costs[v.BAR_END] = timing[:-1], timing[-1]
        token = yield from stream.choose(costs, (onset, *struck), partial(_playable, struck))
        if token == v.BAR_END:
            return hits
        if token < v.PITCH:
            onset, struck = token - v.ONSET, []
            continue
        struck.append(token - v.DRUM_KEY)
        # The model's own velocities hardly vary, so it is not asked for them.
        hits.append((onset, struck[-1], (80 + _weight(bar, onset, struck[-1])) // 16))
        stream.put(v.VELOCITY + hits[-1][2])


def _with_crash(hits: list[Event], onset: int) -> list[Event]:
    """The cymbal hand moves to the crash, and the kick goes with it."""
    others = [hit for hit in hits if hit[0] != onset or hit[1] in SNARES | FEET]
    return pool([*others, (onset, CRASH, 6), (onset, KICK, 6)])


def _weight(bar: DrumBar, onset: int, key: int) -> int:
    """Velocity over the bar's level: beats are leant on, snares between them are ghosted, and a fill swells."""
    on_beat, on_eighth = onset % bar.metre.beat == 0, onset % 6 == 0
    if bar.fill is not None and onset >= bar.fill and key in TOMS | SNARES:
        return 8 + 22 * (onset - bar.fill) // (bar.metre.length - bar.fill) + 8 * on_beat
    if key in TIME_KEEPERS or key == 44:
        return 6 if on_beat else -8 if on_eighth else -18
    if key in (SNARE, SIDE_STICK):
        return 26 if on_beat else 8 if on_eighth else -22
    return 24 if on_beat else 14
