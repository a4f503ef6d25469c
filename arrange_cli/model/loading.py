"""Choosing an engine for a checkpoint."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

from arrange_cli.errors import ArrangeError, require
from arrange_cli.model.checkpoint import load_checkpoint
from arrange_cli.model.engine import Engine

DEVICES = ("cpu", "cuda", "torch-cpu")


def load_engine(weights: str | PathLike[str] | None = None, device: str = "cpu") -> Engine:
    """`cpu` is ONNX Runtime in int8. `cuda` is torch, and so is `torch-cpu`, the float32 reference."""
    if device not in DEVICES:
        raise ArrangeError(f"unknown device {device!r}; choose from {', '.join(DEVICES)}")
    if not isinstance(weights, str | PathLike | None):
        raise ArrangeError(f"weights takes a path or a repo id, not {type(weights).__name__}")
    checkpoint = load_checkpoint(Path(weights) if isinstance(weights, PathLike) else weights)
    if device == "cpu":
        from arrange_cli.model.onnx_engine import OnnxEngine

        return OnnxEngine(checkpoint)
    require("train", f"--device {device}", "torch")
    from arrange_cli.model.torch_engine import TorchEngine

    return TorchEngine(checkpoint, device.removeprefix("torch-"))
