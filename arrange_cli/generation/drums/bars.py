"""What the drummer is asked for in each bar: where the groove plays and how busily, where it fills and stops."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arrange_cli.analysis.piano_roll import roll
from arrange_cli.generation.drums.kit import TIME_KEEPERS
from arrange_cli.generation.material import Material, attack_counts
from arrange_cli.generation.setting import Earlier
from arrange_cli.generation.sketch import excerpt
from arrange_cli.music.instruments import DRUMS
from arrange_cli.music.metre import EIGHTH, QUARTER, Metre
from arrange_cli.music.passage import Event, Layer
from arrange_cli.music.ticks import bridged
from arrange_cli.planning.designs import Design
from arrange_cli.planning.options import Options
from arrange_cli.planning.plan import Assignment
from arrange_cli.planning.players import Player
from arrange_cli.remiz.content import DRUM_NOTES_A_QUARTER, thin
from arrange_cli.styles import textures

_BASS_TOP, _BASS_COMPASS, _LOWEST_FEW = 53, 13, 3  # the notes that the kick follows
_STOP, _TUNE_ALONE = 2 * QUARTER, 5 * QUARTER  # the silence, and the unaccompanied tune, at which drums stop
# The density asked for: its base, and what is added for a level, for all of the intensity, for a step of difficulty.
_DENSITY, _A_LEVEL, _ALL_INTENSITY, _A_DIFFICULTY, _HALF_TIME = 2.35, 0.42, 3.2, 0.6, -0.7
_BY_TEMPO = (0.33, 0.5, 0.9), (-0.5, 0, 0.6)  # seconds a quarter, and what that adds
_SPARING, _KEEN = 0.2, 0.65  # intensities: up to which only a rise gets a fill, and past which every phrase does
_PHRASE, _LAST_BARS = 8, 4
_QUICKER_THAN_BASS, _LAZIEST, _EAGERNESS = 0.02, 0.3, 0.5  # seconds between strokes


@dataclass(eq=False)
class DrumBar:
    metre: Metre
    open: np.ndarray  # the ticks at which a hit may fall; none in a silent bar
    bass: np.ndarray  # the ticks at which the song has a low attack
    level: int
    half_time: bool
    time: Collection[int]  # the keys that may keep time
    dens: int
    gap: int  # the fewest ticks between two strokes
    fill: int | None  # the tick from which a fill leads on
    crash: bool
    last_hit: int | None  # the tick at which the song's last chord falls
    settled: list[Event] | None  # its hits, if it is not to be written again
    stale: Collection[tuple[int, int]]  # the onsets and keys of a try that was not liked

    @cached_property
    def ticks(self) -> np.ndarray:
        return np.arange(self.metre.length)

    @cached_property
    def on_beat(self) -> np.ndarray:
        return np.asarray(self.ticks % self.metre.beat == 0)

    @cached_property
    def filling(self) -> np.ndarray:
        return np.asarray(self.ticks >= (self.metre.length if self.fill is None else self.fill))

    @cached_property
    def backbeat(self) -> np.ndarray:
        """Where the snare answers the kick: two and four, two and three in a waltz, and three in half-time."""
        beats = self.ticks[self.on_beat]
        waltz = len(beats) == 3 and not self.metre.compound
        answers = beats[2::4] if self.half_time else beats[1:] if waltz else beats[1::2]
        return np.asarray(np.isin(self.ticks, answers) & ~self.filling)


class DrumMaterial:
    """The whole song as a drummer hears it."""

    def __init__(self, material: Material) -> None:
        self.analysis = analysis = material.analysis
        passage, everyone = analysis.passage, analysis.everyone
        band, anyone = (material.by_ticks(roll(passage, each, EIGHTH).any(1)) for each in (analysis.rest, everyone))
        self.open = material.grid & bridged(anyone, _STOP - 1) & bridged(band, _TUNE_ALONE)
        self.open[analysis.last_chord], self.open[analysis.last_chord + 1 :] = True, False
        if len(passage.metres) > 1 and 2 * passage.metres[0].length <= passage.metres[1].length:
            self.open[: passage.edges[1]] = False  # a drummer sits out a pickup
        self.low = attack_counts(passage, [Layer(0, [self._low(b) for b in range(len(passage.metres))])]) > 0
        self._contents: dict[int, list[Event]] = {}

    def _low(self, b: int) -> list[Event]:
        """In a bar with nothing low, the lowest notes stand in."""
        events = [event for layer in self.analysis.rest for event in layer.bars[b]]
        floor = min((event[1] for event in events), default=0)
        return [event for event in events if event[1] < max(min(_BASS_TOP, floor + _BASS_COMPASS), floor + _LOWEST_FEW)]

    def content(self, b: int) -> list[Event]:
        if b not in self._contents:
            events = [event for layer in self.analysis.everyone for event in layer.bars[b]]
            self._contents[b] = thin(events, self.analysis.passage.metres[b], DRUM_NOTES_A_QUARTER)
        return self._contents[b]

    def plays(self, b: int) -> bool:
        edges = self.analysis.passage.edges
        return 0 <= b < len(edges) - 1 and bool(self.open[edges[b] : edges[b + 1]].any())


def drum_bars(
    material: DrumMaterial, design: Design, kit: tuple[Player, Assignment], options: Options, earlier: Earlier
) -> list[DrumBar]:
    analysis, passage, (player, job) = material.analysis, material.analysis.passage, kit
    start, end = passage.edges[design.bars.start], passage.edges[design.bars.stop]
    hits = [note for note in excerpt(earlier.notes.get(player, []), start, end) if note.onset >= 0]
    before = analysis.tempos.cut(design.bars.start, design.bars.stop).passage.in_bars(DRUMS, hits).bars
    least_seconds = max(options.skill.quick_gap - _QUICKER_THAN_BASS, _LAZIEST - _EAGERNESS * options.intensity)
    waits = textures()[job.texture].rhythm == "fill"
    bars: list[DrumBar] = []
    for b, old in zip(design.bars, before):
        metre, ticks = passage.metres[b], slice(*passage.edges[b : b + 2])
        is_open, fill = material.open[ticks].copy(), None
        enters = waits or (b > 0 and not material.plays(b - 1))
        beats = _fill_beats(material, design, b, options.intensity, waits)
        if beats and is_open[-metre.beat :].any() and material.plays(b + 1):
            fill = max(0, metre.length - beats * metre.beat)
        if enters and (waits or fill is not None):
            is_open[:fill] = False
        bars.append(
            DrumBar(
                metre=metre,
                open=is_open,
                bass=material.low[ticks],
                level=design.level,
                half_time=design.half_time,
                time=textures()[job.texture].time or TIME_KEEPERS,
                dens=_density(analysis.tempos.quarter_seconds(design.bars.start), design, options),
                gap=analysis.tempos.ticks(least_seconds, ticks.start),
                fill=fill,
                crash=b > 0 and (enters or not bars or bars[-1].fill is not None),
                last_hit=analysis.last_chord - ticks.start if ticks.start <= analysis.last_chord < ticks.stop else None,
                settled=old if b in earlier.settled else None,
                stale={event[:2] for event in old},
            )
        )
    return bars


def _density(quarter_seconds: float, design: Design, options: Options) -> int:
    """Busier in full sections and at slow tempos."""
    asked = _ALL_INTENSITY * (options.intensity - 0.5) + _A_DIFFICULTY * options.skill.pace
    felt = np.interp(quarter_seconds, *_BY_TEMPO) + (_HALF_TIME if design.half_time else 0)
    return int(np.clip(round(_DENSITY + _A_LEVEL * design.level + felt + asked), 1, 5))


def _fill_beats(material: DrumMaterial, design: Design, b: int, intensity: float, waits: bool) -> int:
    """A fill leads into the next section, and is longer into a fuller one. A keen drummer fills every eight bars."""
    analysis, bars, metre = material.analysis, design.bars, material.analysis.passage.metres[b]
    keen = intensity > _KEEN
    if keen and not waits and (b - bars.start) % _PHRASE == _PHRASE - 1 and b < bars.stop - _LAST_BARS:
        return 1
    if b != bars[-1] or bars.stop == len(analysis.passage.metres) or not (waits or len(bars) > 1):
        return 0
    rises = waits or analysis.sections[analysis.section_at(bars.stop)].level > design.level
    if intensity <= _SPARING:
        return int(rises)
    return 2 if (rises or keen) and metre.length >= 4 * metre.beat else 1
