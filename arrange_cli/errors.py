"""The one error that users are meant to see."""

from __future__ import annotations

from importlib.util import find_spec


class ArrangeError(Exception):
    """Bad input, or a request that cannot be met. The message is one plain line that names the cause."""


def require(extra: str, purpose: str, *modules: str) -> None:
    """Stop, with the command that installs it, unless an optional extra is there. Imports nothing."""
    if not all(find_spec(module) for module in modules):
        raise ArrangeError(f"{purpose} needs the {extra} extra; in the arrange folder, run: pip install '.[{extra}]'")
