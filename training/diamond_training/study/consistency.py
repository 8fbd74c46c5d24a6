"""What an error figure doesn't show: whether a model's answers make sense next to one another."""

from dataclasses import replace

import numpy as np

from diamond_pricer.stones.fields import at_weight
from diamond_pricer.stones.kinds import Task
from diamond_training.study.entrants import Predict
from diamond_training.study.scores import Scores, headline
from diamond_training.study.stock import Stock
from diamond_training.tasks.price_metrics import percent

_SIZE = ("carat", "x", "y", "z")


def consistency(task: Task, predict: Predict, stock: Stock) -> Scores:
    base, found = predict(stock), Scores()
    if {"x", "y"} <= set(stock.varied()):
        swapped = predict(stock.with_column("x", stock.column("y")).with_column("y", stock.column("x")))
        moved = np.abs(swapped / base - 1) if task == "price" else swapped.argmax(axis=1) != base.argmax(axis=1)
        found["swap_percent"] = percent(moved)
    if task == "price":
        found["cheaper_percent"] = _better_but_cheaper(predict, stock, base)
        found["importance"] = _importance(predict, stock, headline(task, base, stock.prices))
    return found


def _better_but_cheaper(predict: Predict, stock: Stock, base: np.ndarray) -> dict[str, float]:
    """The share of stones priced lower when one grade better, or 3% heavier at the same proportions."""
    heavier = replace(stock, rows=at_weight(stock.rows, stock.column("carat") * 1.03))
    shares = {"carat": percent(predict(heavier) < base * (1 - 1e-5))}
    for name in (name for name in ("color", "clarity", "cut") if name in stock.varied()):
        grades = stock.column(name)
        seen = np.unique(grades[grades >= 0])
        room = grades < seen[-1]
        better = stock[room].with_column(name, seen[np.searchsorted(seen, grades[room]) + 1])
        shares[name] = percent(predict(better) < base[room] * (1 - 1e-5))
    return shares


def _importance(predict: Predict, stock: Stock, rmse: float) -> dict[str, float]:
    """How much RMSE rises when a field is shuffled. Weight and measurements move together."""
    order, rises = np.random.default_rng(0).permutation(len(stock)), {}
    for name in (name for name in stock.varied() if name not in _SIZE[1:]):
        shuffled = stock
        for member in _SIZE if name == "carat" else (name,):
            shuffled = shuffled.with_column(member, stock.column(member)[order])
        rises[name] = round(headline("price", predict(shuffled), stock.prices) - rmse, 1)
    return rises
