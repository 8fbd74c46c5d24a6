"""A small ReLU network, beside a linear path, that can't fall as a rising feature rises.

Each hidden unit is rising, falling or free. A weight's sign is held to the product of the signs of its two
ends, and a free unit takes nothing from a signed one. So the output is monotone for every input.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Floats

# Some features, and the loss's gradient as a function of the network's output for them.
Batch = tuple[Rows, Callable[[Rows], Rows]]
_UNIT_SIGNS = [1, -1, 1, -1, 1, -1, 1, 0]


@dataclass(frozen=True)
class Weights:
    layers: list[Rows]
    biases: list[Rows]
    linear: Rows

    @classmethod
    def random(cls, rising: Sequence[bool], hidden: Sequence[int], outputs: int, rng: np.random.Generator) -> "Weights":
        layers = [
            np.clip(rng.normal(0, 1 / np.sqrt(len(least)), least.shape), least, most).astype(np.float32)
            for least, most in _layer_bounds(rising, [*hidden, outputs])
        ]
        layers[-1] *= 0.1
        biases = [np.zeros(layer.shape[1], np.float32) for layer in layers]
        return cls(layers, biases, np.zeros((len(rising), outputs), np.float32))

    def __call__(self, features: Rows) -> Rows:
        return self.activations(features)[-1]

    def activations(self, features: Rows) -> list[Rows]:
        """The features, each hidden layer's values, and the output."""
        values = [features]
        for layer, bias in zip(self.layers[:-1], self.biases, strict=False):
            sums = values[-1] @ layer
            sums += bias
            values.append(np.maximum(sums, 0, out=sums))
        return [*values, values[-1] @ self.layers[-1] + self.biases[-1] + features @ self.linear]

    def for_features_less(self, centre: Rows) -> "Weights":
        """The same function, of features that have had `centre` taken from them."""
        first, *middle, last = self.biases
        return Weights(
            self.layers, [first + centre @ self.layers[0], *middle, last + centre @ self.linear], self.linear
        )

    def pruned(self) -> "Weights":
        """The same function, without the hidden units that nothing takes from."""
        layers, biases = [*self.layers], [*self.biases]
        for depth in reversed(range(len(layers) - 1)):
            # One unit always stays, since a layer can't be empty.
            used = np.union1d(np.flatnonzero(layers[depth + 1].any(axis=1)), [0])
            layers[depth], biases[depth] = layers[depth][:, used], biases[depth][used]
            layers[depth + 1] = layers[depth + 1][used]
        return Weights(layers, biases, self.linear)

    def flat(self) -> Rows:
        return np.concatenate([part.ravel() for part in (*self.layers, *self.biases, self.linear)], dtype=np.float32)

    def viewing(self, flat: Rows) -> "Weights":
        """Weights of this shape that are views of one vector."""
        shapes = [part.shape for part in (*self.layers, *self.biases, self.linear)]
        pieces = np.split(flat, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
        parts = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
        return Weights(parts[: len(self.layers)], parts[len(self.layers) : -1], parts[-1])


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    hidden_penalty: float
    linear_penalty: float
    # Whether the hidden layers are pulled towards their starting weights, as the linear path always is, or to zero.
    fine_tunes: bool = False


def _layer_bounds(rising: Sequence[bool], widths: Sequence[int]) -> list[tuple[Floats, Floats]]:
    hidden = (np.resize(_UNIT_SIGNS if any(rising) else [0], width) for width in widths[:-1])
    bounds = []
    for sources, targets in pairwise([np.array(rising, float), *hidden, np.ones(widths[-1])]):
        sign, signed = np.outer(sources, targets), sources[:, None] != 0
        bounds.append((np.where(signed & (sign >= 0), 0, -np.inf), np.where(signed & (sign <= 0), 0, np.inf)))
    return bounds


def backpropagate(weights: Weights, batch: Batch, into: Weights) -> None:
    """Writes the gradient of the batch's mean loss."""
    features, loss_gradient = batch
    *activations, output = weights.activations(features)
    back = (loss_gradient(output) / len(features)).astype(features.dtype)
    np.matmul(features.T, back, out=into.linear)
    for depth in reversed(range(len(weights.layers))):
        np.matmul(activations[depth].T, back, out=into.layers[depth])
        back.sum(axis=0, out=into.biases[depth])
        if depth:
            back = np.dot(back, weights.layers[depth].T)
            back *= activations[depth] > 0


def descend(
    start: Weights, rising: Sequence[bool], least_linear: Sequence[float], batch: Callable[[], Batch], plan: Schedule
) -> Weights:
    """Adam, clipping to the bounds after each step. All weights lie in one vector, so a step is a few operations."""
    flat = start.flat()
    preferred = flat.copy() if plan.fine_tunes else np.zeros_like(flat)
    start.viewing(preferred).linear[:] = start.linear
    gradient, penalty, mean, square = np.zeros((4, len(flat)), np.float32)
    least, most = np.full_like(flat, -np.inf), np.full_like(flat, np.inf)
    bounds = _layer_bounds(rising, [layer.shape[1] for layer in start.layers])
    for depth, (low, high) in enumerate(bounds):
        start.viewing(least).layers[depth][:], start.viewing(most).layers[depth][:] = low, high
        start.viewing(penalty).layers[depth][:] = plan.hidden_penalty
    start.viewing(least).linear[:] = np.array(least_linear)[:, None]
    start.viewing(penalty).linear[:] = plan.linear_penalty

    weights, gradients = start.viewing(flat), start.viewing(gradient)
    for step in range(1, plan.steps + 1):
        backpropagate(weights, batch(), gradients)
        gradient += penalty * (flat - preferred)
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient * gradient + 1e-20 - square)
        # The rate warms up over a twentieth of the steps, and falls to zero by the end.
        rate = plan.rate * min(1, 20 * step / plan.steps) * (1 - step / (plan.steps + 1))
        rate *= (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        flat -= rate * mean / (np.sqrt(square) + 1e-8)
        np.minimum(np.maximum(flat, least, out=flat), most, out=flat)
        if step % 16 == 0:
            # Values that decay to subnormal floats slow the processor many times over.
            flat[np.abs(flat) < 1e-7] = 0
            mean[np.abs(mean) < 1e-20] = 0
    return weights
