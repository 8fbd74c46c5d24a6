"""Reads the sheets of an xlsx workbook."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from xml.etree.ElementTree import Element

from diamond_pricer.stock.formats.markup import attributes, elements, grandchildren, local_name
from diamond_pricer.stock.formats.workbooks.number_formats import BUILT_IN, Shower, plain, shower
from diamond_pricer.stock.formats.workbooks.package import Package
from diamond_pricer.stock.formats.workbooks.references import Range, column_number
from diamond_pricer.stock.formats.workbooks.sheet import Allowance, BlankFormula, Cell, CellStore, Sheet, SheetReaders

_ESCAPE = re.compile(r"_x(?![dD][89a-fA-F])([0-9A-Fa-f]{4})_")
_DIGITS = "0123456789"


def xlsx_sheets(path: Path, package: Package, main_part: str, allowance: Allowance) -> SheetReaders:
    root = package.root(main_part)
    namespace = root.tag.removesuffix("workbook")
    from_1904 = any(each.get("date1904") in ("1", "true") for each in root.iterfind("{*}workbookPr"))
    strings = [
        text for part in package.linked(main_part, "sharedStrings") for text in _strings(package, part, namespace)
    ]
    showers = {
        str(style): show
        for part in package.linked(main_part, "styles")
        for style, code in enumerate(_number_formats(package.root(part)))
        if (show := shower(code, from_1904)) is not plain
    }
    book = _Book(path, package, namespace, strings, showers, allowance)
    parts = {link.id: link.part for link in package.links(main_part) if link.kind == "worksheet"}
    listed = map(attributes, root.iterfind("{*}sheets/{*}sheet"))
    return {
        _unescaped(sheet["name"]): partial(book.sheet, sheet, parts[sheet["id"]])
        for sheet in listed
        if sheet["id"] in parts
    }


def _unescaped(text: str) -> str:
    """Excel spells a control character as `_x000D_`."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _rich_text(element: Element, namespace: str) -> str:
    """A text, or its runs of several styles, without the phonetic guide that may follow."""
    text = element.findtext(f"{namespace}t") or ""
    if len(element) > 1 or not text:
        text += "".join(run.findtext(f"{namespace}t") or "" for run in element.findall(f"{namespace}r"))
    return _unescaped(text)


def _strings(package: Package, part: str, namespace: str) -> Iterator[str]:
    item = f"{namespace}si"
    with package.archive.open(part) as file:
        for element in elements(file):
            if element.tag == item:
                yield _rich_text(element, namespace)
                element.clear()


def _number_formats(styles: Element) -> list[str]:
    """The number format of each cell style."""
    own = {int(each.attrib["numFmtId"]): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    codes = BUILT_IN | own
    return [codes.get(int(style.get("numFmtId", 0)), "") for style in styles.iterfind("{*}cellXfs/*")]


@dataclass(frozen=True)
class _Book:
    path: Path
    package: Package
    namespace: str
    strings: list[str]
    # By style, for the styles whose number format matters.
    showers: dict[str, Shower]
    allowance: Allowance

    def sheet(self, listed: dict[str, str], part: str) -> Sheet:
        store, merged, number = CellStore(self.allowance), [], 0
        formulas: list[BlankFormula] = []
        row_tag, merge_tag = f"{self.namespace}row", f"{self.namespace}mergeCell"
        with self.package.archive.open(part) as file:
            for element in grandchildren(file):
                if element.tag == row_tag:
                    number = int(element.get("r") or number + 1)
                    store.add(self._cells(element, number, formulas))
                elif element.tag == merge_tag and (area := Range.parse(element.get("ref", ""))):
                    merged.append(area)
        return Sheet(
            _unescaped(listed["name"]),
            store.frame(),
            is_hidden=listed.get("state", "visible") != "visible",
            merged=merged,
            comments=self._comments(part),
            blank_formulas=formulas,
            source=(self.path, part),
        )

    def _cells(self, row: Element, number: int, formulas: list[BlankFormula]) -> list[Cell]:
        """The row's filled cells. Formulas that show nothing are added to `formulas`."""
        cells, column, value_tag = [], 0, f"{self.namespace}v"
        for cell in row:
            reference, kind, text = cell.get("r"), cell.get("t"), cell.findtext(value_tag)
            column = column_number(reference.rstrip(_DIGITS)) if reference else column + 1
            if not text:
                for child in cell:
                    if local_name(child.tag) == "is":
                        text = _rich_text(child, self.namespace)
                    elif local_name(child.tag) == "f":
                        formulas.append(BlankFormula(number, column, has_value=kind == "str" and text is not None))
            elif kind == "s":
                text = self.strings[int(text)]
            elif kind is None or kind == "n":
                text = _number(text, self.showers.get(cell.get("s", "0")))
            elif kind == "b":
                text = "TRUE" if text in ("1", "true") else "FALSE"
            elif kind == "d":
                text = text.removesuffix("Z").replace("T", " ").removesuffix(".000").removesuffix(" 00:00:00")
            else:
                text = _unescaped(text)
            if text:
                cells.append((number, column, text))
        return cells

    def _comments(self, part: str) -> dict[int, str]:
        comments: dict[int, str] = {}
        for listing in self.package.linked(part, "comments"):
            for comment in self.package.root(listing).iterfind("{*}commentList/*"):
                cell, body = Range.parse(comment.get("ref", "")), comment.find("{*}text")
                if cell and body is not None:
                    comments[cell.top] = f"{comments.get(cell.top, '')} {_rich_text(body, self.namespace)}".strip()
        return comments


# Weights, sizes and percentages repeat.
@lru_cache(10_000)
def _number(stored: str, show: Shower | None) -> str:
    if show is None and stored.isdigit():
        return stored
    try:
        return (show or plain)(float(stored))
    except ValueError:
        # Some programs store text without saying so.
        return stored
