"""A small ReLU network, beside a linear path, that can't fall as a rising input rises.

Each hidden unit is rising, falling or free. A weight's sign is held to the product of the signs of its two
ends, and a free unit takes nothing from a signed one. So the output is monotone for every input.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from diamond_pricer.stones.fields import Rows
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.features import Floats


def _bounds(sources: Floats, targets: Floats) -> tuple[Floats, Floats]:
    sign, signed = np.outer(sources, targets), sources[:, None] != 0
    return np.where(signed & (sign >= 0), 0, -np.inf), np.where(signed & (sign <= 0), 0, np.inf)


class Network:
    def __init__(self, rising: Sequence[bool], hidden: Sequence[int], outputs: int, rng: np.random.Generator) -> None:
        pattern = [1, -1, 1, -1, 1, -1, 1, 0] if any(rising) else [0]
        signs = [np.array(rising, float), *(np.resize(pattern, n).astype(float) for n in hidden)]
        signs.append(np.ones(outputs))
        # The last pair is the linear path.
        bounds = [_bounds(*ends) for ends in (*pairwise(signs), (signs[0], signs[-1]))]
        shapes = [low.shape for low, _ in bounds]
        self._shapes = [*shapes, *((width,) for _, width in shapes[:-1])]
        # One flat vector, so that a step of the optimiser is a handful of array operations.
        size = sum(int(np.prod(shape)) for shape in self._shapes)
        self._flat = np.zeros(size, np.float32)
        self._least, self._most = np.full(size, -np.inf, np.float32), np.full(size, np.inf, np.float32)
        self.layers, self.linear, self.biases = self._parts(self._flat)
        views = zip(self._views(self._least), self._views(self._most), bounds, strict=False)
        for least, most, (low, high) in views:
            least[:], most[:] = low, high
        for layer, (low, high) in zip(self.layers, bounds, strict=False):
            draw = rng.normal(0, 1 / np.sqrt(len(layer)), layer.shape)
            layer[:] = np.clip(draw, low, high)
        self.layers[-1] *= 0.1

    def let_fall(self, feature: int, slope: float) -> None:
        """Let the linear path fall along one rising feature, by `slope` at most."""
        self._parts(self._least)[1][feature] = -slope

    def __call__(self, features: Rows) -> Rows:
        return self._forward(features)[-1]

    def train(
        self,
        batch: Callable[[], tuple[Rows, Callable[[Rows], Rows]]],
        *,
        steps: int,
        rate: float,
        hidden_penalty: float,
        linear_penalty: float,
    ) -> None:
        """Adam, clipping to the bounds after each step.

        `batch` gives features, and the loss's gradient as a function of the network's output for them.
        """
        gradient, penalty, mean, square = np.zeros((4, len(self._flat)), np.float32)
        layers, linear, biases = self._parts(gradient)
        hidden_part, linear_part, _ = self._parts(penalty)
        for part in hidden_part:
            part[:] = hidden_penalty
        linear_part[:] = linear_penalty
        for step in range(1, steps + 1):
            features, slope_at = batch()
            *activations, output = self._forward(features)
            back = (slope_at(output) / len(features)).astype(np.float32)
            np.matmul(features.T, back, out=linear)
            for depth in reversed(range(len(layers))):
                np.matmul(activations[depth].T, back, out=layers[depth])
                back.sum(axis=0, out=biases[depth])
                if depth:
                    back = np.dot(back, self.layers[depth].T) * (activations[depth] > 0)
            gradient += penalty * self._flat
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient + 1e-20 - square)
            pace = rate * min(1, 20 * step / steps) * (1 - step / (steps + 1))
            pace *= (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            self._flat -= pace * mean / (np.sqrt(square) + 1e-8)
            np.clip(self._flat, self._least, self._most, out=self._flat)
            if step % 16 == 0:
                # Values that decay to subnormal floats slow the processor many times over.
                self._flat[np.abs(self._flat) < 1e-7] = 0
                mean[np.abs(mean) < 1e-20] = 0

    def add_to(self, graph: Graph, ramps: Tensor, mix: Floats, centre: Floats) -> Tensor:
        """Export, with `features = ramps @ mix - centre` folded into the weights."""
        tensor = graph.op("Gemm", ramps, mix @ self.layers[0], self.biases[0] - centre @ self.layers[0])
        for layer, bias in zip(self.layers[1:], self.biases[1:], strict=True):
            tensor = graph.op("Gemm", graph.op("Relu", tensor), layer, bias)
        return graph.op("Add", tensor, graph.op("Gemm", ramps, mix @ self.linear, -centre @ self.linear))

    def _forward(self, features: Rows) -> list[Rows]:
        activations = [features]
        for layer, bias in zip(self.layers[:-1], self.biases, strict=False):
            sums = activations[-1] @ layer
            sums += bias
            activations.append(np.maximum(sums, 0, out=sums))
        return [*activations, activations[-1] @ self.layers[-1] + self.biases[-1] + features @ self.linear]

    def _views(self, flat: Rows) -> list[Rows]:
        ends = np.cumsum([int(np.prod(shape)) for shape in self._shapes])
        return [part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), self._shapes, strict=True)]

    def _parts(self, flat: Rows) -> tuple[list[Rows], Rows, list[Rows]]:
        views = self._views(flat)
        count = len(views) // 2
        return views[:count], views[count], views[count + 1 :]
