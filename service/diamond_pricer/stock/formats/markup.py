"""Reads XML without expanding any entity."""

from collections.abc import Iterator
from functools import lru_cache
from typing import IO, AnyStr
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser, XMLPullParser
from xml.parsers import expat

from diamond_pricer.errors import StockFileError

_CHUNK = 16_384


def elements(file: IO[AnyStr]) -> Iterator[Element]:
    """Each element as it ends, the root last. Clear those that are done with, and memory stays small."""
    parser: XMLPullParser[Element] = XMLPullParser()
    for chunk in _chunks(file):
        parser.feed(chunk)
        for _, element in parser.read_events():  # type: ignore[misc]
            yield element  # type: ignore[misc]
    parser.close()
    for _, element in parser.read_events():  # type: ignore[misc]
        yield element  # type: ignore[misc]


def grandchildren(file: IO[AnyStr]) -> Iterator[Element]:
    """Those of the root, each once it is whole. Quicker than `elements`, as what they hold passes unseen."""
    builder = TreeBuilder()
    # The root grows inside this, where it can be reached before it ends.
    document, parser = builder.start("document", {}), XMLParser(target=builder)
    for chunk in _chunks(file):
        parser.feed(chunk)
        for root in document:
            for child in _take_ended(root):
                yield from child
            for child in root:
                yield from _take_ended(child)
    parser.close()
    yield from document.iterfind("*/*/*")


def _take_ended(parent: Element) -> list[Element]:
    """Removes all but the last child, which may still be growing."""
    ended = parent[:-1]
    del parent[:-1]
    return ended


def _chunks(file: IO[AnyStr]) -> Iterator[AnyStr]:
    """None is given until the prolog has passed, since expat may put off parsing what it was fed."""
    prolog, held = _Prolog(), []
    while not prolog.is_over:
        held.append(chunk := file.read(_CHUNK))
        prolog.check(chunk)
    yield from held
    while chunk := file.read(_CHUNK):
        yield chunk


def root_of(file: IO[AnyStr]) -> Element:
    *_, root = elements(file)
    return root


@lru_cache(1024)
def local_name(name: str) -> str:
    """A tag or an attribute, without its namespace."""
    return name.rpartition("}")[2]


def attributes(element: Element) -> dict[str, str]:
    return {local_name(name): value for name, value in element.items()}


class _Prolog:
    """Entities are declared before the root element. ElementTree has no way to refuse them, so expat looks first."""

    def __init__(self) -> None:
        self.is_over = False
        self._parser = expat.ParserCreate()
        self._parser.EntityDeclHandler = self._refuse
        self._parser.StartElementHandler = self._end

    def check(self, chunk: str | bytes) -> None:
        """An empty chunk is the end of the file, which is an error if no root element has begun."""
        self._parser.Parse(chunk, not chunk)

    def _end(self, *_: object) -> None:
        self.is_over = True

    def _refuse(self, *_: object) -> None:
        raise StockFileError("The file declares XML entities, which are never expanded. Save it without them.")
