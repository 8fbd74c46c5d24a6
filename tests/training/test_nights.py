"""Suppliers, months, and a promotion with nobody watching."""

import re

import numpy as np
import polars as pl
import pytest

import diamond_pricer
from tests.commands import SAMPLES
from tests.markets import made_up_stock

FILES = SAMPLES / "training"
STONE = {"carat": 1, "color": "G", "clarity": "VS2"}


@pytest.fixture(scope="module")
def first_night():
    return pl.read_csv(FILES / "night-1.csv")


def test_a_bad_night_is_not_promoted_and_an_ordinary_one_is(train, live, first_night):
    train(FILES / "night-1.csv", "--promote")
    for stock, cause in (
        (FILES / "night-2-in-cents.csv", r"level for natural stones is (99|100)\.\d\d times"),
        (FILES / "night-2-cut-short.csv", "learnt from 60 stones, and price:1 from 300"),
        (first_night.with_columns(Currency=pl.lit("EUR")), "prices are in EUR"),
        (first_night.with_columns(Shape=pl.lit("Round")), "was sure of"),
    ):
        assert re.search(cause, train(stock, "--promote", fails=True).stderr)
        assert live().model("price").label == "price:1"
    changed = first_night[:30].with_columns(pl.col("Carat") + 0.01, pl.col("Total Price") * 1.01)
    train(pl.concat([changed, first_night[30:]]).with_columns(pl.col("Total Price") * 0.97), "--promote")
    assert live().model("price").label == "price:6"


def test_dated_prices_are_quoted_at_the_latest_month(train, live, tmp_path):
    assert "Forwards" in train(FILES / "falling-prices.csv", "--promote").stdout
    scored = diamond_pricer.score(pl.read_csv(FILES / "falling-prices-today.csv"), tmp_path / "models")
    assert (scored["quote_price"] / scored["Total Price"]).median() == pytest.approx(1, abs=0.05)
    assert live().model("price").manifest.price_date == "2026-12"


def test_undated_rows_among_dated_ones_are_not_taken_for_the_latest(train, tmp_path):
    row = pl.int_range(pl.len())
    falling = made_up_stock(240).with_columns(
        pl.col("Total Price") * 1.03 ** (11 - row % 12), Date=pl.when(row % 5 > 0).then(pl.date(2026, row % 12 + 1, 15))
    )
    train(falling, "--promote")
    scored = diamond_pricer.score(made_up_stock(500, seed=1), tmp_path / "models")
    assert (scored["quote_price"] / scored["Total Price"]).median() == pytest.approx(1, abs=0.03)


LEVELS = (0.85, 0.93, 0.98, 1.02, 1.1, 1.4)
LAYOUTS = (
    lambda stock: stock,
    lambda stock: stock.select("Shape", Weight="Carat", Colour="Color", Purity="Clarity", Total="Total Price"),
    lambda stock: stock.with_columns((pl.col("Total Price") / pl.col("Carat")).round(2).alias("$/ct")).drop(
        "Total Price"
    ),
    lambda stock: stock.drop("Length", "Width", "Height").rename({"Cut": "Make"}),
    lambda stock: stock.with_columns(Measurements=pl.format("{}x{}x{}", "Length", "Width", "Height")).drop(
        "Length", "Width", "Height"
    ),
    lambda stock: stock.drop("Cut", "Table").with_columns(pl.col("Shape").str.to_uppercase()),
)


def test_suppliers_levels_are_recovered_and_the_range_covers_their_spread(train, tmp_path):
    stocks = [made_up_stock(400, seed=seed, factor=level) for seed, level in enumerate(LEVELS)]
    told = train([layout(stock[:300]) for layout, stock in zip(LAYOUTS, stocks, strict=True)], "--promote").stdout
    lines = re.findall(r"stock(\d?)\S* +300 stones +([\d.]+)(.*)", told)
    found = {int(number or 0): (float(level), bool(doubt)) for number, level, doubt in lines}
    assert [found[n][0] for n in range(6)] == pytest.approx(np.array(LEVELS) / np.median(LEVELS), rel=0.03)
    assert [n for n in found if found[n][1]] == [5]
    scored = diamond_pricer.score(pl.concat(stock[300:] for stock in stocks), tmp_path / "models")
    assert 0.87 <= (scored["quote_verdict"] == "fair").mean() <= 0.93
    assert "stock1" not in (tmp_path / "models/price/1/manifest.json").read_text()


def test_feeds_in_two_units_are_not_promoted(train):
    feeds = [made_up_stock(40), made_up_stock(40, seed=1, factor=100)]
    assert "units must differ" in train(feeds, "--promote", fails=True).stderr


def test_a_report_number_marks_one_stone(train, live):
    stock = made_up_stock(4).with_columns(pl.int_range(2_141_438_160, 2_141_438_164).alias("Report No"))
    relisted = stock.with_columns(pl.col("Total Price") + 5).drop("Depth")
    assert "has 4" in train([stock, relisted], fails=True).stderr
