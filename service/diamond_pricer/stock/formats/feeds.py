"""JSON, JSON Lines and XML feeds: finds the list of stones, and reads it as a table."""

import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ExpatError

import polars as pl

from diamond_pricer.errors import Note, StockFileError
from diamond_pricer.stock.formats.margins import Row, has_weight_and_grade, kinds_of, names_columns_by_number, no_header
from diamond_pricer.stock.formats.markup import attributes, elements, local_name
from diamond_pricer.stock.formats.table import (
    MOST_COLUMNS,
    NumberedRows,
    Table,
    batch_rows,
    check_width,
    positions,
    row_numbers,
    sample_step,
)
from diamond_pricer.stock.layout.headers import HEADER_WITHIN, find_header, holds_stock, meanings
from diamond_pricer.stock.options import ReadingOptions
from diamond_pricer.stones.numbers import parse_number

# The keys that lead to a value.
Keys = tuple[str, ...]
Record = dict[Keys, str | None]

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_LONGEST_TITLE = 200
_MOST_TITLES = 50
_MOST_LISTS = 200
_LONGEST_OUTLINED = 100
_FIELDS_OF_A_STONE = 3
# Stands for the keys that lead to a value from around the stones, so that it never replaces one of theirs.
_AROUND = ""
_NAME_KEYS = ("name", "key", "label")
# An object under one of these describes the list beside it, or the search that found its stones.
_ABOUT = ("meta", "metadata", "header", "info", "query", "request", "filter", "filters", "params")


def parse_json(text: str) -> Any:
    """One value, or the list of them that JSON Lines holds. Numbers stay text, so that none is rounded."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
    values, text, end = [], text.strip(), 0
    try:
        while end < len(text):
            value, end = decoder.raw_decode(text, end)
            values.append(value)
            end = between.end() if (between := _BETWEEN_VALUES.match(text, end)) else end
    except json.JSONDecodeError as error:
        raise StockFileError(
            f"The JSON is damaged or cut short at line {error.lineno}, column {error.colno}."
        ) from None
    return values[0] if len(values) == 1 else values


def parse_xml(text: str) -> Any:
    """The document as JSON would hold it: attributes and children are keys, and a repeated child is a list."""
    objects: dict[Element, Any] = {}
    try:
        for element in elements(io.StringIO(text.lstrip())):
            if len(element) or element.keys():
                objects[element] = _xml_object(element, objects)
                # Only its tag is needed now.
                element.clear()
    except (ParseError, ExpatError) as error:
        raise StockFileError(f"The XML is damaged or cut short: {error}.") from None
    return {local_name(root.tag): value for root, value in objects.items()}


def _xml_object(element: Element, objects: dict[Element, Any]) -> dict[str, Any] | None:
    """Its children that are objects themselves are taken out of `objects`."""
    pairs: list[tuple[str, Any]] = [(name, value) for name, value in attributes(element).items() if name != "nil"]
    pairs += [(local_name(child.tag), objects.pop(child, None) or _own_text(child)) for child in element]
    if text := _own_text(element):
        pairs.append(("value", text))
    found = dict(pairs)
    if len(found) == len(pairs):
        return found or None
    repeated: defaultdict[str, list[Any]] = defaultdict(list)
    for name, value in pairs:
        repeated[name].append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in repeated.items()}


def _own_text(element: Element) -> str | None:
    return (element.text or "").strip() or None


def feed_table(document: Any, options: ReadingOptions) -> Table:
    sections = _stone_sections(document, options)
    # What is said around every list is the file's title. The rest is said of some of the stones alone.
    common = set(sections[0].context).intersection(*(section.context for section in sections))
    given = {name for header in _top_rows(sections)[0] for name in meanings(header or "")}
    records = []
    for section in sections:
        shared = _shared_cells(section.context, common, given)
        records += [_flat(item) | shared for item in section.items]
    columns = _columns(records)
    check_width(len(columns))
    size = batch_rows(len(columns))

    def frame(some: list[Record]) -> pl.DataFrame:
        cells = ([record.get(keys) for record in some] for keys in columns)
        names = positions(len(columns))
        return pl.DataFrame(dict(zip(names, cells, strict=True)), dict.fromkeys(names, pl.String))

    def read() -> Iterator[NumberedRows]:
        for start in range(0, len(records), size):
            cells = frame(records[start : start + size])
            yield NumberedRows(row_numbers(start + 1, cells.height), cells)

    names = list(dict.fromkeys(_dotted(section.keys) for section in sections if section.keys))
    return Table(
        _headers(columns),
        read,
        len(records),
        frame(records[:: sample_step(len(records), size)]),
        titles=[str(said) for said in sections[0].context if said in common],
        notes=[Note(cause=f"The stones were found under {', '.join(names[:5])}.", remedy=None)] if names else [],
    )


class _Said(NamedTuple):
    """A value beside a list, such as `currency: EUR`, or the bare key that leads to the list."""

    key: str
    value: str | None = None

    def __str__(self) -> str:
        return str(_text(f"{self.key}: {self.value}" if self.value else self.key))[:_LONGEST_TITLE]


def _shared_cells(context: list[_Said], common: set[_Said], given: set[str]) -> Record:
    """The cells that all of a list's stones take from around it. `given` has the fields that they state themselves."""
    cells: Record = {}
    section = []
    for said in context:
        fields = meanings(said.key)
        # A number beside a list, such as `total` or `size`, is about the list and not about each stone.
        if said.value and fields and given.isdisjoint(fields) and parse_number(said.value) is None:
            cells[_AROUND, said.key] = said.value[:_LONGEST_TITLE]
        elif said not in common:
            section.append(str(said))
    return cells | ({(_AROUND, "section"): ", ".join(section)} if section else {})


