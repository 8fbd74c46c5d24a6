"""CSV and its kin, read a block at a time."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from diamond_pricer.errors import Note, StockFileError
from diamond_pricer.stock.formats.encoding import encoding_notes, wrong_encoding
from diamond_pricer.stock.formats.margins import MOST_FOOTNOTES, Margins, Row, find_margins, no_header, units_by_column
from diamond_pricer.stock.formats.quoting import LONGEST_CELL, Quoting
from diamond_pricer.stock.formats.table import (
    SAMPLE_ROWS,
    Dialect,
    NumberedRows,
    Table,
    batch_rows,
    check_width,
    name_columns,
    positions,
    without_blank_rows,
)
from diamond_pricer.stock.layout.headers import HEADER_WITHIN, find_header
from diamond_pricer.stock.options import ReadingOptions

_BLOCK = 2_000_000
_LONGEST_LINE = 1_000_000
# The header is looked for in this many characters.
_TOP = 2_000_000
_SEPARATORS = ",;\t|"
_BYTE_ORDER_MARK = "\ufeff"

Places = NDArray[np.intp]


def open_text(path: Path, encoding: str, options: ReadingOptions) -> Table:
    try:
        quoting, top = _find_separator(path, encoding, options)
        text = _Text(path, encoding, quoting)
        survey = text.survey(top, options)
    except UnicodeError:
        raise wrong_encoding(encoding) from None
    margins, width = survey.margins, survey.width

    def stones(block: _Block, rows: Places) -> NumberedRows:
        cells = block.parse(rows, width)
        return without_blank_rows(cells.filter(margins.inside(cells.numbers)))

    def read() -> Iterator[NumberedRows]:
        size = batch_rows(width)
        for block in text.blocks():
            rows = block.rows()
            yield from (stones(block, rows[start : start + size]) for start in range(0, len(rows), size))

    with path.open("rb") as file:
        is_plain_utf8 = encoding == "utf-8" and file.read(3) != codecs.BOM_UTF8
    return Table(
        name_columns(margins.header.cells, range(1, width + 1)),
        read,
        survey.rows,
        stones(survey.sample, survey.sample.rows()).cells,
        header_row=margins.header.number,
        titles=margins.titles,
        footnotes=margins.footnotes,
        units=units_by_column(margins.units.cells) if margins.units else {},
        dialect=Dialect(quoting.separator, byte_order_mark=not is_plain_utf8),
        notes=encoding_notes(encoding, options) + _stray_quote_notes(survey.strays),
    )


def _open(path: Path, encoding: str) -> TextIO:
    file = path.open(encoding=encoding, newline="")
    try:
        if file.read(1) != _BYTE_ORDER_MARK:
            file.seek(0)
    except UnicodeError:
        file.close()
        raise
    return file


def _find_separator(path: Path, encoding: str, options: ReadingOptions) -> tuple[Quoting, list[Row]]:
    """The separator under which the first rows name the most fields, and those rows."""
    with _open(path, encoding) as file:
        start = file.read(_TOP)
    if not start.strip():
        raise StockFileError("The file is empty.") if len(start) < _TOP else no_header([])
    readings = []
    for separator in [separator for separator in _SEPARATORS if separator in start] or ",":
        quoting = Quoting(separator, start)
        rows = (Row(number, record.cells) for number, record in enumerate(quoting.records(start), 1))
        top = list(islice(filter(Row.filled, rows), HEADER_WITHIN))
        named = find_header([row.cells for row in top], options.columns.values())[1]
        readings.append(((named if named >= 2 else 0, sum(len(row.cells) for row in top)), quoting, top))
    _, quoting, top = max(readings, key=lambda reading: reading[0])
    return quoting, top


def _stray_quote_notes(rows: list[int]) -> list[Note]:
    if not rows:
        return []
    others = f", as were those in {len(rows) - 1:,} more rows" if len(rows) > 1 else ""
    return [Note(cause=f"A stray quote in row {rows[0]} was read as text{others}.", remedy=None)]


@dataclass(frozen=True)
class _Block:
    """Whole rows of well-formed CSV, each ending in a line feed."""

    content: bytes
    separator: str
    # For each row: where it starts, and its number. `starts` has the end of the last row too.
    starts: Places
    numbers: Places
    strays: list[int]

    def rows(self) -> Places:
        """The places of the rows that are more than a line end."""
        lengths = np.diff(self.starts)
        return np.flatnonzero(lengths > 1 + (_codes(self.content)[self.starts[:-1]] == ord("\r")))

    def text_of(self, rows: Places) -> bytes:
        if not len(rows):
            return b""
        breaks = np.flatnonzero(np.diff(rows) > 1)
        firsts, lasts = rows[np.append(0, breaks + 1)], rows[np.append(breaks, -1)]
        return b"".join(self.content[a:b] for a, b in zip(self.starts[firsts], self.starts[lasts + 1], strict=True))

    def parse(self, rows: Places, width: int) -> NumberedRows:
        content = f"{self.separator.join(positions(width))}\n".encode() + self.text_of(rows)
        cells = pl.read_csv(content, separator=self.separator, infer_schema=False, truncate_ragged_lines=True)
        return NumberedRows(pl.Series(self.numbers[rows], dtype=pl.Int64), cells)

    def widths(self, rows: Places, at_least: int) -> Places:
        """How many cells each row has. Past `at_least`, the empty ones at its end don't count."""
        separators = _outside_quotes(self.content, self.separator)
        before = np.searchsorted(separators, self.starts)
        widths = np.diff(before)[rows] + 1
        if (widths > at_least).any():
            last = self._last_filled_bytes()[rows]
            widths = np.maximum(np.searchsorted(separators, last) - before[rows] + 1, 0)
        return widths

    def last_filled_rows(self, count: int) -> Places:
        end = len(self.content.rstrip(self._blank))
        rows = self.rows()
        # Unless blank rows stand among them, they are the last rows before the blank ones that end the block.
        last = rows[self.starts[rows] < end][-count:]
        if all(self.content[self.starts[row] : self.starts[row + 1]].strip(self._blank) for row in last):
            return last
        return np.flatnonzero(self._last_filled_bytes() >= self.starts[:-1])[-count:]

    @property
    def _blank(self) -> bytes:
        return f'{self.separator} \t\r\n"'.encode()

    def _last_filled_bytes(self) -> Places:
        """For each row, the last byte up to its end that is part of a cell's text, or -1."""
        filled = np.append(-1, np.flatnonzero(~np.isin(_codes(self.content), list(self._blank), kind="table")))
        return np.asarray(filled[np.searchsorted(filled, self.starts[1:]) - 1])


