"""Three ways to test an algorithm. Under each, nothing is fitted to test rows."""

from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np
from sklearn.model_selection import ParameterGrid

from diamond_pricer.stones.fields import GRADES
from diamond_pricer.stones.kinds import Floats, Task
from diamond_training.data.folds import in_report_order, split_by_stone
from diamond_training.estimators.algorithms import ALGORITHMS
from diamond_training.estimators.estimator import SEED
from diamond_training.study.consistency import consistency
from diamond_training.study.entrants import Entrant, Predict
from diamond_training.study.scores import Scores, headline, score
from diamond_training.study.stock import Picked, Stock

_SEARCH_ROWS = 8000


@dataclass(frozen=True)
class Trial:
    scores: Scores
    # For every stone, where the protocol holds each out in turn.
    held_out: Floats | None = None


def random_parts(count: int, *shares: float) -> list[Picked]:
    ends = (np.cumsum(shares) * count).astype(int)
    return np.split(np.random.default_rng(SEED).permutation(count), ends)


def random_folds(count: int, folds: int) -> Picked:
    return np.random.default_rng(SEED).permutation(count) % folds


def fields_for(task: Task, stock: Stock, *extra: str) -> list[str]:
    return [name for name in stock.varied() if name != task] + list(extra)


def _timed(entrant: Entrant, training: Stock, testing: Stock) -> tuple[Predict, Floats, Scores]:
    started = perf_counter()
    predict = entrant.fit(training)
    fitted = perf_counter()
    predicted = predict(testing)
    times = {"train_seconds": round(fitted - started, 2), "score_seconds": round(perf_counter() - fitted, 3)}
    return predict, predicted, times


def _fold_scores(entrant: Entrant, stock: Stock, folds: int) -> list[float]:
    fold_of = random_folds(len(stock), folds)
    parts = ((stock[fold_of != fold], stock[fold_of == fold]) for fold in np.unique(fold_of))
    return [headline(entrant.task, entrant.fit(rest)(held), held.column(entrant.task)) for rest, held in parts]


def thesis_entrant(name: str, task: Task, stock: Stock) -> Entrant:
    return Entrant(name, task, fields_for(task, stock, *(["price"] if task == "cut" else [])))


def thesis(name: str, task: Task, stock: Stock, folds: int) -> Trial:
    training, testing = (stock[part] for part in random_parts(len(stock), 0.8))
    entrant = thesis_entrant(name, task, training)
    _, predicted, times = _timed(entrant, training, testing)
    return Trial(
        score(task, predicted, testing.column(task)) | times | {"folds": _fold_scores(entrant, training, folds)}
    )


def searched(name: str, task: Task, stock: Stock, folds: int) -> Trial:
    """The thesis's protocol, with settings chosen by cross-validation on a sample of its training part."""
    training, testing = (stock[part] for part in random_parts(len(stock), 0.8))
    sample, sign = training[np.arange(min(len(training), _SEARCH_ROWS))], 1 if task == "price" else -1
    options = [replace(thesis_entrant(name, task, training), settings=s) for s in ParameterGrid(ALGORITHMS[name].grid)]
    best = min(options, key=lambda entrant: sign * float(np.mean(_fold_scores(entrant, sample, folds))))
    return Trial(score(task, best.fit(training)(testing), testing.column(task)) | {"settings": best.settings})


def paper(name: str, task: Task, stock: Stock, folds: int) -> Trial:
    """Outliers are dropped, and a first fit labels the middle part, which then joins a second fit."""
    parts = [stock[part] for part in random_parts(len(stock), 0.56, 0.24)]
    training, unlabelled, testing = (part[_inside_fences(part, parts[0])] for part in parts)
    entrant = Entrant(name, task, _uncorrelated(training), derived=True)
    guessed = entrant.fit(training)(unlabelled)
    both = Stock(np.concatenate([training.rows, unlabelled.rows]), np.append(training.prices, np.maximum(guessed, 1)))
    predict, predicted, times = _timed(entrant, both, testing)
    extra = {
        "folds": _fold_scores(entrant, training, folds),
        "rmse_with_outliers": headline(task, predict(parts[2]), parts[2].prices),
        "test_rows_dropped_percent": round(100 * (1 - len(testing) / len(parts[2])), 1),
    }
    return Trial(score(task, predicted, testing.prices) | times | extra)


def _inside_fences(stock: Stock, training: Stock) -> Picked:
    """Tukey's fences: 1.5 interquartile ranges past a quartile, which is two from the middle of the quartiles."""
    inside = np.ones(len(stock), bool)
    for name in ["price", *(name for name in training.varied() if name not in GRADES)]:
        low, high = np.nanquantile(training.column(name), [0.25, 0.75])
        if high > low:
            inside &= ~(np.abs(stock.column(name) - (low + high) / 2) > 2 * (high - low))
    return inside if inside.sum() > 1 else np.ones(len(stock), bool)


def _uncorrelated(stock: Stock) -> list[str]:
    """Drops each number that is correlated above 0.9 with an earlier one."""
    kept: dict[str, Floats] = {}
    for name in (name for name in stock.varied() if name not in GRADES):
        values = np.nan_to_num(stock.column(name), nan=np.nanmedian(stock.column(name)))
        if all(abs(np.corrcoef(values, earlier)[0, 1]) <= 0.9 for earlier in kept.values()):
            kept[name] = values
    return [*kept, *(name for name in stock.varied() if name in GRADES)]


def ours(name: str, task: Task, stock: Stock, folds: int) -> Trial:
    return cross_validated(Entrant(name, task, fields_for(task, stock)), stock, split_by_stone(stock.rows, SEED, folds))


def cross_validated(entrant: Entrant, stock: Stock, fold_of: Picked) -> Trial:
    """Trained on the rows as listed, and tested with the diameters in report order."""
    task, ordered = entrant.task, replace(stock, rows=in_report_order(stock.rows))
    held_out, as_listed, places, extra = [], [], [], Scores()
    for fold in np.unique(fold_of):
        held = np.flatnonzero(fold_of == fold)
        predict, predicted, times = _timed(entrant, stock[fold_of != fold], ordered[held])
        extra = extra or times | consistency(task, predict, ordered[held[:: len(held) // 3000 + 1]])
        held_out.append(predicted)
        as_listed.append(predict(stock[held]))
        places.append(held)
    order, actual = np.argsort(np.concatenate(places)), stock.column(task)
    extra["folds"] = [headline(task, some, actual[held]) for some, held in zip(held_out, places, strict=True)]
    extra["as_listed"] = headline(task, np.concatenate(as_listed)[order], actual)
    predicted = np.concatenate(held_out)[order]
    return Trial(score(task, predicted, actual) | extra, predicted)
