"""Cross-validation that keeps every listing of one stone on the same side."""

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from diamond_pricer.stones.fields import COLUMN, Rows
from diamond_pricer.stones.messages import Places

FOLDS = 5
_DIAMETERS = [COLUMN["x"], COLUMN["y"]]


def in_report_order(rows: Rows) -> Rows:
    """The smaller diameter first, as a grading report prints them."""
    ordered = rows.copy()
    ordered[:, _DIAMETERS] = np.sort(rows[:, _DIAMETERS], axis=1)
    return ordered


def first_alike(values: np.ndarray) -> Places:
    """For each row, the place of the first row that equals it."""
    frame = pl.from_numpy(values, orient="row")
    return frame.with_row_index().select(pl.col("index").min().over(frame.columns)).to_series().to_numpy()


def stones_of(rows: Rows, same_report: Places | None = None) -> Places:
    """A number for each stone. Two sellers may list one stone with its diameters swapped and another cut.

    `same_report` is, for each row, the first row with its report number.
    """
    alike = first_alike(np.delete(in_report_order(rows), COLUMN["cut"], axis=1))
    links = coo_array(
        (np.ones(len(rows)), (alike, alike if same_report is None else alike[same_report])), (len(rows),) * 2
    )
    _, components = connected_components(links, directed=False)
    return np.asarray(np.unique(components[alike], return_inverse=True)[1])


def deal(stones: Places, seed: int, folds: int = FOLDS) -> Places:
    """A fold for each row, with as many stones in one fold as in another."""
    _, numbers = np.unique(stones, return_inverse=True)
    return np.asarray(np.random.default_rng(seed).permutation(numbers.max(initial=0) + 1)[numbers] % folds)


def split_by_stone(rows: Rows, seed: int, folds: int = FOLDS) -> Places:
    return deal(stones_of(rows), seed, folds)
