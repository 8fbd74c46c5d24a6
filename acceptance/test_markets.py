"""Accuracy on other dealers' price lists."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

import polars as pl
import pytest

import diamond_pricer
from acceptance.markets import figures, hold_out, train_and_score
from diamond_pricer.registry.store import Registry
from diamond_training.bundle import make_general
from tests.commands import refusal, run

NOT_THE_STONE = ["Product_id", "Price", "price_usd", "price_per_carat"]
DRAWS = 10
LAB_GROWN = ("--origin", "lab-grown")


def read(folder, name):
    return pl.read_csv(folder / f"{name}.csv", infer_schema=False)


def test_the_2007_model_prices_another_sellers_stones(price_lists, tmp_path):
    run("score", price_lists / "pycaret-diamonds.csv", "-o", tmp_path / "scored.parquet", "--model", "bundled-price")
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


def with_a_cut(scored):
    """The wholesale list's rows with no cut grade ask under half of what the rest do. Only that blank marks them."""
    return scored.filter(pl.col("Cut").is_not_null())


@pytest.mark.parametrize(
    ("name", "stones", "most_error"),
    [
        *(("pycaret-diamonds", *goal) for goal in ((5, 8.5), (20, 7.5), (100, 6.0), (None, 4.4))),
        *(("wholesale-2024", *goal) for goal in ((5, 14), (20, 11.5), (100, 9))),
        pytest.param("wholesale-2024", None, 5.0, marks=pytest.mark.xfail(reason="see docs/accuracy.md")),
    ],
)
def test_a_dealers_file_is_learnt(price_lists, tmp_path, name, stones, most_error):
    # A few stones may not show whether Price is the total, or that they are natural.
    options = ("--price-basis", "total", "--origin", "natural") if stones else ()

    def with_seed(seed):
        training, testing = hold_out(read(price_lists, name), seed, NOT_THE_STONE)
        usable = training.filter(
            pl.col("Clarity").is_not_null(), pl.any_horizontal(pl.all().str.contains("FANCY")).not_().fill_null(True)
        )
        scored = train_and_score(tmp_path / str(seed), usable[:stones], testing, *options)
        no_cut = scored.filter(pl.col("Cut").is_null())
        return figures(with_a_cut(scored), "Price") | {
            "error with no cut": figures(no_cut, "Price")["error"] if len(no_cut) else 0
        }

    with ThreadPoolExecutor(2) as pool:
        mean = pl.DataFrame(list(pool.map(with_seed, range(DRAWS if stones else 5)))).mean().row(0, named=True)
    print(f"\n{name}, {stones or 'all'} stones: {mean}")
    assert round(mean["error"], 1) <= most_error
    assert mean["coverage"] >= 85
    assert mean["refused"] <= 5


def test_the_general_model_is_remade_and_prices_the_wholesale_list(price_lists, tmp_path):
    """With the index at that list's date, and nothing learnt from it."""
    manifest, files = make_general(price_lists, date(2023, 7, 1))
    markets = manifest.metrics["by_market"]
    ref = Registry(tmp_path).add(manifest.model_copy(update={"name": "mid-2023"}), files)
    scored = diamond_pricer.score(read(price_lists, "wholesale-2024"), tmp_path, model=str(ref))
    found = figures(scored, "Price")
    print(f"\n2022 list: {markets}\nwholesale: {found}\nwith a cut grade: {figures(with_a_cut(scored), 'Price')}")
    assert round(markets["natural"]["mean_error_percent"], 1) <= 6
    assert markets["natural fancy-colour"]["median_error_percent"] <= 17
    assert found["refused"] <= 5
    assert found["coverage"] >= 80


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


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, ()) for name in ("natural-2022.parquet", "pycaret-diamonds.csv", "wholesale-2024.csv")),
        *((name, LAB_GROWN) for name in ("lab-grown-2026.csv", "lab-grown-2026-second-seller.csv")),
    ],
)
def test_a_real_list_is_read_whole_with_no_false_alarm(price_lists, tmp_path, name, options):
    run("merge", price_lists / name, "-o", tmp_path / "merged.parquet", *options)
    merged = pl.read_parquet(tmp_path / "merged.parquet")
    origin = "lab-grown" if options else "natural"
    alarms = merged.filter((pl.col("origin") != origin) | pl.col("treated").cast(pl.String).eq("true")).height
    refused = (merged["status"] != "ok").mean()
    print(f"\n{name}: {merged.height:,} rows, {alarms} false alarms, {refused:.2%} refused")
    assert alarms == 0
    assert refused < 0.01
