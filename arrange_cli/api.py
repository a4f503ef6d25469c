"""The Python API. docs/python.md describes it."""

from __future__ import annotations

import secrets
from typing import Unpack

from arrange_cli.analysis.keys import song_key
from arrange_cli.errors import ArrangeError, at
from arrange_cli.files.read import parse_song
from arrange_cli.hearing import Hearing, hear
from arrange_cli.inputs import File, Input, load, load_plan
from arrange_cli.job import Job
from arrange_cli.model.loading import load_engine
from arrange_cli.music.keys import normalizing_shift
from arrange_cli.music.song import Song
from arrange_cli.planning.options import Options
from arrange_cli.planning.plan import Assignment, Plan, SectionPlan
from arrange_cli.planning.plan_file import parse_plan
from arrange_cli.remiz import text
from arrange_cli.request import Instruments, Settings, checked
from arrange_cli.results import Arrangement

__all__ = [
    "Arrangement", "Assignment", "Hearing", "Job", "Options", "Plan", "SectionPlan", "Settings", "analyze",
    "detokenize", "drums", "load_engine", "orchestrate", "piano", "read_plan", "tokenize",
]  # fmt: skip
_SEEDS = 1_000_000


def new_seed() -> int:
    return secrets.randbelow(_SEEDS)


def _run(job: Job, seed: int | None, weights: File | None, device: str) -> Arrangement:
    engine = None if weights is None and device == "cpu" else load_engine(weights, device)
    seed = job.seed if seed is None else seed
    return job.run([new_seed() if seed is None else seed], engine)[0]


def _for_one(function: str, settings: Settings) -> Settings:
    if unknown := settings.keys() & {"instruments", "ensemble", "with_song"}:
        raise ArrangeError(f"{function} takes no {unknown.pop()}")
    return settings


def orchestrate(
    song: Input,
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
    song: Input,
    *,
    seed: int | None = None,
    weights: File | None = None,
    device: str = "cpu",
    **settings: Unpack[Settings],
) -> Arrangement:
    """Arrange a song for solo piano."""
    return _run(Job(song, "piano", **_for_one("piano", settings)), seed, weights, device)


def drums(
    song: Input,
    *,
    solo: bool = False,
    seed: int | None = None,
    weights: File | None = None,
    device: str = "cpu",
    **settings: Unpack[Settings],
) -> Arrangement:
    """The song with a new drum part in place of any old one, or with `solo` that part alone."""
    return _run(
        Job(song, "drums", with_song=not checked("solo", solo), **_for_one("drums", settings)), seed, weights, device
    )


def _read(song: Input, pickup: float | None, metre: str | None) -> Song:
    data, name, _ = load(song)
    return parse_song(data, name, pickup=checked("pickup", pickup), metre=checked("metre", metre))


def analyze(song: Input, *, pickup: float | None = None, metre: str | None = None) -> Hearing:
    """What the arranger hears in a song."""
    return hear(_read(song, pickup, metre))


def read_plan(plan: File | bytes) -> Plan:
    """A plan from its file. It is checked against a song only when it is used."""
    data, name, _ = load_plan(plan)
    with at(name):
        return parse_plan(data)


def tokenize(song: Input, *, normalize: bool = False, pickup: float | None = None, metre: str | None = None) -> str:
    """REMI-z text, one bar a line. With `normalize`, it is first moved to C major or A minor."""
    read = _read(song, pickup, metre)
    return text.tokenize(read, normalizing_shift(song_key(read)) if normalize else 0)


def detokenize(tokens: str) -> Arrangement:
    """The song that REMI-z text stands for, to save as any arrangement is."""
    if not isinstance(tokens, str):
        raise ArrangeError(f"tokens are a string, not {type(tokens).__name__}")
    song = text.detokenize(tokens)
    return Arrangement(song, song, 0, ())
