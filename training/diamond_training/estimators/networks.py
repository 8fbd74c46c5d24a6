"""The default algorithm: a network, fitted to prices or to cut grades from one file alone."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import softmax

from diamond_pricer.registry.runtime import Runtime
from diamond_pricer.stones.fields import COLUMN, Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Places
from diamond_training.estimators.cap import hidden_by_cap
from diamond_training.estimators.estimator import TrainingSet
from diamond_training.estimators.libraries import xgboost
from diamond_training.estimators.weights import Batch, Schedule, Weights, descend
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.encoding import Encoding, cut_encoding, price_encoding
from diamond_training.graph.features import MEASURE, USED, Inputs, add_ramps, blanked, measure

# The loss's gradient, from the places of a batch's rows and the network's output for them.
LossGradient = Callable[[Places, Rows], Rows]
_PRICE_LAYERS, _CUT_LAYERS = (96, 64), (64, 32)
# Huber's loss turns linear here, so that an odd listing pulls no harder than an ordinary miss.
HUBER = 0.1


@dataclass(frozen=True)
class Network:
    inputs: Inputs
    encoding: Encoding
    weights: Weights
    parameters: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def features(self) -> Runtime:
        graph, inputs = self.inputs.start()
        ramps = add_ramps(graph, inputs, self.inputs.names, self.encoding.ramps)
        return graph.runtime(graph.linear(ramps, self.encoding.mix))

    def predict(self, rows: Rows) -> Rows:
        return self.weights(self.features(rows))

    def add_to(self, graph: Graph, inputs: Tensor) -> Tensor:
        """The mix of ramps is folded into the weights, and a ramp that has none is left out."""
        weights, mix = self.weights.pruned(), self.encoding.mix
        first, linear = mix @ weights.layers[0], mix @ weights.linear
        used = np.flatnonzero(first.any(axis=1) | linear.any(axis=1))
        ramps = add_ramps(graph, inputs, self.inputs.names, [self.encoding.ramps[place] for place in used])
        # The layers take a row for each stone. The runtime then adds in one order, however many stones there are.
        tensor = graph.op("Gemm", ramps, first[used], weights.biases[0][None], transA=1)
        for layer, bias in zip(weights.layers[1:], weights.biases[1:], strict=True):
            tensor = graph.op("Gemm", graph.op("Relu", tensor), layer, bias[None])
        return graph.linear(ramps, linear[used], graph.transpose(tensor))

    def trained(
        self, groups: list[tuple[Rows, float]], gradient: LossGradient, plan: Schedule, rng: np.random.Generator
    ) -> "Network":
        """Each group of rows fills its share of every batch. `gradient` gets places among all the groups' rows."""
        stones = len(groups[0][0])
        size = min(512, max(128, stones // 16))
        features = self.features(np.concatenate([rows for rows, _ in groups]))
        centre = features[: stones : stones // 20_000 + 1].mean(axis=0)
        features -= centre
        lengths = np.array([len(rows) for rows, _ in groups])
        group = np.searchsorted(np.cumsum([share for _, share in groups])[:-1], (np.arange(size) + 0.5) / size)
        starts, counts = (np.cumsum(lengths) - lengths)[group], lengths[group]

        def batch() -> Batch:
            picked = starts + (rng.random(size) * counts).astype(np.intp)
            return features.take(picked, axis=0), partial(gradient, picked)

        # Random weights are drawn for centred features already.
        start = self.weights.for_features_less(centre) if plan.fine_tunes else self.weights
        weights = descend(start, self.encoding.rising, self.encoding.least, batch, plan).for_features_less(-centre)
        hidden = [layer.shape[1] for layer in weights.layers[:-1]]
        return replace(self, weights=weights, parameters={"hidden_units": hidden, "batch": size, **asdict(plan)})


def partly_hidden(training: TrainingSet, rng: np.random.Generator) -> Rows:
    """Whole copies of the rows, with optional fields hidden at random."""
    copies = max(1, min(20, 40_000 // len(training.rows)))
    return blanked(np.tile(training.rows, (copies, 1)), training.task, rng)


def price_gradient(training: TrainingSet) -> LossGradient:
    """For the rows and whole copies of them."""
    count, cap = len(training.rows), training.price_cap
    room = None if cap is None else np.log(cap / training.rows[:, COLUMN["carat"]])
    spread = 0.2

    def gradient(picked: Places, output: Rows) -> Rows:
        nonlocal spread
        stones = picked % count
        error: Floats = output[:, 0] - training.target[stones]
        if room is not None:
            shortfall, variance_share = hidden_by_cap(room[stones] - output[:, 0], spread)
            error -= shortfall
            spread += 0.01 * (np.sqrt(np.mean(error**2 / variance_share)) - spread)
        return np.asarray(error.clip(-HUBER, HUBER)[:, None], np.float32)

    return gradient


def _steps(stones: int) -> int:
    return int(min(15_000, 400 + 70 * stones**0.5))


def new_price_network(training: TrainingSet, inputs: Inputs, encoding: Encoding, rng: np.random.Generator) -> Network:
    """With random weights, at the prices' middle level."""
    weights = Weights.random(encoding.rising, _PRICE_LAYERS, 1, rng)
    weights.biases[-1][:] = np.median(training.target)
    return Network(inputs, encoding, weights)


def fit_price(training: TrainingSet) -> Network:
    count, rng = len(training.rows), np.random.default_rng(training.seed)
    plan = Schedule(_steps(count), rate=0.01, hidden_penalty=0.1 / count, linear_penalty=0.1 / count)
    measures = measure(training.rows)
    network = new_price_network(training, Inputs.fit(measures, "price"), price_encoding(measures), rng)
    groups = [(training.rows, 0.75), (partly_hidden(training, rng), 0.25)]
    return network.trained(groups, price_gradient(training), plan, rng)


def fit_cut(training: TrainingSet) -> Network:
    """Boosted trees grade best but run slowly, so the network learns their probabilities."""
    rows, count, rng = training.rows, len(training.rows), np.random.default_rng(training.seed)
    encoding = cut_encoding(measure(rows))
    weights = Weights.random(encoding.rising, _CUT_LAYERS, training.classes, rng)
    hidden = partly_hidden(training, rng)
    measures = measure(np.concatenate([rows, hidden]))[:, [MEASURE[name] for name in USED["cut"]]]
    grades = np.resize(training.target.astype(int), len(measures))
    # The trees learn from every whole row, and from up to half as many with fields hidden.
    taught = np.flatnonzero(
        (np.arange(len(measures)) < count) | (rng.random(len(measures)) < count / len(measures) / 2)
    )
    trees = xgboost().XGBClassifier(
        n_estimators=150,
        learning_rate=0.07,
        max_depth=8,
        min_child_weight=min(5, count / 200),
        subsample=0.7,
        colsample_bynode=0.6,
        reg_lambda=5,
        random_state=training.seed,
    )
    chances = trees.fit(measures[taught], grades[taught]).predict_proba(measures)
    return Network(Inputs.fit(measure(rows), "cut"), encoding, weights).trained(
        [(rows, 0.75), (hidden, 0.25)],
        lambda picked, output: softmax(output, axis=1) - chances[picked],
        Schedule(_steps(count), rate=0.01, hidden_penalty=0.3 / count, linear_penalty=1 / count),
        rng,
    )
