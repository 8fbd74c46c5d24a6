"""Fits a price model of each market once for each fold and once to all stones, and sets their ranges."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from diamond_pricer.registry.manifest import Support
from diamond_pricer.stones.fields import COLUMN
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Mask, Places
from diamond_training.data.folds import FOLDS, deal
from diamond_training.data.markets import Market
from diamond_training.data.priced import PricedStones, month_name
from diamond_training.estimators.estimator import SEED, Fit, TrainingSet
from diamond_training.estimators.levels import Levels, find_levels
from diamond_training.graph.features import blanked, measure
from diamond_training.graph.ranges import Errors
from diamond_training.graph.support import extended, find_support
from diamond_training.tasks.fitted import Progress, check_export
from diamond_training.tasks.market_model import MarketModel

_FEWEST_TO_TEST_FORWARDS = 5
# Each thread holds a fold's features in memory.
_THREADS = min(3, os.cpu_count() or 1)


@dataclass(frozen=True)
class Method:
    """How one market is learnt."""

    fit: Fit
    # The general model's support, if the estimator starts from that model.
    general: Support | None = None
    price_cap: float | None = None
    # Whether the levels of suppliers and months are taken out of the prices first.
    allows_for_levels: bool = True


@dataclass(frozen=True)
class CrossValidated:
    # A model for each fold, and then the one fitted to everything.
    models: list[MarketModel]
    # For every row: its fold, and the level of its month against the latest.
    folds: Places
    month_levels: Floats
    # The stones of the last month, and their prices by a model of the months before.
    forwards: tuple[PricedStones, Floats] | None


@contextmanager
def _pool() -> Iterator[ThreadPoolExecutor]:
    """On an interruption, fits that have not begun are dropped."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def cross_validate(
    listed: PricedStones, kept: Mask, methods: Mapping[Market, Method], progress: Progress
) -> dict[Market, CrossValidated]:
    learnt = kept.copy()
    learnt[kept] = ~listed[kept].is_repeat()
    places = {market: np.flatnonzero(learnt & market.holds(listed.rows)) for market in methods}
    stones = {market: listed[own] for market, own in places.items()}
    folds = {market: _deal(own) for market, own in stones.items()}
    with _pool() as pool:
        fits = {
            market: [
                pool.submit(_fit, market, method, stones[market], rows)
                for rows in _splits(stones[market], folds[market])
            ]
            for market, method in methods.items()
        }
        futures = [future for own in fits.values() for future in own]
        for done, future in enumerate(futures):
            progress(done, len(futures))
            future.result()
        results = {}
        for market, own in fits.items():
            # In the order of `_splits`, so the model at `FOLDS` is the one fitted to everything.
            models, levels = zip(*(future.result() for future in own), strict=True)
            errors = _held_out_errors(stones[market], folds[market], models, levels)
            # No fold's range is set by its own stones.
            by_fold = [errors.of(errors.folds != fold) for fold in range(FOLDS + 1)]
            results[market] = CrossValidated(
                list(pool.map(MarketModel.calibrated, models, by_fold)),
                _fold_of_every_row(listed, places[market], folds[market]),
                _levels_by_month(listed, places[market], levels[FOLDS]),
                _forwards(stones[market], models[-1]) if len(models) > FOLDS + 1 else None,
            )
        progress(len(futures), len(futures))
    return results


def _deal(stones: PricedStones) -> Places:
    """By stone or, if there are too few kinds of stone to fill the folds, by listing."""
    return deal(stones.stones if len(np.unique(stones.stones)) >= FOLDS else np.arange(len(stones)), SEED)


def _fold_of_every_row(listed: PricedStones, learnt: Places, folds: Places) -> Places:
    """`folds` are those of the `learnt` rows. Any other row goes to the fold of its stone, which never saw it."""
    fold_of_stone = deal(np.arange(listed.stones.max() + 1), SEED)
    fold_of_stone[listed.stones[learnt]] = folds
    fold_of_row = fold_of_stone[listed.stones]
    fold_of_row[learnt] = folds
    return fold_of_row


def _splits(stones: PricedStones, folds: Places) -> list[Mask]:
    """The rows that each fit learns from: all but a fold, all, and perhaps all but the last month."""
    last = _in_last_month(stones)
    forwards = [~last] if min(last.sum(), (~last & ~np.isnan(stones.months)).sum()) >= _FEWEST_TO_TEST_FORWARDS else []
    return [*(folds != fold for fold in range(FOLDS)), np.ones(len(stones), bool), *forwards]


def _in_last_month(stones: PricedStones) -> Mask:
    return np.asarray(stones.months == np.fmax.reduce(stones.months))


def _fit(market: Market, method: Method, stones: PricedStones, learnt: Mask) -> tuple[MarketModel, Levels]:
    levels = find_levels(stones, learnt, market) if method.allows_for_levels else Levels.zeros(len(stones))
    own, target = stones[learnt], (stones.log_per_carat - levels.seller - levels.month)[learnt]
    estimator = method.fit(TrainingSet(own.rows, target, price_cap=method.price_cap))
    measures = measure(own.rows)
    support = find_support(measures, "price")
    if not np.isnan(latest := np.fmax.reduce(own.months)):
        support = support.model_copy(update={"price_date": month_name(float(latest))})
    if learnt.all():
        check_export(estimator, own.rows)
    model = MarketModel(
        estimator,
        extended(support, method.general) if method.general else support,
        measures[own.first_of_report] if own.first_of_report.any() else measures,
        dearest=method.price_cap or float(own.prices.max()),
        price_cap=method.price_cap,
        general_seen=method.general.grades if method.general else None,
    )
    return model, levels


def _held_out_errors(
    stones: PricedStones, folds: Places, models: tuple[MarketModel, ...], levels: tuple[Levels, ...]
) -> Errors:
    """Each stone as listed, and again with fields hidden, in the columns of the model fitted to everything."""
    rng, names, parts = np.random.default_rng(SEED), models[FOLDS].context_names, []
    for fold in np.unique(folds):
        held, model, level = np.flatnonzero(folds == fold), models[fold], levels[fold]
        context = model.context(np.concatenate([stones.rows[held], blanked(stones.rows[held], "price", rng)]))
        # A request doesn't say which seller it comes from, so each price is moved to that of any seller.
        moved = (
            np.log(stones.prices[held]) - level.month[held] - level.seller[held] + rng.permutation(level.seller[held])
        )
        misses = np.tile(moved, 2) - context[:, model.context_names.index("log_price")]
        whole = np.arange(len(misses)) < len(held)
        parts.append(Errors(context, model.context_names, misses, whole, np.full(len(misses), fold)).in_columns(names))
    return Errors.concatenate(parts)


def _levels_by_month(listed: PricedStones, learnt: Places, levels: Levels) -> Floats:
    """`levels` are those of the `learnt` rows. Any other row gets that of its month, or of the next that was learnt."""
    months, first = np.unique(np.nan_to_num(listed.months[learnt], nan=np.inf), return_index=True)
    by_row: Floats = levels.month[first][np.searchsorted(months, listed.months).clip(max=len(months) - 1)]
    by_row[learnt] = levels.month
    return by_row


def _forwards(stones: PricedStones, earlier: MarketModel) -> tuple[PricedStones, Floats]:
    last = stones[_in_last_month(stones)]
    return last, np.exp(earlier.estimator.predict(last.rows)[:, 0].astype(float)) * last.rows[:, COLUMN["carat"]]
