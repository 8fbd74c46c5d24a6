"""The one reader of stock, behind every command and `POST /score`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np
import polars as pl

from diamond_pricer.errors import ColumnReading, Note, StockFileError, in_words, quoted, remedy
from diamond_pricer.stock.formats.table import SAMPLE_ROWS, NumberedRows, Table
from diamond_pricer.stock.layout.columns import Columns
from diamond_pricer.stock.layout.prices import Terms
from diamond_pricer.stock.layout.settling import Layout, ask_for_origin, describe, settle_layout
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.claims import Claim
from diamond_pricer.stock.rows.groups import find_grouped, with_blanks_refused
from diamond_pricer.stock.rows.headings import Heading, read_titles
from diamond_pricer.stock.rows.merged import cleared, is_merged, with_earlier_refusals
from diamond_pricer.stock.rows.notes import Notes
from diamond_pricer.stock.rows.sections import Sections, find_dividers, repeats_header
from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Floats, Task
from diamond_pricer.stones.messages import Message, RowMessages

_MOST_HEADERS = 100
_DIVIDER = Message("invalid", "not_a_stone", None, "This row is a heading, which was heeded for the stones below it.")
_CLAIM_WORDS = {
    Claim.NATURAL: "natural",
    Claim.LAB_GROWN: "lab-grown",
    Claim.TREATED: "treated",
    Claim.HPHT: "HPHT",
    Claim.NOT_DIAMOND: "not diamonds",
    Claim.SEVERAL: "pairs or parcels",
    Claim.FANCY: "fancy colours",
}


@dataclass(frozen=True)
class Part:
    """Rows of a table under one header, with the headings that they stand under."""

    numbers: pl.Series
    cells: pl.DataFrame
    layout: Layout
    sections: Sections
    # By place, the fields that are given only where they change.
    grouped: Mapping[int, str]


@dataclass(frozen=True)
class Batch:
    numbers: pl.Series
    cells: pl.DataFrame
    columns: Columns
    rows: Rows
    # The total.
    asking: Floats
    currency: pl.Series
    # Per carat, in the row's currency.
    list_price: Floats
    messages: RowMessages

    def text(self, field: str) -> pl.Series:
        """The field's cells, which are all null if no column gives it."""
        column = self.columns.of(self.cells, field)
        return (
            pl.repeat(None, self.cells.height, dtype=pl.String, eager=True) if column is None else cells.as_text(column)
        )

    @property
    def id(self) -> pl.Series:
        return self.text("id")

    @property
    def supplier(self) -> pl.Series:
        return self.text("supplier")

    @property
    def report_number(self) -> pl.Series:
        return self.text("report_number")

    @property
    def date(self) -> pl.Series:
        return self.text("date")

    @property
    def quantity(self) -> Floats:
        column = self.columns.of(self.cells, "quantity")
        return np.full(self.cells.height, nan) if column is None else cells.counts(column)


