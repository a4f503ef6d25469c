"""The model as an ONNX graph, in which several contexts share every matrix product.

The tokens of all lanes stand end to end on one axis, however many each lane brings: a whole prompt or a single
token. Only attention is split by lane, and it updates that lane's cache in place. Each token is quantized on its own
scale, so no lane's result depends on the others.

The graph holds no weights. It names the arrays of `onnx_engine.weight_arrays`, which the session is given.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from arrange_cli.model.checkpoint import Config

MICROSOFT = "com.microsoft"
FLOAT, INT32, INT64 = TensorProto.FLOAT, TensorProto.INT32, TensorProto.INT64


class _Graph:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        for name, array in arrays.items():
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
            tensor.external_data.add(key="location", value=name)
            self.constants.append(tensor)

    def constant(self, value: Any, dtype: type = np.int64) -> str:
        self.constants.append(numpy_helper.from_array(np.array(value, dtype), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def many(self, op: str, inputs: list[str], outputs: int | list[str], **attributes: Any) -> list[str]:
        names = [f"n{len(self.nodes)}_{k}" for k in range(outputs)] if isinstance(outputs, int) else outputs
        self.nodes.append(helper.make_node(op, inputs, names, **attributes))
        return names

    def one(self, op: str, *inputs: str, **attributes: Any) -> str:
        return self.many(op, list(inputs), 1, **attributes)[0]

    def serialize(self, inputs: Mapping[str, int], outputs: list[str]) -> bytes:
        graph = helper.make_graph(
            self.nodes,
            "arrange",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, FLOAT, None) for name in outputs],
            self.constants,
        )
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()


def build(config: Config, lanes: int, arrays: Mapping[str, np.ndarray]) -> bytes:
    """Only the names, shapes and types of `arrays` matter.

    Inputs: `ids` (1, tokens); `counts` (lanes), the tokens of each; `lasts` (lanes), where each lane's last token
    stands; for each lane K, `last_K` and `total_K`, its length afterwards less one and in full; and `cache_K_N`,
    the Nth layer-and-kind of `Cache.array`, which is also the output `cache_K_N_out`. The output is `logits`.
    """
    g = _Graph(arrays)
    head, heads, key_heads = config.head_dim, config.num_attention_heads, config.num_key_value_heads
    by_head, flat, vector = g.constant([1, 0, -1, head]), g.constant([1, 0, -1]), g.constant([-1])
    qkv_sizes = g.constant([heads * head, key_heads * head, key_heads * head])
    unit, tiny, middle = g.constant(1 / 127, np.float32), g.constant(1e-9, np.float32), g.constant(128, np.uint8)

    def norm(x: str, name: str) -> str:
        return g.one("SimplifiedLayerNormalization", x, name, axis=-1, epsilon=config.rms_norm_eps)

    def project(x: str, *names: str) -> list[str]:
        """x times each of the 8-bit matrices."""
        size = g.one("Max", g.one("ReduceMax", g.one("Abs", x), vector), tiny)
        small = g.one("QuantizeLinear", g.one("Div", x, size), unit, middle)
        zeros = [middle] * (2 if arrays[names[0]].dtype == np.uint8 else 1)  # of x, and of the matrix
        products = [
            g.one("MatMulIntegerToFloat", small, n, unit, f"{n}_scale", *zeros, domain=MICROSOFT) for n in names
        ]
        return [g.one("Mul", product, size) for product in products]

    def norm_heads(x: str, name: str) -> str:
        return g.one("Reshape", norm(g.one("Reshape", x, by_head), name), flat)

    def attend(x: str, layer: int) -> str:
        q, k, v = g.many("Split", [*project(x, f"{layer}.qkv"), qkv_sizes], 3, axis=2)
        packed = g.one("Concat", norm_heads(q, f"{layer}.q_norm"), norm_heads(k, f"{layer}.k_norm"), v, axis=2)
        heard = [f"heard_{lane}_{layer}" for lane in range(lanes)]
        for lane, own in enumerate(g.many("Split", [packed, "counts"], lanes, axis=1)):
            past = [f"cache_{lane}_{2 * layer}", f"cache_{lane}_{2 * layer + 1}"]
            g.many(
                "GroupQueryAttention",
                [own, "", "", *past, f"last_{lane}", f"total_{lane}", "cos", "sin"],
                [heard[lane], *(f"{name}_out" for name in past)],
                domain=MICROSOFT,
                num_heads=heads,
                kv_num_heads=key_heads,
                do_rotary=1,
            )
        return g.one("Concat", *heard, axis=1)

    x = g.one("Gather", "embedding", "ids")
    for layer in range(config.num_hidden_layers):
        heard = attend(norm(x, f"{layer}.attention_norm"), layer)
        if layer == config.num_hidden_layers - 1:  # from here on only each lane's last token matters
            x, heard = (g.one("Gather", each, "lasts", axis=1) for each in (x, heard))
        x = g.one("Add", x, *project(heard, f"{layer}.out"))
        gate, up = project(norm(x, f"{layer}.mlp_norm"), f"{layer}.gate", f"{layer}.up")
        silu = g.one("QuickGelu", gate, domain=MICROSOFT, alpha=1.0)
        x = g.one("Add", x, *project(g.one("Mul", silu, up), f"{layer}.down"))
    g.many("MatMul", [norm(x, "norm"), "head"], ["logits"])

    caches = [f"cache_{lane}_{n}" for lane in range(lanes) for n in range(2 * config.num_hidden_layers)]
    inputs = dict.fromkeys(("ids", "counts", "lasts"), INT64) | dict.fromkeys(caches, FLOAT)
    inputs |= {f"{name}_{lane}": INT32 for name in ("last", "total") for lane in range(lanes)}
    return g.serialize(inputs, ["logits", *(f"{name}_out" for name in caches)])


def build_probe() -> bytes:
    """`y` is the integer product of the inputs `x` and `w`, by the kernel that the model's products use."""
    g = _Graph({})
    one = g.constant(1, np.float32)
    g.many("MatMulIntegerToFloat", ["x", "w", one, one], ["y"], domain=MICROSOFT)
    return g.serialize({"x": TensorProto.UINT8, "w": TensorProto.INT8}, ["y"])
