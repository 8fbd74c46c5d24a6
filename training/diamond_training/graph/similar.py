"""How many training stones are like a given one, as a table in the graph.

Alike means the same shape, within one grade of colour and of clarity, and within about 10% of the weight.
"""

import numpy as np
from onnx import TensorProto
from scipy.ndimage import convolve

from diamond_pricer.stones.fields import Rows
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.features import INPUTS, MEASURE, Ramp, add_ramps

_AXES = ("shape", "log_carat", "color", "clarity")
_CELL = np.array([1, 0.04, 1, 1])
_REACH = np.array([0, 2, 1, 1])


class SimilarStones:
    def __init__(self, measures: Rows) -> None:
        values = measures[:, [MEASURE[axis] for axis in _AXES]].astype(float)
        # An empty rim, where everything further out is counted.
        self._first = values.min(axis=0) - (_REACH + 1) * _CELL
        cells = np.rint((values - self._first) / _CELL).astype(int)
        counts = np.zeros(cells.max(axis=0) + _REACH + 2)
        np.add.at(counts, tuple(cells.T), 1)
        self._counts = convolve(counts, np.ones(2 * _REACH + 1), mode="constant")

    def add_to(self, graph: Graph, inputs: Tensor) -> Tensor:
        last = np.array(self._counts.shape) - 1
        spans = [Ramp(*span) for span in zip(_AXES, self._first, self._first + last * _CELL, strict=True)]
        cell = graph.op("Round", graph.op("Mul", add_ramps(graph, inputs, INPUTS, spans), last))
        strides = np.array(self._counts.strides)[:, None] // self._counts.itemsize
        place = graph.op("Cast", graph.op("MatMul", cell, strides), to=TensorProto.INT64)
        return graph.op("Gather", self._counts.ravel(), place)
