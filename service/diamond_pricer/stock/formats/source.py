"""Opens a stock file by what it holds, whatever it is called."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from diamond_pricer.errors import StockFileError
from diamond_pricer.stock.formats.table import (
    BATCH_ROWS,
    SAMPLE_ROWS,
    Table,
    by_position,
    in_batches,
    name_columns,
    spread_over,
)
from diamond_pricer.stock.formats.text import open_text
from diamond_pricer.stock.formats.workbook import MOST_UNPACKED_BYTES, open_workbook
from diamond_pricer.stock.options import ReadingOptions

_OTHER_FORMATS = {b"%PDF": "a PDF", b"\x89PNG": "a picture", b"\xff\xd8\xff": "a picture", b"\x1f\x8b": "compressed"}


def format_of(path: Path) -> str:
    if path.exists() and not path.is_file():
        raise StockFileError(f"{path} is not a file.")
    with path.open("rb") as file:
        start = file.read(8)
    for signature, kind in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise StockFileError(f"The file is {kind}. Give CSV, TSV, xlsx, xls or Parquet.")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "xlsx"
    return "parquet" if start.startswith(b"PAR1") else "csv"


def open_table(path: Path, options: ReadingOptions, most_unpacked: int = MOST_UNPACKED_BYTES) -> Table:
    match format_of(path):
        case "xlsx":
            return open_workbook(path, options, most_unpacked)
        case "parquet":
            return _open_parquet(path)
        case _:
            return open_text(path, options)


def frame_table(frame: pl.DataFrame, headers: list[str] | None = None) -> Table:
    rows = by_position(frame)
    return Table(headers or frame.columns, lambda: in_batches(rows), rows.height, spread_over(rows))


def _open_parquet(path: Path) -> Table:
    damaged = StockFileError("The Parquet file is damaged or cut short.")
    lazy = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    try:
        headers, rows = lazy.collect_schema().names(), lazy.select(pl.len()).collect().item()
        sample = lazy.gather_every(rows // SAMPLE_ROWS + 1).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        raise damaged from None

    def read() -> Iterator[pl.DataFrame]:
        try:
            for start in range(0, max(rows, 1), 5 * BATCH_ROWS):
                yield from in_batches(by_position(lazy.slice(start, 5 * BATCH_ROWS).collect()))
        except pl.exceptions.PolarsError:
            raise damaged from None

    return Table(name_columns(headers, len(headers)), read, rows, by_position(sample))
