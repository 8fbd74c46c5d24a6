"""The hand-written gradients, against finite differences."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_ndtr

from diamond_training.estimators.cap import hidden_by_cap
from diamond_training.estimators.weights import Weights, backpropagate
from diamond_training.graph.ranges import pinball_loss


def test_backpropagation():
    rng = np.random.default_rng(0)
    shape = Weights.random([False] * 4, (5, 3), 2, rng)
    flat, features, target = rng.normal(size=len(shape.flat())), rng.normal(size=(20, 4)), rng.normal(size=(20, 2))
    gradient = np.zeros_like(flat)
    backpropagate(shape.viewing(flat), (features, lambda output: output - target), shape.viewing(gradient))
    expected = approx_fprime(flat, lambda values: ((shape.viewing(values)(features) - target) ** 2).sum() / 2 / 20)
    assert gradient == pytest.approx(expected, abs=1e-4)


def test_the_quantile_loss():
    rng = np.random.default_rng(0)
    values, given = rng.normal(size=4), (rng.normal(size=(50, 3)), rng.normal(size=50), 0.1)
    expected = approx_fprime(values, lambda point: pinball_loss(point, *given)[0])
    assert pinball_loss(values, *given)[1] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("room", [-0.3, 0, 0.1, 0.5])
def test_the_pull_of_a_price_cap(room):
    """A capped price's negative log-likelihood has a term for the chance of being listed at all."""
    spread = 0.15
    (expected,) = approx_fprime([0], lambda rise: spread**2 * log_ndtr((room - rise[0]) / spread))
    assert -hidden_by_cap(np.array([room]), spread)[0][0] == pytest.approx(expected, abs=1e-5)
