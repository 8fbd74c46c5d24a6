"""Why a stone costs what it does. It only asks the model for prices, so it works for any algorithm."""

from math import factorial, isnan
from typing import Any, Literal

import numpy as np

from diamond_pricer.errors import UnsupportedStone
from diamond_pricer.pricing.answers import Alternative, Explanation, Part, WeightPoint
from diamond_pricer.pricing.served import PriceModel, round_money
from diamond_pricer.pricing.support import support_for
from diamond_pricer.registry.manifest import Support
from diamond_pricer.stones.fields import COLUMN, COLUMNS, GRADES, RANKS, Rows, at_weight, describe
from diamond_pricer.stones.grades import KEY_WEIGHTS
from diamond_pricer.stones.stone import CHECKERS, Stone, to_rows

_FACTORS: tuple[Literal["carat", "color", "clarity", "cut", "rest"], ...] = ("carat", "color", "clarity", "cut", "rest")
_CARAT = COLUMN["carat"]
# Popular weights have hundreds of listings, and a chart needs a spread.
_LISTINGS, _OF_ONE_WEIGHT, _CANDIDATES = 12, 3, 300


def _shapley(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Every mix of two stones' factors, and the weights that turn those mixes' prices into fair shares."""
    mixes = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
    others = mixes.sum(axis=1, keepdims=True) - mixes
    orders = np.array([factorial(k) * factorial(count - 1 - k) for k in range(count)]) / factorial(count)
    return mixes, np.where(mixes, 1, -1) * orders[others]


_MIXES, _SHARES = _shapley(len(_FACTORS))
_FACTOR_OF = [_FACTORS.index(name) if name in _FACTORS else -1 for name in COLUMNS]


def explain(model: PriceModel, stone: Stone) -> Explanation:
    (row,) = rows = to_rows([stone])
    (quote,) = model.answer([stone], rows)
    if isinstance(quote, UnsupportedStone):
        raise quote
    support = support_for(model.manifest, stone["origin"])
    return {
        "quote": quote,
        "parts": _parts(model, support, row, quote["price"]),
        "alternatives": _alternatives(model, support, row, quote["price"]),
        "by_weight": _by_weight(model, support, row),
        "listings": _nearest_listings(model, row),
    }


def _parts(model: PriceModel, support: Support, row: Rows, price: float) -> list[Part]:
    (typical,) = to_rows([CHECKERS["price"].from_mapping(support.typical)])
    if isnan(row[COLUMN["cut"]]):
        typical = np.where(np.arange(len(row)) == COLUMN["cut"], row, typical)
    # The stone is resized to each mix's weight, so that its proportions count under "rest" alone.
    resized = at_weight(row, np.where(_MIXES[:, 0], row[_CARAT], typical[_CARAT]))
    prices = model.table(np.where(_MIXES[:, _FACTOR_OF], resized, typical))[:, 0]
    moves = (prices @ _SHARES).round(0 if min(price, prices[0]) >= 100 else 2)
    moves[np.abs(moves).argmax()] += price - prices[0] - moves.sum()
    ours, usual = describe(row), describe(typical)
    words = (f"{usual['carat']:g} ct", usual["shape"], usual["color"], usual["clarity"], usual.get("cut"))
    ours |= {"carat": f"{ours['carat']:g} ct", "rest": "shape, proportions and finish"}
    return [
        Part(factor="typical", label=" ".join(filter(None, words)), amount=float(prices[0])),
        *(
            Part(factor=factor, label=ours.get(factor, "not given"), amount=round(move, 2) + 0.0)
            for factor, move in zip(_FACTORS, moves.tolist(), strict=True)
        ),
    ]


def _alternatives(model: PriceModel, support: Support, row: Rows, price: float) -> list[Alternative]:
    """The next grade up and down, among those that the model has seen."""
    changes: list[tuple[str, Literal["up", "down"], int]] = []
    for field, seen in support.grades.items():
        if GRADES[field].scale.ordered:
            ranks, now = [RANKS[field].index(grade) for grade in seen], row[COLUMN[field]]
            changes += [(field, "down", rank) for rank in ranks if rank < min(now, ranks[-1])][-1:]
            changes += [(field, "up", rank) for rank in ranks if rank > now][:1]
    if not changes:
        return []
    rows = np.tile(row, (len(changes), 1))
    for changed, (field, _, rank) in zip(rows, changes, strict=True):
        changed[COLUMN[field]] = rank
    return [
        Alternative(field=field, direction=direction, grade=RANKS[field][rank], price=new, change=round(new - price, 2))
        for (field, direction, rank), new in zip(changes, model.table(rows)[:, 0].tolist(), strict=True)
    ]


def _by_weight(model: PriceModel, support: Support, row: Rows) -> list[WeightPoint]:
    carat = round(float(row[_CARAT]), 4)
    lightest, heaviest = max(support.carat[0], carat / 1.7), min(support.carat[1], carat * 1.7)
    steps = [weight - gap for weight in KEY_WEIGHTS for gap in (0.01, 0)]
    weights = np.round([*np.linspace(lightest, heaviest, 40), *steps], 2 if carat >= 0.1 else 3)
    weights = np.unique([carat, *weights[(weights >= lightest) & (weights <= heaviest)]])
    table = model.table(at_weight(row, weights)).tolist()
    return [
        WeightPoint(carat=weight, price=price, low=low, high=high)
        for weight, (price, _, low, high, *_) in zip(weights.tolist(), table, strict=True)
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
