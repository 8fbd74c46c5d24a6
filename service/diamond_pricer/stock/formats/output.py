"""Writes tables as CSV, a workbook or Parquet."""

import codecs
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from diamond_pricer.errors import StockFileError
from diamond_pricer.files import temporary_folder, whole_file
from diamond_pricer.stock.formats.scored import Column, Page, ScoredRows, ScoredTable
from diamond_pricer.stock.formats.table import Dialect, batch_rows, by_position, positions
from diamond_pricer.stock.formats.workbooks.new import write_new_workbook
from diamond_pricer.stock.formats.workbooks.own import write_own_workbook
from diamond_pricer.stock.rows.cells import as_text

__all__ = ["FORMATS", "ScoredRows", "ScoredTable", "format_for", "write_scored", "write_table"]

FORMATS = {".csv": "csv", ".txt": "csv", ".tsv": "tsv", ".xlsx": "xlsx", ".parquet": "parquet"}

_FORMULA = r"^(?:[\t\r]|\s*[=+\-@])"
_HARMLESS = r"^ *(?:-+|[-+] ?[$€£₹]?[0-9.,][0-9., ]*(?:[eE][-+]?[0-9]+)? ?%?) *$"


def format_for(path: Path) -> str:
    if path.exists() and not path.is_file() and not path.is_dir():
        return "csv"
    if path.suffix.lower() not in FORMATS:
        raise StockFileError(f"Can't write {path.name}: end its name with .csv, .tsv, .xlsx or .parquet.")
    return FORMATS[path.suffix.lower()]


def write_scored(target: Path | BinaryIO, kind: str, tables: Sequence[ScoredTable]) -> None:
    """Write the tables of one file. An xlsx workbook comes back as itself, and only a workbook holds several."""
    with _opened(target) as file:
        if kind != "xlsx":
            (scored,) = tables
            _write_page(file, kind, scored.page(), scored.table.dialect)
        elif all(scored.table.place and scored.table.header_row for scored in tables):
            write_own_workbook(file, tables)
        else:
            write_new_workbook(file, (scored.page() for scored in tables))


def write_table(
    target: Path | BinaryIO,
    kind: str,
    frames: pl.DataFrame | Iterable[pl.DataFrame],
    money_columns: Collection[str] = (),
    text_columns: Collection[str] = (),
) -> None:
    """Write a new table, headed by the frames' column names. In a workbook, `text_columns` never become numbers."""
    frames = iter([frames] if isinstance(frames, pl.DataFrame) else frames)
    first = next(frames)
    columns = [
        Column(name, is_ours=dtype.is_numeric(), is_money=name in money_columns, is_text=name in text_columns)
        for name, dtype in first.schema.items()
    ]
    size = batch_rows(first.width)
    batches = (by_position(part) for frame in chain([first], frames) for part in frame.iter_slices(size))
    page = Page(None, columns, chain([by_position(first.clear())], batches), first.height)
    with _opened(target) as file:
        _write_page(file, kind, page, Dialect())


def _opened(target: Path | BinaryIO) -> AbstractContextManager[BinaryIO]:
    return whole_file(target) if isinstance(target, Path) else nullcontext(target)


def _write_page(file: BinaryIO, kind: str, page: Page, dialect: Dialect) -> None:
    if kind == "xlsx":
        write_new_workbook(file, [page])
    elif kind == "parquet":
        _write_parquet(file, page)
    else:
        if dialect.byte_order_mark:
            file.write(codecs.BOM_UTF8)
        _write_csv(file, page, "\t" if kind == "tsv" else dialect.separator)
    file.flush()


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


def _csv_cells(cells: pl.Series, column: Column, decimal: str) -> pl.Series:
    if not column.is_ours:
        return _defused(cells)
    if not cells.dtype.is_float() or (decimal == "." and not column.is_money):
        return cells
    whole = cells.cast(pl.Int64, strict=False)
    if column.is_money and whole.eq_missing(cells).all():
        return whole
    digits = cells.cast(pl.String).str.strip_suffix(".0")
    return digits if decimal == "." else digits.str.replace(".", decimal, literal=True)


def _write_csv(file: BinaryIO, page: Page, separator: str) -> None:
    top = _defused(pl.Series([column.header or None for column in page.columns], dtype=pl.String))
    pl.DataFrame([top.to_list()], positions(len(top)), orient="row").write_csv(
        file, separator=separator, include_header=False
    )
    for frame in page.frames:
        cells = [_csv_cells(cells, column, page.decimal) for cells, column in zip(frame, page.columns, strict=True)]
        pl.DataFrame(cells).write_csv(file, separator=separator, include_header=False)


def _write_parquet(file: BinaryIO, page: Page) -> None:
    names: list[str] = []
    for place, column in enumerate(page.columns, 1):
        name = column.header or f"column_{place}"
        while name in names:
            name += f"_{place}"
        names.append(name)
    # polars can't add to a Parquet file, but it can stream many parts into one.
    with temporary_folder() as folder:
        parts: list[Path] = []
        for frame in page.frames:
            parts.append(folder / f"{len(parts)}.arrow")
            frame.rename(dict(zip(frame.columns, names, strict=True))).write_ipc(parts[-1], compression="lz4")
        try:
            pl.scan_ipc(parts).sink_parquet(file)
        except pl.exceptions.ComputeError as error:
            raise OSError(str(error)) from None
