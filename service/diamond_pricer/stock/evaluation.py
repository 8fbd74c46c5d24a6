"""Measures price models against a stock's asking prices, in all and by segment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from typing_extensions import TypedDict

from diamond_pricer.pricing.served import PriceModel
from diamond_pricer.stock.accuracy import ErrorSums, error_terms, sum_errors
from diamond_pricer.stock.merged_table import field_column
from diamond_pricer.stock.merging import MergedStock
from diamond_pricer.stock.quotes import quote_stones
from diamond_pricer.stock.rows.cells import distinct
from diamond_pricer.stock.summary import Accuracy
from diamond_pricer.stones.fields import COLUMN
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.money import could_be

# By the weight at which each begins.
WEIGHT_BANDS = {"under 0.5 ct": 0, "0.5 to 1 ct": 0.5, "1 to 1.5 ct": 1, "1.5 to 2 ct": 1.5, "2 ct and over": 2}


class ModelEvaluation(Accuracy):
    model: str
    # Stones with an asking price that the model gives no quote for.
    refused: int
    trained_on_file: bool
    notes: list[str]
    # Over the stones that every model priced, so that the models can be compared.
    shared: Accuracy
    # By shape, origin, weight, lab and supplier, and then by each of their values.
    segments: dict[str, dict[str, Accuracy]]


class Evaluation(TypedDict):
    rows: int
    currency: str | None
    models: list[ModelEvaluation]


def evaluate_models(stock: MergedStock, models: Sequence[PriceModel]) -> Evaluation:
    stones = replace(stock.stones, asking=stock.asking, messages=stock.messages)
    asked = stones.messages.having("ok") & (stones.asking > 0)
    segments = _segments(stock)
    terms, refused = [], []
    for model in models:
        quotes = quote_stones(model, stones)
        terms.append(error_terms(stones.asking, quotes))
        refused.append(int(np.count_nonzero(asked & ~quotes.messages.having("ok"))))
    priced_by_all = np.all([own.any(axis=0) for own in terms], axis=0)
    evaluations = [
        ModelEvaluation(
            model=model.label,
            **sum_errors(own).accuracy(),
            refused=refusals,
            trained_on_file=bool(_trained_on(stock, model)),
            notes=_notes(stock, model),
            shared=sum_errors(own[:, priced_by_all]).accuracy(),
            segments={name: _by_value(own, values) for name, values in segments.items()},
        )
        for model, own, refusals in zip(models, terms, refused, strict=True)
    ]
    return Evaluation(rows=len(stock), currency=stock.currency, models=evaluations)


def _segments(stock: MergedStock) -> dict[str, pl.Series]:
    carat = np.nan_to_num(stock.rows[:, COLUMN["carat"]])
    bands = np.searchsorted(list(WEIGHT_BANDS.values()), carat, side="right") - 1
    return {
        "shape": field_column(stock, "shape"),
        "origin": field_column(stock, "origin"),
        "weight": pl.Series(list(WEIGHT_BANDS)).gather(bands),
        "lab": field_column(stock, "lab").fill_null("not stated"),
        "supplier": stock.supplier,
    }


def _by_value(terms: Floats, values: pl.Series) -> dict[str, Accuracy]:
    """Weights come lightest first, and other values by name. One with no priced stone is left out."""
    names, which = distinct(values)
    sums = np.array([np.bincount(which, term, len(names)) for term in terms]).T.tolist()
    found = {name: ErrorSums(*own) for name, own in zip(names, sums, strict=True)}
    order = sorted(found, key=lambda name: (WEIGHT_BANDS.get(name, 0), name))
    return {name: found[name].accuracy() for name in order if found[name].stones}


def _trained_on(stock: MergedStock, model: PriceModel) -> list[str]:
    return [file.name for file in stock.files if model.manifest.data.includes(file.sha256)]


def _notes(stock: MergedStock, model: PriceModel) -> list[str]:
    notes, currency = [], model.manifest.currency
    if names := _trained_on(stock, model):
        notes.append(f"{model.label} was trained on {', '.join(names)}, so it will do worse on other stones than here.")
    written = stock.currency or ("$" if "$" in stock.stones.currency else None)
    if currency and written and not could_be(written, currency):
        notes.append(f"{model.label} prices in {currency}, so it can't be compared with prices in {written}.")
    return notes