class Reading:
    """How a table is read. It is settled from a sample, and again wherever the table has a new header."""

    def __init__(self, table: Table, options: ReadingOptions, task: Task = "price") -> None:
        self.table, self.options, self._task = table, options, task
        self._title = read_titles([*table.titles, table.sheet or ""], table.footnotes)
        self._terms = Terms.read([*table.titles, *table.footnotes], options.currency)
        self._notes = Notes(table)
        # A row of units completes the header: Price, and under it $/ct.
        headers = [f"{header} {table.units.get(place, '')}".rstrip() for place, header in enumerate(table.headers)]
        try:
            self._layout = self._settle(headers)
        except StockFileError as error:
            error.columns = error.columns or describe(Columns(headers), table.headers, table.sample)
            error.sheet, error.sheets = table.sheet, table.sheets
            raise
        self.columns, self.decimal = self._layout.columns, self._layout.decimal

    def _settle(self, headers: list[str]) -> Layout:
        table, given = self.table, (self._title, self._terms, self.options, self._task)
        layout = settle_layout(headers, table.sample, *given)
        if layout.origin_doubt and table.rows_about > SAMPLE_ROWS:
            layout = settle_layout(headers, _sample_with_headings(table, layout.columns), *given)
        if layout.origin_doubt:
            columns = describe(layout.columns, table.headers, table.sample)
            raise StockFileError(**ask_for_origin(layout.origin_doubt), columns=columns)
        return layout

    def has(self, field: str) -> bool:
        return field in self.columns.place

    @property
    def has_prices(self) -> bool:
        return bool(self._layout.prices.reader.sources)

    @property
    def price_doubt(self) -> str | None:
        """What the file leaves open about its prices, none of which is then read."""
        return self._layout.prices.doubt and in_words(self._layout.prices.doubt)

    @property
    def why_no_prices(self) -> Note | None:
        return self._layout.prices.doubt or self._layout.prices.absence

    def batches(self) -> Iterator[Batch]:
        return map(self.read, self.parts())

    def parts(self) -> Iterator[Part]:
        """At least one. They must be made in order, but may be read in any, and in threads."""
        layout, heading, header, new_headers = self._layout, self._title, self.table.headers, 0
        grouped = None
        for rows in self.table.numbered_batches():
            while True:
                dividers = find_dividers(rows.cells, layout.columns)
                changes = (row for row, texts in dividers.headers.items() if not repeats_header(texts, header))
                change = next(changes, None)
                end = rows.cells.height if change is None else change + 1
                sections = dividers.sections(end, heading)
                heading = sections.headings[-1]
                if grouped is None:
                    grouped = find_grouped(rows.cells.head(end), layout.columns)
                part = Part(rows.numbers.head(end), rows.cells.head(end), layout, sections, grouped)
                yield _without(part, [row for row in dividers.headers if row < end and row != change])
                if change is None:
                    break
                header, new_headers = dividers.headers[change], new_headers + 1
                number, rows = rows.numbers[change], NumberedRows(rows.numbers.slice(end), rows.cells.slice(end))
                layout, grouped = self._layout_from(number, header, rows.cells, heading, new_headers), None

    def read(self, part: Part) -> Batch:
        layout, frame = part.layout, part.cells
        said = self._notes.claims(part.numbers, frame, layout.columns)
        stones = layout.stones.read(frame, part.sections, said)
        prices = layout.prices.reader.read(frame, stones.values["carat"], stones.messages)
        dividers = part.sections.dividers
        messages = with_blanks_refused(prices.messages, frame, layout.columns, part.grouped)
        messages = cleared(messages, dividers).adding(dividers, np.zeros_like(dividers), [[_DIVIDER]])
        if is_merged(layout.columns.headers):
            messages = with_earlier_refusals(messages, frame, layout.columns.headers)
        return Batch(
            part.numbers,
            frame,
            layout.columns,
            stones.rows,
            prices.asking,
            prices.currency,
            prices.list_price,
            messages,
        )

    def describe(self) -> list[ColumnReading]:
        return describe(self.columns, self.table.headers, self.table.sample)

    def noted(self) -> list[Note]:
        """What the user should know of how the table was read."""
        notes, title = list(self.table.notes), self._title
        said = [word for claim, word in _CLAIM_WORDS.items() if claim in title.definite_claims]
        if said := [*said, *filter(None, [title.shape])]:
            cause = f"The title or the sheet's name says that the stones are {' and '.join(said)}."
            notes.append(Note(cause=cause, remedy=None))
        if not self._layout.states_origin and self.options.origin is None:
            cause = "The file states no origin, so its stones count as natural. They may be lab-grown."
            notes.append(Note(cause=cause, remedy=remedy("origin", ["lab-grown"])))
        if not self.has("shape") and not title.shape:
            notes.append(Note(cause="The file has no shape column, so its stones count as round.", remedy=None))
        return [*notes, *filter(None, [self.why_no_prices, self._layout.prices.overruled])]

    def notes(self) -> list[str]:
        """The same, for a terminal."""
        return list(map(in_words, self.noted()))

    def _layout_from(
        self, number: int, header: Sequence[str], below: pl.DataFrame, heading: Heading, count: int
    ) -> Layout:
        """The layout under a header that stands in this row, among the stones."""
        try:
            if count > _MOST_HEADERS:
                raise StockFileError(f"A file may change its header {_MOST_HEADERS} times at most.")
            # The columns that a user named are those of the first header.
            options = replace(self.options, columns={})
            layout = settle_layout(header, below.head(SAMPLE_ROWS), heading, self._terms, options, self._task)
            if doubt := layout.prices.doubt or (layout.origin_doubt and ask_for_origin(layout.origin_doubt)):
                raise StockFileError(**doubt)
        except StockFileError as error:
            fix = error.remedy if error.remedy and error.remedy["option"] != "column" else None
            cause = f"Row {number:,} is a new header, from {quoted(next(filter(None, header)))} on. {error.cause}"
            raise StockFileError(cause + ("" if fix else " Put its stones in a file of their own."), fix) from None
        return layout


def _without(part: Part, repeats: list[int]) -> Part:
    """A header that only repeats the one above, as on each page of a printed list, is no row of the table."""
    if not repeats:
        return part
    keep, is_divider = np.ones(len(part.numbers), bool), np.zeros(len(part.numbers), bool)
    keep[repeats], is_divider[part.sections.dividers] = False, True
    sections = Sections(part.sections.headings, part.sections.heading_of[keep], np.flatnonzero(is_divider[keep]))
    return replace(part, numbers=part.numbers.filter(keep), cells=part.cells.filter(keep), sections=sections)


def _sample_with_headings(table: Table, columns: Columns) -> pl.DataFrame:
    """A long table's own sample may have missed the heading that says where the lab-grown stones begin."""
    step, samples = table.rows_about // SAMPLE_ROWS + 1, []
    for frame in table.batches():
        dividers = find_dividers(frame, columns)
        samples.append(frame[sorted({*range(0, frame.height, step), *dividers.headings, *dividers.headers})])
    return pl.concat(samples)
