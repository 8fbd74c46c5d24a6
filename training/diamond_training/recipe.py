"""What a user asks of a training."""

import re
from dataclasses import dataclass

from diamond_pricer.errors import TrainingError, quoted
from diamond_pricer.stones.kinds import Task
from diamond_training.estimators.algorithms import ALGORITHMS, DEFAULT, names_for


@dataclass(frozen=True)
class Recipe:
    name: str = "price"
    task: Task = "price"
    algorithm: str = DEFAULT
    from_scratch: bool = False
    keep_listings: bool = False
    # A description of the prices, the month that they are from, and the price above which stones were left out.
    market: str | None = None
    price_date: str | None = None
    price_cap: float | None = None

    def __post_init__(self) -> None:
        if self.algorithm not in (names := names_for(self.task)):
            raise TrainingError(f"For {self.task}, --algorithm takes {', '.join(names)}; not {quoted(self.algorithm)}.")
        if self.price_date is not None and not re.fullmatch(r"(19|20)\d\d-(0[1-9]|1[0-2])", self.price_date):
            raise TrainingError(f"The price date must be a month such as 2027-01, not {quoted(self.price_date)}.")
        if self.price_cap is not None and not 0 < self.price_cap < 1e12:
            raise TrainingError("--price-cap takes an amount above 0.")

    @property
    def starts_from_general(self) -> bool:
        return self.task == "price" and self.algorithm == DEFAULT and not self.from_scratch

    @property
    def holds_rows(self) -> bool:
        return self.algorithm != DEFAULT and ALGORITHMS[self.algorithm].keeps_rows
