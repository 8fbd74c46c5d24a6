"""Reads the sheets of an OpenDocument workbook."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from diamond_pricer.stock.formats.markup import attributes, elements, local_name
from diamond_pricer.stock.formats.workbooks.number_formats import plain, shower
from diamond_pricer.stock.formats.workbooks.references import MOST_ROWS, MOST_SHEET_COLUMNS, Range
from diamond_pricer.stock.formats.workbooks.sheet import Allowance, CellStore, Sheet

MEDIA_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"
# What a cell would take in the file if it weren't marked as repeated.
_REPEATED_CELL_BYTES = 100
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}


def ods_sheets(archive: ZipFile, allowance: Allowance) -> Iterator[Sheet]:
    store, merged, number = CellStore(allowance), [], 1
    with archive.open("content.xml") as file:
        for element in elements(file):
            if element.tag.endswith("}table-row"):
                repeats = min(MOST_ROWS, int(attributes(element).get("number-rows-repeated", 1)))
                cells = list(_filled_cells(element))
                allowance.spend(max(0, repeats * len(cells) - MOST_SHEET_COLUMNS) * _REPEATED_CELL_BYTES)
                for row in range(number, number + repeats) if cells else ():
                    store.add([(row, column, text) for column, text, _ in cells])
                merged += [Range(number, left, number + rows - 1, left) for left, _, rows in cells if rows > 1]
                number += repeats
                element.clear()
            elif element.tag.endswith("}table"):
                yield Sheet(attributes(element)["name"], store.frame(), merged=merged)
                store, merged, number = CellStore(allowance), [], 1


def _filled_cells(row: Element) -> Iterator[tuple[int, str, int]]:
    """The column and text of each, and how many rows it spans."""
    column = 1
    for cell in row:
        about = attributes(cell)
        end = min(column + int(about.get("number-columns-repeated", 1)), MOST_SHEET_COLUMNS + 1)
        if text := _value(about, "\n".join(map(_text, cell.iterfind("{*}p")))):
            yield from ((place, text, int(about.get("number-rows-spanned", 1))) for place in range(column, end))
        column = end


def _text(element: Element) -> str:
    inner = (_SPACES.get(local_name(child.tag), "") + _text(child) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner)


def _value(about: dict[str, str], shown: str) -> str:
    match about.get("value-type"):
        case "percentage":
            return shower("0%")(float(about["value"]))
        case "currency":
            return shower(about.get("currency", ""))(float(about["value"]))
        case "float":
            text = plain(float(about["value"]))
            is_padded = shown.lstrip("0") == text
            return shown if is_padded else text
        case "date":
            return about["date-value"].replace("T", " ").removesuffix(" 00:00:00")
        case "boolean":
            return about["boolean-value"].upper()
        case _:
            return shown
