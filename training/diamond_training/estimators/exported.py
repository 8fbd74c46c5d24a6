"""Fits one of the study's algorithms so that it can be served, and converts it to ONNX."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isnan
from typing import Any

import numpy as np
import onnx
from sklearn.calibration import CalibratedClassifierCV

from diamond_pricer.registry.runtime import Runtime
from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Task
from diamond_training.estimators.algorithms import Algorithm
from diamond_training.estimators.estimator import TrainingSet
from diamond_training.estimators.fitting import make_estimator, sample_of
from diamond_training.graph.builder import ML_OPSET, OPSET, Graph, Tensor
from diamond_training.graph.features import CATEGORIES, USED, Inputs, blanked, known, measure

# Added to each probability, so that its logarithm is finite.
_LEAST_CHANCE = 1e-3
# A served model that holds rows holds no more than this many, to stay small and quick.
_MOST_ROWS_HELD = 20_000
# In a distance between stones, the weight of a minor input. Proportions matter far less to a price than grades do.
_MINOR = 0.2


@dataclass(frozen=True)
class _Features:
    """Some inputs as they are or scaled, and then an indicator for each value of each category."""

    inputs: Inputs
    plain: list[str]
    categories: list[tuple[str, float]]
    # The least, the greatest, the mean and a factor, for each plain input.
    scale: tuple[np.ndarray, ...] | None = None

    @classmethod
    def fit(cls, algorithm: Algorithm, task: Task, inputs: Inputs, rows: Rows) -> "_Features":
        measures = measure(rows)
        # Trees get exact values: a logarithm or a scale can round differently from call to call, and flip a branch.
        skipped = "log_carat" if algorithm.is_trees else "carat"
        varied = [name for name in USED[task] if name != skipped and len(np.unique(known(measures, name))) > 1]
        kinds = [] if algorithm.is_trees else [name for name in varied if name in CATEGORIES]
        plain = [name for name in varied if name not in kinds]
        # Elongation and bulk are blank wherever spread is.
        blanks = [
            name for name in plain if len(known(measures, name)) < len(rows) and name not in ("elongation", "bulk")
        ]
        plain = [*plain, *(f"no_{name}" for name in blanks)] or ["carat"]
        categories = [(name, value) for name in kinds for value in np.unique(known(measures, name)).tolist()]
        if algorithm.is_trees:
            return cls(inputs, plain, categories)
        values = cls(inputs, plain, []).of(rows)
        major = ("log_carat", "color", "clarity") if task == "price" else ("depth", "table")
        weights = [1 if name in major or not algorithm.keeps_rows else _MINOR for name in plain]
        low, high = np.quantile(values, [0.0005, 0.9995], axis=0)
        factor = weights / np.maximum(values.std(axis=0), 1e-6)
        return cls(inputs, plain, categories, (low, high, values.mean(axis=0), factor))

    @cached_property
    def of(self) -> Runtime:
        graph, inputs = self.inputs.start()
        return graph.runtime(self.add_to(graph, inputs))

    def add_to(self, graph: Graph, inputs: Tensor) -> Tensor:
        def pick(names: Sequence[str]) -> Tensor:
            return graph.pick(inputs, [self.inputs.names.index(name) for name in names])

        features = pick(self.plain)
        if self.scale:
            low, high, mean, factor = self.scale
            within = graph.op("Min", graph.op("Max", features, low), high)
            features = graph.op("Mul", graph.op("Sub", within, mean), factor)
        if not self.categories:
            return features
        names, values = zip(*self.categories, strict=True)
        return graph.join(features, graph.floats(graph.op("Equal", pick(names), values)))


@dataclass(frozen=True)
class Exported:
    algorithm: Algorithm
    task: Task
    features: _Features
    model: Any
    parameters: dict[str, Any]
    # What was taken from the target before fitting.
    offset: float
    # What the model was fitted to. Nearest neighbours holds it in the graph.
    matrix: np.ndarray
    target: np.ndarray

    @property
    def inputs(self) -> Inputs:
        return self.features.inputs

    def predict(self, rows: Rows) -> Rows:
        if self.task == "cut":
            return np.asarray(np.log(self.model.predict_proba(self.features.of(rows)) + _LEAST_CHANCE))
        return np.asarray(self.model.predict(self.features.of(rows))[:, None] + self.offset)

    def add_to(self, graph: Graph, inputs: Tensor) -> Tensor:
        features = self.features.add_to(graph, inputs)
        match self.algorithm.export:
            case "neighbours":
                output = graph.transpose(self._add_neighbours(graph, graph.transpose(features)))
            case "discriminant":
                # With two grades there is one row of weights, and skl2onnx would count it twice.
                pad = np.eye(len(self.model.classes_))[-len(self.model.coef_) :]
                odds = graph.linear(features, self.model.coef_.T @ pad, self.model.intercept_ @ pad)
                output = graph.op("Softmax", odds, axis=0)
            case _:
                output = graph.transpose(graph.include(self._converted, graph.transpose(features)))
        if self.task == "cut":
            return graph.op("Log", graph.op("Add", output, _LEAST_CHANCE))
        return graph.op("Add", graph.op("Reshape", output, graph.constant([1, -1], np.int64)), self.offset)

    @cached_property
    def _converted(self) -> onnx.ModelProto:
        width = self.model.n_features_in_
        if self.algorithm.export == "xgboost":
            from onnxmltools import convert_xgboost
            from onnxmltools.convert.common.data_types import FloatTensorType

            converted = convert_xgboost(self.model, "trees", [("features", FloatTensorType([None, width]))])
        else:
            from skl2onnx import to_onnx

            options = {id(self.model): {"zipmap": False}} if self.task == "cut" else None
            opsets = {"": OPSET, "ai.onnx.ml": ML_OPSET}
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                converted = to_onnx(self.model, np.zeros((1, width), np.float32), options=options, target_opset=opsets)
        assert isinstance(converted, onnx.ModelProto)
        return converted

    def _add_neighbours(self, graph: Graph, features: Tensor) -> Tensor:
        """skl2onnx's own conversion loops over the stones one by one. This is a single product."""
        answers = np.eye(self.target.max() + 1)[self.target] if self.task == "cut" else self.target[:, None]
        exact = graph.op("Cast", features, to=onnx.TensorProto.DOUBLE)
        products = graph.op("MatMul", exact, graph.op("Cast", 2 * self.matrix.T, to=onnx.TensorProto.DOUBLE))
        nearness = graph.op("Sub", products, graph.constant((self.matrix**2).sum(axis=1), np.float64))
        _, nearest = graph.ops("TopK", 2, nearness, graph.constant([self.model.n_neighbors], np.int64))
        return graph.op("ReduceMean", graph.op("Gather", answers, nearest), axes=[1], keepdims=0)


