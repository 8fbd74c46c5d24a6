"""From listings to a model that is ready for the registry."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from importlib.metadata import version

import numpy as np
from threadpoolctl import threadpool_limits

from diamond_pricer.errors import TrainingError
from diamond_pricer.registry.manifest import (
    FORMAT_VERSION,
    Data,
    Distribution,
    GraphInterface,
    Manifest,
    Probe,
    Support,
)
from diamond_pricer.registry.model import GRAPH, LISTINGS, pack_listings
from diamond_pricer.registry.runtime import Runtime
from diamond_pricer.stones.fields import COLUMN, COLUMNS, GRADES, RANKS, Rows, at_weight
from diamond_pricer.stones.kinds import Task
from diamond_pricer.stones.stone import check_stone
from diamond_training.data.folds import FOLDS
from diamond_training.data.listings import Listings, Market, Source
from diamond_training.estimators.algorithms import ALGORITHMS, DEFAULT, NETWORK_FITS, check_algorithm
from diamond_training.estimators.estimator import Fit
from diamond_training.estimators.exported import PublishedEstimator
from diamond_training.graph.builder import OPSET
from diamond_training.graph.features import USED
from diamond_training.graph.support import FLAGS
from diamond_training.tasks.cut import fit_cut_model
from diamond_training.tasks.fitted import Fitted, Progress
from diamond_training.tasks.price import fit_price_model

SEED = 0
PROTOCOL = (
    f"{FOLDS} folds, split by stone, answered by each fold's exported graph. A fold's range or probabilities "
    "are calibrated on the other folds' errors. Rows that were set aside or refused are counted, not scored."
)
_LIBRARIES = ("numpy", "onnx", "onnxruntime", "sklearn", "skl2onnx", "xgboost", "onnxmltools")
# A model must clearly beat a table by weight. Many dealers price from a table by weight and grades, which
# nothing can then beat, so the model may trail that one by a point.
_MARGIN, _MAY_TRAIL = 0.98, 1


@dataclass(frozen=True)
class Recipe:
    name: str
    task: Task
    algorithm: str = DEFAULT
    keep_listings: bool = False
    seed: int = SEED

    def check(self, *, private_data: bool) -> None:
        check_algorithm(self.algorithm, self.task)
        holds_rows = self.algorithm != DEFAULT and ALGORITHMS[self.algorithm].keeps_rows
        if holds_rows and private_data and not self.keep_listings:
            raise TrainingError(f"A {self.algorithm} model holds rows of your file. Allow that with --keep-listings.")

    @property
    def fit(self) -> Fit:
        if self.algorithm == DEFAULT:
            return NETWORK_FITS[self.task]
        return partial(PublishedEstimator, ALGORITHMS[self.algorithm])


@dataclass(frozen=True)
class Trained:
    manifest: Manifest
    files: dict[str, bytes]
    held_out: Rows

    def weakness(self) -> str | None:
        """Why the model is not fit to go live, if it isn't."""
        scores = self.manifest.metrics
        if self.manifest.task == "cut":
            ours, plain = scores["accuracy_percent"], scores["commonest_grade_percent"]
            return None if ours > plain else f"it is right {ours}% of the time, and the commonest grade {plain}%"
        ours = scores["mean_error_percent"]
        plain, graded = scores["table_error_percent"], scores["graded_table_error_percent"]
        if ours < _MARGIN * plain and ours <= graded + _MAY_TRAIL:
            return None
        return f"its error is {ours}%, and a price-per-carat table's {min(plain, graded)}%"


def fits_needed(listings: Listings) -> int:
    origins = len(np.unique(listings.rows[:, COLUMN["origin"]])) if listings.task == "price" else 1
    return origins * (FOLDS + 1)


