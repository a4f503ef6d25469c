"""The segment loop: the model writes a section bar by bar, each bar conditioned on those before it."""

from __future__ import annotations

import logging
import zlib
from collections.abc import Hashable
from functools import partial

import numpy as np

from arrange_cli.generation.costs import pitch as pitch_costs
from arrange_cli.generation.costs import rhythm as rhythm_costs
from arrange_cli.generation.drafts import best_offset
from arrange_cli.generation.masks import Masks
from arrange_cli.generation.prompting import SectionTask
from arrange_cli.generation.setting import Take
from arrange_cli.generation.stream import Draft, Stream, no_tokens
from arrange_cli.generation.turn import Sounding, Turn
from arrange_cli.model.decoding import Writer
from arrange_cli.music.keys import pitch_name
from arrange_cli.music.passage import LONGEST_NOTE, Event, GridNote, Layer
from arrange_cli.planning.players import Player
from arrange_cli.remiz import vocabulary as v
from arrange_cli.remiz.encoder import encode_bar, encode_events

log = logging.getLogger("arrange_cli.choices")

_CRAMPED = 128  # tokens of room under which each player strikes only once more
# The model would overrule about one bass note in 500, so it is asked only from this creativity on.
_INVENTIVE = 0.5

BarNotes = dict[Player, list[Event]]


class SectionWriter:
    """`model` is the writer of the bars that this section repeats, which runs first."""

    def __init__(self, task: SectionTask, take: Take, model: SectionWriter | None) -> None:
        self.task, self.take, self.model = task, take, model
        self.bars: list[BarNotes] = []
        self.drafts: dict[int, Draft] = {}

    def notes(self, player: Player) -> list[GridNote]:
        """Timed from the section's start."""
        return self.task.sketch.passage.notes_of(Layer(0, [bar.get(player, []) for bar in self.bars]))

    def write(self) -> Writer[None]:
        task, take = self.task, self.take
        # Each player has dice of its own, so that another's seed is not felt unless its notes are.
        dice = {
            player: np.random.default_rng(
                [take.seed, task.design.bars.start, zlib.crc32(player.name.encode()), job.seed]
            )
            for player, job in task.design.assignments
        }
        stream = Stream(take.engine, np.random.default_rng(take.seed), take.sampling)
        repeated = self._repeated_drafts()
        alike: dict[Hashable, Draft] = {}
        for k, bar in enumerate(task.bars):
            if task.settled[k]:
                self.bars.append({player: bars[k] for player, bars in task.earlier.items()})
                if bar.briefs and not all(task.settled[k : k + 2]):
                    stream.begin(bar.prompt)
                    played = ((task.program(each.player), task.moved(self.bars[k][each.player])) for each in bar.briefs)
                    stream.put(*encode_bar(played))
                continue
            self.bars.append({})
            if bar.briefs:
                # A bar that has been met before starts from what was written then, and so can do without its history.
                look = _look(task, k)
                draft = repeated.get(k) or alike.get(look)
                stream.begin(bar.prompt, reread=not draft)
                self.drafts[k] = alike[look] = stream.follow(draft)
                yield from self._write_bar(stream, k, dice)
            take.bar_done()

    def _repeated_drafts(self) -> dict[int, Draft]:
        if not self.model:
            return {}
        offset = best_offset(*([bar.content for bar in writer.task.bars] for writer in (self, self.model)))
        drafts = {k - offset: draft for k, draft in self.model.drafts.items()}
        looks = {k: _look(self.model.task, k) for k in self.model.drafts}
        same = {look: self.model.drafts[k] for k, look in looks.items()}
        for k in range(len(self.task.bars)):
            if (look := _look(self.task, k)) != looks.get(k + offset) and look in same:
                drafts[k] = same[look]
        return drafts

    def _write_bar(self, stream: Stream, k: int, dice: dict[Player, np.random.Generator]) -> Writer[None]:
        task, bar, metres = self.task, self.task.bars[k], self.task.sketch.passage.metres
        sketch = task.sketch.from_bar(k)
        sounding = Sounding(sketch, metres[k], bar.fixed)
        openers = [v.PROGRAM + task.program(brief.player) for brief in bar.briefs]
        stream.put(openers[0])
        for brief, closer in zip(bar.briefs, [*openers[1:], v.BAR_END]):
            player = brief.player
            before = [(o - metres[k - 1].length, p, d) for o, p, d in self.bars[k - 1].get(player, [])] if k else []
            stale = {event[:2] for event in task.earlier[player][k]} if task.earlier else set()
            if brief.kind == "bass" and task.options.creativity <= _INVENTIVE:
                self.bars[k][player] = self._planned_bass(k)
                stream.put(*encode_events(task.moved(self.bars[k][player])), closer)
                continue
            turn = Turn(sketch, k, brief, sounding, before, stale, task.options)
            stream.rng = dice[player]
            yield from _TrackWriter(stream, turn, self.take, task.shift, closer).write()
            self.bars[k][player] = turn.events[len(before) :]
            sounding.add(turn.events[max(0, len(before) - 1) :], line=not player.chordal)

    def _planned_bass(self, k: int) -> list[Event]:
        start, end = self.task.sketch.passage.edges[k : k + 2]
        return [(o - start, p, d) for o, p, d, _ in self.task.sketch.bass_notes.values() if start <= o < end]


