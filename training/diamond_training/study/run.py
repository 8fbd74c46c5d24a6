"""Runs every trial that the data supports, on all cores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

from joblib import Parallel, delayed, parallel_config

from diamond_pricer.stock.merging import MergedStock
from diamond_pricer.stones.kinds import Floats, Task
from diamond_training.data import bundled
from diamond_training.data.listings import read_listings
from diamond_training.estimators.algorithms import ALGORITHMS, names_for
from diamond_training.estimators.estimator import SEED
from diamond_training.recipe import Recipe
from diamond_training.study import leaks, protocols
from diamond_training.study.papers import DIAMONDS, outcome
from diamond_training.study.scores import HEADLINE, lead_table
from diamond_training.study.side_studies import side_study
from diamond_training.study.stock import Stock

_MOST_ROWS, _QUICK_ROWS = 60_000, 3000
_FOLDS, _QUICK_FOLDS = {"thesis": 5, "paper": 10, "ours": 5}, {"thesis": 2, "paper": 2, "ours": 3}

Place = tuple[str, ...]


@dataclass(frozen=True)
class Findings:
    results: dict[str, Any]
    stocks: dict[Task, Stock]
    # By task and algorithm, under our protocol.
    held_out: dict[str, dict[str, Floats]]


def run_study(source: MergedStock, *, quick: bool, search: bool, progress: Callable[[str], None]) -> Findings:
    # The study takes no account of dates, so any month will do.
    started, listings = perf_counter(), read_listings(source, Recipe(from_scratch=True, price_date="2000-01"))
    whole, folds = Stock.as_listed(listings), _QUICK_FOLDS if quick else _FOLDS
    stock = whole.sample(_QUICK_ROWS if quick else _MOST_ROWS, SEED)
    stocks: dict[Task, Stock] = {"price": stock}
    if gradable := stock.gradable():
        stocks["cut"] = gradable
    is_bundled = bundled.is_bundled(source)
    results: dict[str, Any] = {
        "data": {
            "source": bundled.NAME if is_bundled else "a stock file",
            "sha256": source.files[0].sha256,
            "file_rows": len(source),
            "usable_rows": len(whole),
            "rows": len(stock),
            "fields": stock.varied(),
            "currency": source.currency,
            "folds": folds,
            "svm_rows": ALGORITHMS["svm"].most_rows,
        },
        "twins": leaks.twins(stock, folds["ours"]),
        "by_cut": leaks.by_cut(stock),
    }
    held_out: dict[str, dict[str, Floats]] = {task: {} for task in stocks}
    jobs = _jobs(stocks, folds, search=search, side_studies=is_bundled)
    with parallel_config("loky", inner_max_num_threads=1):
        done = Parallel(-1, return_as="generator")(delayed(job)() for job in jobs.values())
        for count, ((*branch, leaf), found) in enumerate(zip(jobs, done, strict=True), 1):
            progress(f"{count} of {len(jobs)}: {' '.join((*branch, leaf))}")
            if isinstance(found, protocols.Trial):
                if found.held_out is not None:
                    held_out[branch[-1]][leaf] = found.held_out
                found = found.scores
            node = results
            for key in branch:
                node = node.setdefault(key, {})
            node[leaf] = found
    results["lead_table"] = lead_table(results["thesis"])
    if is_bundled:
        results["published"] = _against_published(results)
    results["seconds"] = round(perf_counter() - started)
    return Findings(results, stocks, held_out)


def _jobs(
    stocks: dict[Task, Stock], folds: dict[str, int], *, search: bool, side_studies: bool
) -> dict[Place, Callable[[], Any]]:
    """Each job, by the place of its result."""
    jobs: dict[Place, Callable[[], Any]] = {}
    for task, stock in stocks.items():
        for name in names_for(task):
            jobs["ours", task, name] = partial(protocols.ours, name, task, stock, folds["ours"])
            jobs["thesis", task, name] = partial(protocols.thesis, name, task, stock, folds["thesis"])
            if task == "price":
                jobs["paper", task, name] = partial(protocols.paper, name, task, stock, folds["paper"])
            if search and name in ALGORITHMS and ALGORITHMS[name].grid:
                jobs["searched", task, name] = partial(protocols.searched, name, task, stock, folds["thesis"])
        jobs["helped", task] = partial(leaks.helped, task, stock, folds["ours"])
    if "cut" in stocks:
        jobs["auc",] = partial(leaks.perfect_auc, stocks["cut"])
        jobs["lda_without_slips",] = partial(leaks.lda_without_slips, stocks["cut"])
        jobs["two_stages",] = partial(leaks.two_stages, stocks["cut"], folds["ours"])
    if side_studies:
        for data in ("simulated", "iris"):
            jobs["side_studies", data] = partial(side_study, data)
    return jobs


def _against_published(results: dict[str, Any]) -> list[dict[str, Any]]:
    rows = []
    for (protocol, task), figures in DIAMONDS.items():
        for name, published in figures.items():
            reproduced = results[protocol][task][name][HEADLINE[task]]
            rows.append(
                {
                    "protocol": protocol,
                    "task": task,
                    "algorithm": name,
                    "published": published,
                    "reproduced": reproduced,
                    "outcome": outcome(task, published, reproduced),
                }
            )
    return rows
