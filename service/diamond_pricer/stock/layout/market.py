"""What the level of a file's prices, and their growth with weight, say about them."""

from math import log

import numpy as np

from diamond_pricer.stock.rows.stones import StoneRows
from diamond_pricer.stones.fields import RANKS
from diamond_pricer.stones.kinds import Floats

# Rough units to the dollar. They only serve to tell natural from lab-grown, which differ tenfold.
_PER_DOLLAR = {"INR": 85, "JPY": 150, "CNY": 7, "HKD": 8, "AED": 3.7, "ILS": 3.6, "ZAR": 18, "THB": 34}
# By origin. Price per carat grows with weight as some power, and the total as that power plus one. The power
# is a multiple of what a grade of colour and of clarity add together, since a market that pays little for
# grades pays little for size. Half a power more divides the two readings, and stays within these bounds.
_POWER_PER_GRADE, _DIVIDE_WITHIN = (4, 1.5), ((0.95, 1.5), (0.5, 0.85))
# How far markets stray from that rule, and the log odds that count as settled.
_STRAY, _SURE = 0.12, 3


def basis_from_market(stones: StoneRows, price: Floats, currency: str | None, usual: str | None) -> str | None:
    return usual or _basis_from_growth(stones, price)


def _basis_from_growth(stones: StoneRows, price: Floats) -> str | None:
    values = stones.values
    known = stones.ordinary() & (price > 0)
    origin = round(values["origin"][known].mean()) if known.any() else 0
    known &= values["origin"] == origin
    if known.sum() < 7:
        return None
    traits = [
        np.log(values["carat"]),
        values["color"],
        values["clarity"],
        *(values["shape"] == shape for shape in np.unique(values["shape"][known])[1:4]),
    ]
    design = np.column_stack([*traits, np.ones(len(price))])[known]
    if design[:, 0].std() < log(1.03):
        return None
    inverse = np.linalg.pinv(design)
    weights = inverse @ np.log(price[known])
    misses = np.log(price[known]) - design @ weights
    error = np.sqrt(misses @ misses / max(1, len(misses) - design.shape[1]) * (inverse[0] @ inverse[0]))
    slope, per_grade = weights[0], weights[1] + weights[2]
    divide = np.clip(_POWER_PER_GRADE[origin] * per_grade + 0.5, *_DIVIDE_WITHIN[origin])
    # Few stones give a poor idea of their own error, so theirs counts for more.
    odds_of_total = (slope - divide) / (_STRAY**2 + error**2 * (1 + 20 / len(misses)))
    if odds_of_total > _SURE:
        return "total"
    # In a list of totals that is cut off by price, every slope is flat, but weight's still towers over the grades'.
    return "per-carat" if odds_of_total < -_SURE and slope < (_POWER_PER_GRADE[origin] + 2.5) * per_grade else None


def too_cheap_for_natural(stones: StoneRows, totals: Floats, currency: str | None) -> bool:
    """Against a rough natural price, from which real markets differ by a factor of two or three."""
    carat, color, clarity = (stones.values[name] for name in ("carat", "color", "clarity"))
    grade = 0.08 * (color - RANKS["color"].index("G")) + 0.13 * (clarity - RANKS["clarity"].index("VS2"))
    natural = 5500 * carat * np.minimum(carat, 3) ** 0.85 * np.exp(grade) * _PER_DOLLAR.get(currency or "", 1)
    ratios = (totals / natural)[stones.ordinary() & ~stones.origin_stated & (totals > 0)]
    return len(ratios) > 0 and bool(np.median(ratios) < 0.18 or np.mean(ratios < 0.1) > 0.25)
