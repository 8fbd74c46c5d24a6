"""Which column is the asking price, whether it is per carat, and whether it can be for natural stones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from math import log, nan

import numpy as np
import polars as pl

from diamond_pricer.stock import cells
from diamond_pricer.stock.cells import Floats
from diamond_pricer.stock.columns import PRICES, Columns
from diamond_pricer.stock.headers import header_currency, header_key
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.remarks import Remarks
from diamond_pricer.stock.rows import StoneRows, check_numbers
from diamond_pricer.stones.fields import ASKING_PRICE, RANKS
from diamond_pricer.stones.numbers import DecimalMark

# By origin. Price per carat grows with weight as some power, and the total as that power plus one. The power
# is a multiple of what a grade of colour and of clarity add together, since a market that pays little for
# grades pays little for size. Half a power more divides the two readings, and stays within these bounds.
_POWER_PER_GRADE, _DIVIDE_WITHIN = (4, 1.5), ((0.95, 1.5), (0.5, 0.85))
# How far markets stray from that rule, and the log odds that count as settled.
_STRAY, _SURE = 0.12, 3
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

    def read(self, frame: pl.DataFrame, carat: Floats, remarks: Remarks) -> tuple[Floats, pl.Series]:
        """Totals, and the currency that each is stated in."""
        totals, stated = np.full(frame.height, nan), []
        if self.currency_place is not None:
            code = cells.as_text(frame.to_series(self.currency_place)).str.strip_chars().str.to_uppercase()
            stated.append(cells.currencies(code).fill_null(code.str.extract("^([A-Z]{3})$")))
        for source in self.sources:
            column = frame.to_series(source.place)
            amounts = check_numbers(ASKING_PRICE, column, cells.amounts(column, source.decimal), remarks, False)
            totals = np.where(np.isnan(totals), (amounts * carat).round(2) if source.per_carat else amounts, totals)
            if column.dtype == pl.String and column.str.contains(r"[^0-9., ]").any():
                stated.append(cells.currencies(column))
            stated.append(pl.repeat(source.currency, frame.height, dtype=pl.String, eager=True))
            if not np.isnan(totals).any():
                break
        # A bare dollar sign gives way to anything that says which dollar.
        definite = [pl.when(pl.lit(codes) != "$").then(pl.lit(codes)) for codes in stated]
        fallback = pl.repeat(self.currency, frame.height, dtype=pl.String)
        return totals, pl.select(pl.coalesce(*definite, fallback, *stated)).to_series()


def file_decimal_mark(columns: Columns, sample: pl.DataFrame) -> DecimalMark:
    numbers = (columns.of(sample, name) for name in ("carat", "depth", "table", "x", "y", "z", *PRICES))
    marks = [cells.decimal_marks(column) for column in numbers if column is not None]
    return "," if marks.count({","}) > marks.count({"."}) else "."


def settle_prices(
    columns: Columns, sample: pl.DataFrame, stones: StoneRows, options: ReadingOptions, decimal: DecimalMark
) -> tuple[Prices, Floats]:
    """Also gives the sample's totals, at their highest where the basis stays in doubt."""
    found = {name: columns.place[name] for name in PRICES if name in columns.place}
    marks = {name: _decimal_mark(sample.to_series(place), decimal) for name, place in found.items()}
    amounts = {name: cells.amounts(sample.to_series(place), marks[name]) for name, place in found.items()}
    amounts = {name: np.where(values > 0, values, nan) for name, values in amounts.items()}
    carat = stones.values["carat"]
    per_carat = {name: name == "price_per_carat" for name in found}
    labelled = [name for name in found if name != "price" and np.isfinite(amounts[name]).any()]
    if "price" in found:
        basis, why = _basis(columns, sample, stones, options, amounts["price"])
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
        if _agree(totals[usable[0]], totals[name]) is False:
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
    ratios = (totals / natural)[_ordinary(stones) & ~stones.origin_stated & (totals > 0)]
    return len(ratios) > 0 and bool(np.median(ratios) < 0.18 or np.mean(ratios < 0.1) > 0.25)


def _ordinary(stones: StoneRows) -> np.ndarray:
    values = stones.values
    plain = (values["color"] >= 0) & (values["clarity"] >= 0) & (values["treated"] == 0)
    return np.asarray(plain & (stones.remarks.statuses() == 0))


def _decimal_mark(column: pl.Series, of_file: DecimalMark) -> DecimalMark | None:
    own = cells.decimal_marks(column)
    if own:
        return own.pop() if len(own) == 1 else None
    # Every mark is followed by three digits, and money has no three decimals.
    return None if cells.as_text(column).str.contains("[.,]").sum() >= 3 else of_file


def _agree(some: Floats, others: Floats) -> bool | None:
    gaps = np.abs(some / np.where(others > 0, others, nan) - 1)
    gaps = gaps[np.isfinite(gaps)]
    return bool(np.mean(gaps < 0.02) >= 0.7) if len(gaps) else None


def _basis(
    columns: Columns, sample: pl.DataFrame, stones: StoneRows, options: ReadingOptions, price: Floats
) -> tuple[str | None, str]:
    if options.price_basis:
        return options.price_basis, "as you said"
    carat = stones.values["carat"]
    # Near one carat the two readings are the same, and show nothing.
    telling = np.where(np.abs(carat - 1) > 0.05, price, nan)
    others = _other_amounts(columns, sample)
    for header, other in others:
        if _agree(telling * carat, other):
            return "per-carat", f"since times the weight it gives {header}"
        if _agree(telling / carat, other):
            return "total", f"since over the weight it gives {header}"
    for header, net in _discounted_lists(others):
        if _agree(telling, net):
            return "per-carat", f"since it is {header} less the discount"
        if _agree(telling / carat, net):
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
            amounts = cells.amounts(column, _decimal_mark(column, "."))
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
    known = _ordinary(stones) & (price > 0)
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
