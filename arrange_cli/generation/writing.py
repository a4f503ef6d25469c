"""The segment loop: the model writes a section bar by bar, each bar conditioned on those before it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from arrange_cli.analysis.form import Section
from arrange_cli.generation.chord_rules import ChordRules
from arrange_cli.generation.line_rules import BassRules, LineRules
from arrange_cli.generation.rules import Rules
from arrange_cli.generation.sound import Sound
from arrange_cli.generation.stream import Draft, Stream, no_tokens
from arrange_cli.generation.timing import FORBIDDEN
from arrange_cli.model.decoding import Writer
from arrange_cli.model.engine import Engine
from arrange_cli.music.passage import LONGEST_NOTE, Event
from arrange_cli.planning.casting import Player
from arrange_cli.planning.plan import BarPlan, Plan
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import encode_bar
from arrange_cli.remiz.prompts import Request, bar_prompt

Bar = dict[Player, list[Event]]


@dataclass
class Take:
    """One writing of the accompaniment. Its sections may be written side by side."""

    plan: Plan
    engine: Engine
    seed: int
    bar_done: Callable[[], None]
    earlier: dict[Player, list[list[Event]]]  # an earlier arrangement, some of whose bars are to be written again
    settled: set[int]  # its other bars
    bars: dict[int, Bar] = field(default_factory=dict)
    drafts: dict[int, Draft] = field(default_factory=dict)

    def needs(self, section: Section) -> list[Section]:
        """The sections that this one repeats, which are written first."""
        if (echo := section.echo) is None:
            return []
        return [s for s in self.plan.analysis.sections if s.first < echo + len(section.bars) and s.stop > echo]

    def write(self, section: Section) -> Writer[None]:
        rng = np.random.default_rng([self.seed, section.first])
        stream = Stream(self.engine, rng, self.plan.options.temperature)
        alike: dict[Hashable, int] = {}
        first = section.first - (section.first - 1 in self.settled)
        before = Bar()
        for b in range(first, section.stop):
            bar = self.plan.bars[b]
            if bar.seats:
                stream.begin(self._prompt(bar))
            if b in self.settled:
                before = {player: bars[b] for player, bars in self.earlier.items()}
                if bar.seats:
                    stream.put(*encode_bar(self._as_played(bar, before)))
                continue
            # A bar that has been met before starts from what was written then.
            look = (tuple(event[:2] for event in bar.content), bar.metre)
            model = alike.get(look) if section.echo is None else section.echo + b - section.first
            self.drafts[b] = stream.follow(self.drafts.get(-1 if model is None else model))
            self.bars[b] = before = yield from self._write_bar(stream, b, before)
            alike[look] = b
            self.bar_done()

    def _moved(self, events: list[Event]) -> list[Event]:
        """To the model's key."""
        shift = self.plan.analysis.shift
        return [(o, p + shift, min(d, LONGEST_NOTE)) for o, p, d in events if 0 <= p + shift < 128]

    def _as_played(self, bar: BarPlan, written: Bar) -> list[tuple[int, list[Event]]]:
        return [(seat.player.instrument.program, self._moved(written.get(seat.player, []))) for seat in bar.seats]

    def _prompt(self, bar: BarPlan) -> list[int]:
        shift, players = self.plan.analysis.shift, self.plan.cast.players
        solo = len(players) == 1 and players[0].keyboard and len(bar.given) <= 1
        requests = [
            Request(
                0 if solo else seat.player.instrument.program,
                seat.role,
                (seat.span[0] + shift, seat.span[1] + shift),
                None if solo and seat.chord > 2 else seat.chord,
                seat.dens,
            )
            for seat in bar.seats
        ]
        given = [(0 if solo else program, self._moved(events)) for program, events in bar.given]
        task, bpm = v.PIANO if solo else v.BAND, self.plan.analysis.passage.bpm
        return bar_prompt(task, bar.metre, bpm, self._moved(bar.content), requests, given=given, keep=bar.keep)

    def _write_bar(self, stream: Stream, b: int, before: Bar) -> Writer[Bar]:
        bar, written = self.plan.bars[b], Bar()
        if not bar.seats:
            return written
        sound, gone = Sound(self.plan.scene, bar), self.plan.bars[b - 1].metre.length
        prompt = stream.segments[-1]
        openers = [token for token in prompt[prompt.index(v.INST) :] if v.PROGRAM <= token < v.VELOCITY]
        stream.put(openers[0])
        for seat, closer in zip(bar.seats, [*openers[1:], v.BAR_END]):
            earlier = [(o - gone, p, d) for o, p, d in before.get(seat.player, [])]
            chordal = seat.player.instrument.chordal
            kind = ChordRules if chordal else BassRules if seat.bass_line else LineRules
            rules = kind(self.plan.scene, bar, seat, sound, earlier, self.plan.options)
            rules.stale = {event[:2] for event in self.earlier[seat.player][b]} if self.earlier else set()
            written[seat.player] = events = yield from self._write_track(stream, rules, closer)
            sound.add(earlier[-1:] + events, line=not chordal)
        return written

    def _write_track(self, stream: Stream, rules: Rules, closer: int) -> Writer[list[Event]]:
        """From after the track's program through the token that follows it."""
        player, shift, length = rules.seat.player, self.plan.analysis.shift, rules.length
        pitches = slice(v.PITCH + shift + player.span[0], v.PITCH + shift + player.span[1] + 1)
        events: list[Event] = []
        onset, pitch, opened = -1, 0, False
        while True:
            costs, size = no_tokens(), len(rules.chord(onset)) if onset >= 0 else 0
            cramped = stream.room < 128 and onset >= 0
            if opened or (0 < size < rules.seat.chord and not cramped):
                costs[pitches] = rules.pitch_costs(onset)[player.span[0] : player.span[1] + 1]
            if not opened:
                timing = rules.onset_costs() + (rules.closing_cost(onset) if size else 0)
                costs[v.ONSET : v.ONSET + length], costs[closer] = np.inf if cramped else timing[:-1], timing[-1]
            playable = partial(_playable, rules, onset, shift)
            token = yield from stream.choose(costs, (player, onset, pitch), playable, rules.hopeless)
            if token == closer:
                return events
            if token < v.PITCH:
                onset, pitch, opened = token - v.ONSET, 0, True
                continue
            pitch, opened, wanted = token - v.PITCH - shift, False, costs[token] < FORBIDDEN / 2
            wanted = wanted and rules.can_add(onset, pitch)
            costs = no_tokens()
            costs[v.DURATION + 1 : v.DURATION + 1 + LONGEST_NOTE] = rules.duration_costs(onset, pitch)
            duration = (yield from stream.choose(costs, (player, onset, pitch, v.DURATION))) - v.DURATION
            rules.strike((onset, pitch, duration))
            events += rules.events[-1:] if wanted else []


def _playable(rules: Rules, onset: int, shift: int, token: int) -> bool:
    return not v.PITCH <= token < v.DURATION or rules.can_add(onset, token - v.PITCH - shift)
