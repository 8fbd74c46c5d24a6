"""How good a price model's held-out answers are."""

from typing import Any

import numpy as np
import polars as pl

from diamond_pricer.errors import TrainingError
from diamond_pricer.registry.manifest import CONFIDENCE
from diamond_pricer.registry.outputs import Outputs
from diamond_pricer.stock.evaluation import WEIGHT_BANDS
from diamond_pricer.stones.fields import COLUMN, Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Mask, Places
from diamond_training.data.markets import markets_of
from diamond_training.data.priced import PricedStones, month_name
from diamond_training.estimators.cap import expected_under_cap, spread_under_cap

# The trade's usual weight brackets.
_BRACKETS = (0.18, 0.23, 0.3, 0.4, 0.5, 0.7, 0.9, 1, 1.5, 2, 3, 4, 5, 10)
_FEWEST_FOR_QUANTILES = 200


def errors_of(predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    misses = predicted - actual
    return {
        "rmse": round(float(np.sqrt(np.mean(misses**2))), 2),
        "mae": round(float(np.mean(np.abs(misses))), 2),
        "mean_error_percent": percent(np.abs(misses) / actual),
    }


def percent(shares: np.ndarray | float) -> float:
    return round(100 * float(np.mean(shares)), 2)


def _holds(answers: Outputs, actual: Floats) -> Mask:
    return np.asarray((answers["low"] <= actual) & (actual <= answers["high"]))


def error_quantiles(answers: Outputs, actual: Floats) -> list[float]:
    """For `asking_percentile`. Empty if the errors are too few, and a normal curve is then used instead."""
    if len(actual) < _FEWEST_FOR_QUANTILES:
        return []
    errors = np.log(actual / answers["price"]) / (np.log(answers["high"] / answers["low"]) / 2)
    return [round(float(each), 4) for each in np.quantile(errors, np.linspace(0, 1, 51).clip(0.001, 0.999))]


def forward_metrics(markets: list[tuple[PricedStones, Floats]]) -> dict[str, Any]:
    actual = np.concatenate([stones.prices for stones, _ in markets])
    predicted = np.concatenate([prices for _, prices in markets])
    return {
        "month": month_name(max(stones.months[0] for stones, _ in markets)),
        "stones": len(actual),
        "mean_error_percent": errors_of(predicted, actual)["mean_error_percent"],
        "bias_percent": percent(np.median(predicted / actual) - 1),
    }


def price_metrics(
    listed: PricedStones, folds: Places, answers: Outputs, bare_answers: Outputs, cap: float | None
) -> dict[str, Any]:
    priced = answers.answered
    if not priced.any():
        raise TrainingError("The stones have too little in common to check a model on one another. Add more.")
    flat, by_weight, _, by_grade = (table[priced] for table in _table_prices(listed.rows, listed.prices, folds))
    rows, actual, folds = listed.rows[priced], listed.prices[priced], folds[priced]
    answers, bare_answers = answers.of(priced), bare_answers.of(priced)
    price, inside = answers["price"].astype(float), _holds(answers, actual)
    band = np.searchsorted(list(WEIGHT_BANDS.values()), rows[:, COLUMN["carat"]], side="right") - 1

    def scores_by(groups: dict[str, Mask]) -> dict[str, dict[str, float]]:
        return {
            name: {
                "stones": int(own.sum()),
                "mean_error_percent": percent(np.abs(price / actual - 1)[own]),
                "median_error_percent": percent(np.median(np.abs(price / actual - 1)[own])),
                "coverage_percent": percent(inside[own]),
            }
            for name, own in groups.items()
            if own.any()
        }

    metrics: dict[str, Any] = {
        "stones": len(actual),
        "refused": len(listed) - len(actual),
        **errors_of(price, actual),
        "coverage_percent": percent(inside),
        "median_width_percent": percent(np.median((answers["high"] - answers["low"]) / price)),
        "by_market": scores_by({str(market): market.holds(rows) for market in markets_of(rows)}),
        "by_weight": scores_by({name: band == place for place, name in enumerate(WEIGHT_BANDS)}),
        "by_confidence": scores_by({name: answers["doubt"] == doubt for doubt, name in enumerate(CONFIDENCE)}),
        "grades_alone": errors_of(bare_answers["price"].astype(float), actual)
        | {"coverage_percent": percent(_holds(bare_answers, actual))},
        "flat_error_percent": errors_of(flat, actual)["mean_error_percent"],
        "table_error_percent": errors_of(by_weight, actual)["mean_error_percent"],
        "graded_table_error_percent": errors_of(by_grade, actual)["mean_error_percent"],
    }
    if cap is not None:
        expected = np.empty(len(price))
        for fold in np.unique(folds):
            held = folds == fold
            expected[held] = expected_under_cap(price[held], cap, spread_under_cap(price[~held], actual[~held], cap))
        metrics["rmse_under_cap"] = errors_of(expected, actual)["rmse"]
    return metrics


def _table_prices(rows: Rows, prices: Floats, folds: Places) -> list[Floats]:
    """Held-out prices from four tables of median price per carat: by origin, then by weight, clarity and colour too.

    An empty cell falls back on the table before.
    """
    carat = rows[:, COLUMN["carat"]]
    keys = {name: rows[:, COLUMN[name]] for name in ("origin", "clarity", "color")}
    frame = pl.DataFrame(keys | {"bracket": np.searchsorted(np.array(_BRACKETS, np.float32), carat, side="right")})
    frame = frame.with_columns(per_carat=prices / carat, fold=folds)
    tables = [np.full(len(rows), np.median(prices / carat))]
    for size in range(1, 5):
        cell = ["origin", "bracket", "clarity", "color"][:size]
        medians = (
            pl.when(pl.col("fold") == fold).then(pl.col("per_carat").filter(pl.col("fold") != fold).median().over(cell))
            for fold in np.unique(folds).tolist()
        )
        found = frame.select(pl.coalesce(medians)).to_series().to_numpy()
        tables.append(np.where(np.isnan(found), tables[-1], found))
    return [table * carat for table in tables[1:]]
