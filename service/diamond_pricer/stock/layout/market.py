"""What the general model's prices say about a file's: whether they are totals, and for natural stones."""

from functools import cache
from math import inf, log, nan
from typing import NamedTuple

import numpy as np

from diamond_pricer.pricing.served import PriceModel
from diamond_pricer.registry.store import BUNDLED, DEFAULT_NAMES, Registry
from diamond_pricer.stock.rows.stones import StoneRows
from diamond_pricer.stones.fields import COLUMN
from diamond_pricer.stones.grades import ORIGIN
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Mask, Places

_MOST_STONES = 400
_NATURAL, _LAB_GROWN = map(ORIGIN.names.index, ("natural", "lab-grown"))
_NEAR_DOLLAR = (None, "$", "USD", "EUR", "GBP", "CHF", "CAD", "AUD", "NZD", "SGD")
# Rough units to the dollar, which can only show prices that are a small fraction of the natural ones.
_PER_DOLLAR = {"INR": 85, "JPY": 150, "CNY": 7, "HKD": 8, "AED": 3.7, "ILS": 3.6, "ZAR": 18, "THB": 34}
# Against the model's natural price, lists of natural stones ask 0.6 or more, and lists of lab-grown ones up to 0.3.
# These are the limits for the median stone, and for the cheapest tenth.
_TOO_CHEAP, _TOO_CHEAP_AT_ROUGH_RATE = (0.45, 0.27), (0.3, 0.2)


class Normal(NamedTuple):
    mean: float
    deviation: float

    def log_density(self, estimate: "Normal") -> float:
        """Of an estimate with its standard error, but for a constant."""
        variance = self.deviation**2 + estimate.deviation**2
        return -((estimate.mean - self.mean) ** 2 / variance + log(variance)) / 2


# How sellers' log prices differ from the model's, by origin: in their level, and in their slope along log weight.
_LEVEL = {_NATURAL: Normal(log(1.3), 0.45), _LAB_GROWN: Normal(0, 0.9)}
_SLOPE = {_NATURAL: Normal(0, 0.22), _LAB_GROWN: Normal(0, 0.25)}
_ANY_LEVEL = Normal(0, 3)
# A list that is cut off by price barely grows with weight.
_SLOPE_IF_CUT_OFF = Normal(-0.9, 0.6)
# Such a list has like prices, for stones of like worth. These are the widest deviations of their logs.
_LIKE_PRICES, _LIKE_STONES = 0.35, {_NATURAL: 0.5, _LAB_GROWN: 0.25}
# Prior chances: that prices are at no known level, as in an unnamed currency; that a list of like prices is cut off
# by price; and that stones of no stated origin are lab-grown.
_CHANCE_ANY_LEVEL, _CHANCE_CUT_OFF, _CHANCE_LAB_GROWN = 0.05, 0.5, 0.2
# Of one stone's log price about its seller's own rule.
_LEAST_SCATTER = 0.15
_STONES_PER_TRAIT = 8
# A list is taken to pay at least this share of what the model pays for size.
_FLATTEST = 0.65


@cache
def _general_model() -> PriceModel:
    registry = Registry(BUNDLED)
    return PriceModel(registry.load(registry.resolve(DEFAULT_NAMES["price"])))


def _fair_totals(stones: StoneRows, rows: Places, origin: int) -> Floats:
    """If the stones were of this origin. NaN for those that the model refuses."""
    given = stones.rows[rows]
    given[:, COLUMN["origin"]] = origin
    outputs = _general_model().outputs(given)
    return np.where(outputs.answered, outputs["price"], nan)


