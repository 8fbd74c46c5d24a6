"""The default algorithm: the network, fitted to prices or to cut grades."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from xgboost import XGBClassifier

from diamond_pricer.stones.fields import COLUMN, Rows
from diamond_training.estimators.cap import hidden_by_cap
from diamond_training.estimators.estimator import Lesson
from diamond_training.estimators.weights import Network
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.encoding import Encoding, cut_encoding, price_encoding
from diamond_training.graph.features import INPUTS, MEASURE, USED, add_ramps, blanked, measure

Picked = NDArray[np.int64]


class NetworkEstimator:
    def __init__(self, lesson: Lesson, encoding: Encoding, hidden: Sequence[int]) -> None:
        self.rng = np.random.default_rng(lesson.seed)
        self.network = Network(encoding.rising, hidden, lesson.classes or 1, self.rng)
        self.parameters: dict[str, Any] = {"hidden_units": list(hidden)}
        self._ramps, self._mix = encoding.ramps, encoding.mix
        graph, inputs = lesson.inputs.start()
        features = graph.op("MatMul", add_ramps(graph, inputs, INPUTS, self._ramps), self._mix)
        self._features = graph.runtime(features)
        self._centre = self._features(lesson.rows[:: len(lesson.rows) // 20_000 + 1]).mean(axis=0)

    def train(self, rows: Rows, partial_rows: Rows, slope: Callable[[Picked, Rows], Rows], **schedule: Any) -> None:
        """`partial_rows` are whole copies of `rows` with fields hidden. They make a quarter of each batch.

        `slope` is the loss's gradient for some picked places among the rows and then the partial rows.
        """
        size = min(512, max(128, len(rows) // 16))
        features = self._features(np.concatenate([rows, partial_rows]))
        features -= self._centre
        whole = np.arange(size) >= size / 4
        first, last = np.where(whole, 0, len(rows)), np.where(whole, len(rows), len(features))

        def batch() -> tuple[Rows, Callable[[Rows], Rows]]:
            picked = (first + self.rng.random(size) * (last - first)).astype(np.int64)
            return features[picked], partial(slope, picked)

        self.network.train(batch, **schedule)
        self.parameters |= {"batch": size, **schedule}

    def predict(self, rows: Rows) -> Rows:
        return self.network(self._features(rows) - self._centre)

    def add_to(self, graph: Graph, inputs: Tensor) -> Tensor:
        ramps = add_ramps(graph, inputs, INPUTS, self._ramps)
        return self.network.add_to(graph, ramps, self._mix, self._centre.astype(float))


def _partial_rows(lesson: Lesson, rng: np.random.Generator) -> Rows:
    copies = max(1, min(20, 100_000 // len(lesson.rows)))
    return blanked(np.tile(lesson.rows, (copies, 1)), "cut" if lesson.classes else "price", rng)


def _steps(stones: int) -> int:
    return int(min(15_000, 400 + 70 * stones**0.5))


def fit_price(lesson: Lesson) -> NetworkEstimator:
    rows, target, count = lesson.rows, lesson.target, len(lesson.rows)
    estimator = NetworkEstimator(lesson, price_encoding(measure(rows)), (96, 64))
    # Lab-grown stones can cost less per carat as they grow. The total must still rise.
    estimator.network.let_fall(0, 0.75)
    estimator.network.biases[-1][:] = np.median(target)
    room = None if lesson.price_cap is None else np.log(lesson.price_cap / rows[:, COLUMN["carat"]])
    spread = 0.2

    def slope(picked: Picked, output: Rows) -> Rows:
        nonlocal spread
        stones = picked % count
        error = output[:, 0] - target[stones]
        if room is not None:
            shortfall, variance_share = hidden_by_cap(room[stones] - output[:, 0], spread)
            error -= shortfall
            spread += 0.01 * (np.sqrt(np.mean(error**2 / variance_share)) - spread)
        # Huber's loss, so that an odd listing pulls no harder than an ordinary miss.
        return np.asarray(np.clip(error, -0.1, 0.1)[:, None], np.float32)

    estimator.train(
        rows,
        _partial_rows(lesson, estimator.rng),
        slope,
        steps=_steps(count),
        rate=0.01,
        hidden_penalty=0.1 / count,
        linear_penalty=0.1 / count,
    )
    return estimator


def fit_cut(lesson: Lesson) -> NetworkEstimator:
    """Boosted trees grade best but run slowly, so the network learns their probabilities."""
    rows, count = lesson.rows, len(lesson.rows)
    estimator = NetworkEstimator(lesson, cut_encoding(measure(rows)), (64, 32))
    partial_rows = _partial_rows(lesson, estimator.rng)
    seen = measure(np.concatenate([rows, partial_rows]))[:, [MEASURE[name] for name in USED["cut"]]]
    grades = np.resize(lesson.target.astype(int), len(seen))
    taught = np.flatnonzero((np.arange(len(seen)) < count) | (estimator.rng.random(len(seen)) < count / len(seen) / 2))
    teacher = XGBClassifier(
        n_estimators=150,
        learning_rate=0.07,
        max_depth=8,
        min_child_weight=min(5, count / 200),
        subsample=0.7,
        colsample_bynode=0.6,
        reg_lambda=5,
        random_state=lesson.seed,
    )
    chances = teacher.fit(seen[taught], grades[taught]).predict_proba(seen)
    estimator.train(
        rows,
        partial_rows,
        lambda picked, output: softmax(output, axis=1) - chances[picked],
        steps=_steps(count),
        rate=0.01,
        hidden_penalty=0.3 / count,
        linear_penalty=1 / count,
    )
    return estimator
