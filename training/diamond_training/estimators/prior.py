"""How far one seller's prices are expected to stray from the general model's, before any is seen.

All figures are standard deviations in log price. They are set by judgement, and checked on the bundled stones, a
lab-grown list and made-up stock.
"""

import numpy as np

from diamond_pricer.stones.fields import COLUMN, GRADES, RANKS, Rows
from diamond_pricer.stones.kinds import Floats
from diamond_training.data.markets import Market
from diamond_training.estimators.networks import Network
from diamond_training.graph.encoding import MAIN_STEPS
from diamond_training.graph.features import CATEGORIES, FANCY, OPTIONAL, PROPORTIONS, bare
from diamond_training.graph.market_encoding import WEIGHT_KNOTS, Feature, MarketEncoding

# Of each step or category of a field, on its own. Any other field has `_OTHER`.
_ALONE = {"carat": 0.015, "color": 0.02, "clarity": 0.025, "shape": 0.09, "lab": 0.04, "hue": 0.25, "modifier": 0.1}
_ALONE |= dict.fromkeys(("cut", "polish", "symmetry", "fluorescence"), 0.02) | dict.fromkeys(PROPORTIONS, 0.01)
_OTHER = 0.06
# Of leaving an optional field out. A blank is held at the seller's usual value, and must be free to go there. Otherwise
# it would drag that value's effect towards its own, and a seller of EGL stones would price GIA ones the same.
_BLANK = 1.0
# Of the step at each main weight, such as 1 ct.
_MAIN_STEP = 0.03
# Of rounds against all other shapes.
_ROUND = 0.1
# The general model can only guess at a shape or a lab that it has not seen.
_GUESSED = 0.2
# A seller may scale the general model's effects up or down. The next four are shares of the effect that is scaled.
# Shape, colour, clarity and the interactions, all together.
_ALL_GRADES = 0.15
# Colour alone, or clarity alone.
_ONE_GRADE = 0.15
# The steps at key weights.
_KEY_WEIGHTS = 0.45
# The interactions, which are what is left when each field's own effect is taken away.
_INTERACTIONS = 0.5
# Of one amount that is added to every step of colour, or to every step of clarity.
_EVERY_STEP = 0.025
# Steps at key weights are what is left of the curve once price per carat has grown as this power of weight.
_USUAL_POWER = 0.7
# The power of weight: overall, and in bends that span about this much log weight.
_SLOPE, _BEND, _BEND_SPAN = 0.12, 0.22, 0.5
# Lab-grown sellers differ this many times as much in what they charge for size and grades.
_LAB_GROWN = 2.5


def _effects_of(network: Network, rows: Rows, name: str) -> Floats:
    """What each step or category of a field adds to the log price per carat of these stones."""
    values = WEIGHT_KNOTS if name == "carat" else range(len(RANKS[name]))
    sample = bare(rows[:: len(rows) // 20 + 1])
    varied = np.repeat(sample, len(values), axis=0)
    varied[:, COLUMN[name]] = np.tile(values, len(sample))
    prices = network.predict(varied).reshape(len(sample), -1).mean(axis=0).astype(float)
    return np.asarray(prices - network.predict(sample).mean() if name in CATEGORIES else np.diff(prices))


def prior_covariance(network: Network, rows: Rows, market: Market, seen: dict[str, list[str]]) -> Floats:
    """Of changes to the linear path's weights and, last, to the scale of the hidden layers' output.

    `seen` is what the general model was trained on.
    """
    encoding = network.encoding
    assert isinstance(encoding, MarketEncoding)
    sizes = np.array([*(feature.size for feature in encoding.features), 1])
    freedom = _LAB_GROWN if market.origin == "lab-grown" else 1

    def along(places: list[int], effects: Floats | float) -> Floats:
        """The change of weights that gives these features these effects on the log price."""
        direction = np.zeros(len(sizes))
        direction[places] = effects
        return np.asarray(direction / sizes)

    weights, knots = encoding.places("carat", "step"), np.log(WEIGHT_KNOTS)
    spans, middles = np.diff(knots), (knots[1:] + knots[:-1]) / 2
    by_weight = _effects_of(network, rows, "carat")
    effects = {
        name: along(places, _effects_of(network, rows, name))
        for name in GRADES
        if name not in FANCY and (places := encoding.places(name, "category" if name in CATEGORIES else "step"))
    }
    # With each field's own effect taken out, scaling the rest leaves alone what a lab or a poor cut costs.
    interactions = (
        np.array([*network.weights.linear[:, 0], 1], float) - along(weights, by_weight) - sum(effects.values())
    )
    graded = [name for name in ("color", "clarity") if name in effects]
    directions = [
        freedom * _ALL_GRADES * (interactions + effects["shape"] + sum(effects[name] for name in graded)),
        _INTERACTIONS * interactions,
        *(freedom * _ONE_GRADE * effects[name] for name in graded),
        *(_EVERY_STEP * along(encoding.places(name, "step"), 1) for name in graded),
        freedom * _SLOPE * along(weights, spans),
        freedom * _KEY_WEIGHTS * along(weights, by_weight - _USUAL_POWER * spans * (market.origin == "natural")),
        _ROUND * along(encoding.places("shape", "category")[:1], 1),
    ]
    for name in ("cut", "polish", "symmetry", "fluorescence"):
        directions.append(along(encoding.places(name, "step"), 0.01))

    # Each direction is an independent way to stray, whose length is its standard deviation.
    alone = np.array([*(_alone(feature, seen) for feature in encoding.features), 1e-3]) / sizes
    covariance = np.diag(alone**2) + sum(np.outer(direction, direction) for direction in directions)
    bends = np.exp(-(((middles[:, None] - middles) / _BEND_SPAN) ** 2) / 2) * np.outer(spans, spans)
    covariance[np.ix_(weights, weights)] += (_BEND / sizes[weights[0]]) ** 2 * bends
    return np.asarray(covariance)


def _alone(feature: Feature, seen: dict[str, list[str]]) -> float:
    if feature.kind == "trend":
        return 1e-3
    if feature.kind == "blank":
        return _BLANK if feature.field in OPTIONAL["price"] else _OTHER
    if feature.field in ("shape", "lab") and feature.value not in seen.get(feature.field, ()):
        return _GUESSED
    if feature.field == "carat" and float(feature.value) in MAIN_STEPS:
        return _MAIN_STEP
    return _ALONE.get(feature.field, _OTHER)
