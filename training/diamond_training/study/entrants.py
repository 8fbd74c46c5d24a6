"""Fits any algorithm behind one interface: stones in, prices or the chance of each cut grade out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import softmax

from diamond_pricer.stones.fields import COLUMN, RANKS
from diamond_pricer.stones.kinds import Floats, Task
from diamond_training.data.markets import markets_of
from diamond_training.estimators.algorithms import ALGORITHMS, DEFAULT, Algorithm, fit_for
from diamond_training.estimators.estimator import SEED, TrainingSet
from diamond_training.estimators.fitting import make_estimator, sample_of
from diamond_training.estimators.libraries import xgboost
from diamond_training.graph.features import MEASURE, measure
from diamond_training.study.stock import Coding, Stock

Predict = Callable[[Stock], Floats]
LEAKY = "leaky"
TITLES = {
    DEFAULT: "Our network",
    **{name: algorithm.title for name, algorithm in ALGORITHMS.items()},
    LEAKY: "XGBoost, helped by the leaks",
}


@dataclass(frozen=True)
class Entrant:
    name: str
    task: Task
    # What the published algorithms may look at. The network chooses its own.
    fields: list[str]
    derived: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)

    def fit(self, stock: Stock) -> Predict:
        seen, target = np.unique(stock.column("cut"), return_inverse=True)
        if self.name == DEFAULT:
            predict = _fit_network(self.task, stock, target, len(seen))
        elif self.name == LEAKY:
            predict = _fit_leaky(self.task, stock, target)
        else:
            predict = self._fit_published(stock, target)
        if self.task == "price":
            return predict
        return lambda stones: predict(stones) @ np.eye(len(RANKS["cut"]))[seen.astype(int)]

    def _fit_published(self, stock: Stock, grades: np.ndarray) -> Predict:
        algorithm = ALGORITHMS[self.name]
        fields = [name for name in self.fields if name == "price" or name in stock.varied()]
        code = Coding(stock, fields, logs=not algorithm.is_trees, derived=self.derived)
        if self.task == "cut" or algorithm.is_trees:
            target = grades if self.task == "cut" else stock.prices
            model = fit_matrix(algorithm, self.task, code(stock), target, self.settings)
            return lambda stones: model(code(stones))
        logs = np.log(stock.prices)
        model = fit_matrix(algorithm, "price", code(stock), logs, self.settings)
        # One mistyped measurement would otherwise come back from the logarithm as millions.
        return lambda stones: np.exp(np.clip(model(code(stones)), logs.min(), logs.max()))


def fit_matrix(
    algorithm: Algorithm, task: Task, features: Floats, target: np.ndarray, settings: Mapping[str, Any]
) -> Callable[[Floats], Floats]:
    sample = sample_of(target, task, algorithm.most_rows)
    features, target = features[sample], target[sample]
    model = make_estimator(algorithm, task, len(target), settings)
    if task == "cut":
        model.fit(features, target)
        if not algorithm.gives_scores:
            return lambda given: model.predict_proba(given)
        return lambda given: _as_chances(model.decision_function(given))
    mean, scale = (0, 1) if algorithm.is_trees else (target.mean(), target.std() or 1)
    model.fit(features, (target - mean) / scale)
    return lambda given: model.predict(given) * scale + mean


def _as_chances(scores: Floats) -> Floats:
    return np.asarray(softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, axis=1))


def _fit_network(task: Task, stock: Stock, grades: np.ndarray, classes: int) -> Predict:
    def fit(own: Stock, target: Floats, classes: int) -> Callable[[Any], Any]:
        return fit_for(DEFAULT, task)(TrainingSet(own.rows, target, classes=classes)).predict

    if task == "cut":
        odds = fit(stock, grades.astype(float), classes)
        return lambda stones: softmax(odds(stones.rows), axis=1)
    markets = {market: stock[market.holds(stock.rows)] for market in markets_of(stock.rows)}
    parts = {market: fit(own, np.log(own.prices / own.column("carat")), 0) for market, own in markets.items()}

    def price(stones: Stock) -> Floats:
        answers = [part(stones.rows)[:, 0] for part in parts.values()]
        per_carat = np.select([market.holds(stones.rows) for market in parts], answers, answers[0])
        return np.asarray(np.exp(per_carat) * stones.column("carat"))

    return price


def _fit_leaky(task: Task, stock: Stock, grades: np.ndarray) -> Predict:
    """As good as the listed columns allow: it is handed `x - y`, which tells the sellers apart."""

    def features(stones: Stock) -> Floats:
        x, y = stones.column("x"), stones.column("y")
        both = np.column_stack([stones.rows, measure(stones.rows)[:, MEASURE["spread"] :], x - y, x / y])
        if task == "price":
            return both
        return np.column_stack([np.delete(both, COLUMN["cut"], axis=1), stones.prices / stones.column("carat")])

    shared = {"subsample": 0.8, "colsample_bynode": 0.5, "random_state": SEED}
    if task == "cut":
        grader = xgboost().XGBClassifier(n_estimators=200, learning_rate=0.07, max_depth=8, **shared)
        grader.fit(features(stock), grades)
        return lambda stones: np.asarray(grader.predict_proba(features(stones)))
    model = xgboost().XGBRegressor(n_estimators=1200, learning_rate=0.03, max_depth=7, min_child_weight=3, **shared)
    per_carat = np.log(stock.prices / stock.column("carat"))
    model.fit(features(stock), per_carat, sample_weight=stock.prices / stock.prices.mean())
    return lambda stones: np.exp(model.predict(features(stones))) * stones.column("carat")
