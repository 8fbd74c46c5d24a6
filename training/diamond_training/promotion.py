"""Whether a new model may go live with nobody watching. Each objection is a clause: "its error is 40%"."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from diamond_pricer.pricing.served import CutModel, ServedModel
from diamond_pricer.registry.manifest import CONFIDENCE, Manifest, Support
from diamond_pricer.stones.fields import COLUMN, RANKS, Rows
from diamond_pricer.stones.stone import check_stone
from diamond_training.data.listings import FEWEST_FROM_GENERAL, FEWEST_FROM_SCRATCH
from diamond_training.data.markets import Market, markets_of
from diamond_training.data.priced import PricedStones
from diamond_training.tasks.price_metrics import errors_of, percent

# A model must clearly beat a table by weight. Many dealers price from a table by weight and grades, which
# nothing can then beat, so the model may trail that one by a point.
_MARGIN, _MAY_TRAIL = 0.98, 1
# Too few stones fill no table, so their model's error is held to this share of a flat price per carat's.
_OF_FLAT = 0.75
# Whatever that comes to, an error under the first percentage passes, and one over the second fails.
_SURELY_SOUND, _SURELY_NOISE = 25, 50
# The factor by which the level may move from the live model's.
_JUMP = 1.15
# The new model must learn from this share of as many stones as the live one did.
_FEWER = 0.5
# The share of the stones that the live model was sure of that the new one may refuse, or know nothing like.
_LOST = 0.2


@dataclass(frozen=True)
class Comparison:
    """How the model that a new one would replace does on the new stones, which it may have been trained on."""

    label: str
    stones: int
    refused: int
    # The mean error, or for a cut model the accuracy. None, with the reason, if there is none to give.
    score_percent: float | None
    reason: str | None = None


def compare(live: ServedModel, stones: PricedStones, currency: str | None) -> Comparison:
    outputs = live.outputs(stones.rows)
    given = outputs.answered
    counts = live.label, int(given.sum()), int((~given).sum())
    if not given.any():
        return Comparison(*counts, None, "refuses all of these stones")
    if isinstance(live, CutModel):
        ranks = np.array([RANKS["cut"].index(grade) for grade in live.grades])
        return Comparison(*counts, percent((ranks[live.likeliest(outputs)] == stones.rows[:, COLUMN["cut"]])[given]))
    if len({live.manifest.currency, currency} - {None}) > 1:
        return Comparison(*counts, None, f"prices in {live.manifest.currency}, so it can't be compared")
    return Comparison(*counts, errors_of(outputs["price"][given], stones.prices[given])["mean_error_percent"])


def weaknesses(manifest: Manifest) -> Iterator[str]:
    """Where the model does no better than a simple rule would."""
    scores = manifest.metrics
    if manifest.task == "cut":
        ours, plain = scores["accuracy_percent"], scores["commonest_grade_percent"]
        if ours <= plain:
            yield f"it is right {ours}% of the time, and the commonest grade {plain}%"
        return
    ours, plain, graded = (scores[f"{name}_error_percent"] for name in ("mean", "table", "graded_table"))
    if scores["stones"] < FEWEST_FROM_SCRATCH and manifest.starts_from:
        if ours > np.clip(_OF_FLAT * scores["flat_error_percent"], _SURELY_SOUND, _SURELY_NOISE):
            yield f"its error is {ours}%, so the prices hardly follow the stones"
    elif ours >= _MARGIN * plain or ours > graded + _MAY_TRAIL:
        yield f"its error is {ours}%, and a price-per-carat table's {min(plain, graded)}%"


def departures(new: ServedModel, live: ServedModel, rows: Rows) -> Iterator[str]:
    """How the new model differs too much from the user's own live one. `rows` are the new model's stones."""
    counts = [sum(market.stones for market in model.manifest.support) for model in (new, live)]
    if counts[0] < _FEWER * counts[1]:
        yield f"it learnt from {counts[0]:,} stones, and {live.label} from {counts[1]:,}"
    if new.manifest.task == "cut":
        return
    currencies = [model.manifest.currency or "no stated currency" for model in (new, live)]
    if currencies[0] != currencies[1]:
        yield f"its prices are in {currencies[0]}, and those of {live.label} in {currencies[1]}"
    ours, theirs = new.outputs(rows), live.outputs(rows)
    for market in markets_of(rows):
        both = market.holds(rows) & ours.answered & theirs.answered
        if both.sum() >= FEWEST_FROM_GENERAL:
            level = np.median(ours["price"][both] / theirs["price"][both])
            if not 1 / _JUMP <= level <= _JUMP:
                yield f"its level for {market} stones is {level:,.2f} times that of {live.label}"
    for support in live.manifest.support:
        if (lost := _share_lost(new, live, _grid(support))) > _LOST:
            market = Market.of(support)
            yield f"it refuses, or has no like of, {lost:.0%} of the {market} stones that {live.label} was sure of"


def _grid(support: Support) -> Rows:
    """Made-up stones all through a market, since a model doesn't hold its own."""
    names = ("fancy_color", "fancy_intensity") if support.fancy else ("shape", "color", "clarity")
    axes = {
        name: [RANKS[name].index(value) for value in support.grades[name]] for name in names if name in support.grades
    }
    cells = np.array([*product(np.geomspace(*support.carat_seen, 40), *axes.values())])
    rows = np.tile(np.array(check_stone(support.typical, "price").row, np.float32), (len(cells), 1))
    rows[:, [COLUMN[name] for name in ("carat", *axes)]] = cells
    return rows


def _share_lost(new: ServedModel, live: ServedModel, grid: Rows) -> float:
    theirs, ours = live.outputs(grid), new.outputs(grid)
    # Each made-up stone counts for as many real ones as were like it.
    sure = theirs["similar_stones"] * (theirs.answered & (theirs["doubt"] < CONFIDENCE.index("low")))
    return float(sure @ (~ours.answered | (ours["similar_stones"] == 0)) / max(1, sure.sum()))
