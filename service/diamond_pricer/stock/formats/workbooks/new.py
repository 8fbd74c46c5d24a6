"""Writes a new workbook, a batch of rows at a time."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import islice
from typing import BinaryIO

from diamond_pricer.errors import StockFileError
from diamond_pricer.stock.formats.scored import Page
from diamond_pricer.stock.formats.table import row_numbers
from diamond_pricer.stock.formats.workbooks.archive import new_archive, stream_part
from diamond_pricer.stock.formats.workbooks.cell_xml import NUMBER_FORMATS, CellWriter, width_tag
from diamond_pricer.stock.formats.workbooks.references import MOST_ROWS, Range, column_letters

_PROLOG = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPES = "application/vnd.openxmlformats-officedocument.spreadsheetml"
WORKBOOK_TYPE = f"{_TYPES}.sheet.main+xml"

_ROWS_IN_A_CHUNK = 2000
_LONGEST_NAME = 31
_HEADER_STYLE = 1
_STYLES = {code: style for style, code in enumerate(NUMBER_FORMATS, _HEADER_STYLE + 1)}
# Lower numbers are those of the built-in formats.
_FIRST_FORMAT_ID = 164


def write_new_workbook(file: BinaryIO, pages: Iterable[Page]) -> None:
    filters: dict[str, Range] = {}
    with new_archive(file) as archive:
        archive.writestr("_rels/.rels", _links([("officeDocument", "xl/workbook.xml")]))
        archive.writestr("xl/styles.xml", _styles())
        for number, page in enumerate(pages, 1):
            sheet = _Sheet(page)
            stream_part(archive, f"xl/{_part(number)}", sheet.chunks())
            filters[_sheet_name(page.name, number, filters)] = sheet.area
        parts = [_part(number) for number in range(1, len(filters) + 1)]
        links = [*(("worksheet", part) for part in parts), ("styles", "styles.xml")]
        archive.writestr("xl/workbook.xml", _workbook(filters))
        archive.writestr("xl/_rels/workbook.xml.rels", _links(links))
        archive.writestr("[Content_Types].xml", _content_types(links))


class _Sheet:
    """A header that stays in view, with a filter, above the rows."""

    def __init__(self, page: Page) -> None:
        self._page, self._last_row = page, 1

    @property
    def area(self) -> Range:
        return Range(1, 1, self._last_row, len(self._page.columns))

    def chunks(self) -> Iterator[bytes]:
        too_long = StockFileError(f"A workbook holds {MOST_ROWS - 1:,} rows at most. Write CSV or Parquet instead.")
        # The estimate may include blank rows, so it only settles the clear cases early.
        if self._page.rows_about > MOST_ROWS * 1.05:
            raise too_long
        columns = dict(enumerate(self._page.columns, 1))
        writer = CellWriter(_STYLES, decimal=self._page.decimal)
        widths = "".join(width_tag(number, column) for number, column in columns.items())
        yield (
            f'{_PROLOG}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
            '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
            f'<cols>{widths}</cols><sheetData><row r="1">{writer.header(1, columns, str(_HEADER_STYLE))}</row>'
        ).encode()
        for frame in self._page.frames:
            if self._last_row + frame.height > MOST_ROWS:
                raise too_long
            rows = writer.cells(row_numbers(self._last_row + 1, frame.height), frame, columns)
            while chunk := b"".join(b'<row r="%d">%b</row>' % row for row in islice(rows, _ROWS_IN_A_CHUNK)):
                yield chunk
            self._last_row += frame.height
        yield f'</sheetData><autoFilter ref="{self.area}"/></worksheet>'.encode()


def _part(number: int) -> str:
    return f"worksheets/sheet{number}.xml"


def _sheet_name(name: str | None, number: int, taken: Iterable[str]) -> str:
    """Excel allows fewer names than other programs do."""
    allowed = re.sub(r"[\x00-\x1f\\/?*\[\]:]", " ", name or "Priced stock")[:_LONGEST_NAME].strip(" '")
    return allowed if allowed and allowed.lower() not in map(str.lower, taken) else f"Priced stock {number}"


def _workbook(filters: dict[str, Range]) -> str:
    sheets, names = "", ""
    for place, (name, area) in enumerate(filters.items()):
        sheets += f'<sheet name="{escape(name)}" sheetId="{place + 1}" r:id="rId{place + 1}"/>'
        in_formula = escape(name.replace("'", "''"))
        names += (
            f'<definedName name="_xlnm._FilterDatabase" localSheetId="{place}" hidden="1">'
            f"'{in_formula}'!$A$1:${column_letters(area.right)}${area.bottom}</definedName>"
        )
    return (
        f'{_PROLOG}<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{sheets}</sheets><definedNames>{names}</definedNames></workbook>"
    )


def _links(links: list[tuple[str, str]]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_LINKS}/{kind}" Target="{part}"/>'
        for number, (kind, part) in enumerate(links, 1)
    )
    return f'{_PROLOG}<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{listed}</Relationships>'


def _content_types(links: list[tuple[str, str]]) -> str:
    parts = "".join(f'<Override PartName="/xl/{part}" ContentType="{_TYPES}.{kind}+xml"/>' for kind, part in links)
    return (
        f'{_PROLOG}<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{WORKBOOK_TYPE}"/>{parts}</Types>'
    )


def number_style(format_id: int, prefix: str = "") -> str:
    return f'<{prefix}xf numFmtId="{format_id}" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'


def _styles() -> str:
    ids = dict(enumerate(NUMBER_FORMATS, _FIRST_FORMAT_ID))
    formats = "".join(f'<numFmt numFmtId="{number}" formatCode="{code}"/>' for number, code in ids.items())
    font = '<sz val="11"/><name val="Calibri"/>'
    return (
        f'{_PROLOG}<styleSheet xmlns="{_MAIN}"><numFmts count="{len(ids)}">{formats}</numFmts>'
        f'<fonts count="2"><font>{font}</font><font><b/>{font}</font></fonts>'
        '<fills count="3"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill>'
        '<fill><patternFill patternType="solid"><fgColor rgb="FFEEF1F5"/></patternFill></fill></fills>'
        '<borders count="2"><border><left/><right/><top/><bottom/><diagonal/></border>'
        '<border><left/><right/><top/><bottom style="thin"/><diagonal/></border></borders>'
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
        f'<cellXfs count="{len(ids) + 2}">{number_style(0)}'
        '<xf numFmtId="0" fontId="1" fillId="2" borderId="1" xfId="0" applyFont="1" applyFill="1" applyBorder="1"/>'
        f"{''.join(map(number_style, ids))}</cellXfs>"
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    )
