"""The month that a file's prices are from."""

import re
from datetime import date

import polars as pl

from diamond_pricer.errors import TrainingError, quoted
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stock.rows.cells import as_text

_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%B %d %Y", "%d %m %y", "%m %d %y", "%d %B %y", "%Y%m%d")


def find_price_date(reading: Reading, given: str | None) -> tuple[str, str]:
    """The month, and where it came from."""
    if given is not None:
        if not re.fullmatch(r"(19|20)\d\d-(0[1-9]|1[0-2])", given):
            raise TrainingError(f"--price-date takes a month such as 2027-01, not {quoted(given)}.")
        return given, "as given"
    if "date" in reading.columns.place:
        place = reading.columns.place["date"]
        cells = pl.concat(as_text(frame.to_series(place)) for frame in reading.table.batches())
        days = cells.str.replace(r"[T ]\d\d?:\d\d.*", "").str.replace_all(r"[-/., ]+", " ").str.strip_chars()
        days = days.filter(days.str.contains(r"\d"))
        if len(days):
            return _middle_month(days, reading.columns.header("date")), "from the file's dates"
    return f"{date.today():%Y-%m}", "this month, since the file has no dates"


def _middle_month(days: pl.Series, header: str) -> str:
    readings = [days.str.to_date(form, strict=False).drop_nulls() for form in _FORMATS]
    readings.append((days + " 1").str.to_date(_FORMATS[0], strict=False).drop_nulls())
    readings = [dates.filter(dates.dt.year().is_between(1990, date.today().year + 1)) for dates in readings]
    most = max(map(len, readings))
    months = {f"{dates.sort()[most // 2]:%Y-%m}" for dates in readings if len(dates) == most > len(days) / 2}
    if len(months) != 1:
        doubt = f"could be from {' or '.join(sorted(months))}" if months else "can't be read"
        raise TrainingError(f"The dates in {header} {doubt}. Give the month with --price-date, as in 2027-01.")
    return months.pop()
