"""From JSON or a mapping to a checked stone, and from checked stones to rows of numbers."""

import re
import struct
from collections.abc import Callable, Mapping, Sequence
from itertools import starmap
from math import nan
from operator import itemgetter
from typing import Any, Literal

import numpy as np
from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from diamond_pricer.errors import Fault, InvalidStone
from diamond_pricer.stones.faults import ACCEPTS, LONGEST_ID, NO_DEPTH, invalid_stone
from diamond_pricer.stones.fields import ASKING_PRICE, COLUMN, COLUMNS, FIELDS, NUMBERS, Grade, Number, Rows
from diamond_pricer.stones.geometry import BUILDS, builds_of, contradictions, explain_contradictions
from diamond_pricer.stones.numbers import is_blank, parse_measurements

Task = Literal["price", "cut"]
# Every field is present: grades as ranks, and unknown numbers and grades as NaN.
Stone = dict[str, Any]

REQUIRED: dict[Task, tuple[str, ...]] = {"price": ("carat", "color", "clarity"), "cut": ("carat", "table")}
_row_of = itemgetter(*COLUMNS)
_pack_row = struct.Struct(f"{len(COLUMNS)}f").pack
_sizes_of = itemgetter("carat", "depth", "x", "y", "z", "shape", "measurements")
_measurements_of = itemgetter("measurements")
_CROSS_CHECKED = [COLUMN[name] for name in ("carat", "depth", "x", "y", "z", "shape")]
_BUILD_OF = {float(rank): build for rank, build in enumerate(BUILDS)}


def to_rows(stones: Sequence[Stone]) -> Rows:
    packed = b"".join(starmap(_pack_row, map(_row_of, stones)))
    return np.ndarray((len(stones), len(COLUMNS)), np.float32, packed)


def read_currency(value: object) -> str | None:
    if value is None or (isinstance(value, str) and is_blank(value)):
        return None
    if not isinstance(value, str) or not re.fullmatch("[A-Za-z]{3}", value.strip()):
        raise ValueError("unreadable")
    return value.strip().upper()


def _read_measurements(value: object) -> tuple[float, ...] | None:
    if value is None or (value == 0 and value is not False):
        return None
    sizes = parse_measurements(value) if isinstance(value, str) else None
    if sizes is None:
        raise ValueError("unreadable")
    return tuple(NUMBERS[name].read(size) for name, size in zip("xyz", sizes, strict=True))


def _take_measurements(stone: Stone) -> None:
    x, y, z = stone["measurements"]
    for name, options in (("x", (x, y)), ("y", (x, y)), ("z", (z,))):
        if all(abs(stone[name] - size) > 0.011 for size in options):
            message = f"measurements and {name} disagree: give only one of them."
            accepts = ACCEPTS["measurements"]
            raise InvalidStone([Fault(field="measurements", code="contradiction", message=message, accepts=accepts)])
    if x == x and y == y:
        stone.update(x=x, y=y)
    if z == z:
        stone["z"] = z


class _Ranks(dict[str, float]):
    """Remembers spellings, so that pydantic finds the usual ones without running any Python."""

    def __init__(self, read: Callable[[object], float]) -> None:
        self._read = read

    def __missing__(self, spelling: str) -> float:
        rank = self._read(spelling)
        if len(self) < 1000 and len(spelling) < 40:
            self[spelling] = rank
        return rank


def _required(read: Callable[[object], float]) -> Callable[[object], float]:
    def read_known(value: object) -> float:
        number = read(value)
        if number != number:
            raise ValueError("missing")
        return number

    return read_known


def _field_schema(field: Grade | Number, required: bool) -> schema.TypedDictField:
    read = _required(field.read) if required else field.read
    text = schema.str_schema(strict=True, max_length=100)
    usual: list[schema.CoreSchema]
    if isinstance(field, Grade):
        usual = [schema.no_info_after_validator_function(_Ranks(read).__getitem__, text)]
    else:
        bounds: Any = {"ge": field.least, "le": field.most, "allow_inf_nan": False}
        usual = [schema.float_schema(strict=True, **bounds), schema.chain_schema([text, schema.float_schema(**bounds)])]
    either = schema.union_schema([*usual, schema.no_info_plain_validator_function(read)], mode="left_to_right")
    return schema.typed_dict_field(either) if required else _optional(either, field.default)


def _optional(inner: schema.CoreSchema, default: float | None = None) -> schema.TypedDictField:
    return schema.typed_dict_field(schema.with_default_schema(inner, default=default), required=False)


