"""The one error that users are meant to see."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec


class ArrangeError(Exception):
    """Bad input, or a request that cannot be met. The message is one plain line that names the cause."""


def require(extra: str, purpose: str, *modules: str) -> None:
    """Stop, with the command that installs it, unless an optional extra is there. Imports nothing."""
    if not all(find_spec(module) for module in modules):
        raise ArrangeError(f"{purpose} needs the {extra} extra; in the arrange folder, run: pip install '.[{extra}]'")


def bare(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The end of a message about an unknown name: the nearest known one, else `otherwise`, else them all."""
    spelled = {bare(each): each for each in known}
    if close := get_close_matches(bare(name), spelled, 1):
        return f"did you mean {spelled[close[0]]!r}?"
    return otherwise or f"choose from {', '.join(spelled.values())}"


@contextmanager
def at(place: object) -> Iterator[None]:
    """Name the place of a mistake."""
    try:
        yield
    except ArrangeError as error:
        raise ArrangeError(f"{place}: {error}") from error
