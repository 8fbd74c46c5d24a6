"""Price levels that belong to a seller or a month, and not to the stone. Training takes them out of the prices."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.linalg import block_diag

from diamond_pricer.stones.fields import COLUMN, Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Mask, Places
from diamond_training.data.markets import Market
from diamond_training.data.priced import PricedStones
from diamond_training.estimators.correction import MOST_ROWS_REGRESSED, Nuisance, correct
from diamond_training.estimators.estimator import SEED, TrainingSet
from diamond_training.estimators.general import load_general
from diamond_training.graph.features import MEASURE, OPTIONAL, measure

# Prior standard deviations in log price: of a supplier, of a set of blanks, of one month's move, and of a steady trend.
_SUPPLIER, _BLANKS, _MONTH, _TREND = 0.2, 0.2, 0.015, 0.02
# Of the rows that a supplier left undated among dated ones, which may be from any month.
_UNDATED = 0.2
_FEWEST_IN_GROUP, _MOST_GROUPS, _MOST_MONTHS = 3, 100, 120


@dataclass(frozen=True)
class Levels:
    """For each row, in log price."""

    # Against the typical seller. A set of blanks often marks one, in a file that doesn't name them.
    seller: Floats
    # Against the latest month that was learnt from.
    month: Floats

    @classmethod
    def zeros(cls, count: int) -> "Levels":
        return cls(np.zeros(count), np.zeros(count))


def find_levels(stones: PricedStones, learnt: Mask, market: Market) -> Levels:
    """Only the prices of the `learnt` rows are looked at."""
    suppliers = _groups(stones.suppliers, _FEWEST_IN_GROUP)
    blanks = _groups(_blank_patterns(stones.rows) * (suppliers.max() + 1) + suppliers, len(stones) / 200)
    dated = stones.months[learnt & ~np.isnan(stones.months)]
    age = np.nan_to_num(dated.max(initial=0) - stones.months).clip(0, _MOST_MONTHS).astype(np.intp)
    if not (suppliers.any() or blanks.any() or age.any()):
        return Levels.zeros(len(stones))

    sample = np.random.default_rng(SEED).permutation(np.flatnonzero(learnt))[:MOST_ROWS_REGRESSED]
    counts = suppliers.max() + 1, blanks.max() + 1, age.max() + 1
    groups = (np.eye(count)[codes[sample]] for codes, count in zip((suppliers, blanks, age), counts, strict=True))
    undated = np.isnan(stones.months) & np.isin(stones.suppliers, stones.suppliers[age > 0])
    design = np.column_stack([*groups, undated[sample]])
    # Months follow a random walk, with a trend, back from the latest.
    ages = np.arange(counts[2])
    walk = _MONTH**2 * np.minimum.outer(ages, ages) + _TREND**2 * np.outer(ages, ages) + 1e-8 * np.eye(len(ages))
    covariance = block_diag(_SUPPLIER**2 * np.eye(counts[0]), _BLANKS**2 * np.eye(counts[1]), walk, _UNDATED**2)
    training = TrainingSet(stones.rows[sample], stones.log_per_carat[sample])
    _, effects = correct(load_general().start_for(market), training, Nuisance(design, covariance))
    by_supplier, by_blanks, by_age, if_undated = np.split(effects, np.cumsum(counts))
    seller = by_supplier[suppliers] + _within_shapes(by_blanks[blanks], stones, suppliers, learnt)
    typical = np.median([np.median(seller[learnt & (suppliers == each)]) for each in np.unique(suppliers[learnt])])
    return Levels(seller - typical, by_age[age] - by_age[0] + undated * if_undated)


def _within_shapes(levels: Floats, stones: PricedStones, suppliers: Places, learnt: Mask) -> Floats:
    """Blanks often go with a shape, as a missing cut grade does. They mark a seller only among stones of one shape.

    In each shape of a supplier, the level that is nearest that supplier's middle one is moved to it.
    """
    frame = pl.DataFrame({"level": levels, "supplier": suppliers, "shape": stones.rows[:, COLUMN["shape"]]})
    level = pl.col("level")
    middle = level.filter("learnt").quantile(0.5, "lower").over("supplier")
    frame = frame.with_columns(learnt=learnt).with_columns(middle=middle.fill_null(0))
    nearest = level.sort_by(~pl.col("learnt"), (level - pl.col("middle")).abs()).first().over("supplier", "shape")
    return frame.select(level - nearest + pl.col("middle")).to_series().to_numpy()


def _groups(codes: Places, fewest: float) -> Places:
    """Numbers the common codes from 0, the commonest first. The rest are put with the commonest."""
    _, which, counts = np.unique(codes, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    return np.asarray(np.where((counts >= max(fewest, _FEWEST_IN_GROUP)) & (ranks < _MOST_GROUPS), ranks, 0)[which])


def _blank_patterns(rows: Rows) -> Places:
    names = [*OPTIONAL["price"]]
    blank = np.isnan(measure(rows)[:, [MEASURE[name] for name in names]])
    return np.asarray(blank @ (1 << np.arange(len(names))))
