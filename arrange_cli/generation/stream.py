"""One running context: choosing tokens under costs, and calling the model only when it is needed."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from arrange_cli.model.decoding import Writer
from arrange_cli.model.engine import Engine
from arrange_cli.remiz import vocabulary as v

CONTEXT = 2048
HISTORY = 300  # tokens of earlier segments that are kept, besides the last one, which always is if it fits
HOPELESS = 30  # a token that costs this much more than the cheapest is never chosen
_NO_TOKENS = np.full(len(v.WORDS), np.inf, np.float32)
_COLDEST = 1e-6
DRAFT_SLACK = 1.2  # how much more a drafted token may cost here than it did where it was written

# The choices made in a bar: for each situation, the token and its cost.
Draft = dict[tuple[Any, ...], tuple[int, float]]


class Sampling(NamedTuple):
    temperature: float
    top_k: int | None = None
    least_odds: float = 0.0  # of the likeliest token's


def no_tokens() -> np.ndarray:
    """Costs by token id, with everything masked."""
    return _NO_TOKENS.copy()


class Stream:
    """Consecutive segments of one task. Forced and drafted tokens wait, and go in with the next step that is run."""

    def __init__(self, engine: Engine, rng: np.random.Generator, sampling: Sampling) -> None:
        self.rng, self.sampling = rng, sampling
        self.cache = engine.new_cache(CONTEXT)
        self.segments: list[list[int]] = []  # those in the context, the last still being written
        self.draft: Draft = {}
        self.record: Draft = {}

    def begin(self, prompt: list[int], reread: bool = True) -> None:
        """Start a segment, and let go of old ones. Without `reread`, so goes a last one that the model never read."""
        sizes = [len(segment) for segment in self.segments]
        unread = 1 + sum(sizes) - self.cache.length
        budget = min(HISTORY, CONTEXT // 2 - len(prompt)) if sizes and unread < sizes[-1] else 0
        count = int(bool(sizes) and sizes[-1] + len(prompt) < CONTEXT * 2 // 3 and (reread or 2 * unread < sizes[-1]))
        while 0 < count < len(sizes) and sum(sizes[-count - 1 :]) <= budget:
            count += 1
        if dropped := sum(sizes[: len(sizes) - count]):
            if self.cache.length > 1 + dropped:
                self.cache.forget(1, 1 + dropped)
            else:
                self.cache.length = min(1, self.cache.length)
        self.segments = [*self.segments[len(sizes) - count :], list(prompt)]

    def follow(self, draft: Draft | None) -> Draft:
        """Take choices from this draft from now on. Returns the record of the choices to come."""
        self.draft, self.record = draft or {}, {}
        return self.record

    @property
    def room(self) -> int:
        return CONTEXT - 1 - sum(map(len, self.segments))

    def put(self, *tokens: int) -> None:
        self.segments[-1] += tokens

    def take_back(self) -> None:
        """The last token. The one before it is read again, for its logits."""
        self.segments[-1].pop()
        self.cache.length = min(self.cache.length, sum(map(len, self.segments)))

    def choose(
        self,
        costs: np.ndarray,
        situation: tuple[Any, ...] = (),
        allowed: Callable[[int], bool] = lambda _: True,
    ) -> Writer[int | None]:
        """One token, or None if all are masked. Each cost is taken from its logit, and an infinite one is a mask.

        `allowed` is a further mask, too slow to ask of every token.
        """
        token, paid = self.draft.get(situation, (v.PAD, 0.0))
        if not (costs[token] <= paid + DRAFT_SLACK and allowed(token)):
            cheapest = _cheapest(costs, allowed)
            if cheapest is None:
                return None
            token, (options,) = cheapest, (costs < costs[cheapest] + HOPELESS).nonzero()
            if len(options) > 1:
                logits = yield self.cache, self._unread()
                token = self._sample(options, logits[options] - costs[options], allowed)
            paid = float(costs[token])
        self.record[situation] = token, paid
        self.put(token)
        return token

    def _unread(self) -> list[int]:
        tokens: list[int] = []
        place = self.cache.length
        for segment in ([v.BOS], *self.segments):
            tokens += segment[max(0, place) :]
            place -= len(segment)
        return tokens

    def _sample(self, options: np.ndarray, scores: np.ndarray, allowed: Callable[[int], bool]) -> int:
        temperature, top_k, least_odds = self.sampling
        likely: list[int] = []
        odds: list[float] = []
        best = 0.0
        for k in (-scores).argsort().tolist():
            weight = math.exp((scores[k] - best) / max(temperature, _COLDEST)) if likely else 1.0
            if weight <= least_odds or len(likely) == top_k:
                break
            if allowed(int(options[k])):
                best = best if likely else float(scores[k])
                likely.append(int(options[k]))
                odds.append(weight)
        sums = list(accumulate(odds))
        return likely[bisect_left(sums, self.rng.random() * sums[-1])]


def _cheapest(costs: np.ndarray, allowed: Callable[[int], bool]) -> int | None:
    """None if every token is masked."""
    token = int(costs.argmin())
    if costs[token] < np.inf and allowed(token):
        return token
    (unmasked,) = (costs < np.inf).nonzero()
    return next(filter(allowed, unmasked[costs[unmasked].argsort()].tolist()), None)