def _fields_schema(task: Task) -> schema.CoreSchema:
    stock_number = schema.union_schema(
        [schema.str_schema(strict=True, max_length=LONGEST_ID), schema.int_schema(strict=True, ge=-(2**63), lt=2**63)]
    )
    fields = {name: _field_schema(field, name in REQUIRED[task]) for name, field in FIELDS.items()} | {
        "measurements": _optional(schema.no_info_plain_validator_function(_read_measurements)),
        "asking_price": _field_schema(ASKING_PRICE, required=False),
        "currency": _optional(schema.no_info_plain_validator_function(read_currency)),
        "id": _optional(schema.nullable_schema(stock_number)),
    }
    if task == "cut":
        fields["cut"] = _optional(schema.no_info_plain_validator_function(lambda grade: nan), nan)
    return schema.typed_dict_schema(fields, extra_behavior="forbid")


class StoneChecker:
    """Checks stones for one task. Whatever is wrong with one comes as an `InvalidStone`."""

    def __init__(self, task: Task) -> None:
        self._needs_depth = task == "cut"
        fields = _fields_schema(task)
        self._one = SchemaValidator(fields)
        one_or_error = schema.union_schema(
            [fields, schema.no_info_plain_validator_function(self._error_in)], mode="left_to_right"
        )
        self._entry = one_or_error

    def from_json(self, body: bytes) -> Stone:
        try:
            return self._cross_check(self._one.validate_json(body))
        except ValidationError as error:
            raise invalid_stone(error) from None

    def from_mapping(self, stone: Mapping[str, Any]) -> Stone:
        try:
            return self._cross_check(self._one.validate_python(stone))
        except ValidationError as error:
            raise invalid_stone(error) from None

    def batch_reader(self, most: int) -> Callable[[bytes], tuple[list[Stone | InvalidStone], list[Stone], Rows]]:
        """A reader of `{"stones": [...]}`, which gives every entry, the valid ones, and their rows.

        It raises `ValidationError` only for a fault in that wrapping.
        """
        listed = schema.typed_dict_field(schema.list_schema(self._entry, max_length=most))
        validate = SchemaValidator(schema.typed_dict_schema({"stones": listed}, extra_behavior="forbid")).validate_json

        def read(body: bytes) -> tuple[list[Stone | InvalidStone], list[Stone], Rows]:
            entries = validate(body)["stones"]
            places = [place for place, entry in enumerate(entries) if type(entry) is dict]
            stones = [entries[place] for place in places]
            rows = to_rows(stones)
            # Columns find the few stones that need checking one by one.
            carat, depth, x, y, z, shape = rows[:, _CROSS_CHECKED].T.astype(float)
            suspect = contradictions(carat, depth, x, y, z, builds_of(shape)) > 0
            suspect |= self._needs_depth & lacks_depth(depth, x, y, z)
            suspect |= np.fromiter(map(bool, map(_measurements_of, stones)), bool, len(stones))
            if not suspect.any():
                return entries, stones, rows
            for at in np.flatnonzero(suspect).tolist():
                try:
                    self._cross_check(stones[at])
                except InvalidStone as error:
                    entries[places[at]] = InvalidStone(error.faults)
            stones = [entry for entry in entries if type(entry) is dict]
            return entries, stones, to_rows(stones)

        return read

    def _error_in(self, stone: Any) -> Stone | InvalidStone:
        try:
            return self.from_mapping(stone)
        except InvalidStone as error:
            return InvalidStone(error.faults)

    def _cross_check(self, stone: Stone) -> Stone:
        carat, depth, x, y, z, shape, measurements = _sizes_of(stone)
        if measurements:
            _take_measurements(stone)
            x, y, z = stone["x"], stone["y"], stone["z"]
        if bits := contradictions(carat, depth, x, y, z, _BUILD_OF[shape]):
            raise InvalidStone(explain_contradictions(bits, shape))
        if self._needs_depth and lacks_depth(depth, x, y, z):
            raise InvalidStone([NO_DEPTH])
        return stone


def lacks_depth(depth: Any, x: Any, y: Any, z: Any) -> Any:
    """Whether the depth is neither given nor can be worked out, for one stone or for columns."""
    volume = x * y * z
    return (depth != depth) & (volume != volume)


CHECKERS: dict[Task, StoneChecker] = {"price": StoneChecker("price"), "cut": StoneChecker("cut")}
