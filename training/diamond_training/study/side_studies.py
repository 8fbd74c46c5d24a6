"""The thesis's warm-ups, on simulated data and on Fisher's irises."""

import numpy as np
from sklearn.datasets import load_iris

from diamond_pricer.stones.kinds import Floats, Task
from diamond_training.estimators.algorithms import ALGORITHMS
from diamond_training.estimators.estimator import SEED
from diamond_training.study.entrants import fit_matrix
from diamond_training.study.protocols import random_parts
from diamond_training.study.scores import Scores, score


def _simulated() -> tuple[Floats, np.ndarray]:
    """The thesis gives the size and the groups' shares. The rest is set to resemble the rows that it prints."""
    rng = np.random.default_rng(SEED)
    causes = rng.normal([50, 200, 250, 110, 170], [10, 60, 100, 35, 60], (3000, 5))
    outcome = causes @ [0.5, 1, 3, 1, 4.5] + rng.normal(0, 16, 3000)
    return np.column_stack([outcome, causes]), rng.choice(4, 3000, p=[0.2, 0.25, 0.25, 0.3])


def side_study(data: str) -> dict[str, dict[str, Scores]]:
    """The first column is the number to predict: the outcome, or sepal length."""
    numbers, groups = _simulated() if data == "simulated" else load_iris(return_X_y=True)
    training, testing = random_parts(len(groups), 0.8)
    problems: dict[Task, tuple[Floats, np.ndarray]] = {
        "price": (np.column_stack([numbers[:, 1:], np.eye(groups.max() + 1)[groups]]), numbers[:, 0]),
        "cut": (numbers, groups),
    }
    results: dict[str, dict[str, Scores]] = {}
    for task, (raw, target) in problems.items():
        features, results[task] = (raw - raw[training].mean(axis=0)) / raw[training].std(axis=0), {}
        for name, algorithm in ALGORITHMS.items():
            if task in algorithm.make:
                settings = {"gamma": 0} if name == "xgboost" else {}
                model = fit_matrix(algorithm, task, features[training], target[training], settings)
                results[task][name] = score(task, model(features[testing]), target[testing])
    return results
