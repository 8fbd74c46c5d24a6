"""The part of a price model that answers for one market, and the one graph that holds all parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf, log

import numpy as np
from onnx import TensorProto

from diamond_pricer.pricing.support import Markets
from diamond_pricer.registry.manifest import Flag, Support, flag_outputs
from diamond_pricer.stones.fields import COLUMN, RANKS, Rows
from diamond_pricer.stones.kinds import Floats
from diamond_training.estimators.estimator import Estimator
from diamond_training.graph import rules
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.features import MEASURE, Ramp, add_measures
from diamond_training.graph.ranges import Errors, Ranges, fit_ranges
from diamond_training.graph.rules import LOW, MEDIUM, Rule, flag
from diamond_training.graph.similar import SimilarStones
from diamond_training.graph.support import hues_of

# Confidence is medium with fewer similar stones than the first, and low with fewer than the second.
_FEW, _VERY_FEW = 30, 5
# Above this share of a price cap, only the cheaper of the stones like a given one were listed.
_NEAR_CAP = 0.9
# Where there is no data there is nothing to learn from, so these are set by judgement. The range's width grows as
# the price to this power above the dearest seen, and by this factor at the limits of weight.
_PAST_PRICE, _PAST_WEIGHT = 0.6, 1.5
# With the general model to go by, this is the widening at one unit of log weight past a shape's own.
_PER_WEIGHT_GAP, _WEIGHT_TOLERANCE = 0.3, 0.03
# The limits of half the range, in log price.
_NARROWEST, _WIDEST = 0.005, log(3)
# A hue is rare with under this share of a market's stones.
_RARE_HUE = 0.01


@dataclass(frozen=True)
class MarketModel:
    estimator: Estimator
    support: Support
    # Of the stones that it learnt from.
    measures: Rows
    dearest: float
    price_cap: float | None = None
    # What the general model has seen, if this one answers for more than its own stones.
    general_seen: dict[str, list[str]] | None = None
    more_rules: Sequence[Rule] = ()
    ranges: Ranges | None = None

    @property
    def context_names(self) -> tuple[str, ...]:
        gaps = () if self.general_seen is None else ("lighter", "heavier")
        return (*self.estimator.inputs.names, "log_price", "similar", *gaps)

    def context(self, rows: Rows) -> Rows:
        """What the range and the rules look at."""
        graph = Graph()
        return graph.runtime(self._add_context(graph, add_measures(graph))[0])(rows)

    def calibrated(self, errors: Errors) -> "MarketModel":
        (lightest, heaviest), (least, most) = self.support.carat_seen, self.support.carat
        past_dearest = Ramp("log_price", log(self.dearest), log(self.dearest) + 3)
        beyond = {past_dearest: 3 * _PAST_PRICE if self._knows_no_dearer else 0.0}
        if self.general_seen is None:
            beyond |= dict.fromkeys((Ramp("carat", lightest, least), Ramp("carat", heaviest, most)), log(_PAST_WEIGHT))
        ranges = fit_ranges(
            errors.in_columns(self.context_names), self.measures, beyond, self.dearest, self.support.fancy
        )
        return replace(self, ranges=ranges)

    @cached_property
    def rules(self) -> list[Rule]:
        hues, counts = np.unique(hues_of(self.measures), return_counts=True)
        usual_hues = hues[counts >= max(_VERY_FEW, _RARE_HUE * len(self.measures))].tolist()
        found = [
            *rules.price_rules(self.support, (self.general_seen or {}) | self.support.grades, usual_hues),
            *(Rule("similar", -inf, count - 0.5, doubt=MEDIUM) for count in (_FEW, _VERY_FEW)),
            *self.more_rules,
        ]
        unseen_weight = flag("weight_beyond_seen", "carat")
        if self.general_seen is None:
            found += rules.outside("carat", self.support.carat_seen, unseen_weight, LOW)
        else:
            found += [Rule(gap, _WEIGHT_TOLERANCE, inf, unseen_weight, LOW) for gap in ("lighter", "heavier")]
        if self._knows_no_dearer:
            sure_below = self.dearest * (_NEAR_CAP if self.price_cap else 1)
            found.append(Rule("log_price", log(sure_below), inf, flag("price_beyond_seen", None), LOW))
        # A model that takes no depth, say, has no rule on it.
        return [rule for rule in found if rule.source in self.context_names]

    def add_answers(self, graph: Graph, measures: Tensor, flags: list[Flag]) -> tuple[Tensor, Tensor]:
        """`PRICE_OUTPUTS` followed by the flags, and the number of refusals among those."""
        assert self.ranges is not None
        names, (context, similar) = self.context_names, self._add_context(graph, measures)

        def pick(*wanted: str) -> Floats:
            return np.array([[name in wanted] for name in names], float)

        checks = rules.add_rules(graph, context, names, self.rules, self.estimator.inputs.fills, flags)
        widening, doubt, refusals, words = graph.split(checks, [1, 1, 1, len(flag_outputs(len(flags)))])
        square = graph.op("Add", self.ranges.add_to(graph, context, names), widening)
        if self.general_seen is not None:
            square = graph.linear(context, _PER_WEIGHT_GAP**2 * pick("lighter", "heavier"), square)

        half = graph.op("Sqrt", graph.op("Clip", square, _NARROWEST**2, _WIDEST**2))
        price = pick("log_price")
        # In logs: the price, the price per carat, and the two ends of the range.
        centres = graph.linear(context, np.hstack([price, price - pick("log_carat"), price, price]))
        logs = graph.linear(half, [[0, 0, -1, 1]], centres)
        return graph.join(graph.op("Exp", logs), similar, graph.op("Clip", doubt, 0, LOW), words), refusals

    @property
    def _knows_no_dearer(self) -> bool:
        return self.general_seen is None or self.price_cap is not None

    @cached_property
    def _similar(self) -> SimilarStones:
        return SimilarStones(self.measures, self.support.fancy)

    def _add_context(self, graph: Graph, measures: Tensor) -> tuple[Tensor, Tensor]:
        """The context, and its count of similar stones alone."""
        names, inputs = self.estimator.inputs.names, self.estimator.inputs.add_to(graph, measures)
        log_carat = np.eye(len(names))[:, [names.index("log_carat")]]
        log_price = graph.linear(inputs, log_carat, self.estimator.add_to(graph, inputs))
        similar = self._similar.add_to(graph, inputs, names)
        # A price must never round to nothing, or overflow.
        parts = [inputs, graph.op("Clip", log_price, log(0.05), log(1e13)), similar]
        if self.general_seen is not None:
            shape = graph.op("Cast", graph.pick(inputs, names.index("shape")), to=TensorProto.INT64)
            limits = graph.op("Gather", self._weights_by_shape().T, shape, axis=1)
            parts.append(graph.op("Relu", graph.linear(inputs, log_carat * [-1, 1], limits)))
        return graph.join(*parts), similar

    def _weights_by_shape(self) -> Floats:
        """The least log weight, and the greatest negated. A shape that wasn't seen has those of all stones."""
        shapes, weights = self.measures[:, MEASURE["shape"]], self.measures[:, MEASURE["log_carat"]]
        # The last row serves any shape that is added to the scale later.
        own = (weights[shapes == shape] if shape in shapes else weights for shape in range(len(RANKS["shape"]) + 1))
        return np.array([[each.min(), -each.max()] for each in own], float)


