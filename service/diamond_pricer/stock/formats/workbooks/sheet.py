"""A sheet's filled cells, and the table that they make."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from diamond_pricer.errors import Note
from diamond_pricer.stock.formats.margins import MOST_FOOTNOTES, Margins, Row, find_margins, units_by_column
from diamond_pricer.stock.formats.table import (
    NumberedRows,
    PlaceInWorkbook,
    Table,
    batch_rows,
    check_unpacked,
    name_columns,
    positions,
    sample_step,
    without_blank_rows,
)
from diamond_pricer.stock.formats.workbooks.references import Range, column_letters
from diamond_pricer.stock.layout.headers import HEADER_WITHIN, meanings
from diamond_pricer.stock.options import ReadingOptions

Numbers = NDArray[np.int64]
# The row, the column and the text.
Cell = tuple[int, int, str]

_SCHEMA = {"row": pl.Int32, "column": pl.Int32, "text": pl.String}
_CELLS_IN_A_PART = 20_000
# Empty columns are kept where they are few enough to be spacers.
_WIDEST_SPACER = 10
# A stone with these fields blank is priced as one natural, untreated, round stone.
_BLANK_IS_AN_ANSWER = {"origin", "lab_grown", "natural", "treated", "untreated", "shape", "quantity"}
_NO_VALUE = "#VALUE!"


class BlankFormula(NamedTuple):
    """A formula whose stored value is empty text, or that has none."""

    row: int
    column: int
    has_value: bool


class Allowance:
    """Counts a workbook's text against the limit, since one stored text may stand in any number of cells."""

    def __init__(self, most: int) -> None:
        self.most, self._spent = most, 0

    def spend(self, size: int) -> None:
        self._spent += size
        check_unpacked(self._spent, self.most)


