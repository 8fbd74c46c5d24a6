"""The papers' measures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support, roc_auc_score

from diamond_pricer.stones.kinds import Floats, Task
from diamond_training.tasks.price_metrics import errors_of, percent

Scores = dict[str, Any]
HEADLINE = {"price": "rmse", "cut": "accuracy"}
# Whether more is better, for each measure in the thesis's lead table.
_LEAD = {
    "price": {"r2": True, "rmse": False, "mae": False},
    "cut": dict.fromkeys(("precision", "recall", "f1", "kappa", "accuracy"), True),
}


def headline(task: Task, predicted: Floats, actual: Floats) -> float:
    return errors_of(predicted, actual)["rmse"] if task == "price" else percent(predicted.argmax(axis=1) == actual)


def score(task: Task, predicted: Floats, actual: Floats) -> Scores:
    """Money for RMSE and MAE, a fraction for AUC, and otherwise percent. Class measures are macro averages."""
    if task == "price":
        r2 = 1 - np.mean((predicted - actual) ** 2) / max(actual.var(), 1e-12)
        return {"r2": round(100 * float(r2), 2), **errors_of(predicted, actual)}
    truth, chosen = actual.astype(int), predicted.argmax(axis=1)
    present = np.unique(truth)
    macro = precision_recall_fscore_support(truth, chosen, labels=present, average="macro", zero_division=0)
    several = len(present) > 1
    areas = [roc_auc_score(truth == grade, predicted[:, grade]) for grade in present] if several else [0.5]
    return {
        "accuracy": percent(chosen == truth),
        **{name: percent(value) for name, value in zip(("precision", "recall", "f1"), macro, strict=False)},
        "kappa": percent(cohen_kappa_score(truth, chosen)) if several else 0,
        "auc": round(float(np.mean(areas)), 3),
    }


def lead_table(results: Mapping[str, Mapping[str, Scores]]) -> dict[str, Scores]:
    """Each algorithm's place under every measure. Its rating is the share of measures on which it leads."""
    names = [name for name in results["price"] if all(name in scores for scores in results.values())]
    table: dict[str, Scores] = {name: {} for name in names}
    for task, scores in results.items():
        for measure, more_is_better in _LEAD[task].items():
            values = np.array([scores[name][measure] for name in names]) * (1 if more_is_better else -1)
            for name, value in zip(names, values, strict=True):
                table[name][measure] = int((values > value).sum()) + 1
    return {name: places | {"rating": percent(np.array([*places.values()]) == 1)} for name, places in table.items()}
