import hashlib
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import diamond_pricer
from diamond_pricer import PricerError, StockFileError
from diamond_pricer.stock.formats.output import write_table
from diamond_pricer.stock.merged_table import merged_table
from diamond_pricer.stock.merging import merge_files
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stones.fields import FIELDS
from tests.commands import SAMPLES, refusal, run
from tests.markets import made_up_stock
from tests.nightly.files import write_sheets

TOTALS = made_up_stock(20)["Total Price"].to_numpy()


@pytest.fixture
def feed(tmp_path):
    def write(name, **columns):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        given = {header: pl.lit(cells) if isinstance(cells, str) else cells for header, cells in columns.items()}
        made_up_stock(20).with_columns(**given).write_csv(path)
        return path

    return write


@pytest.fixture
def merge(tmp_path):
    def merged(*paths, settings=None, **options):
        if settings:
            (tmp_path / "feeds.toml").write_text(settings)
        return merge_files(paths, ReadingOptions.parse(**options), tmp_path / "feeds.toml" if settings else None)

    return merged


def test_any_mix_of_files_gives_one_row_for_each_in_the_standard_columns(tmp_path):
    (tmp_path / "a.csv").write_text("Ref;Wt;Col;Purity;Shape;Cut Grade;Price/Ct\n007;0,50;g;vs-2;BR;EX;3.000,50\n")
    pl.DataFrame({"Carat": 2, "Colour": "Fancy Vivid Pink", "Clarity": "SI1", "Total": 900_000}).write_excel(
        tmp_path / "b.xlsx"
    )
    run("merge", "a.csv", "b.xlsx", "-o", "all.parquet", cwd=tmp_path)
    merged = pl.read_parquet(tmp_path / "all.parquet")
    extras = ["total_price", "currency", "quantity", "supplier", "report_number", "list_price", "date"]
    assert merged.columns == ["id", *FIELDS, *extras, "status", "message"]
    shown = "id", "carat", "color", "clarity", "shape", "cut", "fancy_color", "fancy_intensity", "total_price"
    assert merged.select(*shown, "supplier", "status").rows() == [
        ("007", 0.5, "G", "VS2", "round", "Excellent", None, None, 1500.25, "a.csv", "ok"),
        (None, 2, "Fancy", "SI1", "round", None, "Pink", "Fancy Vivid", 900_000, "b.xlsx", "ok"),
    ]


def test_an_unreadable_feed_is_named_and_leaves_the_old_output(feed, tmp_path):
    (tmp_path / "broken.csv").write_text("Service unavailable\n")
    (tmp_path / "all.csv").write_text("last night")
    assert "broken.csv: " in refusal("merge", feed("a.csv"), tmp_path / "broken.csv", "-o", tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text() == "last night"
    assert "is the input file" in refusal("merge", tmp_path / "a.csv", tmp_path / "all.csv", "-o", tmp_path / "all.csv")


def test_prices_in_doubt_stop_a_merge(feed, merge):
    with pytest.raises(StockFileError, match=r"b\.csv: .*different asking prices"):
        merge(feed("a.csv"), feed("b.csv", PPC=pl.col("Total Price") * 3))


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from(["csv", "tsv", "xlsx", "parquet"]))
def test_merged_stock_reads_back_as_the_same_stones(tmp_path_factory, seed, kind):
    folder = tmp_path_factory.mktemp("again")
    made_up_stock(30, seed=seed, lab_grown=0.3).write_csv(folder / "a.csv")
    first = merge_files([folder / "a.csv", SAMPLES / "trade-codes.csv"], ReadingOptions())
    write_table(folder / "all", kind, merged_table(first))
    again = merge_files([folder / "all"], ReadingOptions())
    np.testing.assert_array_equal(again.rows, first.rows)
    np.testing.assert_array_equal(again.asking, first.asking)


def test_each_file_is_known_by_its_checksum_and_a_name_of_its_own(feed, merge):
    paths = feed("acme/stock.csv"), feed("zenith/stock.csv", Depth=None), feed("other.csv", Table=None)
    stock = merge(*paths)
    assert [file.sha256 for file in stock.files] == [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]
    assert stock.supplier.unique(maintain_order=True).to_list() == [str(paths[0]), str(paths[1]), "other.csv"]


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        ("USD", "EUR", r"b\.csv is in EUR, and a\.csv is in USD"),
        ("EUR", None, r"b\.csv doesn't name its currency"),
        ("$", "CAD", r"a\.csv doesn't name its currency"),
    ],
)
def test_currencies_are_never_mixed_without_a_rate(feed, merge, first, second, said):
    with pytest.raises(StockFileError, match=said):
        merge(feed("a.csv", Currency=first), feed("b.csv", Currency=second))


def test_a_feed_that_names_no_currency_joins_dollars_with_a_note(feed, merge):
    stock = merge(feed("a.csv", Currency="USD"), feed("b.csv"))
    assert (stock.currency, stock.notes) == ("USD", ("b.csv doesn't name its currency, so it counts as USD.",))
    assert merge(feed("b.csv")).currency is None
    assert merge(feed("a.csv", Currency="EUR"), feed("b.csv"), currency="EUR").currency == "EUR"


