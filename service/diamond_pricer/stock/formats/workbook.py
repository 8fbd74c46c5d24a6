"""Excel workbooks, which are read whole."""

import re
import zipfile
from pathlib import Path

import fastexcel
import polars as pl

from diamond_pricer.errors import FileTooLarge, StockFileError, quoted
from diamond_pricer.stock.formats.table import Table, by_position, in_batches, name_columns, no_header, spread_over
from diamond_pricer.stock.layout.headers import HEADER_WITHIN, find_header
from diamond_pricer.stock.options import ReadingOptions

MOST_UNPACKED_BYTES = 2_000_000_000
_LOCKED = "EncryptedPackage".encode("utf-16-le")
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="(?:[A-Z]+\d+:)?([A-Z]{1,3})(\d{1,7})"')


def open_workbook(path: Path, options: ReadingOptions, most_unpacked: int) -> Table:
    try:
        _check_size(path, most_unpacked)
        content = path.read_bytes()
        if _LOCKED in content:
            raise StockFileError("The workbook is locked with a password. Save a copy without one.")
        book = fastexcel.read_excel(content)
        sheet, others = _choose_sheet(book, options)
        cells = _cells(book, sheet)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        if "password" in str(error).lower():
            raise StockFileError("The workbook is locked with a password. Save a copy without one.") from None
        raise StockFileError("The file is damaged, or is no workbook. Save it again as xlsx or CSV.") from None
    place, named = find_header(cells.head(HEADER_WITHIN).iter_rows(), options.columns.values())
    if named < 2:
        raise no_header() if cells.height else StockFileError(f"The sheet {quoted(sheet)} is empty.")
    # A date cell is read with a time of day that the sheet doesn't show.
    rows = cells.slice(place + 1).select(pl.all().str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))
    remarks = [f"Read the sheet {quoted(sheet)}, and not {', '.join(map(quoted, others))}."] if others else []
    headers = name_columns(cells.row(place), cells.width)
    return Table(headers, lambda: in_batches(rows), rows.height, spread_over(rows), typed_by_hand=True, remarks=remarks)


def _check_size(path: Path, most: int) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        for part in archive.infolist():
            if "worksheets/" in part.filename and not part.flag_bits & 1:
                with archive.open(part) as sheet:
                    last = _LAST_CELL.search(sheet.read(4096))
                # The reader holds every cell up to the last one used, even if those between are empty.
                if last:
                    columns = sum(26**n * (letter - 64) for n, letter in enumerate(reversed(last[1])))
                    size = max(size, 8 * columns * int(last[2]))
    if size > most:
        raise FileTooLarge(f"The workbook unpacks to over {most / 1e6:,.0f} MB. Save it as CSV instead.")


def _cells(book: fastexcel.ExcelReader, sheet: str, rows: int | None = None) -> pl.DataFrame:
    return by_position(book.load_sheet(sheet, header_row=None, n_rows=rows, dtypes="string").to_polars())


def _choose_sheet(book: fastexcel.ExcelReader, options: ReadingOptions) -> tuple[str, list[str]]:
    names = book.sheet_names
    if options.sheet is not None:
        by_name = {str(place): name for place, name in enumerate(names, 1)} | {n.lower(): n for n in names}
        if options.sheet.lower() not in by_name:
            raise StockFileError(
                f"The workbook has no sheet {quoted(options.sheet)}. It has {', '.join(map(quoted, names))}."
            )
        return by_name[options.sheet.lower()], []
    if len(names) == 1:
        return names[0], []
    stock = [
        name
        for name in names
        if find_header(_cells(book, name, HEADER_WITHIN).iter_rows(), options.columns.values())[1] >= 3
    ]
    if len(stock) > 1:
        raise StockFileError(f"Several sheets hold stock: {', '.join(map(quoted, stock))}. Choose one with --sheet.")
    if not stock:
        raise no_header()
    return stock[0], [name for name in names if name != stock[0]]
