"""Writes the graphs in this folder again, from onnx_graph.py."""

from arrange_cli.model.checkpoint import load_checkpoint
from arrange_cli.model.onnx_engine import GRAPHS, LANES, weight_arrays
from arrange_cli.model.onnx_graph import build, build_probe


def usual_graphs() -> dict[str, bytes]:
    checkpoint = load_checkpoint()
    models = {
        f"{kind}.onnx": build(checkpoint.config, LANES, weight_arrays(checkpoint, kind)) for kind in ("int8", "uint8")
    }
    return models | {"probe.onnx": build_probe()}


if __name__ == "__main__":
    for name, graph in usual_graphs().items():
        (GRAPHS / name).write_bytes(graph)
