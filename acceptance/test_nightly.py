"""Merging and scoring at full size, and the ranking and the percentile on real price lists."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import diamond_pricer
from acceptance.markets import hold_out, train_and_score
from benchmarks.commands import measured
from tests.commands import COMMAND, ROOT, run
from tests.markets import made_up_stock

PER_CARAT = (pl.col("Total Price") / pl.col("Carat")).round(2)
SIZES = ["Length", "Width", "Height"]


def write_feed(folder, number, rows):
    """Four layouts in turn."""
    stock = made_up_stock(rows, seed=number, lab_grown=0.3)
    match number % 4:
        case 0:
            stock.write_csv(folder / f"{number}.csv")
        case 1:
            stock = stock.with_columns(PPC=PER_CARAT).drop("Total Price").rename({"Carat": "Wt", "Clarity": "Purity"})
            stock.write_csv(folder / f"{number}.csv", separator=";", decimal_comma=True)
        case 2:
            stock = stock.with_columns(Measurements=pl.format("{}-{}x{}", *SIZES), Date=pl.lit("25/11/2026"))
            stock.drop(SIZES).write_csv(folder / f"{number}.tsv", separator="\t")
        case _:
            stock.write_parquet(folder / f"{number}.parquet")


def test_twelve_feeds_merge_quickly_and_in_linear_time(tmp_path):
    seconds = {}
    for rows in (20_000, 200_000):
        (folder := tmp_path / str(rows)).mkdir()
        for number in range(12):
            write_feed(folder, number, rows)
        seconds[rows], memory = measured(COMMAND, "merge", *folder.iterdir(), "-o", tmp_path / "all.csv")
        print(f"\n12 files of {rows:,} rows: {seconds[rows]:.1f} s, {memory:.0f} MiB")
        assert pl.scan_csv(tmp_path / "all.csv").filter(status="ok").select(pl.len()).collect().item() == 12 * rows
    assert seconds[20_000] < 5
    assert seconds[200_000] < 12 * seconds[20_000]


@pytest.mark.parametrize("seed", range(3))
def test_planted_errors_lead_the_audit(price_lists, tmp_path, seed):
    stones = pl.read_csv(price_lists / "pycaret-diamonds.csv").sample(2000, shuffle=True, seed=seed)
    factor = np.ones(2000)
    factor[np.random.default_rng(seed).choice(2000, 40, replace=False)] = [1.25, 0.75] * 20
    stones.with_columns((pl.col("Price") * factor).round()).write_csv(tmp_path / "stock.csv")
    run("train", "stock.csv", "--models", "models", "--audit", "audit.parquet", "--price-basis", "total", cwd=tmp_path)
    rank = pl.read_parquet(tmp_path / "audit.parquet")["quote_message"].str.extract(r"^Rank (\d+) ").cast(int)
    found = (rank.filter(factor != 1) <= 40).sum()
    print(f"\nSeed {seed}: {found} of the first 40 are planted")
    assert found >= 25


@pytest.mark.parametrize(
    ("name", "not_the_stone"), [("pycaret-diamonds.csv", ["Price"]), ("wholesale-2024.csv", ["Price", "Product_id"])]
)
def test_each_tenth_of_the_percentile_holds_about_a_tenth(price_lists, tmp_path, name, not_the_stone):
    listed = pl.read_csv(price_lists / name, infer_schema=False)
    scored = train_and_score(tmp_path, *hold_out(listed, 0, not_the_stone), "--price-basis", "total")
    percentiles = scored["quote_asking_percentile"].drop_nulls()
    shares = 100 * np.histogram(percentiles, bins=10, range=(0, 100))[0] / len(percentiles)
    print(f"\n{name}, {len(percentiles):,} of {scored.height:,} stones: {shares.round(1).tolist()}")
    assert len(percentiles) > 0.9 * scored.height
    assert 7 <= shares.min() <= shares.max() <= 13


def test_the_dask_recipe_on_two_workers(tmp_path, dealer_models):
    stock = made_up_stock(4000, lab_grown=0.3)
    stock.to_pandas().to_parquet(tmp_path / "in", partition_cols=["Shape"])
    recipe = ROOT / "examples" / "score_with_dask.py"
    subprocess.run([sys.executable, recipe, tmp_path / "in", tmp_path / "out", dealer_models], check=True)
    assert len(list((tmp_path / "out").glob("*.parquet"))) == 3
    spread = pl.read_parquet(tmp_path / "out").sort("Stock #")
    assert (spread["quote_price"] - diamond_pricer.score(stock, dealer_models)["quote_price"]).abs().max() <= 1
    assert set(spread["quote_status"]) == {"ok"}
