"""The checks that every stone passes, whether it comes alone, in a batch, in a frame or in a file.

Each input is read to some named values. The rules between them are arithmetic, which works on one stone's numbers
and on whole columns alike. An unknown is NaN, which fails every comparison.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from math import nan
from typing import Any

import numpy as np

from diamond_pricer.errors import Fault
from diamond_pricer.stones import fancy, geometry
from diamond_pricer.stones.fields import FIELDS, GRADES, MEASUREMENTS, NUMBERS
from diamond_pricer.stones.grades import FANCY_COLOR, FANCY_INTENSITY, OFF_SCALE, SHAPE
from diamond_pricer.stones.kinds import Grade, Number, Task
from diamond_pricer.stones.numbers import parse_measurements

# By name, a float for one stone or an array for many. Unknowns may be left out.
Values = Mapping[str, Any]
Reader = Callable[[Any], Values]

DEFAULTS = {name: field.default for name, field in FIELDS.items()}
REQUIRED: dict[Task, tuple[str, ...]] = {
    task: tuple(name for name, field in FIELDS.items() if task in field.required) for task in ("price", "cut")
}
MEASURED = {f"{name} in measurements": NUMBERS[name] for name in "xyz"}
_HUE_IN_COLOR = "fancy_color in color"
_INTENSITY_IN = {name: f"fancy_intensity in {name}" for name in ("fancy_color", "color")}
# These are radiant in most lists and round in some. A radiant weighs a third more for its measurements.
_RADIANT_OR_ROUND, _MAY_BE_ROUND = ("R", "RN"), "shape may be round"
_MOST_CARATS_PER_MM3_IF_ROUND = 0.0066
_FANCY = frozenset({"fancy_color", "fancy_intensity", _HUE_IN_COLOR})

# These follow the bits of `geometry.contradictions`.
_SIZES_DISAGREE, _NO_DEPTH = 8, 16
_OTHER_FAULTS = {
    _SIZES_DISAGREE: Fault(
        field="measurements",
        code="contradiction",
        message="measurements and x, y or z disagree: give only one of them.",
        accepts=MEASUREMENTS.accepts,
    ),
    _NO_DEPTH: Fault(
        field="depth",
        code="missing",
        message="A cut grade needs depth, or all three measurements.",
        accepts=NUMBERS["depth"].accepts,
    ),
}


def _read_number(field: Number, value: object) -> Values:
    number = field.read(value)
    return {field.name: number} if number == number else {}


def _read_grade(field: Grade, value: object) -> Values:
    rank = field.read(value)
    if rank != rank:
        return {}
    values = {field.name: rank}
    if field.name == "shape" and str(value).strip().upper() in _RADIANT_OR_ROUND:
        values[_MAY_BE_ROUND] = 1
    # "Fancy Intense Yellow" gives both fancy fields.
    if field.name == "fancy_color" or (field.name == "color" and rank == OFF_SCALE):
        text = str(value).upper().strip()
        if field.name == "color":
            values[_HUE_IN_COLOR] = FANCY_COLOR.rank(text)  # type: ignore[assignment]
        if intensity := fancy.intensity_in(text):
            values[_INTENSITY_IN[field.name]] = FANCY_INTENSITY.names.index(intensity)
    return values


def _grade_reader(field: Grade) -> Reader:
    """Spellings repeat, so each is read once."""
    read = partial(_read_grade, field)
    remembered = lru_cache(1000)(read)
    return lambda value: remembered(value) if type(value) is str else read(value)


def _read_measurements(value: object) -> Values:
    if value is None or (value == 0 and value is not False):
        return {}
    sizes = parse_measurements(value) if isinstance(value, str) else None
    if sizes is None:
        raise ValueError("unreadable")
    return {name: field.read(size) for (name, field), size in zip(MEASURED.items(), sizes, strict=True)}


# Each raises ValueError with the code of the fault.
_READERS: dict[str, Reader] = {
    name: _grade_reader(GRADES[name]) if name in GRADES else partial(_read_number, NUMBERS[name]) for name in FIELDS
} | {"measurements": _read_measurements}


def _cut_if_readable(value: object) -> Values:
    """Training learns from the cut grade given, but grading a stone never looks at it."""
    try:
        return _READERS["cut"](value)
    except ValueError:
        return {}


READERS: dict[Task, dict[str, Reader]] = {"price": _READERS, "cut": _READERS | {"cut": _cut_if_readable}}


def where(condition: Any, then: Any, otherwise: Any) -> Any:
    if isinstance(condition, np.ndarray):
        return np.where(condition, then, otherwise)
    return then if condition else otherwise


def first_known(*amounts: Any) -> Any:
    found = amounts[0]
    for amount in amounts[1:]:
        found = where(found == found, found, amount)
    return found


def lacks_depth(depth: Any, x: Any, y: Any, z: Any) -> Any:
    """Whether the depth is neither given nor can be worked out."""
    volume = x * y * z
    return (depth != depth) & (volume != volume)


def combine(given: Values, task: Task) -> tuple[Values, Any]:
    """A value for every field, and a bit for each contradiction among them."""
    values, bits = {**DEFAULTS, **given}, 0
    if not _FANCY.isdisjoint(given):
        values |= _fancy_color(values)
    if "x in measurements" in given:
        sizes, disagree = _sizes(values)
        values |= sizes
        bits = disagree * _SIZES_DISAGREE
    carat, depth, x, y, z = values["carat"], values["depth"], values["x"], values["y"], values["z"]
    if _MAY_BE_ROUND in given:
        fits = (abs(x - y) < 0.04 * y) & (carat < _MOST_CARATS_PER_MM3_IF_ROUND * x * y * z)
        values["shape"] = where((values[_MAY_BE_ROUND] == 1) & fits, float(SHAPE.names.index("round")), values["shape"])
    bits = bits + geometry.contradictions(carat, depth, x, y, z, values["shape"])
    if task == "cut":
        bits = bits + lacks_depth(depth, x, y, z) * _NO_DEPTH
    return values, bits


def explain(bits: int, shape: float) -> list[Fault]:
    others = [fault.copy() for bit, fault in _OTHER_FAULTS.items() if bits & bit]
    return others or geometry.explain_contradictions(bits, shape)


def _fancy_color(values: Values) -> Values:
    hue, in_color = values["fancy_color"], values.get(_HUE_IN_COLOR, nan)
    intensity = first_known(values["fancy_intensity"], *(values.get(name, nan) for name in _INTENSITY_IN.values()))
    is_fancy = (hue == hue) | (intensity == intensity)
    return {
        "color": where(is_fancy, OFF_SCALE, values["color"]),
        # A bare "Fancy" names no hue.
        "fancy_color": where(hue >= 0, hue, where(in_color >= 0, in_color, nan)),
        "fancy_intensity": intensity,
    }


def _sizes(values: Values) -> tuple[Values, Any]:
    """x, y and z, and whether those given apart disagree with `measurements`. The diameters may come in any order."""
    x, y, z = (values[name] for name in MEASURED)

    def differs(name: str, size: Any) -> Any:
        return abs(values[name] - size) > 0.011

    disagree = (differs("x", x) & differs("x", y)) | (differs("y", x) & differs("y", y)) | differs("z", z)
    has_face = x * y > 0
    sizes = {"x": where(has_face, x, values["x"]), "y": where(has_face, y, values["y"])}
    return sizes | {"z": first_known(z, values["z"])}, disagree
