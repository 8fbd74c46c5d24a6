"""Which columns give the asking price, and whether it can be for natural stones."""

from dataclasses import dataclass
from math import nan

import numpy as np
import polars as pl

from diamond_pricer.stock.layout.basis import agree, find_basis
from diamond_pricer.stock.layout.columns import PRICES, Columns
from diamond_pricer.stock.layout.headers import header_currency
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.cells import Floats
from diamond_pricer.stock.rows.stones import StoneRows
from diamond_pricer.stones.columns import read_amounts
from diamond_pricer.stones.fields import RANKS
from diamond_pricer.stones.messages import RowMessages
from diamond_pricer.stones.numbers import DecimalMark

# Rough units to the dollar. They only serve to tell natural from lab-grown, which differ tenfold.
_PER_DOLLAR = {"INR": 85, "JPY": 150, "CNY": 7, "HKD": 8, "AED": 3.7, "ILS": 3.6, "ZAR": 18, "THB": 34}


@dataclass(frozen=True)
class PriceColumn:
    place: int
    per_carat: bool
    decimal: DecimalMark | None
    currency: str | None


@dataclass(frozen=True)
class Prices:
    """A row's asking price comes from the first of the sources that it fills."""

    sources: tuple[PriceColumn, ...]
    currency_place: int | None
    currency: str | None

    def read(self, frame: pl.DataFrame, carat: Floats, messages: RowMessages) -> tuple[Floats, pl.Series, RowMessages]:
        """Totals, the currency that each is stated in, and the messages with any about prices added."""
        totals, stated = np.full(frame.height, nan), []
        if self.currency_place is not None:
            code = cells.as_text(frame.to_series(self.currency_place)).str.strip_chars().str.to_uppercase()
            stated.append(cells.currencies(code).fill_null(code.str.extract("^([A-Z]{3})$")))
        for source in self.sources:
            column = frame.to_series(source.place)
            parsed = cells.as_column(column, cells.amounts(column, source.decimal))
            amounts, messages = read_amounts(parsed, source.decimal or ".", messages)
            totals = np.where(np.isnan(totals), (amounts * carat).round(2) if source.per_carat else amounts, totals)
            if column.dtype == pl.String and column.str.contains(r"[^0-9., ]").any():
                stated.append(cells.currencies(column))
            stated.append(pl.repeat(source.currency, frame.height, dtype=pl.String, eager=True))
            if not np.isnan(totals).any():
                break
        # A bare dollar sign gives way to anything that says which dollar.
        definite = [pl.when(pl.lit(codes) != "$").then(pl.lit(codes)) for codes in stated]
        fallback = pl.repeat(self.currency, frame.height, dtype=pl.String)
        return totals, pl.select(pl.coalesce(*definite, fallback, *stated)).to_series(), messages


def file_decimal_mark(columns: Columns, sample: pl.DataFrame) -> DecimalMark:
    numbers = (columns.of(sample, name) for name in ("carat", "depth", "table", "x", "y", "z", *PRICES))
    marks = [cells.decimal_marks(column) for column in numbers if column is not None]
    return "," if marks.count({","}) > marks.count({"."}) else "."


def settle_prices(
    columns: Columns, sample: pl.DataFrame, stones: StoneRows, options: ReadingOptions, decimal: DecimalMark
) -> tuple[Prices, Floats]:
    """Also gives the sample's totals, at their highest where the basis stays in doubt."""
    found = {name: columns.place[name] for name in PRICES if name in columns.place}
    marks = {name: cells.decimal_mark(sample.to_series(place), decimal) for name, place in found.items()}
    amounts = {name: cells.amounts(sample.to_series(place), marks[name]) for name, place in found.items()}
    amounts = {name: np.where(values > 0, values, nan) for name, values in amounts.items()}
    carat = stones.values["carat"]
    per_carat = {name: name == "price_per_carat" for name in found}
    labelled = [name for name in found if name != "price" and np.isfinite(amounts[name]).any()]
    if "price" in found:
        basis, why = find_basis(columns, sample, stones, options, amounts["price"])
        per_carat["price"] = basis == "per-carat"
        columns.why[found["price"]] = f"{basis}, {why}" if basis else why
        if basis is None:
            del per_carat["price"]
            if not labelled and np.isfinite(amounts["price"]).any():
                columns.price_doubt = (
                    f"The file doesn't show whether {columns.header('price')} is the total or the price per "
                    "carat. Say which with --price-basis total or --price-basis per-carat."
                )
    totals = {name: amounts[name] * (carat if flag else 1) for name, flag in per_carat.items()}
    usable = sorted(totals, key=lambda name: per_carat[name])
    for name in usable[1:]:
        if agree(totals[usable[0]], totals[name]) is False:
            columns.price_doubt = (
                f"{columns.header(usable[0])} and {columns.header(name)} give different asking prices. "
                f"Choose with --column {name}=#{found[name] + 1} or --column {usable[0]}=#{found[usable[0]] + 1}."
            )
    sources = tuple(
        PriceColumn(found[name], per_carat[name], marks[name], header_currency(columns.headers[found[name]]))
        for name in ([] if columns.price_doubt else usable)
    )
    highest = [*totals.values()] or [values * np.maximum(carat, 1) for values in amounts.values()]
    return (
        Prices(sources, columns.place.get("currency"), options.currency),
        np.fmax.reduce([np.full(len(carat), nan), *highest]),
    )


def too_cheap_for_natural(stones: StoneRows, totals: Floats, currency: str | None) -> bool:
    """Against a rough natural price, from which real markets differ by a factor of two or three."""
    carat, color, clarity = (stones.values[name] for name in ("carat", "color", "clarity"))
    grade = 0.08 * (color - RANKS["color"].index("G")) + 0.13 * (clarity - RANKS["clarity"].index("VS2"))
    natural = 5500 * carat * np.minimum(carat, 3) ** 0.85 * np.exp(grade) * _PER_DOLLAR.get(currency or "", 1)
    ratios = (totals / natural)[stones.ordinary() & ~stones.origin_stated & (totals > 0)]
    return len(ratios) > 0 and bool(np.median(ratios) < 0.18 or np.mean(ratios < 0.1) > 0.25)
