"""Scores a pandas or polars frame."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar

import polars as pl

from diamond_pricer.pricing.pricer import Pricer
from diamond_pricer.registry.store import Registry
from diamond_pricer.stock.formats.source import frame_table
from diamond_pricer.stock.layout.headers import meanings
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stock.scoring import QUOTE_COLUMNS, Scorer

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
        headers = [str(header) for header in given.columns]
        wanted = [bool(meanings(header)) or bool(options.columns) for header in headers]
        series = [_from_pandas(given.iloc[:, n], use).alias(str(n)) for n, use in enumerate(wanted)]
        table = frame_table(pl.DataFrame(series), headers)
    else:
        raise TypeError(f"score takes a pandas or polars DataFrame, not {type(frame).__name__}.")
    scorer = Scorer(Reading(table, options), *Pricer(Registry.open(models)).both_models(model))
    quotes = pl.concat(scored.select(QUOTE_COLUMNS) for scored in scorer.frames())
    if isinstance(given, pl.DataFrame):
        result: Any = given[:, scorer.kept].hstack(quotes)
    else:
        result = given.iloc[:, scorer.kept].assign(**{column.name: _to_pandas(column) for column in quotes})
    return result  # type: ignore[no-any-return]


# polars' own converters need pyarrow, which pandas users may not have.
def _from_pandas(column: Any, wanted: bool) -> pl.Series:
    if column.dtype.kind in "iuf":
        return pl.Series(column.to_numpy(float, na_value=float("nan")), nan_to_null=True)
    if not wanted:
        return pl.repeat(None, len(column), dtype=pl.String, eager=True)
    codes, values = column.factorize()
    return pl.Series([*map(str, values.tolist()), None], dtype=pl.String).gather(codes.astype("int64"))


def _to_pandas(column: pl.Series) -> Any:
    import pandas as pd

    if column.dtype.is_float():
        return column.to_numpy()
    words = column.drop_nulls().unique()
    places = column.cast(pl.Enum(words)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    return pd.array(words.to_list(), dtype="string").take(places, allow_fill=True)
