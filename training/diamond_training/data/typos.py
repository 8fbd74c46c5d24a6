"""Finds prices that are too far from their neighbours' to be anything but a slip."""

import numpy as np

from diamond_pricer.stones.fields import COLUMN, RANKS, Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Mask

# A lost or doubled digit is a factor of ten. Real bargains and premiums stay well inside four.
# Where prices are very noisy, a slip must also be this many times the median miss.
_FACTOR, _SPREADS = 4, 7
_PENALTY = 1


def mistyped_prices(rows: Rows, log_ratios: Floats) -> Mask:
    """`log_ratios` are of each price to an expected one. Their trend is too stiff to bend to one stone."""
    weight, color, clarity, shape = (rows[:, COLUMN[n]].astype(float) for n in ("carat", "color", "clarity", "shape"))
    # Below N, colour makes little more difference.
    traits = np.column_stack([np.log(weight), np.maximum(color, RANKS["color"].index("N")) / 8, clarity / 5])
    traits -= np.median(traits, axis=0)
    products = [traits[:, a] * traits[:, b] / 3 for a in range(3) for b in range(a + 1)]
    features = np.column_stack([np.ones(len(rows)), traits, *products, (shape > 0) / 3])
    target = misses = log_ratios - np.median(log_ratios)
    # Reweighting makes least squares follow the median.
    for _ in range(15):
        weighted = features.T * (0.15 / np.maximum(np.abs(misses), 0.15))
        trend = np.linalg.solve(weighted @ features + _PENALTY * np.eye(len(weighted)), weighted @ target)
        misses = target - features @ trend
    return np.asarray(np.abs(misses) > max(np.log(_FACTOR), _SPREADS * np.median(np.abs(misses))))
