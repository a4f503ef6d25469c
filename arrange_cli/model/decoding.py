"""Running many writers side by side on one engine."""

from __future__ import annotations

from collections.abc import Collection, Generator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from threading import Condition
from typing import Generic, TypeVar

import numpy as np

from arrange_cli.model.engine import Engine, Feed

T = TypeVar("T")
Writer = Generator[Feed, np.ndarray, T]  # yields tokens for its cache, is sent the logits that follow, returns its work


class _Run(Generic[T]):
    def __init__(self, engine: Engine, writers: Sequence[Writer[T]], after: Mapping[int, Collection[int]]) -> None:
        self.engine, self.writers, self.after = engine, writers, after
        self.waiting = dict.fromkeys(range(len(writers)))
        self.results: dict[int, T] = {}
        self.changed = Condition()
        self.stopped = False
        self.busy = engine.workers  # the threads that are neither waiting nor finished

    def take(self, block: bool) -> int | None:
        """The first writer that may start."""
        with self.changed:
            while self.waiting and not self.stopped:
                for k in self.waiting:
                    if all(other in self.results for other in self.after.get(k, ())):
                        del self.waiting[k]
                        return k
                if not block:
                    break
                self.busy -= 1
                self.changed.wait()
                self.busy += 1
        return None

    def work(self) -> None:
        feeds: dict[int, Feed] = {}

        def advance(k: int, logits: np.ndarray | None) -> None:
            try:
                feeds[k] = next(self.writers[k]) if logits is None else self.writers[k].send(logits)
            except StopIteration as finished:
                feeds.pop(k, None)
                with self.changed:
                    self.results[k] = finished.value
                    self.changed.notify_all()

        while (self.waiting or feeds) and not self.stopped:
            # One new writer a step, so that the threads share them evenly.
            if len(feeds) < self.engine.lanes and (new := self.take(block=not feeds)) is not None:
                advance(new, None)
            if feeds:
                for k, logits in zip(list(feeds), self.engine.run(list(feeds.values()), alone=self.busy == 1)):
                    advance(k, logits)
        with self.changed:
            self.busy -= 1


def run_writers(
    engine: Engine, writers: Sequence[Writer[T]], after: Mapping[int, Collection[int]] | None = None
) -> list[T]:
    """Each writer's result. They start in order, except that writer k waits for those in `after[k]` to finish."""
    run = _Run(engine, writers, after or {})
    with ThreadPoolExecutor(engine.workers) as pool:
        try:
            done, _ = wait([pool.submit(run.work) for _ in range(engine.workers)], return_when=FIRST_EXCEPTION)
            for future in done:
                future.result()
        finally:
            with run.changed:
                run.stopped = True
                run.changed.notify_all()
    return [run.results[k] for k in range(len(writers))]
