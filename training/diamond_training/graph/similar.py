"""How many training stones are like a given one, as a table in the graph.

For a white stone, alike means the same shape, within one grade of colour and of clarity, and within about 10% of the
weight. For a fancy one it means the same colour, within one step of intensity, and within about 25% of the weight.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from diamond_pricer.stones.fields import Rows
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.features import MEASURE


class _Axis(NamedTuple):
    name: str
    cell: float
    # How many cells to each side count as alike.
    reach: int


_WHITE = (_Axis("shape", 1, 0), _Axis("log_carat", 0.04, 2), _Axis("color", 1, 1), _Axis("clarity", 1, 1))
_FANCY = (_Axis("fancy_color", 1, 0), _Axis("log_carat", 0.1, 2), _Axis("fancy_intensity", 1, 1))


class SimilarStones:
    def __init__(self, measures: Rows, fancy: bool) -> None:
        self._names, cells, reaches = zip(*(_FANCY if fancy else _WHITE), strict=True)
        self._cell, reach = np.array(cells), np.array(reaches)
        values = self._values(measures)
        # An empty rim, where everything further out is counted.
        self._first = values.min(axis=0) - (reach + 1) * self._cell
        places = np.rint((values - self._first) / self._cell).astype(int)
        counts = np.zeros(places.max(axis=0) + reach + 2)
        np.add.at(counts, tuple(places.T), 1)
        for axis, steps in enumerate(reaches):
            counts = np.sum([np.roll(counts, step, axis) for step in range(-steps, steps + 1)], axis=0)
        self._counts, self._last = counts, np.array(counts.shape) - 1

    def count(self, measures: Rows) -> np.ndarray:
        places = np.rint((self._values(measures) - self._first) / self._cell).clip(0, self._last).astype(int)
        return np.asarray(self._counts[tuple(places.T)])

    def add_to(self, graph: Graph, inputs: Tensor, names: Sequence[str]) -> Tensor:
        """As `count`. `names` are the quantities of the inputs."""
        shares = np.eye(len(names))[:, [names.index(name) for name in self._names]] / (self._cell * self._last)
        along = graph.op("Clip", graph.linear(inputs, shares, -self._first / (self._cell * self._last)), 0, 1)
        cell = graph.op("Round", graph.op("Mul", along, self._last))
        strides = np.array(self._counts.strides)[:, None] // self._counts.itemsize
        place = graph.op("Cast", graph.linear(cell, strides), to=TensorProto.INT64)
        return graph.op("Gather", graph.constant(self._counts.ravel()), place)

    def _values(self, measures: Rows) -> np.ndarray:
        return np.asarray(np.nan_to_num(measures[:, [MEASURE[name] for name in self._names]]), float)
