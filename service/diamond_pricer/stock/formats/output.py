"""Writes scored rows as CSV, a workbook or Parquet."""

import codecs
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from diamond_pricer.errors import StockFileError
from diamond_pricer.stock.formats.table import positions
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stock.rows.cells import as_text
from diamond_pricer.stock.scoring import MONEY_COLUMNS, QUOTE_COLUMNS

FORMATS = {".csv": "csv", ".txt": "csv", ".tsv": "tsv", ".xlsx": "xlsx", ".parquet": "parquet"}

_FORMULA = r"^(?:[\t\r]|\s*[=+\-@])"
_HARMLESS = r"^ *(?:-+|[-+] ?[$€£₹]?[0-9.,][0-9., ]*(?:[eE][-+]?[0-9]+)? ?%?) *$"
_MOST_ROWS, _LONGEST_CELL = 1_048_575, 32_767
# No leading zero, and short enough for a spreadsheet to show whole.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,9})(?:[.,]([0-9]{1,9}))?")


def format_for(path: Path) -> str:
    if path.exists() and not path.is_file() and not path.is_dir():
        return "csv"
    if path.suffix.lower() not in FORMATS:
        raise StockFileError(f"Can't write {path.name}: end its name with .csv, .tsv, .xlsx or .parquet.")
    return FORMATS[path.suffix.lower()]


def write(file: BinaryIO, kind: str, headers: list[str], frames: Iterable[pl.DataFrame], reading: Reading) -> None:
    if kind == "xlsx":
        _write_workbook(file, headers, frames, reading)
    elif kind == "parquet":
        _write_parquet(file, headers, frames)
    else:
        _write_csv(file, headers, frames, reading, "\t" if kind == "tsv" else reading.table.dialect.separator)


def _defused(column: pl.Series) -> pl.Series:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    if column.dtype.is_numeric() or (column.dtype.is_temporal() and column.dtype != pl.Duration):
        return column
    text = as_text(column)
    first, last = str(text.min()), str(text.max())
    # Digits sort between the signs that start a formula, and letters after them.
    if first >= "A" or (first >= "." and last < "="):
        return text
    risky = text.str.contains(_FORMULA)
    return (
        ("'" + text).zip_with(risky & ~text.str.contains(_HARMLESS), text).alias(column.name) if risky.any() else text
    )


def _shown(amounts: pl.Series, decimal: str) -> pl.Series:
    whole = amounts.cast(pl.Int64)
    if amounts.name in MONEY_COLUMNS and (whole == amounts).all():
        return whole
    if amounts.name not in MONEY_COLUMNS and decimal == ".":
        return amounts
    return amounts.cast(pl.String).str.strip_suffix(".0").str.replace(".", decimal, literal=True)


def _write_csv(
    file: BinaryIO, headers: list[str], frames: Iterable[pl.DataFrame], reading: Reading, separator: str
) -> None:
    if reading.table.dialect.byte_order_mark:
        file.write(codecs.BOM_UTF8)
    top = _defused(pl.Series([header or None for header in headers], dtype=pl.String))
    pl.DataFrame([top.to_list()], positions(len(headers)), orient="row").write_csv(
        file, separator=separator, include_header=False
    )
    for frame in frames:
        columns = [
            _defused(column)
            if column.name not in QUOTE_COLUMNS
            else _shown(column, reading.decimal)
            if column.dtype.is_float()
            else column
            for column in frame
        ]
        pl.DataFrame(columns).write_csv(file, separator=separator, include_header=False)


def _write_parquet(file: BinaryIO, headers: list[str], frames: Iterable[pl.DataFrame]) -> None:
    names: list[str] = []
    for place, header in enumerate(headers, 1):
        name = header or f"column_{place}"
        while name in names:
            name += f"_{place}"
        names.append(name)
    # polars can't add to a Parquet file, but it can stream many parts into one.
    with tempfile.TemporaryDirectory() as folder:
        parts: list[Path] = []
        for frame in frames:
            parts.append(Path(folder, f"{len(parts)}.arrow"))
            frame.rename(dict(zip(frame.columns, names, strict=True))).write_ipc(parts[-1], compression="lz4")
        try:
            pl.scan_ipc(parts).sink_parquet(file)
        except pl.exceptions.ComputeError as error:
            raise OSError(str(error)) from None


def _write_workbook(file: BinaryIO, headers: list[str], frames: Iterable[pl.DataFrame], reading: Reading) -> None:
    import xlsxwriter

    too_long = StockFileError(f"A workbook holds {_MOST_ROWS:,} rows at most. Write CSV or Parquet instead.")
    if reading.table.rows_about > _MOST_ROWS * 1.05:
        raise too_long
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(Path(folder, "book.xlsx"), {"constant_memory": True, "tmpdir": folder})
        book.use_zip64()
        sheet = _Sheet(book, headers, reading)
        try:
            for frame in frames:
                if sheet.rows + frame.height > _MOST_ROWS:
                    raise too_long
                sheet.add(frame)
            sheet.finish()
        finally:
            try:
                book.close()
            except xlsxwriter.exceptions.FileCreateError as error:
                raise error.args[0] from None
        file.write(Path(folder, "book.xlsx").read_bytes())


class _Sheet:
    def __init__(self, book: Any, headers: list[str], reading: Reading) -> None:
        self._sheet, self._headers, self.rows = book.add_worksheet("Priced stock"), headers, 0
        self._decimal, self._id = reading.decimal, str(reading.columns.place.get("id"))
        self._places = [book.add_format({"num_format": f"0.{'0' * n}".rstrip(".")}) for n in range(10)]
        self._money = [book.add_format({"num_format": code}) for code in ("#,##0", "#,##0.00")]
        bold = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF1F5"})
        self._sheet.freeze_panes(1, 0)
        for place, header in enumerate(headers):
            self._sheet.set_column(place, place, 70 if header == "quote_message" else min(30, max(11, len(header) + 4)))
            self._sheet.write_string(0, place, header, bold)

    def add(self, frame: pl.DataFrame) -> None:
        number, string = self._sheet.write_number, self._sheet.write_string
        for row in zip(*map(self._cells, frame), strict=True):
            self.rows += 1
            for place, (value, style) in enumerate(row):
                if isinstance(value, str):
                    string(self.rows, place, value)
                elif value is not None:
                    number(self.rows, place, value, style)

    def finish(self) -> None:
        self._sheet.autofilter(0, 0, self.rows, len(self._headers) - 1)

    def _cells(self, column: pl.Series) -> list[tuple[float | str | None, Any]]:
        if column.name in MONEY_COLUMNS:
            return [(amount, self._money[bool(amount and amount < 100)]) for amount in column.to_list()]
        if column.name == "quote_asking_ratio":
            return [(ratio, self._places[2]) for ratio in column.to_list()]
        text = as_text(column)
        if (text.str.len_chars() > _LONGEST_CELL).any():
            raise StockFileError(f"A cell is too long for a workbook ({_LONGEST_CELL:,} characters). Write CSV.")
        mark = "." if column.dtype.is_numeric() else self._decimal
        known = {cell: self._cell(cell, mark, column.name == self._id) for cell in text.unique().to_list()}
        return [known[cell] for cell in text.to_list()]

    def _cell(self, text: str | None, mark: str, is_id: bool) -> tuple[float | str | None, Any]:
        """A number, formatted to look as it was written, or else the text itself."""
        found = _PLAIN_NUMBER.fullmatch(text) if text and not is_id else None
        if not text or not found or (found[1] and mark not in text) or len(text) > 16:
            return text, None
        return float(text.replace(",", ".")), self._places[len(found[1] or "")]
