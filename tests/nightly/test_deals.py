"""The columns that a dealer acts on, the ranking, and the summary's totals."""

import numpy as np
import openpyxl
import polars as pl
import pytest

import diamond_pricer
from diamond_pricer import Pricer
from diamond_pricer.stock.formats.source import frame_table
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stock.scoring import score_tables
from tests.commands import refusal, run
from tests.markets import made_up_stock
from tests.nightly.files import write_sheets

STONE = {"Carat": 1.0, "Color": "G", "Clarity": "VS2", "Lab Grown": "N"}


@pytest.fixture(scope="module")
def summarize(dealer_models):
    models = Pricer.load(dealer_models).both_models()
    return lambda stock: score_tables([Reading(frame_table(stock), ReadingOptions())], *models)


@pytest.fixture(scope="module")
def asking(dealer_models):
    """Stones that ask these multiples of their fair prices."""

    def stock(*stones):
        frame = pl.DataFrame([STONE | stone for stone in stones], infer_schema_length=None)
        ratios = frame.drop_in_place("ratio")
        fair = diamond_pricer.score(frame, dealer_models)["quote_price"]
        return frame.with_columns((fair * ratios).round(2).alias("Total Price"))

    return stock


def ids(summary):
    return [stone["id"] for stone in summary["furthest"]]


def test_a_file_gains_the_percentile_the_gap_and_the_discount(dealer_models):
    stock = pl.DataFrame(
        [
            STONE | {"Carat": 1.5, "Total Price": price, "Currency": currency, "List Price EUR": listed}
            for price, currency, listed in [(11_000, "EUR", 12_000), (None, "EUR", 12_000), (11_000, "EUR", None)]
        ]
    )
    scored = diamond_pricer.score(stock, dealer_models)
    stone = {"carat": 1.5, "color": "G", "clarity": "VS2", "asking_price": 11_000}
    quote = Pricer.load(dealer_models).price(stone)
    percentile, gap = quote["asking_percentile"], 11_000 - quote["price"]
    discount = round(100 * (quote["price"] / 18_000 - 1), 1)
    assert scored.columns[-4:] == [
        "quote_message",
        "quote_asking_percentile",
        "quote_asking_gap",
        "quote_list_discount",
    ]
    assert percentile is not None
    assert scored[:, -3:].rows() == [(percentile, gap, discount), (None, None, discount), (percentile, gap, None)]


def test_nothing_is_set_against_a_price_in_another_currency(dealer_models):
    stock = pl.DataFrame(STONE | {"Total Price": 6000, "Currency": "USD", "Rap": 9000})
    assert diamond_pricer.score(stock, dealer_models).select("quote_status", pl.nth(-3, -2, -1)).row(0) == (
        "ok",
        *[None] * 3,
    )


def test_neither_a_small_gap_nor_a_stone_with_no_likes_nor_a_dear_fair_one_leads(asking, summarize, dealer_models):
    price = Pricer.load(dealer_models).price
    corners = ({"carat": 2.3, "color": color, "clarity": clarity} for color in "DJ" for clarity in ("IF", "SI2"))
    rare = next(stone for stone in corners if price(stone)["similar_stones"] == 0)
    stock = asking(
        {"ID": "small gap", "Carat": 0.31, "Lab Grown": "Y", "ratio": 0.6},
        {"ID": "no likes", "ratio": 0.3} | {name.title(): value for name, value in rare.items()},
        {"ID": "dear and fair", "Carat": 2.1, "Color": "E", "Clarity": "VVS1", "ratio": 0.96},
        {"ID": "deal", "ratio": 0.7},
    )
    furthest = {stone["id"]: stone for stone in summarize(stock)["furthest"]}
    assert (furthest["no likes"]["similar_stones"], furthest["dear and fair"]["verdict"]) == (0, "fair")
    assert abs(furthest["small gap"]["asking_gap"]) < 100
    assert (next(iter(furthest)), list(furthest)[-1]) == ("deal", "dear and fair")


