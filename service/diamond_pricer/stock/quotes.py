"""The quote columns that a file's rows gain."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from diamond_pricer.pricing.columns import QuoteColumns, quote_columns
from diamond_pricer.pricing.served import CutModel, PriceModel
from diamond_pricer.pricing.verdict import VERDICTS
from diamond_pricer.registry.manifest import CONFIDENCE
from diamond_pricer.registry.outputs import Outputs
from diamond_pricer.stock.listed import ListedStones
from diamond_pricer.stock.rows.cells import distinct
from diamond_pricer.stones.fields import COLUMN
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import STATUSES, Mask, RowMessages
from diamond_pricer.stones.money import could_be
from diamond_pricer.stones.rules import lacks_depth

MONEY_COLUMNS = ("quote_price", "quote_price_per_carat", "quote_low", "quote_high", "quote_asking_gap")


def quote_stones(model: PriceModel, stones: ListedStones, outputs: Outputs | None = None) -> QuoteColumns:
    """`outputs` are the model's own unless given, as an audit's are."""
    names, currency_of = distinct(stones.currency)
    currencies = [name or None for name in names], currency_of
    outputs = model.outputs(stones.rows) if outputs is None else outputs
    return quote_columns(model, stones.rows, outputs, stones.messages, stones.asking, currencies)


def quote_frame(
    stones: ListedStones, quotes: QuoteColumns, price_model: PriceModel, cut_model: CutModel
) -> pl.DataFrame:
    manifest, outputs, ok = price_model.manifest, quotes.outputs, quotes.messages.having("ok")
    money = {name: np.where(ok, outputs[name], np.nan) for name in ("price", "price_per_carat", "low", "high")}
    columns: dict[str, Floats | pl.Series] = {
        **money,
        "confidence": _words(CONFIDENCE, outputs["doubt"], ok),
        "asking_ratio": quotes.asking_ratio,
        "verdict": pl.Series([*VERDICTS, None]).gather(quotes.verdicts),
        "cut": _cut_grades(cut_model, stones),
        "currency": _words([manifest.currency], 0, ok),
        "price_date": _words([manifest.price_date], 0, ok),
        "model": pl.repeat(price_model.label, len(stones), eager=True),
        "status": status_words(quotes.messages),
        "message": message_texts(quotes.messages),
        "asking_percentile": quotes.asking_percentile,
        "asking_gap": np.where(np.isnan(quotes.asking_ratio), np.nan, asking_gap(stones.asking, money["price"])),
        "list_discount": _list_discount(stones, money["price"], manifest.currency),
    }
    # Given the arrays themselves, a frame would start threads to convert them.
    return pl.DataFrame([pl.Series(f"quote_{name}", column, nan_to_null=True) for name, column in columns.items()])


def asking_gap(asking: Floats, price: Floats) -> Floats:
    return (asking - price).round(2)


def status_words(messages: RowMessages) -> pl.Series:
    return pl.Series(STATUSES).gather(messages.statuses)


def message_texts(messages: RowMessages) -> pl.Series:
    return pl.Series(messages.texts(), dtype=pl.String).gather(messages.group_of)


def _words(words: Sequence[str | None], places: np.ndarray | int, given: Mask) -> pl.Series:
    return pl.Series([*words, None], dtype=pl.String).gather(np.where(given, places, len(words)).astype(np.uint32))


def _list_discount(stones: ListedStones, price: Floats, currency: str | None) -> Floats:
    listed = stones.list_price * stones.rows[:, COLUMN["carat"]]
    if currency and (listed > 0).any():
        names, currency_of = distinct(stones.currency)
        comparable = np.array([not name or could_be(name, currency) for name in names])[currency_of]
        listed = np.where(comparable, listed, np.nan)
    # Adding zero turns -0.0 into 0.0.
    return (100 * (price / np.where(listed > 0, listed, np.nan) - 1)).round(1) + 0.0


def _cut_grades(model: CutModel, stones: ListedStones) -> pl.Series:
    depth, table, x, y, z = (stones.rows[:, COLUMN[name]] for name in ("depth", "table", "x", "y", "z"))
    graded = stones.messages.having("ok") & (table > 0) & ~lacks_depth(depth, x, y, z)
    best = np.zeros(len(stones), np.intp)
    if graded.any():
        outputs = model.outputs(stones.rows if graded.all() else stones.rows[graded])
        best[graded] = model.likeliest(outputs)
        graded[graded] = outputs.answered
    return _words(model.grades, best, graded)
