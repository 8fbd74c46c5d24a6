"""The asking price is the one that the file means, or else the user is asked."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diamond_pricer.errors import StockFileError
from tests.markets import made_up_stock
from tests.stock.reader import LAYOUTS, Read, workbook

HALF_CARAT = "Carat,Color,Clarity,{}\n0.5,G,VS2,{}\n"


@pytest.mark.parametrize(
    ("headers", "cells", "total"),
    [
        ("Price per ct (USD)", "3000", 1500),
        ("Carat Price", "3000", 1500),
        ("Per Carat Asking $", "3000", 1500),
        ("Total Sales Price", "1500", 1500),
        ("Total incl. VAT", "1500", 1500),
        ("total_price_cents", "150000", 1500),
        ("Rap,Discount Amount", "4000,50", None),
        ("Cost,Total", "900,1500", 1500),
        ("Cash Price,Amount", "2900,1500", 1500),
        ("Total USD,Total EUR", "1500,1400", 1500),
        ("Total INR,$/ct", "125000,3000", 1500),
        ("Final Price,Final Amount", "3000,1500", 1500),
        ("Rap Total,Net Total", "2000,1500", 1500),
        ("Rap,Disc %", "4000,-25", 1500),
        ("Rap,Discount", "4000,25%", 1500),
        ("Rap,Back", "4000,0.25", 1500),
        ("Rap,Disc", "4000,(25)", 1500),
        ("Rap,Rap %", "4000,-25", 1500),
        ("Rap Value,Disc %", "2000,-25", 1500),
        ("Rap,Disc %,Price/Ct", "4000,-25,", 1500),
        ("Rap,% of Rap", "4000,75", None),
        ("Rap,Disc %", "4000,", None),
        ("Total Depth,Total Carats,Total Cost", "61.5,0.5,900", None),
    ],
)
def test_a_price_is_told_by_its_words(headers, cells, total):
    assert Read(HALF_CARAT.format(headers, cells))["asking"] == [total]


def test_the_asking_price_wins_over_a_cash_price():
    stock = pl.read_csv(LAYOUTS / "asking-and-cash.csv")
    totals = stock["RapnetAskingPrice"] * stock["Carat"]
    assert Read(LAYOUTS / "asking-and-cash.csv")["asking"] == pytest.approx(totals.to_list(), abs=0.01)


def test_a_list_price_less_a_discount_is_a_price():
    stock, read = pl.read_csv(LAYOUTS / "discount-only.csv"), Read(LAYOUTS / "discount-only.csv")
    totals = stock["Rap Price"] * (1 + stock["Disc %"] / 100) * stock["Carat"]
    assert read["asking"] == pytest.approx(totals.to_list(), abs=0.01)
    assert read["list_price"] == stock["Rap Price"].to_list()


def test_a_discount_fills_in_for_a_blank_price_and_may_be_a_premium():
    content = HALF_CARAT.format("Rap,Disc %,$/ct", "4000,-25,3000") + "0.5,G,VS2,4000,-20,\n0.5,D,IF,4000,5,\n"
    assert Read(content)["asking"] == [1500, 1600, 2100]


def test_a_list_price_alone_is_no_price_and_is_named():
    read = Read(LAYOUTS / "list-price-only.csv")
    assert (read["asking"], read["list_price"]) == ([None] * 3, [3000, 3400, 5100])
    assert "'List p/c' is a list price" in read.reading.notes()[-1]


def test_a_list_price_is_per_carat_and_in_the_rows_currency():
    assert Read(HALF_CARAT.format("Rap Value,Total", "2000,1500"))["list_price"] == [4000]
    assert Read(HALF_CARAT.format("Rap,Total INR", "4000,125000"))["list_price"] == [None]


@pytest.mark.parametrize("more", ["", "P4,RD,0.90,G,VS1,400000,\n"])
def test_a_files_currency_never_depends_on_which_rows_are_present(more):
    assert set(Read((LAYOUTS / "currency-in-one-header.csv").read_text() + more)["currency"]) == {"INR"}
    assert Read(HALF_CARAT.format("Price/Ct,Total", "€3000,1500"))["currency"] == ["EUR"]


def test_a_title_may_give_the_currency_but_not_by_an_exchange_rate():
    content = HALF_CARAT.format("Total", 1500)
    assert Read("All prices are in EUR\n" + content)["currency"] == ["EUR"]
    assert Read("Rate today: INR 85\n" + content)["currency"] == [None]


def test_a_currency_that_is_contradicted_or_unreadable_gives_no_price():
    read = Read(HALF_CARAT.format("Total,Currency", "€1500,USD") + "0.5,G,VS2,1500,bucks\n0.5,G,VS2,1500,eur\n")
    assert (read["status"], read["asking"], read["currency"][2]) == (["invalid", "ok", "ok"], [None, None, 1500], "EUR")


def test_amounts_with_exponents_are_read():
    assert Read(HALF_CARAT.format("Total", "1.500E+03") + "0.5,G,VS2,1.625E+03\n" * 2)["asking"] == [1500, 1625, 1625]


def test_an_amount_that_could_be_two_is_reported():
    read = Read(HALF_CARAT.format("Total", "1.500"))
    assert read["asking"] == [None]
    assert "could be two numbers" in read["message"][0]


@pytest.mark.parametrize(
    ("headers", "cells", "basis", "total"),
    [
        ("Amount", "3000", "per-carat", 1500),
        ("RapNet Price", "1500", "total", 1500),
        ("Total Price", "1500", "per-carat", 1500),
        ("Price,Amount", "3000,1500", "per-carat", 1500),
        ("$/ct,Amount", "3000,1500", "per-carat", 1500),
    ],
)
def test_the_basis_given_applies_unless_the_file_says_otherwise(headers, cells, basis, total):
    assert Read(HALF_CARAT.format(headers, cells), price_basis=basis)["asking"] == [total]


def test_a_basis_that_a_header_overrules_is_noted():
    note = Read(HALF_CARAT.format("Total", 1500), price_basis="per-carat").reading.notes()[-1]
    assert note.endswith("does not apply to it. Give --column price_per_carat=#4.")


def with_price(stock, per_carat, header="Price"):
    price = pl.col("Total Price") / (pl.col("Carat") if per_carat else 1)
    return stock.with_columns(price.round(2).alias(header)).drop("Total Price").write_csv()


def test_a_page_of_the_cheapest_stones_is_not_taken_for_prices_per_carat():
    assert (
        Read(LAYOUTS / "cheapest-page.csv")["asking"] == pl.read_csv(LAYOUTS / "cheapest-page.csv")["Price"].to_list()
    )


@settings(max_examples=40)
@given(
    seed=st.integers(0, 100),
    rows=st.sampled_from([1, 3, 8, 40]),
    band=st.booleans(),
    lab_grown=st.sampled_from([0, 0.3]),
    factor=st.sampled_from([0.6, 1, 2, 85]),
    per_carat=st.booleans(),
)
def test_a_bare_price_is_read_rightly_or_not_at_all(seed, rows, band, lab_grown, factor, per_carat):
    stock = made_up_stock(400, seed=seed, lab_grown=lab_grown, factor=factor)
    stock = (stock.sort("Total Price") if band else stock).slice(150 + seed, rows)
    read = Read(with_price(stock, per_carat))
    if read.reading.price_doubt:
        assert band or rows < 40
    else:
        assert read["asking"] == pytest.approx(stock["Total Price"].to_list(), rel=1e-3)


@pytest.mark.parametrize("per_carat", [False, True])
@pytest.mark.parametrize(("factor", "options"), [(85, {"currency": "INR"}), (0.3, {"currency": "KWD"})])
def test_the_level_is_no_evidence_in_a_currency_far_from_the_dollar(per_carat, factor, options):
    stock = made_up_stock(40, factor=factor).drop("Lab Grown")
    assert Read(with_price(stock, per_carat), **options)["asking"] == pytest.approx(stock["Total Price"], rel=1e-3)


def test_an_amount_that_grows_like_a_price_per_carat_is_asked_about():
    stock = made_up_stock(40)
    assert Read(with_price(stock, False, "Amount"))["asking"] == stock["Total Price"].to_list()
    assert Read(with_price(stock, True, "Amount")).reading.why_no_prices["remedy"]["option"] == "price_basis"


@pytest.mark.parametrize(
    "content",
    [
        (LAYOUTS / "dear-lab-grown.csv").read_text(),
        (LAYOUTS / "dear-lab-grown.csv").read_text().replace("Total", "Price"),
        made_up_stock(60, lab_grown=0.35).drop("Lab Grown").write_csv(),
        with_price(made_up_stock(30, lab_grown=1, factor=85).drop("Lab Grown"), False, "Total INR"),
    ],
    ids=["dear", "of no stated basis", "among natural ones", "in rupees"],
)
def test_stones_too_cheap_to_be_natural_are_asked_about(content):
    with pytest.raises(StockFileError, match="too low for natural") as raised:
        Read(content)
    assert raised.value.remedy["option"] == "origin"
    assert set(Read(content, origin="lab-grown").kinds) == {"lab-grown"}


def priced(headers, *rows):
    stones = (f"{carat},G,VS2,{row}" for carat, row in zip((0.5, 1.5, 2), rows, strict=False))
    return "\n".join([f"Carat,Color,Clarity,{headers}", *stones])


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        ("Rate,Disc,Amount", "4000,-25,1500"),
        ("Price,Back,Total", "4000,25,1500"),
        ("Price,Disc %,Price/Ct", "4000,25,3000"),
        ("Rap,RapDown", "4000,-25"),
        ("Rap,Less", "4000,25"),
        ("Rap,%", "4000,-25"),
        ("Rapa Rate,% Below", "4000,25"),
        ("Rap,Net %", "4000,-25"),
        ("Rap,rap_per", "4000,-25"),
    ],
)
def test_a_list_price_is_told_by_its_discount(headers, cells):
    read = Read(priced(headers, cells))
    assert (read["asking"], read["list_price"]) == ([1500], [4000])


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        ("RATE,DISC_PER,NET_RATE,NET_VALUE", "4000,-25,3000,1500"),
        ("Rate,Final Rate", "4000,3000"),
        ("Total,Total after discount", "2000,1500"),
        ("Total,Deposit Amount", "1500,200"),
        ("Price/Ct,Total Views", "3000,57"),
    ],
)
def test_another_amount_does_not_put_the_price_in_doubt(headers, cells):
    assert Read(priced(headers, cells))["asking"] == [1500]


def test_a_rate_in_whole_hundreds_beside_a_discount_may_be_the_list_price():
    content = priced("Rate,Disc", "3000,-31.5", "9400,-27.25", "14500,-22.4")
    assert Read(content)["asking"] == [None] * 3
    assert "'Rate' looks like a list price" in Read(content).reading.price_doubt
    assert Read(content, column=["list_price=Rate"])["asking"][0] == 1027.5
    assert Read(content.replace("Rate", "Price/Ct"))["asking"][0] == 1500
    assert Read(priced("Rate,Disc", "2100,-30", "6000,-25", "12000,-20"))["asking"] == [1050, 9000, 24000]


@pytest.mark.parametrize("other", ["Sale Price", "Special Price", "Offer Price"])
def test_a_reduced_price_is_not_passed_over_in_silence(other):
    assert other in Read(priced(f"Price,{other}", "1500,1200")).reading.price_doubt


@pytest.mark.parametrize(
    ("header", "cell", "currency"),
    [
        ("Total (RMB)", "9000", "CNY"),
        ("Total in Rupees", "9000", "INR"),
        ("Total (Euro)", "9000", "EUR"),
        ("Total SEK", "9000", "SEK"),
        ("总价(元)", "9000", "CNY"),
        ("Total", "₪9000", "ILS"),
        ("Total", "Rs. 9000/-", "INR"),
    ],
)
def test_a_currency_is_known_by_its_name_or_sign(header, cell, currency):
    read = Read(priced(header, cell), origin="natural")
    assert (read["asking"], read["currency"]) == ([9000], [currency])


def test_a_title_may_give_the_basis_and_the_currency():
    read = Read("All prices per carat (in Euro)\nPrices in €\nCarat,Color,Clarity,Price\n1.1,G,VS2,4000\n")
    assert (read["asking"], read["currency"]) == ([4400], ["EUR"])


def test_a_header_of_two_lines_is_joined():
    content = "Carat,Color,Clarity,Rap,,Price,\n,,,Rate,Amount,Per Carat,Total\n0.5,G,VS2,4000,2000,3000,1500\n"
    for read in (Read(content), Read(workbook(line.split(",") for line in content.splitlines()))):
        assert (read["asking"], read["list_price"]) == ([1500], [4000])
        assert read.fields["Rap Amount"] == "list_total"
