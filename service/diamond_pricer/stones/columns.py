"""Checks many stones at once, a column at a time, by the readers and rules that check one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import nan
from typing import NamedTuple

import numpy as np

from diamond_pricer.errors import quoted
from diamond_pricer.stones import rules
from diamond_pricer.stones.faults import fault
from diamond_pricer.stones.fields import ASKING_PRICE, COLUMN, COLUMNS, INPUTS, NUMBERS, RANKS, Rows
from diamond_pricer.stones.kinds import Floats, Number, Task
from diamond_pricer.stones.messages import Mask, Message, Places, RowMessages, distinct_codes
from diamond_pricer.stones.money import parse_amount
from diamond_pricer.stones.numbers import DecimalMark

_DEFAULT_ROW = np.array([*rules.DEFAULTS.values()], np.float32)
_SHAPES = len(RANKS["shape"])


class Column(NamedTuple):
    """One input of many stones."""

    # For the given rows, or for all: each different value, and which of them each row holds.
    distinct: Callable[[Places | None], tuple[Sequence[object], Places]]
    # Its numbers, if they could be parsed in bulk, with NaN for the rest. Measurements have three columns.
    numbers: Floats | None = None


@dataclass(frozen=True)
class Checked:
    rows: Rows
    # By field, at full precision. A field that no stone gave has one number for all.
    values: rules.Values
    messages: RowMessages


def check_columns(columns: Mapping[str, Column], task: Task, messages: RowMessages, *, lenient: bool) -> Checked:
    """`messages` are those that the rows have already.

    If `lenient`, as files are, an optional value that can't be read counts as blank, with a warning.
    """
    given: dict[str, Floats] = {}
    unread: dict[str, Mask] = {}
    for name, read in rules.READERS[task].items():
        if name in columns:
            field = INPUTS[name]
            may_ignore = lenient and field.may_be_ignored and task not in field.required
            fields = rules.MEASURED if name == "measurements" else {name: NUMBERS[name]} if name in NUMBERS else {}
            own, messages, unread[name] = _read(name, columns[name], read, fields, messages, may_ignore)
            given |= own
    values, contradictions = rules.combine(given, task)
    rows = np.tile(_DEFAULT_ROW, (len(messages), 1))
    for name in COLUMNS:
        if isinstance(values[name], np.ndarray):
            rows[:, COLUMN[name]] = values[name]
    for name in rules.REQUIRED[task]:
        missing = np.isnan(rows[:, COLUMN[name]]) & ~unread.get(name, np.False_)
        if missing.any():
            messages = messages.adding_where(missing, Message.of("invalid", fault(name, "missing")))
    return Checked(rows, values, _with_contradictions(messages, np.asarray(contradictions), rows))


def read_amounts(column: Column, decimal: DecimalMark, messages: RowMessages) -> tuple[Floats, RowMessages]:
    """A file's prices. One that can't be read is NaN, with a warning."""
    name, parse = ASKING_PRICE.name, partial(parse_amount, decimal=decimal)

    def read(value: object) -> rules.Values:
        return {name: ASKING_PRICE.read(value, parse)}

    values, messages, _ = _read(name, column, read, {name: ASKING_PRICE}, messages, may_ignore=True)
    return values.get(name, np.full(len(messages), nan)), messages


def _read(
    name: str, column: Column, read: rules.Reader, fields: Mapping[str, Number], messages: RowMessages, may_ignore: bool
) -> tuple[dict[str, Floats], RowMessages, Mask]:
    """The values that a column gives, the messages with its own added, and the rows at fault."""
    count = len(messages)
    values: dict[str, Floats] = {}
    left, unread = None, np.zeros(count, bool)
    if column.numbers is not None:
        usable = np.ones(count, bool)
        for (key, field), numbers in zip(fields.items(), np.atleast_2d(column.numbers.T), strict=True):
            values[key] = np.array(field.in_unit(numbers))
            usable &= field.holds(values[key])
        if usable.all():
            return values, messages, unread
        left = np.flatnonzero(~usable)

    cells, which = column.distinct(left)
    rows = slice(None) if left is None else left
    readings: list[rules.Values] = []
    said: list[list[Message]] = []
    for cell in cells:
        try:
            readings.append(read(cell))
            said.append([])
        except ValueError as error:
            readings.append({})
            said.append([_message(name, str(error), cell, may_ignore)])
    for key in {*values, *(key for reading in readings for key in reading)}:
        blank = rules.DEFAULTS.get(key, nan)
        found = np.array([reading.get(key, blank) for reading in readings], float)[which]
        if left is None:
            values[key] = found
        else:
            values[key][left] = found
    if any(said):
        at_fault = np.array([bool(message) for message in said])[which]
        unread[rows] = at_fault
        messages = messages.adding(np.flatnonzero(unread), which[at_fault], said)
    return values, messages, unread


def _message(name: str, code: str, cell: object, may_ignore: bool) -> Message:
    if not may_ignore:
        return Message.of("invalid", fault(name, code, cell))
    cause = "could be two numbers" if code == "ambiguous" else "can't be read"
    return Message("ok", "ignored_value", name, f"{name} {quoted(cell)} {cause}, and counts as missing.")


def _with_contradictions(messages: RowMessages, bits: np.ndarray, rows: Rows) -> RowMessages:
    if not bits.any():
        return messages
    # A parcel's weight, or an unknown shape's, has no reason to fit the measurements.
    at_fault = np.flatnonzero((bits > 0) & messages.having("ok"))
    shapes = rows[at_fault, COLUMN["shape"]].astype(np.intp)
    cases, which = distinct_codes(np.broadcast_to(bits, len(rows))[at_fault] * _SHAPES + shapes)
    said = [[Message.of("invalid", each) for each in rules.explain(*divmod(case, _SHAPES))] for case in cases]
    return messages.adding(at_fault, which, said)
