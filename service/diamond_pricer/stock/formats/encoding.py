"""Which encoding a text file is in."""

from math import inf
from pathlib import Path

import charset_normalizer

from diamond_pricer.errors import Note, StockFileError, remedy
from diamond_pricer.stock.options import ReadingOptions

_WIDE = ["utf_16", "utf_32", "utf_16_le"]
_NARROW = ["utf_8", "utf_16", "cp1252"]
_OFFERED = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "utf-8": "Unicode",
}
_STRETCH = 1 << 16


def encoding_of(path: Path, options: ReadingOptions) -> str:
    if options.encoding:
        return options.encoding
    content = _telling_bytes(path)
    # A list of codes and prices is no prose, so the guess rests on what decodes, and not on how the text reads.
    likely = _WIDE if b"\0" in content[:4] else _NARROW
    found = charset_normalizer.from_bytes(content, steps=1, chunk_size=1, threshold=inf, cp_isolation=likely).best()
    if found is None:
        raise StockFileError("The file is not text, or its encoding can't be told.", remedy("encoding", _OFFERED))
    return found.encoding.replace("_", "-")


def encoding_notes(encoding: str, options: ReadingOptions) -> list[Note]:
    """Nearly any bytes can be read as Windows-1252, so that guess is stated."""
    if options.encoding or encoding.startswith("utf"):
        return []
    cause = f"The text was read as {encoding} (Western European), which garbles other alphabets."
    return [Note(cause=cause, remedy=remedy("encoding", _OFFERED))]


def wrong_encoding(encoding: str) -> StockFileError:
    return StockFileError(f"The file is not all in {encoding}.", remedy("encoding", _OFFERED))


def _telling_bytes(path: Path) -> bytes:
    """The first stretch of the file that isn't plain ASCII, since only that says anything of its encoding."""
    with path.open("rb") as file:
        while stretch := file.read(_STRETCH):
            if b"\0" in stretch[:4]:
                return stretch
            if not stretch.isascii():
                # It is cut before an ASCII byte, so as not to split a character.
                more = file.read(_STRETCH)
                return stretch + more.rstrip(bytes(range(128, 256))) if len(more) == _STRETCH else stretch + more
    return b""
