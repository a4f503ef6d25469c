"""The fast engine: ONNX Runtime with int8 weights."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from arrange_cli.model.checkpoint import Checkpoint, Config
from arrange_cli.model.engine import Cache, Feed

# ONNX Runtime's own builds report their use to Microsoft and keep a device id, unless this is set before the import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime as ort

LANES = 3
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


def _session(model: bytes, arrays: dict[str, np.ndarray], threads: int = 1) -> ort.InferenceSession:
    ort.disable_telemetry_events()  # for builds that ignore the variable
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between calls, its cores are for others
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    values = [ort.OrtValue.ortvalue_from_numpy(array) for array in arrays.values()]
    if values:
        options.add_external_initializers(list(arrays), values)
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def exact_type() -> str:
    """int8, or the slower uint8 on a processor that adds int8 products in 16 bits and so saturates, as AVX2 does."""
    inputs = {"x": np.full((4, 64), 255, np.uint8), "w": np.full((64, 16), 127, np.int8)}
    (product,) = _session((GRAPHS / "probe.onnx").read_bytes(), {}).run(None, inputs)
    return "int8" if (product == 64 * 255 * 127).all() else "uint8"


def weight_arrays(checkpoint: Checkpoint, kind: str) -> dict[str, np.ndarray]:
    """The weights under the graph's names, matrices transposed. As uint8 they are 128 higher."""
    angles = checkpoint.config.rotary_angles(np.arange(POSITIONS))
    arrays = {"cos": np.cos(angles).astype(np.float32), "sin": np.sin(angles).astype(np.float32)}
    arrays["embedding"] = checkpoint.floats("model.embed_tokens.weight")
    arrays["norm"], arrays["head"] = checkpoint.floats("model.norm.weight"), checkpoint.floats("lm_head.weight").T
    for layer in range(checkpoint.config.num_hidden_layers):
        for name, stored in NORMS.items():
            arrays[f"{layer}.{name}"] = checkpoint.floats(f"model.layers.{layer}.{stored}.weight")
        for name, fused in MATRICES.items():
            rows, scales = zip(*(checkpoint.integers(f"model.layers.{layer}.{n}_proj.weight") for n in fused))
            matrix = np.concatenate(rows).T
            arrays[f"{layer}.{name}"] = matrix if kind == "int8" else matrix.view(np.uint8) ^ 128
            arrays[f"{layer}.{name}_scale"] = np.concatenate(scales).ravel()
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


class _Lanes:
    """One thread's bindings. A cache keeps its lane from call to call, and an idle lane runs one token of padding."""

    def __init__(self, engine: OnnxEngine, session: ort.InferenceSession) -> None:
        self.session, self.binding = session, session.io_binding()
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
    """Steps are too small to share well, so each core runs writers of its own. Only a thread that is alone shares."""

    def __init__(self, checkpoint: Checkpoint, kind: str | None = None) -> None:
        self.config, self.lanes = checkpoint.config, LANES
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.workers = min(4, cores or 1)  # beyond four, threads mostly wait for Python's lock
        kind = kind or exact_type()
        arrays = weight_arrays(checkpoint, kind)
        if self.config == Config():
            graph = (GRAPHS / f"{kind}.onnx").read_bytes()
        else:
            from arrange_cli.model.onnx_graph import build

            graph = build(self.config, LANES, arrays)
        self._session = lru_cache(partial(_session, graph, arrays))  # by the number of threads
        self._session(1)
        self._threads = threading.local()

    def new_cache(self, capacity: int) -> Cache:
        return Cache(self.config, min(capacity, POSITIONS))

    def run(self, feeds: Sequence[Feed], alone: bool = False) -> np.ndarray:
        threads = self.workers if alone else 1
        lanes: dict[int, _Lanes] = vars(self._threads).setdefault("lanes", {})
        if threads not in lanes:
            lanes[threads] = _Lanes(self, self._session(threads))
        return lanes[threads].run(feeds)
