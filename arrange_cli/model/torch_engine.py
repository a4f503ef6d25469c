"""The float32 engine: the reference for the fast one, and the way to a GPU."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from arrange_cli.model.checkpoint import Checkpoint
from arrange_cli.model.engine import Cache, Feed
from arrange_cli.model.transformer import Transformer, torch_device


class TorchEngine:
    """The feeds of a call are laid end to end, so they share every matrix product and part only to attend."""

    lanes = 16
    workers = 1

    def __init__(self, checkpoint: Checkpoint, device: str = "cpu") -> None:
        self.config, self.device = checkpoint.config, torch_device(device)
        self.transformer = Transformer.from_checkpoint(checkpoint).to(self.device)

    def new_cache(self, capacity: int) -> Cache:
        return Cache(self.config, capacity, partial(torch.as_tensor, device=self.device))

    @torch.no_grad()
    def run(self, feeds: Sequence[Feed], alone: bool = False) -> np.ndarray:
        ids = [token for _, tokens in feeds for token in tokens]
        places = [cache.length + k for cache, tokens in feeds for k in range(len(tokens))]
        turn = self.transformer.turn(torch.tensor(places, device=self.device))
        attends = [partial(_attend_apart, feeds, layer) for layer in range(self.config.num_hidden_layers)]
        hidden = self.transformer.model(torch.tensor([ids], device=self.device), turn, attends)[0]
        for cache, tokens in feeds:
            cache.length += len(tokens)
        lasts = np.cumsum([len(tokens) for _, tokens in feeds]) - 1
        return self.transformer.lm_head(hidden[lasts.tolist()]).cpu().numpy()


def _attend_apart(feeds: Sequence[Feed], layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Each feed's keys and values join its cache, and its queries see that cache alone."""
    counts = [len(tokens) for _, tokens in feeds]
    mixed = []
    for (cache, tokens), asked, new in zip(feeds, queries.split(counts, 2), torch.cat((keys, values)).split(counts, 2)):
        stored = cache.array[layer, :, :, : cache.length + len(tokens)]
        stored[:, :, cache.length :] = new
        visible = None
        if len(tokens) > 1:
            visible = torch.ones(len(tokens), stored.shape[2], dtype=torch.bool, device=new.device).tril(cache.length)
        mixed.append(functional.scaled_dot_product_attention(asked, stored[:1], stored[1:], visible, enable_gqa=True))
    return torch.cat(mixed, 2)
