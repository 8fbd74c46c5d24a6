"""Fits, cross-validates and exports a cut model, with calibrated probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from diamond_pricer.errors import TrainingError
from diamond_pricer.registry.manifest import Flag, Support, flag_outputs
from diamond_pricer.registry.outputs import Outputs
from diamond_pricer.registry.runtime import Runtime
from diamond_pricer.stones.fields import COLUMN, RANKS, Rows
from diamond_pricer.stones.messages import Places
from diamond_training.data.folds import FOLDS, deal
from diamond_training.estimators.estimator import SEED, Estimator, Fit, TrainingSet
from diamond_training.graph import rules
from diamond_training.graph.features import measure
from diamond_training.graph.support import find_support
from diamond_training.tasks.fitted import Fitted, Progress, check_export
from diamond_training.tasks.price_metrics import percent

# The log odds of a grade that a fold happened never to see.
_UNSEEN_LOG_ODDS = -15


@dataclass(frozen=True)
class _Grader:
    estimator: Estimator
    support: Support
    # Which of the file's grades each of the estimator's columns is.
    columns: np.ndarray

    @classmethod
    def fit(cls, fit: Fit, rows: Rows, grades: Places) -> "_Grader":
        seen, target = np.unique(grades, return_inverse=True)
        if len(seen) < 2:
            raise TrainingError("All or nearly all stones have the same cut grade, so there is nothing to learn.")
        estimator = fit(TrainingSet(rows, target.astype(float), classes=len(seen)))
        return cls(estimator, find_support(measure(rows), "cut"), seen)

    @property
    def rules(self) -> list[rules.Rule]:
        unseen_weight = rules.outside("carat", self.support.carat_seen, rules.flag("weight_beyond_seen", "carat"))
        return [*rules.shared_rules(self.support), *unseen_weight]

    def export(self, classes: int, inverse_temperature: float, flags: list[Flag]) -> bytes:
        graph, inputs = self.estimator.inputs.start()
        to_all_grades = np.eye(classes)[self.columns]
        odds = self.estimator.add_to(graph, inputs)
        odds = graph.linear(
            odds, inverse_temperature * to_all_grades, _UNSEEN_LOG_ODDS * (1 - to_all_grades.sum(axis=0))
        )
        checks = rules.add_rules(graph, inputs, self.estimator.inputs.names, self.rules, {}, flags)
        _, words = graph.split(checks, [3, len(flag_outputs(len(flags)))])
        return graph.export(graph.join(graph.op("Softmax", odds, axis=0), words))


def _inverse_temperature(chances: Rows, grades: Places) -> float:
    """Temperature scaling: the factor on log odds that best fits held-out grades."""
    odds, each = np.log(chances + 1e-9), np.arange(len(grades))

    def negative_log_likelihood(factor: float) -> float:
        return -float(log_softmax(factor * odds, axis=1)[each, grades].mean())

    return float(minimize_scalar(negative_log_likelihood, bounds=(0.05, 5), method="bounded").x)


def fit_cut_model(rows: Rows, stones: Places, set_aside: int, fit: Fit, progress: Progress) -> Fitted:
    ranks, grades = np.unique(rows[:, COLUMN["cut"]].astype(int), return_inverse=True)
    folds, classes, graders = deal(stones, SEED), len(ranks), []
    # No row is in the last fold, so the last grader is fitted to everything.
    for fold in range(FOLDS + 1):
        progress(fold, FOLDS + 1)
        graders.append(_Grader.fit(fit, rows[folds != fold], grades[folds != fold]))
    progress(FOLDS + 1, FOLDS + 1)
    flags = rules.flags_of([rule for grader in graders for rule in grader.rules])
    names = [*(RANKS["cut"][rank] for rank in ranks), *flag_outputs(len(flags))]
    final, answers = graders.pop(), np.zeros((len(rows), len(names)), np.float32)
    check_export(final.estimator, rows)
    for fold, grader in enumerate(graders):
        answers[folds == fold] = Runtime(grader.export(classes, 1, flags))(rows[folds == fold])
    uncalibrated = answers[:, :classes].copy()
    for fold, grader in enumerate(graders):
        held = folds == fold
        factor = _inverse_temperature(uncalibrated[~held], grades[~held])
        answers[held] = Runtime(grader.export(classes, factor, flags))(rows[held])
    held_out = Outputs(answers, names, flags)
    graded = held_out.answered
    return Fitted(
        final.export(classes, _inverse_temperature(uncalibrated, grades), flags),
        names[:classes],
        flags,
        [final.support],
        {*final.estimator.inputs.fills},
        final.estimator.parameters,
        _metrics(answers[graded, :classes].astype(float), grades[graded], set_aside + int((~graded).sum())),
        held_out,
    )


def _metrics(chances: np.ndarray, grades: Places, refused: int) -> dict[str, Any]:
    right, claimed = chances.argmax(axis=1) == grades, chances.max(axis=1)
    gaps = np.bincount((claimed * 10).astype(int), weights=claimed - right)
    return {
        "stones": len(grades),
        "refused": refused,
        "accuracy_percent": percent(right),
        "log_loss": round(-float(np.log(chances[np.arange(len(grades)), grades] + 1e-9).mean()), 4),
        "calibration_error_percent": percent(np.abs(gaps).sum() / len(grades)),
        "commonest_grade_percent": percent(np.bincount(grades).max() / len(grades)),
    }
