"""Price lists that leave out every stone above some price.

Log prices are taken as normal around the true value, and cut off at the cap.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_ndtr

from diamond_pricer.stones.kinds import Floats


def hidden_by_cap(room: np.ndarray, spread: float) -> tuple[Floats, Floats]:
    """How far listed prices fall short of a true value `room` under the cap, and the variance left in them."""
    z = np.maximum(room / spread, -8)
    mills = np.exp(-z * z / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
    return spread * mills, 1 - mills * (z + mills)


def spread_under_cap(predicted: Floats, actual: Floats, cap: float) -> float:
    """The likeliest spread of log prices, among the stones dear enough for the cap to matter."""
    dear = predicted >= min(cap / 3, np.median(predicted))
    error, room = np.log(actual[dear] / predicted[dear]), np.log(cap / predicted[dear])

    def negative_log_likelihood(spread: float) -> float:
        return float(np.mean((error / spread) ** 2 / 2 + np.log(spread) + log_ndtr(room / spread)))

    return float(minimize_scalar(negative_log_likelihood, bounds=(0.01, 1), method="bounded").x)


def expected_under_cap(predicted: Floats, cap: float, spread: float) -> Floats:
    """A stone's expected price, given that it was listed."""
    z = np.log(cap / predicted) / spread
    return np.asarray(predicted * np.exp(spread**2 / 2 + log_ndtr(z - spread) - log_ndtr(z)))
