"""Whether a column headed just Price is the total or the price per carat, by the arithmetic of the file's columns."""

from collections.abc import Iterator
from math import nan

import numpy as np
import polars as pl

from diamond_pricer.errors import quoted
from diamond_pricer.stock.layout.columns import Columns
from diamond_pricer.stock.layout.headers import meanings
from diamond_pricer.stock.layout.money import MONEY
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.stones import StoneRows
from diamond_pricer.stones.kinds import Floats


def agree(some: Floats, others: Floats) -> bool | None:
    """None if no row has both."""
    gaps = np.abs(some / np.where(others > 0, others, nan) - 1)
    gaps = gaps[np.isfinite(gaps)]
    return bool(np.mean(gaps < 0.02) >= 0.7) if len(gaps) else None


def basis_from_other_columns(
    columns: Columns, sample: pl.DataFrame, stones: StoneRows, place: int, price: Floats
) -> tuple[str | None, str | None]:
    """The basis of the prices from this place, and the reason."""
    carat = stones.values["carat"]
    # Near one carat the two readings are the same, and show nothing.
    telling = np.where(np.abs(carat - 1) > 0.05, price, nan)
    others = dict(_other_amounts(columns, sample, place))
    for other, amounts in others.items():
        if agree(telling * carat, amounts):
            return "per-carat", f"since times the weight it gives {quoted(columns.headers[other])}"
        if agree(telling / carat, amounts):
            return "total", f"since over the weight it gives {quoted(columns.headers[other])}"
    for header, net in _discounted_lists(columns, others):
        if agree(telling, net):
            return "per-carat", f"since it is {header} less the discount"
        if agree(telling / carat, net):
            return "total", f"since it is {header} less the discount, times the weight"
    if np.all(carat[price > 0] == 1):
        return "total", "the same as per carat here"
    return None, None


def _other_amounts(columns: Columns, sample: pl.DataFrame, own: int) -> Iterator[tuple[int, Floats]]:
    """Every column of numbers that isn't a trait of the stone."""
    traits = {place for name, place in columns.place.items() if name not in MONEY} | {own}
    for place, column in enumerate(sample):
        if place not in traits and np.isfinite(cells.amounts(column.drop_nulls().head(20), None)).any():
            amounts = cells.amounts(column, cells.decimal_mark(column, "."))
            yield place, np.where(amounts != 0, amounts, nan)


def _discounted_lists(columns: Columns, others: dict[int, Floats]) -> Iterator[tuple[str, Floats]]:
    """Each list price per carat less each discount, which may have either sign or be a fraction."""
    discounts = [np.abs(values) for place, values in others.items() if "discount" in meanings(columns.headers[place])]
    for place, listed in others.items():
        if "list_price" in meanings(columns.headers[place]):
            for off in discounts:
                yield quoted(columns.headers[place]), listed * (1 - np.where(off < 1, off, off / 100))
