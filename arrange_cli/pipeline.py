"""From a song to its arrangements: analysis, plan, notes, parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from arrange_cli.analysis.analyze import Analysis, analyze
from arrange_cli.analysis.keys import home_key
from arrange_cli.errors import ArrangeError
from arrange_cli.finishing.dynamics import pans
from arrange_cli.finishing.markings import key_signatures, rehearsal_marks
from arrange_cli.finishing.parts import Finisher
from arrange_cli.generation.costs import Weights
from arrange_cli.generation.paper import PaperWriter
from arrange_cli.generation.scheduling import Generator
from arrange_cli.generation.setting import Earlier, Progress, Take
from arrange_cli.generation.stream import Sampling
from arrange_cli.model.decoding import run_writers
from arrange_cli.model.engine import Engine
from arrange_cli.music.exact_bars import on_bar_lines
from arrange_cli.music.passage import is_pitched, line, merge
from arrange_cli.music.song import Part, Piece, Song, Track, without_overlaps
from arrange_cli.planning.chart import with_edits
from arrange_cli.planning.designs import Design
from arrange_cli.planning.options import Options
from arrange_cli.planning.plan import Plan
from arrange_cli.planning.players import Player
from arrange_cli.redoing.redo import Redo


def analysis_for(song: Song, players: Sequence[Player], options: Options) -> Analysis:
    """`song` is already in the key of the arrangement."""
    if options.melody is not None and not is_pitched(song.tracks[options.melody].program):
        raise ArrangeError(f"track {options.melody} is percussion, and cannot be the melody")
    if any(player.drums for player in players) and any(song.tracks[k].drums for k in options.keep):
        raise ArrangeError("either keep the song's drums or ask for new ones, not both")
    analysis = analyze(song, options.melody)
    pitched = [player for player in players if not player.drums]
    if len(pitched) == 1 and not (pitched[0].chordal or analysis.tune or options.keep):
        return replace(analysis, tune=line(merge(analysis.rest, 0), 0))  # one line has to play something
    return analysis


def _departs(plan: Plan, designs: Sequence[Design], analysis: Analysis) -> bool:
    """Whether the plan says anything that the song and the arrangement's notes would not tell --redo."""
    heard = [
        (section.name, section.bars, analysis.key_at(start))
        for section, start in zip(analysis.sections, analysis.section_starts)
    ]
    edited = any(design.chord_edits or design.ticks_moved or design.half_time for design in designs)
    has_tune = any(job.has_melody for design in designs for _, job in design.assignments)
    pitched = any(not player.drums for design in designs for player, _ in design.assignments)
    backing = bool(analysis.tune) and pitched and not (has_tune or plan.options.keep)
    return edited or backing or [(design.name, design.bars, design.key) for design in designs] != heard


class PlannedArranger:
    def __init__(
        self,
        analysis: Analysis,
        players: list[Player],
        plan: Plan,
        designs: list[Design],
        weights: Weights,
        redo: Redo | None,
    ) -> None:
        self.weights, self.redo, options = weights, redo, plan.options
        self.record = replace(plan, seed=None).to_toml().encode() if _departs(plan, designs, analysis) else b""
        self.kept = [analysis.song.tracks[k] for k in options.keep]
        chords = with_edits(analysis.chords, (edit for design in designs for edit in design.chord_edits))
        keys, marks = key_signatures(analysis, designs), rehearsal_marks(analysis, designs)
        self.frame = replace(analysis.song.as_piece(), keys=keys, marks=marks, chords=chords)
        self.generator = Generator(analysis, players, designs, options, redo.earlier if redo else Earlier())
        self.finisher = Finisher(analysis, players, designs, chords, options.skill)

    def write(self, engine: Engine, seeds: Sequence[int], sampling: Sampling, progress: Progress | None) -> list[Piece]:
        pieces = []
        for written in self.generator.write(engine, seeds, sampling, self.weights, progress):
            parts = self.finisher.parts(written)
            parts[0].plan_text = self.record
            pieces.append(replace(self.frame, tracks=self.redo.splice(parts) if self.redo else [*self.kept, *parts]))
        return pieces


class PaperArranger:
    def __init__(self, analysis: Analysis, players: list[Player], options: Options) -> None:
        self.analysis, self.players = analysis, players
        self.kept: list[Track] = [analysis.song.tracks[k] for k in options.keep]

    def write(self, engine: Engine, seeds: Sequence[int], sampling: Sampling, progress: Progress | None) -> list[Piece]:
        analysis, passage = self.analysis, self.analysis.passage
        groups = [[player for player in self.players if player.drums == drums] for drums in (False, True)]
        groups, done = [group for group in groups if group], count(1)

        def bar_done() -> None:
            if progress:
                progress(next(done), len(passage.metres) * len(groups) * len(seeds))

        key = home_key(analysis.keys, passage.edges[-1])
        takes = [Take(engine, seed, sampling, {}, bar_done) for seed in seeds]
        writers = [[PaperWriter(passage, key, group, take) for group in groups] for take in takes]
        run_writers(engine, [writer.write() for own in writers for writer in own])
        frame = replace(analysis.song.as_piece(), keys=analysis.keys, marks=[], chords=analysis.chords)
        return [replace(frame, tracks=[*self.kept, *self._parts(own)]) for own in writers]

    def _parts(self, writers: list[PaperWriter]) -> list[Part]:
        passage, parts = self.analysis.passage, []
        layers = {player: layer for writer in writers for player, layer in writer.layers.items()}
        for player, pan in zip(self.players, pans(len(self.players))):
            notes = passage.track_of(layers[player]).notes
            notes = without_overlaps(n._replace(duration=min(n.duration, passage.edges[-1] - n.onset)) for n in notes)
            part = Part(player.name, player.instrument.program, notes, player.instrument, pan=pan)
            parts.append(on_bar_lines(part, self.analysis.song.bars))
        return parts