def test_a_stone_with_no_lab_is_no_bargain_where_most_have_one(pricer):
    models = pricer.both_models("bundled-market")
    asked = pricer.price({"carat": 1, "color": "G", "clarity": "VS2"})["price"] * pl.Series(
        [0.4, 0.4, 2.5, 1.5, 1.5, 1.5]
    )

    def ranked(labs):
        stock = pl.DataFrame(STONE | {"ID": range(6), "Lab": labs, "Total Price": asked})
        return {int(each) for each in ids(score_tables([Reading(frame_table(stock), ReadingOptions())], *models))}

    assert ranked(pl.Series([None, "GIA", None, "GIA", "GIA", "GIA"])) == {1, 2, 3, 4, 5}
    assert ranked(pl.Series(["No Cert", "GIA", "GIA", "GIA", "GIA", "GIA"])) == {1, 2, 3, 4, 5}
    assert ranked(pl.Series([None, None, None, None, None, "GIA"])) == {0, 1, 2, 3, 4, 5}


def test_the_ranking_and_the_totals_span_batches(summarize, dealer_models):
    stock = made_up_stock(60_000, seed=3).select("Stock #", *STONE, "Shape", "Total Price")
    forwards, backwards = summarize(stock), summarize(stock.reverse())
    assert len(ids(forwards)) == 20
    assert ids(forwards) == ids(backwards)
    scored = diamond_pricer.score(stock, dealer_models)
    asked, price, low, high = scored.select("Total Price", "quote_price", "quote_low", "quote_high").to_numpy().T
    expected = {
        "priced": 60_000,
        "mean_error": np.abs(price / asked - 1).mean(),
        "bias": (price / asked - 1).mean(),
        "coverage": ((low <= asked) & (asked <= high)).mean(),
        "asking_price": asked.sum(),
        "price": price.sum(),
    }
    assert forwards["totals"] == pytest.approx(expected, rel=1e-9, abs=1e-4)


def test_every_stock_sheet_is_scored_and_rows_are_named_as_the_sheet_shows_them(asking, dealer_models, tmp_path):
    natural = asking({"ratio": 1.0}, {"ratio": 1.01})
    grown = asking({"Lab Grown": "Y", "ratio": 1.0}, {"Lab Grown": "Y", "ratio": 1.9})
    write_sheets(tmp_path / "in.xlsx", Natural=natural, Grown=grown)
    done = run("score", "in.xlsx", "-o", "out.xlsx", "--models", dealer_models, "--min-priced", 1, cwd=tmp_path)
    assert "Furthest from fair:\n  Grown row 5 " in done.stderr
    assert "4 rows: 4 ok" in done.stderr
    for sheet, ratio in zip(openpyxl.load_workbook(tmp_path / "out.xlsx"), (1.01, 1.9), strict=True):
        row = {header.value: cell.value for header, cell in zip(sheet[3], sheet[5], strict=True)}
        assert row["quote_asking_ratio"] == pytest.approx(ratio, abs=1e-3)


def test_a_run_that_prices_too_little_fails_and_still_shows_why(tmp_path):
    (tmp_path / "in.csv").write_text("Carat,Color,Clarity\n1,G,VS2\n,G,VS2\n")
    said = refusal("score", "in.csv", "-o", "out.csv", "--min-priced", 0.9, cwd=tmp_path)
    assert said == "Error: Only 1 of 2 rows were priced, which is under --min-priced 0.9."
    assert pl.read_csv(tmp_path / "out.csv")["quote_status"].to_list() == ["ok", "invalid"]
    (tmp_path / "in.csv").write_text("Carat,Color,Clarity\n")
    assert "Only 0 of 0 rows" in refusal("score", "in.csv", "--min-priced", 0.1, cwd=tmp_path)
    assert "from 0 to 1" in refusal("score", "in.csv", "--min-priced", 90, cwd=tmp_path)


def test_the_summary_counts_implausible_prices_on_both_sides(summarize, asking):
    stock = asking(*({"ratio": ratio} for ratio in (0.1, 0.1, 1, 1, 1, 1, 10)))
    assert summarize(stock)["verdicts"] == {"fair": 4, "implausible": 3}