@dataclass(frozen=True)
class _Section:
    """Objects that stand side by side, with what the document says around them."""

    keys: Keys
    items: list[dict[str, Any]]
    context: list[_Said]
    is_list: bool = True


def _stone_sections(document: Any, options: ReadingOptions) -> list[_Section]:
    """Goes down a level at a time. A list within a stone, such as its similar stones, is only a cell."""
    named = options.columns.values()
    level, lists, singles = list(_sections((), document, [])), [], []
    others: list[list[_Section]] = []
    while level:
        alike: defaultdict[Keys, list[_Section]] = defaultdict(list)
        for section in level:
            alike[section.keys].append(section)
        level = []
        for sections in alike.values():
            is_list = any(section.is_list for section in sections)
            is_stock = len(others) < _MOST_LISTS and holds_stock(_top_rows(sections), named)
            if is_stock and is_list:
                lists += sections
                continue
            if is_stock:
                singles.append(sections)
            elif is_list:
                others.append(sections)
            level += [inner for section in sections for inner in _sections_within(section)]
    if lists:
        # XML can't tell a list of one stone from a single value.
        tags, parents = {each.keys[-1:] for each in lists}, {each.keys[:-1] for each in lists}
        alone = (one for sections in singles for one in sections if one.keys and one.keys[-1].lower() not in _ABOUT)
        return lists + [one for one in alone if one.keys[-1:] in tags or one.keys[:-1] in parents]
    if singles:
        return singles[0]
    longest = max(others, key=lambda sections: sum(len(section.items) for section in sections), default=None)
    if longest is None:
        raise StockFileError("The file holds no list of stones.")
    if find_header(top := _top_rows(longest), named)[1] < 2 and not names_columns_by_number(options):
        raise no_header([Row(number, cells) for number, cells in enumerate(top)])
    return longest


def _sections(keys: Keys, value: Any, context: list[_Said]) -> Iterator[_Section]:
    if isinstance(value, dict):
        items = _items_of_columns(value) or _keyed_items(value)
        yield _Section(keys, items or [value], context, is_list=bool(items))
    elif isinstance(value, list):
        if items := [item for item in value if isinstance(item, dict)]:
            yield _Section(keys, items, context)
        elif value and all(isinstance(item, list) for item in value):
            if any(isinstance(item, dict) for item in value[0]):
                yield from _sections(keys, list(chain(*value)), context)
            elif items := _rows_as_items(value[0], value[1:]):
                yield _Section(keys, items, context)


def _sections_within(section: _Section) -> Iterator[_Section]:
    for item in section.items:
        context = (section.context + _statements(item))[:_MOST_TITLES]
        header = next((item[key] for key in ("columns", "headers", "fields") if isinstance(item.get(key), list)), None)
        for key, value in item.items():
            if header and value is not header and isinstance(value, list) and value and isinstance(value[0], list):
                value = [header, *value]
            yield from _sections((*section.keys, key), value, [*context, _Said(key)])


