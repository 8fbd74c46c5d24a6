"""Reads all of a file's stock sheets. A file that is no workbook has one."""

from collections.abc import Sequence
from copy import copy

from diamond_pricer.errors import Note, StockFileError, quoted
from diamond_pricer.stock.formats.table import Table
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stock.reading import Reading
from diamond_pricer.stones.kinds import Task


def read_tables(tables: Sequence[Table], options: ReadingOptions, task: Task = "price") -> list[Reading]:
    """Settles how each of a file's tables is read. Among several, an error names its sheet."""
    readings = []
    for table in tables:
        try:
            readings.append(Reading(table, options, task))
        except StockFileError as error:
            if len(tables) == 1:
                raise
            raise located(error, f"Sheet {quoted(table.sheet)}") from None
    return readings


def located(error: StockFileError, place: str) -> StockFileError:
    """The same error, beginning with the file or the sheet that it is about."""
    placed = copy(error)
    placed.cause = f"{place}: {error.cause}"
    return placed


def notes_on(readings: Sequence[Reading]) -> list[Note]:
    """What to know of how a file's sheets were read. A note that isn't true of them all names its sheet."""
    by_sheet = []
    for reading in readings:
        notes = reading.noted()
        if left_out := len(reading.table.footnotes):
            notes.append(Note(cause=f"Left out {left_out} row(s) of notes or totals below the stones.", remedy=None))
        by_sheet.append(notes)
    shared = [note for note in by_sheet[0] if all(note in notes for notes in by_sheet)]
    return shared + [
        Note(cause=f"Sheet {quoted(reading.table.sheet)}: {note['cause']}", remedy=note["remedy"])
        for reading, notes in zip(readings, by_sheet, strict=True)
        for note in notes
        if note not in shared
    ]
