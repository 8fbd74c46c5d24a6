"""Scores a pandas or polars frame."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar

import polars as pl

from diamond_pricer.pricing.pricer import Pricer
from diamond_pricer.registry.store import Registry
from diamond_pricer.stock.formats.source import frame_table
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stock.scoring import score_batches

Frame = TypeVar("Frame")


def score(
    frame: Frame,
    models: str | os.PathLike[str] | None = None,
    *,
    model: str | None = None,
    price_basis: str | None = None,
    currency: str | None = None,
    origin: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Frame:
    """A new frame with the same rows, columns and index, and the `quote_` columns after them.

    Columns are recognised as they are in a stock file, and the keywords are `score`'s reading options.
    """
    options = ReadingOptions.parse(price_basis, currency, origin, (f"{k}={v}" for k, v in (columns or {}).items()))
    given: Any = frame
    if isinstance(given, pl.DataFrame):
        table = frame_table(given)
    elif hasattr(given, "iloc") and hasattr(given, "columns"):
        series = [_from_pandas(given.iloc[:, place]).alias(str(place)) for place in range(len(given.columns))]
        table = frame_table(pl.DataFrame(series), [str(header) for header in given.columns])
    else:
        raise TypeError(f"score takes a pandas or polars DataFrame, not {type(frame).__name__}.")
    batches = score_batches(Reading(table, options), *Pricer(Registry.open(models)).both_models(model))
    quotes = pl.concat(scored.quotes for scored in batches)
    kept = [place for place, header in enumerate(table.headers) if header not in quotes.columns]
    if isinstance(given, pl.DataFrame):
        result: Any = given[:, kept].hstack(quotes)
    else:
        result = given.iloc[:, kept].assign(**{column.name: _to_pandas(column) for column in quotes})
    return result  # type: ignore[no-any-return]


# polars' own converters need pyarrow, which pandas users may not have.
def _from_pandas(column: Any) -> pl.Series:
    if column.dtype.kind in "iu":
        # Through floats, a long report number would lose digits, and gain a decimal point.
        numbers = pl.Series(column.to_numpy(f"{column.dtype.kind}8", na_value=0))
        return numbers.set(pl.Series(column.isna().to_numpy()), None)
    if column.dtype.kind == "f":
        return pl.Series(column.to_numpy(float, na_value=float("nan")), nan_to_null=True)
    # A cell may hold anything, such as a list, which can't be factorized.
    texts = column.map(str, na_action="ignore") if column.dtype == object else column
    codes, values = texts.factorize()
    return pl.Series([*map(str, values.tolist()), None], dtype=pl.String).gather(codes.astype("int64"))


def _to_pandas(column: pl.Series) -> Any:
    import pandas as pd

    if column.dtype.is_float():
        return column.to_numpy()
    words = column.drop_nulls().unique()
    places = column.cast(pl.Enum(words)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    return pd.array(words.to_list(), dtype="string").take(places, allow_fill=True)
