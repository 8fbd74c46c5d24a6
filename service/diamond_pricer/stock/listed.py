"""Stones as a file lists them, once its cells have been read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from diamond_pricer.stock.formats.table import NumberedRows
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stock.rows import cells
from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import RowMessages


@dataclass(frozen=True)
class ListedStones:
    rows: Rows
    # The total asked, and the list price per carat. Both are in the row's currency.
    asking: Floats
    list_price: Floats
    currency: pl.Series
    messages: RowMessages
    # sheet, row (its number as a spreadsheet shows it), id, quantity, supplier, report_number and date.
    details: pl.DataFrame

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def concatenate(cls, parts: Sequence["ListedStones"]) -> "ListedStones":
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.asking for part in parts]),
            np.concatenate([part.list_price for part in parts]),
            pl.concat([part.currency for part in parts]),
            RowMessages.concatenate(part.messages for part in parts),
            pl.concat([part.details for part in parts]),
        )


def parts_of(reading: Reading) -> Iterator[NumberedRows]:
    return reading.table.numbered_batches()


def read_part(reading: Reading, part: NumberedRows) -> ListedStones:
    batch = reading.read(part.cells)

    def text(name: str) -> pl.Series:
        column = reading.columns.of(part.cells, name)
        return (
            pl.repeat(None, len(batch.rows), dtype=pl.String, eager=True) if column is None else cells.as_text(column)
        )

    details = pl.DataFrame(
        {
            "row": part.numbers,
            "id": text("id"),
            "quantity": pl.Series(cells.sizes(text("quantity")), nan_to_null=True),
            "supplier": text("supplier"),
            "report_number": text("report_number"),
            "date": text("date"),
        }
    ).with_columns(sheet=pl.lit(reading.table.sheet, pl.String))
    list_price = np.full(len(batch.rows), np.nan)
    return ListedStones(batch.rows, batch.asking, list_price, batch.currency, batch.messages, details)
