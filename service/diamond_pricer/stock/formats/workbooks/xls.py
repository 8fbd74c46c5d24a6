"""Reads the sheets of a workbook in Excel's old format."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import xlrd

from diamond_pricer.stock.formats.workbooks.number_formats import BUILT_IN, Shower, shower
from diamond_pricer.stock.formats.workbooks.references import Range
from diamond_pricer.stock.formats.workbooks.sheet import Allowance, Cell, CellStore, Sheet, SheetReaders


def xls_sheets(path: Path, allowance: Allowance) -> SheetReaders:
    book = xlrd.open_workbook(
        file_contents=path.read_bytes(), formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
    )
    codes = BUILT_IN | {key: each.format_str for key, each in book.format_map.items() if each.format_str}
    showers = [shower(codes.get(style.format_key, ""), bool(book.datemode)) for style in book.xf_list]
    return {name: partial(_sheet, book, name, showers, allowance) for name in book.sheet_names()}


def _sheet(book: Any, name: str, showers: list[Shower], allowance: Allowance) -> Sheet:
    sheet, store = book.sheet_by_name(name), CellStore(allowance)
    for row in range(sheet.nrows):
        store.add(list(_cells(sheet, row, showers)))
    comments: dict[int, str] = {}
    for (row, _), note in sheet.cell_note_map.items():
        comments[row + 1] = f"{comments.get(row + 1, '')} {note.text}".strip()
    # xlrd counts from 0, and gives a range's end as the place after it.
    merged = [Range(top + 1, left + 1, bottom, right) for top, bottom, left, right in sheet.merged_cells]
    book.unload_sheet(name)
    return Sheet(name, store.frame(), bool(sheet.visibility), merged, comments)


def _cells(sheet: Any, row: int, showers: list[Shower]) -> Iterator[Cell]:
    for column, (kind, value) in enumerate(zip(sheet.row_types(row), sheet.row_values(row), strict=True)):
        if kind in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            value = showers[sheet.cell_xf_index(row, column)](float(value))
        elif kind == xlrd.XL_CELL_BOOLEAN:
            value = "TRUE" if value else "FALSE"
        elif kind == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code[value]
        if value:
            yield row + 1, column + 1, value
