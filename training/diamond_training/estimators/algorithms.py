"""Every algorithm, declared once for both `train --algorithm` and `study`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR
from xgboost import XGBClassifier, XGBRegressor

from diamond_pricer.errors import TrainingError, quoted
from diamond_pricer.stones.kinds import Task
from diamond_training.estimators import networks as monotone
from diamond_training.estimators.estimator import Fit

DEFAULT = "network"


@dataclass(frozen=True)
class Algorithm:
    title: str
    # By task: makes an unfitted scikit-learn estimator with the published settings.
    make: Mapping[Task, Callable[..., Any]]
    # The settings that `study --search` tries.
    grid: Mapping[str, list[Any]] = field(default_factory=dict)
    # By task: settings that replace the published ones in a served model, which must be small and quick.
    served: Mapping[Task, Mapping[str, Any]] = field(default_factory=dict)
    # Training time grows faster than the rows, so more than this are sampled down.
    most_rows: int | None = None
    is_trees: bool = False
    # The fitted model holds training rows.
    keeps_rows: bool = False


ALGORITHMS = {
    "linear": Algorithm("Linear regression", {"price": LinearRegression}),
    "lda": Algorithm("Linear discriminant analysis", {"cut": LinearDiscriminantAnalysis}),
    "knn": Algorithm(
        "k nearest neighbours",
        {"price": partial(KNeighborsRegressor, n_neighbors=2), "cut": partial(KNeighborsClassifier, n_neighbors=17)},
        grid={"n_neighbors": [2, 5, 9, 17, 33]},
        served={"price": {"n_neighbors": 5}},
        keeps_rows=True,
    ),
    "svm": Algorithm(
        "Support vector machine",
        {"price": partial(SVR, cache_size=1000), "cut": partial(SVC, cache_size=1000)},
        grid={"C": [0.25, 1, 4]},
        served={"price": {"epsilon": 0.05}},
        most_rows=10_000,
        keeps_rows=True,
    ),
    "random-forest": Algorithm(
        "Random forest",
        {"price": RandomForestRegressor, "cut": RandomForestClassifier},
        grid={"max_features": ["sqrt", 0.5, 1.0]},
        served={
            "price": {"n_estimators": 20, "max_leaf_nodes": 1200, "max_features": 0.5},
            "cut": {"n_estimators": 20, "max_leaf_nodes": 400, "max_features": 0.5},
        },
        is_trees=True,
    ),
    "boosted-trees": Algorithm(
        "Boosted trees",
        {
            "price": partial(GradientBoostingRegressor, n_estimators=150, max_depth=5, subsample=0.5),
            "cut": partial(GradientBoostingClassifier, n_estimators=50, max_depth=5, subsample=0.5, max_features=0.5),
        },
        grid={"max_depth": [3, 5], "learning_rate": [0.1, 0.3]},
        is_trees=True,
    ),
    "xgboost": Algorithm(
        "XGBoost",
        {
            "price": partial(XGBRegressor, n_estimators=46, max_depth=6, learning_rate=0.3, gamma=5),
            # XGBoost then began at even odds. It now begins at the grades' shares, which this rate never leaves.
            "cut": partial(XGBClassifier, n_estimators=40, max_depth=6, learning_rate=0.001, gamma=5, base_score=0.5),
        },
        grid={"max_depth": [4, 6, 8], "learning_rate": [0.1, 0.3]},
        # The published gamma is in squared dollars, and would stop all splits on log prices.
        served={
            "price": {"n_estimators": 200, "learning_rate": 0.1, "gamma": 0},
            "cut": {"learning_rate": 0.2, "base_score": None},
        },
        is_trees=True,
    ),
    "mlp": Algorithm(
        "Multilayer perceptron",
        {
            "price": partial(MLPRegressor, hidden_layer_sizes=(64, 32), early_stopping=True),
            "cut": partial(MLPClassifier, hidden_layer_sizes=(64, 32), early_stopping=True),
        },
        grid={"hidden_layer_sizes": [(10, 5), (64, 32)]},
    ),
}
NETWORK_FITS: dict[Task, Fit] = {"price": monotone.fit_price, "cut": monotone.fit_cut}


def names_for(task: Task) -> list[str]:
    return [DEFAULT, *(name for name, algorithm in ALGORITHMS.items() if task in algorithm.make)]


def check_algorithm(name: str, task: Task) -> None:
    if name not in names_for(task):
        raise TrainingError(f"For {task}, --algorithm takes {', '.join(names_for(task))}; not {quoted(name)}.")