def test_rates_convert_whole_files_and_single_rows(feed, merge):
    mixed = pl.Series(["USD"] * 18 + ["EUR", "GBP"])
    rates = 'currency = "usd"\nrates = { EUR = 1.25 }'
    stock = merge(feed("a.csv", Currency="EUR"), feed("b.csv", Currency=mixed), settings=rates)
    expected = np.concatenate([TOTALS * 1.25, TOTALS * ([1] * 18 + [1.25, np.nan])])
    np.testing.assert_allclose(stock.asking, expected, atol=0.006)
    assert stock.messages.counts() == {("unsupported", "other_currency", None): 1}
    assert merged_table(stock).select("total_price", "currency").row(-1) == (TOTALS[-1], "GBP")
    with pytest.raises(StockFileError, match="is in CAD, and the settings ask for USD"):
        merge(feed("c.csv", Currency="CAD"), settings=rates)


def test_settings_go_by_pattern_and_later_ones_win(feed, merge):
    text = """
        [feeds."*.csv"]
        supplier = "Anyone"
        currency = "CAD"
        [feeds."acme/*"]
        supplier = "Acme"
        date_order = "day-first"
        columns = { total_price = "Offer" }
        [feeds."missing-*"]
    """
    acme = feed("ACME/today.csv", Offer=pl.col("Total Price") * 2, Date="03/04/2025")
    stock = merge(acme, feed("b.csv"), settings=text, currency="USD")
    assert stock.currency == "CAD"
    assert merged_table(stock).select("supplier", "total_price", "date")[[0, 20]].rows() == [
        ("Acme", TOTALS[0] * 2, "2025-04-03"),
        ("Anyone", TOTALS[0], None),
    ]
    assert stock.notes == ("No file matches the settings for 'missing-*'.",)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("currency = ", "is not TOML"),
        ("[rates]\nEUR = 1.1", "must begin with their currency"),
        ('currency = "USD"\n[rates]\nEUR = 0', "rates > EUR: Input should be greater than 0"),
        ('currency = "USD"\n[rates]\nUSD = 2', "a rate against itself"),
        ('[feeds."a.csv"]\nbasis = "total"', "feeds > a.csv > basis: There is no such setting"),
        ('[feeds."unused"]\norigin = "moon"', "feeds > unused: .*moon"),
    ],
)
def test_a_fault_in_the_settings_is_named(feed, merge, text, said):
    with pytest.raises(PricerError, match=said):
        merge(feed("a.csv"), settings=text)


def test_dates_in_doubt_are_reported_and_kept_as_written(feed, merge):
    stock = merge(feed("a.csv", Date="13/04/2025"), feed("b.csv", Date="03/04/2025"))
    assert stock.date_doubt == "The dates in b.csv could be from 2025-03 or 2025-04."
    assert stock.month[[0, 20]].tolist() == [date(2025, 4, 1), None]
    assert merged_table(stock)["date"][[0, 20]].to_list() == ["2025-04-13", "03/04/2025"]


def test_rows_past_a_limit_are_refused(feed):
    with pytest.raises(StockFileError, match="over 30 rows"):
        merge_files([feed("a.csv"), feed("b.csv")], ReadingOptions(), most_rows=30)


def test_a_row_keeps_its_seller_report_number_list_price_and_quantity(feed, merge):
    sellers = pl.Series(["Acme "] * 19 + [None])
    stock = merge(feed("a.csv", Seller=sellers, Rap="9000", Qty="1", **{"Certificate Number": "0012345678"}))
    assert merged_table(stock).select("supplier", "report_number", "list_price", "quantity")[[0, 19]].rows() == [
        ("Acme", "0012345678", 9000, 1),
        ("a.csv", "0012345678", 9000, 1),
    ]


def test_a_refused_row_stays_refused_and_is_given_no_default(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Shape,Carat,Color,Clarity,Qty,Treated,Total Price\n"
        "Round,1,G,VS2,1,No,6000\nBlob,1,G,VS2,1,No,6000\nRound,1,G,VS2,2,No,6000\nRound,1,G,VS2,1,maybe,6000\n"
    )
    first = merged_table(merge_files([tmp_path / "a.csv"], ReadingOptions()))
    assert first["status"].to_list()[0] == "ok"
    assert "ok" not in first["status"][1:]
    assert (first["shape"][1], first["treated"][3]) == (None, None)
    scored = diamond_pricer.score(first, model="bundled-price")
    assert scored["quote_status"].equals(first["status"])
    assert scored["quote_message"][1:].equals(first["message"][1:])


def test_every_stock_sheet_is_merged(tmp_path):
    write_sheets(tmp_path / "a.xlsx", Natural=made_up_stock(5), Grown=made_up_stock(7, lab_grown=1))
    stock = merge_files([tmp_path / "a.xlsx"], ReadingOptions())
    assert merged_table(stock)["origin"].to_list() == ["natural"] * 5 + ["lab-grown"] * 7


def test_a_placeholder_is_no_report_number(feed, merge):
    numbers = pl.Series([" 2141438171", "2141438172.0", "N/A", "0", "5.19187E+09", *["5141438100"] * 15])
    stock = merge(feed("a.csv", **{"Certificate Number": numbers}))
    assert stock.report_number[:5].to_list() == ["2141438171", "2141438172", None, None, None]


def test_a_feed_that_came_empty_gets_a_note(feed, merge, tmp_path):
    (tmp_path / "b.csv").write_text("Carat,Color,Clarity,Total Price\n")
    stock = merge(feed("a.csv", Currency="EUR"), tmp_path / "b.csv")
    assert (len(stock), stock.notes) == (20, ("b.csv has no stones.",))
