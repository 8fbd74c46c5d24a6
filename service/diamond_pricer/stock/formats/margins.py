"""Parts the stones of a hand-made list from what surrounds them: titles, the header, units, totals and notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile, zip_longest
from typing import Literal, NamedTuple

import polars as pl

from diamond_pricer.errors import StockFileError, remedy, unread_columns
from diamond_pricer.stock.formats.table import MOST_COLUMNS
from diamond_pricer.stock.layout.headers import find_header, meanings
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.rows.headings import Heading, read_heading
from diamond_pricer.stones.grades import CLARITY, COLOR
from diamond_pricer.stones.numbers import UNITS, is_number

MOST_FOOTNOTES = 50
_LONGEST_VALUE = 30
_EXAMPLES = 3
_TOTALS = re.compile(r"(?i)(grand |sub ?)?(totals?|sum|average|avg|count)\b")

Cells = Sequence[str | None]
Kind = Literal["number", "clarity", "color"]


class Row(NamedTuple):
    number: int
    cells: Cells

    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell and cell.strip()]


@dataclass(frozen=True)
class Margins:
    header: Row
    titles: list[str]
    units: Row | None
    footnotes: list[str]
    # The numbers of the first and last rows that may be stones.
    first: int
    last: int

    def inside(self, numbers: pl.Series) -> pl.Series:
        headings = [row.number for row in (self.header, self.units) if row]
        return numbers.is_between(self.first, self.last) & ~numbers.is_in(headings)


def find_margins(top: list[Row], bottom: list[Row], options: ReadingOptions) -> Margins:
    """`top` and `bottom` are the first and last rows that hold something. They may overlap."""
    place, named = find_header([row.cells for row in top], options.columns.values())
    if named < 2:
        if not top or not names_columns_by_number(options):
            raise no_header(top)
        top, place = _with_likeliest_header(top)
    first = _first_stone_above(top, place)
    if first is not None:
        # The header that names the most fields may be that of a second section.
        earlier, named = find_header([row.cells for row in top[:first]], options.columns.values())
        if named >= 2:
            place, first = earlier, None
    header, titles = top[place], top[: place if first is None else first]
    units = next((row for row in top[place + 1 : place + 2] if _is_units(row)), None)
    if units is None and header.number and (below := top[place + 1 : place + 2]) and _continues(header, below[0]):
        header, units = _joined(header, below[0]), Row(below[0].number, [])
    start = (units or header).number + 1 if header.number else top[place + 1].number
    below = [row for row in bottom if row.number >= start]
    notes = list(takewhile(lambda row: _is_note(row, header), reversed(below[-MOST_FOOTNOTES:])))[::-1]
    if len(notes) == len(below):
        notes = []
    return Margins(
        header,
        [" ".join(row.filled()) for row in titles],
        units,
        [" ".join(row.filled()) for row in notes],
        first=start if first is None else top[first].number,
        last=notes[0].number - 1 if notes else bottom[-1].number,
    )


def units_by_column(cells: Cells) -> dict[int, str]:
    return {place: cell.strip() for place, cell in enumerate(cells) if cell and cell.strip()}


def names_columns_by_number(options: ReadingOptions) -> bool:
    return any(re.fullmatch(r"#\d+", header) for header in options.columns.values())


def no_header(top: list[Row]) -> StockFileError:
    """The error holds the likeliest columns, so that a user can say which is which."""
    rows, place = _with_likeliest_header(top or [Row(1, [])])
    header, *below = (row.cells for row in rows[place:])
    columns = unread_columns(header[:MOST_COLUMNS])
    for place, column in enumerate(columns):
        cells = dict.fromkeys(cell[:_LONGEST_VALUE] for row in below for cell in row[place : place + 1] if cell)
        column["examples"] = list(cells)[:_EXAMPLES]
    return StockFileError(
        "No header was found: none of the first rows names columns such as Carat, Color and Clarity.",
        remedy("column", field="carat"),
        columns,
    )


def kinds_of(cells: Cells) -> set[tuple[int, Kind]]:
    """Where a row has numbers and grades."""
    short = ((place, cell) for place, cell in enumerate(cells) if cell and len(cell) <= _LONGEST_VALUE)
    return {(place, kind) for place, cell in short if (kind := _kind(cell))}


def has_weight_and_grade(kinds: set[tuple[int, Kind]]) -> bool:
    found = {kind for _, kind in kinds}
    return "number" in found and len(found) > 1


@lru_cache(10_000)
def _kind(cell: str) -> Kind | None:
    if is_number(cell):
        return "number"
    # A star, or the word enhanced, makes a treated clarity of a grade, but not of a footnote.
    if (rank := CLARITY.rank(cell)) is not None and (rank >= 0 or re.match(r"(?i)\W*(V?VS|SI|I ?\d)", cell)):
        return "clarity"
    return "color" if COLOR.rank(cell) is not None else None


def _with_likeliest_header(top: list[Row]) -> tuple[list[Row], int]:
    """The rows and the place of the header: the first row that is nearly as full as any.

    If that row has a number it may be a stone, so a header is put before it, as row 0.
    """
    most = max(len(row.filled()) for row in top)
    place = next(place for place, row in enumerate(top) if len(row.filled()) >= 0.7 * most)
    if all(kind != "number" for _, kind in kinds_of(top[place].cells)):
        return top, place
    width = max(len(row.cells) for row in top[place:])
    header = Row(0, [f"column_{number}" for number in range(1, width + 1)])
    return [*top[:place], header, *top[place:]], place


def _first_stone_above(top: list[Row], header: int) -> int | None:
    """A row above the header is a stone if it has a weight and a grade where the rows below have theirs."""
    below = set().union(*(kinds_of(row.cells) for row in top[header + 1 :]))
    for place, row in enumerate(top[:header]):
        if has_weight_and_grade(kinds_of(row.cells) & below) and not _TOTALS.match(row.filled()[0]):
            return place
    return None


def _is_units(row: Row) -> bool:
    """A second line of header, such as `ct`, `%` and `mm`."""
    return all(len(cell) <= _LONGEST_VALUE and not re.sub(UNITS, "", cell.strip(" ()[]-")) for cell in row.filled())


def _continues(header: Row, row: Row) -> bool:
    """A second line of header, such as Per Carat and Total under Price. A section's heading may stand there too."""
    if row.number != header.number + 1 or any(read_heading(cell) != Heading() for cell in row.filled()):
        return False
    is_words = not any(re.search(r"\d", cell) or _kind(cell) == "clarity" for cell in row.filled())
    return is_words and sum(bool(meanings(cell)) for cell in {*row.filled()}) >= 2


def _joined(upper: Row, lower: Row) -> Row:
    """A word in the upper line also heads the columns to its right that have only a lower one."""
    cells, group = [], ""
    for above, below in zip_longest(upper.cells, lower.cells):
        above, below = (above or "").strip(), (below or "").strip()
        group = (above or group) if below and below != above else ""
        cells.append(f"{group} {below}".strip() or above)
    return Row(upper.number, cells)


def _is_note(row: Row, header: Row) -> bool:
    """A footnote or a line of totals. In doubt it is a stone with cells missing, so that no row is lost."""
    first, *rest = row.filled()
    kinds = kinds_of(row.cells)
    if has_weight_and_grade(kinds) or any(kind == "clarity" for _, kind in kinds):
        return False
    is_past_the_header = not any(row.cells[: len(header.cells)])
    is_a_line = not re.search(r"[^\W_]", "".join(row.filled()))
    if _TOTALS.match(first) or is_past_the_header or is_a_line:
        return True
    words = first.split()
    is_description = {kind for _, kind in kinds_of(words[:20])} == {"number", "clarity", "color"}
    if kinds or is_description:
        return False
    return (len(words) > 2 and len(rest) < 4) or (not rest and len(first) > 9 and not re.search(r"\d", first))
