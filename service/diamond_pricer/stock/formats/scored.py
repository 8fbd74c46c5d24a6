"""What the writers are given: a table's rows, with their quotes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import polars as pl

from diamond_pricer.stock.formats.table import Table, positions
from diamond_pricer.stones.numbers import DecimalMark


@dataclass(frozen=True)
class ScoredRows:
    numbers: pl.Series
    # All of the table's columns. One that is headed like a quote column is an old quote, and is replaced.
    cells: pl.DataFrame
    quotes: pl.DataFrame


@dataclass(frozen=True)
class Column:
    header: str
    # A value that we worked out, and not a cell of the user's.
    is_ours: bool = False
    is_money: bool = False
    # Stays text in a workbook even if it looks like a number.
    is_text: bool = False


@dataclass(frozen=True)
class Page:
    """A table as it is written. The frames' columns are named by position."""

    name: str | None
    columns: list[Column]
    frames: Iterator[pl.DataFrame]
    rows_about: int
    decimal: DecimalMark = "."


@dataclass(frozen=True)
class ScoredTable:
    table: Table
    # At least one, which is empty if the table is.
    batches: Iterable[ScoredRows]
    money_columns: Collection[str] = ()
    decimal: DecimalMark = "."
    # The column of stock numbers.
    id_place: int | None = None

    def start(self) -> tuple[list[Column], Iterator[ScoredRows]]:
        """The quote columns, which the first batch gives, and all of the batches."""
        batches = iter(self.batches)
        first = next(batches)
        columns = [Column(name, is_ours=True, is_money=name in self.money_columns) for name in first.quotes.columns]
        return columns, chain([first], batches)

    def page(self) -> Page:
        quotes, batches = self.start()
        replaced = {column.header for column in quotes}
        kept = [place for place, header in enumerate(self.table.headers) if header not in replaced]
        columns = [Column(self.table.headers[place], is_text=place == self.id_place) for place in kept] + quotes

        def joined(rows: ScoredRows) -> pl.DataFrame:
            series = [*rows.cells[:, kept], *rows.quotes]
            return pl.DataFrame(dict(zip(positions(len(series)), series, strict=True)))

        return Page(self.table.sheet, columns, map(joined, batches), self.table.rows_about, self.decimal)