class CellStore:
    """Gathers a sheet's filled cells in a compact form."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self._waiting: list[Cell] = []
        self._parts = [pl.DataFrame(schema=_SCHEMA)]

    def add(self, cells: list[Cell]) -> None:
        self._waiting += cells
        if len(self._waiting) >= _CELLS_IN_A_PART:
            self._pack()

    def frame(self) -> pl.DataFrame:
        self._pack()
        return pl.concat(self._parts).sort("row", maintain_order=True).rechunk()

    def _pack(self) -> None:
        if self._waiting:
            rows, columns, texts = zip(*self._waiting, strict=True)
            self._allowance.spend(sum(map(len, texts)) + len(texts))
            self._parts.append(pl.DataFrame({"row": rows, "column": columns, "text": texts}, _SCHEMA))
            self._waiting = []


@dataclass(frozen=True)
class Sheet:
    """Memory follows the cells that hold something, however far apart they are."""

    name: str
    # The row, column and text of each, by row.
    cells: pl.DataFrame
    is_hidden: bool = False
    merged: Sequence[Range] = ()
    comments: Mapping[int, str] = field(default_factory=dict)
    blank_formulas: Sequence[BlankFormula] = ()
    # The xlsx file, and the sheet's part in it.
    source: tuple[Path, str] | None = None

    @cached_property
    def top(self) -> list[Row]:
        rows = self._rows[:HEADER_WITHIN]
        return self._ragged(rows, self._columns_of(rows))

    def table(self, options: ReadingOptions, allowance: Allowance) -> Table:
        top, bottom = self._rows[:HEADER_WITHIN], self._rows[-MOST_FOOTNOTES - 1 :]
        near = self._columns_of(np.union1d(top, bottom))
        margins = find_margins(self._ragged(top, near), self._ragged(bottom, near) or self.top, options)
        rows = self._rows[margins.inside(pl.Series(self._rows)).to_numpy()]
        columns = _with_spacers(self._columns_of(np.append(rows, margins.header.number)))

        def cells_of(row: Row) -> list[str | None]:
            found = dict(zip(near.tolist(), row.cells, strict=False))
            return _trimmed([found.get(column) for column in columns.tolist()])

        headers = name_columns(cells_of(margins.header), columns.tolist())
        filled_down = self._size_filled_down()
        allowance.spend(filled_down)
        size = batch_rows(len(columns), (self.cells.estimated_size() + filled_down) / len(self._rows))
        unknown = self._unknown_cells(dict(zip(columns.tolist(), headers, strict=True)))

        def stones(numbers: Numbers) -> NumberedRows:
            cells = self._frame(numbers, columns).with_columns(
                pl.when(pl.Series(np.isin(numbers, marked))).then(pl.lit(_NO_VALUE)).otherwise(name).alias(name)
                for name, marked in unknown.items()
            )
            return without_blank_rows(NumberedRows(pl.Series(numbers), cells))

        def read() -> Iterator[NumberedRows]:
            return (stones(rows[start : start + size]) for start in range(0, len(rows), size))

        return Table(
            headers,
            read,
            len(rows),
            stones(rows[:: sample_step(len(rows), size)]).cells,
            header_row=margins.header.number,
            titles=margins.titles,
            footnotes=margins.footnotes,
            units=units_by_column(cells_of(margins.units)) if margins.units else {},
            comments=self.comments,
            sheet=self.name,
            place=self.source and PlaceInWorkbook(*self.source, columns.tolist(), self._taken(margins, rows)),
            notes=self._formula_notes(margins),
        )

    @cached_property
    def _cell_rows(self) -> Numbers:
        return self.cells["row"].to_numpy().astype(np.int64)

    @cached_property
    def _cell_columns(self) -> NDArray[np.int32]:
        return self.cells["column"].to_numpy()

    @cached_property
    def _rows(self) -> Numbers:
        """The rows that hold something of their own."""
        return self._cell_rows[np.flatnonzero(np.diff(self._cell_rows, prepend=-1))]

    def _cells_in(self, rows: Numbers) -> Numbers:
        """The places, in `cells`, of these rows' cells."""
        starts, ends = np.searchsorted(self._cell_rows, rows), np.searchsorted(self._cell_rows, rows, "right")
        counts = ends - starts
        offsets: Numbers = np.repeat(starts - (np.cumsum(counts) - counts), counts)
        return offsets + np.arange(len(offsets))

    def _columns_of(self, rows: Numbers) -> Numbers:
        """The columns that these rows fill, or that are merged down into them."""
        merged = self._merged_down
        rows = np.sort(rows)
        reaches = np.searchsorted(rows, merged["top"]) < np.searchsorted(rows, merged["bottom"], "right")
        columns = np.concatenate([self._cell_columns[self._cells_in(rows)], merged["column"].to_numpy()[reaches]])
        return np.flatnonzero(np.bincount(columns))

    @cached_property
    def _merged_down(self) -> pl.DataFrame:
        """The filled cells that are merged with those below: the place of each, its column, and its span of rows."""
        tall = [(area.top, area.left, area.bottom) for area in self.merged if area.bottom > area.top]
        spans = pl.DataFrame(tall, dict.fromkeys(("top", "column", "bottom"), pl.Int32), orient="row")
        cells = (self.cells if tall else self.cells.clear()).with_row_index("place")
        found = spans.join(cells, left_on=["top", "column"], right_on=["row", "column"]).sort("top")
        # Ranges that overlap are a fault of the file, and the first stands.
        return found.filter(pl.col("top") > pl.col("bottom").cum_max().shift(fill_value=0).over("column"))

    def _size_filled_down(self) -> int:
        merged = self._merged_down
        rows = np.searchsorted(self._rows, merged["bottom"], "right") - np.searchsorted(self._rows, merged["top"])
        return int(rows @ merged["text"].str.len_bytes().to_numpy())

    def _frame(self, rows: Numbers, columns: Numbers) -> pl.DataFrame:
        """`columns` must include every column that the rows fill."""
        places = np.full((len(columns), len(rows)), -1)
        own = self._cells_in(rows)
        places[np.searchsorted(columns, self._cell_columns[own]), np.searchsorted(rows, self._cell_rows[own])] = own
        merged = self._merged_down
        starts, ends = np.searchsorted(rows, merged["top"]), np.searchsorted(rows, merged["bottom"], "right")
        across, anchors = np.searchsorted(columns, merged["column"]), merged["place"].to_numpy()
        for span in np.flatnonzero(starts < ends):
            covered = places[across[span], starts[span] : ends[span]]
            covered[covered < 0] = anchors[span]
        indexes = pl.Series(places.ravel())
        texts = self.cells["text"].gather(indexes.set(indexes < 0, None))
        cut = (texts.slice(place * len(rows), len(rows)) for place in range(len(columns)))
        return pl.DataFrame(dict(zip(positions(len(columns)), cut, strict=True)))

    def _ragged(self, rows: Numbers, columns: Numbers) -> list[Row]:
        cells = self._frame(rows, columns).rows()
        return list(filter(Row.filled, map(Row, rows.tolist(), map(_trimmed, cells))))

    def _taken(self, margins: Margins, rows: Numbers) -> frozenset[int]:
        first = min(margins.first, margins.header.number)
        formulas = (cell.column for cell in self.blank_formulas if first <= cell.row <= margins.last)
        spans = {(area.left, area.right) for area in self.merged if area.bottom >= first and area.top <= margins.last}
        filled = self._columns_of(np.append(rows, margins.header.number)).tolist()
        return frozenset([*filled, *formulas]).union(*(range(left, right + 1) for left, right in spans))

    def _unknown_cells(self, headers: Mapping[int, str]) -> dict[str, list[int]]:
        """By the frames' column, the rows whose formula has no stored value, where a blank would be an answer."""
        names = zip(positions(len(headers)), headers.items(), strict=True)
        risky = {column: name for name, (column, header) in names if meanings(header).keys() & _BLANK_IS_AN_ANSWER}
        unknown = defaultdict(list)
        for cell in self.blank_formulas:
            if cell.column in risky and not cell.has_value:
                unknown[risky[cell.column]].append(cell.row)
        return unknown

    def _formula_notes(self, margins: Margins) -> list[Note]:
        cells = [
            cell for cell in self.blank_formulas if not cell.has_value and margins.first <= cell.row <= margins.last
        ]
        if not cells:
            return []
        row, column, _ = cells[0]
        cause = (
            f"{len(cells):,} formula(s), the first in {column_letters(column)}{row}, have no stored value, so they "
            "could not be read. Open the workbook in a spreadsheet program and save it to store their values."
        )
        return [Note(cause=cause, remedy=None)]


# A workbook's sheets by name, each read when it is called.
SheetReaders = dict[str, Callable[[], Sheet]]


def _trimmed(cells: Sequence[str | None]) -> list[str | None]:
    last = max((place for place, cell in enumerate(cells) if cell), default=-1)
    return list(cells[: last + 1])


def _with_spacers(columns: Numbers) -> Numbers:
    gaps = (range(left, right) for left, right in pairwise(columns.tolist()) if right - left <= _WIDEST_SPACER)
    return np.array(sorted(set(columns.tolist()).union(*gaps)))
