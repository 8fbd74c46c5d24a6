"""The default for a dealer's file. It starts from the general model, and grows freer with the number of stones.

A few stones correct that model's linear path. Dozens fine-tune all of its weights. Hundreds train a new network.
In the last two, anchors, which are made-up stones unlike the file's, are held at the corrected model's prices.
"""

from dataclasses import replace

import numpy as np

from diamond_pricer.stones.fields import COLUMN, GRADES, RANKS, Rows, at_weight
from diamond_pricer.stones.messages import Places
from diamond_training.estimators.correction import correct
from diamond_training.estimators.estimator import TrainingSet
from diamond_training.estimators.general import Start
from diamond_training.estimators.networks import HUBER, Network, new_price_network, partly_hidden, price_gradient
from diamond_training.estimators.weights import Schedule
from diamond_training.graph.encoding import price_encoding
from diamond_training.graph.features import Inputs, measure, without
from diamond_training.graph.similar import SimilarStones

_FEWEST_TO_FINE_TUNE, _FEWEST_FOR_NEW_NETWORK = 50, 300
_ANCHORS = 20_000
# An anchor's share of each batch, and its weight against a real stone's.
_ANCHOR_SHARE, _ANCHOR_WEIGHT = 0.08, 0.3


def adapt(start: Start, training: TrainingSet) -> Network:
    corrected, _ = correct(start, training)
    count, rng = len(training.rows), np.random.default_rng(training.seed)
    if count < _FEWEST_TO_FINE_TUNE:
        return corrected
    hidden, anchors = partly_hidden(training, rng), _stones_unlike(training.rows, start, rng)
    listed, first_anchor, anchored = price_gradient(training), count + len(hidden), corrected.predict(anchors)

    def gradient(picked: Places, output: Rows) -> Rows:
        # Anchors come last in a batch.
        split = np.count_nonzero(picked < first_anchor)
        drift = (output[split:] - anchored[picked[split:] - first_anchor]).clip(-HUBER, HUBER)
        return np.concatenate([listed(picked[:split], output[:split]), _ANCHOR_WEIGHT * drift])

    steps = int(min(15_000, 30 * count**0.5))
    # Fancy colours are too noisy to learn afresh from any dealer's stock.
    if count < _FEWEST_FOR_NEW_NETWORK or start.market.fancy:
        network = corrected
        plan = Schedule(steps, rate=0.004, hidden_penalty=0.3 / count, linear_penalty=3 / count, fine_tunes=True)
    else:
        network = _new_network(training, anchors, corrected, rng)
        plan = Schedule(steps, rate=0.01, hidden_penalty=0.1 / count, linear_penalty=0.1 / count)
    groups = [(training.rows, 0.8 - _ANCHOR_SHARE), (hidden, 0.2), (anchors, _ANCHOR_SHARE)]
    return network.trained(groups, gradient, plan, rng)


def _new_network(training: TrainingSet, anchors: Rows, corrected: Network, rng: np.random.Generator) -> Network:
    """It has features for the anchors' weights and grades too, and those start at the corrected model's effects."""
    own = training.rows[:: len(training.rows) // _ANCHORS + 1]
    both = np.concatenate([own, anchors])
    measures = measure(np.concatenate([training.rows, anchors]))
    fills = {name: corrected.inputs.fills[name] for name in Inputs.fit(measures, "price").fills}
    inputs = Inputs(fills | Inputs.fit(measure(training.rows), "price").fills)
    network = new_price_network(training, inputs, price_encoding(measures), rng)
    unseen = np.ptp(network.features(own), axis=0) == 0
    network = replace(network, encoding=network.encoding.at_full_size(unseen))
    features = network.features(both).astype(float)
    features -= features.mean(axis=0)
    effects = np.linalg.solve(features.T @ features + np.eye(len(unseen)), features.T @ corrected.predict(both))
    network.weights.linear[unseen] = np.maximum(effects, np.array(network.encoding.least)[:, None])[unseen]
    return network


def _stones_unlike(rows: Rows, start: Start, rng: np.random.Generator) -> Rows:
    """The file's stones, changed until none of its own is similar, or they have a grade that it lacks."""
    count = min(_ANCHORS, 10 * len(rows))
    picked = rows[rng.integers(len(rows), size=count)]
    carats = picked[:, COLUMN["carat"]]
    lightest, heaviest = start.support.carat
    any_weight = lightest * (heaviest / lightest) ** rng.random(count)
    moved = at_weight(picked, np.where(rng.random(count) < 0.4, any_weight, carats))
    has_new_grade = np.zeros(count, bool)
    for name in GRADES:
        if priced := [RANKS[name].index(value) for value in start.support.priced(name)]:
            changed = rng.random(count) < (0.3 if name in ("shape", "color", "clarity") else 0.1)
            moved[changed, COLUMN[name]] = rng.choice(priced, changed.sum())
            has_new_grade |= changed & ~np.isin(moved[:, COLUMN[name]], rows[:, COLUMN[name]])
    reshaped = moved[:, COLUMN["shape"]] != picked[:, COLUMN["shape"]]
    moved[reshaped] = without(moved[reshaped], ["depth", "table", *"xyz"])
    likes = SimilarStones(measure(rows), start.market.fancy).count(measure(moved))
    return np.asarray(moved[has_new_grade | (likes == likes.min())])
