"""Reads a column of dates, in whichever of the usual ways they are written."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import polars as pl

DateOrder = Literal["day-first", "month-first"]

# Every run of punctuation has become one space before these are tried.
_CLEAR_FORMATS = ("%Y %m %d", "%Y%m%d", "%d %B %Y", "%B %d %Y", "%Y %B %d", "%d %B %y", "%B %d %y")
_MONTH_FORMATS = ("%Y %m", "%m %Y", "%B %Y")
_ORDERED_FORMATS: dict[DateOrder, tuple[str, ...]] = {
    "day-first": ("%d %m %Y", "%d %m %y"),
    "month-first": ("%m %d %Y", "%m %d %y"),
}
_FIRST_YEAR = 1990
# A spreadsheet stores a date as the number of days since this one.
_SPREADSHEET_EPOCH = date(1899, 12, 30)


@dataclass(frozen=True)
class Dates:
    # One for each cell. All are null if there is a doubt.
    days: pl.Series
    # Completes the sentence "The dates ...".
    doubt: str | None = None


def read_dates(cells: pl.Series, order: DateOrder | None = None) -> Dates:
    """Whether the day or the month comes first is settled for the whole column, unless `order` says."""
    texts = cells.filter(cells.str.contains(r"\d")).unique()
    readings = [
        cells.replace_strict(texts, _parse(texts, formats), default=None, return_dtype=pl.Date)
        for name, formats in _ORDERED_FORMATS.items()
        if order in (None, name)
    ]
    most = max(days.count() for days in readings)
    unknown = pl.repeat(None, len(cells), dtype=pl.Date, eager=True)
    if texts.is_empty():
        return Dates(unknown)
    if most <= cells.str.contains(r"\d").sum() / 2:
        return Dates(unknown, "can't be read")
    readings = [days for days in readings if days.count() == most]
    # A day's grace, since the file may come from a place where it is already tomorrow.
    past = [days for days in readings if not (days > date.today() + timedelta(days=1)).any()]
    first, *others = past or readings
    for other in others:
        differing = first.ne_missing(other).arg_true()
        if len(differing):
            months = sorted(f"{day:%Y-%m}" for day in (first[differing[0]], other[differing[0]]) if day)
            return Dates(unknown, f"could be from {' or '.join(months)}")
    return Dates(first)


def _parse(texts: pl.Series, ordered_formats: tuple[str, ...]) -> pl.Series:
    without_time = pl.first().str.replace(r"[T ]\d\d?:\d\d.*", "").str.replace(r"(\d)(st|nd|rd|th)\b", "$1")
    without_weekday = without_time.str.replace(r"(?i)^\s*(mon|tue|wed|thu|fri|sat|sun)[a-z]*", "")
    words = without_weekday.str.replace_all(r"[-/.,年月日\s]+", " ").str.strip_chars()
    serial = pl.first().str.extract(r"^\s*(\d{5})(?:\.\d+)?\s*$").cast(pl.Int64)
    # Since 1970. Some feeds count milliseconds.
    seconds = pl.first().str.extract(r"^\s*(\d{10})(?:\d{3})?\s*$").cast(pl.Int64)
    candidates = [
        # Months come first, since "March 2025" would also pass for March 20, 25.
        *((words + " 1").str.to_date(f"{form} %d", strict=False) for form in _MONTH_FORMATS),
        *(words.str.to_date(form, strict=False) for form in (*_CLEAR_FORMATS, *ordered_formats)),
        pl.lit(_SPREADSHEET_EPOCH) + pl.duration(days=serial),
        pl.from_epoch(seconds).dt.date(),
    ]
    years = (_FIRST_YEAR, date.today().year + 1)
    plausible = [pl.when(day.dt.year().is_between(*years)).then(day) for day in candidates]
    return texts.to_frame().lazy().select(pl.coalesce(plausible)).collect().to_series()