def export(models: Sequence[MarketModel], flags: list[Flag]) -> bytes:
    """The first market is run on every stone, and flags those of other markets as refused.

    The other markets are run only if it refused a stone, and only on their own stones, whose answers they replace.
    """
    graph, (first, *others) = Graph(), models
    measures = add_measures(graph)
    answers, refusals = first.add_answers(graph, measures, flags)

    def any_of(values: Tensor) -> Tensor:
        return graph.op("Cast", graph.op("ReduceMax", values, keepdims=0), to=TensorProto.BOOL)

    def add_market(model: MarketModel, own: Tensor, so_far: Tensor) -> Tensor:
        stones = graph.transpose(graph.op("NonZero", own))
        own_measures = graph.transpose(graph.op("GatherND", graph.transpose(measures), stones))
        own_answers, _ = model.add_answers(graph, own_measures, flags)
        return graph.transpose(graph.op("ScatterND", graph.transpose(so_far), stones, graph.transpose(own_answers)))

    def add_others() -> Tensor:
        markets, so_far = _add_market_places(graph, [model.support for model in models]), answers
        for place, model in enumerate(others, 1):
            own = graph.floats(graph.op("Equal", markets, place))
            so_far = graph.only_if(any_of(own), partial(add_market, model, own, so_far), so_far)
        return so_far

    return graph.export(graph.only_if(any_of(refusals), add_others, answers) if others else answers)


def _add_market_places(graph: Graph, supports: list[Support]) -> Tensor:
    """As `Markets.of`. An origin that is added to the scale later falls to the first market, which refuses it."""
    origin, color = (graph.pick(graph.input, COLUMN[name]) for name in ("origin", "color"))
    codes = graph.op("Add", graph.op("Mul", origin, 2), graph.floats(graph.op("Less", color, 0)))
    places = graph.constant(np.append(Markets(supports).places, [0, 0]))
    return graph.op("Gather", places, graph.op("Cast", codes, to=TensorProto.INT64))
