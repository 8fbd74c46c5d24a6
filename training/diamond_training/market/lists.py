"""Reads the outside price lists. docs/market.md says where each is from."""

from pathlib import Path

import numpy as np
import polars as pl

from diamond_pricer.stones.batch import check_batch
from diamond_pricer.stones.fields import COLUMN, RANKS
from diamond_training.data.priced import PricedStones

NATURAL = "natural-2022.parquet"
LAB_GROWN = ("lab-grown-2026.csv", "lab-grown-2026-second-seller.csv")
_NATURAL_COLUMNS = {
    "cut": "shape",
    "carat_weight": "carat",
    "cut_quality": "cut",
    "depth_percent": "depth",
    "table_percent": "table",
    "meas_length": "x",
    "meas_width": "y",
    "meas_depth": "z",
    "fluor_intensity": "fluorescence",
    "fancy_color_intensity": "fancy_intensity",
    "total_sales_price": "asking_price",
} | {name: name for name in ("color", "clarity", "lab", "polish", "symmetry", "eye_clean")}


def read_natural(folder: Path) -> tuple[PricedStones, int]:
    """The valid stones, and the list's length."""
    listed = pl.read_parquet(folder / NATURAL).with_columns(pl.col(pl.String).replace("unknown", None))
    parts = (pl.col(f"fancy_color_{part}") for part in ("overtone", "secondary_color", "dominant_color"))
    hue = pl.when(pl.col("fancy_color_dominant_color").is_not_null()).then(
        pl.concat_str(parts, separator=" ", ignore_nulls=True)
    )
    stones = _checked(listed.select(**{new: old for old, new in _NATURAL_COLUMNS.items()}, fancy_color=hue))
    # The list has only a few dozen cuts outside Very Good and Excellent, which are too few to learn from.
    cut = stones.rows[:, COLUMN["cut"]]
    cut[(cut < RANKS["cut"].index("Very Good")) | (cut > RANKS["cut"].index("Excellent"))] = np.nan
    has_hue = (stones.rows[:, COLUMN["color"]] >= 0) | ~np.isnan(stones.rows[:, COLUMN["fancy_color"]])
    return stones[has_hue], listed.height


def read_lab_grown(folder: Path) -> PricedStones:
    """With a supplier for each list."""
    lists = [
        pl.read_csv(folder / name, infer_schema=False).select(
            "shape",
            "carat",
            "color",
            "clarity",
            "cut",
            lab="certificate_lab",
            asking_price="price_usd",
            origin=pl.lit("lab-grown"),
            id=number,
        )
        for number, name in enumerate(LAB_GROWN)
    ]
    return _checked(pl.concat(lists).unique(maintain_order=True))


def _checked(frame: pl.DataFrame) -> PricedStones:
    """Any `id` is the supplier's number."""
    valid, _ = check_batch(frame.to_dicts(), "price")
    stones = PricedStones.of_one_seller(valid.rows, np.array(valid.asking_prices))
    stones.suppliers[:] = [number or 0 for number in valid.ids]
    return stones
