"""Quotes for a table's rows, by column. They say what `PriceModel.answer` says of each stone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diamond_pricer.pricing.served import PriceModel
from diamond_pricer.pricing.verdict import VERDICTS, compare
from diamond_pricer.registry.outputs import Outputs
from diamond_pricer.stones.fields import Rows
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Places, RowMessages, distinct_codes

NO_VERDICT = len(VERDICTS)


@dataclass(frozen=True)
class QuoteColumns:
    # These mean nothing in the rows that `messages` refuses.
    outputs: Outputs
    # NaN where there is none.
    asking_ratio: Floats
    asking_percentile: Floats
    # Places in `VERDICTS`, or `NO_VERDICT`.
    verdicts: Places
    messages: RowMessages


def quote_columns(
    model: PriceModel,
    rows: Rows,
    outputs: Outputs,
    messages: RowMessages,
    asking: Floats,
    currencies: tuple[Sequence[str | None], Places],
) -> QuoteColumns:
    """`currencies` are each different one, and which of them each row has."""
    markets = model.markets.of(rows)
    messages = _with_flags(model, messages, markets, outputs.flag_words)
    asked = np.flatnonzero(messages.having("ok") & (asking > 0))
    amounts = [column[asked] for column in (asking, outputs["price"], outputs["low"], outputs["high"])]
    ratios, places = compare(*amounts)

    names, currency_of = currencies
    shape = len(model.judges), max(1, len(names)), len(VERDICTS)
    codes, which = distinct_codes(np.ravel_multi_index((markets[asked], currency_of[asked], places), shape))
    cases = [np.unravel_index(code, shape) for code in codes]
    rulings = [model.judges[market].rule(names[int(currency)], int(place)) for market, currency, place in cases]
    has_ratio, has_percentile, has_verdict = (
        np.array([bool(getattr(ruling, name)) for ruling in rulings], bool)[which]
        for name in ("has_ratio", "has_percentile", "verdict")
    )

    ratio, percentile = np.full((2, len(rows)), np.nan)
    verdicts = np.full(len(rows), NO_VERDICT)
    ratio[asked] = np.where(has_ratio, ratios, np.nan)
    verdicts[asked] = np.where(has_verdict, places, NO_VERDICT)
    for market, judge in enumerate(model.judges):
        if (own := has_percentile & (markets[asked] == market)).any():
            percentile[asked[own]] = judge.percentile(*(column[own] for column in amounts))
    messages = messages.adding(asked, which, [[ruling.warning] if ruling.warning else [] for ruling in rulings])
    return QuoteColumns(outputs, ratio, percentile, verdicts, messages)


def _with_flags(model: PriceModel, messages: RowMessages, markets: Places, words: np.ndarray) -> RowMessages:
    # Each word in turn splits the rows further, so that no code outgrows an integer.
    codes, which = distinct_codes(markets)
    cases: list[tuple[int, ...]] = [(market,) for market in codes]
    for column in words.T:
        size = int(column.max(initial=0)) + 1
        codes, which = distinct_codes(which * size + column)
        cases = [(*cases[code // size], code % size) for code in codes]
    said = [model.messages(market, tuple(own)) for market, *own in cases]
    return messages.adding(np.arange(len(markets)), which, said)