def _block(content: bytes, separator: str, first_number: int, strays: list[int]) -> _Block:
    """`strays` are the places in `content` of the rows with a stray quote."""
    starts = np.append(0, _outside_quotes(content, "\n") + 1)
    numbers = np.arange(first_number, first_number + len(starts) - 1)
    return _Block(content, separator, starts, numbers, numbers[np.searchsorted(starts, strays)].tolist())


def _codes(content: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(content, np.uint8)


def _outside_quotes(content: bytes, character: str) -> Places:
    places = np.flatnonzero(_codes(content) == ord(character))
    if b'"' not in content:
        return places
    inside = np.logical_xor.accumulate(_codes(content) == ord('"'))
    return places[~inside[places]]


class _Survey(NamedTuple):
    margins: Margins
    width: int
    rows: int
    sample: _Block
    strays: list[int]


@dataclass(frozen=True)
class _Text:
    path: Path
    encoding: str
    quoting: Quoting

    def survey(self, top: list[Row], options: ReadingOptions) -> _Survey:
        """Goes through the file once, so that its columns and its end are known before any row is read."""
        upper = find_margins(top, top, options)
        width, count, step = len(upper.header.cells), 0, self.path.stat().st_size // SAMPLE_ROWS + 1
        bottom: list[Row] = []
        strays: list[int] = []
        sampled, sampled_numbers = [], []
        for block in self.blocks():
            rows = block.rows()
            rows = rows[block.numbers[rows] >= upper.first]
            width = int(block.widths(rows, width).max(initial=width))
            check_width(width)
            count, strays = count + len(rows), strays + block.strays
            picked = rows[np.diff(block.starts[rows] // step, prepend=-1) > 0]
            sampled.append(block.text_of(picked))
            sampled_numbers.append(block.numbers[picked])
            last = block.parse(block.last_filled_rows(MOST_FOOTNOTES + 1), width)
            bottom += map(Row, last.numbers, last.cells.rows())
            del bottom[: -MOST_FOOTNOTES - 1]
        content = b"".join(sampled)
        starts = np.append(0, _outside_quotes(content, "\n") + 1)
        sample = _Block(content, self.quoting.separator, starts, np.concatenate(sampled_numbers), [])
        return _Survey(
            find_margins(top, list(filter(Row.filled, bottom)) or top, options), width, count, sample, strays
        )

    def blocks(self) -> Iterator[_Block]:
        number, ahead = 1, ""
        with _open(self.path, self.encoding) as file:
            while text := ahead + _whole_lines(file, max(0, _BLOCK - len(ahead))):
                ahead = ""
                strays: list[int] = []
                if not self.quoting.is_plain(text):
                    # A cell that starts in this block may end in the next.
                    longer = text + _whole_lines(file, LONGEST_CELL)
                    text, end, strays = self.quoting.mend(longer, len(text))
                    ahead = longer[end:]
                block = _block(_with_line_feeds(text), self.quoting.separator, number, _in_bytes(text, strays))
                number += len(block.numbers)
                yield block


def _whole_lines(file: TextIO, size: int) -> str:
    text, rest = file.read(size), file.readline(_LONGEST_LINE)
    if len(rest) == _LONGEST_LINE:
        raise StockFileError(f"The file has a line of over {_LONGEST_LINE:,} characters.")
    return text + rest


def _in_bytes(text: str, places: list[int]) -> list[int]:
    lengths = [len(text[start:end].encode()) for start, end in zip([0, *places], places, strict=False)]
    return list(accumulate(lengths))


def _with_line_feeds(text: str) -> bytes:
    """Old Macintosh programs end a row with a carriage return alone."""
    content = (text if text.endswith("\n") else text + "\n").encode()
    if b"\r" not in content:
        return content
    codes, returns = _codes(content).copy(), _outside_quotes(content, "\r")
    codes[returns[codes[returns + 1] != ord("\n")]] = ord("\n")
    return codes.tobytes()
