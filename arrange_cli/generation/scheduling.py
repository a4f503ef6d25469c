"""Writing a plan's sections side by side, each design once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from typing import TypeVar

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.generation.costs import Weights
from arrange_cli.generation.drums.bars import DrumMaterial, drum_bars
from arrange_cli.generation.drums.segments import DrumWriter
from arrange_cli.generation.gathering import SectionNotes, gather
from arrange_cli.generation.lines import Lines
from arrange_cli.generation.material import Material
from arrange_cli.generation.prompting import SectionTask
from arrange_cli.generation.reharmonizing import reharmonized
from arrange_cli.generation.segments import SectionWriter
from arrange_cli.generation.setting import Earlier, Progress, Take
from arrange_cli.generation.stream import Sampling
from arrange_cli.model.decoding import run_writers
from arrange_cli.model.engine import Engine
from arrange_cli.planning.chart import ChordEdit
from arrange_cli.planning.designs import Design
from arrange_cli.planning.options import Options
from arrange_cli.planning.players import Player

_Writer = TypeVar("_Writer", SectionWriter, DrumWriter)
Written = list[dict[Player, SectionNotes]]  # by section


@dataclass
class _Writers:
    """Those of one take, by design."""

    take: Take
    band: dict[Design, SectionWriter] = field(default_factory=dict)
    kit: dict[Design, DrumWriter] = field(default_factory=dict)


class Generator:
    def __init__(
        self, analysis: Analysis, players: Sequence[Player], designs: list[Design], options: Options, earlier: Earlier
    ) -> None:
        self.analysis, self.designs, self.options, self.earlier = analysis, designs, options, earlier
        self.pitched = [player for player in players if not player.drums]
        self.kit = next((player for player in players if player.drums), None)
        self._material, self._lines = cache(self._make_material), cache(self._make_lines)
        self._task, self._drum_material = cache(self._make_task), cache(self._make_drum_material)

    def write(
        self, engine: Engine, seeds: Sequence[int], sampling: Sampling, weights: Weights, progress: Progress | None
    ) -> list[Written]:
        """The notes for each seed. They share the engine's batches, and each is what its seed gives alone."""
        done, total = count(1), 0

        def bar_done() -> None:
            if progress:
                progress(next(done), total)

        takes = [self._writers(Take(engine, seed, sampling, weights, bar_done)) for seed in seeds]
        waiting = [
            (design, each) for take in takes for group in (take.band, take.kit) for design, each in group.items()
        ]
        total = sum(b not in self.earlier.settled for design, _ in waiting for b in design.bars)
        # Sections that wait for none go first, the longest of them foremost, so that the threads end together.
        waiting.sort(key=lambda pair: (pair[1].model is not None, -len(pair[0].bars)))
        index: dict[object, int] = {writer: k for k, (_, writer) in enumerate(waiting)}
        after = {index[writer]: [index[writer.model]] for _, writer in waiting if writer.model}
        run_writers(engine, [writer.write() for _, writer in waiting], after)
        return [[self._notes(take, design) for design in self.designs] for take in takes]

    def _writers(self, take: Take) -> _Writers:
        writers = _Writers(take)
        for design in self.designs:
            self._add(writers.band, _for_band(design), lambda each, model: SectionWriter(self._task(each), take, model))
            if self.kit not in self.earlier.staying:
                self._add(writers.kit, self._for_kit(design), lambda each, model: self._drum_writer(each, take, model))
        return writers

    def _add(
        self, writers: dict[Design, _Writer], design: Design, make: Callable[[Design, _Writer | None], _Writer]
    ) -> _Writer | None:
        """Bars that are written again follow only a model that is wholly being written too."""
        if not (design.assignments or design.upbeat):
            return None
        if design not in writers:
            model = design.model
            followed = model and not any(b in self.earlier.settled for b in model.bars)
            writers[design] = make(design, self._add(writers, model, make) if model and followed else None)
        return writers[design]

    def _for_kit(self, design: Design) -> Design:
        """Sections of one kind and fullness share a groove, whether or not they repeat each other."""
        analysis = self.analysis
        heard = analysis.section_around(design.bars)
        alike = (
            each.bars
            for each in analysis.sections
            if each.level == heard.level and (each.label == heard.label or each.kind == heard.kind != "")
        )
        groove = design.repeats if design.repeats and not design.fuller_by else next(alike)
        return replace(
            design,
            assignments=tuple(each for each in design.assignments if each[0].drums),
            key=analysis.key_at(analysis.passage.edges[design.bars.start]),
            upbeat=None,
            repeats=None if groove == heard.bars else groove,
            fuller_by=0,
        )

    def _notes(self, writers: _Writers, design: Design) -> dict[Player, SectionNotes]:
        notes = {}
        if writer := writers.band.get(_for_band(design)):
            notes = {player: gather(writer.task, player, writer.notes(player)) for player in self.pitched}
        if self.kit and (drummer := writers.kit.get(self._for_kit(design))):
            notes[self.kit] = SectionNotes([drummer.notes(design.louder, self.options.intensity)], [], [])
        return notes

    def _make_material(self, edits: tuple[ChordEdit, ...]) -> Material:
        analysis = reharmonized(self.analysis, edits) if edits else self.analysis
        kept = [analysis.song.tracks[k] for k in self.options.keep]
        return Material(analysis, kept, inner_lines=max(0, len(self.pitched) - 2))

    def _make_lines(self, edits: tuple[ChordEdit, ...]) -> Lines:
        return Lines(self._material(edits).analysis, self.options.skill, self.earlier.notes)

    def _make_task(self, design: Design) -> SectionTask:
        solo, edits = len(self.pitched) == 1 and self.pitched[0].keyboard, design.chord_edits
        return SectionTask(self._material(edits), self._lines(edits), design, self.options, self.earlier, solo)

    def _make_drum_material(self, edits: tuple[ChordEdit, ...]) -> DrumMaterial:
        return DrumMaterial(self._material(edits))

    def _drum_writer(self, design: Design, take: Take, model: DrumWriter | None) -> DrumWriter:
        material, (kit,) = self._drum_material(design.chord_edits), design.assignments
        bars = drum_bars(material, design, kit, self.options, self.earlier)
        return DrumWriter(material, design, bars, take, kit[1].seed, model)


def _for_band(design: Design) -> Design:
    return replace(design, assignments=tuple(each for each in design.assignments if not each[0].drums))
