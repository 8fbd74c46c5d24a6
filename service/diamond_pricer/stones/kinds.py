"""The kinds of field that a stone has, and how each reads what a user gave."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from math import isnan, nan
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from diamond_pricer.stones import grades
from diamond_pricer.stones.grades import Scale
from diamond_pricer.stones.numbers import is_blank, is_doubt, parse_size

Task = Literal["price", "cut"]
Floats = NDArray[np.float64]
# Rules that serve one stone and whole columns alike are written as arithmetic over this type.
Amount = TypeVar("Amount", float, Floats)
_LONGEST_TEXT = 100


class Role(Enum):
    """How a price model learns from a field."""

    # The price never falls as it rises.
    RISING = auto()
    # The price may follow any curve along it.
    CURVE = auto()
    # Each value has an effect of its own.
    CATEGORY = auto()
    # Only through what is worked out from it, as the proportions are from the measurements.
    DERIVED = auto()
    # It says which market a stone belongs to.
    MARKET = auto()


@dataclass(frozen=True, kw_only=True)
class Field:
    name: str
    label: str
    about: str
    # Names of its column in stock files. Those before a `|` win over those after it.
    headers: str = ""
    role: Role = Role.DERIVED
    required: tuple[Task, ...] = ()
    # What a blank stands for. NaN is unknown.
    default: float = nan
    # Whether a file's unreadable cell may count as blank. Not if the stone could then be priced as something else.
    may_be_ignored: bool = True


@dataclass(frozen=True, kw_only=True)
class Text(Field):
    accepts: str


@dataclass(frozen=True, kw_only=True)
class Number(Field):
    unit: str
    least: float
    most: float

    @property
    def accepts(self) -> str:
        return f"a number from {self.least:,.10g} to {self.most:,.12g} {self.unit}".strip()

    def in_unit(self, value: Amount) -> Amount:
        """Spreadsheets hold 61.5% as 0.615."""
        return value * (1 + 99 * (value <= 1)) if self.unit == "percent" else value

    def holds(self, value: Amount) -> Any:
        return (value >= self.least) & (value <= self.most)

    def read(self, value: object, parse: Callable[[str], float | None] = parse_size) -> float:
        """The value in its unit, or NaN for unknown. For anything else, raises ValueError with the fault's code."""
        if value is None or (isinstance(value, str) and is_blank(value)):
            return nan
        number = parse(value) if isinstance(value, str) else value
        if isinstance(number, bool) or not isinstance(number, int | float | np.integer | np.floating):
            raise ValueError("unreadable")
        if number == 0:
            return nan
        number = self.in_unit(number)  # type: ignore[type-var]
        if not self.holds(number):  # type: ignore[type-var]
            raise ValueError("out_of_range")
        return float(number)


@dataclass(frozen=True, kw_only=True)
class Grade(Field):
    scale: Scale
    # Words that say that the field doesn't apply.
    blanks: tuple[str, ...] = ()
    # What text that is not on the scale counts as, if anything.
    unlisted: Callable[[str], str | None] = lambda text: None

    @property
    def choices(self) -> list[str]:
        """The best first."""
        return list(self.scale.names[:: -1 if self.scale.ordered else 1])

    @property
    def accepts(self) -> str:
        if self.scale is grades.COLOR:
            return "a letter from D to Z, a range such as G-H, or a fancy colour"
        if self.scale is grades.FANCY_COLOR:
            return "a hue, perhaps modified, such as Yellow or Brownish Pink"
        return "one of " + ", ".join(self.choices)

    def read(self, value: object) -> float:
        """The grade's rank, or NaN for a blank. For anything else, raises ValueError with the fault's code."""
        if isinstance(value, int | float) and value in (0, 1):
            value = str(int(value))
        if not isnan(self.default) and isinstance(value, str) and is_doubt(value):
            raise ValueError("unreadable")
        if value is None or (isinstance(value, str) and (is_blank(value) or value.strip().lower() in self.blanks)):
            return nan
        if not isinstance(value, str) or len(value) > _LONGEST_TEXT:
            raise ValueError("unreadable")
        # A spreadsheet may hold a yes or a no as 1.0 or 0.0.
        text = value.removesuffix(".0")
        rank = self.scale.rank(text)
        if rank is None and (meant := self.unlisted(text)):
            rank = self.scale.rank(meant)
        if rank is None:
            raise ValueError("unreadable")
        return float(rank)
