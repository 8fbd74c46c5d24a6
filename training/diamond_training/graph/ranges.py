"""The 90% range: how far real prices stray from the model's, learnt from stones that it had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, inf, log

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, stdtrit

from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Mask, Places
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.encoding import Encoding, quantile_ramps
from diamond_training.graph.features import OPTIONAL, Ramp, add_ramps, known, ramps_between

COVERAGE = 0.9

# The range must widen along each of these, as similar stones grow fewer.
_SCARCITY = [Ramp("similar", more, fewer) for more, fewer in ((300, 100), (100, 30), (30, 10), (10, 3), (3, 0))]
_LEAST_PER_STEP_OF_SCARCITY = 0.02
_PENALTY, _SMOOTHING = 4, 0.05
_FEWEST_TO_REGRESS, _FEW_ERRORS, _MOST_ERRORS = 50, 5000, 120_000
# With a handful of errors: the spread that is expected, and how many errors that counts for. One odd price
# counts as this many times the usual error at most, since a 90% range need not hold it.
_USUAL_SPREAD, _USUAL_FANCY_SPREAD, _USUAL_ERRORS, _WORST = 0.15, 0.4, 3, 3


@dataclass(frozen=True)
class Errors:
    """Out-of-fold misses in log price. `whole` marks the stones as listed; the rest had fields hidden."""

    # What the range may depend on, and the names of those columns.
    context: Rows
    names: Sequence[str]
    misses: Floats
    whole: Mask
    folds: Places

    def of(self, rows: Mask | slice) -> "Errors":
        return Errors(self.context[rows], self.names, self.misses[rows], self.whole[rows], self.folds[rows])

    def in_columns(self, names: Sequence[str]) -> "Errors":
        """A fold may lack a field that few stones give. Such a column is all zeros."""
        places = [self.names.index(name) if name in self.names else -1 for name in names]
        return replace(self, context=np.pad(self.context, ((0, 0), (0, 1)))[:, places].copy(), names=names)

    @classmethod
    def concatenate(cls, parts: Sequence["Errors"]) -> "Errors":
        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(part, name) for part in parts])

        return cls(joined("context"), parts[0].names, joined("misses"), joined("whole"), joined("folds"))


@dataclass(frozen=True)
class Ranges:
    """The log of half the range's width is `base`, plus a weight for each ramp."""

    ramps: list[Ramp]
    weights: Floats
    base: float

    def add_to(self, graph: Graph, context: Tensor, names: Sequence[str]) -> Tensor:
        """The square of half the range's width, in log price."""
        ramps = add_ramps(graph, context, names, self.ramps)
        return graph.op("Exp", graph.linear(ramps, 2 * self.weights[:, None], [2 * self.base]))


def fit_ranges(errors: Errors, measures: Rows, beyond: dict[Ramp, float], dearest: float, fancy: bool) -> Ranges:
    """Quantile regression of each miss's log size, shifted so that the range holds its share exactly.

    `beyond` widens the range where there is no data to learn from.
    """
    beyond_weights = np.array([*beyond.values()])
    if errors.whole.sum() < _FEWEST_TO_REGRESS:
        return Ranges([*beyond], beyond_weights, log(_half_range_from_few(errors, fancy)))
    errors = errors.of(slice(None, None, len(errors.misses) // _MOST_ERRORS + 1))
    encoding, whole = _encoding(measures, errors.names, dearest), errors.whole
    sizes = np.log(np.abs(errors.misses) + 1e-3) - _heights(errors, [*beyond]) @ beyond_weights
    features = _heights(errors, encoding.ramps) @ encoding.mix
    centre = features.mean(axis=0)
    features -= centre
    weights = _regress(features, sizes, encoding.least, int(whole.sum()))
    residuals = sizes - features @ weights
    # Few errors flatter the weights that were fitted to them, so each fold is judged by the others' weights.
    if whole.sum() < _FEW_ERRORS:
        for fold in np.unique(errors.folds):
            own = errors.folds == fold
            others = _regress(features[~own], sizes[~own], encoding.least, int(whole[~own].sum()))
            residuals[own] = sizes[own] - features[own] @ others
    # Conformal calibration: this order statistic holds the coverage even when stones are few.
    residuals = np.sort(residuals[whole])
    base = residuals[min(len(residuals), ceil((len(residuals) + 1) * COVERAGE)) - 1] - centre @ weights
    return Ranges([*encoding.ramps, *beyond], np.append(encoding.mix @ weights, beyond_weights), base)


def _half_range_from_few(errors: Errors, fancy: bool) -> float:
    """Student's prediction interval, with the errors' spread drawn towards the usual one."""
    usual, count = _USUAL_FANCY_SPREAD if fancy else _USUAL_SPREAD, int(errors.whole.sum())
    sizes = np.abs(errors.misses)
    squares = np.minimum(sizes, _WORST * max(usual, np.median(sizes))) ** 2
    total = max(squares[errors.whole].sum(), squares[~errors.whole].sum())
    spread = np.sqrt((_USUAL_ERRORS * usual**2 + total) / (_USUAL_ERRORS + count))
    return float(spread * stdtrit(_USUAL_ERRORS + count, (1 + COVERAGE) / 2))


def pinball_loss(values: Floats, features: Floats, sizes: Floats, penalty: float) -> tuple[float, Floats]:
    """The smoothed loss of a quantile regression, and its gradient. `values` are the intercept and the weights."""
    weights = values[1:]
    over = sizes - values[0] - features @ weights
    pinball = _SMOOTHING * np.logaddexp(0, over / _SMOOTHING) - (1 - COVERAGE) * over
    by_row = (1 - COVERAGE - expit(over / _SMOOTHING)) / len(over)
    gradient = np.append(by_row.sum(), by_row @ features + 2 * penalty * weights)
    return pinball.mean() + penalty * weights @ weights, gradient


def _regress(features: Floats, sizes: Floats, least: list[float], stones: int) -> Floats:
    start = np.append(np.quantile(sizes, COVERAGE), np.zeros(len(least)))
    bounds = [(floor, inf) for floor in (-inf, *least)]
    given = features, sizes, _PENALTY / stones
    found = minimize(pinball_loss, start, given, jac=True, bounds=bounds, tol=1e-6, options={"maxiter": 150})
    return np.asarray(found.x[1:])


def _encoding(measures: Rows, names: Sequence[str], dearest: float) -> Encoding:
    encoding = Encoding()
    encoding.add(_SCARCITY, np.eye(len(_SCARCITY)), least=[_LEAST_PER_STEP_OF_SCARCITY] * len(_SCARCITY))
    widening = [Ramp(f"no_{name}", 0, 1) for name in OPTIONAL["price"] if name in names]
    widening += ramps_between("log_price", np.log(dearest) + np.log([0.6, 0.85, 1, 1.2]))
    encoding.add(widening, np.eye(len(widening)), rising=True)
    encoding.add_curve(quantile_ramps("log_carat", measures, 10), 1, 0.3)
    for grade in ("color", "clarity", "cut"):
        encoding.add_curve(ramps_between(grade, known(measures, grade)), 0.7, 0.2)
    for category in ("shape", "fancy_color"):
        encoding.add_categories(category, measures, 1)
    return encoding


def _heights(errors: Errors, ramps: list[Ramp]) -> Floats:
    graph = Graph(len(errors.names))
    return graph.runtime(add_ramps(graph, graph.input, errors.names, ramps))(errors.context).astype(float)
