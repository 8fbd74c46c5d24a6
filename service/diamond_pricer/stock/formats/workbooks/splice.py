"""Puts quote cells into a sheet's XML as it streams past. Editing the bytes leaves all else exactly as it was."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

from diamond_pricer.errors import StockFileError
from diamond_pricer.stock.formats.scored import Column, ScoredRows
from diamond_pricer.stock.formats.workbooks.cell_xml import CellWriter, width_tag
from diamond_pricer.stock.formats.workbooks.references import Range, column_number

_SHEET_DATA = re.compile(rb"<(\w+:|)sheetData\b[^>]*>")
_CELL = re.compile(rb"(<(?:\w+:)?c\b[^>]*?)(?:/>|>.*?</(?:\w+:)?c\s*>)", re.DOTALL)
_ROW_NUMBER = re.compile(rb"""\sr\s*=\s*["']([0-9]+)""")
_CELL_LETTERS = re.compile(rb"""[^>]*?\sr\s*=\s*["']([A-Za-z]+)""")
_SPANS = re.compile(rb"""\sspans=["'][^"']*["']""")


def attribute(tag: bytes, name: str) -> str | None:
    found = re.search(_attribute_pattern(name), tag)
    return found[1].decode() if found else None


def with_attribute(tag: bytes, name: str, value: object) -> bytes:
    """The tag with a new value for an attribute that it has."""
    return re.sub(_attribute_pattern(name), f' {name}="{value}"'.encode(), tag, count=1)


def _attribute_pattern(name: str) -> bytes:
    return rf"""\s{name}\s*=\s*["']([^"']*)["']""".encode()


