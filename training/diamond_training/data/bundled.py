"""ggplot2's diamonds, which ship with the package."""

import gzip
import hashlib
from dataclasses import replace
from importlib.resources import files

import polars as pl

from diamond_pricer.stock.merging import MergedStock, merge_frame
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stones.kinds import Task
from diamond_training.recipe import Recipe

NAME = "ggplot2's diamonds"
_SHA256 = "9574730b03aba241d899c4a97511c5061b19358fab89510774fb6c24168345c4"


def bundled_stock(task: Task) -> MergedStock:
    content = gzip.decompress((files("diamond_training") / "data" / "diamonds.csv.gz").read_bytes())
    frame, options = pl.read_csv(content, infer_schema=False), ReadingOptions("total", "USD", origin=0)
    return merge_frame(frame, options, task, name=NAME, sha256=hashlib.sha256(content).hexdigest())


def is_bundled(stock: MergedStock) -> bool:
    return [file.sha256 for file in stock.files] == [_SHA256]


def for_bundled(recipe: Recipe) -> Recipe:
    """With what is known of these prices, where the user has not said otherwise."""
    return replace(
        recipe,
        from_scratch=True,
        market=recipe.market or "US online retail, asking prices",
        price_date=recipe.price_date or "2007-06",
        price_cap=recipe.price_cap or 18_823,
    )
