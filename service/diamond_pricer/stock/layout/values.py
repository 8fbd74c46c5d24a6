"""How well the values in a column fit a field."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property

import numpy as np
import polars as pl

from diamond_pricer.stock.layout.money import MONEY
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.claims import Claim, claims_of, is_denial
from diamond_pricer.stones import grades
from diamond_pricer.stones.fields import GRADES, NUMBERS
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.money import currency_in
from diamond_pricer.stones.numbers import is_blank, is_number, parse_measurements, parse_size

# A column's commonest values speak for it.
_MOST_VALUES = 40
_LONGEST_VALUE = 100
_LINK = re.compile(r"(?i)://|^www\.|\.(?:jpe?g|png|gif|pdf|mp4|html?)$")
_DATE = re.compile(r"\d{1,4}[-/. ]\w{1,9}[-/., ]+\d{1,4}|\w{3,9} \d{1,2},? \d{4}|\d{4}-\d\d$|\d{5}$|\d{8}$")


class Values:
    """One column of a sample of rows."""

    def __init__(self, column: pl.Series) -> None:
        self.column = column

    @cached_property
    def _every_count(self) -> Counter[str]:
        return Counter(cells.as_text(self.column).drop_nulls().to_list())

    @cached_property
    def counts(self) -> list[tuple[str, int]]:
        """The filled cells' commonest texts, each with its count."""
        common = self._every_count.most_common(_MOST_VALUES)
        return [(cell.strip()[:_LONGEST_VALUE], count) for cell, count in common if not is_blank(cell)]

    @cached_property
    def filled(self) -> int:
        return sum(count for cell, count in self._every_count.items() if cell.strip(" -0."))

    @cached_property
    def sizes(self) -> Floats:
        """The numbers other than zero, which stands for unknown."""
        numbers = cells.sizes(self.column)
        return numbers[np.abs(numbers) > 0]

    def share(self, test: Callable[[str], object]) -> float:
        """Of the filled cells."""
        return sum(count for cell, count in self.counts if test(cell)) / max(1, sum(count for _, count in self.counts))

    def has(self, pattern: str) -> bool:
        return any(re.search(pattern, cell, re.IGNORECASE) for cell, _ in self.counts)

    @cached_property
    def are_links(self) -> bool:
        return self.share(_LINK.search) > 0.5

    @cached_property
    def are_numbers(self) -> bool:
        return self.share(is_number) > 0.5

    @property
    def are_row_numbers(self) -> bool:
        numbers = self.sizes
        return len(numbers) > 2 and bool(np.all(numbers % 1 == 0) and np.all(np.diff(numbers) > 0) and numbers[0] <= 1)

    def fit(self, field: str) -> float:
        """The share of the filled cells that could give this field."""
        if self.are_links:
            return 0
        if field in NUMBERS:
            return self._fit_as_number(field)
        if field in _TESTS:
            return self.share(_TESTS[field])
        if field in GRADES:
            scale, blanks = GRADES[field].scale, GRADES[field].blanks
            return self.share(lambda cell: scale.rank(cell.removesuffix(".0")) is not None or cell.lower() in blanks)
        return self.share(is_number) if field in MONEY else 1

    def _fit_as_number(self, name: str) -> float:
        field = NUMBERS[name]
        if self.are_row_numbers and name != "carat":
            return 0

        def fits(cell: str) -> bool:
            number = parse_size(cell)
            return number is not None and (number == 0 or bool(field.holds(field.in_unit(number))))

        return self.share(fits) if len(self.sizes) else 0

    def shown_fields(self) -> list[str]:
        """The fields that these values could hardly be anything but, whatever their header."""
        if self.are_numbers:
            return []
        return [field for field, sign in _SIGNS.items() if self.has(sign) and self.fit(field) >= 0.8]

    def could_be_weights(self) -> bool:
        sizes = self.sizes
        has_hundredths = self.has(r"^\d{0,2}[.,]\d{1,3}\b") and not self.has("[%$€£₹¥]|mm")
        if not has_hundredths or len(self.counts) < 3 or self.fit("carat") < 0.8:
            return False
        return bool(sizes.min() > 0 and np.median(sizes) < 10)

    def could_be_prices(self) -> bool:
        amounts = cells.amounts(self.column, None)
        amounts = amounts[amounts > 0]
        return self.are_numbers and len(amounts) > 0 and bool(100 < np.median(amounts) < 1e8)


def _is_yes_or_no(cell: str) -> bool:
    return grades.YES_NO.rank(cell.removesuffix(".0")) is not None


def _is_origin(cell: str) -> bool:
    kinds = Claim.NATURAL | Claim.LAB_GROWN | Claim.NOT_DIAMOND
    return grades.ORIGIN.rank(cell) is not None or bool(claims_of(cell, describes=True) & kinds)


def _is_measurements(cell: str) -> bool:
    sizes = parse_measurements(cells.with_three_sizes(cell))
    return sizes is not None and max(sizes) <= NUMBERS["x"].most


def _is_percentage(cell: str) -> bool:
    number = parse_size(cell.strip("()"))
    return number is not None and abs(number) <= 100


def _is_hue(cell: str) -> bool:
    return grades.FANCY_COLOR.rank(cell) is not None or cell.lower() in GRADES["fancy_color"].blanks


_TESTS: dict[str, Callable[[str], object]] = {
    "origin": _is_origin,
    "treated": lambda cell: grades.TREATED.rank(cell.removesuffix(".0")) is not None or is_denial(cell),
    **dict.fromkeys(("lab_grown", "natural", "untreated"), _is_yes_or_no),
    **dict.fromkeys(("fancy_modifier", "fancy_overtone"), _is_hue),
    "measurements": _is_measurements,
    "discount": _is_percentage,
    "quantity": lambda cell: re.fullmatch(r"(?i)\d{1,5}([.,]0+)?( ?pcs?)?", cell),
    "report_number": lambda cell: re.search(r"\d{5}|\d(?:[,. ]\d{3}){2}", cell),
    "currency": lambda cell: re.fullmatch(r"[A-Za-z]{3}", cell) or currency_in(cell),
    "date": _DATE.match,
}
# A value that no other kind of column holds. The letters N, F, M, G and P are shared by many.
_SIGNS = {
    "clarity": r"^(V?VS|SI|I|P) ?[123]|^VVS|^IF$",
    "color": r"^[DEHJK]\b",
    "shape": r"round|oval|pear|princess|cushion|emerald|marquise|radiant|asscher|^(RD|RBC|RND|OV|MQ|PS)$|[圆方形]",
    "fluorescence": r"^(faint|fnt|strong|stg)",
    "lab": r"^(GIA|IGI|HRD|AGS|EGL|GCAL)\b\D*$",
    "measurements": r"\d[.,]\d+\s*[-x×*]\s*\d+[.,]\d",
    "origin": r"natural|mined|grown|^(CVD|LGD|NAT)$",
    "cut": r"^(EX|VG|excellent|very good|ideal)",
}
