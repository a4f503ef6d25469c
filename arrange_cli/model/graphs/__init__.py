"""The ONNX graphs for the shipped dimensions, which hold no weights."""
