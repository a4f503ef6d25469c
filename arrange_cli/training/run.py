"""A run's folder: a checkpoint, the settings that made it, its songs, its log, and the state to resume from."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from arrange_cli.errors import ArrangeError
from arrange_cli.files.atomic import write_atomically
from arrange_cli.files.read import SUFFIXES
from arrange_cli.model.checkpoint import Checkpoint
from arrange_cli.training.data.store import Roster
from arrange_cli.training.examples.excerpt import Method
from arrange_cli.training.presets import Settings

FORMAT_VERSION = 2
SETTINGS_FILE, STATE_FILE, LOG_FILE, LOCK_FILE = "run.json", "state.safetensors", "log.json", ".lock"
ROSTER_FILE = "songs.safetensors"
_UNFINISHED_WRITES = ".arrange-*.partial"


@dataclass
class Report:
    step: int
    seconds: float  # of training, over all sittings
    held_out: dict[str, float]  # nats a scored token, by task
    loss: float | None = None  # on the training rows since the last report, as are the next two
    tokens_a_second: float | None = None
    waiting: float | None = None  # the share of the time spent waiting for data


@dataclass
class State:
    tensors: dict[str, np.ndarray] = field(default_factory=dict)  # the weights and the optimizers' moments
    reports: list[Report] = field(default_factory=list)  # the last one says how far the run has come


Save = Callable[[Checkpoint, State], None]


@dataclass
class StoredRun:
    """In format 1, `data` in the settings was a digest of the prepared notes, and there was no roster."""

    format_version: int
    settings: dict[str, Any]
    suffixes: tuple[str, ...]  # of the files that were taken for songs when it began


def stored_run(folder: Path) -> StoredRun | None:
    """None where the folder holds no run."""
    if not (folder / SETTINGS_FILE).is_file():
        return None
    with _reading(folder / SETTINGS_FILE):
        stored = json.loads((folder / SETTINGS_FILE).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise ArrangeError(f"{folder} has run format {stored['format_version']}; upgrade arrange to use it")
        settings = {"data": "", "steps": None} | stored["settings"]
        return StoredRun(stored["format_version"], settings, tuple(stored.get("suffixes", ())))


def how_trained(weights: str | None) -> tuple[str | None, Method]:
    """The stage and method of the run that `weights` names; for any other weights, no stage and the usual method."""
    folder = Path(weights or "").expanduser()
    if weights and (stored := stored_run(folder)):
        with _reading(folder / SETTINGS_FILE):
            return stored.settings["stage"], Method(**stored.settings["method"])
    return None, Method()


def check_folder(folder: Path, settings: Settings | None = None) -> None:
    """Refuse a folder that holds anything but a run, or a run with other settings than these."""
    stored = stored_run(folder)
    if stored is None and folder.exists():
        ours = {folder / LOCK_FILE, folder / ROSTER_FILE, *folder.glob(_UNFINISHED_WRITES)}
        if not folder.is_dir() or set(folder.iterdir()) - ours:
            raise ArrangeError(f"{folder} exists and is not a training run; give --out a new or empty folder")
    if stored is not None and settings is not None:
        before, now = _flat(stored.settings), _flat(asdict(settings))
        if stored.format_version == 1:
            del before["data"], now["data"]
        if changed := sorted((key for key in before | now if before.get(key) != now.get(key)), key=_telling):
            key = changed[0]
            what = "other songs" if key == "data" else f"{key} {before.get(key)}, not {now.get(key)}"
            raise another_run(folder, what)


def another_run(folder: Path, what: str) -> ArrangeError:
    return ArrangeError(
        f"{folder} holds a run with {what}; repeat its command to resume it, or give --out a new folder"
    )


def _telling(key: str) -> tuple[bool, bool]:
    """What the user typed comes before what follows from it."""
    return key not in ("stage", "preset", "init", "data"), " " in key


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= _flat(value, f"{prefix}{key} ") if isinstance(value, dict) else {prefix + key: value}
    return flat


@contextmanager
def claimed(folder: Path, settings: Settings, roster: Roster) -> Iterator[Save]:
    """Begin or take up the run, and keep any other trainer out of its folder meanwhile. Gives the way to save it."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / LOCK_FILE, timeout=0))
        except Timeout as error:
            raise ArrangeError(f"another process is training in {folder}") from error
        except OSError as error:
            raise ArrangeError(f"cannot write to {folder}: {error.strerror}") from error
        check_folder(folder, settings)
        for leftover in folder.glob(_UNFINISHED_WRITES):
            leftover.unlink()
        if stored_run(folder) is None:
            _describe(folder, settings, roster)

        def save(checkpoint: Checkpoint, state: State) -> None:
            # An older run takes this format only now, so that a start with the wrong songs can still be called off.
            if (stored := stored_run(folder)) and stored.format_version < FORMAT_VERSION:
                _describe(folder, settings, roster)
            _save(folder, checkpoint, state)

        yield save


def _describe(folder: Path, settings: Settings, roster: Roster) -> None:
    write_atomically(folder / ROSTER_FILE, safetensors.numpy.save(roster._asdict()))
    fields = {"format_version": FORMAT_VERSION, "settings": asdict(settings), "suffixes": SUFFIXES}
    _write_json(folder / SETTINGS_FILE, fields)


def load_roster(folder: Path) -> Roster:
    with _reading(folder / ROSTER_FILE):
        return Roster(**safetensors.numpy.load_file(folder / ROSTER_FILE))


def load_state(folder: Path) -> State:
    """An empty state where nothing has been saved yet."""
    if not (folder / STATE_FILE).exists():
        if (folder / LOG_FILE).exists():
            raise ArrangeError(
                f"{folder} has lost its {STATE_FILE}; go on from it with --init {folder} and a new --out"
            )
        return State()
    with _reading(folder / STATE_FILE), safetensors.safe_open(folder / STATE_FILE, "numpy") as file:
        names = file.keys()
        reports = [Report(**report) for report in json.loads(file.metadata()["reports"])]
        return State({name: file.get_tensor(name) for name in names}, reports)


def _save(folder: Path, checkpoint: Checkpoint, state: State) -> None:
    """Each file is replaced whole. The state has weights of its own, so a kill between the files does no harm."""
    reports = [asdict(report) for report in state.reports]
    checkpoint.save(folder)
    write_atomically(folder / STATE_FILE, safetensors.numpy.save(state.tensors, {"reports": json.dumps(reports)}))
    _write_json(folder / LOG_FILE, reports)


def _write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, indent=1).encode())


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError, KeyError, safetensors.SafetensorError) as error:
        raise ArrangeError(f"{path} is damaged or not one of ours: {error}") from error
