"""The column parsers agree with the single-stone ones, and none of them fails on any text."""

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from diamond_pricer.stock.layout.headers import FIELD_LABELS, HEADERS, meanings
from diamond_pricer.stock.rows import cells
from diamond_pricer.stones.numbers import parse_measurements, parse_number

numberlike = st.text("0123456789.,$% -xX*|m×", max_size=16) | st.text(max_size=12)
hundredths = st.integers(1, 9999).map(lambda count: count / 100)


@given(st.integers(0, 10**11), st.sampled_from([",", "", " ", "'"]), st.sampled_from(["{}", "${}", "{} €", " USD {} "]))
def test_a_written_amount_reads_back(cents, grouper, frame):
    text = frame.format(f"{cents / 100:,.2f}".replace(",", grouper))
    european = text.translate(str.maketrans(".,", ",."))
    assert parse_number(text) == cents / 100
    assert cells.amounts(pl.Series([text, european]), None).tolist() == [cents / 100] * 2


@given(
    hundredths,
    hundredths,
    hundredths,
    st.lists(st.sampled_from(["x", " X ", "×", "*", " - ", "|", " "]), min_size=2, max_size=2),
)
def test_written_measurements_read_back(x, y, z, marks):
    text = f"{x}{marks[0]}{y}{marks[1]}{z} mm"
    assert parse_measurements(text) == (x, y, z)
    assert cells.measurements(pl.Series([text])).tolist() == [[x, y, z]]


@settings(max_examples=300)
@given(st.lists(numberlike, min_size=1))
def test_columns_and_single_values_are_read_alike(texts):
    column = pl.Series(texts)
    for text, amount, sizes in zip(texts, cells.amounts(column, "."), cells.measurements(column), strict=True):
        assert (None if np.isnan(amount) else amount) == next(
            (n for n in (parse_number(text), parse_number(text, ",")) if n is not None), None
        )
        assert np.isnan(sizes).all() or parse_measurements(text) == tuple(sizes)


@given(st.data(), st.sampled_from([str.upper, str.lower, " {} ".format, lambda name: name.replace(" ", "_")]))
def test_a_known_header_is_known_however_it_is_typed(data, retype):
    field = data.draw(st.sampled_from(list(HEADERS)))
    name = data.draw(st.sampled_from(HEADERS[field].replace("|", ",").split(",")))
    assert field in meanings(retype(name))


@given(st.text())
def test_any_header_means_known_fields_or_nothing(header):
    assert meanings(header).keys() <= FIELD_LABELS.keys()


def test_units_currencies_and_misspellings_in_headers():
    headers = ["Length (mm)", "Weight (ct)", "Flourescence", "USD/ct", "Price per carat (€)", "Price/Ct $", "Total $"]
    fields = ["x", "carat", "fluorescence", *["price_per_carat"] * 3, "total_price"]
    assert [next(iter(meanings(header)), None) for header in headers] == fields
