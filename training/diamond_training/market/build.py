"""Fits the general model's three markets, and puts them in one graph."""

from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from math import inf
from pathlib import Path

import numpy as np

from diamond_pricer.registry.manifest import Support
from diamond_pricer.stones.fields import RANKS
from diamond_training.data.markets import Market
from diamond_training.data.priced import PricedStones
from diamond_training.data.typos import mistyped_prices
from diamond_training.estimators.correction import Nuisance, correct
from diamond_training.estimators.estimator import TrainingSet
from diamond_training.estimators.general import Start
from diamond_training.estimators.networks import Network, new_price_network, partly_hidden, price_gradient
from diamond_training.estimators.weights import Schedule
from diamond_training.graph.features import Inputs, Ramp, measure
from diamond_training.graph.market_encoding import STEEPEST_FALL, market_encoding
from diamond_training.graph.ranges import Ranges
from diamond_training.graph.rules import MEDIUM, Rule, flags_of
from diamond_training.graph.support import extended, find_support, hues_of, weight_limits
from diamond_training.market import assumptions, lists
from diamond_training.market.index import LAST_DAY
from diamond_training.tasks.cross_validation import Method, cross_validate
from diamond_training.tasks.fitted import Fitted, Progress
from diamond_training.tasks.market_model import MarketModel, export
from diamond_training.tasks.price import assemble

WHITE, LAB_GROWN, FANCY = Market("natural", False), Market("lab-grown", False), Market("natural", True)
_SCHEDULES = {
    WHITE: Schedule(steps=50_000, rate=0.004, hidden_penalty=1e-6, linear_penalty=1e-7),
    FANCY: Schedule(steps=6000, rate=0.005, hidden_penalty=3e-4, linear_penalty=1e-6),
}
# Small stones cost more for each carat. The index then makes the fall steeper, and the two must stay within the bound.
_STEEPEST_LISTED_FALL = 0.3
# Half the range, in log price, that is added for other sellers and months. Lab-grown sellers differ up to fourfold.
_UNKNOWN_MARKET = {WHITE: 0.45, FANCY: 0.5, LAB_GROWN: 0.62}
_FEWEST_OF_A_HUE = 10
_LAB_GROWN_WEIGHTS = np.array([0.3, 5], np.float32)


@dataclass(frozen=True)
class Built:
    # Its metrics are the 2022 list's, cross-validated before any index or assumption.
    fitted: Fitted
    starts: list[Start]
    natural: PricedStones
    listed_rows: int


def _fit_network(market: Market, training: TrainingSet) -> Network:
    measures, rng = measure(training.rows), np.random.default_rng(training.seed)
    inputs = Inputs.fit(measures, "price")
    encoding = market_encoding(inputs, measures, is_fancy=market.fancy)
    gentler = replace(encoding, least=[least * _STEEPEST_LISTED_FALL / STEEPEST_FALL for least in encoding.least])
    network = new_price_network(training, inputs, gentler, rng)
    hidden = partly_hidden(training, rng)
    # A feature that never varies gets no gradient, so it must start with no weight.
    features = network.features(np.concatenate([training.rows, hidden]))
    network.weights.layers[0][np.ptp(features, axis=0) == 0] = 0
    trained = network.trained([(training.rows, 0.8), (hidden, 0.2)], price_gradient(training), _SCHEDULES[market], rng)
    return replace(trained, encoding=encoding)


def build_general(folder: Path, progress: Progress, day: date = LAST_DAY) -> Built:
    natural, listed_rows = lists.read_natural(folder)
    kept, white = np.ones(len(natural), bool), WHITE.holds(natural.rows)
    kept[white] = ~mistyped_prices(natural.rows[white], natural[white].log_per_carat)
    methods = {market: Method(partial(_fit_network, market), allows_for_levels=False) for market in (WHITE, FANCY)}
    validated = cross_validate(natural, kept, methods, progress)
    measured = assemble(natural, kept, validated)
    measured.metrics["refused"] += listed_rows - len(natural)

    models = {}
    for market, result in validated.items():
        model = result.models[-1]
        assert isinstance(model.estimator, Network)
        network = assumptions.with_unseen_grades(model.estimator, natural.rows[market.holds(natural.rows)])
        # The index is of white stones. Fancy colours stay at the list's level.
        network = network if market.fancy else assumptions.indexed(network, day)
        models[market] = replace(model, estimator=network, support=_with_assumed_grades(model))
    models[LAB_GROWN] = _lab_grown(lists.read_lab_grown(folder), models[WHITE])

    final = {market: _for_any_seller(models[market], market) for market in (WHITE, LAB_GROWN, FANCY)}
    flags = flags_of([rule for model in final.values() for rule in model.rules])
    fitted = replace(
        measured,
        graph=export([*final.values()], flags),
        flags=flags,
        support=[model.support for model in final.values()],
    )
    starts = [Start.of(market, model.support, model.estimator) for market, model in final.items()]
    return Built(fitted, starts, natural[kept], listed_rows)


def _with_assumed_grades(model: MarketModel) -> Support:
    finish = ["Poor", "Fair", "Good", "Very Good", "Excellent"]
    priced = {"cut": finish, "polish": finish, "symmetry": finish, "lab": RANKS["lab"]}
    if model.support.fancy:
        hues = hues_of(model.measures)
        priced["hue"] = [hue for hue in model.support.grades["hue"] if (hues == hue).sum() >= _FEWEST_OF_A_HUE]
    return model.support.model_copy(update={"grades_priced": priced})


def _lab_grown(stones: PricedStones, white: MarketModel) -> MarketModel:
    """The natural network, corrected to two sellers' lists and then set at the middle of seven sellers."""
    start = Start.of(WHITE, white.support, white.estimator).for_lab_grown()
    sellers = np.eye(stones.suppliers.max() + 1)
    training = TrainingSet(stones.rows, stones.log_per_carat)
    network, levels = correct(start, training, Nuisance(sellers[stones.suppliers], sellers))
    misses = training.target - levels[stones.suppliers] - network.predict(stones.rows)[:, 0]
    measures = measure(stones.rows)
    support = extended(find_support(measures, "price"), white.support)
    # Polish and symmetry are taken over from natural stones, so they count as seen wherever those were.
    seen = {"grades": white.support.grades | support.grades, "carat": weight_limits(_LAB_GROWN_WEIGHTS)}
    # The same width for every stone, since the spread between sellers dwarfs it.
    ranges = Ranges([Ramp("carat", 0, 1)], np.zeros(1), float(np.log(np.quantile(np.abs(misses), 0.9))))
    estimator = assumptions.at_the_sellers_middle(network)
    return MarketModel(estimator, support.model_copy(update=seen), measures, float(stones.prices.max()), ranges=ranges)


def _for_any_seller(model: MarketModel, market: Market) -> MarketModel:
    always = Rule("carat", -inf, inf, doubt=MEDIUM, widening=_UNKNOWN_MARKET[market])
    return replace(model, general_seen={}, more_rules=[always])
