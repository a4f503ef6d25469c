"""What a user asks for, checked as far as it can be without the song."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import IO, Any, Literal, TypedDict

from arrange_cli.errors import ArrangeError, at, did_you_mean
from arrange_cli.generation.stream import Sampling
from arrange_cli.inputs import File, Input, load_plan
from arrange_cli.music.instruments import Instrument, find_ensemble, find_instruments
from arrange_cli.music.song import Song
from arrange_cli.planning.options import Difficulty, Options
from arrange_cli.planning.plan import Plan
from arrange_cli.planning.plan_file import parse_plan, plan_text
from arrange_cli.styles import cost_weights

Instruments = str | Iterable[str | int]
Tracks = str | int | Iterable[str | int]

_COOLEST, _WARMING = 0.6, 0.7  # the temperature at a creativity of 0, and what 1 adds
_LEAST_ODDS = 0.1  # under a plan, a token less likely than this beside the likeliest is never drawn
_PAPER_TEMPERATURE = 1.0


class Settings(TypedDict, total=False):
    """The command line's options under the same names; `earlier` is `--from`. None is as good as leaving one out."""

    melody: int | str | None
    lead: str | None
    as_ordered: bool | None
    difficulty: Difficulty | None
    creativity: float | None
    intensity: float | None
    transpose: int | None
    keep: Tracks | None
    pickup: float | None
    metre: str | None
    plan: Plan | File | bytes | IO[bytes] | None
    redo: str | int | Iterable[int | str] | None
    earlier: Input | None
    only: str | Iterable[str] | None
    method: Literal["planned", "paper"] | None
    temperature: float | None
    top_k: int | None
    costs: Mapping[str, float] | None


_TEXT, _WHOLE, _NUMBER = ((str,), "a string"), ((Integral,), "a whole number"), ((Real,), "a number")
_NAME, _TRUTH = ((str, Integral), "a name or a number"), ((bool,), "True or False")
_KINDS: dict[str, tuple[tuple[type, ...], str]] = {
    "instruments": _NAME, "ensemble": _TEXT, "melody": _NAME, "lead": _TEXT, "as_ordered": _TRUTH,
    "difficulty": _TEXT, "creativity": _NUMBER, "intensity": _NUMBER, "transpose": _WHOLE, "keep": _NAME,
    "pickup": _NUMBER, "metre": _TEXT, "redo": _NAME, "only": _TEXT, "method": _TEXT, "temperature": _NUMBER,
    "top_k": _WHOLE, "costs": ((Mapping,), "a dict of weights"), "seed": _WHOLE, "device": _TEXT, "weight": _NUMBER,
    "with_song": _TRUTH, "solo": _TRUTH,
}  # fmt: skip
_LISTS = ("instruments", "keep", "redo", "only")
_NEED_A_PLAN = ("melody", "lead", "difficulty", "creativity", "intensity", "plan", "redo", "only", "costs")


def checked(name: str, value: Any) -> Any:
    """The value as one of Python's own types, if it is of the kind that this argument takes."""
    kinds, words = _KINDS[name]
    if value is None and name in ("pickup", "metre"):
        return None
    if not isinstance(value, kinds) or (isinstance(value, bool) and kinds != (bool,)):
        raise ArrangeError(f"{name} takes {words}, not {type(value).__name__}")
    if isinstance(value, bool) or not isinstance(value, Real):
        return value
    return int(value) if isinstance(value, Integral) else float(value)


