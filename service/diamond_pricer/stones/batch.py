"""Checks a list of stones from JSON."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import compress, count
from math import nan
from typing import Any, NamedTuple

import msgspec
import numpy as np

from diamond_pricer.errors import InvalidStone
from diamond_pricer.stones.columns import Column, check_columns
from diamond_pricer.stones.fields import INPUTS, NUMBERS
from diamond_pricer.stones.kinds import Floats, Task
from diamond_pricer.stones.messages import Message, Places, RowMessages, distinct_codes
from diamond_pricer.stones.rules import READERS
from diamond_pricer.stones.stone import OFFER, Stones, check_stone, in_field_order, parse_json, read_offer

# Columns take as long to set up as this many stones take to check.
FEWEST_FOR_COLUMNS = 40
_TEXT_TYPES = {str, type(None)}
# A stone's inputs, before they are read. These are quicker than dicts to parse, and to turn into columns.
_Entry: Any = msgspec.defstruct(
    "Entry",
    [(name, float | int | str | None if name in NUMBERS else Any, None) for name in INPUTS],
    forbid_unknown_fields=True,
    gc=False,
)
_decode_entries = msgspec.json.Decoder(dict[str, list[_Entry]]).decode

Cells = Sequence[Any]


class CheckedBatch(NamedTuple):
    valid: Stones
    # By place in the list, in order.
    invalid: dict[int, InvalidStone]


def parse_batch(body: bytes, most_stones: int) -> Any:
    """As `parse_json`, but a long list of well-formed stones comes in the form that `check_batch` is quickest with."""
    # An entry takes more memory than an empty dict, so a list that may be over the limit is left as dicts.
    if FEWEST_FOR_COLUMNS < body.count(b"{") <= most_stones + 1:
        with suppress(ValueError, RecursionError):
            return _decode_entries(body)
    return parse_json(body)


def check_batch(stones: list[Any], task: Task) -> CheckedBatch:
    if stones and type(stones[0]) is _Entry:
        return _by_columns(stones, task)
    if len(stones) < FEWEST_FOR_COLUMNS:
        return _one_by_one(stones, task)
    # One that is no entry is invalid. It is checked alone for its faults, and an empty entry keeps its place.
    entries, malformed = [], []
    for place, stone in enumerate(stones):
        try:
            entries.append(msgspec.convert(stone, _Entry))
        except msgspec.ValidationError:
            entries.append(_Entry())
            malformed.append(place)
    errors = _one_by_one([stones[place] for place in malformed], task).invalid.values()
    valid, invalid = _by_columns(entries, task)
    return CheckedBatch(valid, invalid | dict(zip(malformed, errors, strict=True)))


def _one_by_one(stones: list[Any], task: Task) -> CheckedBatch:
    valid, invalid = [], {}
    for place, stone in enumerate(stones):
        try:
            valid.append(check_stone(stone, task))
        except InvalidStone as error:
            # Without its traceback, which would keep the whole batch in memory.
            invalid[place] = InvalidStone(error.faults)
    return CheckedBatch(Stones.of(valid), invalid)


def _by_columns(entries: list[Any], task: Task) -> CheckedBatch:
    blank = (None,) * len(entries)
    every_input = zip(INPUTS, zip(*map(msgspec.structs.astuple, entries), strict=True), strict=True)
    given = {name: cells for name, cells in every_input if cells != blank}
    offers, messages = _offers(given, blank)
    columns = {name: _column(cells, name in NUMBERS) for name, cells in given.items() if name in READERS[task]}
    checked = check_columns(columns, task, messages, lenient=False)
    is_invalid = checked.messages.having("invalid")
    if not is_invalid.any():
        return CheckedBatch(Stones(checked.rows, *offers), {})

    # Stones with the same faults share one error.
    groups, which = distinct_codes(checked.messages.group_of[is_invalid])
    shared = [InvalidStone(in_field_order([each.fault for each in checked.messages.groups[group]])) for group in groups]
    invalid = dict(zip(np.flatnonzero(is_invalid).tolist(), map(shared.__getitem__, which.tolist()), strict=True))
    is_valid = (~is_invalid).tolist()
    offers = [list(compress(column, is_valid)) for column in offers]
    return CheckedBatch(Stones(checked.rows[~is_invalid], *offers), invalid)


def _offers(given: Mapping[str, Cells], blank: Cells) -> tuple[list[Cells], RowMessages]:
    """The ids, the asking prices and the currencies, and the faults in them."""
    messages = RowMessages.none(len(blank))
    if given.keys().isdisjoint(OFFER):
        return [blank, [nan] * len(blank), blank], messages
    *offers, found = zip(*map(read_offer, *(given.get(name, blank) for name in (*OFFER, "carat"))), strict=True)
    said = {place: [Message.of("invalid", fault) for fault in own] for place, own in enumerate(found) if own}
    return [*offers], messages.adding(np.array([*said], np.intp), np.arange(len(said)), [*said.values()])


def _column(cells: Cells, holds_numbers: bool) -> Column:
    def distinct(rows: Places | None) -> tuple[Cells, Places]:
        return _distinct(cells if rows is None else [cells[row] for row in rows.tolist()])

    # A whole number may be too large for a float.
    with suppress(OverflowError):
        return Column(distinct, _numbers(cells) if holds_numbers else None)
    return Column(distinct)


def _numbers(cells: Cells) -> Floats:
    """NaN for text and for blanks."""
    try:
        return np.frombuffer(array("d", cells))
    except TypeError:
        return np.array([nan if type(cell) is str else cell for cell in cells], float)


def _distinct(cells: Cells) -> tuple[Cells, Places]:
    # A list can't be a key, and true would pass for 1, so only text is looked at once for each spelling.
    with suppress(TypeError):
        places: dict[object, int] = defaultdict(count().__next__)
        which = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
        if set(map(type, places)) <= _TEXT_TYPES:
            return list(places), which
    return cells, np.arange(len(cells))
