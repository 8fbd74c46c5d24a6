"""Settles how the rows under one header are read, from a sample of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from diamond_pricer.errors import ColumnReading, Note, StockFileError, remedy
from diamond_pricer.stock.layout.columns import Columns, choose_column, find_columns, likely_columns, listed
from diamond_pricer.stock.layout.list_prices import with_list_price
from diamond_pricer.stock.layout.market import too_cheap_for_natural
from diamond_pricer.stock.layout.prices import PriceFinder, PriceLayout, Terms, file_decimal_mark
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.claims import Claims
from diamond_pricer.stock.rows.headings import Heading
from diamond_pricer.stock.rows.kinds import KindReader
from diamond_pricer.stock.rows.sections import Sections, find_dividers, repeats_header
from diamond_pricer.stock.rows.stones import StoneRows, read_stones
from diamond_pricer.stones.grades import ORIGIN
from diamond_pricer.stones.kinds import Task
from diamond_pricer.stones.numbers import DecimalMark
from diamond_pricer.stones.rules import REQUIRED

_EXAMPLES = 3
_LONGEST_EXAMPLE = 40


@dataclass(frozen=True)
class StoneReader:
    columns: Columns
    kinds: KindReader
    origin: int | None
    task: Task

    def read(self, frame: pl.DataFrame, sections: Sections, comments: Claims) -> StoneRows:
        kinds = self.kinds.read(frame, comments, sections.claims, self.origin)
        return read_stones(frame, self.columns, kinds, sections.shapes, self.task)


@dataclass(frozen=True)
class Layout:
    columns: Columns
    decimal: DecimalMark
    stones: StoneReader
    prices: PriceLayout
    states_origin: bool
    # Set if the stones that state no origin may well not be natural.
    origin_doubt: str | None


def settle_layout(
    headers: Sequence[str],
    sample: pl.DataFrame,
    heading: Heading,
    terms: Terms,
    options: ReadingOptions,
    task: Task,
) -> Layout:
    """`heading` is what stands above the header."""
    columns = find_columns(headers, sample, options)
    if "carat" in columns.place:
        others = find_dividers(sample, columns).headers
        if end := next((row for row, texts in others.items() if not repeats_header(texts, headers)), None):
            sample = sample.head(end)
            columns = find_columns(headers, sample, options)
    _require_columns(columns, sample, task)
    columns = with_list_price(columns, sample, options.columns)
    reader = StoneReader(columns, KindReader.settle(columns, sample), options.origin, task)
    sections = find_dividers(sample, columns).sections(sample.height, heading)
    stones = reader.read(sample, sections, np.zeros(sample.height, np.int64))
    decimal = file_decimal_mark(columns, sample)
    finder = PriceFinder(columns, sample, stones, options, decimal, terms)
    prices = finder.settle()
    doubt = _origin_doubt(finder, prices, heading) if task == "price" and options.origin is None else None
    used = {name: place for name, place in columns.place.items() if name not in prices.passed_over}
    columns = replace(columns, place=used, why={**columns.why, **prices.why})
    return Layout(columns, decimal, reader, prices, bool(stones.origin_stated.any()), doubt)


def _origin_doubt(finder: PriceFinder, prices: PriceLayout, heading: Heading) -> str | None:
    stones = finder.stones
    if stones.origin_stated.all():
        return None
    if heading.mixes_origins and not stones.origin_stated.any() and np.isnan(prices.totals).all():
        return "The file speaks of both natural and lab-grown stones, and no column says which these are."
    if too_cheap_for_natural(stones, prices.totals, prices.currency):
        return "The file doesn't say whether its stones are natural, and its prices are far too low for natural ones."
    return None


def ask_for_origin(cause: str) -> Note:
    return Note(cause=cause, remedy=remedy("origin", reversed(ORIGIN.names)))


def _require_columns(columns: Columns, sample: pl.DataFrame, task: Task) -> None:
    # A list of fancy colours needs no other colour.
    present = columns.place.keys() | ({"color"} if "fancy_color" in columns.place else set())
    missing = [name for name in REQUIRED[task] if name not in present]
    if missing:
        headers, likely = columns.headers, list(likely_columns(missing[0], columns, sample))
        hint = f"The file has {listed(headers)}."
        hint = f"The {missing[0]} may be in {listed([headers[place] for place in likely], 'or')}." if likely else hint
        cause = f"No column gives {' or '.join(missing)}. {hint}"
        raise StockFileError(cause, choose_column(missing[0], headers, likely), describe(columns, headers, sample))


def describe(columns: Columns, headers: Sequence[str], sample: pl.DataFrame) -> list[ColumnReading]:
    return [
        ColumnReading(
            number=place + 1,
            header=header,
            field=columns.field_at(place),
            note=columns.why.get(place),
            examples=_examples(sample.to_series(place)),
        )
        for place, header in enumerate(headers)
    ]


def _examples(column: pl.Series) -> list[str]:
    texts = (text.strip()[:_LONGEST_EXAMPLE] for text in cells.as_text(column.drop_nulls().head(20)) if text)
    return list(dict.fromkeys(filter(None, texts)))[:_EXAMPLES]
