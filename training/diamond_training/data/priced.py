"""Stones with their prices, and what is known of who asked them and when."""

from dataclasses import dataclass, fields

import numpy as np

from diamond_pricer.stones.fields import COLUMN, Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Mask, Places
from diamond_training.data.folds import first_alike, stones_of


@dataclass(frozen=True)
class PricedStones:
    rows: Rows
    prices: Floats
    # A number for each supplier.
    suppliers: Places
    # Months since year 0, or NaN.
    months: Floats
    # A number for each stone, however many list it.
    stones: Places
    # False where an earlier row has the same report number.
    first_of_report: Mask

    @classmethod
    def of_one_seller(cls, rows: Rows, prices: Floats) -> "PricedStones":
        count = len(rows)
        return cls(
            rows, prices, np.zeros(count, np.intp), np.full(count, np.nan), stones_of(rows), np.ones(count, bool)
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, picked: Mask | Places) -> "PricedStones":
        return PricedStones(*(getattr(self, field.name)[picked] for field in fields(self)))

    @property
    def log_per_carat(self) -> Floats:
        return np.asarray(np.log(self.prices / self.rows[:, COLUMN["carat"]]))

    def is_repeat(self) -> Mask:
        """A listing repeated word for word is no new evidence."""
        listed = np.column_stack([self.rows, self.prices, self.suppliers, self.months])
        return np.asarray(first_alike(listed) != np.arange(len(self)))


def month_number(month: str) -> int:
    return int(month[:4]) * 12 + int(month[5:7]) - 1


def month_name(number: float) -> str:
    year, month = divmod(int(number), 12)
    return f"{year}-{month + 1:02}"