def _look(task: SectionTask, k: int) -> Hashable:
    return tuple(event[:2] for event in task.bars[k].content), task.sketch.passage.metres[k]


class _TrackWriter:
    """One player's tokens in one bar, from after its program through `closer`, the token that follows them."""

    def __init__(self, stream: Stream, turn: Turn, take: Take, shift: int, closer: int) -> None:
        self.stream, self.turn, self.shift, self.closer = stream, turn, shift, closer
        self.masks = Masks(turn)
        self.pitch, self.chord_end, striking, passing, self.waiting, self.length = (
            choice.weighed(turn, take.weights)
            for choice in (
                *(pitch_costs.PITCH, pitch_costs.CHORD_END),
                *(rhythm_costs.STRIKING, rhythm_costs.PASSING, rhythm_costs.WAITING, rhythm_costs.LENGTH),
            )
        )
        self.striking = np.append(striking.total(turn.length) * turn.unplanned, 0)
        self.passed = np.append(0, (passing.total(turn.length) * self.masks.strikes).cumsum())

    def write(self) -> Writer[None]:
        stream, turn, player = self.stream, self.turn, self.turn.brief.player
        opened: int | None = None  # an onset that has no pitch yet
        while True:
            struck = turn.last_onset >= 0
            onset = turn.last_onset if opened is None else opened
            costs = self._costs(onset, opened is not None)
            situation = (player.name, max(onset, -1), turn.events[-1][1] if struck and opened is None else 0)
            token = yield from stream.choose(costs, situation, partial(self._playable, onset))
            if token is None and opened is not None:
                stream.take_back()
                self.masks.give_up(opened)
                opened = None
            elif token is None:
                if not struck:  # the model is shown no empty track
                    stream.take_back()
                stream.put(self.closer)
                return
            elif token == self.closer:
                return
            elif token < v.PITCH:
                opened = token - v.ONSET
            else:
                yield from self._strike(onset, token - v.PITCH - self.shift)
                opened = None

    def _costs(self, onset: int, opened: bool) -> np.ndarray:
        """By token. After an onset comes a pitch, and after a note another pitch, another onset or the closer."""
        turn, masks, costs = self.turn, self.masks, no_tokens()
        size = len(turn.chord(onset)) if onset >= 0 else 0
        cramped = self.stream.room < _CRAMPED and size > 0
        if opened or (0 < size < turn.brief.chord and not cramped):
            low, high = turn.brief.player.span
            allowed = masks.pitches(onset)
            by_pitch = self._pitch_costs(onset) if allowed.sum() > 1 or not opened else 0
            first = v.PITCH + self.shift
            costs[first + low : first + high + 1] = np.where(allowed, by_pitch, np.inf)[low : high + 1]
        if cramped:
            costs[self.closer] = 0
        elif not opened and (not size or masks.may_close(onset)):
            timing = self.striking + self.passed - self.passed[max(0, onset + 1)] + self.waiting.total(turn.length + 1)
            timing = np.where(masks.onsets(), timing + (self._ending(onset) if size else 0), np.inf)
            costs[v.ONSET : v.ONSET + turn.length], costs[self.closer] = timing[:-1], timing[-1]
        return costs

    def _pitch_costs(self, onset: int) -> np.ndarray:
        """A planned bass note pays only for the chord that it ends."""
        costs = self.pitch.total(128, onset)
        if due := self.turn.planned.get(onset):
            costs[due.pitch] = self.chord_end.total(1, onset)[0]
        return costs

    def _ending(self, onset: int) -> float:
        return 0 if onset in self.turn.planned else float(self.chord_end.total(1, onset)[0])

    def _playable(self, onset: int, token: int) -> bool:
        return not v.PITCH <= token < v.DURATION or self.masks.can_add(onset, token - v.PITCH - self.shift)

    def _strike(self, onset: int, pitch: int) -> Writer[None]:
        turn, masks = self.turn, self.masks
        if log.isEnabledFor(logging.DEBUG):
            paid = self.pitch.explained(pitch, onset)
            log.debug("%s, tick %d: %s pays %s", turn.brief.player.name, turn.start + onset, pitch_name(pitch), paid)
        if length := masks.only_length(onset, pitch):
            self.stream.put(v.DURATION + min(length, LONGEST_NOTE))
        else:
            costs = no_tokens()
            by_length = self.length.total(LONGEST_NOTE, masks, onset, pitch)
            costs[v.DURATION + 1 : v.DURATION + 1 + LONGEST_NOTE] = np.where(masks.lengths(onset), by_length, np.inf)
            token = yield from self.stream.choose(costs, (turn.brief.player.name, onset, pitch, v.DURATION))
            assert token is not None  # a note can always end at the bar line
            length = token - v.DURATION
        turn.strike((onset, pitch, length))
