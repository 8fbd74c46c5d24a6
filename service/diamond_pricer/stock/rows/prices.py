"""From a batch of cells to asking prices, their currencies and list prices."""

from dataclasses import dataclass
from math import nan

import numpy as np
import polars as pl

from diamond_pricer.errors import quoted
from diamond_pricer.stock.rows import cells
from diamond_pricer.stones.columns import read_amounts
from diamond_pricer.stones.faults import fault
from diamond_pricer.stones.fields import ASKING_PRICE
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Message, RowMessages, distinct_codes
from diamond_pricer.stones.money import AMBIGUOUS, could_be, one_currency, read_currency
from diamond_pricer.stones.numbers import DecimalMark


@dataclass(frozen=True)
class Discount:
    place: int
    # What a cell is multiplied by to give the share taken off: -0.01 where -30 means 30% off.
    factor: float

    def shares_left(self, frame: pl.DataFrame) -> Floats:
        left = 1 - cells.percentages(frame.to_series(self.place)) * self.factor
        return np.where(left > 0, left, nan)


@dataclass(frozen=True)
class PriceColumn:
    place: int
    per_carat: bool
    decimal: DecimalMark | None
    # Whether the column's own cells show its decimal mark.
    shows_decimal: bool
    currency: str | None
    in_cents: bool
    # Set for a list price that gives the asking price.
    discount: Discount | None = None

    def amounts(self, frame: pl.DataFrame) -> Floats:
        """NaN where there is none."""
        column = frame.to_series(self.place)
        amounts = cells.amounts(column, self.decimal)
        if self.decimal and not self.shows_decimal and column.dtype == pl.String:
            amounts[column.str.contains(AMBIGUOUS[self.decimal]).fill_null(False).to_numpy()] = nan
        return amounts

    def factors(self, frame: pl.DataFrame) -> Floats | float:
        """What the amounts are multiplied by to give prices."""
        return (self.discount.shares_left(frame) if self.discount else 1) * (0.01 if self.in_cents else 1)

    def net_amounts(self, frame: pl.DataFrame) -> Floats:
        amounts = self.amounts(frame) * self.factors(frame)
        return np.where(ASKING_PRICE.holds(amounts), amounts, nan)

    def totals(self, frame: pl.DataFrame, carat: Floats) -> Floats:
        return self.net_amounts(frame) * (carat if self.per_carat else 1)


@dataclass(frozen=True)
class RowPrices:
    asking: Floats
    currency: pl.Series
    list_price: Floats
    messages: RowMessages


@dataclass(frozen=True)
class PriceReader:
    # A row's asking price comes from the first of these that it fills.
    sources: tuple[PriceColumn, ...]
    list_column: PriceColumn | None
    currency_place: int | None
    # Of the prices that name none.
    currency: str | None

    def read(self, frame: pl.DataFrame, carat: Floats, messages: RowMessages) -> RowPrices:
        totals = np.full(frame.height, nan)
        for source in self.sources:
            column = cells.as_column(frame.to_series(source.place), source.amounts(frame))
            amounts, messages = read_amounts(column, source.decimal or ".", messages)
            if source.per_carat or source.discount or source.in_cents:
                amounts = (amounts * source.factors(frame) * (carat if source.per_carat else 1)).round(2)
            totals = np.where(np.isnan(totals), amounts, totals)
            if not np.isnan(totals).any():
                break
        currency = self._written_currencies(frame)
        if self.currency_place is not None:
            currency, unread, messages = _with_stated(frame.to_series(self.currency_place), currency, messages)
            totals[unread] = nan
        named = (source.currency for source in self.sources if source.currency)
        # A bare dollar sign gives way to anything that says which dollar.
        codes = [pl.lit(currency), *(pl.lit(code) for code in named)]
        definite = (pl.when(code != "$").then(code) for code in codes)
        currency = pl.select(pl.coalesce(*definite, pl.lit(self.currency, pl.String), *codes)).to_series()
        return RowPrices(totals, currency, self._list_prices(frame, carat, currency), messages)

    def _written_currencies(self, frame: pl.DataFrame) -> pl.Series:
        """Every source counts, so that a row's currency doesn't depend on whether other rows have a total."""
        found = pl.repeat(None, frame.height, dtype=pl.String, eager=True)
        for source in self.sources:
            column = frame.to_series(source.place)
            if column.dtype == pl.String and column.str.contains(r"[^0-9., ]").any():
                written = cells.currencies(column)
                found = written.zip_with(found.fill_null("$").eq("$") & written.is_not_null(), found)
        return found

    def _list_prices(self, frame: pl.DataFrame, carat: Floats, currency: pl.Series) -> Floats:
        """Per carat. A list in another currency than the row's is of no use."""
        listed = self.list_column
        if listed is None:
            return np.full(frame.height, nan)
        per_carat = listed.net_amounts(frame) / (1 if listed.per_carat else carat)
        names, which = cells.distinct(currency)
        own = listed.currency
        same = [not own or not name or could_be(own, name) or could_be(name, own) for name in names]
        return np.where(np.array(same, bool)[which], per_carat, nan)


def _with_stated(
    column: pl.Series, written: pl.Series, messages: RowMessages
) -> tuple[pl.Series, np.ndarray, RowMessages]:
    """Each row's currency, from a Currency column and the signs by its amounts, and the rows where it is unknown."""
    (texts, text_of), (signs, sign_of) = cells.distinct(column), cells.distinct(written)
    pairs, which = distinct_codes(text_of * len(signs) + sign_of)
    found = [_currency(texts[pair // len(signs)], signs[pair % len(signs)] or None) for pair in pairs]
    said = [[each] if isinstance(each, Message) else [] for each in found]
    codes = pl.Series([None if isinstance(each, Message) else each for each in found], dtype=pl.String)
    unread = np.array([bool(each) for each in said], bool)[which]
    return codes.gather(which), unread, messages.adding(np.arange(len(column)), which, said)


def _currency(stated: str, written: str | None) -> str | Message | None:
    if stated.strip() == "$":
        return written or "$"
    try:
        return one_currency(read_currency(stated), written)
    except ValueError as error:
        if str(error) == "contradiction":
            return Message.of("invalid", fault("currency", "contradiction", stated))
        text = f"currency {quoted(stated)} can't be read, so the asking price counts as missing."
        return Message("ok", "ignored_value", "currency", text)
