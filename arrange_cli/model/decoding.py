"""Running many writers side by side on one engine."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

import numpy as np

from arrange_cli.model.engine import Engine, Feed

T = TypeVar("T")
Writer = Generator[Feed, np.ndarray, T]  # yields tokens for its cache, is sent the logits that follow, returns its work


def run_writers(engine: Engine, writers: Sequence[Writer[T]]) -> list[T]:
    """Each writer's result. Writers are dealt to threads in turn, so the same call always forms the same batches."""
    results: dict[int, T] = {}
    stop = Event()

    def work(waiting: deque[int]) -> None:
        feeds: dict[int, Feed] = {}

        def advance(k: int, logits: np.ndarray | None) -> None:
            try:
                feeds[k] = next(writers[k]) if logits is None else writers[k].send(logits)
            except StopIteration as finished:
                results[k] = finished.value
                feeds.pop(k, None)

        while (waiting or feeds) and not stop.is_set():
            if waiting and len(feeds) < engine.lanes:
                advance(waiting.popleft(), None)
            else:
                for k, logits in zip(list(feeds), engine.run(list(feeds.values()))):
                    advance(k, logits)

    with ThreadPoolExecutor(engine.workers) as pool:
        try:
            list(pool.map(work, [deque(range(k, len(writers), engine.workers)) for k in range(engine.workers)]))
        finally:
            stop.set()
    return [results[k] for k in range(len(writers))]
