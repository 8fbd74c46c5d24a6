"""Reads the sizes that a Parquet file's footer states. polars doesn't give them, and unpacks a page to learn them."""

import io
from pathlib import Path
from typing import Any

# The numbers of the fields that lead to a column's sizes, in Parquet's Thrift definition.
_ROW_GROUPS, _COLUMNS, _METADATA, _VALUE_COUNT, _UNPACKED_SIZE = 4, 1, 3, 5, 6
# The types of Thrift's compact protocol.
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET = range(1, 11)
_STRUCT = 12
_LONG_LIST = 15
# The footer's length, and `PAR1`.
_ENDING = 8


def stated_size(path: Path) -> int:
    """The least that the file unpacks to, at a byte or more for each value. Damage raises ValueError."""
    with path.open("rb") as file:
        end = file.seek(-_ENDING, io.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        file.seek(max(0, end - length))
        footer = io.BytesIO(file.read(min(length, end)))
    try:
        groups = _read(footer, _STRUCT)[_ROW_GROUPS]
        columns = [column[_METADATA] for group in groups for column in group[_COLUMNS]]
        return sum(max(0, column[_VALUE_COUNT], column[_UNPACKED_SIZE]) for column in columns)
    except (LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError("damaged footer") from error


def _read(footer: io.BytesIO, kind: int) -> Any:
    """A struct is a dict by field number. Values that are of no use here are skipped."""
    if kind in (_I16, _I32, _I64):
        return _integer(footer)
    if kind == _STRUCT:
        fields, number = {}, 0
        while header := footer.read(1)[0]:
            step, kind = divmod(header, 16)
            number = number + step if step else _integer(footer)
            fields[number] = None if kind in (_TRUE, _FALSE) else _read(footer, kind)
        return fields
    if kind in (_LIST, _SET):
        count, kind = divmod(footer.read(1)[0], 16)
        return [_read(footer, kind) for _ in range(_unsigned(footer) if count == _LONG_LIST else count)]
    length = _unsigned(footer) if kind == _BINARY else {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}[kind]
    if len(footer.read(length)) < length:
        raise IndexError("past the footer's end")
    return None


def _unsigned(footer: io.BytesIO) -> int:
    """Seven bits to a byte, the lowest first. A byte's top bit says that another follows."""
    number = 0
    for shift in range(0, 70, 7):
        byte = footer.read(1)[0]
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number


def _integer(footer: io.BytesIO) -> int:
    """The lowest bit is the sign."""
    number = _unsigned(footer)
    return (number >> 1) ^ -(number & 1)
