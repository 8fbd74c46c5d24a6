"""A small builder of ONNX graphs. Each takes rows of numbers and gives one matrix.

In between, a tensor has a row for each quantity and a column for each stone. Picking and joining quantities then copies
whole rows, which is quicker for a batch.
"""

from collections.abc import Callable, Sequence
from itertools import count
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
    def __init__(self, width: int = len(COLUMNS)) -> None:
        self._width = width
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._numbers = count()
        self.input = self.transpose(INPUT)

    def op(self, kind: str, *inputs: Tensor | ArrayLike, **attributes: Any) -> Tensor:
        """Add a node. An input that isn't a tensor's name becomes a float32 constant: a list, one for each quantity."""
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, results: int, *inputs: Tensor | ArrayLike, **attributes: Any) -> list[Tensor]:
        """Add a node that has several outputs."""
        outputs = [f"{kind.lower()}{next(self._numbers)}" for _ in range(results)]
        names = [given if isinstance(given, str) else self.constant(_upright(given)) for given in inputs]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def constant(self, values: ArrayLike, dtype: type = np.float32) -> Tensor:
        name = f"constant{next(self._numbers)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def transpose(self, tensor: Tensor) -> Tensor:
        return self.op("Transpose", tensor)

    def linear(self, tensor: Tensor, weights: ArrayLike, *plus: Tensor | ArrayLike) -> Tensor:
        """`weights` has a row for each of the tensor's quantities, and a column for each of the result's."""
        return self.op("Gemm", np.transpose(weights), tensor, *plus)

    def split(self, tensor: Tensor, widths: Sequence[int]) -> list[Tensor]:
        return self.ops("Split", len(widths), tensor, self.constant(widths, np.int64))

    def pick(self, tensor: Tensor, places: int | Sequence[int]) -> Tensor:
        return self.op("Gather", tensor, self.constant(places, np.int64))

    def join(self, *tensors: Tensor) -> Tensor:
        return self.op("Concat", *tensors, axis=0)

    def floats(self, tensor: Tensor) -> Tensor:
        return self.op("Cast", tensor, to=TensorProto.FLOAT)

    def only_if(self, condition: Tensor, build: Callable[[], Tensor], otherwise: Tensor) -> Tensor:
        """The nodes that `build` adds run only if the condition, a single value, is true."""

        def branch(add_nodes: Callable[[], Tensor]) -> onnx.GraphProto:
            outer = self._nodes, self._constants
            self._nodes, self._constants = [], []
            result = helper.make_tensor_value_info(add_nodes(), TensorProto.FLOAT, None)
            inner = helper.make_graph(self._nodes, f"branch{next(self._numbers)}", [], [result], self._constants)
            self._nodes, self._constants = outer
            return inner

        then_branch, else_branch = branch(build), branch(lambda: self.op("Identity", otherwise))
        return self.op("If", condition, then_branch=then_branch, else_branch=else_branch)

    def include(self, model: onnx.ModelProto, given: Tensor) -> Tensor:
        """Feed rows of features to a converted estimator, and return that estimator's last output."""
        inner = onnx.compose.add_prefix(model, f"estimator{next(self._numbers)}_").graph
        self._nodes.append(helper.make_node("Identity", [given], [inner.input[0].name]))
        self._nodes.extend(inner.node)
        self._constants.extend(inner.initializer)
        return str(inner.output[-1].name)

    def export(self, answers: Tensor) -> bytes:
        graph = helper.make_graph(
            [*self._nodes, helper.make_node("Transpose", [answers], [OUTPUT])],
            "diamond-pricer",
            [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["stones", self._width])],
            [helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ["stones", None])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("ai.onnx.ml", ML_OPSET)]
        return bytes(helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets).SerializeToString())

    def runtime(self, answers: Tensor) -> Runtime:
        return Runtime(self.export(answers))


def _upright(values: ArrayLike) -> ArrayLike:
    return np.reshape(values, (-1, 1)) if np.ndim(values) == 1 else values
