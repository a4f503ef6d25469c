"""The paper's own method: no plan, and the model writes every note under masks of grammar and range alone."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from arrange_cli.generation.setting import Take
from arrange_cli.generation.stream import CONTEXT, Stream, no_tokens
from arrange_cli.model.decoding import Writer
from arrange_cli.music.instruments import DRUMS, Span
from arrange_cli.music.keys import normalizing_shift
from arrange_cli.music.metre import QUARTER
from arrange_cli.music.passage import LONGEST_NOTE, Event, Layer, Passage, pool
from arrange_cli.music.song import Key
from arrange_cli.planning.players import Player
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.content import thin
from arrange_cli.remiz.paper import class_of, paper_prompt
from arrange_cli.remiz.prompts import DRUM_BARS, drum_prompt

TOP_K = {v.BAND: 10, v.PIANO: 30, v.DRUM_TASK: 20}
_PERCUSSION = (35, 81)  # General MIDI's keys
_MOST_CONTENT = CONTEXT // 10  # notes in one prompt
_CRAMPED = 128  # tokens of room under which each track ends as soon as it can
_LEVELS, _DENSITIES = 8, 6


class PaperWriter:
    def __init__(self, passage: Passage, key: Key, players: Sequence[Player], take: Take) -> None:
        self.passage, self.shift, self.players, self.take = passage, normalizing_shift(key), players, take
        solo_piano = len(players) == 1 and players[0].keyboard
        self.task = v.DRUM_TASK if players[0].drums else v.PIANO if solo_piano else v.BAND
        sampling = take.sampling._replace(top_k=take.sampling.top_k or TOP_K[self.task])
        self.stream = Stream(take.engine, np.random.default_rng([take.seed, self.task]), sampling)
        self.layers = {player: Layer(player.instrument.program, []) for player in players}

    def write(self) -> Writer[None]:
        yield from self._drums() if self.task == v.DRUM_TASK else self._band()

    def _content(self, b: int, most: int) -> list[Event]:
        """All the pitched notes, unless they would not fit in the context."""
        metre, notes = self.passage.metres[b], pool(e for layer in self.passage.layers for e in layer.bars[b])
        if len(notes) > most:
            notes = thin(notes, metre, most * QUARTER / max(metre.length, 2 * QUARTER))
        return [(o, p + self.shift, d) for o, p, d in notes if 0 <= p + self.shift < 128]

    def _band(self) -> Writer[None]:
        piano, stream = self.task == v.PIANO, self.stream
        programs = [0 if piano else class_of(player.instrument.program) for player in self.players]
        closers = [*(v.PROGRAM + program for program in programs[1:]), v.BAR_END]
        for b, metre in enumerate(self.passage.metres):
            if content := self._content(b, _MOST_CONTENT):
                stream.begin(paper_prompt(self.task, metre, self.passage.bpm, content, programs, durations=piano))
                stream.put(v.PROGRAM + programs[0])
            for player, closer in zip(self.players, closers):
                low, high = (pitch + self.shift for pitch in player.instrument.range)
                events = (yield from self._track(metre.length, (low, high), closer)) if content else []
                self.layers[player].bars.append([(o, p - self.shift, d) for o, p, d in events])
            self.take.bar_done()

    def _drums(self) -> Writer[None]:
        passage, stream, (kit,) = self.passage, self.stream, self.layers.values()
        for b, metre in enumerate(passage.metres):
            if b % DRUM_BARS == 0:
                seen = range(b, min(b + DRUM_BARS + 1, len(passage.metres)))
                contents = [self._content(each, _MOST_CONTENT // DRUM_BARS) for each in seen]
                stream.begin(
                    drum_prompt([passage.metres[each] for each in seen], passage.bpm, contents, one_drummer=False)
                )
            stream.put(v.BAR + b % DRUM_BARS)
            plays = (yield from self._one_of(v.DENS, _DENSITIES)) > 0
            yield from self._one_of(v.FILL, 2)
            stream.put(v.PROGRAM + DRUMS if plays else v.BAR_END)
            kit.bars.append((yield from self._track(metre.length, _PERCUSSION, v.BAR_END)) if plays else [])
            self.take.bar_done()

    def _one_of(self, first: int, count: int) -> Writer[int]:
        """Which of that many tokens in a row the model chooses."""
        allowed = no_tokens()
        allowed[first : first + count] = 0
        return (yield from self._choose(allowed)) - first

    def _choose(self, allowed: np.ndarray) -> Writer[int]:
        token = yield from self.stream.choose(allowed)
        assert token is not None  # the grammar always leaves a way on
        return token

    def _track(self, length: int, span: Span, closer: int) -> Writer[list[Event]]:
        """Rising onsets, each with falling pitches in the span, up to and with `closer`."""
        drums = self.task == v.DRUM_TASK
        pitches = v.DRUM_KEY if drums else v.PITCH
        events: list[Event] = []
        onset, opened = -1, False
        while True:
            allowed, cramped = no_tokens(), self.stream.room < _CRAMPED + 4 * len(self.players) and bool(events)
            if opened or (events and not cramped):
                allowed[pitches + span[0] : pitches + (span[1] + 1 if opened else events[-1][1])] = 0
            if not opened:
                allowed[v.ONSET + onset + 1 : v.ONSET + length] = np.inf if cramped else 0
                allowed[closer] = 0 if events else np.inf
            token = yield from self._choose(allowed)
            if token == closer:
                return events
            if opened := token < v.PITCH:
                onset = token - v.ONSET
            elif drums:
                events.append((onset, token - pitches, (yield from self._one_of(v.VELOCITY, _LEVELS))))
            else:
                events.append((onset, token - pitches, 1 + (yield from self._one_of(v.DURATION + 1, LONGEST_NOTE))))
