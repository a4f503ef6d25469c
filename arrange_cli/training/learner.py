"""A model with its optimizers: one step, a held-out loss, and the state of both."""

from __future__ import annotations

from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.parallel import DistributedDataParallel

from arrange_cli.model.transformer import Transformer
from arrange_cli.training.presets import Optimizer
from arrange_cli.training.team import Team

EMBEDDING_BOOST = 15  # beside Muon, the embeddings learn this much faster than the other weights


def scored_loss(logits: Tensor, rows: Tensor) -> Tensor:
    """The loss summed over the scored tokens of (rows, 2, length + 1)."""
    losses = functional.cross_entropy(logits.float().flatten(0, 1), rows[:, 0, 1:].flatten(), reduction="none")
    return (losses * rows[:, 1, 1:].flatten()).sum()


def count_scored(rows: Tensor) -> int:
    return int(rows[:, 1, 1:].sum())


class Learner:
    """On CUDA it is compiled and runs in bfloat16, with float32 weights. `piece` rows pass at a time."""

    def __init__(self, model: Transformer, recipe: Optimizer, device: torch.device, team: Team, piece: int) -> None:
        self.model, self.device, self.team, self.piece = model.to(device), device, team, piece
        self.on_cuda = device.type == "cuda"
        self.optimizers = _optimizers(self.model, recipe)
        self.peaks = [group["lr"] for group in self._groups()]
        self.loss = torch.compile(scored_loss, dynamic=False) if self.on_cuda else scored_loss
        if self.on_cuda:
            # The blocks share one compiled graph, and gradients are exchanged between them as they come.
            for block in self.model.model.layers:
                block.compile(dynamic=False)
        self.shared = None
        if team.size > 1:
            self.shared = DistributedDataParallel(self.model, broadcast_buffers=False, gradient_as_bucket_view=True)

    def step(self, rows: Tensor, rate_factor: float) -> Tensor:
        """Learn from this process's rows. Their part of the step's mean loss is left on the device."""
        scored = max(1, self.team.total(count_scored(rows)))
        pieces = rows.to(self.device, non_blocking=True).long().split(self.piece)
        total = torch.zeros((), device=self.device)
        for piece in pieces:
            with self.shared.no_sync() if self.shared and piece is not pieces[-1] else nullcontext():
                loss = self._summed_loss(self.shared or self.model, piece) / scored
                (loss * self.team.size).backward()  # the processes' gradients are averaged, not summed
            total += loss.detach()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        for group, peak in zip(self._groups(), self.peaks):
            group["lr"] = peak * rate_factor
        for optimizer in self.optimizers:
            optimizer.step()
        self.model.zero_grad()
        return total

    def held_out_loss(self, rows: Tensor) -> float:
        with torch.no_grad(), torch.compiler.set_stance("force_eager"):  # not worth compiling for other shapes
            pieces = rows.to(self.device).long().split(self.piece)
            return sum(self._summed_loss(self.model, piece).item() for piece in pieces) / max(1, count_scored(rows))

    def _summed_loss(self, model: nn.Module, rows: Tensor) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.on_cuda):
            logits = model(rows[:, 0, :-1])
        return self.loss(logits, rows)

    def state(self) -> dict[str, np.ndarray]:
        tensors = {f"weights/{name}": tensor for name, tensor in self.model.state_dict().items()}
        for k, optimizer in enumerate(self.optimizers):
            for parameter, moments in optimizer.state_dict()["state"].items():
                tensors |= {f"{k}/{parameter}/{name}": tensor for name, tensor in moments.items()}
        return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.model.load_state_dict({name: torch.tensor(state[f"weights/{name}"]) for name in self.model.state_dict()})
        for k, optimizer in enumerate(self.optimizers):
            moments: dict[int, dict[str, Tensor]] = {}
            for key in state:
                if key.startswith(f"{k}/"):
                    _, parameter, name = key.split("/")
                    moments.setdefault(int(parameter), {})[name] = torch.tensor(state[key])
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})

    def _groups(self) -> list[dict]:
        return [group for optimizer in self.optimizers for group in optimizer.param_groups]


def _optimizers(model: Transformer, recipe: Optimizer) -> list[torch.optim.Optimizer]:
    matrices = [weight for weight in model.model.layers.parameters() if weight.ndim == 2]
    groups: list[dict] = [
        {"params": [model.lm_head.weight, *([] if recipe.muon else matrices)], "weight_decay": recipe.weight_decay},
        {"params": [model.model.embed_tokens.weight], "lr": recipe.rate * (EMBEDDING_BOOST if recipe.muon else 1)},
        {"params": [weight for weight in model.parameters() if weight.ndim == 1]},
    ]
    adam = torch.optim.AdamW(groups, recipe.rate, (0.9, 0.98 if recipe.muon else 0.999), weight_decay=0, fused=True)
    if not recipe.muon:
        return [adam]
    return [adam, torch.optim.Muon(matrices, recipe.rate, recipe.weight_decay, adjust_lr_fn="match_rms_adamw")]
