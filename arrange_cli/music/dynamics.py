"""The dynamic marks."""

from __future__ import annotations

DYNAMICS = {"pp": 34, "p": 49, "mp": 64, "mf": 80, "f": 96, "ff": 112}  # as velocities


def nearest_dynamic(velocity: float) -> str:
    return min(DYNAMICS, key=lambda mark: abs(DYNAMICS[mark] - velocity))
