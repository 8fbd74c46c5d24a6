"""An asking price against the fair one."""

import time
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from diamond_pricer.registry.manifest import Manifest, end_of
from diamond_pricer.stones.kinds import Amount, Floats
from diamond_pricer.stones.messages import Message
from diamond_pricer.stones.money import could_be

# Indexed by how many of the four thresholds the asking price passes.
VERDICTS = ("implausible", "low", "fair", "high", "implausible")
# For a model that has no errors of its own to go by: a normal curve, of which the range holds 90%.
_NORMAL = NormalDist(0, 1 / NormalDist().inv_cdf(0.95))
_NORMAL_QUANTILES = [_NORMAL.inv_cdf(share) for share in np.linspace(0, 1, 101).clip(0.001, 0.999)]


class Ruling(NamedTuple):
    """What may be said of an asking price."""

    has_ratio: bool
    has_percentile: bool
    verdict: str | None
    warning: Message | None


def compare(asking: Amount, price: Amount, low: Amount, high: Amount) -> tuple[Amount, Any]:
    """The asking ratio to four decimals, and the place of the verdict in `VERDICTS`."""
    # Plain arithmetic serves floats and arrays alike. Without `* 1`, numpy would add booleans as a logical or.
    place = (asking >= low / 2) * 1 + (asking >= low) + (asking > high) + (asking > high * 2)
    return (asking / price * 10_000 + 0.5) // 1 / 10_000, place


def priced_at(manifest: Manifest) -> float:
    """The end of the month that the model's prices are from, as a timestamp."""
    return end_of(manifest.price_date or manifest.created)


class Judge:
    """Sets asking prices against one market of a model."""

    def __init__(self, manifest: Manifest, market: int) -> None:
        support = manifest.support[market]
        self._manifest = manifest
        self._price_date = support.price_date or manifest.price_date
        self._stale_from = manifest.stale_from(support)
        self._quantiles = np.array(support.error_quantiles or _NORMAL_QUANTILES)
        self._percents = np.linspace(0, 100, len(self._quantiles))

    def rule(self, currency: str | None, place: int) -> Ruling:
        """`place` is from `compare`."""
        manifest, verdict = self._manifest, VERDICTS[place]
        if currency and manifest.currency and not could_be(currency, manifest.currency):
            text = f"No verdict: the asking price is in {currency}, and the model's prices are in {manifest.currency}."
            return Ruling(False, False, None, Message("ok", "currency_differs", None, text))
        if not manifest.general and time.time() < self._stale_from:
            return Ruling(True, True, verdict, None)
        if verdict == "implausible":
            return Ruling(True, False, verdict, None)
        # Every quote of a general model has its warning already.
        text = f"No verdict: the model's prices are from {self._price_date}. Train on recent stock."
        return Ruling(True, False, None, None if manifest.general else Message("ok", "old_prices", None, text))

    def percentile(self, asking: Floats, price: Floats, low: Floats, high: Floats) -> Any:
        """The share of like stones expected to ask less, to one decimal."""
        # Rounding can close the range of a very cheap stone.
        half_range = np.log(high / low) / 2 + 1e-9
        return np.rint(10 * np.interp(np.log(asking / price) / half_range, self._quantiles, self._percents)) / 10
