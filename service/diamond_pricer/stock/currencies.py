"""Brings the prices of several files into one currency, and never mixes two without a rate."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from diamond_pricer.errors import StockFileError, remedy
from diamond_pricer.stock.listed import ListedStones
from diamond_pricer.stock.rows.cells import distinct
from diamond_pricer.stones.messages import Mask
from diamond_pricer.stones.money import could_be

# The trade quotes in this currency unless it says otherwise.
_USUAL_CURRENCY = "USD"


@dataclass(frozen=True)
class ExchangeRates:
    currency: str
    # What one unit of each other currency is worth in `currency`.
    rates: Mapping[str, float]


def main_currency(currencies: pl.Series, given: str | None) -> str | None:
    """The currency of a file: the one given, if any price is in it, or else that of most of its prices."""
    if given is not None and (currencies.is_empty() or given in currencies):
        return given
    commonest = currencies.replace("$", None).mode().sort(nulls_last=True)
    return commonest[0] if len(commonest) else None


def merged_currency(files: Sequence[tuple[str, str | None]], exchange: ExchangeRates | None) -> str | None:
    """The one currency for these files, each given by its name and its own currency."""
    names: dict[str | None, list[str]] = defaultdict(list)
    for name, currency in files:
        names[currency].append(name)
    stated = [currency for currency in names if currency]
    target = exchange.currency if exchange else next(iter(stated), None)
    for currency in stated:
        if currency != target and not (exchange and currency in exchange.rates):
            other = "the settings ask for" if exchange else f"{names[target][0]} is in"
            raise StockFileError(
                f"{names[currency][0]} is in {currency}, and {other} {target}. "
                "Currencies are never mixed without an exchange rate, which a settings file can give."
            )
    if None in names and target not in (None, _USUAL_CURRENCY):
        raise StockFileError(
            f"{names[None][0]} doesn't name its currency, so it can't join prices in {target}.", remedy("currency")
        )
    return target


def convert(stones: ListedStones, own: str | None, target: str | None, rates: Mapping[str, float]) -> ListedStones:
    """A file's stones, with their prices in `target`. A row in a currency that has no rate is left as it is."""
    written, which = distinct(stones.currency)
    own = own or _USUAL_CURRENCY
    meant = [own if not name or could_be(name, own) else _USUAL_CURRENCY if name == "$" else name for name in written]
    known = {**rates, target or _USUAL_CURRENCY: 1.0}
    rate = np.array([known.get(name, 1.0) for name in meant])[which]
    # With no target, a bare $ stays, since it still rules out a model that prices in euros.
    codes = [
        (target or as_written or None) if name in known else name
        for name, as_written in zip(meant, written, strict=True)
    ]
    return replace(
        stones,
        asking=np.where(rate == 1, stones.asking, (stones.asking * rate).round(2)),
        list_price=np.where(rate == 1, stones.list_price, (stones.list_price * rate).round(2)),
        currency=pl.Series(codes, dtype=pl.String).gather(which),
    )


def is_foreign(currencies: pl.Series, target: str | None) -> Mask:
    """The rows that `convert` had no rate for."""
    return (~currencies.is_in([target] if target else ["$", _USUAL_CURRENCY])).fill_null(False).to_numpy()
