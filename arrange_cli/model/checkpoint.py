"""A checkpoint: a folder with config.json and model.safetensors. Nothing is ever unpickled."""

from __future__ import annotations

import json
import math
import re
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from arrange_cli.errors import ArrangeError
from arrange_cli.files.atomic import write_atomically
from arrange_cli.remiz.vocabulary import WORDS

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent.parent / "weights"
CONFIG_FILE, WEIGHTS_FILE = "config.json", "model.safetensors"
_DAMAGE = (OSError, ValueError, TypeError, KeyError, AttributeError, OverflowError, safetensors.SafetensorError)


@dataclass(frozen=True)
class Config:
    """The model's dimensions, under the names of Hugging Face's Qwen3."""

    vocab_size: int = 832
    hidden_size: int = 512
    intermediate_size: int = 1280
    num_hidden_layers: int = 9
    num_attention_heads: int = 8
    num_key_value_heads: int = 2
    head_dim: int = 64
    max_position_embeddings: int = 2048
    rope_theta: float = 10000.0
    rms_norm_eps: float = 1e-6

    def shapes(self) -> dict[str, tuple[int, ...]]:
        width, inner, head = self.hidden_size, self.intermediate_size, self.head_dim
        queries, keys = self.num_attention_heads * head, self.num_key_value_heads * head
        layer = {
            "input_layernorm": (width,),
            "self_attn.q_proj": (queries, width),
            "self_attn.k_proj": (keys, width),
            "self_attn.v_proj": (keys, width),
            "self_attn.o_proj": (width, queries),
            "self_attn.q_norm": (head,),
            "self_attn.k_norm": (head,),
            "post_attention_layernorm": (width,),
            "mlp.gate_proj": (inner, width),
            "mlp.up_proj": (inner, width),
            "mlp.down_proj": (width, inner),
        }
        shapes = {f"model.layers.{k}.{name}": s for k in range(self.num_hidden_layers) for name, s in layer.items()}
        shapes |= {"model.embed_tokens": (self.vocab_size, width), "model.norm": (width,)}
        return {f"{name}.weight": shape for name, shape in (shapes | {"lm_head": (self.vocab_size, width)}).items()}

    def rotary_angles(self, positions: int | np.ndarray) -> np.ndarray:
        """(*positions, head_dim / 2)"""
        return np.multiply.outer(positions, self.rope_theta ** (-np.arange(0, self.head_dim, 2) / self.head_dim))


@dataclass
class Checkpoint:
    config: Config
    tensors: dict[str, np.ndarray]  # as stored: an int8 matrix has its row scales under its name plus "_scale"

    def floats(self, name: str) -> np.ndarray:
        values = self.tensors[name].astype(np.float32)
        return values * self.tensors[f"{name}_scale"].reshape(-1, 1) if f"{name}_scale" in self.tensors else values

    def integers(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A matrix as int8 rows, and the (rows, 1) scales that restore them."""
        if f"{name}_scale" in self.tensors:
            return self.tensors[name], self.tensors[f"{name}_scale"].astype(np.float32).reshape(-1, 1)
        matrix = self.floats(name)
        scales = np.maximum(np.abs(matrix).max(1, keepdims=True), 1e-12).astype(np.float32) / 127
        return np.rint(matrix / scales).astype(np.int8), scales

    def compact(self) -> Checkpoint:
        """As the shipped weights are stored: projections in int8, the rest in float16."""
        tensors = {}
        for name in self.config.shapes():
            if name.endswith("_proj.weight"):
                tensors[name], tensors[f"{name}_scale"] = self.integers(name)
            else:
                tensors[name] = self.tensors[name].astype(np.float16)
        return Checkpoint(self.config, tensors)

    def save(self, folder: Path) -> None:
        layout = {"model_type": "qwen3", "architectures": ["Qwen3ForCausalLM"], "hidden_act": "silu"}
        config = {"format_version": FORMAT_VERSION, **layout, "tie_word_embeddings": False, **asdict(self.config)}
        write_atomically(folder / CONFIG_FILE, json.dumps(config, indent=1).encode())
        write_atomically(folder / WEIGHTS_FILE, safetensors.numpy.save(self.tensors))


def load_checkpoint(weights: str | Path | None = None) -> Checkpoint:
    """From a folder or a Hugging Face repo id; by default, the shipped weights."""
    folder = SHIPPED if weights is None else _locate(weights)
    for name in (CONFIG_FILE, WEIGHTS_FILE):
        if not (folder / name).is_file():
            raise ArrangeError(f"{weights or folder} is not a checkpoint: it has no {name}")
    try:
        stored = json.loads((folder / CONFIG_FILE).read_bytes())
        if stored.get("format_version", 1) > FORMAT_VERSION:
            raise ArrangeError(f"{weights} has checkpoint format {stored['format_version']}; upgrade arrange to use it")
        config = Config(**{name: type(usual)(stored[name]) for name, usual in asdict(Config()).items()})
        checkpoint = Checkpoint(config, safetensors.numpy.load_file(folder / WEIGHTS_FILE))
        _verify(checkpoint)
    except _DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise ArrangeError(f"the checkpoint {weights or folder} is damaged or not one of ours: {cause}") from error
    return checkpoint


def _verify(checkpoint: Checkpoint) -> None:
    _verify_config(checkpoint.config, len(checkpoint.tensors))
    shapes = checkpoint.config.shapes()
    scales = {f"{name}_scale" for name in shapes if checkpoint.tensors[name].dtype == np.int8}
    if spare := checkpoint.tensors.keys() - shapes.keys() - scales:
        raise ValueError(f"its {CONFIG_FILE} has no place for {min(spare)}")
    for name, shape in shapes.items():
        tensor = checkpoint.tensors[name]
        if tensor.shape != shape:
            raise ValueError(f"{name} has the shape {tensor.shape}, not {shape}")
        numbers = checkpoint.tensors[f"{name}_scale"].reshape(shape[0]) if tensor.dtype == np.int8 else tensor
        if not np.isfinite(numbers).all():
            raise ValueError(f"{name} holds values that are not numbers")


def _verify_config(config: Config, tensors: int) -> None:
    for name, value in asdict(config).items():
        if not 0 < value < math.inf:
            raise ValueError(f"its {name} is {value}")
    if config.num_hidden_layers > tensors:
        raise ValueError(f"it does not hold {config.num_hidden_layers} layers")
    if config.vocab_size < len(WORDS):
        raise ValueError("its vocabulary is too small")


def _locate(weights: str | Path) -> Path:
    path = Path(weights).expanduser()
    if path.is_dir():
        return path
    # A path under a folder that exists is a slip of the hand, and is not sent to the hub.
    if isinstance(weights, Path) or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", weights) or path.parent.is_dir():
        raise ArrangeError(f"the weights {weights} are neither a folder nor a Hugging Face repo id (owner/name)")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(weights, allow_patterns=[CONFIG_FILE, WEIGHTS_FILE]))
    except Exception as error:  # the hub raises its own errors and those of its HTTP client
        cause = str(error).strip().partition("\n")[0]
        raise ArrangeError(f"{weights} is no folder, and Hugging Face did not serve it: {cause}") from error
