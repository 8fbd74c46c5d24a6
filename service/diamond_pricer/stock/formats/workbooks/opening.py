"""Opens a workbook of any kind, and chooses the sheets that hold stock."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from zipfile import ZipFile

from diamond_pricer.errors import Note, StockFileError, quoted, remedy
from diamond_pricer.stock.formats.table import Table, check_unpacked
from diamond_pricer.stock.formats.workbooks import ods
from diamond_pricer.stock.formats.workbooks.package import Package
from diamond_pricer.stock.formats.workbooks.sheet import Allowance, Sheet, SheetReaders
from diamond_pricer.stock.formats.workbooks.xlsx import xlsx_sheets
from diamond_pricer.stock.layout.headers import find_header, holds_stock, stands_beside_stock
from diamond_pricer.stock.options import ReadingOptions

_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
WORKBOOK_SIGNATURES = (_ZIP, _OLD_OFFICE)
_LOCKED = "EncryptedPackage".encode("utf-16-le")
_HAS_PASSWORD = "The workbook is locked with a password. Save a copy without one."


def open_workbook(path: Path, options: ReadingOptions, most_unpacked: int) -> list[Table]:
    allowance = Allowance(most_unpacked)
    try:
        names, sheets = _read(path, options.sheet, allowance)
    except (StockFileError, MemoryError):
        raise
    # The zip, XML and xls readers raise errors of many kinds at bytes that they don't expect.
    except Exception as error:
        if "encrypted" in str(error):
            raise StockFileError(_HAS_PASSWORD) from None
        raise StockFileError("The file is damaged, or is no workbook. Save it again as xlsx or CSV.") from None
    tables = [_table(sheet, names, options, allowance) for sheet in _stock_sheets(sheets, options)]
    tables = [table for table in tables if table.rows_about] or tables[:1]
    read = [table.sheet for table in tables]
    if others := [sheet.name for sheet in sheets if sheet.name not in read and sheet.top]:
        cause = f"Read the sheet {', '.join(map(quoted, read))}, and not {', '.join(map(quoted, others[:10]))}."
        tables[0] = replace(tables[0], notes=[Note(cause=cause, remedy=None), *tables[0].notes])
    return tables


def _table(sheet: Sheet, names: list[str], options: ReadingOptions, allowance: Allowance) -> Table:
    try:
        if not sheet.top:
            raise StockFileError(f"The sheet {quoted(sheet.name)} is empty.")
        return replace(sheet.table(options, allowance), sheets=names)
    except StockFileError as error:
        error.sheet, error.sheets = sheet.name, names
        raise


def _read(path: Path, wanted: str | None, allowance: Allowance) -> tuple[list[str], list[Sheet]]:
    """The names of all sheets, and either the wanted sheet or every one."""
    with path.open("rb") as file:
        if file.read(len(_ZIP)) != _ZIP:
            # Imported here, since few files need it and it slows every start.
            from diamond_pricer.stock.formats.workbooks.xls import xls_sheets

            check_unpacked(path.stat().st_size, allowance.most)
            if _LOCKED in file.read():
                raise StockFileError(_HAS_PASSWORD)
            return _read_wanted(xls_sheets(path, allowance), wanted)
        with ZipFile(file) as archive:
            check_unpacked(sum(part.file_size for part in archive.infolist()), allowance.most)
            return _read_wanted(_zipped_sheets(path, archive, allowance), wanted)


def _zipped_sheets(path: Path, archive: ZipFile, allowance: Allowance) -> SheetReaders:
    if "mimetype" in archive.namelist() and archive.read("mimetype").startswith(ods.MEDIA_TYPE):
        return {sheet.name: partial(replace, sheet) for sheet in ods.ods_sheets(archive, allowance)}
    package = Package(archive)
    main_part = package.main_part()
    if main_part is None:
        raise StockFileError("The file is a zip archive, and no workbook. Unpack it, and give the file inside.")
    if main_part.endswith(".bin"):
        raise StockFileError("The file is a binary workbook (xlsb). Save it as xlsx.")
    if main_part.startswith(("word/", "ppt/")):
        raise StockFileError("The file is a Word or PowerPoint document. Give a workbook or CSV.")
    return xlsx_sheets(path, package, main_part, allowance)


def _read_wanted(readers: SheetReaders, wanted: str | None) -> tuple[list[str], list[Sheet]]:
    names = list(readers)
    if wanted is None:
        return names, [read() for read in readers.values()]
    known = {str(place): name for place, name in enumerate(names, 1)} | {name.lower(): name for name in names}
    if wanted.lower() not in known:
        cause = f"The workbook has no sheet {quoted(wanted)}. It has {', '.join(map(quoted, names[:10]))}."
        raise StockFileError(cause, remedy("sheet", names))
    return names, [readers[known[wanted.lower()]]()]


def _stock_sheets(sheets: list[Sheet], options: ReadingOptions) -> list[Sheet]:
    """Those that list stones, the hidden ones only if no other does. Failing that, the likeliest sheet."""
    named = options.columns.values()
    if not sheets:
        raise StockFileError("The workbook has no sheet of cells.")
    stock = [sheet for sheet in sheets if holds_stock([row.cells for row in sheet.top], named)]
    stock = [sheet for sheet in stock if not stands_beside_stock([row.cells for row in sheet.top])] or stock

    def likelihood(sheet: Sheet) -> tuple[int, int]:
        return find_header([row.cells for row in sheet.top], named)[1], sheet.cells.height

    return [sheet for sheet in stock if not sheet.is_hidden] or stock or [max(sheets, key=likelihood)]
