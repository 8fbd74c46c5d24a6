"""Checks a list of stones from JSON, by columns."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat
from math import nan
from typing import Any, NamedTuple

import numpy as np

from diamond_pricer.errors import Fault, InvalidStone
from diamond_pricer.stones.columns import Column, check_columns
from diamond_pricer.stones.fields import INPUTS, NUMBERS
from diamond_pricer.stones.kinds import Task
from diamond_pricer.stones.messages import Places, RowMessages
from diamond_pricer.stones.rules import READERS
from diamond_pricer.stones.stone import Stones, check_stone, in_field_order, read_offer

_NUMBER_TYPES, _TEXT_TYPES = {float, int, type(None)}, {str, type(None)}


class CheckedBatch(NamedTuple):
    valid: Stones
    # By place in the list, in order.
    invalid: dict[int, InvalidStone]


def check_batch(entries: list[Any], task: Task) -> CheckedBatch:
    entries, keys, errors = _only_stones(entries, task)
    count = len(entries)
    given = {name: list(map(dict.get, entries, repeat(name))) for name in keys & READERS[task].keys()}
    columns = {name: _column(cells, name in NUMBERS) for name, cells in given.items()}
    checked = check_columns(columns, task, RowMessages.none(count), lenient=False)

    ids, prices, currencies = [None] * count, [nan] * count, [None] * count
    faults: dict[int, list[Fault]] = {}
    if keys - READERS[task].keys():
        ids, prices, currencies, found = map(list, zip(*map(read_offer, entries), strict=True))
        faults = {place: own for place, own in enumerate(found) if own}
    invalid = checked.messages.having("invalid")
    for place, group in zip(np.flatnonzero(invalid).tolist(), checked.messages.group_of[invalid].tolist(), strict=True):
        faults[place] = [message.fault for message in checked.messages.groups[group]] + faults.get(place, [])
    if not faults:
        return CheckedBatch(Stones(checked.rows, ids, prices, currencies), {})

    valid = [place for place in range(count) if place not in faults]
    offers: list[Any] = [[column[place] for place in valid] for column in (ids, prices, currencies)]
    stones = Stones(checked.rows[valid], *offers)
    return CheckedBatch(stones, {n: errors.get(n) or InvalidStone(in_field_order(faults[n])) for n in sorted(faults)})


def _only_stones(entries: list[Any], task: Task) -> tuple[list[Any], set[str], dict[int, InvalidStone]]:
    """The entries and their keys. One that is no object, or has an unknown key, is checked alone and left empty."""
    if set(map(type, entries)) <= {dict} and (keys := set().union(*entries)) <= INPUTS.keys():
        return entries, keys, {}
    errors = {}
    for place, entry in enumerate(entries):
        if type(entry) is not dict or not entry.keys() <= INPUTS.keys():
            try:
                check_stone(entry, task)
            except InvalidStone as error:
                errors[place] = InvalidStone(error.faults)
    entries = [{} if place in errors else entry for place, entry in enumerate(entries)]
    return entries, set().union(*entries), errors


def _column(cells: list[Any], holds_numbers: bool) -> Column:
    def distinct(rows: Places | None) -> tuple[Sequence[object], Places]:
        return _distinct(cells if rows is None else [cells[row] for row in rows.tolist()])

    if holds_numbers and set(map(type, cells)) <= _NUMBER_TYPES:
        with suppress(OverflowError):
            return Column(distinct, np.array(cells, float))
    return Column(distinct)


def _distinct(cells: list[Any]) -> tuple[Sequence[object], Places]:
    # Lists can't be keys, and true would pass for 1.
    if not set(map(type, cells)) <= _TEXT_TYPES:
        return cells, np.arange(len(cells))
    places = {cell: place for place, cell in enumerate(set(cells))}
    return list(places), np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
