"""The one reader behind `score`, `train`, `study` and `POST /score`."""

from dataclasses import dataclass

import polars as pl

from diamond_pricer.errors import ColumnReading, StockFileError
from diamond_pricer.stock.formats.table import Table
from diamond_pricer.stock.layout.columns import PRICES, Columns, find_columns, listed
from diamond_pricer.stock.layout.prices import file_decimal_mark, settle_prices, too_cheap_for_natural
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.rows.cells import Floats
from diamond_pricer.stock.rows.stones import read_stones
from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.grades import ORIGIN
from diamond_pricer.stones.kinds import Task
from diamond_pricer.stones.messages import RowMessages
from diamond_pricer.stones.rules import REQUIRED


@dataclass(frozen=True)
class Batch:
    cells: pl.DataFrame
    rows: Rows
    asking: Floats
    currency: pl.Series
    messages: RowMessages


class Reading:
    """How a table is read. It is settled once, from a sample, and holds for every batch."""

    def __init__(self, table: Table, options: ReadingOptions, task: Task = "price") -> None:
        self.table, self.options, self._task = table, options, task
        self.columns = Columns(table.headers)
        try:
            self._settle(table, options, task)
        except StockFileError as error:
            error.columns = self.describe()
            raise

    def _settle(self, table: Table, options: ReadingOptions, task: Task) -> None:
        self.columns = find_columns(table, options)
        self._require_columns()
        stones = read_stones(table.sample, self.columns, options.origin, task)
        self.decimal = file_decimal_mark(self.columns, table.sample)
        self._prices, totals = settle_prices(self.columns, table.sample, stones, options, self.decimal)
        self._states_origin = bool(stones.origin_stated.any())
        if task == "price" and options.origin is None:
            named = self.read(table.sample).currency.drop_nulls().mode().sort()
            if too_cheap_for_natural(stones, totals, named[0] if len(named) else None):
                raise StockFileError(
                    "The file doesn't say whether its stones are natural, and its prices are far too low for "
                    "natural ones. Give --origin lab-grown or --origin natural, or add a Lab Grown column."
                )

    @property
    def has_prices(self) -> bool:
        return bool(self._prices.sources)

    def read(self, frame: pl.DataFrame) -> Batch:
        stones = read_stones(frame, self.columns, self.options.origin, self._task)
        asking, currency, messages = self._prices.read(frame, stones.values["carat"], stones.messages)
        return Batch(frame, stones.rows, asking, currency, messages)

    def describe(self) -> list[ColumnReading]:
        fields = {place: name for name, place in self.columns.place.items()}
        return [
            ColumnReading(number=place + 1, header=header, field=fields.get(place), note=self.columns.why.get(place))
            for place, header in enumerate(self.table.headers)
        ]

    def notes(self) -> list[str]:
        notes = list(self.table.remarks)
        if not self._states_origin and self.options.origin is None:
            notes.append(f"The file states no origin, so its stones count as {ORIGIN.names[0]}.")
        if "shape" not in self.columns.place:
            notes.append("The file has no shape column, so its stones count as round.")
        if self.columns.price_doubt:
            notes.append(self.columns.price_doubt)
        elif not self.columns.place.keys() & set(PRICES):
            notes.append("No asking price was found. If there is one, name it with --column price=HEADER.")
        return notes

    def _require_columns(self) -> None:
        missing = [name for name in REQUIRED[self._task] if name not in self.columns.place]
        if missing:
            raise StockFileError(
                f"No column gives {' or '.join(missing)}. Name it with --column {missing[0]}=HEADER. "
                f"The file has {listed(self.table.headers)}."
            )
