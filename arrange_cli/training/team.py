"""The processes that share a run: this one alone, or those that torchrun started."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed

from arrange_cli.errors import ArrangeError


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1
    local_rank: int = 0  # among the processes on this machine
    local_size: int = 1

    @classmethod
    def from_environment(cls) -> Team:
        if "LOCAL_RANK" not in os.environ:
            return cls()
        return cls(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")))

    @property
    def leads(self) -> bool:
        """The leader alone reports, saves and keeps the time."""
        return self.rank == 0

    @contextmanager
    def joined(self, device: torch.device) -> Iterator[None]:
        if device.type == "cuda":
            if self.local_size > (cards := torch.cuda.device_count()):
                raise ArrangeError(f"{self.local_size} processes need a GPU each, and this machine has {cards}")
            torch.cuda.set_device(self.local_rank)
        if self.size > 1:
            distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
        try:
            yield
        finally:
            if self.size > 1:
                # A model that still holds the group keeps its threads alive, and they abort the process at exit.
                gc.collect()
                distributed.destroy_process_group()

    def total(self, value: float) -> float:
        """The sum over all processes. It travels between the CPUs, so no GPU is waited for."""
        if self.size == 1:
            return value
        summed = torch.tensor(value, dtype=torch.float64)
        distributed.all_reduce(summed)
        return summed.item()
