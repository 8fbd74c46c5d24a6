"""Fits, cross-validates and exports a cut model, with calibrated probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from diamond_pricer.errors import TrainingError
from diamond_pricer.registry.manifest import Support
from diamond_pricer.registry.runtime import Runtime
from diamond_pricer.stones.fields import COLUMN, RANKS, Rows
from diamond_training.data.folds import FOLDS, Places, split_by_stone
from diamond_training.data.listings import Listings
from diamond_training.estimators.estimator import Estimator, Fit, Lesson
from diamond_training.graph.features import INPUTS, Inputs, measure
from diamond_training.graph.support import add_rules, answered, find_support, support_rules
from diamond_training.tasks.fitted import Fitted, Progress, check_export
from diamond_training.tasks.price_metrics import percent

# The log odds of a grade that a fold happened never to see.
_NEVER = -15


@dataclass(frozen=True)
class _Grader:
    inputs: Inputs
    estimator: Estimator
    support: Support
    # Which of the file's grades each of the estimator's columns is.
    columns: np.ndarray

    @classmethod
    def fit(cls, fit: Fit, rows: Rows, grades: Places, seed: int) -> "_Grader":
        seen, target = np.unique(grades, return_inverse=True)
        if len(seen) < 2:
            raise TrainingError("All or nearly all stones have the same cut grade, so there is nothing to learn.")
        measures = measure(rows)
        inputs = Inputs.fit(measures)
        estimator = fit(Lesson(rows, target.astype(float), inputs, seed, classes=len(seen)))
        return cls(inputs, estimator, find_support(measures, "cut"), seen)

    def export(self, classes: int, sharpness: float) -> bytes:
        graph, inputs = self.inputs.start()
        spread = np.eye(classes)[self.columns]
        odds = self.estimator.add_to(graph, inputs)
        odds = graph.op("Gemm", odds, sharpness * spread, _NEVER * (1 - spread.sum(axis=0)))
        checks = add_rules(graph, inputs, INPUTS, list(support_rules(self.support, "cut")))
        return graph.export(graph.join(graph.op("Softmax", odds, axis=1), graph.split(checks, [1, 1])[1]))


def _sharpness(chances: Rows, grades: Places) -> float:
    """Temperature scaling: the factor on log odds that best fits held-out grades."""
    odds, each = np.log(chances + 1e-9), np.arange(len(grades))

    def surprise(factor: float) -> float:
        return -float(log_softmax(factor * odds, axis=1)[each, grades].mean())

    return float(minimize_scalar(surprise, bounds=(0.05, 5), method="bounded").x)


def fit_cut_model(listings: Listings, fit: Fit, seed: int, progress: Progress) -> Fitted:
    rows = listings.rows
    ranks, grades = np.unique(rows[:, COLUMN["cut"]].astype(int), return_inverse=True)
    folds, classes = split_by_stone(rows, seed), len(ranks)
    graders, answers = [], np.zeros((len(rows), classes + 1), np.float32)
    for fold in range(FOLDS + 1):
        progress(f"Fold {fold + 1} of {FOLDS}" if fold < FOLDS else "Fitting all stones")
        graders.append(_Grader.fit(fit, rows[folds != fold], grades[folds != fold], seed))
    final = graders.pop()
    for fold, grader in enumerate(graders):
        answers[folds == fold] = Runtime(grader.export(classes, 1))(rows[folds == fold])
    raw = answers[:, :-1].copy()
    check_export(final.estimator, final.inputs, rows)
    for fold, grader in enumerate(graders):
        held = folds == fold
        answers[held] = Runtime(grader.export(classes, _sharpness(raw[~held], grades[~held])))(rows[held])
    return Fitted(
        final.export(classes, _sharpness(raw, grades)),
        [*(RANKS["cut"][rank] for rank in ranks), "flags"],
        [final.support],
        final.estimator.parameters,
        _metrics(answers, grades, len(listings.all_rows)),
        answers,
    )


def _metrics(answers: Rows, grades: Places, rows: int) -> dict[str, Any]:
    graded = answered(answers)
    chances, grades = answers[graded, :-1].astype(float), grades[graded]
    right, claimed = chances.argmax(axis=1) == grades, chances.max(axis=1)
    gaps = np.bincount((claimed * 10).astype(int), weights=claimed - right)
    return {
        "stones": len(grades),
        "refused": rows - len(grades),
        "accuracy_percent": percent(right),
        "log_loss": round(-float(np.log(chances[np.arange(len(grades)), grades] + 1e-9).mean()), 4),
        "calibration_error_percent": percent(np.abs(gaps).sum() / len(grades)),
        "commonest_grade_percent": percent(np.bincount(grades).max() / len(grades)),
    }
