"""A file as people really save it gives the answers of a clean one, or a message that names the cause."""

import io

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.commands import SAMPLES, records
from tests.markets import made_up_stock
from tests.stock.reader import Read, workbook

EQUAL = [
    "trade-codes.csv",
    "european-excel.csv",
    "rows-longer-than-header.csv",
    "words-with-two-meanings.csv",
    "totals-above-header.xlsx",
]
CLEAN = (SAMPLES / "clean.csv").read_text()
ONE = "Carat,Color,Clarity,{}\n0.9,G,VS2,{}\n"


def post(client, content, path="/score", **options):
    return client.post(path, content=content, params={"format": "parquet", "model": "bundled-price", **options})


def scored(client, content, **options):
    response = post(client, content, **options)
    assert response.status_code == 200, response.text
    return pl.read_parquet(response.content)


def quotes(client, content, **options):
    return scored(client, content, **options).select("^quote_.*$").drop("quote_list_discount").rows()


def refused(client, content, **options):
    response = post(client, content, **options)
    assert response.status_code == 422
    return response.json()["detail"]


def asking(client, content, **options):
    stones = post(client, content, "/score/summary", **options).json()["furthest"]
    return [stone["asking_price"] for stone in sorted(stones, key=lambda stone: stone["row"])]


@pytest.fixture(scope="module")
def clean(client):
    return quotes(client, CLEAN)


def test_the_clean_sample_gets_the_single_stone_answers(client, pricer):
    for row, result in zip(records(CLEAN), scored(client, CLEAN).iter_rows(named=True), strict=True):
        row["asking_price"] = row.pop("total_price")
        quote = pricer.price(row, "bundled-price")
        assert result["quote_price"] == pytest.approx(quote["price"], abs=1)
        assert result["quote_asking_ratio"] == pytest.approx(quote["asking_ratio"], abs=2e-3)
        assert result["quote_cut"] == pricer.cut_class(row)["cut"]


@pytest.mark.parametrize("name", EQUAL)
def test_equal_samples_give_identical_answers(client, clean, name):
    assert quotes(client, (SAMPLES / name).read_bytes()) == clean


def test_awkward_stones_get_their_expected_statuses(client):
    result = scored(client, (SAMPLES / "mixed-stock.csv").read_bytes())
    assert result["quote_status"].to_list() == result["Expected status"].to_list()
    assert result.filter(pl.col("quote_status") != "ok")["quote_message"].null_count() == 0


def test_a_last_row_with_cells_missing_is_a_stone_and_not_a_footnote(client):
    assert scored(client, CLEAN + "A-013,,0.5\n")["quote_status"][-1] == "invalid"
    assert scored(client, "Carat,Color,Clarity\n1,G,VS2\n0.5,,\n")["quote_status"].to_list() == ["ok", "invalid"]


@pytest.mark.parametrize("per_carat", [False, True])
def test_a_bare_price_is_settled_from_how_it_grows(client, per_carat):
    stock = pl.read_csv(SAMPLES / "clean.csv")
    price = (pl.col("total_price") / (pl.col("carat") if per_carat else 1)).round(2)
    assert (
        asking(client, stock.with_columns(Price=price).drop("total_price").write_csv())
        == stock["total_price"].to_list()
    )


def test_a_bare_price_is_settled_from_a_list_price_and_discount(client):
    assert asking(client, "Carat,Color,Clarity,RapList,Disc %,Price\n0.5,G,VS2,4000,-25,3000\n") == [1500]


def test_an_unsettled_price_withholds_only_the_verdict(client):
    content = ONE.format("Price", 4000)
    (row,) = scored(client, content).iter_rows(named=True)
    assert (row["quote_status"], row["quote_asking_ratio"]) == ("ok", None)
    assert "'Price'" in row["quote_message"]
    assert "--price-basis" in row["quote_message"]
    assert asking(client, content, price_basis="per-carat") == [3600]


def test_price_columns_that_disagree_are_not_guessed_between(client):
    content = ONE.format("$/ct,Amount", "4000,5400")
    assert asking(client, content) == []
    assert asking(client, content, column="price_per_carat=$/ct") == [3600]


@pytest.mark.parametrize("header", ["RapList", "Rapaport Price", "Total List", "List", "Disc %", "Total Carats"])
def test_a_list_price_is_not_the_asking_price(client, header):
    assert asking(client, ONE.format(header, "0.9" if "Carats" in header else 5000)) == []


@pytest.mark.parametrize(
    "amount", ["4500", '"4,500"', '"$4,500.00"', '"4.500,00 $"', "4 500", "4'500.00", "USD 4500", "4500USD"]
)
def test_amounts_are_read_as_written(client, amount):
    assert asking(client, ONE.format("Total", amount)) == [4500]


def test_dots_between_thousands_are_not_decimals(client):
    assert asking(client, "Carat;Color;Clarity;Total\n0,9;G;VS2;4.500\n0,5;G;VS2;950\n") == [4500, 950]


