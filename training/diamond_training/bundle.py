"""Remakes the models that ship: `python -m diamond_training.bundle FOLDER LISTS [NAME]...`.

`LISTS` is the folder of outside price lists. Without names it remakes the general model alone, since the 2007 models'
answers are kept as they are.
"""

import hashlib
import sys
from datetime import date
from pathlib import Path
from typing import get_args

from threadpoolctl import threadpool_limits

from diamond_pricer.registry.manifest import Data, Manifest
from diamond_pricer.registry.model import GRAPH
from diamond_pricer.registry.store import RESERVED, Ref, Registry
from diamond_pricer.stones.kinds import Task
from diamond_training.data.bundled import bundled_stock, for_bundled
from diamond_training.data.listings import read_listings
from diamond_training.estimators import general
from diamond_training.estimators.algorithms import DEFAULT, names_for
from diamond_training.manifest import manifest_of
from diamond_training.market import lists
from diamond_training.market.build import build_general
from diamond_training.market.index import LAST_DAY
from diamond_training.recipe import Recipe
from diamond_training.train import train


def _show_progress(done: int, needed: int) -> None:
    print(f"Fitted {done} of {needed}", file=sys.stderr)


def make_general(folder: Path, day: date = LAST_DAY) -> tuple[Manifest, dict[str, bytes]]:
    """With natural prices moved to the given day."""
    with threadpool_limits(1, "blas"):
        built = build_general(folder, _show_progress, day)
    checksums = [hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in (lists.NATURAL, *lists.LAB_GROWN)]
    data = Data(
        source="public price lists of 2022 and 2026",
        rows=built.listed_rows,
        set_aside={"invalid or mistyped": built.listed_rows - len(built.natural)},
        sha256=checksums[0],
        files_sha256=checksums,
    )
    recipe = Recipe(general.NAME, market="The general market: online asking prices, moved by an index")
    facts = {"general": True, "currency": "USD", "price_date": f"{day:%Y-%m}", "listings_sha256": None}
    manifest = manifest_of(built.fitted, recipe, built.natural.rows, data, **facts)
    return manifest, {GRAPH: built.fitted.graph, general.NETWORKS: general.pack_networks(built.starts)}


def _make_2007(name: str) -> tuple[Manifest, dict[str, bytes]]:
    recipes = {
        f"{RESERVED}{task}" + ("" if algorithm == DEFAULT else f"-{algorithm}"): (task, algorithm)
        for task in get_args(Task)
        for algorithm in names_for(task)
    }
    task, algorithm = recipes[name]
    recipe = for_bundled(Recipe(name, task, algorithm, keep_listings=algorithm == DEFAULT))
    trained = train(read_listings(bundled_stock(task), recipe), recipe, _show_progress)
    return trained.manifest, trained.files


def remake(registry: Registry, name: str, folder: Path) -> str:
    manifest, files = make_general(folder) if name == general.NAME else _make_2007(name)
    live = registry.history(name).live
    # A version never changes, so a different graph becomes the next one.
    if live and registry.manifest(Ref(name, live)).onnx == manifest.onnx:
        return f"{name}:{live} is unchanged"
    ref = registry.add(manifest, files)
    registry.promote(ref)
    return f"{ref} is new"


if __name__ == "__main__":
    models, price_lists, *names = sys.argv[1:]
    for each in names or [general.NAME]:
        print(remake(Registry(Path(models), bundled=Path(models)), each, Path(price_lists)), flush=True)
