"""The stones under study, and the plain columns that the published algorithms see."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diamond_pricer.stones.fields import COLUMN, COLUMNS, GRADES, Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.rules import lacks_depth
from diamond_training.data.folds import stones_of
from diamond_training.data.listings import FEWEST_FROM_SCRATCH, MISTYPED, Listings

Picked = NDArray[Any]


@dataclass(frozen=True)
class Stock:
    rows: Rows
    prices: Floats

    @classmethod
    def as_listed(cls, listings: Listings) -> "Stock":
        """With the typing errors that training sets aside, since the papers kept them."""
        slips = listings.set_aside_as("contradiction") | listings.set_aside_as(MISTYPED)
        rows, asking = listings.listed.rows, listings.listed.prices
        plain = (rows[:, [COLUMN["color"], COLUMN["clarity"]]] >= 0).all(axis=1) & (rows[:, COLUMN["carat"]] > 0)
        usable = listings.kept | (slips & plain & (asking > 0))
        return cls(rows[usable], asking[usable])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, picked: Picked) -> "Stock":
        return Stock(self.rows[picked], self.prices[picked])

    def column(self, name: str) -> Floats:
        return self.prices if name == "price" else self.rows[:, COLUMN[name]].astype(float)

    def with_column(self, name: str, values: Floats | float) -> "Stock":
        rows = self.rows.copy()
        rows[:, COLUMN[name]] = values
        return replace(self, rows=rows)

    def varied(self) -> list[str]:
        """The fields that tell stones apart, numbers first."""
        names = [name for name in COLUMNS if len(np.unique(_known(self.column(name)))) > 1]
        return sorted(names, key=lambda name: name in GRADES)

    def sample(self, most: int, seed: int) -> "Stock":
        """About `most` rows, with all listings of a stone or none."""
        stones = stones_of(self.rows)
        return self[np.random.default_rng(seed).random(stones.max() + 1)[stones] < most / len(self)]

    def gradable(self) -> "Stock | None":
        """The stones that a cut grade can be learnt from, if there are enough."""
        depth, x, y, z, table, cut = map(self.column, ("depth", "x", "y", "z", "table", "cut"))
        graded = self[(cut >= 0) & (table > 0) & ~lacks_depth(depth, x, y, z)]
        counts = np.unique(graded.column("cut"), return_counts=True)[1]
        return graded if len(graded) >= FEWEST_FROM_SCRATCH and (counts >= 10).sum() > 1 else None


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


class Coding:
    """One-hot grades, and numbers with blanks set to the median, all standardised. Fitted to training rows."""

    def __init__(self, stock: Stock, fields: list[str], *, logs: bool, derived: bool = False) -> None:
        self._logs, self._derived = logs, derived
        self._medians = {n: np.median(_known(stock.column(n))) for n in fields if n not in GRADES}
        self._grades = [(n, rank) for n in fields if n in GRADES for rank in np.unique(_known(stock.column(n)))]
        raw = self._raw(stock)
        self._mean, self._scale = raw.mean(axis=0), np.maximum(raw.std(axis=0), 1e-9)

    def __call__(self, stock: Stock) -> Floats:
        return np.asarray((self._raw(stock) - self._mean) / self._scale)

    def _raw(self, stock: Stock) -> Floats:
        numbers = {name: np.nan_to_num(stock.column(name), nan=middle) for name, middle in self._medians.items()}
        if self._derived:
            numbers["diameter"] = np.cbrt(6.4 * stock.column("carat"))
            if {"depth", "table"} <= numbers.keys():
                numbers["volume"] = numbers["diameter"] * numbers["depth"] * numbers["table"]
        if self._logs:
            numbers |= {name: np.log(numbers[name]) for name in ("carat", "price") if name in numbers}
        columns = [*numbers.values(), *(stock.column(name) == rank for name, rank in self._grades)]
        return np.column_stack(columns or [np.zeros(len(stock))])
