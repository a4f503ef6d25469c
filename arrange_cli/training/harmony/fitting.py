"""Fitting a harmony network to batches of excerpts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from arrange_cli.analysis.harmony_network import forward

UNKNOWN = -1  # a target that teaches nothing

Weights = dict[str, np.ndarray]
Excerpt = tuple[np.ndarray, np.ndarray]  # planes and targets, a row of each for each step


class Design(NamedTuple):
    width: int
    narrow: int  # how much of a pitch class's state the others see
    reaches: tuple[int, ...]  # how many steps back and ahead each layer looks
    outputs: int


def _initial_weights(design: Design, classes: int, planes: int) -> dict[str, torch.Tensor]:
    width, narrow = design.width, design.narrow
    shapes = {"own": (planes, width), "narrow": (planes, 2 * narrow), "around": (classes, 2 * narrow, width)}
    shapes["out"] = (width, design.outputs)
    weights = {"bias": torch.zeros(width), "out_bias": torch.zeros(design.outputs)}
    for k in range(len(design.reaches)):
        shapes |= {f"{k}.{name}": (width, width) for name in ("own", "before", "after", "out")}
        shapes |= {f"{k}.narrow": (width, narrow), f"{k}.around": (classes, narrow, width)}
        weights[f"{k}.bias"] = torch.zeros(width)
    return weights | {name: 0.6 * torch.randn(shape) / np.prod(shape[:-1]) ** 0.5 for name, shape in shapes.items()}


def _batch(excerpts: Sequence[Excerpt]) -> tuple[torch.Tensor, torch.Tensor]:
    planes, targets = ([torch.from_numpy(each) for each in column] for column in zip(*excerpts))
    pad = torch.nn.utils.rnn.pad_sequence
    return pad(planes), pad(targets, padding_value=UNKNOWN)


def fit(
    design: Design,
    draw: Callable[[], Excerpt],
    loss: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
    steps: int,
    batch: int = 8,
) -> Weights:
    """Muon moves the hidden matrices, and AdamW the rest."""
    torch.manual_seed(0)
    weights = {name: w.requires_grad_() for name, w in _initial_weights(design, *draw()[0].shape[1:]).items()}
    hidden = {name: w for name, w in weights.items() if w.ndim > 1 and name != "out"}
    # Muon takes matrices only, so it holds each circular convolution flat.
    flat = {name: w.detach().flatten(0, -2).requires_grad_() for name, w in hidden.items()}
    rest = [w for name, w in weights.items() if name not in hidden]
    optimizers = [
        torch.optim.Muon(flat.values(), 6e-3, weight_decay=0.1, ns_steps=3, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, 6e-3, weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min((step + 1) / 20, 1, 1.4 * (1 - step / steps)))
        for each in optimizers
    ]
    for _ in range(steps):
        planes, targets = _batch([draw() for _ in range(batch)])
        shaped = {name: flat[name].view(w.shape) for name, w in hidden.items()}
        loss(forward(weights | shaped | {"reaches": design.reaches}, planes), targets).backward()
        for optimizer, schedule in zip(optimizers, schedules):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    stored = {name: w.detach().numpy().astype(np.float16) for name, w in weights.items()}
    return stored | {"reaches": np.array(design.reaches)}


def surprise(odds: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The mean cross-entropy of (steps, excerpts, ...) log odds, over the known targets."""
    total = torch.nn.functional.cross_entropy(
        odds.flatten(2).flatten(0, 1), targets.flatten(), ignore_index=UNKNOWN, reduction="sum"
    )
    return total / (targets != UNKNOWN).sum().clamp(min=1)


def first_of(count: int, total: int, rng: np.random.Generator) -> int:
    """Where an excerpt of `count` steps starts. Openings and endings are drawn about as often as the rest."""
    return max(0, min(int(rng.integers(-count // 2, max(1, total - count // 2))), total - count))
