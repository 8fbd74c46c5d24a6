"""Sets fair prices against asking prices. Everything is a sum, so batches and segments add up."""

from typing import NamedTuple

import numpy as np

from diamond_pricer.pricing.columns import QuoteColumns
from diamond_pricer.stock.summary import Accuracy, Totals
from diamond_pricer.stones.kinds import Floats


class ErrorSums(NamedTuple):
    stones: float = 0
    # An error is the fair price less the asking price, as a share of the asking price.
    absolute_error: float = 0
    error: float = 0
    inside_range: float = 0
    asking_price: float = 0
    price: float = 0

    def plus(self, other: "ErrorSums") -> "ErrorSums":
        return ErrorSums(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))

    def accuracy(self) -> Accuracy:
        def mean(total: float) -> float | None:
            return round(total / self.stones, 4) if self.stones else None

        return Accuracy(
            priced=int(self.stones),
            mean_error=mean(self.absolute_error),
            bias=mean(self.error),
            coverage=mean(self.inside_range),
        )

    def totals(self) -> Totals:
        return Totals(**self.accuracy(), asking_price=round(self.asking_price, 2), price=round(self.price, 2))


def error_terms(asking: Floats, quotes: QuoteColumns) -> Floats:
    """A row for each field of `ErrorSums`, and a column for each stone. A stone that isn't compared has zeros."""
    price, low, high = (quotes.outputs[name] for name in ("price", "low", "high"))
    error = price / asking - 1
    terms = np.stack([np.ones(len(asking)), np.abs(error), error, (low <= asking) & (asking <= high), asking, price])
    terms[:, np.isnan(quotes.asking_ratio)] = 0
    return terms


def sum_errors(terms: Floats) -> ErrorSums:
    return ErrorSums(*terms.sum(axis=1).tolist())
