"""The cheapest run of choices, where each choice has a cost and so has each move from one to the next."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike


def cheapest_path(costs: np.ndarray, moves: Iterable[np.ndarray]) -> list[int]:
    """A choice for each row of `costs` (steps, options). `moves` has a (from, to) table for each step but the first."""
    if not len(costs):
        return []
    totals, origins = costs[0], []
    for row, move in zip(costs[1:], moves):
        arrivals = totals[:, None] + move
        origins.append(arrivals.argmin(0))
        totals = arrivals.min(0) + row
    path = [int(totals.argmin())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return path[::-1]


def steadiest(costs: np.ndarray, change: ArrayLike) -> list[int]:
    """The cheapest path where any change costs `change`, or that step's. In a tie, the choice stays."""
    changes = (1 + 1e-9) * (1 - np.eye(costs.shape[1]))
    return cheapest_path(costs, (price * changes for price in np.broadcast_to(change, len(costs))[1:]))
