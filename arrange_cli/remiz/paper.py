"""The paper's prompt for a band or a piano: the song's pooled notes and a bare list of instruments."""

from __future__ import annotations

from collections.abc import Iterable

from arrange_cli.music.metre import Metre
from arrange_cli.music.passage import Event
from arrange_cli.remiz.prompts import Request, bar_prompt

# Slakh2100's instrument classes that hold several programs. The first program stands for its class.
_CLASSES = (
    *((0, 1, 3, 6), (2, 4, 5, 7), range(8, 16), range(16, 24), (24, 25), (26, 27, 28, 31), (29, 30), range(33, 40)),
    *((44, 45, 48, 49), (50, 51), (52, 53, 54), (56, 59), (61, 62, 63), (64, 65)),
    *(range(72, 80), range(80, 88), range(88, 112)),
)
_CLASS_OF = {program: members[0] for members in _CLASSES for program in members}


def class_of(program: int) -> int:
    return _CLASS_OF.get(program, program)


def paper_prompt(
    task: int, metre: Metre, bpm: float, content: Iterable[Event], programs: Iterable[int], durations: bool
) -> list[int]:
    return bar_prompt(task, metre, bpm, content, map(Request, programs), durations=durations)