@pytest.mark.parametrize(
    ("headers", "cells"),
    [("Total (EUR)", "4500"), ("Total", "€4500"), ("Total,Currency", "$4500,CAD"), ("Total", '"₹3,80,000"')],
)
def test_another_currency_gets_no_ratio(client, headers, cells):
    (row,) = scored(client, ONE.format(headers, cells)).iter_rows(named=True)
    assert row["quote_asking_ratio"] is None
    assert "model's prices are in USD" in row["quote_message"]


def test_cheap_stones_of_no_stated_origin_are_never_priced_as_natural(client):
    content = made_up_stock(30, lab_grown=1).drop("Lab Grown").write_csv()
    assert "--origin" in refused(client, content)
    assert set(scored(client, content, origin="lab-grown")["quote_status"]) == {"unsupported"}
    assert "ok" in scored(client, content, origin="natural")["quote_status"]


@pytest.mark.parametrize(
    ("headers", "cells", "status"),
    [
        ("Origin", "Lab Grown", "unsupported"),
        ("Origin", "Botswana", "ok"),
        ("Lab?", "1", "unsupported"),
        ("Lab", "Y", "unsupported"),
        ("Lab Grown", "perhaps", "invalid"),
        ("Cert", "2141438167", "ok"),
        ("Fancy Color", "Yellow", "unsupported"),
        ("Shape", "horse head", "invalid"),
        ("Shape", "", "ok"),
        ("Cut", "Oval", "unsupported"),
        ("Cut", "splendid", "ok"),
        ("Table", "570", "ok"),
        ("Table mm", "3.5", "ok"),
    ],
)
def test_a_column_is_read_by_its_values(client, headers, cells, status):
    assert scored(client, ONE.format(headers, cells))["quote_status"][0] == status


def test_one_lab_grown_stone_among_countries_is_noticed(client):
    content = ONE.format("Origin", "Canada") + "1,G,VS2,Botswana\n" * 8 + "1,G,VS2,Lab Grown\n"
    assert scored(client, content)["quote_status"].to_list() == ["ok"] * 9 + ["unsupported"]


def test_columns_can_be_named(client):
    content = "Paino,Farbe,Clarity,Color\n0.9,G,VS2,white\n"
    assert "may be in 'Paino'. Give --column carat=#1." in refused(client, content)
    assert quotes(client, content, column=["carat=Paino", "color=farbe"]) == quotes(client, ONE.format("Note", ""))
    assert "No column is headed 'Peso'" in refused(client, content, column="carat=Peso")


def test_rival_columns_are_not_guessed_between(client):
    assert "--column color=#2" in refused(client, ONE.format("Colour", "D"))


def test_a_header_alone_gives_a_header_alone(client):
    assert scored(client, "Carat,Color,Clarity,Price\n").shape == (0, 20)


@given(
    st.lists(st.lists(st.text(max_size=8) | st.sampled_from(["1", "G", "VS2", "Price", "Cut"]), max_size=6), max_size=5)
)
def test_any_table_is_scored_or_refused(client, rows):
    text = "Carat,Color,Clarity," + "\n".join(",".join(row) for row in rows)
    assert post(client, text.encode()).status_code in (200, 422)


def test_a_row_of_units_and_full_width_characters_change_nothing(client, clean):
    header, *rows = CLEAN.splitlines(keepends=True)
    assert quotes(client, "".join([header, ",,(ct),,,,%,%,mm,mm,mm,USD\n", *rows])) == clean
    wide = {code: code + 0xFEE0 for code in range(ord("0"), ord("z") + 1)}
    assert quotes(client, CLEAN.translate(wide)) == clean


@pytest.mark.parametrize("write", [pl.DataFrame.write_csv, pl.DataFrame.write_parquet])
def test_a_long_file_sorted_by_price_is_judged_by_all_of_it(client, write):
    content = io.BytesIO()
    write(made_up_stock(300_000).rename({"Total Price": "Price"}).sort("Price"), content)
    assert post(client, content.getvalue(), "/score/summary").json()["columns"][-1]["note"].startswith("total")


def test_a_list_of_one_price_band_is_not_taken_for_prices_per_carat(client):
    stock = made_up_stock(5000).rename({"Total Price": "Price"}).filter(pl.col("Price").is_between(3000, 3200))
    assert all(3000 <= total <= 3200 for total in asking(client, stock.write_csv()))


@pytest.mark.parametrize(
    "rows",
    [
        [["Clarity", "Color", "Low Size", "High Size", "Price"], ["VS1", "G", 0.3, 0.39, 2000]],
        [["Lot", "Carat", "Pcs", "Clarity", "Total"], ["L17", 10.5, 200, "VS", 4000]],
    ],
)
def test_a_price_grid_or_a_list_of_parcels_does_not_stop_the_workbook(rows):
    book = openpyxl.load_workbook(io.BytesIO(workbook(rows, "Other")))
    stock = book.create_sheet("Stock")
    for row in (["Carat", "Color", "Clarity"], [0.9, "G", "VS2"]):
        stock.append(row)
    book.save(content := io.BytesIO())
    read = Read(content.getvalue())
    assert read["carat"] == [0.9]
    assert "Read the sheet 'Stock', and not 'Other'." in read.reading.notes()
