"""Fits, cross-validates and exports a price model.

Natural and lab-grown stones are separate markets, so each origin gets a part of its own in the one graph.
"""

from dataclasses import dataclass
from math import inf, log

import numpy as np

from diamond_pricer.errors import TrainingError
from diamond_pricer.registry.manifest import PRICE_OUTPUTS, Support
from diamond_pricer.registry.runtime import Runtime
from diamond_pricer.stones.fields import COLUMN, Rows
from diamond_training.data.folds import FOLDS, Places, first_alike, split_by_stone
from diamond_training.data.listings import Listings
from diamond_training.estimators.estimator import Estimator, Fit, Lesson
from diamond_training.graph.builder import Graph, Tensor
from diamond_training.graph.features import INPUTS, Floats, Inputs, add_measures, bare, blanked, measure
from diamond_training.graph.ranges import CONTEXT, Errors, Ranges, fit_ranges
from diamond_training.graph.similar import SimilarStones
from diamond_training.graph.support import Rule, add_rules, find_support, support_rules
from diamond_training.tasks.fitted import Fitted, Progress, check_export
from diamond_training.tasks.price_metrics import price_metrics

# Confidence is medium with fewer similar stones than the first, and low with fewer than the second.
_FEW, _VERY_FEW = 30, 5
# Near a cap, only the cheaper of a stone's likes were listed.
_NEAR_CAP = 0.9


@dataclass(frozen=True)
class _Part:
    inputs: Inputs
    estimator: Estimator
    similar: SimilarStones
    support: Support
    measures: Rows
    dearest: float
    sure_below: float

    @classmethod
    def fit(cls, fit: Fit, rows: Rows, prices: Floats, seed: int, cap: float | None) -> "_Part":
        measures = measure(rows)
        inputs = Inputs.fit(measures)
        estimator = fit(Lesson(rows, np.log(prices / rows[:, COLUMN["carat"]]), inputs, seed, price_cap=cap))
        dearest = cap or float(prices.max())
        sure_below = dearest * (_NEAR_CAP if cap else 1)
        support = find_support(measures, "price")
        return cls(inputs, estimator, SimilarStones(measures), support, measures, dearest, sure_below)

    def add_context(self, graph: Graph, measures: Tensor) -> tuple[Tensor, Tensor]:
        """The `CONTEXT` columns, and the last of them alone."""
        inputs = self.inputs.add_to(graph, measures)
        log_carat = graph.op("MatMul", inputs, _pick(INPUTS, "log_carat"))
        log_price = graph.op("Add", self.estimator.add_to(graph, inputs), log_carat)
        similar = self.similar.add_to(graph, inputs)
        # A price must never round to nothing, or overflow.
        return graph.join(inputs, graph.op("Clip", log_price, log(0.05), log(1e13)), similar), similar

    def context(self, rows: Rows) -> Rows:
        graph = Graph()
        return graph.runtime(self.add_context(graph, add_measures(graph))[0])(rows)

    def ranges(self, errors: Errors) -> Ranges:
        return fit_ranges(errors, self.measures, self.support, self.dearest)

    def add_answers(self, graph: Graph, measures: Tensor, ranges: Ranges) -> Tensor:
        context, similar = self.add_context(graph, measures)
        price = _pick(CONTEXT, "log_price")
        centres = graph.op("MatMul", context, np.hstack([price, price - _pick(CONTEXT, "log_carat"), price, price]))
        money = graph.op("Exp", graph.op("Gemm", ranges.add_to(graph, context), [[0, 0, -1, 1]], centres))
        rules = [
            *support_rules(self.support, "price"),
            Rule("similar", -inf, _FEW - 0.5, doubt=1),
            Rule("similar", -inf, _VERY_FEW - 0.5, doubt=1),
            Rule("log_price", log(self.sure_below), inf, "price_beyond_seen", doubt=2),
        ]
        return graph.join(money, similar, graph.op("Min", add_rules(graph, context, CONTEXT, rules), [2, 2**24]))


def _pick(names: tuple[str, ...], name: str) -> Floats:
    return np.eye(len(names))[:, [names.index(name)]]


def _export(parts: list[tuple[_Part, Ranges]]) -> bytes:
    graph = Graph()
    measures = add_measures(graph)
    answers = [part.add_answers(graph, measures, ranges) for part, ranges in parts]
    if len(answers) == 1:
        return graph.export(answers[0])
    origin = graph.op("Gather", graph.input, graph.constant([COLUMN["origin"]], np.int64), axis=1)
    return graph.export(graph.op("Where", graph.op("Less", origin, 0.5), *answers))


def _fit_origin(
    fit: Fit, rows: Rows, prices: Floats, folds: Places, seed: int, cap: float | None, progress: Progress
) -> list[tuple[_Part, Ranges]]:
    """A part for each fold, then the one fitted to everything. No fold's range is set by its own stones."""
    parts, contexts, places, wholes = [], [], [], []
    for fold in range(FOLDS + 1):
        progress(f"Fold {fold + 1} of {FOLDS}" if fold < FOLDS else "Fitting all stones")
        parts.append(_Part.fit(fit, rows[folds != fold], prices[folds != fold], seed, cap))
        if len(held := np.flatnonzero(folds == fold)):
            hidden = blanked(rows[held], "price", np.random.default_rng(seed))
            contexts.append(parts[-1].context(np.concatenate([rows[held], hidden])))
            places.append(np.tile(held, 2))
            wholes.append(np.arange(2 * len(held)) < len(held))
    check_export(parts[-1].estimator, parts[-1].inputs, rows)
    context, place, whole = np.concatenate(contexts), np.concatenate(places), np.concatenate(wholes)
    misses = np.log(prices[place]) - context[:, CONTEXT.index("log_price")]
    others = [folds[place] != fold for fold in range(FOLDS + 1)]
    return [
        (part, part.ranges(Errors(context[use], misses[use], whole[use], folds[place][use])))
        for part, use in zip(parts, others, strict=True)
    ]


def fit_price_model(listings: Listings, fit: Fit, seed: int, cap: float | None, progress: Progress) -> Fitted:
    every_row, kept = listings.all_rows, listings.kept
    folds = split_by_stone(every_row, seed)
    # A listing repeated word for word is no new evidence.
    listed = np.column_stack([every_row, listings.asking])
    learnt = kept & (first_alike(np.column_stack([listed, kept])) == np.arange(len(listed)))
    by_origin = []
    for origin in np.unique(every_row[kept, COLUMN["origin"]]):
        own = learnt & (every_row[:, COLUMN["origin"]] == origin)
        if len(np.unique(folds[own])) < 3 or own.sum() < 15:
            raise TrainingError("The file lists the same few stones over and over. Training needs more variety.")
        by_origin.append(_fit_origin(fit, every_row[own], listings.asking[own], folds[own], seed, cap, progress))
    *fold_graphs, graph = (_export(list(parts)) for parts in zip(*by_origin, strict=True))
    held_out, held_out_bare = np.zeros((2, len(every_row), len(PRICE_OUTPUTS) + 1), np.float32)
    for fold, fold_graph in enumerate(fold_graphs):
        run, held = Runtime(fold_graph), folds == fold
        held_out[held], held_out_bare[held] = run(every_row[held]), run(bare(every_row[held]))
    final = [parts[-1][0] for parts in by_origin]
    return Fitted(
        graph,
        [*PRICE_OUTPUTS, "flags"],
        [part.support for part in final],
        final[0].estimator.parameters,
        price_metrics(listings, folds[kept], held_out[kept], held_out_bare[kept], cap),
        held_out,
    )
