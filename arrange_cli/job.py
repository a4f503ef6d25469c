"""One song and one request: read, checked and planned, so that only running it needs the model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Unpack

from arrange_cli.analysis.analyze import Analysis
from arrange_cli.errors import ArrangeError, at
from arrange_cli.files.midi.earlier import read_earlier
from arrange_cli.files.read import parse_song
from arrange_cli.generation.setting import Progress
from arrange_cli.inputs import Input, load
from arrange_cli.model.engine import Engine
from arrange_cli.model.loading import load_engine
from arrange_cli.music.song import Song
from arrange_cli.music.transposing import transposed
from arrange_cli.pipeline import PaperArranger, PlannedArranger, analysis_for
from arrange_cli.planning.designs import Design, designs_of
from arrange_cli.planning.plan import Assignment, Plan
from arrange_cli.planning.planner import make_plan
from arrange_cli.planning.players import Player, find_players, in_score_order, players_named, seat_players
from arrange_cli.redoing.identity import check_identity
from arrange_cli.redoing.recasting import recast
from arrange_cli.redoing.redo import EarlierFile, Redo, choose_bars
from arrange_cli.request import Instruments, Settings, between_commas, check_request, checked
from arrange_cli.results import Arrangement
from arrange_cli.styles import cost_weights


@cache
def _shipped_engine() -> Engine:
    return load_engine()


class Job:
    """With `with_song`, all the song's tracks but its drums stay beside the new parts."""

    def __init__(
        self,
        song: Input | Song,
        instruments: Instruments | None = None,
        *,
        ensemble: str | None = None,
        with_song: bool = False,
        **settings: Unpack[Settings],
    ) -> None:
        self._request = request = check_request(instruments, ensemble, **settings)
        if isinstance(song, Song):
            self.source, self.inputs = song, request.inputs
        else:
            data, name, paths = load(song)
            self.inputs = (*paths, *request.inputs)
            self.source = parse_song(data, name, pickup=request.option("pickup"), metre=request.option("metre"))
        self._options = options = request.options(self.source, checked("with_song", with_song))
        moved = transposed(self.source, options.transpose, options.keep)
        self._earlier = earlier = self._read_earlier(moved) if "earlier" in request.given else None
        players = self._players(earlier)
        analysis = analysis_for(moved, players, options)
        self._arranger: PaperArranger | PlannedArranger
        self._plan: Plan | None = None
        if request.by_paper:
            self._arranger = PaperArranger(analysis, players, options)
            return
        writing = self._writing(players) if earlier else players
        self._plan, designs = self._planned(analysis, players, earlier, writing)
        redo = None
        if earlier:
            bars = choose_bars(between_commas(request.given["redo"]), analysis, designs)
            redo = Redo(earlier, analysis, players, writing, bars, same_level=request.plan is None)
        weights = cost_weights(request.given.get("costs"))
        self._arranger = PlannedArranger(analysis, players, self._plan, designs, weights, redo)

    @property
    def plan(self) -> Plan:
        """A copy, to edit and give to another job."""
        if self._plan is None:
            raise ArrangeError("the paper's method has no plan")
        return deepcopy(self._plan)

    @property
    def seed(self) -> int | None:
        """The one that its plan names."""
        return self._plan.seed if self._plan else None

    def run(
        self, seeds: Iterable[int], engine: Engine | None = None, progress: Progress | None = None
    ) -> list[Arrangement]:
        """An arrangement for each seed. `progress` is told the bars written and the bars in all."""
        if not isinstance(seeds, Iterable):
            raise ArrangeError(f"seeds takes a list of whole numbers, not {type(seeds).__name__}")
        numbers = [checked("seed", seed) for seed in seeds]
        if min(numbers, default=0) < 0:
            raise ArrangeError("a seed is a whole number, 0 or more")
        if engine is not None and not hasattr(engine, "new_cache"):
            raise ArrangeError(f"an engine comes from load_engine, and is no {type(engine).__name__}")
        if progress is not None and not callable(progress):
            raise ArrangeError(f"progress takes a function, not {type(progress).__name__}")
        sampling = self._request.sampling(self._options)
        pieces = self._arranger.write(engine or _shipped_engine(), numbers, sampling, progress)
        return [
            Arrangement(piece, self.source, seed, self.inputs, replace(self.plan, seed=seed) if self._plan else None)
            for piece, seed in zip(pieces, numbers)
        ]

    def changes_nothing(self, arrangement: Arrangement) -> bool:
        """Whether bars that were to be written again came out as they were."""
        before = self._earlier.tracks if self._earlier else []
        return [[n[:3] for n in track.notes] for track in before] == [
            [n[:3] for n in t.notes] for t in arrangement.song.tracks
        ]

    def _read_earlier(self, song: Song) -> EarlierFile:
        data, name, paths = load(self._request.given["earlier"], "an earlier arrangement")
        self.inputs += paths
        with at(name):
            kept = [song.tracks[k] for k in self._options.keep]
            return EarlierFile(read_earlier(data, song, kept), kept)

    def _players(self, earlier: EarlierFile | None) -> list[Player]:
        request, options = self._request, self._options
        if request.plan:
            with at(f"{request.plan_name}: players"):
                players = players_named(request.plan.players, options)
            if earlier and (missing := set(players) - set(earlier.players(options))):
                raise ArrangeError(f"the earlier file has no part for {missing.pop().name}, who is in the plan")
            planned = Counter(player.instrument for player in players)
            if request.instruments and not earlier and Counter(request.instruments) != planned:
                raise ArrangeError(f"{request.plan_name} is for {', '.join(request.plan.players)}, and not for these")
            return players
        if earlier:
            return earlier.players(options)
        as_typed = options.as_ordered or request.by_paper
        return seat_players(request.instruments if as_typed else in_score_order(request.instruments), options)

    def _writing(self, players: list[Player]) -> list[Player]:
        """Those whose bars are written again: the players of --only, or else the instruments named, or else all."""
        named: list[Player] = []
        for name in between_commas(self._request.given.get("only", ())) or self._request.names:
            with at("the earlier file"):
                named += find_players(players, name)
        return [player for player in players if player in named or not named]

    def _planned(
        self, analysis: Analysis, players: list[Player], earlier: EarlierFile | None, writing: list[Player]
    ) -> tuple[Plan, list[Design]]:
        request, lead = self._request, self._request.given.get("lead")
        plan = replace(request.plan, options=self._options) if request.plan else None
        if earlier:
            recorded = plan or _fitting(earlier.plan(self._options), analysis, players)
            jobs = [job for section in recorded.sections for job in section.players.values()] if recorded else []
            has_tune = not recorded or bool(earlier.keeping) or any(job.has_melody for job in jobs)
            check_identity(earlier.tracks, earlier.keeping, analysis, has_tune)
            usual = recorded or make_plan(analysis, players, self._options, lead)
            plan = plan or recast(usual, analysis, earlier.notes(players), writing if writing != players else ())
        plan = plan or make_plan(analysis, players, self._options, lead)
        with at(request.plan_name):
            designs = designs_of(plan, analysis, players)
        leading = {player for design in designs for player, job in design.assignments if job.has_melody}
        if lead and find_players(players, lead)[0] not in leading:
            raise ArrangeError(f"{lead} never has the melody in {'the earlier file' if earlier else request.plan_name}")
        return plan, designs


def _fitting(plan: Plan | None, analysis: Analysis, players: list[Player]) -> Plan | None:
    """A plan that an earlier file records, with every player's entry written out; None if it does not fit the song."""
    try:
        designs = designs_of(plan, analysis, players) if plan else []
    except ArrangeError:
        return None
    for section, design in zip(plan.sections if plan else [], designs):
        section.players = {player.label: dict(design.assignments).get(player, Assignment("rest")) for player in players}
    return plan and replace(plan, players=[player.label for player in players])
