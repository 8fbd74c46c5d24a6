"""What the general model takes to be so, where its lists are silent. docs/market.md states each of these."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

import numpy as np

from diamond_pricer.stones.fields import COLUMN, RANKS, Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.stone import check_stone
from diamond_training.estimators.networks import Network
from diamond_training.estimators.weights import Weights
from diamond_training.graph.market_encoding import WEIGHT_KNOTS, MarketEncoding
from diamond_training.market.index import log_change

# What reaching each grade adds to the log price. The steps to a Good and a Very Good cut are those of the 2007 stones.
_FINISH = {"Fair": 0.08, "Good": 0.06, "Very Good": 0.04}
STEPS = {"cut": {"Fair": 0.12, "Good": 0.08, "Very Good": 0.04}, "polish": _FINISH, "symmetry": _FINISH}
# Below M, which only a model that has seen such stones will price.
STEPS["color"] = dict.fromkeys(RANKS["color"][1 : RANKS["color"].index("M") + 1], 0.03)
# Against GIA, for the same stated grades.
LABS = {"AGS": 1.0, "GCAL": 0.95, "GSI": 0.85, "EGL USA": 0.8, "Other": 0.8, "None": 0.8, "EGL": 0.65}
# Dollars a carat for a round E VS1 Excellent IGI. From 1 to 2 ct these are the middle of seven sellers' medians in
# April 2026. Smaller stones are assumed to cost the same for each carat, and larger ones to rise more gently.
LAB_GROWN_PER_CARAT = {0.3: 640, 1: 640, 1.5: 785, 2: 829, 5: 1050}
_LAB_GROWN_STONE = {"color": "E", "clarity": "VS1", "cut": "Excellent", "lab": "IGI", "origin": "lab-grown"}


def _encoding(network: Network) -> MarketEncoding:
    assert isinstance(network.encoding, MarketEncoding)
    return network.encoding


def _adding(network: Network, effects: Mapping[int, float], level: float = 0) -> Network:
    """Adds to the log price through the linear path, by the place of each feature."""
    old, encoding = network.weights, _encoding(network)
    linear = old.linear.copy()
    for place, effect in effects.items():
        linear[place] = max(linear[place, 0] + effect / encoding.features[place].size, encoding.least[place])
    return replace(network, weights=Weights(old.layers, [*old.biases[:-1], old.biases[-1] + np.float32(level)], linear))


def _along_weight(network: Network, changes: Floats) -> Network:
    """`changes` are to the log price at each of `WEIGHT_KNOTS`."""
    steps = dict(zip(_encoding(network).places("carat", "step"), np.diff(changes), strict=True))
    return _adding(network, steps, changes[0])


def with_unseen_grades(network: Network, rows: Rows) -> Network:
    """`rows` are the stones that it learnt from. Their prices stay as they were."""
    features, varies = _encoding(network).features, network.features(rows[:: len(rows) // 20_000 + 1]).std(axis=0) > 0
    effects = {
        place: STEPS[feature.field][feature.value]
        for place, feature in enumerate(features)
        if feature.kind == "step" and not varies[place] and feature.value in STEPS.get(feature.field, ())
    }
    network = _adding(network, effects, -sum(effects.values()))
    # The hidden layers answer alike for every lab that the list lacks. AGS stands for them, to find their gap from GIA.
    labs = {features[place].value: place for place in _encoding(network).places("lab", "category")}
    with_lab = np.repeat(rows[:: len(rows) // 500 + 1], 2, axis=0)
    with_lab[:, COLUMN["lab"]] = np.resize([RANKS["lab"].index(lab) for lab in ("GIA", "AGS")], len(with_lab))
    gia, unseen = network.predict(with_lab).reshape(-1, 2).mean(axis=0)
    return _adding(network, {labs[lab]: gia - unseen + np.log(share) for lab, share in LABS.items()})


def indexed(network: Network, day: date) -> Network:
    return _along_weight(network, log_change(np.array(WEIGHT_KNOTS, float), day))


def at_the_sellers_middle(network: Network) -> Network:
    """For lab-grown stones. It keeps the curve's steps between the weights that have a price."""
    weights, per_carat = np.array([*LAB_GROWN_PER_CARAT.items()]).T
    rows = np.array([check_stone(_LAB_GROWN_STONE | {"carat": carat}, "price").row for carat in weights], np.float32)
    for _ in range(5):
        gaps = np.log(per_carat) - network.predict(rows)[:, 0]
        network = _along_weight(network, np.interp(np.log(WEIGHT_KNOTS), np.log(weights), gaps))
    return network
