"""The fast engine: ONNX Runtime with int8 weights."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from arrange_cli.model.checkpoint import Checkpoint, Config
from arrange_cli.model.engine import Cache, Feed

# ONNX Runtime's own builds report their use to Microsoft and keep a device id, unless this is set before the import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime as ort

LANES = 4
POSITIONS = 4096
# Importing onnx takes as long as a sketch takes to arrange, so the graphs that every run needs are shipped.
GRAPHS = Path(__file__).with_name("graphs")
NORMS = {
    "attention_norm": "input_layernorm",
    "q_norm": "self_attn.q_norm",
    "k_norm": "self_attn.k_norm",
    "mlp_norm": "post_attention_layernorm",
}
MATRICES = {
    "qkv": ("self_attn.q", "self_attn.k", "self_attn.v"),
    "out": ("self_attn.o",),
    "gate": ("mlp.gate",),
    "up": ("mlp.up",),
    "down": ("mlp.down",),
}


def _session(model: bytes, arrays: dict[str, np.ndarray]) -> ort.InferenceSession:
    ort.disable_telemetry_events()  # for builds that ignore the variable
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1  # steps are too small to share; each core runs writers of its own
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    values = [ort.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
    if values:
        options.add_external_initializers(list(arrays), values)
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def weight_limit() -> int:
    """127, or 63 on a processor that adds pairs of products in 16 bits and so saturates, as AVX2 does."""
    inputs = {"x": np.full((4, 64), 255, np.uint8), "w": np.full((64, 16), 127, np.int8)}
    (product,) = _session((GRAPHS / "probe.onnx").read_bytes(), {}).run(None, inputs)
    return 127 if (product == 64 * 255 * 127).all() else 63


def weight_arrays(checkpoint: Checkpoint, limit: int) -> dict[str, np.ndarray]:
    """The weights under the graph's names, matrices transposed, with int8 values within ±limit."""
    angles = checkpoint.config.rotary_angles(np.arange(POSITIONS))
    arrays = {"cos": np.cos(angles).astype(np.float32), "sin": np.sin(angles).astype(np.float32)}
    arrays["embedding"] = checkpoint.floats("model.embed_tokens.weight")
    arrays["norm"], arrays["head"] = checkpoint.floats("model.norm.weight"), checkpoint.floats("lm_head.weight").T
    for layer in range(checkpoint.config.num_hidden_layers):
        for name, stored in NORMS.items():
            arrays[f"{layer}.{name}"] = checkpoint.floats(f"model.layers.{layer}.{stored}.weight")
        for name, fused in MATRICES.items():
            rows, scales = zip(*(checkpoint.integers(f"model.layers.{layer}.{n}_proj.weight", limit) for n in fused))
            arrays[f"{layer}.{name}"] = np.concatenate(rows).T
            arrays[f"{layer}.{name}_scale"] = np.concatenate(scales).ravel()
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


class _Lanes:
    """One thread's bindings. A cache keeps its lane from call to call, and an idle lane runs one token of padding."""

    def __init__(self, engine: OnnxEngine) -> None:
        self.session, self.binding = engine.session, engine.session.io_binding()
        self.idle = [engine.new_cache(1) for _ in range(engine.lanes)]
        self.caches = list(self.idle)
        self.counts, self.lasts = np.ones((2, engine.lanes), np.int64)
        self.lengths = np.ones((2, engine.lanes), np.int32)  # each lane's length less one, and in full
        self.logits = np.zeros((1, engine.lanes, engine.config.vocab_size), np.float32)
        self._bind("counts", self.counts)
        self._bind("lasts", self.lasts)
        self.binding.bind_output("logits", "cpu", 0, np.float32, self.logits.shape, self.logits.ctypes.data)
        for lane, cache in enumerate(self.idle):
            self._bind(f"last_{lane}", self.lengths[0, lane : lane + 1])
            self._bind(f"total_{lane}", self.lengths[1, lane : lane + 1])
            self._seat(lane, cache)

    def _bind(self, name: str, array: np.ndarray) -> None:
        self.binding.bind_input(name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data)

    def _seat(self, lane: int, cache: Cache) -> None:
        self.caches[lane] = cache
        arrays = cache.array.reshape(-1, 1, *cache.array.shape[2:])
        for n, array in enumerate(arrays):
            self._bind(f"cache_{lane}_{n}", array)
            self.binding.bind_output(f"cache_{lane}_{n}_out", "cpu", 0, np.float32, array.shape, array.ctypes.data)

    def run(self, feeds: Sequence[Feed]) -> np.ndarray:
        tokens = dict(feeds)
        arriving = [cache for cache in tokens if cache not in self.caches]
        for lane, cache in enumerate(self.caches):
            if cache not in tokens and (arriving or cache is not self.idle[lane]):
                self._seat(lane, arriving.pop(0) if arriving else self.idle[lane])
        rows = [tokens.get(cache, (0,)) for cache in self.caches]
        for cache, new in feeds:
            if cache.length + len(new) > cache.capacity:
                raise ValueError(f"{cache.length + len(new)} tokens do not fit a cache of {cache.capacity}")
            cache.length += len(new)
        self.counts[:] = [len(row) for row in rows]
        self.lasts[:] = self.counts.cumsum() - 1
        self.lengths[1] = [max(1, cache.length) for cache in self.caches]
        self.lengths[0] = self.lengths[1] - 1
        ids = np.array([[token for row in rows for token in row]], np.int64)
        self._bind("ids", ids)
        self.session.run_with_iobinding(self.binding)
        return self.logits[0, [self.caches.index(cache) for cache in tokens]]


class OnnxEngine:
    def __init__(self, checkpoint: Checkpoint, limit: int | None = None) -> None:
        self.config, self.lanes = checkpoint.config, LANES
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.workers = min(4, cores or 1)  # beyond four, threads mostly wait for Python's lock
        arrays = weight_arrays(checkpoint, limit or weight_limit())
        if self.config == Config():
            graph = (GRAPHS / "model.onnx").read_bytes()
        else:
            from arrange_cli.model.onnx_graph import build

            graph = build(self.config, LANES, arrays)
        self.session = _session(graph, arrays)
        self._threads = threading.local()

    def new_cache(self, capacity: int) -> Cache:
        return Cache(self.config, min(capacity, POSITIONS))

    def run(self, feeds: Sequence[Feed]) -> np.ndarray:
        if not hasattr(self._threads, "lanes"):
            self._threads.lanes = _Lanes(self)
        lanes: _Lanes = self._threads.lanes
        return lanes.run(feeds)
