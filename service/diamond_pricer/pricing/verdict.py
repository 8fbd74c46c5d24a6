"""An asking price against the fair one."""

import time
from datetime import UTC, datetime
from typing import Any

from diamond_pricer.pricing.answers import Caution
from diamond_pricer.registry.manifest import Manifest
from diamond_pricer.stones.fields import Amount

# Indexed by how many of the four thresholds the asking price passes.
VERDICTS = ("implausible", "low", "fair", "high", "implausible")
FRESH_YEARS = 2
_DOLLARS = frozenset({"USD", "CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN"})


def compare(asking: Amount, price: Amount, low: Amount, high: Amount) -> tuple[Amount, Any]:
    """The asking ratio, and the place of the verdict in `VERDICTS`."""
    place = (asking >= low / 2) * 1 + (asking >= low) + (asking > high) + (asking > high * 2)
    return (asking / price * 10_000 + 0.5) // 1 / 10_000, place


def priced_at(manifest: Manifest, years_on: int = 0) -> float:
    """The end of the month that the model's prices are from, as a timestamp."""
    year, month = map(int, (manifest.price_date or manifest.created).split("-")[:2])
    return datetime(year + years_on + month // 12, month % 12 + 1, 1, tzinfo=UTC).timestamp()


class Judge:
    """Says when one model's verdict must be withheld."""

    def __init__(self, manifest: Manifest) -> None:
        self._currency, self._date = manifest.currency, manifest.price_date
        self._stale_from = priced_at(manifest, FRESH_YEARS)

    def currency_warning(self, currency: str | None) -> Caution | None:
        """A file may give a bare `$`, which could be any dollar."""
        ours = self._currency
        if ours is None or currency in (None, ours) or (currency == "$" and ours in _DOLLARS):
            return None
        message = f"No verdict: the asking price is in {currency}, and the model's prices are in {ours}."
        return {"code": "currency_differs", "message": message}

    def age_warning(self, verdict: str) -> Caution | None:
        if verdict == "implausible" or time.time() < self._stale_from:
            return None
        message = f"No verdict: the model's prices are from {self._date}. Train on recent stock."
        return {"code": "old_prices", "message": message}