@dataclass(frozen=True)
class Splice:
    header_row: int
    # By the sheet's column, in rising order.
    columns: Mapping[int, Column]
    # Those of `columns` that the sheet didn't have.
    added: list[int]
    styles: Mapping[str, int]

    def chunks(self, source: Iterator[bytes], batches: Iterable[ScoredRows]) -> Iterator[bytes]:
        rest, start = b"", None
        while start is None and (chunk := next(source, None)):
            searched, rest = max(0, len(rest) - 100), rest + chunk
            start = _SHEET_DATA.search(rest, searched)
        if start is None:
            raise _unusual()
        prefix, writer = start[1], CellWriter(self.styles, start[1].decode())
        yield self._widened_top(rest[: start.start()], prefix) + start[0]

        row_start, row_end = re.compile(b"<" + prefix + rb"row\b[^>]*>"), b"</" + prefix + b"row>"
        quotes = self._quote_cells(writer, batches)
        wanted, cells = next(quotes, (None, b""))
        number, waiting = 0, [b""]
        for chunk in chain([rest[start.end() :]], source):
            waiting.append(chunk)
            if row_end not in waiting[-2][-len(row_end) :] + chunk:
                continue
            *rows, rest = b"".join(waiting).split(row_end)
            waiting = [rest]
            for place, row in enumerate(rows):
                # Empty rows have no end tag, so they come before a row that has one.
                tags = list(row_start.finditer(row))
                for tag in tags:
                    number = int(found[1]) if (found := _ROW_NUMBER.search(tag[0])) else number + 1
                if tags and number == self.header_row:
                    header = writer.header(number, self.columns, self._header_style(row[tags[-1].end() :]))
                    rows[place] = self._with_cells(tags[-1], header.encode(), prefix)
                elif tags and number == wanted:
                    rows[place] = self._with_cells(tags[-1], cells, prefix)
                    wanted, cells = next(quotes, (None, b""))
            yield row_end.join([*rows, b""])
        if wanted is not None:
            raise _unusual()
        yield re.sub(rb"<(?:\w+:)?autoFilter\b[^>]*>", self._widened_filter, b"".join(waiting))

    def _quote_cells(self, writer: CellWriter, batches: Iterable[ScoredRows]) -> Iterator[tuple[int, bytes]]:
        order = [column.header for column in self.columns.values()]
        for rows in batches:
            yield from writer.cells(rows.numbers, rows.quotes.select(order), self.columns)

    def _with_cells(self, tag: re.Match[bytes], new: bytes, prefix: bytes) -> bytes:
        """`tag` is the row's start tag, found in the text that ends with the row's last cell."""
        row = tag.string
        # The span of a row's columns is only a hint, and is no longer true.
        start, old = row[: tag.start()] + _SPANS.sub(b"", tag[0]), row[tag.end() :]
        last = old.rfind(b"<" + prefix + b"c")
        letters = _CELL_LETTERS.match(old, last) if last >= 0 else None
        if letters and column_number(letters[1].decode()) < next(iter(self.columns)):
            return start + old + new
        cells = {number: cell for number, cell in _cells(old) if number not in self.columns} | dict(_cells(new))
        return start + b"".join(cells[number] for number in sorted(cells))

    def _header_style(self, cells: bytes) -> str:
        """That of the last header before the quotes."""
        filled = [cell for n, cell in _cells(cells) if n < min(self.columns) and not cell.endswith(b"/>")]
        style = attribute(filled[-1].partition(b">")[0], "s") if filled else None
        return style if style and style.isdigit() else "0"

    def _widened(self, tag: bytes, area: Range) -> bytes:
        return with_attribute(tag, "ref", area._replace(right=max(area.right, *self.columns)))

    def _widened_filter(self, tag: re.Match[bytes]) -> bytes:
        """A filter takes in the quotes, or sorting by it would part them from their stones."""
        area = Range.parse(attribute(tag[0], "ref") or "")
        return self._widened(tag[0], area) if area and area.top == self.header_row else tag[0]

    def _widened_top(self, top: bytes, prefix: bytes) -> bytes:
        """What comes before the rows, with the sheet's extent and the widths of the new columns."""

        def extent(tag: re.Match[bytes]) -> bytes:
            area = Range.parse(attribute(tag[0], "ref") or "")
            return self._widened(tag[0], area) if area else tag[0]

        top = re.sub(rb"<(?:\w+:)?dimension\b[^>]*>", extent, top)
        if not self.added:
            return top
        old = re.search(rb"<(?:\w+:)?cols\s*(?:/>|>.*?</(?:\w+:)?cols>)", top, re.DOTALL)
        widths = self._column_widths(old[0] if old else b"", prefix.decode())
        return top[: old.start()] + widths + top[old.end() :] if old else top + widths

    def _column_widths(self, old: bytes, prefix: str) -> bytes:
        """Settings that span the new columns, as those that hide all unused ones do, are cut around them."""
        first, last = self.added[0], self.added[-1]
        tags = {number: width_tag(number, self.columns[number], prefix).encode() for number in self.added}
        for tag in re.findall(rb"<(?:\w+:)?col\b[^>]*?(?=/?>)", old):
            low, high = int(attribute(tag, "min") or 0), int(attribute(tag, "max") or 0)
            if low < first:
                tags[low] = with_attribute(tag, "max", min(high, first - 1)) + b"/>"
            if high > last:
                tags[max(low, last + 1)] = with_attribute(tag, "min", max(low, last + 1)) + b"/>"
        return f"<{prefix}cols>".encode() + b"".join(tags[n] for n in sorted(tags)) + f"</{prefix}cols>".encode()


def _cells(row: bytes) -> Iterator[tuple[int, bytes]]:
    """Each cell with its column. One that has no reference follows the one before."""
    number = 0
    for cell in _CELL.finditer(row):
        letters = _CELL_LETTERS.match(cell[1])
        number = column_number(letters[1].decode()) if letters else number + 1
        yield number, cell[0]


def _unusual() -> StockFileError:
    return StockFileError("The quotes can't be added to this workbook. Save it again in a spreadsheet program.")
