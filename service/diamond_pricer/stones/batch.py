"""Checks a list of stones from JSON."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress, count, repeat
from math import nan
from typing import Any, NamedTuple

import numpy as np

from diamond_pricer.errors import InvalidStone
from diamond_pricer.stones.columns import Column, check_columns
from diamond_pricer.stones.fields import INPUTS, NUMBERS
from diamond_pricer.stones.kinds import Task
from diamond_pricer.stones.messages import Message, Places, RowMessages, distinct_codes
from diamond_pricer.stones.rules import READERS
from diamond_pricer.stones.stone import Stones, check_stone, in_field_order, read_offer

# Columns take as long to set up as this many stones take to check.
FEWEST_FOR_COLUMNS = 40
_NUMBER_TYPES, _TEXT_TYPES = {float, int, type(None)}, {str, type(None)}


class CheckedBatch(NamedTuple):
    valid: Stones
    # By place in the list, in order.
    invalid: dict[int, InvalidStone]


def check_batch(entries: list[Any], task: Task) -> CheckedBatch:
    return (_one_by_one if len(entries) < FEWEST_FOR_COLUMNS else _by_columns)(entries, task)


def _one_by_one(entries: list[Any], task: Task) -> CheckedBatch:
    valid, invalid = [], {}
    for place, entry in enumerate(entries):
        try:
            valid.append(check_stone(entry, task))
        except InvalidStone as error:
            # Without its traceback, which would keep the whole batch in memory.
            invalid[place] = InvalidStone(error.faults)
    return CheckedBatch(Stones.of(valid), invalid)


def _by_columns(entries: list[Any], task: Task) -> CheckedBatch:
    entries, keys, errors = _only_stones(entries, task)
    size = len(entries)
    given = {name: list(map(dict.get, entries, repeat(name))) for name in keys & READERS[task].keys()}
    columns = {name: _column(cells, name in NUMBERS) for name, cells in given.items()}
    offers: list[Any] = [[None] * size, [nan] * size, [None] * size]
    messages = RowMessages.none(size)
    if keys - READERS[task].keys():
        *offers, found = zip(*map(read_offer, entries), strict=True)
        said = {place: [Message.of("invalid", fault) for fault in own] for place, own in enumerate(found) if own}
        messages = messages.adding(np.array([*said], np.intp), np.arange(len(said)), [*said.values()])
    checked = check_columns(columns, task, messages, lenient=False)
    is_invalid = checked.messages.having("invalid")
    if not is_invalid.any():
        return CheckedBatch(Stones(checked.rows, *offers), {})

    # Stones with the same faults share one error.
    groups, which = distinct_codes(checked.messages.group_of[is_invalid])
    shared = [InvalidStone(in_field_order([each.fault for each in checked.messages.groups[group]])) for group in groups]
    invalid = (
        dict(zip(np.flatnonzero(is_invalid).tolist(), map(shared.__getitem__, which.tolist()), strict=True)) | errors
    )
    is_valid = (~is_invalid).tolist()
    offers = [list(compress(column, is_valid)) for column in offers]
    return CheckedBatch(Stones(checked.rows[~is_invalid], *offers), invalid)


def _only_stones(entries: list[Any], task: Task) -> tuple[list[Any], set[str], dict[int, InvalidStone]]:
    """The entries and their keys. One that is no object, or has an unknown key, is checked alone and left empty."""
    if set(map(type, entries)) <= {dict} and (keys := set().union(*entries)) <= INPUTS.keys():
        return entries, keys, {}
    odd = [place for place, entry in enumerate(entries) if type(entry) is not dict or not entry.keys() <= INPUTS.keys()]
    errors = dict(zip(odd, _one_by_one([entries[place] for place in odd], task).invalid.values(), strict=True))
    entries = [{} if place in errors else entry for place, entry in enumerate(entries)]
    return entries, set().union(*entries), errors


def _column(cells: list[Any], holds_numbers: bool) -> Column:
    def distinct(rows: Places | None) -> tuple[Sequence[object], Places]:
        return _distinct(cells if rows is None else [cells[row] for row in rows.tolist()])

    if holds_numbers and set(map(type, cells)) <= _NUMBER_TYPES:
        with suppress(OverflowError):
            return Column(distinct, np.fromiter(cells, float, len(cells)))
    return Column(distinct)


def _distinct(cells: list[Any]) -> tuple[Sequence[object], Places]:
    # A list can't be a key, and true would pass for 1, so only text is looked at once for each spelling.
    with suppress(TypeError):
        places: dict[object, int] = defaultdict(count().__next__)
        which = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
        if set(map(type, places)) <= _TEXT_TYPES:
            return list(places), which
    return cells, np.arange(len(cells))
