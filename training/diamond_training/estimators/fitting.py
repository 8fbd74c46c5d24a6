"""Fits one of the published algorithms to a matrix, for the study and for served models alike."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from diamond_pricer.stones.kinds import Task
from diamond_pricer.stones.messages import Places
from diamond_training.estimators.algorithms import Algorithm
from diamond_training.estimators.estimator import SEED

_FEWEST_TO_STOP_EARLY = 2000

# Stopping at the iteration limit is part of the settings, and the metrics show what it costs. Folds are fitted in
# threads, which can't each catch their own warnings.
warnings.filterwarnings("ignore", category=ConvergenceWarning)


def sample_of(target: np.ndarray, task: Task, most: int | None) -> Places:
    """All rows, or `most` of them at random. One of each grade comes first, so that sampling loses none."""
    if most is None or len(target) <= most:
        return np.arange(len(target))
    firsts = np.unique(target, return_index=True)[1] if task == "cut" else np.arange(0)
    return np.concatenate([firsts, np.random.default_rng(SEED).permutation(len(target))])[:most]


def make_estimator(algorithm: Algorithm, task: Task, rows: int, settings: Mapping[str, Any]) -> Any:
    estimator = algorithm.make[task](**settings)
    own = estimator.get_params()
    changes: dict[str, Any] = {"random_state": SEED} if "random_state" in own else {}
    if "early_stopping" in own and rows < _FEWEST_TO_STOP_EARLY:
        # A few rows can't spare any to stop early on, and need more passes.
        changes |= {"early_stopping": False, "max_iter": 1000}
    if "n_neighbors" in own:
        changes["n_neighbors"] = min(own["n_neighbors"], rows)
    return estimator.set_params(**changes)
