"""How good a price model's held-out answers are."""

from typing import Any

import numpy as np
import polars as pl

from diamond_pricer.registry.manifest import CONFIDENCE
from diamond_pricer.stones.fields import COLUMN, Rows
from diamond_training.data.folds import Places
from diamond_training.data.listings import Listings
from diamond_training.estimators.cap import expected_under_cap, spread_under_cap
from diamond_training.graph.features import Floats
from diamond_training.graph.support import answered

_BANDS = {"under 0.5 ct": 0, "0.5 to 1 ct": 0.5, "1 to 1.5 ct": 1, "1.5 to 2 ct": 1.5, "2 ct and over": 2}
# The trade's usual weight brackets.
_BRACKETS = (0.18, 0.23, 0.3, 0.4, 0.5, 0.7, 0.9, 1, 1.5, 2, 3, 4, 5, 10)


def errors_of(predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    misses = predicted - actual
    return {
        "rmse": round(float(np.sqrt(np.mean(misses**2))), 2),
        "mae": round(float(np.mean(np.abs(misses))), 2),
        "mean_error_percent": percent(np.abs(misses) / actual),
    }


def percent(shares: np.ndarray) -> float:
    return round(100 * float(np.mean(shares)), 2)


def holds(answers: np.ndarray, actual: np.ndarray) -> np.ndarray:
    return np.asarray((answers[:, 2] <= actual) & (actual <= answers[:, 3]))


def price_metrics(
    listings: Listings, folds: Places, answers: Rows, bare_answers: Rows, cap: float | None
) -> dict[str, Any]:
    priced = answered(answers)
    _, by_weight, _, by_grade = _table_prices(listings.rows, listings.prices, folds)
    rows, actual, folds = listings.rows[priced], listings.prices[priced], folds[priced]
    answers, bare_answers = answers[priced].astype(float), bare_answers[priced].astype(float)
    price, inside = answers[:, 0], holds(answers, actual)
    band = np.searchsorted(list(_BANDS.values()), rows[:, COLUMN["carat"]], side="right") - 1

    def coverage_by(groups: np.ndarray, names: Any) -> dict[str, dict[str, float]]:
        return {
            name: {"stones": int((groups == n).sum()), "coverage_percent": percent(inside[groups == n])}
            for n, name in enumerate(names)
            if (groups == n).any()
        }

    metrics: dict[str, Any] = {
        "stones": len(actual),
        "refused": len(listings.all_rows) - len(actual),
        **errors_of(price, actual),
        "coverage_percent": percent(inside),
        "median_width_percent": percent(np.median((answers[:, 3] - answers[:, 2]) / price)),
        "by_weight": coverage_by(band, _BANDS),
        "by_confidence": coverage_by(answers[:, 5], CONFIDENCE),
        "grades_alone": errors_of(bare_answers[:, 0], actual)
        | {"coverage_percent": percent(holds(bare_answers, actual))},
        "table_error_percent": errors_of(by_weight[priced], actual)["mean_error_percent"],
        "graded_table_error_percent": errors_of(by_grade[priced], actual)["mean_error_percent"],
    }
    if cap is not None:
        listed = np.empty(len(price))
        for fold in np.unique(folds):
            held = folds == fold
            listed[held] = expected_under_cap(price[held], cap, spread_under_cap(price[~held], actual[~held], cap))
        metrics["rmse_under_cap"] = errors_of(listed, actual)["rmse"]
    return metrics


def _table_prices(rows: Rows, prices: Floats, folds: Places) -> list[Floats]:
    """Held-out prices from ever finer tables of median price per carat, each falling back on the one before."""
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
