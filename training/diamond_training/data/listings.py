"""A stock as training data: the stones to learn from, and why each other row was set aside."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from diamond_pricer.errors import TrainingError
from diamond_pricer.stock.merging import MergedStock
from diamond_pricer.stones.fields import COLUMN
from diamond_pricer.stones.messages import Mask, Message, Places, RowMessages
from diamond_pricer.stones.rules import lacks_depth
from diamond_training.data.folds import stones_of
from diamond_training.data.markets import markets_of
from diamond_training.data.priced import PricedStones, month_number
from diamond_training.data.typos import mistyped_prices
from diamond_training.estimators.general import load_general
from diamond_training.recipe import Recipe

MOST_ROWS = 3_000_000
# The fewest stones in all. From the general model, each market needs as many.
FEWEST_FROM_GENERAL, FEWEST_FROM_SCRATCH = 5, 50
_FEWEST_OF_A_MARKET_FROM_SCRATCH = 20
# The fewest stones of a market that differ from one another.
_FEWEST_DIFFERENT, _FEWEST_DIFFERENT_FROM_SCRATCH = 3, 15
MISTYPED = "price_looks_mistyped"


@dataclass(frozen=True)
class Listings:
    stock: MergedStock
    # Every row of the stock, in order. `messages` refuses those that are set aside.
    listed: PricedStones
    messages: RowMessages
    supplier_names: list[str]

    @property
    def kept(self) -> Mask:
        return self.messages.having("ok")

    def set_aside_as(self, code: str) -> Mask:
        groups = [bool(group) and group[0].code == code for group in self.messages.groups]
        return np.asarray(np.array(groups)[self.messages.group_of] & ~self.kept)

    def rows_set_aside_for(self, reason: str) -> Places:
        return np.flatnonzero((np.array(self.messages.reasons()) == reason)[self.messages.group_of] & ~self.kept)

    def example_of(self, reason: str) -> str:
        """The message of the first row that was set aside for this reason."""
        return self.messages.groups[int(self.messages.group_of[self.rows_set_aside_for(reason)[0]])][0].text

    def set_aside(self) -> dict[str, int]:
        reasons = np.array(self.messages.reasons())[self.messages.group_of[~self.kept]]
        return dict(Counter(reasons.tolist()).most_common())


def read_listings(stock: MergedStock, recipe: Recipe) -> Listings:
    if recipe.task == "price":
        stock.require_prices()
    elif np.isnan(stock.rows[:, COLUMN["cut"]]).all():
        raise TrainingError("No column gives a cut grade. Name it with --column cut=HEADER.")
    names = stock.supplier.unique(maintain_order=True)
    same_report = _same_report(stock)
    listed = PricedStones(
        stock.rows,
        stock.asking,
        stock.supplier.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp),
        _months(stock, recipe),
        stones_of(stock.rows, same_report),
        same_report == np.arange(len(stock)),
    )
    messages = _for_cut(stock) if recipe.task == "cut" else _for_price(listed, stock.messages, recipe)
    listings = Listings(stock, listed, messages, names.to_list())
    fewest = FEWEST_FROM_GENERAL if recipe.starts_from_general else FEWEST_FROM_SCRATCH
    if (usable := (listings.kept & listed.first_of_report).sum()) < fewest:
        reasons = [
            f"Set aside {rows:,}: {listings.example_of(reason)}" for reason, rows in listings.set_aside().items()
        ]
        repeats = ["Rows with one report number count once."] if usable < listings.kept.sum() else []
        raise TrainingError(" ".join([f"Training needs {fewest} usable stones, and has {usable}.", *repeats, *reasons]))
    return listings


def _same_report(stock: MergedStock) -> Places:
    """For each row, the first with its report number. The weight must agree too, so that "n/a" joins no stones."""
    number = pl.col("report").str.to_uppercase().str.extract(r"(\d[\d -]{3,}\d)").str.replace_all(r"[ -]|^0+", "")
    frame = pl.DataFrame({"report": stock.report_number, "carat": stock.rows[:, COLUMN["carat"]].round(2)})
    frame = frame.with_columns(number).with_row_index()
    first = pl.when(pl.col("report").is_null()).then("index").otherwise(pl.col("index").min().over("report", "carat"))
    return frame.select(first).to_series().to_numpy().astype(np.intp)


def _months(stock: MergedStock, recipe: Recipe) -> np.ndarray:
    """A price date that the user gives is that of every row. A date in the future counts as none."""
    if recipe.price_date or recipe.task == "cut":
        return np.full(len(stock), np.nan)
    if stock.date_doubt:
        raise TrainingError(f"{stock.date_doubt} Give the month of the prices with --price-date, as in 2027-01.")
    months = stock.month.astype(np.int64) + month_number("1970-01")
    return np.where(~np.isnat(stock.month) & (months <= month_number(f"{date.today():%Y-%m}")), months, np.nan)


def _set_aside(messages: RowMessages, rows: Mask, code: str, text: str) -> RowMessages:
    return messages.adding_where(rows & messages.having("ok"), Message("unsupported", code, None, text))


def _for_cut(stock: MergedStock) -> RowMessages:
    depth, x, y, z, cut = (stock.rows[:, COLUMN[name]] for name in ("depth", "x", "y", "z", "cut"))
    messages = _set_aside(stock.messages, np.isnan(cut), "no_cut_grade", "There is no cut grade to learn from.")
    return _set_aside(messages, lacks_depth(depth, x, y, z), "no_depth", "There is neither a depth nor measurements.")


def _variety(stones: PricedStones, recipe: Recipe) -> int:
    """One kind of stone at several prices gives the general model a level, but teaches a new model nothing."""
    return int((~stones.is_repeat()).sum()) if recipe.starts_from_general else len(np.unique(stones.stones))


def _for_price(listed: PricedStones, messages: RowMessages, recipe: Recipe) -> RowMessages:
    color, clarity, treated, hue = (listed.rows[:, COLUMN[n]] for n in ("color", "clarity", "treated", "fancy_color"))
    if not recipe.starts_from_general:
        messages = _set_aside(messages, color < 0, "fancy_color", "Only the default training learns fancy colours.")
    messages = _set_aside(messages, (color < 0) & np.isnan(hue), "no_hue", "The fancy colour has no hue.")
    messages = _set_aside(
        messages, (clarity < 0) | (treated > 0), "treated", "Treated stones are a market of their own."
    )
    messages = _set_aside(messages, np.isnan(listed.prices), "no_price", "There is no price to learn from.")
    if recipe.price_cap is not None:
        messages = _set_aside(
            messages, listed.prices > recipe.price_cap, "over_price_cap", "The price is over the cap."
        )

    fewest, different = FEWEST_FROM_GENERAL, _FEWEST_DIFFERENT
    if not recipe.starts_from_general:
        fewest, different = _FEWEST_OF_A_MARKET_FROM_SCRATCH, _FEWEST_DIFFERENT_FROM_SCRATCH
    markets = markets_of(listed.rows[messages.having("ok")])
    for market in markets:
        own = market.holds(listed.rows) & messages.having("ok")
        network = load_general().start_for(market).network(listed.rows[own][:1])
        mistyped = np.zeros_like(own)
        mistyped[own] = mistyped_prices(
            listed.rows[own], listed[own].log_per_carat - network.predict(listed.rows[own])[:, 0]
        )
        messages = _set_aside(messages, mistyped, MISTYPED, "The price is several times off that of like stones.")
        own &= ~mistyped
        count = (own & listed.first_of_report).sum()
        if count < fewest and len(markets) > 1:
            messages = _set_aside(messages, own, "too_few_of_origin", f"There are under {fewest} {market} stones.")
        elif count >= fewest and _variety(listed[own], recipe) < different:
            text = "The file lists the same few stones over and over."
            messages = _set_aside(messages, own, "too_little_variety", text)
    return messages
