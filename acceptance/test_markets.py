"""Accuracy on other dealers' price lists."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from acceptance.markets import figures, hold_out, train_and_score
from tests.commands import refusal, run

NOT_THE_STONE = ["Product_id", "Price", "price_usd", "price_per_carat"]
LAB_GROWN = ("--origin", "lab-grown")


def read(folder, name):
    return pl.read_csv(folder / f"{name}.csv", infer_schema=False)


def test_bundled_model_prices_another_sellers_stones(price_lists, tmp_path):
    run("score", price_lists / "pycaret-diamonds.csv", "-o", tmp_path / "scored.parquet")
    scored = pl.read_parquet(tmp_path / "scored.parquet")
    unlike = scored.filter(
        pl.col("Carat Weight").cast(float) >= 2,
        pl.col("Color").is_in(["D", "E", "F"]),
        pl.col("Clarity").is_in(["VS1", "VVS2", "VVS1", "IF", "FL"]),
    )
    found = figures(scored, "Price")
    print(f"\nall: {found}\n{unlike.height} with no like: {figures(unlike, 'Price')}")
    assert found["refused"] <= 1
    assert found["rmse"] <= 1700
    assert found["error"] <= 8
    assert unlike["quote_confidence"].to_list() == ["low"] * 226


@pytest.mark.parametrize(
    ("name", "stones", "most_error"),
    [
        ("pycaret-diamonds", None, 4.5),
        ("pycaret-diamonds", 100, 6.5),
        ("wholesale-2024", None, 5.2),
        pytest.param("wholesale-2024", 100, 8.5, marks=pytest.mark.xfail(reason="see docs/accuracy.md")),
    ],
)
def test_a_dealers_file_is_learnt(price_lists, tmp_path, name, stones, most_error):
    # A hundred stones of much the same weight may not show whether Price is the total.
    options = ("--price-basis", "total") if stones else ()

    def with_seed(seed):
        training, testing = hold_out(read(price_lists, name), seed, NOT_THE_STONE)
        return figures(train_and_score(tmp_path / str(seed), training[:stones], testing, *options), "Price")

    with ThreadPoolExecutor(2) as pool:
        mean = pl.DataFrame(list(pool.map(with_seed, range(5)))).mean().row(0, named=True)
    print(f"\n{name}, {stones or 'all'} stones: {mean}")
    assert round(mean["error"], 1) <= most_error
    assert mean["coverage"] >= 85 if stones else 87 <= mean["coverage"] <= 93
    assert mean["refused"] < (15 if stones else 2)


def test_lab_grown_stock_is_never_taken_for_natural(price_lists, tmp_path):
    listed = price_lists / "lab-grown-2026.csv"
    assert "--origin" in refusal("score", listed)
    assert "--origin" in refusal("train", listed, "--models", tmp_path)
    print(run("train", listed, "--models", tmp_path, "--promote", *LAB_GROWN).stdout)


def test_one_model_for_both_origins_is_as_good_as_two(price_lists, tmp_path):
    names = ["carat", "color", "clarity", "cut", "polish", "symmetry", "certificate_lab", "price_usd"]
    natural = read(price_lists, "pycaret-diamonds")[:, [0, 2, 3, 1, 4, 5, 6, 7]]
    markets = {
        "natural": natural.rename(dict(zip(natural.columns, names, strict=True))),
        "lab-grown": read(price_lists, "lab-grown-2026")[names],
    }
    splits = {o: hold_out(m.with_columns(origin=pl.lit(o)), 0, NOT_THE_STONE) for o, m in markets.items()}
    together = train_and_score(tmp_path / "both", *(pl.concat(side) for side in zip(*splits.values(), strict=True)))
    for origin, split in splits.items():
        alone = figures(train_and_score(tmp_path / origin, *split), "price_usd")
        shared = figures(together.filter(origin=origin), "price_usd")
        print(f"\n{origin}: alone {alone}, together {shared}")
        assert shared["error"] <= 1.1 * alone["error"]


@pytest.mark.parametrize("name", ["pycaret-diamonds", "wholesale-2024", "lab-grown-2026"])
def test_the_study_runs_on_a_dealers_file(price_lists, tmp_path, name):
    run("study", price_lists / f"{name}.csv", "--quick", "-o", tmp_path, *(LAB_GROWN if "lab" in name else ()))
    assert "Cut is left out" in (tmp_path / "report.html").read_text("utf-8")
