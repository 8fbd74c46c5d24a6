"""Cross-validation that keeps every listing of one stone on the same side."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from diamond_pricer.stones.fields import COLUMN, Rows

FOLDS = 5
Places = NDArray[np.int64]
DIAMETERS = slice(COLUMN["x"], COLUMN["y"] + 1)


def in_report_order(rows: Rows) -> Rows:
    """The smaller diameter first, as a grading report prints them."""
    ordered = rows.copy()
    ordered[:, DIAMETERS] = np.sort(rows[:, DIAMETERS], axis=1)
    return ordered


def first_alike(values: np.ndarray) -> Places:
    """For each row, the place of the first row that equals it."""
    frame = pl.from_numpy(values, orient="row")
    return (
        frame.select(pl.int_range(pl.len()))
        .hstack(frame)
        .select(pl.first().min().over(frame.columns))
        .to_series()
        .to_numpy()
    )


def stones_of(rows: Rows) -> Places:
    """A number for each stone. Two sellers may list one stone with its diameters swapped and another cut."""
    return np.unique(first_alike(np.delete(in_report_order(rows), COLUMN["cut"], axis=1)), return_inverse=True)[1]


def split_by_stone(rows: Rows, seed: int, folds: int = FOLDS) -> Places:
    stones = stones_of(rows)
    return np.asarray(np.random.default_rng(seed).permutation(stones.max() + 1)[stones] % folds)
