"""From listings to a model that is ready for the registry."""

import hashlib
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

import numpy as np
from threadpoolctl import threadpool_limits

from diamond_pricer.pricing.served import ServedModel, served_model
from diamond_pricer.registry.binding import Binding
from diamond_pricer.registry.manifest import Data, Manifest
from diamond_pricer.registry.model import GRAPH, LISTINGS, Model, pack_listings
from diamond_pricer.registry.outputs import Outputs
from diamond_pricer.registry.runtime import Runtime
from diamond_training.data import bundled
from diamond_training.data.listings import Listings
from diamond_training.data.markets import Market
from diamond_training.estimators.adaptation import adapt
from diamond_training.estimators.algorithms import fit_for
from diamond_training.estimators.general import load_general
from diamond_training.manifest import manifest_of
from diamond_training.recipe import Recipe
from diamond_training.tasks.cross_validation import Method
from diamond_training.tasks.cut import fit_cut_model
from diamond_training.tasks.fitted import Fitted, Progress
from diamond_training.tasks.price import fit_price_model


@dataclass(frozen=True)
class Trained:
    manifest: Manifest
    files: dict[str, bytes]
    # For every row of the stock, from a fold that never saw that stone. A cut model has only the rows that it learnt.
    held_out: Outputs

    @cached_property
    def model(self) -> ServedModel:
        runtime = Runtime(self.files[GRAPH], self.manifest.searches_neighbours)
        return served_model(Model(self.manifest, Binding(self.manifest), runtime, self.files.get(LISTINGS)))


def _method(recipe: Recipe, market: Market) -> Method:
    if not recipe.starts_from_general:
        return Method(fit_for(recipe.algorithm, "price"), price_cap=recipe.price_cap)
    start = load_general().start_for(market)
    return Method(partial(adapt, start), start.support, recipe.price_cap)


def _fit(listings: Listings, recipe: Recipe, progress: Progress) -> Fitted:
    listed, kept = listings.listed, listings.kept
    # The matrices are small, so threads only slow them, and one thread gives the same sums on every run.
    with threadpool_limits(1, "blas"):
        if recipe.task == "price":
            return fit_price_model(listed, kept, partial(_method, recipe), progress)
        fit = fit_for(recipe.algorithm, "cut")
        return fit_cut_model(listed.rows[kept], listed.stones[kept], int((~kept).sum()), fit, progress)


def train(listings: Listings, recipe: Recipe, progress: Progress) -> Trained:
    fitted, stones, stock = _fit(listings, recipe, progress), listings.listed[listings.kept], listings.stock
    priced, files = recipe.task == "price", {GRAPH: fitted.graph}
    if recipe.keep_listings and priced:
        files[LISTINGS] = pack_listings(stones.rows, stones.prices.astype(np.float32))
    checksums = [file.sha256 for file in stock.files]
    data = Data(
        # Any client may read the manifest, so it names no file and no supplier.
        source=bundled.NAME if bundled.is_bundled(stock) else "a stock file" if len(checksums) == 1 else "stock files",
        rows=len(stock),
        set_aside=listings.set_aside(),
        sha256=checksums[0] if len(checksums) == 1 else hashlib.sha256("".join(checksums).encode()).hexdigest(),
        files_sha256=checksums,
    )
    month = recipe.price_date or max((market.price_date or "" for market in fitted.support), default="")
    manifest = manifest_of(
        fitted,
        recipe,
        stones.rows,
        data,
        starts_from=load_general().label if recipe.starts_from_general else None,
        listings_sha256=hashlib.sha256(files[LISTINGS]).hexdigest() if LISTINGS in files else None,
        currency=stock.currency,
        price_date=(month or f"{date.today():%Y-%m}") if priced else None,
        price_date_assumed=priced and not month,
    )
    return Trained(manifest, files, fitted.held_out)
