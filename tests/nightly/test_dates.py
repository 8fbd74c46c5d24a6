from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diamond_pricer.stock.dates import read_dates

FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%b-%Y", "%B %d, %Y", "%Y%m%d", "%Y-%m-%dT10:30:00Z"]


def read(*cells, order=None):
    return read_dates(pl.Series(cells, dtype=pl.String), order)


@settings(max_examples=40)
@given(st.lists(st.dates(date(2015, 1, 1), date(2026, 1, 1)), min_size=1, max_size=4), st.sampled_from(FORMS))
def test_dates_are_read_rightly_or_not_at_all(days, form):
    found = read(*(day.strftime(form) for day in days))
    could_swap = form[:5] in ("%d/%m", "%m/%d", "%d.%m") and all(day.day <= 12 for day in days)
    in_doubt = could_swap and any(day.day != day.month for day in days)
    assert found.days.to_list() == ([None] * len(days) if in_doubt else days)
    assert bool(found.doubt) == in_doubt


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03",
        "03/2025",
        "1740830400",
        "1740830400000",
        "Sat, 01 Mar 2025 10:00:00 GMT",
        "March 2025",
        "1st Mar 2025",
        "45717",
        "2025年3月1日",
    ],
)
def test_other_ways_to_write_a_date(cell):
    assert read(cell, None, "n/a").days.to_list() == [date(2025, 3, 1), None, None]


def test_a_doubt_names_both_months_and_an_order_settles_it():
    assert read("03/04/2025").doubt == "could be from 2025-03 or 2025-04"
    assert read("03/04/2025", order="day-first").days.to_list() == [date(2025, 4, 3)]
    assert read("03/04/2025", order="month-first").days.to_list() == [date(2025, 3, 4)]


def test_prices_are_not_from_the_future():
    today = date.today()
    if today.day <= 12 and date(today.year, today.day, today.month) <= today + timedelta(days=1):
        today = today.replace(day=13)
    assert read(f"{today:%d/%m/%Y}").days.to_list() == [today]


def test_an_unreadable_column_is_a_doubt_and_an_empty_one_is_not():
    assert read("week 12", "week 13", "2025-01-01").doubt == "can't be read"
    assert read(None, "-").doubt is None
    assert read().days.dtype == pl.Date