def _some(rows: Mask) -> Places:
    places = np.flatnonzero(rows)
    return places[:: len(places) // _MOST_STONES + 1]


def too_cheap_for_natural(stones: StoneRows, totals: Floats, currency: str | None) -> bool:
    """Of the stones that state no origin: most of them, or a part by far."""
    rows = _some(stones.ordinary() & ~stones.origin_stated & (totals > 0))
    if not len(rows) or (currency not in _NEAR_DOLLAR and currency not in _PER_DOLLAR):
        return False
    ratios = totals[rows] / _fair_totals(stones, rows, _NATURAL) / _PER_DOLLAR.get(currency or "", 1)
    ratios = ratios[np.isfinite(ratios)]
    if not len(ratios):
        return False
    for_most, for_some = _TOO_CHEAP if currency in _NEAR_DOLLAR else _TOO_CHEAP_AT_ROUGH_RATE
    # One or two cheap stones are likelier to be slips, which their verdicts show.
    return bool(np.median(ratios) < for_most or np.sum(ratios < for_some) >= max(3, len(ratios) / 10))


def log_odds_of_totals(stones: StoneRows, prices: Floats, currency: str | None, origin_given: bool) -> float:
    """How much likelier these prices are as totals than as prices per carat."""
    priced = stones.ordinary() & (prices > 0)
    odds = 0.0
    # Each market is judged apart, since a seller's level in one says nothing of the other.
    for origin in (_NATURAL, _LAB_GROWN):
        rows = _some(priced & (stones.values["origin"] == origin))
        if not len(rows):
            continue
        # Only the level tells lab-grown totals from natural prices per carat, so without it the default stands.
        is_stated = origin_given or origin == _LAB_GROWN or stones.origin_stated[rows].any()
        is_known = is_stated or currency not in _NEAR_DOLLAR
        chances = {origin: 1.0} if is_known else {_NATURAL: 1 - _CHANCE_LAB_GROWN, _LAB_GROWN: _CHANCE_LAB_GROWN}
        carat, as_total, per_carat = stones.values["carat"][rows], [], []
        for supposed, chance in chances.items():
            fair = _fair_totals(stones, rows, supposed)
            if (known := np.isfinite(fair)).any():
                seen = prices[rows][known], _traits(stones, rows[known]), supposed, currency
                as_total.append(log(chance) + _log_likelihood(fair[known], *seen))
                per_carat.append(log(chance) + _log_likelihood((fair / carat)[known], *seen))
        if as_total:
            odds += float(np.logaddexp.reduce(as_total) - np.logaddexp.reduce(per_carat))
    return odds


def _log_likelihood(expected: Floats, prices: Floats, traits: Floats, origin: int, currency: str | None) -> float:
    level, slope = _fit_line(traits, np.log(prices / expected))
    by_level = by_slope = 0.0
    if currency in _NEAR_DOLLAR:
        by_level = _either(_LEVEL[origin], _ANY_LEVEL, _CHANCE_ANY_LEVEL, level)
    if slope.deviation < inf:
        may_be_cut_off = np.log(prices).std() < _LIKE_PRICES and np.log(expected).std() < _LIKE_STONES[origin]
        usual = _SLOPE[origin]
        if origin == _NATURAL:
            usual = usual._replace(mean=_flattening(traits, np.log(prices), np.log(expected)))
        by_slope = _either(usual, _SLOPE_IF_CUT_OFF, _CHANCE_CUT_OFF * may_be_cut_off, slope)
    return by_level + by_slope


def _flattening(traits: Floats, prices: Floats, expected: Floats) -> float:
    """How much flatter along weight to expect these log prices. A list that pays little for grades does for size."""
    if len(prices) < 4 * _STONES_PER_TRAIT:
        return 0
    own, model = np.linalg.lstsq(traits - traits.mean(axis=0), np.column_stack([prices, expected]), rcond=1e-6)[0].T
    (_, *own_grades), (weight, *model_grades) = own[:3], model[:3]
    share = sum(own_grades) / sum(model_grades) if sum(model_grades) > 0.05 else 1
    return float((np.clip(share, _FLATTEST, 1) - 1) * weight)


def _either(usual: Normal, other: Normal, chance_of_other: float, estimate: Normal) -> float:
    if not chance_of_other:
        return usual.log_density(estimate)
    parts = log(1 - chance_of_other) + usual.log_density(estimate), log(chance_of_other) + other.log_density(estimate)
    return float(np.logaddexp(*parts))


def _fit_line(traits: Floats, y: Floats) -> tuple[Normal, Normal]:
    """The mean of y and its slope along the first trait, by least squares. Mistyped prices are reined in."""
    # A seller has premiums of their own for shapes and grades, which must not pass for the effect of weight.
    traits = traits[:, : max(1, len(y) // _STONES_PER_TRAIT)]
    design = traits - traits.mean(axis=0)
    inverse = np.linalg.pinv(design, 1e-6) if np.ptp(design[:, 0]) > 1e-6 else np.zeros_like(design.T)
    line = np.median(y) + design @ (inverse @ y)
    y = line + np.clip(y - line, -1, 1)
    misses = y - y.mean() - design @ (inverse @ y)
    # Few stones give a poor idea of their own scatter, so it is taken to be wide until they show otherwise.
    scatter = max(_LEAST_SCATTER, np.sqrt((misses @ misses + 2 * 0.3**2) / max(len(y), 2)))
    error = scatter * np.linalg.norm(inverse[0]) if inverse.any() else inf
    return Normal(y.mean(), scatter / np.sqrt(len(y))), Normal(inverse[0] @ y, float(error))


def _traits(stones: StoneRows, rows: Places) -> Floats:
    """Log weight, the grades, and a column for each shape, the commonest first."""
    carat, color, clarity, shape = (stones.values[name][rows] for name in ("carat", "color", "clarity", "shape"))
    shapes, counts = np.unique(shape, return_counts=True)
    return np.column_stack([np.log(carat), color, clarity, *(shape == each for each in shapes[np.argsort(-counts)])])
