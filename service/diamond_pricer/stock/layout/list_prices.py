"""Tells a list price that is headed as an asking price, as Rate often is, by the discount beside it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from diamond_pricer.errors import Note
from diamond_pricer.stock.layout.basis import agree
from diamond_pricer.stock.layout.columns import Columns, choose_column
from diamond_pricer.stock.layout.headers import header_words
from diamond_pricer.stock.layout.money import PRICES, may_be_list_price
from diamond_pricer.stock.rows import cells
from diamond_pricer.stones.kinds import Floats

# The trade's list gives prices per carat in whole hundreds.
_LIST_STEP = 100
_FEWEST_TO_TELL = 3
# A discount that rounding could hide shows nothing.
_LEAST_DISCOUNT = 0.05


def with_list_price(columns: Columns, sample: pl.DataFrame, named: Mapping[str, str]) -> Columns:
    """`named` are the columns that a user gave, by field."""
    is_settled = {*columns.place, *named} & {"list_price", "list_total"} or named.keys() & PRICES
    if is_settled or not columns.place.keys() >= {"discount", "carat"}:
        return columns
    off = np.abs(cells.percentages(sample.to_series(columns.place["discount"])))
    off = np.where(off < 1, off, off / 100)
    left = np.where((off >= _LEAST_DISCOUNT) & (off < 1), 1 - off, np.nan)
    carat = cells.sizes(sample.to_series(columns.place["carat"]))
    prices = {name: _amounts(sample.to_series(columns.place[name])) for name in PRICES if name in columns.place}

    for name, amounts in prices.items():
        for other in prices.keys() - {name}:
            per_carat = agree(amounts * left * carat, prices[other])
            if per_carat or agree(amounts * left, prices[other]):
                is_total = not per_carat and "price_per_carat" not in (name, other)
                return _as_list_price(columns, name, "list_total" if is_total else "list_price", other)
    if len(prices) == 1 and "total_price" not in prices:
        ((name, amounts),) = prices.items()
        words = header_words(columns.headers[columns.place[name]])
        if may_be_list_price(words) and _are_on_list(amounts[np.isfinite(left)]) and not _are_on_list(amounts / left):
            return replace(columns, price_tie=_doubt(columns, name))
    return columns


def _amounts(column: pl.Series) -> Floats:
    amounts = cells.amounts(column, cells.decimal_mark(column, "."))
    return np.where(amounts > 0, amounts, np.nan)


def _are_on_list(amounts: Floats) -> bool:
    steps = amounts[np.isfinite(amounts)] / _LIST_STEP
    return len(steps) >= _FEWEST_TO_TELL and bool(np.mean(np.abs(steps - steps.round()) < 0.05) >= 0.9)


def _as_list_price(columns: Columns, name: str, field: str, asking: str) -> Columns:
    places = {field if own == name else own: place for own, place in columns.place.items()}
    why = {columns.place[name]: f"since less the discount it gives {columns.header(asking)}"}
    return replace(columns, place=places, why={**columns.why, **why})


def _doubt(columns: Columns, name: str) -> Note:
    place = columns.place[name]
    cause = (
        f"{columns.header(name)} looks like a list price, before {columns.header('discount')} is taken off. "
        "Say whether it is that or the asking price."
    )
    return Note(cause=cause, remedy=choose_column("list_price", columns.headers, [place]))
