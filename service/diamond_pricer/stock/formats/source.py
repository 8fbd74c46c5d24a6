"""Opens a stock file by what it holds, whatever it is called."""

import re
from pathlib import Path

import polars as pl

from diamond_pricer.errors import FileTooLarge, StockFileError, quoted, remedy
from diamond_pricer.stock.formats.encoding import encoding_of, wrong_encoding
from diamond_pricer.stock.formats.feeds import feed_table, parse_json, parse_xml
from diamond_pricer.stock.formats.parquet import open_parquet
from diamond_pricer.stock.formats.table import Table, batch_rows, by_position, in_batches, sample_step
from diamond_pricer.stock.formats.text import open_text
from diamond_pricer.stock.formats.workbooks.opening import WORKBOOK_SIGNATURES, open_workbook
from diamond_pricer.stock.options import ReadingOptions

# For the formats that are read whole.
_MOST_UNPACKED = 2_000_000_000
# A parsed feed takes several times its size on disk.
_FEED_GROWTH = 4
_START = 4096

_FORMATS_READ = "Give CSV, TSV, a workbook, Parquet, JSON or XML."
_OTHER_FILES = {
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "a picture",
    rb"RIFF....WEBP|BM....\0\0\0\0|....ftyp(?:heic|heix|mif1|avif)": "a picture",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed",
    rb"SQLite format 3": "a database",
    rb"\{\\rtf": "a document",
}
# By how the document starts, after any declaration and comments.
_OTHER_MARKUP = {
    r"<(?:\w+:)?Workbook\b[^>]*office:spreadsheet": "an Excel 2003 XML workbook. Save it as xlsx.",
    r"<!doctype html|<(?:html|head|body|meta|style|div)\b|<table\b.*<tr\b": f"an HTML page. {_FORMATS_READ}",
    r"<!doctype svg|<svg\b": f"a picture. {_FORMATS_READ}",
}
_XML_PROLOG = r"(?is)(?:\s|<\?.*?\?>|<!--.*?-->)*+"
# JSON under a comment is no valid JSON, and is told so.
_JSON = re.compile(r'(?:(?://|/\*|```).*\s+)?(?:\{\s*["}]|\[\s*(?:[\[\]{]|"[^"\n]*"\s*,))')
_XML = re.compile(r"<(?:[?!]|[^\W\d][\w:.-]*(?:\s+[\w:.-]+\s*=|\s*/?>\s*(?:<|$)))")
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""")


def format_of(path: Path) -> str:
    """The output format that is most like the file's own."""
    start = _start_of(path)
    if start.startswith(WORKBOOK_SIGNATURES):
        return "xlsx"
    return "parquet" if start.startswith(b"PAR1") else "csv"


def open_tables(path: Path, options: ReadingOptions, most_unpacked: int | None = None) -> list[Table]:
    """One table for each sheet that holds stock, and one for any other kind of file."""
    match format_of(path):
        case "xlsx":
            return open_workbook(path, options, most_unpacked or _MOST_UNPACKED)
        case "parquet":
            return [open_parquet(path, most_unpacked)]
        case _:
            return [_open_text_or_feed(path, options, most_unpacked)]


def open_table(path: Path, options: ReadingOptions, most_unpacked: int | None = None) -> Table:
    table, *others = open_tables(path, options, most_unpacked)
    if others:
        names = [str(each.sheet) for each in (table, *others)]
        raise StockFileError(f"Several sheets hold stock: {', '.join(map(quoted, names))}.", remedy("sheet", names))
    return table


def tables_for(path: Path, options: ReadingOptions, output: str, most_unpacked: int | None = None) -> list[Table]:
    """The tables to score into a file of the `output` format. Only a workbook can hold several."""
    return open_tables(path, options, most_unpacked) if output == "xlsx" else [open_table(path, options, most_unpacked)]


def frame_table(frame: pl.DataFrame, headers: list[str] | None = None) -> Table:
    rows, size = by_position(frame), batch_rows(frame.width)
    sample = rows.gather_every(sample_step(rows.height, size))
    return Table(headers or frame.columns, lambda: in_batches(rows, size), rows.height, sample)


def _start_of(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise StockFileError(f"{path} is not a file.")
    with path.open("rb") as file:
        start = file.read(_START)
    for signature, kind in _OTHER_FILES.items():
        if re.match(signature, start, re.DOTALL):
            raise StockFileError(f"The file is {kind}. {_FORMATS_READ}")
    return start


def _open_text_or_feed(path: Path, options: ReadingOptions, most_unpacked: int | None) -> Table:
    declared = _XML_ENCODING.match(_start_of(path))
    # A declaration that can be read as ASCII is wrong to say UTF-16, as many do.
    if declared and not options.encoding and not declared[1].lower().startswith(b"utf"):
        encoding = str(ReadingOptions.parse(encoding=declared[1].decode()).encoding)
    else:
        encoding = encoding_of(path, options)
    try:
        start = _start_of(path).decode(encoding, errors="replace").lstrip("\ufeff \t\r\n")
        is_json, is_xml = _JSON.match(start), _XML.match(start)
        if not is_json and not is_xml:
            return open_text(path, encoding, options)
        for pattern, kind in _OTHER_MARKUP.items():
            if re.match(f"{_XML_PROLOG}(?:{pattern})", start):
                raise StockFileError(f"The file is {kind}")
        most = (most_unpacked or _MOST_UNPACKED) // _FEED_GROWTH
        if path.stat().st_size > most:
            raise FileTooLarge(f"A JSON or XML file may be {most / 1e6:,.0f} MB at most. Save it as CSV instead.")
        text = path.read_text(encoding).removeprefix("\ufeff")
        return feed_table(parse_json(text) if is_json else parse_xml(text), options)
    except UnicodeError:
        raise wrong_encoding(encoding) from None
    except RecursionError:
        raise StockFileError("The file is nested too deeply to be a list of stones.") from None
