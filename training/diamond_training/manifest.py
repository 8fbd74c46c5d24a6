"""Writes down what a fitted model is, for the registry."""

import hashlib
import sys
from datetime import UTC, datetime
from importlib.metadata import version
from math import isnan
from typing import Any

import numpy as np

from diamond_pricer.registry.manifest import (
    FORMAT_VERSION,
    Data,
    Distribution,
    GraphInterface,
    Manifest,
    Probe,
    Support,
    flag_outputs,
)
from diamond_pricer.registry.runtime import Runtime
from diamond_pricer.stones.fields import COLUMN, COLUMNS, GRADES, RANKS, SIZES, Rows, at_weight
from diamond_pricer.stones.stone import check_stone
from diamond_training.data.folds import FOLDS
from diamond_training.estimators.algorithms import DEFAULT
from diamond_training.estimators.estimator import SEED
from diamond_training.graph.builder import OPSET
from diamond_training.recipe import Recipe
from diamond_training.tasks.fitted import Fitted

PROTOCOL = (
    f"{FOLDS} folds, split by stone, answered by each fold's exported graph. A fold's range or probabilities "
    "are calibrated on the other folds' errors. Rows that were set aside or refused are counted, not scored."
)
_LIBRARIES = ("numpy", "scipy", "onnx", "onnxruntime", "sklearn", "skl2onnx", "xgboost", "onnxmltools")
# Fewer stones are no measure of what is usual, and their distributions would come near to listing them.
_FEWEST_FOR_DRIFT = 200


def manifest_of(fitted: Fitted, recipe: Recipe, rows: Rows, data: Data, **facts: Any) -> Manifest:
    """`rows` are the stones that it learnt from, and `facts` are further fields of the manifest."""
    priced = recipe.task == "price"
    taken = fitted.inputs | ({"x", "y", "z"} if "spread" in fitted.inputs else set())
    # Every graph takes these for its checks, but they move no answer.
    only_checked = {"treated"} if priced else {"treated", "origin"}
    inputs = [name for name in COLUMNS if name in taken - only_checked]
    run = Runtime(fitted.graph)
    return Manifest(
        format_version=FORMAT_VERSION,
        name=recipe.name,
        version=0,
        task=recipe.task,
        algorithm=recipe.algorithm,
        monotone=priced and recipe.algorithm == DEFAULT,
        parameters=fitted.parameters,
        seed=SEED,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        libraries={"diamond-pricer": version("diamond-pricer")}
        | {name: sys.modules[name].__version__ for name in _LIBRARIES if sys.modules.get(name)},
        onnx=GraphInterface(
            opset=OPSET,
            sha256=hashlib.sha256(fitted.graph).hexdigest(),
            columns=list(COLUMNS),
            ranks=RANKS,
            outputs=[*fitted.outputs, *flag_outputs(len(fitted.flags))],
            flags=fitted.flags,
        ),
        data=data,
        market=recipe.market,
        price_cap=recipe.price_cap if priced else None,
        inputs=inputs,
        support=fitted.support,
        protocol=PROTOCOL,
        metrics=fitted.metrics,
        distributions=_distributions(inputs, rows),
        probes=[probe for support in fitted.support for probe in _probes(support, run)],
        **facts,
    )


def _distributions(inputs: list[str], rows: Rows) -> dict[str, Distribution]:
    distributions = {}
    for name in inputs:
        values = rows[~np.isnan(rows[:, COLUMN[name]]), COLUMN[name]]
        if len(values) < _FEWEST_FOR_DRIFT or COLUMN[name] in SIZES:
            continue
        if name in GRADES:
            edges = np.arange(len(RANKS[name])) - 0.5
        else:
            # Just under a round value, so that no stone sits on an edge.
            digits = 2 if name == "carat" else 1
            edges = np.unique(np.quantile(values, np.arange(1, 10) / 10).astype(float).round(digits)) - 10**-digits / 2
        counts = np.bincount(np.searchsorted(edges, values, side="right"), minlength=len(edges) + 1)
        distributions[name] = Distribution(
            edges=edges.round(4).tolist(), shares=(counts / len(values)).round(6).tolist()
        )
    return distributions


def _probes(support: Support, run: Runtime) -> list[Probe]:
    """The typical stone at three weights, with and without proportions."""
    plain = {"color": "G", "clarity": "VS2"} | support.typical
    row = np.array(check_stone(plain | {"depth": 61.73, "table": 57.21}, "price").row, np.float32)
    measured = row.copy()
    measured[SIZES] = np.array([6.42, 6.46, 3.975]) * np.cbrt(row[COLUMN["carat"]], dtype=float)
    lightest, heaviest = support.carat
    weights = lightest * (heaviest / lightest) ** np.array([0.137, 0.419, 0.773])
    rows = np.concatenate([at_weight(row, weights), at_weight(measured, weights)])
    return [
        Probe(row=[None if isnan(value) else value for value in row], answer=answer)
        for row, answer in zip(rows.tolist(), run(rows).tolist(), strict=True)
    ]
