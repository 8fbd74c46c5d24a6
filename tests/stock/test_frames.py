import numpy as np
import pandas as pd
import polars as pl
import pytest

import diamond_pricer
from tests.commands import SAMPLES, records, run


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
    scored = diamond_pricer.score(stock, model="bundled-price")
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


def test_pandas_and_polars_frames_are_read_alike():
    cells = {
        "Carat": [0.5, 1.5, 2.0],
        "Color": ["G"] * 3,
        "Clarity": ["VS2"] * 3,
        "Rap": ["4,000", "12,000", "16,000"],
        "Disc %": ["-25%"] * 3,
        "Price": ["3,000", "9,000", "12,000"],
        "Remarks": [None, None, "laser drilled"],
        "Stock #": [2**60 + 1, 2, 3],
    }
    by_polars = diamond_pricer.score(pl.DataFrame(cells)).select("^quote_.*$")
    by_pandas = diamond_pricer.score(pd.DataFrame(cells))[by_polars.columns]
    assert by_pandas.astype(object).where(by_pandas.notna(), None).to_numpy().tolist() == [*map(list, by_polars.rows())]
    assert by_polars["quote_asking_gap"][1] == 13_500 - by_polars["quote_price"][1]
    assert by_polars["quote_status"].to_list() == ["ok", "ok", "unsupported"]


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_an_empty_frame_has_the_same_column_types(read):
    stock = read(SAMPLES / "clean.csv")
    assert list(diamond_pricer.score(stock.head(0)).dtypes) == list(diamond_pricer.score(stock).dtypes)
