"""Whether a column headed just Price is the total or the price per carat."""

import re
from collections.abc import Iterator
from math import log, nan

import numpy as np
import polars as pl

from diamond_pricer.stock.layout.columns import Columns
from diamond_pricer.stock.layout.headers import header_key
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.cells import Floats
from diamond_pricer.stock.rows.stones import StoneRows

# By origin. Price per carat grows with weight as some power, and the total as that power plus one. The power
# is a multiple of what a grade of colour and of clarity add together, since a market that pays little for
# grades pays little for size. Half a power more divides the two readings, and stays within these bounds.
_POWER_PER_GRADE, _DIVIDE_WITHIN = (4, 1.5), ((0.95, 1.5), (0.5, 0.85))
# How far markets stray from that rule, and the log odds that count as settled.
_STRAY, _SURE = 0.12, 3


def agree(some: Floats, others: Floats) -> bool | None:
    gaps = np.abs(some / np.where(others > 0, others, nan) - 1)
    gaps = gaps[np.isfinite(gaps)]
    return bool(np.mean(gaps < 0.02) >= 0.7) if len(gaps) else None


def find_basis(
    columns: Columns, sample: pl.DataFrame, stones: StoneRows, options: ReadingOptions, price: Floats
) -> tuple[str | None, str]:
    if options.price_basis:
        return options.price_basis, "as you said"
    carat = stones.values["carat"]
    # Near one carat the two readings are the same, and show nothing.
    telling = np.where(np.abs(carat - 1) > 0.05, price, nan)
    others = _other_amounts(columns, sample)
    for header, other in others:
        if agree(telling * carat, other):
            return "per-carat", f"since times the weight it gives {header}"
        if agree(telling / carat, other):
            return "total", f"since over the weight it gives {header}"
    for header, net in _discounted_lists(others):
        if agree(telling, net):
            return "per-carat", f"since it is {header} less the discount"
        if agree(telling / carat, net):
            return "total", f"since it is {header} less the discount, times the weight"
    if np.all(carat[price > 0] == 1):
        return "total", "the same as per carat here"
    if basis := _basis_from_growth(stones, price):
        return basis, "from how it grows with weight"
    if header_key(columns.headers[columns.place["price"]]) == "priceusd":
        return "total", "as this name is used"
    return None, "total or per carat is not settled"


def _other_amounts(columns: Columns, sample: pl.DataFrame) -> list[tuple[str, Floats]]:
    """Every column of numbers that isn't a trait of the stone."""
    traits = {place for name, place in columns.place.items() if name not in ("total_price", "price_per_carat")}
    found = []
    for place, (header, column) in enumerate(zip(columns.headers, sample, strict=True)):
        if place not in traits and np.isfinite(cells.amounts(column.drop_nulls().head(20), None)).any():
            amounts = cells.amounts(column, cells.decimal_mark(column, "."))
            found.append((header[:40], np.where(amounts != 0, amounts, nan)))
    return found


def _discounted_lists(others: list[tuple[str, Floats]]) -> Iterator[tuple[str, Floats]]:
    """A list price is per carat unless it says otherwise. A discount may have either sign, or be a fraction."""
    discounts = [np.abs(values) for header, values in others if re.search("(?i)disc|back|%", header)]
    for header, listed in others:
        if re.search("(?i)list|rap|base", header) and not re.search("(?i)total|amount|amt|value|disc|%", header):
            yield from ((header, listed * (1 - np.where(off < 1, off, off / 100))) for off in discounts)


def _basis_from_growth(stones: StoneRows, price: Floats) -> str | None:
    values = stones.values
    known = stones.ordinary() & (price > 0)
    origin = round(values["origin"][known].mean()) if known.any() else 0
    known &= values["origin"] == origin
    if known.sum() < 7:
        return None
    traits = [
        np.log(values["carat"]),
        values["color"],
        values["clarity"],
        *(values["shape"] == shape for shape in np.unique(values["shape"][known])[1:4]),
    ]
    design = np.column_stack([*traits, np.ones(len(price))])[known]
    if design[:, 0].std() < log(1.03):
        return None
    inverse = np.linalg.pinv(design)
    weights = inverse @ np.log(price[known])
    misses = np.log(price[known]) - design @ weights
    error = np.sqrt(misses @ misses / max(1, len(misses) - design.shape[1]) * (inverse[0] @ inverse[0]))
    slope, per_grade = weights[0], weights[1] + weights[2]
    divide = np.clip(_POWER_PER_GRADE[origin] * per_grade + 0.5, *_DIVIDE_WITHIN[origin])
    # Few stones give a poor idea of their own error, so theirs counts for more.
    odds_of_total = (slope - divide) / (_STRAY**2 + error**2 * (1 + 20 / len(misses)))
    if odds_of_total > _SURE:
        return "total"
    # In a list of totals that is cut off by price, every slope is flat, but weight's still towers over the grades'.
    return "per-carat" if odds_of_total < -_SURE and slope < (_POWER_PER_GRADE[origin] + 2.5) * per_grade else None