def _checked_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were given. One that may be a list always is."""
    given = {}
    for name, value in settings.items():
        if name not in (*Settings.__annotations__, "instruments", "ensemble"):
            raise ArrangeError(f"there is no option {name!r}; {did_you_mean(name, Settings.__annotations__)}")
        if value is None:
            continue
        if name in _LISTS:
            several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
            given[name] = [checked(name, each) for each in (value if several else [value])]
        else:
            given[name] = checked(name, value) if name in _KINDS else value
    return given


def between_commas(items: Iterable[str | int]) -> list[str]:
    return [name.strip() for item in items for name in str(item).split(",") if name.strip()]


@dataclass
class Request:
    given: dict[str, Any]
    names: list[str]  # of the ensemble's players, and then the instruments, as typed
    instruments: list[Instrument]
    plan: Plan | None
    plan_name: str
    inputs: tuple[Path, ...]

    @property
    def by_paper(self) -> bool:
        return self.given.get("method") == "paper"

    def sampling(self, options: Options) -> Sampling:
        usual = _PAPER_TEMPERATURE if self.by_paper else _COOLEST + _WARMING * options.creativity
        least_odds = 0 if self.by_paper or "top_k" in self.given else _LEAST_ODDS
        return Sampling(self.given.get("temperature", usual), self.given.get("top_k"), least_odds)

    def option(self, name: str) -> Any:
        """As it was given, or else as the plan has it."""
        return self.given.get(name, getattr(self.plan.options if self.plan else Options(), name))

    def options(self, song: Song, with_song: bool) -> Options:
        """With its tracks found in the song. What shaped a plan cannot be changed beside it."""
        found = {each.name: self.option(each.name) for each in fields(Options)}
        drums = any(instrument.family == "drums" for instrument in self.instruments) or (
            self.plan is not None and "drums" in self.plan.players
        )
        found["keep"] = find_tracks(song, ["all"] if with_song else found["keep"], with_drums=not drums)
        found["melody"] = None if found["melody"] is None else song.find_track(found["melody"])
        for name in ("transpose", "keep", "melody", "pickup", "metre", "as_ordered") if self.plan else ():
            if self.plan and found[name] != getattr(self.plan.options, name):
                raise ArrangeError(f"{self.plan_name} was made with another --{name.replace('_', '-')}; leave it out")
        return Options(**found)


def find_tracks(song: Song, wanted: Iterable[int | str], with_drums: bool = True) -> tuple[int, ...]:
    """Indices in order, from indices, names, ranges such as 0-3, and `all`, which has the drums only `with_drums`."""
    names, found = {track.name.strip().casefold() for track in song.tracks}, set[int]()
    for typed in map(str, wanted):
        for each in [typed] if typed.strip().casefold() in names else between_commas([typed]):
            named = each.strip().casefold() in names
            if each.casefold() == "all" and not named:
                found.update(k for k, track in enumerate(song.tracks) if with_drums or not track.drums)
            elif (ends := re.fullmatch(r"(\d+)\s*[-–]\s*(\d+)", each)) and not named:
                first, last = sorted(map(song.find_track, ends.groups()))
                found.update(range(first, last + 1))
            else:
                found.add(song.find_track(each))
    return tuple(sorted(found))


def check_request(instruments: object, ensemble: object = None, **settings: Any) -> Request:
    given = _checked_settings(settings | {"instruments": instruments, "ensemble": ensemble})
    _check_together(given)
    names = [each.name for each in find_ensemble(given["ensemble"])] if "ensemble" in given else []
    names += between_commas(given.get("instruments", ()))
    found = find_instruments(names) if names or "instruments" in given else []
    request = Request(given, names, found, None, "the plan", ())
    if isinstance(plan := given.get("plan"), Plan):
        with at(request.plan_name):
            request.plan = _checked_plan(plan)
    elif plan is not None:
        data, name, request.inputs = load_plan(plan)
        request.plan_name = name if request.inputs else request.plan_name
        with at(request.plan_name):
            request.plan = parse_plan(data)
    Options(**{name: request.option(name) for name in ("difficulty", "creativity", "intensity", "transpose")})
    cost_weights({name: checked("weight", weight) for name, weight in given.get("costs", {}).items()})
    return request


def _checked_plan(plan: Plan) -> Plan:
    """A copy, checked as a file is."""
    try:
        return parse_plan(plan_text(plan).encode())
    except (TypeError, AttributeError, ValueError) as error:
        raise ArrangeError(f"one of its fields has the wrong type ({error})") from error


def _check_together(given: Mapping[str, Any]) -> None:
    if ("redo" in given) != ("earlier" in given):
        raise ArrangeError("--redo and --from go together: the bars to write again, and the earlier output")
    if "only" in given and "redo" not in given:
        raise ArrangeError("--only goes with --redo and --from: it names the players to write again")
    if not given.keys() & {"instruments", "ensemble", "earlier", "plan"}:
        raise ArrangeError("say who plays: --instruments violin,cello,flute or --ensemble string-quartet")
    if given.get("method", "planned") not in ("planned", "paper"):
        raise ArrangeError(f"the method is planned or paper, not {given['method']!r}")
    if given.get("method") == "paper" and (unused := [name for name in _NEED_A_PLAN if name in given]):
        raise ArrangeError(f"--method paper has no planner, so it takes no --{unused[0]}")
    if not 0 <= given.get("temperature", 0) < math.inf:
        raise ArrangeError(f"the temperature is 0 or more, not {given['temperature']}")
    if given.get("top_k", 1) < 1:
        raise ArrangeError(f"top-k is 1 or more, not {given['top_k']}")
