"""Remakes the models that ship: `python -m diamond_training.bundle FOLDER [NAME]...`."""

import sys
from pathlib import Path
from typing import get_args

from diamond_pricer.registry.store import RESERVED, Ref, Registry
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stones.kinds import Task
from diamond_training.data.listings import open_source, read_listings
from diamond_training.estimators.algorithms import DEFAULT, names_for
from diamond_training.train import Recipe, train


def recipes() -> list[Recipe]:
    return [
        Recipe(f"{RESERVED}{task}", task, keep_listings=True)
        if algorithm == DEFAULT
        else Recipe(f"{RESERVED}{task}-{algorithm}", task, algorithm)
        for task in get_args(Task)
        for algorithm in names_for(task)
    ]


def remake(registry: Registry, recipe: Recipe) -> str:
    source = open_source(None, ReadingOptions(), recipe.task)
    listings = read_listings(source.reading, recipe.task, source.market.cap)
    trained = train(source, listings, source.market, recipe, lambda step: None)
    live = registry.history(recipe.name).live
    # A version never changes, so a different graph becomes the next one.
    if live and registry.manifest(Ref(recipe.name, live)).onnx == trained.manifest.onnx:
        return f"{recipe.name}:{live} is unchanged"
    ref = registry.add(trained.manifest, trained.files)
    registry.promote(ref)
    return f"{ref} is new"


if __name__ == "__main__":
    folder, *names = sys.argv[1:]
    for each in recipes():
        if not names or each.name in names:
            print(remake(Registry(Path(folder), bundled=Path(folder)), each), flush=True)
