"""Reads any mix of priced files into one stock. `merge`, `train` and `evaluate` all read this way."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from diamond_pricer.errors import FileTooLarge, Note, StockFileError, remedy
from diamond_pricer.stock.currencies import ExchangeRates, convert, is_foreign, main_currency, merged_currency
from diamond_pricer.stock.dates import read_dates
from diamond_pricer.stock.feeds import Feed, Settings
from diamond_pricer.stock.formats.source import frame_table, open_tables
from diamond_pricer.stock.listed import ListedStones
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stock.scoring import THREADS
from diamond_pricer.stock.sheets import located, read_tables
from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Floats, Task
from diamond_pricer.stones.messages import Message, RowMessages

_OTHER_CURRENCY = Message("unsupported", "other_currency", None, "The price is not in the same currency as the rest.")


@dataclass(frozen=True)
class MergedFile:
    name: str
    sha256: str
    # One for each stock sheet.
    readings: tuple[Reading, ...]
    rows: int
    # The currency that the file is written in, if it says.
    currency: str | None
    # Why its dates are not used, as a sentence.
    date_doubt: str | None


@dataclass(frozen=True)
class MergedStock:
    """Every row of every file, in order."""

    files: tuple[MergedFile, ...]
    # As they were read, but with the prices converted where there is a rate, and the dates as ISO dates.
    stones: ListedStones
    currency: str | None
    # Totals in `currency`. NaN where a row has no price, or has one in a currency with no rate.
    asking: Floats
    # The stones' own, with the rows in such a currency refused.
    messages: RowMessages
    # NaT where a row has no date, or its file's dates are in doubt.
    month: NDArray[np.datetime64]
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.stones)

    @property
    def rows(self) -> Rows:
        return self.stones.rows

    @property
    def supplier(self) -> pl.Series:
        return self.stones.details["supplier"]

    @property
    def report_number(self) -> pl.Series:
        return self.stones.details["report_number"]

    @property
    def date_doubt(self) -> str | None:
        return next((file.date_doubt for file in self.files if file.date_doubt), None)

    def require_prices(self) -> None:
        """Raises if some file has no column of prices."""
        for file in self.files:
            if not any(reading.has_prices for reading in file.readings):
                raise located(_no_prices(file.readings[0]), file.name)


@dataclass(frozen=True)
class _ReadFile:
    file: MergedFile
    stones: ListedStones
    days: pl.Series


def merge_files(
    paths: Sequence[Path],
    options: ReadingOptions,
    settings: Path | None = None,
    task: Task = "price",
    most_rows: int | None = None,
) -> MergedStock:
    """`settings` is a TOML file of reading options by file pattern, and of exchange rates."""
    given = Settings.read(settings) if settings else Settings()
    stock = merge_feeds(given.feeds_of(paths, options), task, given.exchange_rates(), most_rows)
    return replace(stock, notes=(*stock.notes, *given.unmatched(paths)))


def merge_feeds(
    feeds: Sequence[Feed], task: Task = "price", exchange: ExchangeRates | None = None, most_rows: int | None = None
) -> MergedStock:
    """The first feed that can't be read fails them all, with an error that names it."""
    files = []
    with ThreadPoolExecutor(THREADS) as pool:
        for file in pool.map(partial(_read_feed, task=task, most_rows=most_rows), feeds):
            files.append(file)
            _check_size(sum(len(file.stones) for file in files), most_rows)
    return _merge(files, task, exchange)


def merge_frame(
    frame: pl.DataFrame, options: ReadingOptions, task: Task = "price", *, name: str, sha256: str
) -> MergedStock:
    readings = [Reading(frame_table(frame), options, task)]
    return _merge([_read_file(Feed(Path(name), name, options), sha256, readings, task, None)], task, None)


def _read_feed(feed: Feed, task: Task, most_rows: int | None) -> _ReadFile:
    try:
        readings = read_tables(open_tables(feed.path, feed.options), feed.options, task)
        with feed.path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        return _read_file(feed, sha256, readings, task, most_rows)
    except StockFileError as error:
        raise located(error, feed.name) from None


def _read_file(feed: Feed, sha256: str, readings: Sequence[Reading], task: Task, most_rows: int | None) -> _ReadFile:
    parts = []
    for reading in readings:
        if task == "price" and reading.price_doubt:
            raise _no_prices(reading)
        for batch in reading.batches():
            parts.append(ListedStones.of(batch, reading.table.sheet))
            _check_size(sum(map(len, parts)), most_rows)
    stones = ListedStones.concatenate(parts)
    dates = read_dates(stones.details["date"], feed.date_order)
    # A spreadsheet may hold the number as a decimal.
    report_number = pl.col("report_number").str.strip_chars().str.strip_suffix(".0")
    # N/A, 0 and a number that was rounded to 5.19E+09 would each make many stones one.
    is_whole = report_number.str.contains("[1-9]") & ~report_number.str.contains(r"^\d[.,]?\d{0,5}[Ee]\+\d+$")
    details = stones.details.with_columns(
        report_number=pl.when(is_whole).then(report_number),
        supplier=pl.col("supplier").str.strip_chars().replace("", None).fill_null(feed.supplier or feed.name),
        date=dates.days.cast(pl.String).fill_null(stones.details["date"]),
    )
    priced = stones.messages.having("ok") & (stones.asking > 0)
    currency = main_currency(stones.currency.filter(priced), feed.options.currency)
    doubt = dates.doubt and f"The dates in {feed.name} {dates.doubt}."
    file = MergedFile(feed.name, sha256, tuple(readings), len(stones), currency, doubt)
    return _ReadFile(file, replace(stones, details=details), dates.days)


def _no_prices(reading: Reading) -> StockFileError:
    why = reading.why_no_prices or Note(cause="No column gives a price.", remedy=remedy("column", field="price"))
    return StockFileError(why["cause"], why["remedy"], reading.describe())


def _check_size(rows: int, most: int | None) -> None:
    if most is not None and rows > most:
        raise FileTooLarge(f"There are over {most:,} rows, which is the limit. Give a sample of them.")


def _merge(read: Sequence[_ReadFile], task: Task, exchange: ExchangeRates | None) -> MergedStock:
    files = tuple(each.file for each in read)
    month = pl.concat([each.days for each in read]).to_numpy().astype("datetime64[M]")
    if task == "cut":
        stones = ListedStones.concatenate([each.stones for each in read])
        return MergedStock(files, stones, None, np.full(len(stones), np.nan), stones.messages, month)

    priced = [each.file for each in read if (each.stones.asking > 0).any()]
    currency = merged_currency([(file.name, file.currency) for file in priced], exchange)
    rates = exchange.rates if exchange else {}
    stones = ListedStones.concatenate([convert(each.stones, each.file.currency, currency, rates) for each in read])
    foreign = is_foreign(stones.currency, currency) & (stones.asking > 0)
    messages = stones.messages.adding_where(foreign & stones.messages.having("ok"), _OTHER_CURRENCY)
    notes = [
        f"{file.name} is in {file.currency}, converted at {rates[file.currency]:g} {currency}."
        if file.currency
        else f"{file.name} doesn't name its currency, so it counts as {currency}."
        for file in priced
        if file.currency != currency
    ]
    notes += [f"{file.name} has no stones." for file in files if not file.rows]
    return MergedStock(files, stones, currency, np.where(foreign, np.nan, stones.asking), messages, month, (*notes,))
