"""Why a stone costs what it does. It only asks the model for prices, so it works for any algorithm."""

from functools import cache
from math import factorial, isnan
from typing import Any, Literal

import numpy as np

from diamond_pricer.errors import UnsupportedStone
from diamond_pricer.pricing.answers import Alternative, Explanation, Part, WeightPoint
from diamond_pricer.pricing.served import PriceModel, round_money
from diamond_pricer.registry.manifest import Support
from diamond_pricer.stones.fields import COLUMN, COLUMNS, GRADES, RANKS, SIZES, Rows, at_weight, describe
from diamond_pricer.stones.grades import KEY_WEIGHTS, OFF_SCALE
from diamond_pricer.stones.stone import Stone, Stones, check_stone

# The fields that each factor takes from the stone. "rest" takes all others.
_WHITE_FACTORS = {name: [name] for name in ("carat", "color", "clarity", "cut", "shape")}
_FANCY_FACTORS = _WHITE_FACTORS | {"color": [], "fancy_color": ["color", "fancy_color", "fancy_intensity"]}
_CARAT, _SHAPE = COLUMN["carat"], COLUMN["shape"]
_PROPORTIONS = [COLUMN["depth"], COLUMN["table"], *SIZES]
# Popular weights have hundreds of listings, and a chart needs a spread.
_LISTINGS, _OF_ONE_WEIGHT, _CANDIDATES = 12, 3, 300


def explain(model: PriceModel, stone: Stone) -> Explanation:
    stones = Stones.of([stone])
    (quote,), (row,) = model.answer(stones), stones.rows
    if isinstance(quote, UnsupportedStone):
        raise quote
    support = model.manifest.support[model.markets.of(row)]
    offer = {"asking_price": stone.asking_price, "currency": stone.currency}
    return {
        "quote": quote,
        "stone": describe(row) | {name: value for name, value in offer.items() if value and value == value},
        "parts": _parts(model, row, quote["price"]),
        "alternatives": _alternatives(model, support, row, quote["price"]),
        "by_weight": _by_weight(model, support, row),
        "listings": _nearest_listings(model, row),
    }


