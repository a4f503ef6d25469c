"""The Python API: the three jobs, from a file to an arrangement that can be saved."""

from __future__ import annotations

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

from arrange_cli.errors import ArrangeError
from arrange_cli.files.output_names import refuse_inputs
from arrange_cli.files.read import read_parts, read_song
from arrange_cli.files.write import write_song
from arrange_cli.finishing.redoing import Redo, choose_bars
from arrange_cli.model.engine import Engine
from arrange_cli.model.loading import load_engine
from arrange_cli.music.instruments import Instrument, find_ensemble, find_instruments
from arrange_cli.music.song import Piece, Song
from arrange_cli.pipeline import Arranger, Progress
from arrange_cli.planning.options import Difficulty, Options

__all__ = ["Arrangement", "Job", "Settings", "drums", "load_engine", "orchestrate", "piano"]

File = str | PathLike[str]
Instruments = str | Iterable[str | int]


class Settings(TypedDict, total=False):
    """The command line's options under the same names; `earlier` is `--from`."""

    melody: int | str | None
    lead: str | None
    as_ordered: bool
    difficulty: Difficulty
    creativity: float
    intensity: float
    transpose: int
    keep: Sequence[int | str]
    pickup: float | None
    metre: str | None
    redo: str | Iterable[int] | None
    earlier: File | None


@dataclass(frozen=True)
class Arrangement:
    song: Piece  # the new parts, on the source's bars
    source: Song
    seed: int
    inputs: tuple[Path, ...]

    def save(
        self,
        path: File,
        *,
        parts: bool = False,
        chords: bool = False,
        soundfont: File | None = None,
        replace: bool = True,
    ) -> list[Path]:
        """Write the format that the extension names, never over an input. Returns the files written."""
        if replace:
            refuse_inputs(Path(path), self.inputs)
        font = None if soundfont is None else Path(soundfont)
        return write_song(
            self.song, self.source, Path(path), parts=parts, chords=chords, soundfont=font, new=not replace
        )


def check_request(
    instruments: Instruments | None, ensemble: str | None = None, **settings: Any
) -> tuple[list[Instrument], Options]:
    """What can be checked without the song. The ensemble's players come first, and then the instruments named."""
    if (settings.get("redo") is None) != (settings.get("earlier") is None):
        raise ArrangeError("--redo and --from go together: the bars to write again, and the earlier output")
    players = [] if ensemble is None else find_ensemble(ensemble)
    if instruments is not None:
        named = instruments.split(",") if isinstance(instruments, str) else instruments
        players = find_instruments([*(player.name for player in players), *named])
    if not players and settings.get("earlier") is None:
        raise ArrangeError("say who plays: --instruments violin,cello,flute or --ensemble string-quartet")
    others = ("redo", "earlier", "pickup", "metre", "with_song")
    return players, Options(**{name: value for name, value in settings.items() if name not in others})


class Job:
    """A song that has been read, and a request that has been checked and planned. Only `run` needs the model.

    With `with_song`, all the song's tracks but its drums stay beside the new parts.
    """

    def __init__(
        self,
        song: File,
        instruments: Instruments | None = None,
        *,
        ensemble: str | None = None,
        with_song: bool = False,
        **settings: Unpack[Settings],
    ) -> None:
        players, options = check_request(instruments, ensemble, **settings)
        earlier, bars = settings.get("earlier"), settings.get("redo") or ""
        self.inputs = tuple(Path(path).absolute() for path in (song, earlier) if path is not None)
        self.source = source = read_song(Path(song), pickup=settings.get("pickup"), metre=settings.get("metre"))
        keep = [k for k, track in enumerate(source.tracks) if not track.drums] if with_song else options.keep
        options = replace(options, keep=source.find_tracks(keep))
        redo = None
        if earlier is not None:
            redo = Redo(read_parts(Path(earlier), source), choose_bars(source, bars), len(options.keep))
            players = players or redo.instruments()
        self._arranger = Arranger(source, players, options, redo)

    def run(
        self, seeds: Sequence[int], engine: Engine | None = None, progress: Progress | None = None
    ) -> list[Arrangement]:
        """An arrangement for each seed. `progress` is told the bars written and the bars in all."""
        if min(seeds, default=0) < 0:
            raise ArrangeError("a seed is a whole number, 0 or more")
        songs = self._arranger.write(engine or _shipped_engine(), seeds, progress)
        return [Arrangement(song, self.source, seed, self.inputs) for song, seed in zip(songs, seeds)]


@cache
def _shipped_engine() -> Engine:
    return load_engine()


def new_seed() -> int:
    return secrets.randbelow(1_000_000)


def _run(job: Job, seed: int | None, weights: File | None, device: str) -> Arrangement:
    own = weights if weights is None or isinstance(weights, str) else Path(weights)
    engine = None if own is None and device == "cpu" else load_engine(own, device)
    return job.run([new_seed() if seed is None else seed], engine)[0]


def orchestrate(
    song: File,
    instruments: Instruments | None = None,
    *,
    ensemble: str | None = None,
    seed: int | None = None,
    weights: File | None = None,
    device: str = "cpu",
    **settings: Unpack[Settings],
) -> Arrangement:
    """Arrange a song for the instruments named, or for a preset ensemble."""
    return _run(Job(song, instruments, ensemble=ensemble, **settings), seed, weights, device)


def piano(
    song: File,
    *,
    seed: int | None = None,
    weights: File | None = None,
    device: str = "cpu",
    **settings: Unpack[Settings],
) -> Arrangement:
    """Arrange a song for solo piano."""
    return _run(Job(song, "piano", **settings), seed, weights, device)


def drums(
    song: File,
    *,
    solo: bool = False,
    seed: int | None = None,
    weights: File | None = None,
    device: str = "cpu",
    **settings: Unpack[Settings],
) -> Arrangement:
    """The song with a new drum part in place of any old one, or with `solo` that part alone."""
    return _run(Job(song, "drums", with_song=not solo, **settings), seed, weights, device)
