"""Three ways in which this data flatters a model, and the thesis's proposal of pricing in two stages."""

import numpy as np

from diamond_pricer.stones.fields import RANKS
from diamond_pricer.stones.geometry import contradictions
from diamond_pricer.stones.kinds import Task
from diamond_training.data.folds import split_by_stone, stones_of
from diamond_training.estimators.estimator import SEED
from diamond_training.study.entrants import LEAKY, Entrant
from diamond_training.study.protocols import cross_validated, fields_for, random_folds, random_parts, thesis_entrant
from diamond_training.study.scores import HEADLINE, Scores, score
from diamond_training.study.stock import Stock
from diamond_training.tasks.price_metrics import errors_of, percent


def twins(stock: Stock, folds: int) -> Scores:
    stones, fold_of = stones_of(stock.rows), random_folds(len(stock), folds)
    leaked = [np.isin(stones[fold_of == fold], stones[fold_of != fold]) for fold in range(folds)]
    return {"rows": len(stock), "stones": int(stones.max()) + 1, "leaked_percent": percent(np.concatenate(leaked))}


def by_cut(stock: Stock) -> dict[str, Scores]:
    cuts, longer_first = stock.column("cut"), stock.column("x") > stock.column("y")
    return {
        RANKS["cut"][int(cut)]: {
            "rows": int((cuts == cut).sum()),
            "mean_price": round(float(stock.prices[cuts == cut].mean())),
            "mean_carat": round(float(stock.column("carat")[cuts == cut].mean()), 2),
            "longer_first_percent": percent(longer_first[cuts == cut]),
        }
        for cut in np.unique(cuts[cuts >= 0])
    }


def helped(task: Task, stock: Stock, folds: int) -> Scores:
    """One strong model, as the leaks are taken away one by one."""
    entrant = Entrant(LEAKY, task, [])
    at_random = cross_validated(entrant, stock, random_folds(len(stock), folds)).scores
    by_stone = cross_validated(entrant, stock, split_by_stone(stock.rows, SEED, folds)).scores
    return {
        "random": at_random["as_listed"],
        "by_stone": by_stone["as_listed"],
        "report_order": by_stone[HEADLINE[task]],
    }


def perfect_auc(stock: Stock) -> Scores:
    """The paper's classifier is given the cut, and asked for the cut."""
    training, testing = (stock[part] for part in random_parts(len(stock), 0.8))
    inputs = {"given_the_cut": ["cut"], "without": fields_for("cut", training)}
    return {
        case: score("cut", Entrant("random-forest", "cut", fields).fit(training)(testing), testing.column("cut"))
        for case, fields in inputs.items()
    }


def lda_without_slips(stock: Stock) -> Scores:
    """A few mistyped measurements swamp the small gap between the diameters, on which a linear model leans."""
    training, testing = (stock[part] for part in random_parts(len(stock), 0.8))
    carat, depth, x, y, z, shape = map(training.column, ("carat", "depth", "x", "y", "z", "shape"))
    sound = training[contradictions(carat, depth, x, y, z, shape) == 0]
    chances = thesis_entrant("lda", "cut", sound).fit(sound)(testing)
    return {"rows_dropped": len(training) - len(sound), **score("cut", chances, testing.column("cut"))}


def two_stages(stock: Stock, folds: int) -> dict[str, Scores]:
    """With the thesis's XGBoost for both stages, split by stone."""
    fold_of, others = split_by_stone(stock.rows, SEED, folds), fields_for("cut", stock)
    prices = {way: np.zeros(len(stock)) for way in ("true_cut", "no_cut", "predicted_cut", "mean_of_predicted_cut")}
    for fold in np.unique(fold_of):
        held = fold_of == fold
        training, testing = stock[~held], stock[held]
        cuts = Entrant("xgboost", "cut", others).fit(training)(testing).argmax(axis=1)
        with_cut = Entrant("xgboost", "price", [*others, "cut"]).fit(training)
        means = {cut: training.prices[training.column("cut") == cut].mean() for cut in np.unique(cuts)}
        prices["true_cut"][held] = with_cut(testing)
        prices["no_cut"][held] = Entrant("xgboost", "price", others).fit(training)(testing)
        prices["predicted_cut"][held] = with_cut(testing.with_column("cut", cuts.astype(float)))
        prices["mean_of_predicted_cut"][held] = [means[cut] for cut in cuts]
    return {way: errors_of(predicted, stock.prices) for way, predicted in prices.items()}
