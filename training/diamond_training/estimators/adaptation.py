"""The default for a dealer's file: the general model, corrected, and with enough stones fine-tuned throughout."""

from dataclasses import replace

import numpy as np

from diamond_pricer.stones.fields import COLUMN, RANKS, Rows, at_weight
from diamond_pricer.stones.messages import Places
from diamond_training.estimators.correction import correct
from diamond_training.estimators.estimator import TrainingSet
from diamond_training.estimators.general import Start
from diamond_training.estimators.networks import HUBER, Network, partly_hidden, price_gradient
from diamond_training.estimators.weights import Schedule
from diamond_training.graph.features import bare, measure
from diamond_training.graph.similar import SimilarStones

_FEWEST_TO_FINE_TUNE, _FEWEST_TO_REVIVE = 50, 1000
_ANCHORS, _ANCHOR_PULL = 3000, 0.3


def adapt(start: Start, training: TrainingSet) -> Network:
    corrected, _ = correct(start, training)
    count = len(training.rows)
    if count < _FEWEST_TO_FINE_TUNE:
        return corrected
    rng = np.random.default_rng(training.seed)
    hidden, anchors = partly_hidden(training, rng), _stones_unlike(training.rows, start, rng)
    listed, first_anchor, anchored = price_gradient(training), count + len(hidden), corrected.predict(anchors)

    def gradient(picked: Places, output: Rows) -> Rows:
        # Anchors come last in a batch.
        split = int(np.sum(picked < first_anchor))
        drift = (output[split:] - anchored[picked[split:] - first_anchor]).clip(-HUBER, HUBER)
        return np.concatenate([listed(picked[:split], output[:split]), _ANCHOR_PULL * drift])

    steps = int(min(10_000, 30 * count**0.5))
    plan = Schedule(steps, rate=0.004, hidden_penalty=0.3 / count, linear_penalty=3 / count, fine_tunes=True)
    if count >= _FEWEST_TO_REVIVE:
        features = corrected.features(training.rows[:: count // 2000 + 1])
        corrected = replace(corrected, weights=corrected.weights.revived(corrected.encoding.rising, features, rng))
    return corrected.trained([(training.rows, 0.74), (hidden, 0.2), (anchors, 0.06)], gradient, plan, rng)


def _stones_unlike(rows: Rows, start: Start, rng: np.random.Generator) -> Rows:
    """Made-up stones, far from the file's. Fine-tuning holds them at their corrected prices."""
    picked = rows[rng.integers(len(rows), size=_ANCHORS)]
    lightest, heaviest = start.support.carat
    moved = at_weight(
        picked, (picked[:, COLUMN["carat"]] * np.exp(rng.normal(0, 0.7, _ANCHORS))).clip(lightest, heaviest)
    )
    for name in ("shape", "clarity", "cut", "fancy_color" if start.market.fancy else "color"):
        if priced := start.support.priced(name):
            changed = rng.random(_ANCHORS) < 0.35
            moved[changed, COLUMN[name]] = rng.choice([RANKS[name].index(value) for value in priced], changed.sum())
    reshaped = moved[:, COLUMN["shape"]] != picked[:, COLUMN["shape"]]
    moved[reshaped] = bare(moved[reshaped])
    likes = SimilarStones(measure(rows), start.market.fancy).count(measure(moved))
    return np.asarray(moved[likes <= np.quantile(likes, 0.05)])
