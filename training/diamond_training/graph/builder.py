"""A small builder of ONNX graphs. Each takes rows of numbers and gives one matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

from diamond_pricer.registry.runtime import INPUT, OUTPUT, Runtime
from diamond_pricer.stones.fields import COLUMNS

# Pinned, because a new onnx package stamps versions that an older runtime refuses.
IR_VERSION, OPSET, ML_OPSET = 8, 17, 3

Tensor = str


class Graph:
    input: Tensor = INPUT

    def __init__(self, width: int = len(COLUMNS)) -> None:
        self._width = width
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: Tensor | ArrayLike, **attributes: Any) -> Tensor:
        """Add a node. An input that isn't a tensor's name becomes a float32 constant."""
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, count: int, *inputs: Tensor | ArrayLike, **attributes: Any) -> list[Tensor]:
        """Add a node that has `count` outputs."""
        outputs = [f"{kind.lower()}{len(self._nodes)}_{place}" for place in range(count)]
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def constant(self, values: ArrayLike, dtype: type = np.float32) -> Tensor:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def split(self, tensor: Tensor, widths: Sequence[int]) -> list[Tensor]:
        return self.ops("Split", len(widths), tensor, self.constant(widths, np.int64), axis=1)

    def columns(self, tensor: Tensor, places: Sequence[int]) -> Tensor:
        return self.op("Gather", tensor, self.constant(places, np.int64), axis=1)

    def join(self, *tensors: Tensor) -> Tensor:
        return self.op("Concat", *tensors, axis=1)

    def floats(self, tensor: Tensor) -> Tensor:
        return self.op("Cast", tensor, to=TensorProto.FLOAT)

    def include(self, model: onnx.ModelProto, given: Tensor) -> Tensor:
        """Feed a tensor to a converted estimator, and return that estimator's last output."""
        inner = onnx.compose.add_prefix(model, f"estimator{len(self._nodes)}_").graph
        self._nodes.append(helper.make_node("Identity", [given], [inner.input[0].name]))
        self._nodes.extend(inner.node)
        self._constants.extend(inner.initializer)
        return str(inner.output[-1].name)

    def export(self, answers: Tensor) -> bytes:
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Identity", [answers], [OUTPUT])],
            "diamond-pricer",
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["stones", self._width])],
            [helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ["stones", None])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("ai.onnx.ml", ML_OPSET)]
        return bytes(helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets).SerializeToString())

    def runtime(self, answers: Tensor) -> Runtime:
        return Runtime(self.export(answers))
