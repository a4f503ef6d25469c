"""One run of an arranging command: its songs, one after another, on one model."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import typer

from arrange_cli.api import Arrangement, Job, new_seed
from arrange_cli.cli.messages import complain, plain, say, warn_of
from arrange_cli.cli.summary import summarize
from arrange_cli.errors import ArrangeError
from arrange_cli.files.output_names import refuse_inputs
from arrange_cli.files.write import PLAN, check_output
from arrange_cli.generation.setting import Progress
from arrange_cli.model.engine import Engine
from arrange_cli.model.loading import load_engine
from arrange_cli.request import check_request


@dataclass
class Batch:
    songs: list[Path]
    outputs: list[Path]
    request: dict[str, Any]  # the arguments of `Job`
    seed: int | None
    variations: int
    parts: bool
    chords: bool
    soundfont: Path | None
    weights: str | None
    device: str

    def run(self) -> None:
        self._check()
        failed, seed = False, new_seed() if self.seed is None else self.seed
        needs_model = not (self.outputs and all(map(_is_plan, self.outputs)))
        # The shipped model is loaded while the first song is read. Others wait until there is a song to arrange.
        shipped = needs_model and self.weights is None and self.device == "cpu"
        early = ThreadPoolExecutor(1).submit(load_engine, None, "cpu") if shipped else None
        load = cache(early.result if early else partial(load_engine, self.weights, self.device))
        for song in self.songs:
            try:
                job, paths = Job(song, **self.request), self._paths(song)
            except ArrangeError as error:
                failed = self._report(song, error)
                continue
            engine = load() if needs_model else None  # weights that cannot be loaded would fail for every song
            warn_of(song, job.source)
            first = job.seed if self.seed is None and job.seed is not None else seed
            try:
                self._arrange(song, job, engine, range(first, first + self.variations), paths)
            except ArrangeError as error:
                failed = self._report(song, error)
        if failed:
            raise typer.Exit(1)

    def _arrange(self, song: Path, job: Job, engine: Engine | None, seeds: range, paths: list[list[Path]]) -> None:
        if engine:
            with _progress_bar(song.name) as progress:
                arrangements = job.run(seeds, engine, progress)
        else:
            arrangements = [
                Arrangement(job.source, job.source, seed, job.inputs, replace(job.plan, seed=seed)) for seed in seeds
            ]
        for arrangement, own in zip(arrangements, paths):
            self._save(arrangement, own)
        first = arrangements[0]
        summarize(song, len(job.source.bars), first.plan, first.song if engine else None)
        if engine and job.changes_nothing(first):
            complain("nothing has changed: in those bars, those players rest or have the song's own notes", "warning")

    def _report(self, song: Path, error: ArrangeError) -> bool:
        complain(str(error) if str(song) in str(error) or len(self.songs) == 1 else f"{song}: {error}")
        return True

    def _check(self) -> None:
        """What is wrong for every song is said once."""
        check_request(**{name: value for name, value in self.request.items() if name != "with_song"})
        files = [path for path in self.outputs if not os.path.isdir(path)]
        if len(self.songs) > 1 and any("{song}" not in path.name for path in files):
            raise ArrangeError("with several songs, -o is a folder or a name with {song} in it, such as {song}.pdf")
        if len(self.songs) > 1 and (self.request["earlier"] or self.request["plan"]):
            raise ArrangeError(f"{'--redo' if self.request['earlier'] else '--plan'} takes one song")
        if self.request["method"] == "paper" and any(map(_is_plan, files)):
            raise ArrangeError("--method paper has no plan to write")
        if self.parts and not any(path.suffix.lower() == ".pdf" for path in files):
            raise ArrangeError("--parts needs a PDF output, such as -o score.pdf")
        for path in files:
            check_output(path, parts=self.parts, soundfont=self.soundfont)

    def _paths(self, song: Path) -> list[list[Path]]:
        """For each variation, its outputs. Only a name typed in full replaces a file that is there."""
        players = "-".join(filter(None, [self.request.get("ensemble"), self.request.get("instruments")])) or "arranged"
        label = re.sub(r"[\W_]+", "-", players.lower())[:48].strip("-")
        inputs = [*self.songs, *filter(None, [self.request["earlier"], self.request["plan"], self.soundfont])]
        found: list[list[Path]] = [[] for _ in range(self.variations)]
        for output in dict.fromkeys(self.outputs or [Path()]):
            path = output / f"{song.stem}-{label}.mid" if os.path.isdir(output) else output
            path = path.with_name(path.name.replace("{song}", song.stem)) if path == output else path
            for number, own in enumerate(found, 1):
                name = path.with_stem(f"{path.stem}-v{number}") if self.variations > 1 else path
                own.append(name)
                if name == output:
                    refuse_inputs(name, inputs)
                check_output(name, parts=self.parts, soundfont=self.soundfont, new=name != output)
        return found

    def _save(self, arrangement: Arrangement, paths: list[Path]) -> None:
        for path in paths:
            typed = path in self.outputs and self.variations == 1 and "{song}" not in path.name
            files = arrangement.save(
                path, parts=self.parts, chords=self.chords, soundfont=self.soundfont, replace=typed
            )
            for file in files:
                say(f"wrote {file}" + (f" (seed {arrangement.seed})" if (path, file) == (paths[0], files[0]) else ""))


def _is_plan(path: Path) -> bool:
    return path.suffix.lower() == PLAN


@contextmanager
def _progress_bar(name: str) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(plain(name, sys.stderr.encoding), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
