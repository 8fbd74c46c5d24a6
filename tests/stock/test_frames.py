import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import diamond_pricer
from tests.commands import ROOT, SAMPLES, records, run
from tests.markets import made_up_stock


def test_a_polars_frame_gets_the_commands_answers():
    stock = pl.read_csv(SAMPLES / "clean.csv")
    scored = diamond_pricer.score(stock)
    assert scored.select(stock.columns).equals(stock)
    expected = records(run("score", SAMPLES / "clean.csv").stdout)
    assert scored.columns == list(expected[0])
    assert scored["quote_price"].to_list() == [float(row["quote_price"]) for row in expected]
    assert diamond_pricer.score(scored).equals(scored)


def test_a_pandas_frame_keeps_its_index_and_is_left_alone():
    stock = pd.DataFrame(
        {
            "Carat": [0.9, np.nan, 1.2],
            "Colour": pd.Categorical(["G", "H", "M"]),
            "Clarity": ["VS2", None, "SI1"],
            "Lab Grown": [False, False, False],
            7: [[1], {"a": 2}, None],
        },
        index=["b", "a", "b"],
    )
    before = stock.copy()
    scored = diamond_pricer.score(stock)
    pd.testing.assert_frame_equal(stock, before)
    pd.testing.assert_frame_equal(scored[stock.columns], stock, check_column_type=False)
    assert scored["quote_status"].tolist() == ["ok", "invalid", "unsupported"]
    assert scored["quote_price"].isna().tolist() == [False, True, True]


def test_reading_options_and_models_are_keywords(dealer_models):
    stock = pd.DataFrame({"w": [1.5], "color": "G", "clarity": "VS1", "Price": 600})
    options = {"origin": "lab-grown", "price_basis": "per-carat", "columns": {"carat": "w"}}
    (row,) = diamond_pricer.score(stock, dealer_models, model="price:2", **options).itertuples()
    assert row.quote_model == "price:2"
    assert row.quote_asking_ratio == pytest.approx(900 / row.quote_price, abs=1e-4)
    with pytest.raises(diamond_pricer.StockFileError, match="No column gives carat"):
        diamond_pricer.score(stock)


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_an_empty_frame_has_the_same_column_types(read):
    stock = read(SAMPLES / "clean.csv")
    assert list(diamond_pricer.score(stock.head(0)).dtypes) == list(diamond_pricer.score(stock).dtypes)


def test_the_dask_recipe_on_two_workers(tmp_path, dealer_models):
    stock = made_up_stock(4000, lab_grown=0.3)
    stock.to_pandas().to_parquet(tmp_path / "in", partition_cols=["Shape"])
    recipe = ROOT / "examples" / "score_with_dask.py"
    subprocess.run([sys.executable, recipe, tmp_path / "in", tmp_path / "out", dealer_models], check=True)
    assert len(list((tmp_path / "out").glob("*.parquet"))) == 3
    spread = pl.read_parquet(tmp_path / "out").sort("Stock #")
    assert (spread["quote_price"] - diamond_pricer.score(stock, dealer_models)["quote_price"]).abs().max() <= 1
    assert set(spread["quote_status"]) == {"ok"}