def _items_of_columns(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The items of a table that is stored by column, as data frames are: `{"carat": [...], "color": [...]}`."""
    if len(value) > MOST_COLUMNS or not all(isinstance(column, list | dict) for column in value.values()):
        return []
    if sum(bool(meanings(name)) for name in value) < _FIELDS_OF_A_STONE:
        return []
    columns = [column if isinstance(column, dict) else dict(enumerate(column)) for column in value.values()]
    rows = columns[0].keys()
    # In `{"color": {"id": 4, "name": "G"}, ...}`, the inner keys are no rows.
    is_table = all(column.keys() == rows for column in columns) and all(re.search(r"\d", str(row)) for row in rows)
    if not is_table or any(isinstance(cell, dict) for column in columns for cell in column.values()):
        return []
    return [dict(zip(value, (column[row] for column in columns), strict=True)) for row in rows]


def _keyed_items(value: dict[str, Any]) -> list[dict[str, Any]]:
    """The items of an object that is a list by another name: `{"A1": {...}, "A2": {...}}`."""
    items = list(value.values())
    if len(items) < 2 or not all(isinstance(item, dict) for item in items):
        return []
    if 2 * len(items[0].keys() & items[1].keys()) <= min(len(items[0]), len(items[1])):
        return []
    return [{"key" if "id" in item else "id": key, **item} for key, item in value.items()]


def _rows_as_items(header: list[Any], rows: list[list[Any]]) -> list[dict[str, Any]]:
    names = [str(name) for name in header]
    if has_weight_and_grade(kinds_of(names)):
        names, rows = [], [header, *rows]
    names = [name if names.index(name) == n else f"{name}_{n + 1}" for n, name in enumerate(names[:MOST_COLUMNS])]
    return [{names[n] if n < len(names) else f"column_{n + 1}": cell for n, cell in enumerate(row)} for row in rows]


def _statements(item: dict[str, Any]) -> list[_Said]:
    """What an object says beside its lists. A flag that is off says nothing, unless it denies the default."""
    inner = [value for key, value in item.items() if key.lower() in _ABOUT]
    pairs = chain(item.items(), *(value.items() for value in inner if isinstance(value, dict)))
    said = ((key, _text(value)) for key, value in pairs if value != "" and isinstance(value, str | bool))
    return [
        _Said(key, text)
        for key, text in said
        if text not in ("false", "0") or meanings(key).keys() & {"natural", "untreated"}
    ]


def _flat(item: dict[str, Any], keys: Keys = (), record: Record | None = None) -> Record:
    record = {} if record is None else record
    for key, value in item.items():
        # In `"carat": {"value": 1.01, "unit": "ct"}`, the value is the carat.
        own = keys if keys and key == "value" else (*keys, key)
        if isinstance(value, dict):
            _flat(value, own, record)
        elif isinstance(value, list) and value and all(map(_named_value, value)):
            for pair in value:
                _flat(_named_value(pair), own, record)
        elif own in record:
            record[own] = ", ".join(filter(None, (record[own], _text(value))))
        else:
            record[own] = _text(value)
    return record


def _named_value(item: Any) -> dict[str, Any]:
    """Shops list a stone's grades as `{"name": "Color", "value": "G"}`."""
    if not isinstance(item, dict) or len(item) != 2 or "value" not in item:
        return {}
    return {item[key]: item["value"] for key in _NAME_KEYS if isinstance(item.get(key), str)}


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        # JSON can spell half of a character, which no file can hold.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return _text(", ".join(value)) or None
    return None if value is None else _text(json.dumps(value, ensure_ascii=False))


def _columns(records: list[Record]) -> list[Keys]:
    """Every key in order, but for an object's own where it is null in some stones."""
    columns = list(dict.fromkeys(chain.from_iterable(records)))
    objects = {start for keys in columns for start in _starts(keys)}
    return [keys for keys in columns if keys not in objects or any(record.get(keys) for record in records)]


def _starts(keys: Keys) -> list[Keys]:
    """The keys of each object that a value is in."""
    return [keys[:length] for length in range(1, len(keys))]


def _outline(value: Any) -> Any:
    """The value with its long lists cut short, since an object that is looked at may hold the whole feed."""
    if isinstance(value, dict):
        return {key: _outline(inner) for key, inner in islice(value.items(), MOST_COLUMNS)}
    return list(map(_outline, value[:_LONGEST_OUTLINED])) if isinstance(value, list) else value


def _top_rows(sections: list[_Section]) -> list[list[str | None]]:
    items = chain.from_iterable(section.items for section in sections)
    records = [_flat(_outline(item)) for item in islice(items, HEADER_WITHIN - 1)]
    # What is a list of objects in one item is a list of one in the others, and says nothing of the item itself.
    lists = {keys for record in records for keys, text in record.items() if text and text.startswith("[{")}
    columns = [keys for keys in _columns(records) if lists.isdisjoint(_starts(keys))][:MOST_COLUMNS]
    return [[*_headers(columns)], *([record.get(keys) for keys in columns] for record in records)]


def _headers(columns: list[Keys]) -> list[str]:
    """The keys that only wrap the stone are left off: `diamond.color` is `color`, but `crown.height` is no height."""
    fields = Counter(keys[:-1] for keys in columns if len(keys) > 1 and meanings(keys[-1]))
    stones = [keys for keys, count in fields.items() if count >= _FIELDS_OF_A_STONE]
    wrappers = {(), *stones, *chain.from_iterable(map(_starts, stones))}
    short = [_dotted(keys[max(n for n in range(len(keys)) if keys[:n] in wrappers) :]) for keys in columns]
    counts = Counter(short)
    return [name if counts[name] == 1 else _dotted(keys) for name, keys in zip(short, columns, strict=True)]


def _dotted(keys: Keys) -> str:
    return _text(".".join(filter(None, keys))) or ""
