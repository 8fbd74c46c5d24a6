"""The one declaration of a stone's fields. The JSON validator, its schema and the file reader come from it."""

from dataclasses import dataclass
from math import nan
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from diamond_pricer.stones import grades
from diamond_pricer.stones.grades import Scale
from diamond_pricer.stones.numbers import is_blank, parse_number

Rows = NDArray[np.float32]
# Rules that serve one stone and whole columns alike are written as arithmetic over this type.
Amount = TypeVar("Amount", float, NDArray[np.float64])


@dataclass(frozen=True)
class Number:
    name: str
    about: str
    unit: str
    least: float
    most: float
    default: float = nan

    @property
    def accepts(self) -> str:
        return f"a number from {self.least:,.10g} to {self.most:,.12g} {self.unit}".strip()

    def in_unit(self, value: Amount) -> Amount:
        """Spreadsheets hold 61.5% as 0.615."""
        return value * (1 + 99 * (value <= 1)) if self.unit == "percent" else value

    def read(self, value: object) -> float:
        """The value in its unit, or NaN for unknown. Raises ValueError for anything else."""
        if value is None or (isinstance(value, str) and is_blank(value)):
            return nan
        number = parse_number(value) if isinstance(value, str) else value
        if isinstance(number, bool) or not isinstance(number, int | float):
            raise ValueError("unreadable")
        if number == 0:
            return nan
        if not self.least <= self.in_unit(number) <= self.most:
            raise ValueError("out_of_range")
        return float(self.in_unit(number))


@dataclass(frozen=True)
class Grade:
    name: str
    about: str
    scale: Scale
    default: float = nan

    @property
    def accepts(self) -> str:
        if self.scale is grades.COLOR:
            return "a letter from D to Z, or a range such as G-H"
        return "one of " + ", ".join(self.scale.names[:: -1 if self.scale.ordered else 1])

    def read(self, value: object) -> float:
        """The grade's rank, or the default for a blank. Raises ValueError for anything else."""
        text = str(value) if isinstance(value, bool) and self.scale is grades.TREATED else value
        if text is None or (isinstance(text, str) and is_blank(text)):
            return self.default
        rank = self.scale.rank(text) if isinstance(text, str) and len(text) <= 100 else None
        if rank is None:
            raise ValueError("unreadable")
        return float(rank)


_GRADES = (
    Grade("color", "Colour grade.", grades.COLOR),
    Grade("clarity", "Clarity grade.", grades.CLARITY),
    Grade("cut", "Cut grade.", grades.MAKE),
    Grade("polish", "Polish grade.", grades.MAKE),
    Grade("symmetry", "Symmetry grade.", grades.MAKE),
    Grade("fluorescence", "Strength of fluorescence. `None` is a grade.", grades.FLUORESCENCE),
    Grade("lab", "The laboratory that graded the stone.", grades.LAB),
    Grade("shape", "Shape. Round unless given.", grades.SHAPE, default=0),
    Grade("origin", "Natural unless given.", grades.ORIGIN, default=0),
    Grade("treated", "Whether colour or clarity was enhanced.", grades.TREATED, default=0),
)
_NUMBERS = (
    Number("carat", "Weight.", "ct", 0.001, 500),
    Number("depth", "Total depth.", "percent", 15, 110),
    Number("table", "Width of the table.", "percent", 15, 100),
    Number("x", "Length, or one diameter.", "mm", 0.3, 80),
    Number("y", "Width, or the other diameter.", "mm", 0.3, 80),
    Number("z", "Height.", "mm", 0.2, 60),
)
ASKING_PRICE = Number("asking_price", "The total asked for the stone.", "", 0.01, 100_000_000_000)

GRADES = {field.name: field for field in _GRADES}
NUMBERS = {field.name: field for field in _NUMBERS}
FIELDS: dict[str, Grade | Number] = {**GRADES, **NUMBERS}

# The row of numbers that every model takes: ranks, then measures, with NaN for unknown.
COLUMNS = tuple(FIELDS)
COLUMN = {name: index for index, name in enumerate(COLUMNS)}
RANKS = {name: list(field.scale.names) for name, field in GRADES.items()}
SIZES = slice(COLUMN["x"], COLUMN["z"] + 1)


def at_weight(rows: Rows, carats: NDArray[np.floating[Any]]) -> Rows:
    """Stones, or copies of one, at other weights and the same proportions."""
    resized = np.array(np.broadcast_to(rows, (len(carats), len(COLUMNS))), np.float32, order="C")
    resized[:, SIZES] *= np.cbrt(carats / resized[:, COLUMN["carat"]])[:, None]
    resized[:, COLUMN["carat"]] = carats
    return resized


def describe(row: Rows) -> dict[str, Any]:
    """The stone that a row stands for, in the words of the API, without its unknowns."""
    stone: dict[str, Any] = {}
    for name, value in zip(COLUMNS, row.tolist(), strict=True):
        if value == value:
            stone[name] = GRADES[name].scale.name(value) if name in GRADES else round(value, 4)
    stone["treated"] = stone["treated"] == "true"
    return stone
