"""Parquet files, read a slice at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import polars as pl

from diamond_pricer.errors import StockFileError, quoted
from diamond_pricer.stock.formats.parquet_footer import stated_size
from diamond_pricer.stock.formats.table import (
    NumberedRows,
    Table,
    batch_rows,
    by_position,
    check_unpacked,
    check_width,
    in_batches,
    sample_step,
)

# Without this, polars panics at a time zone that is an offset, such as +05:30.
os.environ["POLARS_IGNORE_TIMEZONE_PARSE_ERROR"] = "1"

_BATCHES_IN_A_SLICE = 5
_FIRST_DAY, _LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))
_TICKS_IN_A_DAY = {"ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


def open_parquet(path: Path, most_unpacked: int | None) -> Table:
    lazy = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    with _refusing_damage():
        schema, rows = lazy.collect_schema(), lazy.select(pl.len()).collect().item()
        if most_unpacked:
            check_unpacked(stated_size(path), most_unpacked)
    check_width(len(schema))
    lazy = lazy.with_columns(
        pl.nth(place).dt.convert_time_zone("UTC") for place, kind in enumerate(schema.dtypes()) if _is_offset(kind)
    )

    def slices() -> Iterator[pl.DataFrame]:
        size = _BATCHES_IN_A_SLICE * batch_rows(len(schema))
        with _refusing_damage():
            for start in range(0, rows, size):
                yield lazy.slice(start, size).collect()

    # Every slice is checked before a row is read, so that a refusal comes before any output.
    unpacked, size, parts = 0, batch_rows(len(schema)), [by_position(lazy.clear().collect())]
    for frame in slices():
        in_slice = sum(_checked_size(column, column.name) for column in frame)
        unpacked += in_slice
        if most_unpacked:
            check_unpacked(unpacked, most_unpacked)
        size = min(size, batch_rows(frame.width, in_slice / frame.height))
        parts.append(by_position(frame.gather_every(sample_step(rows, size))))

    def read() -> Iterator[NumberedRows]:
        number = 1
        for frame in slices():
            yield from in_batches(by_position(frame), size, number)
            number += frame.height

    return Table(schema.names(), read, rows, pl.concat(parts))


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError):
        raise StockFileError("The Parquet file is damaged or cut short.") from None


def _is_offset(kind: pl.DataType) -> bool:
    return isinstance(kind, pl.Datetime) and (kind.time_zone or "").startswith(("+", "-"))


def _checked_size(column: pl.Series, header: str) -> int:
    """The bytes that a column's values take when written out. Values that can't be written are refused."""
    kind = column.dtype
    if isinstance(kind, pl.Struct):
        return sum(_checked_size(inner, header) for inner in column.struct.unnest())
    if kind.is_nested():
        return _checked_size(column.explode(), header)
    if kind in (pl.String, pl.Categorical, pl.Enum):
        return int(column.cast(pl.String).str.len_bytes().cast(pl.Int64).sum())
    if kind.is_temporal() and (_is_offset(kind) or not _are_real_times(column)):
        raise StockFileError(
            f"The column {quoted(header)} holds a date or a time that can't be read. Correct or drop it."
        )
    return int(column.estimated_size())


def _are_real_times(column: pl.Series) -> bool:
    ticks = column.to_physical()
    if column.dtype == pl.Time:
        return bool(ticks.is_between(0, _TICKS_IN_A_DAY["ns"], closed="left").all())
    if isinstance(column.dtype, pl.Datetime | pl.Duration):
        ticks = ticks // _TICKS_IN_A_DAY[column.dtype.time_unit]
    return bool(ticks.is_between(_FIRST_DAY, _LAST_DAY).all())
