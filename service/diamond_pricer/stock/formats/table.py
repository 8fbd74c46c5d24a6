"""A stock file's rows, whatever its format, with everything that isn't a data row left out."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from diamond_pricer.errors import StockFileError
from diamond_pricer.stones.grades import CLARITY
from diamond_pricer.stones.numbers import UNITS

BATCH_ROWS = 50_000
MOST_COLUMNS = 1000
SAMPLE_ROWS = 3000
_MOST_NOTES = 50


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    byte_order_mark: bool = True


@dataclass
class Table:
    """Frames have their columns named by position, since headers may repeat or be empty."""

    headers: list[str]
    # Calling it starts again from the first row.
    read: Callable[[], Iterator[pl.DataFrame]]
    rows_about: int
    # Rows from all through the table, since files are often sorted by price or by origin.
    sample: pl.DataFrame
    dialect: Dialect = field(default_factory=Dialect)
    # Cells as people typed them, among which may be blank rows and footnotes.
    typed_by_hand: bool = False
    remarks: list[str] = field(default_factory=list)
    notes_left_out: int = 0

    def batches(self) -> Iterator[pl.DataFrame]:
        """At least one frame, which is empty if the table is."""
        return self._without_notes() if self.typed_by_hand else self.read()

    def _without_notes(self) -> Iterator[pl.DataFrame]:
        held = pl.DataFrame(schema=dict.fromkeys(positions(len(self.headers)), pl.String))
        any_rows = False
        for read in self.read():
            frame = _without_blank_rows(pl.concat([held, read]) if held.height else read)
            if not any_rows and frame.height and _is_units(frame.row(0)):
                frame = frame.slice(1)
            last = frame.tail(_MOST_NOTES).reverse().iter_rows()
            notes = next((count for count, row in enumerate(last) if not _is_note(row)), frame.height)
            # They are notes only if no stone follows, so they wait for the next batch.
            notes = min(notes, _MOST_NOTES)
            frame, held = frame.head(frame.height - notes), frame.tail(notes)
            if frame.height:
                any_rows = True
                yield frame
        self.notes_left_out = held.height if any_rows else 0
        if not any_rows:
            yield held


def positions(count: int) -> list[str]:
    return [str(place) for place in range(count)]


def by_position(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.rename(dict(zip(frame.columns, positions(frame.width), strict=True)))


def in_batches(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return frame.iter_slices(BATCH_ROWS) if frame.height else iter([frame])


def spread_over(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.gather_every(frame.height // SAMPLE_ROWS + 1)


def name_columns(header: Iterable[str | None], width: int) -> list[str]:
    """The header's cells, and a name for each field that rows have past its end."""
    if width > MOST_COLUMNS:
        raise StockFileError(f"The file has {width:,} columns; the limit is {MOST_COLUMNS:,}.")
    names = [name or "" for name in header][:width]
    return names + [f"column_{place + 1}" for place in range(len(names), width)]


def no_header() -> StockFileError:
    return StockFileError(
        "No header was found: none of the first rows names columns such as Carat, Color and Clarity. "
        "Add a header row, or name yours with --column carat=HEADER."
    )


def _is_units(row: tuple[str | None, ...]) -> bool:
    """A second line of header, such as `ct`, `%` and `mm`."""
    return all(not re.sub(UNITS, "", cell.strip(" ()[]-")) for cell in row if cell)


def _is_note(row: tuple[str | None, ...]) -> bool:
    """A footnote or a line of totals. In doubt it is a stone with cells missing, so that no row is lost."""
    first, *rest = (cell.strip() for cell in row if cell and cell.strip())
    if any(CLARITY.rank(cell) is not None for cell in rest):
        return False
    if re.match(r"(?i)(grand |sub ?)?(totals?|sum|average|avg|count)\b", first):
        return True
    words = len(first.split())
    return (words > 2 and len(rest) < 4) or (not rest and len(first) > 9 and not re.search(r"\d", first))


def _without_blank_rows(frame: pl.DataFrame) -> pl.DataFrame:
    # Each column narrows the search, and usually the first one ends it.
    blank = pl.int_range(frame.height, eager=True)
    for column in frame:
        cells = column if len(blank) == frame.height else column.gather(blank)
        blank = blank.filter(cells.str.strip_chars().fill_null("") == "")
        if blank.is_empty():
            return frame
    return frame.filter(~pl.int_range(pl.len()).is_in(blank.implode()))