def fit_exported(algorithm: Algorithm, training: TrainingSet) -> Exported:
    task, rng = training.task, np.random.default_rng(training.seed)
    # A quarter more rows with fields hidden, so that it can answer without them.
    extra = rng.permutation(len(training.rows))[: len(training.rows) // 4]
    rows = np.concatenate([training.rows, blanked(training.rows[extra], task, rng)])
    target = np.concatenate([training.target, training.target[extra]])
    sample = sample_of(target, task, algorithm.most_rows or (_MOST_ROWS_HELD if algorithm.keeps_rows else None))
    offset = 0.0 if task == "cut" else float(target.mean())
    rows, fitted_to = rows[sample], target[sample].astype(int) if task == "cut" else target[sample] - offset

    features = _Features.fit(algorithm, task, Inputs.fit(measure(training.rows), task), rows)
    model = make_estimator(algorithm, task, len(rows), algorithm.served.get(task, {}))
    parameters = {
        name: value
        for name, value in model.get_params().items()
        if isinstance(value, int | str | tuple) or (isinstance(value, float) and not isnan(value))
    } | {"training_rows": len(rows)}
    if task == "cut" and algorithm.gives_scores:
        model = CalibratedClassifierCV(model, cv=[(np.arange(len(rows)),) * 2])
    matrix: np.ndarray = features.of(rows)
    if algorithm.export == "neighbours":
        # Listings often tie, and rounding would then choose among them differently from call to call.
        matrix = (matrix + rng.normal(0, 1e-3, matrix.shape)).astype(np.float32).astype(float)
    return Exported(algorithm, task, features, model.fit(matrix, fitted_to), parameters, offset, matrix, fitted_to)
