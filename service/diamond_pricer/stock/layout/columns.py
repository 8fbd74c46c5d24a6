"""Which column holds which field. A header with two meanings is settled from the values under it."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from diamond_pricer.errors import StockFileError, quoted
from diamond_pricer.stock.formats.table import Table
from diamond_pricer.stock.layout.headers import header_key, meanings
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.rows import cells
from diamond_pricer.stones import grades
from diamond_pricer.stones.fields import GRADES
from diamond_pricer.stones.numbers import parse_measurements, parse_number

PRICES = ("total_price", "price_per_carat", "price")
_READERS = {name: grade.scale.rank for name, grade in GRADES.items()} | {
    "lab_grown": grades.YES_NO.rank,
    "measurements": parse_measurements,
    "carat": lambda cell: parse_number(cell.replace(",", ".")),
}


@dataclass
class Columns:
    headers: list[str]
    place: dict[str, int] = field(default_factory=dict)
    # Why a column was read as it was, or left alone, where its header doesn't say.
    why: dict[int, str] = field(default_factory=dict)
    # An Origin or Type column of countries and the like, in which a cell may yet say "lab-grown".
    origin_is_aside: bool = False
    # What the file leaves open about its prices. Scoring goes on without them; training can't.
    price_doubt: str | None = None

    def header(self, name: str) -> str:
        return quoted(self.headers[self.place[name]])

    def of(self, frame: pl.DataFrame, name: str) -> pl.Series | None:
        return frame.to_series(self.place[name]) if name in self.place else None


def find_columns(table: Table, options: ReadingOptions) -> Columns:
    columns = Columns(table.headers)
    for named, header in options.columns.items():
        if header:
            columns.place[named] = _named_place(table.headers, named, header)
            columns.why[columns.place[named]] = "as you said"
    price_named = any(name in columns.place for name in PRICES)
    claims: dict[str, list[tuple[bool, int, int]]] = {}
    for place, header in enumerate(table.headers):
        possible = meanings(header)
        if not possible or place in columns.why:
            continue
        values = table.sample.to_series(place)
        name = _meaning(possible, values)
        if len(possible) > 1 or name is None:
            columns.why[place] = "from its values"
        if name and name not in options.columns and not (price_named and name in PRICES):
            useless = not cells.filled(values) or (name == "origin" and _is_aside(values))
            claims.setdefault(name, []).append((useless, possible[name], place))
    for name, rivals in claims.items():
        _award(columns, name, sorted(rivals), table.sample)
    origins = columns.of(table.sample, "origin")
    if origins is not None and "origin" not in options.columns and _is_aside(origins):
        columns.origin_is_aside = True
        columns.why[columns.place["origin"]] = "only where a cell says natural or lab-grown"
    return columns


def _is_aside(origins: pl.Series) -> bool:
    return (cells.share(origins, grades.ORIGIN.rank) or 0) < 0.8


def _named_place(headers: list[str], name: str, header: str) -> int:
    for same in (str.strip, header_key):
        places = [place for place, own in enumerate(headers) if same(own) == same(header) != ""]
        if len(places) == 1:
            return places[0]
        if places:
            numbers = " or ".join(f"{name}=#{place + 1}" for place in places)
            raise StockFileError(f"Several columns are headed {quoted(header)}. Give --column {numbers}.")
    numbered = {f"#{place + 1}": place for place in range(len(headers))}
    if header not in numbered:
        raise StockFileError(f"No column is headed {quoted(header)}. The file has {listed(headers)}.")
    return numbered[header]


def listed(headers: list[str]) -> str:
    return ", ".join(map(quoted, headers[:40])) + (" and more" if len(headers) > 40 else "")


def _meaning(possible: dict[str, int], values: pl.Series) -> str | None:
    if possible.keys() == {"z", "depth"}:
        numbers = cells.sizes(values)
        given = numbers[numbers > 0]
        return "z" if len(given) and 1 < np.median(given) < 15 else "depth"
    if len(possible) == 1 and "lab" not in possible:
        return next(iter(possible))
    shares = {name: cells.share(values, _READERS[name]) for name in possible}
    # With nothing to go by, Cut is the grade, Size the weight, and Lab the laboratory.
    best = max(possible, key=lambda name: (shares[name] or 0, name in ("cut", "carat", "lab", "lab_grown")))
    is_report_number = best == "lab" and shares[best] is not None and (shares[best] or 0) < 0.3
    return None if is_report_number else best


def _award(columns: Columns, name: str, rivals: list[tuple[bool, int, int]], sample: pl.DataFrame) -> None:
    useless, rank, first = rivals[0]
    tied = [place for *standing, place in rivals[1:] if standing == [useless, rank] and not useless]
    clash = [place for place in tied if not sample.to_series(place).equals(sample.to_series(first))]
    if clash and name not in ("id", "date"):
        one, other = (f"{quoted(columns.headers[place])} (#{place + 1})" for place in (first, clash[0]))
        message = f"Both {one} and {other} could be {name}. Choose with --column {name}=#{first + 1}."
        if name not in PRICES:
            raise StockFileError(message)
        columns.price_doubt = message
        return
    columns.place[name] = first
    for *_, place in rivals[1:]:
        columns.why[place] = f"{columns.header(name)} gives {name}"
