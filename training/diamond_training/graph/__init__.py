"""The parts of a model's ONNX graph."""
