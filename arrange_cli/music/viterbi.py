"""Choosing a chord, a key, a clef or a dynamic for each step without changing it too often."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike


def steadiest(costs: np.ndarray, change: ArrayLike) -> list[int]:
    """The cheapest choice for each row of costs (steps, options), when a change costs `change`, or that step's."""
    totals = np.zeros(costs.shape[1])
    history = []
    for row, price in zip(costs, np.broadcast_to(change, len(costs))):
        best = int(totals.argmin())
        history.append((best, totals > totals[best] + price))
        totals = np.minimum(totals, totals[best] + price) + row
    choice = int(totals.argmin())
    choices = []
    for best, changed in reversed(history):
        choices.append(choice)
        choice = best if changed[choice] else choice
    return choices[::-1]
