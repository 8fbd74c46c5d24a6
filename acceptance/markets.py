"""Trains on part of a price list and scores the rest, through the command line."""

import numpy as np
import polars as pl

from tests.commands import run


def hold_out(listed, seed, not_the_stone):
    """Three quarters to train on, shuffled, and a quarter to test, with each stone on one side."""
    stone = listed.select(pl.struct(pl.exclude(not_the_stone)).rank("dense")).to_series().to_numpy() - 1
    rng = np.random.default_rng(seed)
    held = (rng.permutation(stone.max() + 1) % 4 == 0)[stone]
    return listed.filter(~held).sample(fraction=1, shuffle=True, seed=seed), listed.filter(held)


def train_and_score(folder, training, testing, *options):
    folder.mkdir(exist_ok=True)
    training.write_csv(folder / "train.csv")
    testing.write_csv(folder / "test.csv")
    run("train", folder / "train.csv", "--models", folder / "models", *options)
    scored = folder / "scored.parquet"
    run("score", folder / "test.csv", "-o", scored, "--models", folder / "models", "--model", "price:1", *options)
    return pl.read_parquet(scored)


def figures(scored, price_column):
    actual = pl.col(price_column).str.replace_all("[$,]", "").cast(float)
    priced = scored.filter(pl.col("quote_status") == "ok")
    return priced.select(
        error=100 * (pl.col("quote_price") / actual - 1).abs().mean(),
        rmse=((pl.col("quote_price") - actual) ** 2).mean().sqrt(),
        coverage=100 * actual.is_between("quote_low", "quote_high").mean(),
        refused=100 * (1 - priced.height / scored.height),
    ).row(0, named=True)
