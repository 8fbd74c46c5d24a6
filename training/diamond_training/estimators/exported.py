"""Fits one of the study's algorithms so that it can be served, and converts it to ONNX."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnxmltools import convert_xgboost
from onnxmltools.convert.common.data_types import FloatTensorType as XgboostInput
from skl2onnx import to_onnx
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from xgboost import XGBModel

from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Task
from diamond_training.estimators.algorithms import Algorithm
from diamond_training.estimators.estimator import Lesson
from diamond_training.graph.builder import ML_OPSET, OPSET, Graph, Tensor
from diamond_training.graph.features import INPUTS, USED, Floats, blanked, known, measure

_LEAST_CHANCE = 1e-3
# A served model that holds rows holds no more than this many, to stay small and quick.
_MOST_ROWS_HELD = 20_000
# A nearby stone is one of like weight and grades; its proportions matter far less to its price.
_MINOR = 0.2


def make_estimator(algorithm: Algorithm, task: Task, seed: int, rows: int, **settings: Any) -> Any:
    estimator = algorithm.make[task](**settings)
    # A few rows can't spare any to stop early on, and need more passes.
    few = (
        {"early_stopping": False, "max_iter": 1000}
        if rows < 2000 and "early_stopping" in estimator.get_params()
        else {}
    )
    if "n_neighbors" in estimator.get_params():
        few["n_neighbors"] = min(estimator.n_neighbors, rows)
    return estimator.set_params(**few, **({"random_state": seed} if "random_state" in estimator.get_params() else {}))


def fit_quietly(estimator: Any, features: Any, target: Any) -> Any:
    with warnings.catch_warnings():
        # Stopping at the iteration limit is part of the settings, and the metrics show what it costs.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return estimator.fit(features, target)


class PublishedEstimator:
    def __init__(self, algorithm: Algorithm, lesson: Lesson) -> None:
        self._task: Task = "cut" if lesson.classes else "price"
        rng = np.random.default_rng(lesson.seed)
        # A quarter more rows with fields hidden, so that it can answer without them.
        extra = rng.permutation(len(lesson.rows))[: len(lesson.rows) // 4]
        rows = np.concatenate([lesson.rows, blanked(lesson.rows[extra], self._task, rng)])
        target = np.concatenate([lesson.target, lesson.target[extra]])
        most = algorithm.most_rows or (_MOST_ROWS_HELD if algorithm.keeps_rows else len(rows))
        order = rng.permutation(len(rows))
        if lesson.classes:
            # One of each grade comes first, so that sampling loses none.
            order = np.concatenate([np.unique(target, return_index=True)[1], order])
        rows, target = rows[order[:most]], target[order[:most]]

        self._choose_features(algorithm, lesson, rows)
        graph, inputs = lesson.inputs.start()
        self._features = graph.runtime(self._add_features(graph, inputs))
        self._offset = 0.0 if lesson.classes else float(target.mean())
        model = make_estimator(algorithm, self._task, lesson.seed, len(rows), **algorithm.served.get(self._task, {}))
        self.parameters = {
            name: value
            for name, value in model.get_params().items()
            if isinstance(value, int | str | tuple) or (isinstance(value, float) and value == value)
        } | {"training_rows": len(rows)}
        if is_classifier(model) and not hasattr(model, "predict_proba"):
            everything = np.arange(len(rows))
            model = CalibratedClassifierCV(model, cv=[(everything, everything)])
        features = self._features(rows)
        if hasattr(model, "n_neighbors"):
            # Listings often tie, and rounding would then choose among them differently from call to call.
            features = (features + rng.normal(0, 1e-3, features.shape)).astype(np.float32).astype(float)
            self._neighbours = (
                features,
                np.eye(lesson.classes)[target.astype(int)] if lesson.classes else target[:, None] - self._offset,
            )
        self._model = fit_quietly(model, features, target.astype(int) if lesson.classes else target - self._offset)

    def _choose_features(self, algorithm: Algorithm, lesson: Lesson, rows: Rows) -> None:
        measures = measure(rows)
        # Trees get exact values: a logarithm or a scale can round differently from call to call, and flip a branch.
        skipped = ("log_carat",) if algorithm.is_trees else ("carat",)
        varied = [n for n in USED[self._task] if n not in skipped and len(np.unique(known(measures, n))) > 1]
        kinds = [] if algorithm.is_trees else [name for name in varied if name in ("shape", "lab")]
        plain = [name for name in varied if name not in kinds]
        plain += [
            f"no_{name}"
            for name in plain
            if len(known(measures, name)) < len(rows) and name not in ("elongation", "bulk")
        ]
        self._plain = plain or ["carat"]
        self._kinds = [(name, value) for name in kinds for value in np.unique(known(measures, name))]
        self._scale = None
        if not algorithm.is_trees:
            graph, inputs = lesson.inputs.start()
            values = graph.runtime(_columns(graph, inputs, self._plain))(rows)
            major = ("log_carat", "color", "clarity") if self._task == "price" else ("depth", "table")
            say = [1 if name in major or not algorithm.keeps_rows else _MINOR for name in self._plain]
            low, high = np.quantile(values, [0.0005, 0.9995], axis=0)
            self._scale = low, high, values.mean(axis=0), say / np.maximum(values.std(axis=0), 1e-6)

    def _add_features(self, graph: Graph, inputs: Tensor) -> Tensor:
        features = _columns(graph, inputs, self._plain)
        if self._scale:
            low, high, mean, factor = self._scale
            within = graph.op("Min", graph.op("Max", features, low), high)
            features = graph.op("Mul", graph.op("Sub", within, mean), factor)
        if not self._kinds:
            return features
        names, values = zip(*self._kinds, strict=True)
        return graph.join(features, graph.floats(graph.op("Equal", _columns(graph, inputs, names), values)))

    def predict(self, rows: Rows) -> Rows:
        if self._task == "cut":
            return np.asarray(np.log(self._model.predict_proba(self._features(rows)) + _LEAST_CHANCE))
        return np.asarray(self._model.predict(self._features(rows))[:, None] + self._offset)

    def add_to(self, graph: Graph, inputs: Tensor) -> Tensor:
        features = self._add_features(graph, inputs)
        if hasattr(self._model, "n_neighbors"):
            output = _add_neighbours(graph, features, *self._neighbours, self._model.n_neighbors)
        elif self._task == "cut" and hasattr(self._model, "coef_"):
            # With two grades there is one row of weights, and skl2onnx would count it twice.
            pad = np.eye(len(self._model.classes_))[-len(self._model.coef_) :]
            output = graph.op(
                "Softmax", graph.op("Gemm", features, self._model.coef_.T @ pad, self._model.intercept_ @ pad)
            )
        else:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                output = graph.include(self._converted(), features)
        if self._task == "cut":
            return graph.op("Log", graph.op("Add", output, _LEAST_CHANCE))
        return graph.op("Add", graph.op("Reshape", output, graph.constant([-1, 1], np.int64)), self._offset)

    def _converted(self) -> onnx.ModelProto:
        width = self._model.n_features_in_
        if isinstance(self._model, XGBModel):
            converted = convert_xgboost(self._model, "trees", [("features", XgboostInput([None, width]))])
        else:
            options: dict[str, Any] = {"zipmap": False} if self._task == "cut" else {}
            converted = to_onnx(
                self._model,
                np.zeros((1, width), np.float32),
                options={id(self._model): options} if options else None,
                target_opset={"": OPSET, "ai.onnx.ml": ML_OPSET},
            )
        assert isinstance(converted, onnx.ModelProto)
        return converted


def _add_neighbours(graph: Graph, features: Tensor, stones: np.ndarray, answers: Floats, count: int) -> Tensor:
    """skl2onnx's own conversion loops over the stones one by one. This is a single product."""
    exact = graph.op("Cast", features, to=onnx.TensorProto.DOUBLE)
    products = graph.op("MatMul", exact, graph.op("Cast", 2 * stones.T, to=onnx.TensorProto.DOUBLE))
    nearness = graph.op("Sub", products, graph.constant((stones**2).sum(axis=1), np.float64))
    _, nearest = graph.ops("TopK", 2, nearness, graph.constant([count], np.int64))
    return graph.op("ReduceMean", graph.op("Gather", answers, nearest), axes=[1], keepdims=0)


def _columns(graph: Graph, inputs: Tensor, names: Sequence[str]) -> Tensor:
    return graph.op("Gather", inputs, graph.constant([INPUTS.index(name) for name in names], np.int64), axis=1)
