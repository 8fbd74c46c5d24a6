"""Gives a dealer's workbook back with the quotes in it. Whatever needs no change is copied byte for byte."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from html import escape
from itertools import count
from typing import BinaryIO
from zipfile import ZipFile

from diamond_pricer.errors import StockFileError
from diamond_pricer.stock.formats.scored import Column, ScoredTable
from diamond_pricer.stock.formats.table import PlaceInWorkbook, Table
from diamond_pricer.stock.formats.workbooks.archive import new_archive, stream_part
from diamond_pricer.stock.formats.workbooks.cell_xml import CENTS, MONEY
from diamond_pricer.stock.formats.workbooks.new import WORKBOOK_TYPE, number_style
from diamond_pricer.stock.formats.workbooks.package import Package
from diamond_pricer.stock.formats.workbooks.references import MOST_SHEET_COLUMNS, Range
from diamond_pricer.stock.formats.workbooks.splice import Splice, attribute, with_attribute

_CHUNK = 1 << 20
_BUILT_IN_IDS = {MONEY: 3, CENTS: 4}
_CONTENT_TYPES = "[Content_Types].xml"
_OTHER_WORKBOOK_TYPES = re.compile(rb"application/[\w.-]+\.(?:macroEnabled|template)\.main\+xml")
_MACRO_LINK = re.compile(rb"<(?:\w+:)?(?:Relationship|Override)\b[^>]*vbaProject[^>]*/>")


def write_own_workbook(file: BinaryIO, tables: Sequence[ScoredTable]) -> None:
    places = [scored.table.place for scored in tables if scored.table.place]
    with ZipFile(places[0].path) as source, new_archive(file) as archive:
        package = Package(source)
        main_part = str(package.main_part())
        changed = _as_plain_workbook(package, main_part)
        styles = dict.fromkeys(_BUILT_IN_IDS, 0)
        for part in package.linked(main_part, "styles"):
            changed[part], styles = _with_money_styles(source.read(part))
        for scored, place in zip(tables, places, strict=True):
            quotes, batches = scored.start()
            columns = _place_quotes(scored.table, place, quotes)
            added = {number: column for number, column in columns.items() if number not in place.columns}
            splice = Splice(scored.table.header_row, columns, list(added), styles)
            stream_part(archive, place.part, splice.chunks(_chunks(source, place.part), batches))
            for part in package.linked(place.part, "table"):
                changed[part] = _widened_table(source.read(part), scored.table.header_row, added)
        written = {place.part for place in places}
        for name in dict.fromkeys(source.namelist()):
            if name not in written and "vbaProject" not in name:
                stream_part(archive, name, [changed[name]] if name in changed else _chunks(source, name))


def _chunks(archive: ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as part:
        yield from iter(partial(part.read, _CHUNK), b"")


def _place_quotes(table: Table, place: PlaceInWorkbook, quotes: list[Column]) -> dict[int, Column]:
    """Each quote column replaces the one of its name. The rest take the first free stretch after the header."""
    old = dict(zip(table.headers, place.columns, strict=True))
    needed = sum(column.header not in old for column in quotes)
    named = [number for header, number in old.items() if header and header != f"column_{number}"]
    first = max(named, default=0) + 1
    while not place.taken.isdisjoint(range(first, first + needed)):
        first += 1
    if first + needed - 1 > MOST_SHEET_COLUMNS:
        raise StockFileError("The sheet has no free columns for the quotes. Write CSV instead.")
    free = count(first)
    return dict(sorted((old.get(column.header) or next(free), column) for column in quotes))


def _as_plain_workbook(package: Package, main_part: str) -> dict[str, bytes]:
    """Excel won't open a template, or a workbook with macros, under a name that ends in .xlsx."""
    names = {_CONTENT_TYPES, package.links_part(main_part)}.intersection(package.archive.namelist())
    parts = {name: _MACRO_LINK.sub(b"", package.archive.read(name)) for name in names if name}
    return {name: _OTHER_WORKBOOK_TYPES.sub(WORKBOOK_TYPE.encode(), part) for name, part in parts.items()}


def _with_money_styles(part: bytes) -> tuple[bytes, dict[str, int]]:
    """The styles, with those for money at the end, and the number of each."""
    found = re.search(rb"(<(\w+:|)cellXfs\b[^>]*>)(.*?)(?=</\2cellXfs>)", part, re.DOTALL)
    if not found:
        return part, dict.fromkeys(_BUILT_IN_IDS, 0)
    tag, prefix, listed = found.groups()
    money = "".join(number_style(number, prefix.decode()) for number in _BUILT_IN_IDS.values()).encode()
    listed = listed.removesuffix(money) + money
    total = len(re.findall(rb"<(?:\w+:)?xf\b", listed))
    edited = part[: found.start()] + with_attribute(tag, "count", total) + listed + part[found.end() :]
    return edited, dict(zip(_BUILT_IN_IDS, count(total - len(_BUILT_IN_IDS))))


def _widened_table(part: bytes, header_row: int, added: Mapping[int, Column]) -> bytes:
    """An Excel table takes in the quotes beside it, or sorting it would part them from their stones."""
    top, listed = re.search(rb"<(?:\w+:)?table\b[^>]*>", part), re.search(rb"</(\w+:|)tableColumns>", part)
    area = Range.parse(attribute(top[0], "ref") or "") if top else None
    if not (area and listed and added) or area.top != header_row or area.right + 1 != min(added):
        return part
    tags = re.findall(rb"<(?:\w+:)?tableColumn\b[^>]*>", part)
    ids = count(max(int(attribute(tag, "id") or 0) for tag in tags) + 1)
    names = (escape(column.header) for column in added.values())
    new = "".join(f'<{listed[1].decode()}tableColumn id="{next(ids)}" name="{name}"/>' for name in names)

    def widened(tag: re.Match[bytes]) -> bytes:
        if tag[1] == b"tableColumns":
            return with_attribute(tag[0], "count", len(tags) + len(added))
        own = Range.parse(attribute(tag[0], "ref") or "")
        return with_attribute(tag[0], "ref", own._replace(right=max(added))) if own else tag[0]

    start = re.sub(rb"<(?:\w+:)?(table|autoFilter|sortState|tableColumns)\b[^>]*>", widened, part[: listed.start()])
    return start + new.encode() + part[listed.start() :]
