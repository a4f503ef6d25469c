"""The decoder-only Transformer in torch. Its parameters bear the names of Hugging Face's Qwen3ForCausalLM."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from arrange_cli.errors import ArrangeError
from arrange_cli.model.checkpoint import Checkpoint, Config

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]  # queries, keys and values, each (batch, heads, tokens, head size)


def causal_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    return functional.scaled_dot_product_attention(queries, keys, values, is_causal=True, enable_gqa=True)


def torch_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise ArrangeError("--device cuda needs an NVIDIA GPU and a CUDA build of torch, and torch finds no GPU here")
    return torch.device(name)


class Norm(nn.RMSNorm):
    """In float32 whatever the precision around it."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.float()).type_as(x)


def rotated(x: Tensor, turn: Tensor) -> Tensor:
    """Rotary positions. `turn` is (2, tokens, head size / 2): cosines, then sines."""
    first, second = x.float().chunk(2, -1)
    cos, sin = turn[0], turn[1]
    return torch.cat((first * cos - second * sin, second * cos + first * sin), -1).type_as(x)


class Attention(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width, self.head = config.hidden_size, config.head_dim
        self.q_proj = nn.Linear(width, config.num_attention_heads * self.head, bias=False)
        self.k_proj = nn.Linear(width, config.num_key_value_heads * self.head, bias=False)
        self.v_proj = nn.Linear(width, config.num_key_value_heads * self.head, bias=False)
        self.o_proj = nn.Linear(config.num_attention_heads * self.head, width, bias=False)
        self.q_norm, self.k_norm = Norm(self.head, config.rms_norm_eps), Norm(self.head, config.rms_norm_eps)

    def forward(self, x: Tensor, turn: Tensor, attend: Attend) -> Tensor:
        queries, keys, values = (
            project(x).unflatten(-1, (-1, self.head)).transpose(1, 2)
            for project in (self.q_proj, self.k_proj, self.v_proj)
        )
        mixed = attend(rotated(self.q_norm(queries), turn), rotated(self.k_norm(keys), turn), values)
        return self.o_proj(mixed.transpose(1, 2).flatten(2))


class FeedForward(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.gate_proj = nn.Linear(config.hidden_size, config.intermediate_size, bias=False)
        self.up_proj = nn.Linear(config.hidden_size, config.intermediate_size, bias=False)
        self.down_proj = nn.Linear(config.intermediate_size, config.hidden_size, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.down_proj(functional.silu(self.gate_proj(x)) * self.up_proj(x))


class Block(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.input_layernorm = Norm(config.hidden_size, config.rms_norm_eps)
        self.self_attn = Attention(config)
        self.post_attention_layernorm = Norm(config.hidden_size, config.rms_norm_eps)
        self.mlp = FeedForward(config)
        # A new block adds nothing, so training starts from a shallow model and deepens.
        nn.init.zeros_(self.self_attn.o_proj.weight)
        nn.init.zeros_(self.mlp.down_proj.weight)

    def forward(self, x: Tensor, turn: Tensor, attend: Attend) -> Tensor:
        x = x + self.self_attn(self.input_layernorm(x), turn, attend)
        return x + self.mlp(self.post_attention_layernorm(x))


class Trunk(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size)
        self.layers = nn.ModuleList(Block(config) for _ in range(config.num_hidden_layers))
        self.norm = Norm(config.hidden_size, config.rms_norm_eps)

    def forward(self, ids: Tensor, turn: Tensor, attends: Sequence[Attend]) -> Tensor:
        x, kind = self.embed_tokens(ids), ids.device.type
        if torch.is_autocast_enabled(kind):
            x = x.to(torch.get_autocast_dtype(kind))
        for layer, attend in zip(self.layers, attends):
            x = layer(x, turn, attend)
        return self.norm(x)


class Transformer(nn.Module):
    speeds: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.model = Trunk(config)
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size, bias=False)
        nn.init.normal_(self.lm_head.weight, std=0.002)
        self.register_buffer("speeds", torch.from_numpy(config.rotary_angles(1)).float(), persistent=False)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> Transformer:
        model = cls(checkpoint.config)
        model.load_state_dict({name: torch.from_numpy(checkpoint.floats(name)) for name in model.config.shapes()})
        return model

    def checkpoint(self) -> Checkpoint:
        """A float32 copy of the weights."""
        return Checkpoint(self.config, {name: t.cpu().numpy().copy() for name, t in self.state_dict().items()})

    def turn(self, positions: Tensor) -> Tensor:
        angles = positions[:, None] * self.speeds
        return torch.stack((angles.cos(), angles.sin()))

    def forward(self, ids: Tensor) -> Tensor:
        """(rows, tokens) to the logits after each token, (rows, tokens, vocabulary)."""
        turn = self.turn(torch.arange(ids.shape[1], device=ids.device))
        return self.lm_head(self.model(ids, turn, [causal_attention] * self.config.num_hidden_layers))
