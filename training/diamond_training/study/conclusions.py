"""What to take from the results. Every sentence is made from this run's figures."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from diamond_training.estimators.algorithms import DEFAULT
from diamond_training.study.entrants import TITLES


def conclusions(results: dict[str, Any]) -> Iterator[str]:
    prices = results["ours"]["price"]
    best = min(prices, key=lambda name: prices[name]["mean_error_percent"])
    rival = min((name for name in prices if name != DEFAULT), key=lambda name: prices[name]["rmse"])
    yield (
        f"For price, the lowest mean error on stones never seen is {prices[best]['mean_error_percent']:.1f}% "
        f"({TITLES[best]}): train it with --algorithm {best}. Our network's RMSE is {prices[DEFAULT]['rmse']:,.0f}, "
        f"against {prices[rival]['rmse']:,.0f} for the best published algorithm ({TITLES[rival]}), whose folds "
        f"range from {min(prices[rival]['folds']):,.0f} to {max(prices[rival]['folds']):,.0f}."
    )
    forest = prices["random-forest"]
    field, share = max(forest["cheaper_percent"].items(), key=lambda item: item[1])
    swap = (
        f", and moves {forest['swap_percent']:.1f}% when the diameters are swapped" if "swap_percent" in forest else ""
    )
    yield (
        f"Error is not everything. The paper's winner, the random forest, lowers the price of {share:.0f}% of stones "
        f"when their {field.replace('color', 'colour')} improves{swap}. Our network lowers "
        f"{max(prices[DEFAULT]['cheaper_percent'].values()):.0f}%."
    )
    if cuts := results["ours"].get("cut"):
        top = max(cuts, key=lambda name: cuts[name]["accuracy"])
        yield (
            f"For cut, the best accuracy is {cuts[top]['accuracy']:.1f}% ({TITLES[top]}). With a random split and "
            f"the diameters as listed, a model can show {results['helped']['cut']['random']:.1f}%; the same model "
            f"keeps {results['helped']['cut']['report_order']:.1f}% on stones as a report prints them."
        )
        stages = {way: scores["rmse"] for way, scores in results["two_stages"].items()}
        verdict = "helps" if stages["predicted_cut"] < 0.99 * stages["no_cut"] else "gains nothing"
        yield (
            f"Predicting the cut first and the price second {verdict}: RMSE {stages['predicted_cut']:,.0f}, "
            f"against {stages['no_cut']:,.0f} for one model that is given no cut."
        )
    else:
        yield "Cut is left out: it needs at least two cut grades, the table, and the depth or the measurements."
    boosting = np.min([prices[name]["rmse"] for name in ("xgboost", "boosted-trees")])
    lead = "Boosting beats bagging" if boosting < forest["rmse"] else "Bagging beats boosting"
    yield f"{lead} on price, at the settings used here: RMSE {boosting:,.0f} boosted, and {forest['rmse']:,.0f} bagged."
    if "published" in results:
        outcomes = Counter(row["outcome"] for row in results["published"])
        yield (
            f"Of the {outcomes.total()} published figures, {outcomes['beaten']} are beaten, {outcomes['matched']} "
            f"matched and {outcomes['missed']} missed. The paper's AUC of 1.00 comes from giving the classifier "
            f"the answer; without it, the AUC is {results['auc']['without']['auc']:.2f}."
        )
