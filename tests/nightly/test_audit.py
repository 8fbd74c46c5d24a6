import io

import numpy as np
import openpyxl
import polars as pl
import pytest

import diamond_pricer
from diamond_pricer import Pricer
from diamond_pricer.stock.audit import audit_stock
from diamond_pricer.stock.merging import merge_files
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stones.messages import Message
from tests.markets import made_up_stock
from tests.nightly.files import write_sheets


def planted(rows, seed, **factors):
    """Stock that the dealer's model hasn't seen, with the prices of rows such as `row3` multiplied."""
    scale = pl.Series([factors.get(f"row{place}", 1.0) for place in range(rows)])
    return made_up_stock(rows, seed=seed).with_columns((pl.col("Total Price") * scale).round(2))


@pytest.fixture(scope="module")
def audit(dealer_models):
    price_model, cut_model = Pricer.load(dealer_models).both_models()

    def audited(*paths, set_aside=()):
        stock = merge_files(paths, ReadingOptions())
        slip = Message("unsupported", "price_looks_mistyped", None, "It looks mistyped.")
        messages = stock.messages.adding_where(np.isin(np.arange(len(stock)), set_aside), slip)
        return audit_stock(stock, price_model, cut_model, price_model.model.run(stock.rows), messages)

    return audited


def written(audit, kind="csv"):
    audit.write(file := io.BytesIO(), kind)
    return file.getvalue()


def test_a_flagged_stone_says_how_far_off_how_sure_and_on_how_many_likes(audit, dealer_models, tmp_path):
    stock = planted(50, 11, row3=0.6, row8=10.0)
    stock.write_csv(tmp_path / "a.csv")
    result = audit(tmp_path / "a.csv", set_aside=[8])
    table = pl.read_csv(written(result))
    assert table.columns[: stock.width] == stock.columns
    by_row = {stone["row"]: (rank, stone) for rank, stone in enumerate(result.furthest(), 1)}
    rank, stone = by_row[10]
    assert rank == 1
    assert table["quote_message"][8].startswith(
        f"Rank 1 of {len(by_row)}. Asks {stone['asking_ratio'] - 1:.0%} ({stone['asking_gap']:,.0f}) over "
        f"the fair price, with {stone['confidence']} confidence and {stone['similar_stones']} like stone"
    )
    assert "under the fair price" in table["quote_message"][3]
    assert table["quote_message"][8].endswith("Not learnt from. It looks mistyped.")
    has_rank = table["quote_message"].str.starts_with("Rank").fill_null(False)
    assert has_rank.equals(table["quote_verdict"] != "fair")
    assert diamond_pricer.score(table, dealer_models)["quote_price"].equals(table["quote_price"])


def test_several_files_come_back_merged_and_need_not_still_exist(audit, tmp_path):
    paths = tmp_path / "a.csv", tmp_path / "b.csv"
    planted(20, 12).write_csv(paths[0])
    planted(20, 13, row4=3.0).write_csv(paths[1])
    result = audit(*paths)
    for path in paths:
        path.unlink()
    table = pl.read_csv(written(result))
    assert table.select("supplier", "quote_verdict").row(24) == ("b.csv", "implausible")
    assert ("b.csv", 6) in [(stone["supplier"], stone["row"]) for stone in result.furthest()]


def test_each_sheet_gets_its_own_stones_quotes(audit, tmp_path):
    write_sheets(tmp_path / "a.xlsx", One=planted(9, 14), Two=planted(6, 15, row2=3.0))
    result = audit(tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(written(result, "xlsx")))["Two"]
    row = {header.value: cell.value for header, cell in zip(sheet[3], sheet[6], strict=True)}
    assert row["quote_asking_ratio"] == pytest.approx(3, rel=0.2)
    assert pl.read_csv(written(result)).height == 15
