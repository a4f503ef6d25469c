"""Choosing a clef, a dynamic or a tempo for each bar without changing it too often."""

from __future__ import annotations

import numpy as np


def steadiest(costs: np.ndarray, change: float) -> list[int]:
    """The cheapest choice for each row of costs (bars, options), when every change costs `change` more."""
    totals = np.zeros(costs.shape[1])
    history = []
    for row in costs:
        best = int(totals.argmin())
        history.append((best, totals > totals[best] + change))
        totals = np.minimum(totals, totals[best] + change) + row
    choice = int(totals.argmin())
    choices = []
    for best, changed in reversed(history):
        choices.append(choice)
        choice = best if changed[choice] else choice
    return choices[::-1]
