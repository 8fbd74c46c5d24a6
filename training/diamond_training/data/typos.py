"""Finds prices that are too far from their neighbours' to be anything but a slip."""

import numpy as np
from sklearn.linear_model import Ridge

from diamond_pricer.stones.fields import COLUMN, RANKS, Rows
from diamond_training.graph.features import Floats

# A lost or doubled digit is a factor of ten. Real bargains and premiums stay well inside four.
_FACTOR, _SPREADS = 4, 7


def mistyped_prices(rows: Rows, prices: Floats) -> np.ndarray:
    """Against a plain trend, which is too stiff to bend to any one stone."""
    weight, color, clarity, shape = (rows[:, COLUMN[n]].astype(float) for n in ("carat", "color", "clarity", "shape"))
    # Below N, colour makes little more difference.
    traits = np.column_stack([np.log(weight), np.maximum(color, RANKS["color"].index("N")) / 8, clarity / 5])
    traits -= np.median(traits, axis=0)
    products = [traits[:, a] * traits[:, b] / 3 for a in range(3) for b in range(a + 1)]
    features = np.column_stack([traits, *products, (shape > 0) / 3])
    target = np.log(prices / weight)
    misses = target - np.median(target)
    # Reweighting makes least squares follow the median.
    for _ in range(15):
        trust = 0.15 / np.maximum(np.abs(misses), 0.15)
        misses = target - Ridge(alpha=0.1).fit(features, target, sample_weight=trust).predict(features)
    return np.asarray(np.abs(misses) > max(np.log(_FACTOR), _SPREADS * np.median(np.abs(misses))))
