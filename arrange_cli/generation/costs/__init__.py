"""What each choice costs. A cost is taken from the token's logit, so it steers the model and forbids nothing.

Each cost is a small function that says how much of some fault a choice has. Its weight is in styles/costs.toml, under
the function's name.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import numpy as np

Context = TypeVar("Context")
Cost = Callable[..., Any]  # of a context and the choice so far; an amount for each option, or None for none at all
Weights = Mapping[str, float]


class Choice(Generic[Context]):
    """One kind of choice, such as a note's pitch, and the costs that bear on it."""

    def __init__(self) -> None:
        self.costs: list[tuple[Cost, Callable[[Context], object]]] = []

    def cost(self, when: Callable[[Context], object] = lambda _: True) -> Callable[[Cost], Cost]:
        """Add the function as a cost, for the contexts that `when` accepts."""

        def added(function: Cost) -> Cost:
            self.costs.append((function, when))
            return function

        return added

    def weighed(self, context: Context, weights: Weights) -> Weighed:
        costs = [(cost, weights[cost.__name__]) for cost, when in self.costs if when(context)]
        return Weighed(context, [(cost, weight) for cost, weight in costs if weight])


class Weighed:
    """The costs of one kind of choice that apply to one player in one bar."""

    def __init__(self, context: object, costs: list[tuple[Cost, float]]) -> None:
        self.context, self.costs = context, costs

    def total(self, shape: int | tuple[int, ...], *choice: Any) -> np.ndarray:
        total = np.zeros(shape)
        for cost, weight in self.costs:
            if (amount := cost(self.context, *choice)) is not None:
                total += amount if weight == 1 else weight * amount
        return total

    def explained(self, option: int, *choice: Any) -> dict[str, float]:
        """What one option pays, by name."""
        amounts = {cost.__name__: (cost(self.context, *choice), weight) for cost, weight in self.costs}
        paid = {name: weight * float(each[option]) for name, (each, weight) in amounts.items() if each is not None}
        return {name: round(amount, 2) for name, amount in paid.items() if amount}
