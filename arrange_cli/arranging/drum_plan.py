"""Planning the drums: where the groove plays and how busily, where it fills, and where it stops."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arrange_cli.arranging.analysis import Analysis
from arrange_cli.arranging.content import thin
from arrange_cli.arranging.scene import attack_counts, beat_grid, bridged, by_ticks
from arrange_cli.music.harmony import roll
from arrange_cli.music.parts import Event, Metre, Part
from arrange_cli.music.song import QUARTER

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
        events = [event for part in analysis.rest for event in part.bars[b]]
        floor = min((event[1] for event in events), default=0)
        bars.append([event for event in events if event[1] < max(min(LOW, floor + 13), floor + 3)])
    return attack_counts(analysis.passage, [Part(0, bars)]) > 0


def _open_ticks(analysis: Analysis) -> np.ndarray:
    """The grid, less the song's stops: two beats of silence, or more than a bar with the tune alone."""
    passage, everyone = analysis.passage, [*analysis.rest, *filter(None, [analysis.tune])]
    band, anyone = (by_ticks(passage, roll(passage, parts, 6).any(1)) for parts in (analysis.rest, everyone))
    grid = beat_grid(passage, attack_counts(passage, everyone))
    return np.asarray(grid & bridged(anyone, 2 * QUARTER - 1) & bridged(band, 5 * QUARTER))


def plan_drums(analysis: Analysis, intensity: float, difficulty_gap: float) -> DrumPlan:
    passage, sections = analysis.passage, analysis.sections
    low, open_ticks, end = _low_attacks(analysis), _open_ticks(analysis), analysis.last_chord
    open_ticks[end + 1 :] = False
    open_ticks[end] = True
    everyone = [*analysis.rest, *filter(None, [analysis.tune])]
    playing = [bool(open_ticks[start:stop].any()) for start, stop in zip(passage.edges, passage.edges[1:])]
    if len(playing) > 1 and 2 * passage.metres[0].length <= passage.metres[1].length:
        playing[0] = False  # a pickup
    # A drummer sits out a thin opening, and comes in with a fill.
    if sections[0].level == 0 and 4 * sections[0].stop <= len(playing) and intensity < 0.8:
        playing[: sections[0].stop - 1] = [False] * (sections[0].stop - 1)

    bars: list[DrumBar] = []
    for section, following in zip(sections, [*sections[1:], None]):
        quarter = QUARTER * analysis.tick_seconds[section.first]
        busy = (
            2.35 + 0.42 * section.level + 3.2 * (intensity - 0.5) + np.interp(quarter, (0.33, 0.5, 0.9), (-0.5, 0, 0.6))
        )
        for b in section.bars:
            metre, ticks = passage.metres[b], slice(*passage.edges[b : b + 2])
            leads_on = following and b == section.stop - 1 and len(section.bars) > 1 and playing[b + 1]
            turns = intensity > 0.65 and (b - section.first) % 8 == 7 and b < section.stop - 4
            rises = bool(following and following.level > section.level)
            wanted = (leads_on and (intensity > 0.2 or rises)) or turns
            beats = 2 if (rises or intensity > 0.65) and metre.length >= 4 * metre.beat and intensity > 0.2 else 1
            fill = (
                max(0, metre.length - beats * metre.beat) if wanted and open_ticks[ticks][-metre.beat :].any() else None
            )
            is_open = open_ticks[ticks] & playing[b]
            if fill is not None and b > 0 and not playing[b - 1]:
                is_open[:fill] = False
            bars.append(
                DrumBar(
                    metre,
                    thin([event for part in everyone for event in part.bars[b]], metre, 4),
                    is_open,
                    low[ticks],
                    int(np.clip(round(busy), 1, 5)),
                    analysis.ticks(max(difficulty_gap, 0.3 - 0.5 * intensity), b),
                    fill,
                    b > 0 and (b == section.first or bars[-1].fill is not None or not playing[b - 1]),
                    end - ticks.start if ticks.start <= end < ticks.stop else None,
                )
            )
    return DrumPlan(analysis, bars, intensity)
