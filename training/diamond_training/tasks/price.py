"""Puts the cross-validated markets of a price model in one graph, and measures it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from diamond_pricer.registry.manifest import PRICE_OUTPUTS, flag_outputs
from diamond_pricer.registry.outputs import Outputs
from diamond_pricer.registry.runtime import Runtime
from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Mask
from diamond_training.data.folds import FOLDS
from diamond_training.data.markets import Market, markets_of
from diamond_training.data.priced import PricedStones
from diamond_training.graph.features import bare
from diamond_training.graph.rules import flags_of
from diamond_training.tasks.cross_validation import CrossValidated, Method, cross_validate
from diamond_training.tasks.fitted import Fitted, Progress
from diamond_training.tasks.market_model import export
from diamond_training.tasks.price_metrics import error_quantiles, forward_metrics, price_metrics

_MONEY = [PRICE_OUTPUTS.index(name) for name in ("price", "price_per_carat", "low", "high")]


def fit_price_model(
    listed: PricedStones, kept: Mask, method_for: Callable[[Market], Method], progress: Progress
) -> Fitted:
    """`listed` has every row of the file, and `kept` marks those to learn from."""
    methods = {market: method_for(market) for market in markets_of(listed.rows[kept])}
    return assemble(listed, kept, cross_validate(listed, kept, methods, progress))


def assemble(listed: PricedStones, kept: Mask, markets: Mapping[Market, CrossValidated]) -> Fitted:
    """Exports the model, and measures each fold's graph on the stones that it never saw."""
    results = list(markets.values())
    flags = flags_of([rule for result in results for model in result.models for rule in model.rules])
    names = [*PRICE_OUTPUTS, *flag_outputs(len(flags))]
    folds, month_levels = results[0].folds.copy(), np.zeros(len(listed))
    for market, result in markets.items():
        own = market.holds(listed.rows)
        folds[own], month_levels[own] = result.folds[own], result.month_levels[own]
    as_listed, grades_alone = np.zeros((2, len(listed), len(names)), np.float32)
    for fold in range(FOLDS):
        run, held = Runtime(export([result.models[fold] for result in results], flags)), folds == fold
        as_listed[held], grades_alone[held] = run(listed.rows[held]), run(bare(listed.rows[held]))
    held_out, held_out_bare = (
        Outputs(_in_own_month(table, month_levels), names, flags) for table in (as_listed, grades_alone)
    )

    final, supports = [result.models[FOLDS] for result in results], []
    for market, model in zip(markets, final, strict=True):
        own = kept & market.holds(listed.rows) & held_out.answered
        supports.append(
            model.support.model_copy(update={"error_quantiles": error_quantiles(held_out.of(own), listed.prices[own])})
        )
    metrics: dict[str, Any] = price_metrics(
        listed[kept], folds[kept], held_out.of(kept), held_out_bare.of(kept), final[0].price_cap
    )
    metrics["refused"] += int((~kept).sum())
    if forwards := [result.forwards for result in results if result.forwards]:
        metrics["forwards"] = forward_metrics(forwards)
    inputs = {name for model in final for name in model.estimator.inputs.fills}
    return Fitted(
        export(final, flags),
        [*PRICE_OUTPUTS],
        flags,
        supports,
        inputs,
        final[0].estimator.parameters,
        metrics,
        held_out,
    )


def _in_own_month(answers: Rows, month_levels: Floats) -> Rows:
    """A held-out stone is judged by the prices of the month in which it was listed."""
    moved = answers.copy()
    moved[:, _MONEY] *= np.exp(month_levels)[:, None]
    return moved
