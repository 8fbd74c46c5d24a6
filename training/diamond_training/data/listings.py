"""A stock file as training data: the stones to learn from, and why each other row was set aside."""

import gzip
import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

from diamond_pricer.errors import TrainingError
from diamond_pricer.stock.formats.source import frame_table, open_table
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.reading import Batch, Reading
from diamond_pricer.stones.fields import COLUMN, RANKS, Rows
from diamond_pricer.stones.kinds import Task
from diamond_pricer.stones.messages import Message, RowMessages
from diamond_pricer.stones.rules import lacks_depth
from diamond_training.data.typos import mistyped_prices
from diamond_training.graph.features import Floats

FEWEST_STONES, FEWEST_OF_AN_ORIGIN = 50, 20
MOST_ROWS = 3_000_000


@dataclass(frozen=True)
class Market:
    """What is known of the prices beyond the rows themselves."""

    name: str | None = None
    date: str | None = None
    cap: float | None = None


BUNDLED_MARKET = Market("US online retail, asking prices", "2007-06", 18_823)


@dataclass(frozen=True)
class Source:
    reading: Reading
    # Goes into the manifest, so it never names a user's file.
    description: str
    sha256: str
    market: Market


@dataclass(frozen=True)
class Listings:
    task: Task
    # Every row of the file, in order.
    all_rows: Rows
    asking: Floats
    messages: RowMessages
    currency: str | None

    @property
    def kept(self) -> np.ndarray:
        return self.messages.having("ok")

    @property
    def rows(self) -> Rows:
        return np.asarray(self.all_rows[self.kept])

    @property
    def prices(self) -> Floats:
        return np.asarray(self.asking[self.kept])

    def set_aside(self) -> dict[str, int]:
        return dict(
            Counter(np.array(self.messages.reasons())[self.messages.group_of[~self.kept]].tolist()).most_common()
        )


def open_source(path: Path | None, options: ReadingOptions, task: Task) -> Source:
    """A dealer's file, or else the bundled stones."""
    if path is not None:
        reading = Reading(open_table(path, options), options, task)
        with path.open("rb") as file:
            return Source(reading, "a stock file", hashlib.file_digest(file, "sha256").hexdigest(), Market())
    if options != ReadingOptions():
        raise TrainingError("Reading options describe a FILE, and none was given.")
    content = gzip.decompress((files("diamond_training") / "data" / "diamonds.csv.gz").read_bytes())
    reading = Reading(frame_table(pl.read_csv(content, infer_schema=False)), ReadingOptions("total", "USD"), task)
    return Source(reading, "ggplot2's diamonds", hashlib.sha256(content).hexdigest(), BUNDLED_MARKET)


def read_listings(reading: Reading, task: Task, cap: float | None = None) -> Listings:
    if task == "price" and not reading.has_prices:
        raise TrainingError(
            reading.columns.price_doubt or "No column gives a price. Name it with --column price=HEADER."
        )
    if task == "cut" and "cut" not in reading.columns.place:
        raise TrainingError("No column gives a cut grade. Name it with --column cut=HEADER.")
    if reading.table.rows_about > MOST_ROWS:
        raise TrainingError(f"Training takes {MOST_ROWS:,} rows at most. Give it a sample of the file.")
    batch = _whole(reading)
    if task == "cut":
        batch = _set_aside_for_cut(batch)
    batch, currency = _set_aside_for_price(batch, reading, cap) if task == "price" else (batch, None)
    listings = Listings(task, batch.rows, batch.asking, batch.messages, currency)
    if listings.kept.sum() < FEWEST_STONES:
        reasons = ", ".join(f"{rows:,} {reason}" for reason, rows in listings.set_aside().items())
        raise TrainingError(
            f"Training needs {FEWEST_STONES} usable stones, and the file has {listings.kept.sum()}."
            + (f" Set aside: {reasons}." if reasons else "")
        )
    return listings


def _whole(reading: Reading) -> Batch:
    used = {str(place) for place in reading.columns.place.values()}
    # Other columns are emptied, so that a wide file takes no more memory than a narrow one.
    frames = (
        frame.with_columns(pl.lit(None).alias(name) for name in frame.columns if name not in used)
        for frame in reading.table.batches()
    )
    return reading.read(pl.concat(frames))


def _set_aside(batch: Batch, rows: np.ndarray, code: str, text: str) -> Batch:
    message = Message("unsupported", code, None, text)
    return replace(batch, messages=batch.messages.adding_where(rows & batch.messages.having("ok"), message))


def _set_aside_for_cut(batch: Batch) -> Batch:
    depth, x, y, z, cut = (batch.rows[:, COLUMN[name]] for name in ("depth", "x", "y", "z", "cut"))
    batch = _set_aside(batch, np.isnan(cut), "no_cut_grade", "There is no cut grade to learn from.")
    batch = _set_aside(batch, lacks_depth(depth, x, y, z), "no_depth", "There is neither a depth nor measurements.")
    return batch


def _set_aside_for_price(batch: Batch, reading: Reading, cap: float | None) -> tuple[Batch, str | None]:
    """Also gives the currency of the rows that remain."""
    color, clarity, treated, origin = (batch.rows[:, COLUMN[n]] for n in ("color", "clarity", "treated", "origin"))
    batch = _set_aside(batch, color < 0, "fancy_color", "Fancy colours are a market of their own.")
    batch = _set_aside(batch, (clarity < 0) | (treated > 0), "treated", "Treated stones are a market of their own.")
    batch = _set_aside(batch, np.isnan(batch.asking), "no_price", "There is no price to learn from.")
    stated = batch.currency.filter(batch.messages.having("ok")).mode().sort(nulls_last=True)
    currency = reading.options.currency or (stated[0] if len(stated) else None)
    foreign = batch.currency.is_not_null() & batch.currency.ne_missing(currency)
    if currency is None:
        foreign &= batch.currency != "$"
    batch = _set_aside(
        batch, foreign.to_numpy(), "other_currency", "The price is not in the same currency as the rest."
    )
    if cap is not None:
        batch = _set_aside(batch, batch.asking > cap, "over_price_cap", "The price is over --price-cap.")
    for rank, name in enumerate(RANKS["origin"]):
        own = (origin == rank) & (batch.messages.having("ok"))
        if own.sum() >= FEWEST_OF_AN_ORIGIN:
            own[own] = mistyped_prices(batch.rows[own], batch.asking[own])
            batch = _set_aside(
                batch, own, "price_looks_mistyped", "The price is several times off that of like stones."
            )
        elif (origin != rank).any():
            batch = _set_aside(batch, own, "too_few_of_origin", f"There are under {FEWEST_OF_AN_ORIGIN} {name} stones.")
    return batch, None if currency == "$" else currency
