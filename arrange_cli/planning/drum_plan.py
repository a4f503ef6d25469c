"""Planning the drums: where the groove plays and how busily, where it fills, and where it stops."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.analysis.form import Section
from arrange_cli.analysis.piano_roll import roll
from arrange_cli.generation.scene import attack_counts, beat_grid, bridged, by_ticks
from arrange_cli.music.metre import QUARTER, Metre
from arrange_cli.music.passage import Event, Layer
from arrange_cli.planning.options import Options
from arrange_cli.remiz.content import thin

LOW = 53  # notes under this are what the kick follows


class DrumBar(NamedTuple):
    metre: Metre
    content: list[Event]
    open: np.ndarray  # the ticks at which a hit may fall; none in a silent bar
    bass: np.ndarray  # the ticks at which the song has a low attack
    dens: int
    gap: int  # the fewest ticks between two strokes
    fill: int | None  # the tick from which a fill leads into the next section
    crash: bool
    last_hit: int | None  # the tick at which the song's last chord falls


@dataclass
class DrumPlan:
    analysis: Analysis
    bars: list[DrumBar]
    intensity: float


def _low_attacks(analysis: Analysis) -> np.ndarray:
    """Where the bass strikes. In bars with nothing low, the lowest notes stand in."""
    bars = []
    for b in range(len(analysis.passage.metres)):
        events = [event for layer in analysis.rest for event in layer.bars[b]]
        floor = min((event[1] for event in events), default=0)
        bars.append([event for event in events if event[1] < max(min(LOW, floor + 13), floor + 3)])
    return attack_counts(analysis.passage, [Layer(0, bars)]) > 0


def _open_ticks(analysis: Analysis) -> np.ndarray:
    """The grid, less the song's stops: two beats of silence, or more than a bar with the tune alone."""
    passage, everyone = analysis.passage, analysis.everyone
    band, anyone = (by_ticks(passage, roll(passage, layers, 6).any(1)) for layers in (analysis.rest, everyone))
    grid = beat_grid(passage, attack_counts(passage, everyone))
    return np.asarray(grid & bridged(anyone, 2 * QUARTER - 1) & bridged(band, 5 * QUARTER))


def _bars_played(analysis: Analysis, open_ticks: np.ndarray, intensity: float) -> list[bool]:
    """A drummer sits out a pickup, and a thin opening up to the fill that leads out of it."""
    metres, opening = analysis.passage.metres, analysis.sections[0]
    wait = int(len(metres) > 1 and 2 * metres[0].length <= metres[1].length)
    if opening.level == 0 and 4 * opening.stop <= len(metres) and intensity < 0.8:
        wait = max(wait, opening.stop - 1)
    return [b >= wait and bool(open_ticks[a:z].any()) for b, (a, z) in enumerate(pairwise(analysis.passage.edges))]


def _density(analysis: Analysis, section: Section, options: Options) -> int:
    """Busier in full sections and at slow tempos."""
    slowness = np.interp(QUARTER * analysis.tick_seconds[section.first], (0.33, 0.5, 0.9), (-0.5, 0, 0.6))
    asked = 3.2 * (options.intensity - 0.5) + 0.6 * options.skill.pace
    return int(np.clip(round(2.35 + 0.42 * section.level + slowness + asked), 1, 5))


def _fill_beats(b: int, metre: Metre, section: Section, following: Section | None, intensity: float) -> int:
    """A fill leads into the next section, and is longer into a fuller one. A keen drummer fills every eight bars."""
    leads_on = following is not None and b == section.stop - 1 > section.first
    rises, keen = following is not None and following.level > section.level, intensity > 0.65
    if keen and (b - section.first) % 8 == 7 and b < section.stop - 4:
        return 1
    if not leads_on or intensity <= 0.2:
        return int(leads_on and rises)
    return 2 if (rises or keen) and metre.length >= 4 * metre.beat else 1


def plan_drums(analysis: Analysis, options: Options) -> DrumPlan:
    passage, sections, intensity = analysis.passage, analysis.sections, options.intensity
    low, open_ticks, end = _low_attacks(analysis), _open_ticks(analysis), analysis.last_chord
    open_ticks[end], open_ticks[end + 1 :] = True, False
    playing = _bars_played(analysis, open_ticks, intensity)
    least_seconds = max(options.skill.quick_gap - 0.02, 0.3 - 0.5 * intensity)

    bars: list[DrumBar] = []
    for section, following in zip(sections, [*sections[1:], None]):
        for b in section.bars:
            metre, ticks = passage.metres[b], slice(*passage.edges[b : b + 2])
            is_open, enters = open_ticks[ticks] & playing[b], b > 0 and not playing[b - 1]
            beats = _fill_beats(b, metre, section, following, intensity)
            fill = None
            if beats and is_open[-metre.beat :].any() and playing[b + 1]:
                fill = max(0, metre.length - beats * metre.beat)
                is_open[: fill * enters] = False
            bars.append(
                DrumBar(
                    metre=metre,
                    content=thin([event for layer in analysis.everyone for event in layer.bars[b]], metre, 4),
                    open=is_open,
                    bass=low[ticks],
                    dens=_density(analysis, section, options),
                    gap=analysis.ticks(least_seconds, b),
                    fill=fill,
                    crash=enters or (b > 0 and (b == section.first or bars[-1].fill is not None)),
                    last_hit=end - ticks.start if ticks.start <= end < ticks.stop else None,
                )
            )
    return DrumPlan(analysis, bars, intensity)
