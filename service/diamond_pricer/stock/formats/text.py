"""CSV and its kin, read a block at a time."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer
import polars as pl

from diamond_pricer.errors import StockFileError
from diamond_pricer.stock.formats.table import SAMPLE_ROWS, Dialect, Table, name_columns, no_header, positions
from diamond_pricer.stock.layout.headers import HEADER_WITHIN, find_header
from diamond_pricer.stock.options import ReadingOptions

_BLOCK = 3_000_000
_LONGEST_LINE = 1_000_000
_MOST_CELLS = 5_000_000
_LINES_IN_A_CELL = 100
_SEPARATORS = ",;\t|"
# What spreadsheets save in, likeliest first. Among all encodings, short Western text is often taken for another.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "cp1251", "cp1255", "gb18030", "utf_16_le", "utf_16_be"]
_QUOTED = r'"[^"]*(?:""[^"]*)*"'


def open_text(path: Path, options: ReadingOptions) -> Table:
    possible = charset_normalizer.from_bytes(_telling_bytes(path), cp_isolation=_ENCODINGS, threshold=1)
    found = min(possible, key=_unlikeliness, default=None)
    if found is None:
        raise StockFileError("The file is not text, a workbook or Parquet. Save it as CSV or xlsx.")
    encoding = "utf-8-sig" if found.encoding == "utf_8" else found.encoding
    try:
        text = _Text(path, encoding, options)
        width, lines, sample = text.survey()
    except UnicodeError:
        raise StockFileError(f"The file is only partly in {found.encoding}. Save it again as UTF-8.") from None
    headers = name_columns(text.header, width)
    dialect = Dialect(text.separator, byte_order_mark=found.encoding != "utf_8" or found.bom)
    remarks = [] if found.encoding == "utf_8" else [f"The text was read as {found.encoding}."]
    return Table(
        headers,
        lambda: text.frames(width),
        lines,
        text.parse(sample, width),
        dialect,
        typed_by_hand=True,
        remarks=remarks,
    )


def _unlikeliness(match: charset_normalizer.CharsetMatch) -> float:
    """A few accents are too little to judge by, so an encoding must read clearly better to pass a likelier one."""
    return (
        -1
        if match.encoding == "utf_8" and "\0" not in str(match)
        else match.chaos + 0.02 * _ENCODINGS.index(match.encoding)
    )


def _telling_bytes(path: Path) -> bytes:
    """The first stretch of the file that isn't plain ASCII, since only that says anything of its encoding."""
    with path.open("rb") as file:
        while block := file.read(1 << 16):
            if b"\0" in block:
                return block
            if not block.isascii():
                block += file.readline(1 << 16)
                return block if len(block) < 1 << 17 else block[: block.rfind(b"\r") + 1]
    return b""


class _Text:
    def __init__(self, path: Path, encoding: str, options: ReadingOptions) -> None:
        self._path, self._encoding = path, encoding
        with path.open(encoding=encoding, newline="") as file:
            lines = iter(lambda: file.readline(_LONGEST_LINE), "")
            top = list(islice(((n, line) for n, line in enumerate(lines) if line.strip()), HEADER_WITHIN))
        if not top:
            raise StockFileError("The file is empty.")
        best = 1
        for separator in _SEPARATORS:
            rows, ends = _top_rows([line for _, line in top], separator)
            place, named = find_header(rows, options.columns.values())
            if named > best:
                best, self.separator, self.header = named, separator, rows[place]
                self._lines_above = top[ends[place]][0] + 1
        if best == 1:
            raise no_header()
        gap = re.escape(self.separator)
        self._cell = re.compile(rf'(?<![^{gap}\r\n])(?: *({_QUOTED}) *(?![^{gap}\r\n])|([^{gap}\r\n"]*"[^{gap}\r\n]*))')
        cell = rf'(?:{_QUOTED}|[^{gap}\r\n"]*)'
        self._well_formed = rf"\A{cell}(?:[{gap}\r\n]{cell})*\z"

    def survey(self) -> tuple[int, int, str]:
        """The most fields that any row fills, about how many rows there are, and a sample of them."""
        width, count, gap = len(self.header), 0, re.escape(self.separator)
        sample: list[str] = []
        step = self._path.stat().st_size // SAMPLE_ROWS + 1
        for block in self._blocks():
            sample += _lines_every(block, step)
            bare = pl.Series([block]).str.replace_all(_QUOTED, "_") if '"' in block else pl.Series([block])
            count += bare.str.count_matches("\n", literal=True).item()
            if bare.str.contains(rf"(?m)^(?:[^{gap}\n]*{gap}){{{min(width, 300)}}}").item():
                lines = bare.str.split("\n").explode().str.strip_chars_end(self.separator + "\r ")
                width = max(width, int(lines.str.count_matches(self.separator, literal=True).to_numpy().max()) + 1)
        return width, count, self._cell.sub(_requote, "\n".join(sample))

    def frames(self, width: int) -> Iterator[pl.DataFrame]:
        return (self.parse(block, width) for block in self._blocks(min(_BLOCK, _MOST_CELLS * 20 // width)))

    def parse(self, block: str, width: int) -> pl.DataFrame:
        content = f"{self.separator.join(positions(width))}\n{block}".encode()
        return pl.read_csv(content, separator=self.separator, infer_schema=False, truncate_ragged_lines=True)

    def _blocks(self, size: int = _BLOCK) -> Iterator[str]:
        """Whole rows below the header, as well-formed CSV."""
        with self._path.open(encoding=self._encoding, newline="") as file:
            for _ in range(self._lines_above):
                file.readline()
            while block := file.read(size):
                rest = file.readline(_LONGEST_LINE)
                if len(rest) == _LONGEST_LINE:
                    raise StockFileError(f"The file has a line of over {_LONGEST_LINE:,} characters.")
                block += rest
                if '"' in block:
                    open_quote = block.count('"') % 2
                    for _ in range(_LINES_IN_A_CELL):
                        if not open_quote:
                            break
                        block += (line := file.readline(_LONGEST_LINE))
                        open_quote ^= line.count('"') % 2
                    if not pl.Series([block]).str.contains(self._well_formed).item():
                        block = self._cell.sub(_requote, block)
                yield _with_line_feeds(block) if "\r" in block else block


def _lines_every(block: str, step: int) -> Iterator[str]:
    start = 0
    while start < len(block):
        end = block.find("\n", start) + 1 or len(block)
        yield block[start:end].rstrip("\r\n")
        start = block.find("\n", max(end, start + step) - 1) + 1 or len(block)


def _top_rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """A row starting at each line, and the line that it ends on. A title's stray quote thus hides nothing."""
    rows, ends = [], []
    for start in range(len(lines)):
        reader = csv.reader((line[:20_000] for line in lines[start:]), delimiter=separator)
        try:
            rows.append(next(reader))
        except csv.Error:
            rows.append([])
        ends.append(start + reader.line_num - 1)
    return rows, ends


def _requote(cell: re.Match[str]) -> str:
    """A stray quote, as in `18" chain`, is text. Left alone it would swallow the rows that follow."""
    return cell[1] or '"' + cell[2].replace('"', '""') + '"'


def _with_line_feeds(block: str) -> str:
    if block.count("\r") == block.count("\r\n"):
        return block
    parts = block.split('"')
    parts[::2] = [outside.replace("\r\n", "\n").replace("\r", "\n") for outside in parts[::2]]
    return '"'.join(parts)
