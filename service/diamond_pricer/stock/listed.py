"""Stones as a file lists them, once its cells have been read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from diamond_pricer.stock.reading import Batch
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
    def of(cls, batch: Batch, sheet: str | None) -> "ListedStones":
        """Holds none of the batch's other cells, so a wide file takes no more memory than a narrow one."""
        details = {
            "sheet": pl.repeat(sheet, len(batch.rows), dtype=pl.String, eager=True),
            "row": batch.numbers,
            "id": batch.id,
            "quantity": batch.quantity,
            "supplier": batch.supplier,
            "report_number": batch.report_number,
            "date": batch.date,
        }
        frame = pl.DataFrame(details, nan_to_null=True)
        return cls(batch.rows, batch.asking, batch.list_price, batch.currency, batch.messages, frame)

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
