"""Arrange a song for any ensemble, for solo piano or with drums.

import arrange_cli
arrange_cli.orchestrate("song.mid", "violin,cello,flute").save("trio.pdf")
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arrange_cli.errors import ArrangeError

if TYPE_CHECKING:
    from arrange_cli.api import (
        Arrangement,
        Assignment,
        Hearing,
        Job,
        Options,
        Plan,
        SectionPlan,
        analyze,
        detokenize,
        drums,
        load_engine,
        orchestrate,
        piano,
        read_plan,
        tokenize,
    )

__version__ = "0.1.0"
__all__ = [
    "ArrangeError", "Arrangement", "Assignment", "Hearing", "Job", "Options", "Plan", "SectionPlan", "analyze",
    "detokenize", "drums", "load_engine", "orchestrate", "piano", "read_plan", "tokenize",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that `arrange --help` does not wait for numpy."""
    if name in __all__:
        return getattr(import_module("arrange_cli.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