@cache
def _shapley(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Every mix of two stones' factors, and the weights that turn those mixes' prices into fair shares."""
    mixes = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
    others = mixes.sum(axis=1, keepdims=True) - mixes
    orders = np.array([factorial(k) * factorial(count - 1 - k) for k in range(count)]) / factorial(max(1, count))
    return mixes, np.where(mixes, 1, -1) * orders[others]


def _typical_stone(model: PriceModel, row: Rows) -> Rows:
    """A white stone of the same origin, if the model prices those."""
    white = row.copy()
    white[COLUMN["color"]] = 0
    typical = np.array(check_stone(model.manifest.support[model.markets.of(white)].typical, "price").row, np.float32)
    if isnan(row[COLUMN["cut"]]):
        typical[COLUMN["cut"]] = np.nan
    return typical


def _parts(model: PriceModel, row: Rows, price: float) -> list[Part]:
    typical = _typical_stone(model, row)
    factors = _FANCY_FACTORS if row[COLUMN["color"]] == OFF_SCALE else _WHITE_FACTORS
    factor_of = {field: factor for factor, fields in factors.items() for field in fields}
    owners = [factor_of.get(field, "rest") for field in COLUMNS]
    differs = ((row != typical) & ~(np.isnan(row) & np.isnan(typical))).tolist()
    # Each factor doubles the work, and one that equals the typical stone's moves nothing.
    moving = list(dict.fromkeys(owner for owner, different in zip(owners, differs, strict=True) if different))
    mixes, shares = _shapley(len(moving))
    taken = mixes @ (np.array(moving, str)[:, None] == np.array(owners))
    # The stone is resized to each mix's weight, so that its proportions count under "rest" alone.
    mixed = np.where(taken, at_weight(row, np.where(taken[:, _CARAT], row[_CARAT], typical[_CARAT])), typical)
    # One shape's proportions say nothing of another's.
    mixed[np.ix_(mixed[:, _SHAPE] != row[_SHAPE], _PROPORTIONS)] = np.nan
    prices = model.outputs(mixed)["price"]
    start = float(prices[0]) if moving else price
    moves = (prices @ shares).round(0 if min(price, start) >= 100 else 2)
    if moving:
        # The largest part takes up the rounding, so that the parts sum to the price.
        moves[np.abs(moves).argmax()] += price - start - moves.sum()
    amounts = dict(zip(moving, moves.tolist(), strict=True))

    ours, usual = _labels(row), _labels(typical)
    words = (usual.get(name) for name in ("carat", "shape", "fancy_color" if usual["fancy_color"] else "color"))
    # Adding 0.0 turns a negative zero into a plain one.
    parts: list[Any] = [
        {"factor": factor, "label": ours.get(factor, "not given"), "amount": round(amounts.get(factor, 0), 2) + 0.0}
        for factor in (*factors, "rest")
    ]
    label = " ".join(filter(None, (*words, usual["clarity"], usual.get("cut"))))
    return [Part(factor="typical", label=label, amount=start), *parts]


def _labels(row: Rows) -> dict[str, Any]:
    stone = describe(row)
    fancy = " ".join(stone[name] for name in ("fancy_intensity", "fancy_color") if name in stone)
    return stone | {"carat": f"{stone['carat']:g} ct", "fancy_color": fancy, "rest": "proportions, finish and lab"}


def _alternatives(model: PriceModel, support: Support, row: Rows, price: float) -> list[Alternative]:
    """The next grade up and down, among those that the model prices."""
    changes: list[tuple[str, Literal["up", "down"], int]] = []
    for field in support.grades | support.grades_priced:
        if field in GRADES and GRADES[field].scale.ordered:
            ranks, now = [RANKS[field].index(grade) for grade in support.priced(field)], row[COLUMN[field]]
            changes += [(field, "down", rank) for rank in ranks if rank < min(now, ranks[-1])][-1:]
            changes += [(field, "up", rank) for rank in ranks if rank > now][:1]
    if not changes:
        return []
    rows = np.tile(row, (len(changes), 1))
    for changed, (field, _, rank) in zip(rows, changes, strict=True):
        changed[COLUMN[field]] = rank
    return [
        Alternative(field=field, direction=direction, grade=RANKS[field][rank], price=new, change=round(new - price, 2))
        for (field, direction, rank), new in zip(changes, model.outputs(rows)["price"].tolist(), strict=True)
    ]


def _by_weight(model: PriceModel, support: Support, row: Rows) -> list[WeightPoint]:
    carat = round(float(row[_CARAT]), 4)
    lightest, heaviest = max(support.carat[0], carat / 1.7), min(support.carat[1], carat * 1.7)
    steps = [weight - gap for weight in KEY_WEIGHTS for gap in (0.01, 0)]
    weights = np.round([*np.linspace(lightest, heaviest, 40), *steps], 2 if carat >= 0.1 else 3)
    weights = np.unique([carat, *weights[(weights >= lightest) & (weights <= heaviest)]])
    outputs = model.outputs(at_weight(row, weights))
    amounts = (outputs[name].tolist() for name in ("price", "low", "high"))
    return [
        WeightPoint(carat=weight, price=price, low=low, high=high)
        for weight, price, low, high in zip(weights.tolist(), *amounts, strict=True)
    ]


def _nearest_listings(model: PriceModel, row: Rows) -> list[dict[str, Any]]:
    if model.listings is None:
        return []
    rows, prices = model.listings

    def gap(field: str) -> Rows:
        return np.asarray(np.abs(rows[:, COLUMN[field]] - row[COLUMN[field]]))

    # A grade of colour or clarity moves a price about as far as 5% of weight does.
    distance = 20 * gap("carat") / row[_CARAT] + gap("color") + gap("clarity") + 0.2 * np.fmin(gap("cut"), 3)
    alike = np.flatnonzero(gap("shape") + gap("origin") == 0)
    if len(alike) > _CANDIDATES:
        alike = alike[np.argpartition(distance[alike], _CANDIDATES)[:_CANDIDATES]]
    ranked = alike[np.argsort(distance[alike], kind="stable")]
    weights = rows[ranked, _CARAT]
    nearer_of_same_weight = np.tril(weights[:, None] == weights, -1).sum(axis=1)
    nearest = ranked[nearer_of_same_weight < _OF_ONE_WEIGHT][:_LISTINGS]
    return [
        describe(listed) | {"price": price}
        for listed, price in zip(rows[nearest], round_money(prices[nearest]).tolist(), strict=True)
    ]
