"""Corrects the general model to a seller's prices, by Bayesian linear regression within the network's bounds.

It changes only the linear path, the level, and the scale of the hidden layers' output, so the result is still one
monotone network. The prior leaves five stones little more than the level, and gives way as they grow in number.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, cho_solve, cholesky, solve_triangular
from scipy.optimize import nnls

from diamond_pricer.stones.fields import COLUMN, Rows
from diamond_pricer.stones.kinds import Floats
from diamond_training.estimators.cap import hidden_by_cap
from diamond_training.estimators.estimator import TrainingSet
from diamond_training.estimators.general import Start
from diamond_training.estimators.networks import Network
from diamond_training.estimators.prior import prior_covariance
from diamond_training.estimators.weights import Weights
from diamond_training.graph.features import MEASURE, OPTIONAL, measure, without

# More rows than this are sampled down.
MOST_ROWS_REGRESSED = 30_000
# The prior standard deviation of the level. It is wide, since a currency can move the level by any factor.
_LEVEL_SPREAD = 10.0
# The noise in log price that is expected, and how many stones that expectation counts for.
_NOISE, _FANCY_NOISE, _NOISE_STONES = 0.075, 0.3, 4
# Errors follow Student's t, so that one odd price pulls little.
_DEGREES, _ROUNDS = 4, 5
# How far hiding an optional field may move the mean log price, as a standard deviation.
_BLANK_TOLERANCE = 0.003
# Some sellers stray further than others. The prior is widened by whichever of these factors the prices make likeliest,
# given the log odds of each.
_PRIOR_WIDTHS = {1: 0.0, 2: -1.0, 4: -3.0}


@dataclass(frozen=True)
class Nuisance:
    """Columns that explain some of the prices and must not reach a quote, with their prior covariance."""

    design: Floats
    covariance: Floats


class _Prior(NamedTuple):
    # One for each of `_PRIOR_WIDTHS`.
    precisions: list[Floats]
    precision_times_mean: Floats


def correct(start: Start, training: TrainingSet, nuisance: Nuisance | None = None) -> tuple[Network, Floats]:
    """The corrected network, and the effect of each nuisance column."""
    sample = np.sort(np.random.default_rng(training.seed).permutation(len(training.rows))[:MOST_ROWS_REGRESSED])
    rows, network = training.rows[sample], start.network(training.rows)
    extra = nuisance or Nuisance(np.zeros((len(training.rows), 0)), np.zeros((0, 0)))
    design, general = _design(network, rows)
    centre, own = design.mean(axis=0), design.shape[1]
    design = np.column_stack([design - centre, np.ones(len(rows)), extra.design[sample]])
    level = float(np.median(training.target[sample] - general))

    covariance = prior_covariance(network, rows, start.market, start.support.grades)
    precisions = [
        np.linalg.inv(block_diag(factor**2 * covariance, _LEVEL_SPREAD**2, extra.covariance))
        for factor in _PRIOR_WIDTHS
    ]
    blanks = np.pad(_blank_effects(network, rows), ((0, 0), (0, design.shape[1] - own))) / _BLANK_TOLERANCE
    current = np.array([*network.weights.linear[:, 0], 1], float)
    least = np.full(design.shape[1], -np.inf)
    least[:own] = np.minimum(np.append(network.encoding.least, 0) - current, 0)
    room = None if training.price_cap is None else np.log(training.price_cap / rows[:, COLUMN["carat"]])

    prior = _Prior([each + blanks.T @ blanks for each in precisions], -blanks.T @ (blanks[:, :own] @ current))
    changes = _regress(
        design,
        training.target[sample] - general - level,
        prior,
        least,
        _FANCY_NOISE if start.market.fancy else _NOISE,
        None if room is None else room - general - level,
    )
    old, (*linear, scale) = network.weights, current + changes[:own]
    bias = old.biases[-1] + level + changes[own] - centre @ changes[:own]
    weights = Weights(
        [*old.layers[:-1], (max(scale, 0) * old.layers[-1]).astype(np.float32)],
        [*old.biases[:-1], bias.astype(np.float32)],
        np.maximum(linear, network.encoding.least).astype(np.float32)[:, None],
    )
    return replace(network, weights=weights, parameters={"correction": "linear"}), changes[own + 1 :]


def _design(network: Network, rows: Rows) -> tuple[Floats, Floats]:
    """The features and the hidden layers' output, and the network's own answer."""
    features, *_, last, output = network.weights.activations(network.features(rows))
    return np.column_stack([features, last @ network.weights.layers[-1]]).astype(float), output[:, 0].astype(float)


def _blank_effects(network: Network, rows: Rows) -> Floats:
    """What hiding each optional field does to the mean of the design. It is held to move no price.

    The fields are hidden one after another, so that the grades alone keep the level too. The measurements go first,
    since they would stand in for a hidden depth.
    """
    effects = [np.zeros(len(network.encoding.rising) + 1)]
    for name, fields in reversed(OPTIONAL["price"].items()):
        given = rows[~np.isnan(measure(rows)[:, MEASURE[name]])]
        if len(given := given[:: len(given) // 500 + 1]):
            effects.append((_design(network, without(given, fields))[0] - _design(network, given)[0]).mean(axis=0))
        rows = without(rows, fields)
    return np.array(effects)


def _log_evidence(factor: Floats, right_side: Floats) -> float:
    """The part of the log marginal likelihood that depends on the posterior precision, given its Cholesky factor."""
    return float((solve_triangular(factor, right_side, lower=True) ** 2).sum() / 2 - np.log(factor.diagonal()).sum())


def _regress(design: Floats, target: Floats, prior: _Prior, least: Floats, noise: float, room: Floats | None) -> Floats:
    """The likeliest weights, none below `least`, by iteratively reweighted least squares.

    `room` is how far under a price cap each stone's baseline lies.
    """
    log_odds = [
        odds + np.log(cholesky(each).diagonal()).sum()
        for each, odds in zip(prior.precisions, _PRIOR_WIDTHS.values(), strict=True)
    ]
    fitted, spread = np.zeros(len(target)), 2 * noise
    for _ in range(_ROUNDS):
        uncapped = target if room is None else target + hidden_by_cap(room - fitted, spread)[0]
        row_weights = (_DEGREES + 1) / (_DEGREES + ((uncapped - fitted) / spread) ** 2)
        scaled = design * (np.sqrt(row_weights) / spread)[:, None]
        data_precision = scaled.T @ scaled
        right_side = design.T @ (row_weights * uncapped) / spread**2 + prior.precision_times_mean
        factors = [cholesky(data_precision + precision, lower=True) for precision in prior.precisions]
        factor = factors[np.argmax(np.add(log_odds, [_log_evidence(each, right_side) for each in factors]))]
        fitted = design @ cho_solve((factor, True), right_side)
        # The residual degrees of freedom: the stones, less the effective number of weights.
        degrees_left = len(target) - np.trace(cho_solve((factor, True), data_precision))
        spread = np.sqrt(
            (_NOISE_STONES * noise**2 + row_weights @ (uncapped - fitted) ** 2) / (_NOISE_STONES + degrees_left)
        )
    # Shifted by their bounds, the weights are a non-negative least-squares problem. A free weight's bound is far off.
    bounds = np.maximum(least, -100)
    above, _ = nnls(
        factor.T, solve_triangular(factor, right_side, lower=True) - factor.T @ bounds, maxiter=50 * len(least)
    )
    return np.asarray(above + bounds)
