"""Every algorithm, declared once for both `train --algorithm` and `study`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any, Literal, NamedTuple

from diamond_pricer.stones.kinds import Task
from diamond_training.estimators import networks
from diamond_training.estimators.estimator import Fit
from diamond_training.estimators.libraries import xgboost

DEFAULT = "network"


class Published(NamedTuple):
    """An estimator with its published settings. Its library is imported only when one is made."""

    path: str
    settings: Mapping[str, Any] = {}

    def __call__(self, **changes: Any) -> Any:
        module, _, name = self.path.rpartition(".")
        return getattr(xgboost() if module == "xgboost" else import_module(module), name)(
            **{**self.settings, **changes}
        )


@dataclass(frozen=True)
class Algorithm:
    title: str
    make: Mapping[Task, Published]
    # The settings that `study --search` tries.
    grid: Mapping[str, list[Any]] = field(default_factory=dict)
    # By task: settings that replace the published ones in a served model, which must be small and quick.
    served: Mapping[Task, Mapping[str, Any]] = field(default_factory=dict)
    # Training time grows faster than the rows, so more than this are sampled down.
    most_rows: int | None = None
    is_trees: bool = False
    # The fitted model holds training rows.
    keeps_rows: bool = False
    # A classifier that gives scores, which must be calibrated into probabilities.
    gives_scores: bool = False
    # How it reaches ONNX: through the converter of its library, or as nodes of our own.
    export: Literal["sklearn", "xgboost", "neighbours", "discriminant"] = "sklearn"


ALGORITHMS = {
    "linear": Algorithm("Linear regression", {"price": Published("sklearn.linear_model.LinearRegression")}),
    "lda": Algorithm(
        "Linear discriminant analysis",
        {"cut": Published("sklearn.discriminant_analysis.LinearDiscriminantAnalysis")},
        export="discriminant",
    ),
    "knn": Algorithm(
        "k nearest neighbours",
        {
            "price": Published("sklearn.neighbors.KNeighborsRegressor", {"n_neighbors": 2}),
            "cut": Published("sklearn.neighbors.KNeighborsClassifier", {"n_neighbors": 17}),
        },
        grid={"n_neighbors": [2, 5, 9, 17, 33]},
        served={"price": {"n_neighbors": 5}},
        keeps_rows=True,
        export="neighbours",
    ),
    "svm": Algorithm(
        "Support vector machine",
        {
            "price": Published("sklearn.svm.SVR", {"cache_size": 1000}),
            "cut": Published("sklearn.svm.SVC", {"cache_size": 1000}),
        },
        grid={"C": [0.25, 1, 4]},
        served={"price": {"epsilon": 0.05}},
        most_rows=10_000,
        keeps_rows=True,
        gives_scores=True,
    ),
    "random-forest": Algorithm(
        "Random forest",
        {
            "price": Published("sklearn.ensemble.RandomForestRegressor"),
            "cut": Published("sklearn.ensemble.RandomForestClassifier"),
        },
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
            "price": Published(
                "sklearn.ensemble.GradientBoostingRegressor", {"n_estimators": 150, "max_depth": 5, "subsample": 0.5}
            ),
            "cut": Published(
                "sklearn.ensemble.GradientBoostingClassifier",
                {"n_estimators": 50, "max_depth": 5, "subsample": 0.5, "max_features": 0.5},
            ),
        },
        grid={"max_depth": [3, 5], "learning_rate": [0.1, 0.3]},
        is_trees=True,
    ),
    "xgboost": Algorithm(
        "XGBoost",
        {
            "price": Published(
                "xgboost.XGBRegressor", {"n_estimators": 46, "max_depth": 6, "learning_rate": 0.3, "gamma": 5}
            ),
            # XGBoost then began at even odds. It now begins at the grades' shares, which this rate never leaves.
            "cut": Published(
                "xgboost.XGBClassifier",
                {"n_estimators": 40, "max_depth": 6, "learning_rate": 0.001, "gamma": 5, "base_score": 0.5},
            ),
        },
        grid={"max_depth": [4, 6, 8], "learning_rate": [0.1, 0.3]},
        # The published gamma is in squared dollars, and would stop all splits on log prices.
        served={
            "price": {"n_estimators": 200, "learning_rate": 0.1, "gamma": 0},
            "cut": {"learning_rate": 0.2, "base_score": None},
        },
        is_trees=True,
        export="xgboost",
    ),
    "mlp": Algorithm(
        "Multilayer perceptron",
        {
            "price": Published(
                "sklearn.neural_network.MLPRegressor", {"hidden_layer_sizes": (64, 32), "early_stopping": True}
            ),
            "cut": Published(
                "sklearn.neural_network.MLPClassifier", {"hidden_layer_sizes": (64, 32), "early_stopping": True}
            ),
        },
        grid={"hidden_layer_sizes": [(10, 5), (64, 32)]},
    ),
}


def names_for(task: Task) -> list[str]:
    return [DEFAULT, *(name for name, algorithm in ALGORITHMS.items() if task in algorithm.make)]


def fit_for(name: str, task: Task) -> Fit:
    """To learn from the given stones alone."""
    if name == DEFAULT:
        return networks.fit_price if task == "price" else networks.fit_cut
    # Imported here, so that the default needs neither scikit-learn nor the converters.
    from diamond_training.estimators.exported import fit_exported

    return partial(fit_exported, ALGORITHMS[name])
