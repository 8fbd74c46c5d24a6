"""A stock file's rows, whatever its format."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from diamond_pricer.errors import FileTooLarge, Note, StockFileError

MOST_COLUMNS = 1000
SAMPLE_ROWS = 3000
_BATCH_ROWS = 50_000
_BATCH_BYTES = 32_000_000
# What a cell takes in memory, even if it is empty.
_CELL_BYTES = 16


@dataclass(frozen=True)
class NumberedRows:
    """Cells, with each row's number as a spreadsheet shows it. A file that has no such rows counts from 1."""

    numbers: pl.Series
    cells: pl.DataFrame

    def filter(self, keep: pl.Series) -> "NumberedRows":
        return self if keep.all() else NumberedRows(self.numbers.filter(keep), self.cells.filter(keep))


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    byte_order_mark: bool = True


@dataclass(frozen=True)
class PlaceInWorkbook:
    """Where a table stands in an xlsx file. Columns count from 1, for A."""

    path: Path
    part: str
    # The sheet's column for each of the table's.
    columns: Sequence[int]
    # The columns that hold a value, a formula or a merged cell in the table's rows.
    taken: frozenset[int]


@dataclass(frozen=True)
class Table:
    """Frames have their columns named by position, since headers may repeat or be empty."""

    headers: list[str]
    # Calling it starts again from the first row.
    read: Callable[[], Iterator[NumberedRows]]
    # No fewer than there are: blank rows may be among them.
    rows_about: int
    # Rows from all through the table, since files are often sorted by price or by origin.
    sample: pl.DataFrame
    # 0 if the header is no row of the file.
    header_row: int = 0
    # The lines above the header, and the notes and totals below the stones.
    titles: list[str] = field(default_factory=list)
    footnotes: list[str] = field(default_factory=list)
    # What a row of units under the header says, by column.
    units: Mapping[int, str] = field(default_factory=dict)
    # A sheet's pop-up comments, by row number.
    comments: Mapping[int, str] = field(default_factory=dict)
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    dialect: Dialect = Dialect()
    place: PlaceInWorkbook | None = None
    # What the user should know of how the file was read.
    notes: list[Note] = field(default_factory=list)

    def numbered_batches(self) -> Iterator[NumberedRows]:
        """At least one batch, which is empty if the table is."""
        batches = (rows for rows in self.read() if rows.cells.height)
        yield next(batches, NumberedRows(row_numbers(1, 0), self.sample.clear()))
        yield from batches

    def batches(self) -> Iterator[pl.DataFrame]:
        return (rows.cells for rows in self.numbered_batches())


def positions(count: int) -> list[str]:
    return [str(place) for place in range(count)]


def by_position(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.rename(dict(zip(frame.columns, positions(frame.width), strict=True)))


def row_numbers(first: int, count: int) -> pl.Series:
    return pl.int_range(first, first + count, eager=True)


def batch_rows(width: int, text_per_row: float = 0) -> int:
    """How many rows make a batch. Wide rows and long cells make it shorter."""
    return max(1, min(_BATCH_ROWS, int(_BATCH_BYTES / (1 + width * _CELL_BYTES + text_per_row))))


def sample_step(rows: int, batch: int) -> int:
    """The step between sampled rows, such that the sample is no larger than a batch."""
    return rows // min(SAMPLE_ROWS, batch) + 1


def in_batches(frame: pl.DataFrame, size: int, first_number: int = 1) -> Iterator[NumberedRows]:
    for start in range(0, frame.height, size):
        cells = frame.slice(start, size)
        yield NumberedRows(row_numbers(first_number + start, cells.height), cells)


def check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise StockFileError(f"The file has {width:,} columns; the limit is {MOST_COLUMNS:,}.")


def check_unpacked(size: int, most: int) -> None:
    if size > most:
        raise FileTooLarge(f"The file unpacks to over {most / 1e6:,.0f} MB. Save it as CSV instead.")


def name_columns(header: Sequence[str | None], numbers: Iterable[int]) -> list[str]:
    """The header's cells, and a name for each column past its end. `numbers` are the columns' own, from 1."""
    names = [header[place] or "" if place < len(header) else f"column_{n}" for place, n in enumerate(numbers)]
    check_width(len(names))
    return names


def without_blank_rows(rows: NumberedRows) -> NumberedRows:
    # Each column narrows the search, and usually the first one ends it.
    every = blank = pl.int_range(rows.cells.height, eager=True)
    for column in rows.cells:
        cells = column if len(blank) == len(every) else column.gather(blank)
        blank = blank.filter(cells.str.strip_chars().fill_null("") == "")
        if blank.is_empty():
            return rows
    return rows.filter(~every.is_in(blank.implode()))
