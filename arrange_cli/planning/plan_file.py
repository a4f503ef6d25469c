"""A plan as TOML, and back."""

from __future__ import annotations

import json
import textwrap
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any, get_args

from arrange_cli.errors import ArrangeError, at, did_you_mean
from arrange_cli.planning.options import Options
from arrange_cli.planning.plan import FULLNESS, Assignment, Plan, Register, Role, SectionPlan
from arrange_cli.styles import textures

FORMAT_VERSION = 1
_WIDTH = 110
_BARS_A_LINE = 8

_TEXT, _WHOLE, _NUMBER = ((str,), "text in quotes"), ((int,), "a whole number"), ((int, float), "a number")
_LIST = ((list,), "a list in square brackets")
_Kinds = Mapping[str, tuple[tuple[type, ...], str]]
_HEAD: _Kinds = {
    "format": _WHOLE, "song": _TEXT, "players": _LIST, "seed": _WHOLE, "section": ((list,), "written [[section]]"),
    "difficulty": _TEXT, "creativity": _NUMBER, "intensity": _NUMBER, "as_ordered": ((bool,), "true or false"),
    "transpose": _WHOLE, "keep": _LIST, "melody": _WHOLE, "pickup": _NUMBER, "metre": _TEXT,
}  # fmt: skip
_SECTION: _Kinds = {each.name: _TEXT for each in fields(SectionPlan) if each.name != "players"}
_ASSIGNMENT: _Kinds = {"role": _TEXT, "texture": _TEXT, "register": _TEXT, "seed": _WHOLE}


def plan_text(plan: Plan) -> str:
    usual = asdict(Options())
    options = {name: value for name, value in asdict(plan.options).items() if value != usual[name]}
    head = {"format": FORMAT_VERSION, "song": plan.song, "players": plan.players, "seed": plan.seed}
    lines = [*_legend(plan), *_pairs(head | {"difficulty": plan.options.difficulty} | options)]
    width = max(map(len, plan.players))
    for section in plan.sections:
        lines += ["", "[[section]]"]
        for name in _SECTION:
            if text := getattr(section, name):
                lines.append(f"{name} = {_chart(text) if name == 'chords' else _value(text)}")
        lines += [f"{_key(label):{width}} = {_assignment(each)}" for label, each in section.players.items()]
    return "\n".join(lines) + "\n"


def _legend(plan: Plan) -> list[str]:
    has_drums = "drums" in plan.players
    choices = {
        "role": [role for role in get_args(Role) if role != "drums" or has_drums],
        "texture": [name for name, texture in textures().items() if has_drums or not texture.for_drums],
        "register": get_args(Register),
        "feel": ["straight", "swung eighths", "swung sixteenths", "half-time"],
        "fullness": FULLNESS,
        "seed": ["any other number writes that player again"],
        "upbeat": ["who plays the melody's upbeat to the next section"],
    }
    lines = ["Edit this, and run the same command with --plan and this file."]
    for name, words in choices.items():
        lines += textwrap.wrap(", ".join(words), _WIDTH, initial_indent=f"  {name:10}", subsequent_indent=" " * 12)
    return [*(f"# {line}" for line in lines), ""]


def _value(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", " ")


def _key(label: str) -> str:
    return label if label.isascii() and label.replace("-", "").isalnum() else _value(label)


def _pairs(values: Mapping[str, object]) -> list[str]:
    return [f"{name} = {_value(value)}" for name, value in values.items() if value not in (None, "")]


def _chart(text: str) -> str:
    bars = [_value(bar.strip())[1:-1] for bar in text.split("|")]
    rows = [" | ".join(bars[first : first + _BARS_A_LINE]) for first in range(0, len(bars), _BARS_A_LINE)]
    return f'"{rows[0]}"' if len(rows) == 1 else '"""\n  ' + " |\n  ".join(rows) + '"""'


def _assignment(assignment: Assignment) -> str:
    """Only what has an effect is written."""
    values = asdict(assignment)
    if assignment.role in ("rest", "drums") and assignment.register == "middle":
        del values["register"]
    if not assignment.texture and not assignment.seed:
        del values["seed"]
    return f"{{ {', '.join(_pairs(values))} }}"


def parse_plan(data: bytes) -> Plan:
    try:
        head = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ArrangeError("it is not UTF-8 text, as a plan must be") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = '; text goes between plain double quotes, as in dynamic = "f"' if "value" in str(error) else ""
        raise ArrangeError(f"it is not valid TOML: {error}{hint}") from error
    if type(head.get("format")) is not int:
        raise ArrangeError(f"it is not a plan, which begins with `format = {FORMAT_VERSION}`")
    if head["format"] > FORMAT_VERSION:
        raise ArrangeError(f"it has plan format {head['format']}; upgrade arrange to use it")
    _check(head, _HEAD, ("players", "section"))
    for name, kind, what in (
        ("players", str, "names in quotes"),
        ("keep", int, "numbers"),
        ("section", dict, "tables"),
    ):
        if any(type(each) is not kind for each in head.get(name, ())):
            raise ArrangeError(f"{name} must be a list of {what}")
    head["keep"] = tuple(sorted(head.get("keep", ())))
    options = Options(**{each.name: head[each.name] for each in fields(Options) if each.name in head})
    sections = []
    for number, table in enumerate(head["section"], 1):
        with at(f"section {table.get('name', number)!r}"):
            sections.append(_section(table, head["players"]))
    return Plan(head.get("song", ""), head["players"], sections, options, head.get("seed"))


def _section(table: dict[str, Any], labels: list[str]) -> SectionPlan:
    if type(table.get("bars")) is int:
        table["bars"] = str(table["bars"])
    players = {}
    for label in [name for name, value in table.items() if name not in _SECTION]:
        value = table.pop(label)
        if isinstance(value, str) and label in labels:  # a role alone
            value = {"role": value}
        if not isinstance(value, dict):
            raise ArrangeError(f"there is no {label!r} to set; {did_you_mean(label, [*_SECTION, *labels])}")
        with at(label):
            _check(value, _ASSIGNMENT, ("role",))
        players[label] = Assignment(**value)
    _check(table, _SECTION, ("name", "bars"))
    if "chords" in table:
        table["chords"] = " ".join(table["chords"].split())
    return SectionPlan(**table, players=players)


def _check(table: Mapping[str, Any], kinds: _Kinds, needed: tuple[str, ...]) -> None:
    for name, value in table.items():
        if name not in kinds:
            raise ArrangeError(f"there is no {name!r} to set; {did_you_mean(name, kinds)}")
        if type(value) not in kinds[name][0]:
            raise ArrangeError(f"{name} must be {kinds[name][1]}")
    if missing := [name for name in needed if name not in table]:
        raise ArrangeError(f"{missing[0]} is missing")