def fit_model(listings: Listings, recipe: Recipe, cap: float | None, progress: Progress) -> Fitted:
    # The matrices are small, so threads only slow them, and one thread gives the same sums on every run.
    with threadpool_limits(1, "blas"):
        if recipe.task == "cut":
            return fit_cut_model(listings, recipe.fit, recipe.seed, progress)
        return fit_price_model(listings, recipe.fit, recipe.seed, cap, progress)


def train(source: Source, listings: Listings, market: Market, recipe: Recipe, progress: Progress) -> Trained:
    fitted = fit_model(listings, recipe, market.cap, progress)
    rows, priced, files = listings.rows, recipe.task == "price", {GRAPH: fitted.graph}
    if recipe.keep_listings and priced:
        files[LISTINGS] = pack_listings(rows, listings.prices.astype(np.float32))
    given = [name for name in COLUMNS if not np.isnan(rows[:, COLUMN[name]]).all()]
    inputs = [name for name in given if name in (*USED[recipe.task], "x", "y", "z") or (priced and name == "origin")]
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        name=recipe.name,
        version=0,
        task=recipe.task,
        algorithm=recipe.algorithm,
        monotone=priced and recipe.algorithm == DEFAULT,
        parameters=fitted.parameters,
        seed=recipe.seed,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        libraries={"diamond-pricer": version("diamond-pricer")}
        | {name: import_module(name).__version__ for name in _LIBRARIES},
        onnx=GraphInterface(
            opset=OPSET,
            sha256=hashlib.sha256(fitted.graph).hexdigest(),
            columns=list(COLUMNS),
            ranks=RANKS,
            outputs=fitted.outputs,
            flags=FLAGS,
        ),
        data=Data(
            source=source.description, rows=len(listings.all_rows), set_aside=listings.set_aside(), sha256=source.sha256
        ),
        listings_sha256=hashlib.sha256(files[LISTINGS]).hexdigest() if LISTINGS in files else None,
        market=market.name,
        currency=listings.currency,
        price_date=market.date if priced else None,
        price_cap=market.cap if priced else None,
        inputs=inputs,
        support=fitted.support,
        protocol=PROTOCOL,
        metrics=fitted.metrics,
        distributions={name: _distribution(name, rows) for name in inputs if name not in ("x", "y", "z")},
        probes=[probe for support in fitted.support for probe in _probes(support, Runtime(fitted.graph))],
    )
    return Trained(manifest, files, fitted.held_out)


def _distribution(name: str, rows: Rows) -> Distribution:
    values = rows[:, COLUMN[name]]
    values = values[~np.isnan(values)]
    if name in GRADES:
        edges = np.arange(len(RANKS[name])) - 0.5
    else:
        # Just under a round value, so that no stone sits on an edge.
        digits = 2 if name == "carat" else 1
        edges = np.unique(np.quantile(values, np.arange(1, 10) / 10).astype(float).round(digits)) - 10**-digits / 2
    counts = np.bincount(np.searchsorted(edges, values, side="right"), minlength=len(edges) + 1)
    return Distribution(edges=edges.round(4).tolist(), shares=(counts / len(values)).round(6).tolist())


def _probes(support: Support, run: Runtime) -> list[Probe]:
    """The typical stone at three weights, with and without proportions."""
    plain = {"color": "G", "clarity": "VS2"} | support.typical
    row = np.array(check_stone(plain | {"depth": 61.73, "table": 57.21}, "price").row, np.float32)
    measured = row.copy()
    measured[[COLUMN[name] for name in "xyz"]] = np.array([6.42, 6.46, 3.975]) * np.cbrt(plain["carat"])
    lightest, heaviest = support.carat_seen
    weights = lightest * (heaviest / lightest) ** np.array([0.137, 0.419, 0.773])
    rows = np.concatenate([at_weight(row, weights), at_weight(measured, weights)])
    return [
        Probe(row=[None if value != value else value for value in row], answer=answer)
        for row, answer in zip(rows.tolist(), run(rows).tolist(), strict=True)
    ]
