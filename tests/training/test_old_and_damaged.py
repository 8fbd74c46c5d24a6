"""Training where some of what it finds is old or damaged."""

from datetime import date, timedelta

import polars as pl

from tests.markets import made_up_stock

STONE = {"carat": 1, "color": "G", "clarity": "VS2"}


def test_old_prices_are_dated_by_the_stones_own_market(train, live):
    today, last_year = date.today(), date.today() - timedelta(days=365)
    natural = made_up_stock(8).with_columns(Date=pl.lit(str(today)))
    grown = made_up_stock(8, seed=1, lab_grown=1).with_columns(Date=pl.lit(str(last_year)))
    train(pl.concat([natural, grown]), "--promote")
    stone = STONE | {"origin": "lab-grown"}
    quote = live().price(stone | {"asking_price": live().price(stone)["price"]})
    warnings = {warning["code"]: warning["message"] for warning in quote["warnings"]}
    assert f"from {last_year:%Y-%m}" in warnings["old_prices"]


def test_a_damaged_version_does_not_stop_the_next(train, live, tmp_path):
    train(made_up_stock(8), "--name", "shop", "--promote")
    (tmp_path / "models/shop/1/manifest.json").write_text("{")
    train(made_up_stock(8), "--name", "shop", "--promote")
    assert live().price(STONE, "shop")["model"] == {"name": "shop", "version": 2}
