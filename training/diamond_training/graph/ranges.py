"""The 90% range: how far real prices stray from the model's, learnt from stones that it had not seen."""

from dataclasses import dataclass
from math import ceil, inf, log

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from diamond_pricer.registry.manifest import Support
from diamond_pricer.stones.fields import Rows
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.encoding import Encoding, quantile_ramps
from diamond_training.graph.features import INPUTS, Floats, Ramp, add_ramps, known, ramps_between

COVERAGE = 0.9
CONTEXT = (*INPUTS, "log_price", "similar")

_SCARCITY = [Ramp("similar", more, fewer) for more, fewer in ((300, 100), (100, 30), (30, 10), (10, 3), (3, 0))]
_LEAST_PER_STEP_OF_SCARCITY = 0.02
# Where there is no data there is nothing to learn from, so these two are set by judgement: the width grows
# as the price to this power above the dearest seen, and by this factor at the limits of weight.
_PAST_PRICE, _PAST_WEIGHT = 0.6, 1.5
_NARROWEST, _WIDEST = 0.005, log(3)
_PENALTY, _SMOOTHING = 4, 0.05
_FEW_ERRORS, _MOST_ERRORS = 5000, 120_000


@dataclass(frozen=True)
class Errors:
    """Out-of-fold misses in log price. `whole` marks the stones as listed; the rest had fields hidden."""

    context: Rows
    misses: Floats
    whole: np.ndarray
    folds: np.ndarray


@dataclass(frozen=True)
class Ranges:
    ramps: list[Ramp]
    weights: Floats
    base: float

    def add_to(self, graph: Graph, context: Tensor) -> Tensor:
        """Half the range's width, in log price."""
        ramps = add_ramps(graph, context, CONTEXT, self.ramps)
        width = graph.op("Exp", graph.op("Gemm", ramps, self.weights[:, None], [self.base]))
        return graph.op("Clip", width, _NARROWEST, _WIDEST)


def fit_ranges(errors: Errors, measures: Rows, support: Support, dearest: float) -> Ranges:
    """Quantile regression of each miss's log size, shifted so that the range holds its share exactly."""
    encoding = _encoding(measures, dearest)
    (lightest, heaviest), (least, most) = support.carat_seen, support.carat
    beyond = [Ramp("carat", lightest, least), Ramp("carat", heaviest, most)]
    beyond.append(Ramp("log_price", log(dearest), log(dearest) + 3))
    beyond_weights = np.array([log(_PAST_WEIGHT), log(_PAST_WEIGHT), 3 * _PAST_PRICE])

    every = len(errors.misses) // _MOST_ERRORS + 1
    context, whole = errors.context[::every], errors.whole[::every]
    sizes = np.log(np.abs(errors.misses[::every]) + 1e-3) - _heights(context, beyond) @ beyond_weights
    features = _heights(context, encoding.ramps) @ encoding.mix
    centre = features.mean(axis=0)
    features -= centre
    floors = [_LEAST_PER_STEP_OF_SCARCITY] * len(_SCARCITY)
    floors += [0 if rising else -inf for rising in encoding.rising[len(_SCARCITY) :]]
    weights = _regress(features, sizes, floors, whole.sum())
    left = sizes - features @ weights
    # Few errors flatter the weights that were fitted to them, so each fold is judged by the others' weights.
    for fold in np.unique(errors.folds) if whole.sum() < _FEW_ERRORS else ():
        own = errors.folds == fold
        left[own] = sizes[own] - features[own] @ _regress(features[~own], sizes[~own], floors, whole[~own].sum())
    # Conformal calibration: this order statistic holds the coverage even when stones are few.
    left = np.sort(left[whole])
    base = left[min(len(left), ceil((len(left) + 1) * COVERAGE)) - 1] - centre @ weights
    return Ranges([*encoding.ramps, *beyond], np.append(encoding.mix @ weights, beyond_weights), base)


def _regress(features: Floats, sizes: Floats, floors: list[float], stones: int) -> Floats:
    penalty = _PENALTY / stones

    def loss(values: Floats) -> tuple[float, Floats]:
        weights = values[1:]
        over = sizes - values[0] - features @ weights
        pinball = _SMOOTHING * np.logaddexp(0, over / _SMOOTHING) - (1 - COVERAGE) * over
        slope = (1 - COVERAGE - expit(over / _SMOOTHING)) / len(over)
        gradient = np.append(slope.sum(), slope @ features + 2 * penalty * weights)
        return pinball.mean() + penalty * weights @ weights, gradient

    start = np.append(np.quantile(sizes, COVERAGE), np.zeros(len(floors)))
    bounds = [(floor, inf) for floor in (-inf, *floors)]
    return np.asarray(minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 150}).x[1:])


def _encoding(measures: Rows, dearest: float) -> Encoding:
    encoding = Encoding()
    blanks = [Ramp(f"no_{name}", 0, 1) for name in ("cut", "polish", "fluorescence", "lab", "table", "spread")]
    near_dearest = ramps_between("log_price", np.log(dearest) + np.log([0.6, 0.85, 1, 1.2]))
    widening = [*_SCARCITY, *blanks, *near_dearest]
    encoding.add(widening, np.eye(len(widening)), rising=True)
    encoding.add_curve(quantile_ramps("log_carat", measures, 10), 1, 0.3)
    for grade in ("color", "clarity", "cut"):
        encoding.add_curve(ramps_between(grade, known(measures, grade)), 0.7, 0.2)
    encoding.add_kinds("shape", measures, 1)
    return encoding


def _heights(context: Rows, ramps: list[Ramp]) -> Floats:
    graph = Graph(len(CONTEXT))
    return graph.runtime(add_ramps(graph, graph.input, CONTEXT, ramps))(context).astype(float)
