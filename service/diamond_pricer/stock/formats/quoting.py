"""Tells the quotes that enclose a CSV cell from stray ones, as in `18" chain`, which would swallow the next rows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import mode
from typing import NamedTuple

import polars as pl

from diamond_pricer.stock.formats.margins import Cells, has_weight_and_grade, kinds_of
from diamond_pricer.stock.formats.table import MOST_COLUMNS
from diamond_pricer.stock.layout.headers import fields_named

LONGEST_CELL = 1_000_000
_EXAMPLE_ROWS = 100
_FIELDS_IN_A_HEADER = 3
_LINE_END = re.compile(r"\r\n|\r|\n")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


class Record(NamedTuple):
    cells: list[str]
    end: int
    # Whether a cell starts with a quote that encloses nothing.
    has_stray_quote: bool


class Mended(NamedTuple):
    text: str
    end: int
    # Where, in `text`, each row with a stray opening quote starts.
    strays: list[int]


@dataclass(frozen=True)
class _UsualStone:
    """Where most of a file's stones have their numbers and grades."""

    kinds: frozenset[tuple[int, str]] = frozenset()
    width: int = 1

    @classmethod
    def of(cls, stones: list[list[str]]) -> "_UsualStone":
        counts = Counter(kind for row in stones for kind in kinds_of(row))
        kinds = frozenset(kind for kind, count in counts.items() if 2 * count >= len(stones))
        return cls(kinds, mode(map(len, stones))) if stones else cls()

    def is_like(self, cells: Cells) -> bool:
        shared = {kind for kind in kinds_of(cells[: self.width]) if kind in self.kinds}
        return has_weight_and_grade(shared) or (len(cells) == self.width and len(shared) >= 2)


class Quoting:
    """A quote opens a cell if another closes it, unless reading the lines between them apart finds more stones."""

    def __init__(self, separator: str, top: str) -> None:
        self.separator, gap = separator, re.escape(separator)
        self._quoted = re.compile(rf' *"((?:[^"]++|"")*+)" *(?=[{gap}\r\n]|\Z)')
        self._plain = re.compile(rf"[^{gap}\r\n]*")
        # With no usual stone known yet, every quote that is closed opens a cell.
        self._usual = _UsualStone()
        lines = [self._cells_of_line(line) for line in _LINE_END.split(top, _EXAMPLE_ROWS)[:_EXAMPLE_ROWS]]
        self._header = next((line for line in lines if fields_named(line[:MOST_COLUMNS]) >= _FIELDS_IN_A_HEADER), [])
        examples = self._example_stones(top, lines)
        self._usual = _UsualStone.of(examples)
        narrowest = min(map(len, examples), default=1)

        cell = rf'(?:"[^"\r\n]*(?:""[^"\r\n]*)*"|[^{gap}\r\n"]*)'
        self._one_line_rows = rf"\A{cell}(?:[{gap}\r\n]{cell})*\z"
        # In a row no wider than any stone, a cell has swallowed no row unless it holds a number or the header.
        row_sign = "|".join(filter(None, [r'[ "]*[\d.]', re.escape(separator.join(self._header[:2]))]))
        prose = rf'(?>"(?:[^"{gap}\r\n]++|""|[{gap}\r\n](?!{row_sign}))*+"|{cell})'
        sound_row = rf"(?>{cell})(?:{gap}(?>{cell}))*+|{prose}(?:{gap}{prose}){{0,{narrowest - 1}}}"
        self._sound_rows = re.compile(rf"(?:(?:{sound_row})(?:\r\n|\r|\n))*+")

    def is_plain(self, block: str) -> bool:
        """Whether each line is one row of well-formed CSV."""
        return '"' not in block or bool(pl.Series([block]).str.contains(self._one_line_rows).item())

    def mend(self, text: str, stop: int) -> Mended:
        """The rows that start before `stop`, as well-formed CSV."""
        parts, strays, length, start = [], [], 0, 0
        while start < stop:
            end = _match(self._sound_rows, text, start, stop).end()
            part = text[start:end]
            if not part:
                cells, end, has_stray_quote = self._record(text, start)
                part = self.separator.join(cell and '"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"
                strays += [length] * has_stray_quote
            parts.append(part)
            length, start = length + len(part), end
        return Mended("".join(parts), start, strays)

    def records(self, text: str) -> Iterator[Record]:
        start = 0
        while start < len(text):
            record = self._record(text, start)
            yield record
            start = record.end

    def _example_stones(self, top: str, lines: list[list[str]]) -> list[list[str]]:
        """Stray quotes may have spoilt some, so only the surest kind of example that there is counts."""
        rows = list(filter(_is_stone, (record.cells for record in islice(self.records(top), _EXAMPLE_ROWS))))
        lines = list(filter(_is_stone, lines))
        on_one_line = [row for row in rows if row in lines]
        whole_rows, whole_lines = ([row for row in each if len(row) == len(self._header)] for each in (rows, lines))
        return [row[:MOST_COLUMNS] for row in on_one_line or whole_rows or whole_lines or rows or lines]

    def _record(self, text: str, start: int) -> Record:
        line = _match(_REST_OF_LINE, text, start, len(text))
        if '"' not in line[0]:
            return Record(line[0].split(self.separator), _next_line(text, line.end()), False)
        cells: list[str] = []
        has_stray_quote = False
        while True:
            found = self._quoted.match(text, start, start + LONGEST_CELL)
            if found and not self._swallows_a_row(cells, found):
                cells.append(found[1].replace('""', '"'))
            else:
                found = _match(self._plain, text, start, len(text))
                cells.append(found[0])
                has_stray_quote |= found[0].lstrip(" ").startswith('"')
            if not text.startswith(self.separator, found.end()):
                return Record(cells, _next_line(text, found.end()), has_stray_quote)
            start = found.end() + 1

    def _swallows_a_row(self, before: list[str], quoted: re.Match[str]) -> bool:
        if not self._usual.kinds or len(before) > MOST_COLUMNS or not _LINE_END.search(quoted[0]):
            return False
        after = _match(_REST_OF_LINE, quoted.string, quoted.end(), len(quoted.string))[0]
        first, *later = map(self._cells_of_line, _LINE_END.split(quoted[0] + after))
        if self._header in later[:-1]:
            return True
        together, apart = [*before, *self._cells_of_line(after)], [before + first, *later]
        if len(together) in (self._usual.width, len(self._header)):
            # The row is in order as it stands, so only whole rows count against it.
            apart = [line for line in apart if len(line) >= len(together)]
        return sum(map(self._usual.is_like, apart)) > self._usual.is_like(together)

    def _cells_of_line(self, line: str) -> list[str]:
        return self._record(line, 0).cells


def _is_stone(cells: list[str]) -> bool:
    return has_weight_and_grade(kinds_of(cells[:MOST_COLUMNS]))


def _match(pattern: re.Pattern[str], text: str, start: int, stop: int) -> re.Match[str]:
    """For the patterns that may match nothing, and so always match."""
    found = pattern.match(text, start, stop)
    assert found
    return found


def _next_line(text: str, line_end: int) -> int:
    return min(len(text), line_end + (2 if text.startswith("\r\n", line_end) else 1))
