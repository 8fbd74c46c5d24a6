"""From JSON or a mapping to one checked stone."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import nan
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import orjson
from pydantic_core import from_json

from diamond_pricer.errors import Fault, InvalidStone
from diamond_pricer.stones import faults, rules
from diamond_pricer.stones.fields import ASKING_PRICE, COLUMNS, INPUTS, LONGEST_ID, NUMBERS, Rows
from diamond_pricer.stones.kinds import Task
from diamond_pricer.stones.money import currency_in, one_currency, parse_amount, read_currency

StoneId = str | int | None
# What a seller says beside the stone itself.
OFFER = ("id", "asking_price", "currency")
_PLAIN_NUMBERS = (float, int)
_row_of = itemgetter(*COLUMNS)
_ORDER = {name: place for place, name in enumerate(INPUTS)}


class Stone(NamedTuple):
    # A number for each of `COLUMNS`.
    row: tuple[float, ...]
    id: StoneId
    # NaN if none is asked.
    asking_price: float
    currency: str | None


class Stones(NamedTuple):
    """Checked stones, by column."""

    rows: Rows
    ids: Sequence[StoneId]
    asking_prices: Sequence[float]
    currencies: Sequence[str | None]

    @classmethod
    def of(cls, stones: Sequence[Stone]) -> "Stones":
        if not stones:
            return cls(np.empty((0, len(COLUMNS)), np.float32), (), (), ())
        rows, ids, asking_prices, currencies = zip(*stones, strict=True)
        return cls(np.array(rows, np.float32), ids, asking_prices, currencies)


def parse_json(body: bytes) -> Any:
    """Raises ValueError."""
    try:
        return orjson.loads(body)
    except ValueError:
        # Python clients write NaN, which the quicker parser rejects. It must spoil one field, not a whole batch.
        return from_json(body)


def stone_from_json(body: bytes, task: Task) -> Stone:
    try:
        given = parse_json(body)
    except ValueError as error:
        raise InvalidStone([faults.invalid_json(error)]) from None
    return check_stone(given, task)


def check_stone(given: Any, task: Task) -> Stone:
    """Raises `InvalidStone`, with every field at fault."""
    if type(given) is not dict and not isinstance(given, Mapping):
        raise InvalidStone([faults.not_an_object(given)])
    readers, found = rules.READERS[task], []
    values: dict[str, float] = {}
    for name, value in given.items():
        # Nearly every number is plain and within bounds, and needs no reading.
        if type(value) in _PLAIN_NUMBERS and (field := NUMBERS.get(name)) and field.least <= value <= field.most:
            values[name] = value
        elif name in readers:
            try:
                values |= readers[name](value)
            except ValueError as error:
                found.append(faults.fault(name, str(error), value))
        elif name not in INPUTS and len(found) < len(INPUTS):
            found.append(faults.unknown_field(name))
    stone, contradictions = rules.combine(values, task)
    for name in rules.REQUIRED[task]:
        if stone[name] != stone[name] and all(fault["field"] != name for fault in found):
            found.append(faults.fault(name, "missing"))
    stock_number, asking_price, currency, more = read_offer(
        given.get("id"), given.get("asking_price"), given.get("currency"), given.get("carat")
    )
    if found or more:
        raise InvalidStone(in_field_order(found + more))
    if contradictions:
        raise InvalidStone(rules.explain(contradictions, stone["shape"]))
    return Stone(_row_of(stone), stock_number, asking_price, currency)


def read_offer(
    stock_number: Any, price: Any, stated: Any, weight: Any
) -> tuple[StoneId, float, str | None, list[Fault]]:
    """The id, the asking price and its currency, and then any faults in those. `stated` is the currency given."""
    amount, currency, found = nan, None, []
    if stock_number is not None and not _is_id(stock_number):
        found.append(faults.fault("id", "unreadable", stock_number))
    if type(price) in _PLAIN_NUMBERS and ASKING_PRICE.least <= price <= ASKING_PRICE.most:
        amount = float(price)
    elif price is not None:
        # The weight shows which decimal mark its writer uses.
        decimal: Any = "," if isinstance(weight, str) and "," in weight else "."
        try:
            amount = ASKING_PRICE.read(price, partial(parse_amount, decimal=decimal))
        except ValueError as error:
            found.append(faults.fault("asking_price", str(error), price))
    written = currency_in(price) if isinstance(price, str) else None
    if stated is not None or written:
        try:
            currency = one_currency(read_currency(stated), written)
        except ValueError as error:
            found.append(faults.fault("currency", str(error), stated))
    return stock_number, amount, currency, found


def in_field_order(found: list[Fault]) -> list[Fault]:
    return sorted(found, key=lambda fault: _ORDER.get(fault["field"] or "", len(_ORDER)))


def _is_id(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= LONGEST_ID
    return type(value) is int and -(2**63) <= value < 2**63
