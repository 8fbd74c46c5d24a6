"""Reads a whole column of cells, with the parsers and patterns that read a single stone."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from diamond_pricer.stones.columns import Column
from diamond_pricer.stones.kinds import Floats
from diamond_pricer.stones.messages import Places
from diamond_pricer.stones.money import CURRENCY, CURRENCY_SIGNS
from diamond_pricer.stones.numbers import GROUPER, MEASUREMENTS, NUMBER, UNITS, DecimalMark

# Two grades in one cell, as in G/VS2.
COLOR_AND_CLARITY = r"(?i)^\s*(?P<color>[D-Z](?:-[D-Z])?)[\s/,-]+(?P<clarity>(?:V?VS|SI|I) ?[123]|V?VS|SI|IF|FL)\s*$"


def as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration):
        return pl.Series(cells.name, [None if c is None else str(c) for c in cells.to_list()], pl.String)
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).cast(pl.String)


def distinct(cells: pl.Series) -> tuple[list[str], Places]:
    """Each different text, and which of them each cell holds. Data frames write a blank cell as nan."""
    if cells.null_count() == len(cells) > 0:
        return [""], np.zeros(len(cells), np.intp)
    text = as_text(cells).fill_null("")
    values = text.unique()
    which = text.cast(pl.Enum(values)).to_physical().to_numpy().astype(np.intp)
    return values.replace(["nan", "NaN"], "").to_list(), which


def different_words(text: pl.Series) -> pl.Series:
    """The different texts, less those of a column of numbers, which are many and quick to rule out."""
    filled = text.drop_nulls()
    if len(filled) and re.fullmatch(r"[-\d.]+", filled[0]):
        filled = filled.filter(filled.cast(pl.Float64, strict=False).is_null())
    return filled.unique()


def column_of(texts: Sequence[object], which: Places) -> Column:
    """For the checks, from each different value and which of them each row holds."""
    return Column(lambda rows: (texts, which if rows is None else which[rows]))


def as_column(cells: pl.Series, numbers: Floats | None = None) -> Column:
    """For the checks. `numbers` are the cells' own, as far as they could be parsed in bulk."""
    return Column(lambda rows: distinct(cells if rows is None else cells.gather(rows)), numbers)


def sizes(cells: pl.Series) -> Floats:
    """Weights, millimetres and percentages. None reaches a thousand, so a comma can only be a decimal mark."""
    return _numbers(cells, ".", lambda text: _under(_bare(text).str.replace(",", ".", literal=True), "."))


def part_of_grades(cells: pl.Series, name: str) -> pl.Series:
    """The colour or the clarity. A cell that isn't both is left whole, for its message."""
    text = as_text(cells)
    return text.str.extract_groups(COLOR_AND_CLARITY).struct.field(name).fill_null(text)


def counts(cells: pl.Series) -> Floats:
    """Of stones, as in `2`, `2 pcs` or `x2`."""
    return sizes(cells.str.extract(r"(\d+(?:[.,]\d+)?)") if cells.dtype == pl.String else cells)


def percentages(cells: pl.Series) -> Floats:
    """Accountants write -30 as (30)."""
    if cells.dtype == pl.String:
        cells = cells.str.replace(r"^\s*(?:\((.*)\)|[\u2212–](.*))\s*$", "-$1$2")
    return sizes(cells)


def amounts(cells: pl.Series, decimal: DecimalMark | None) -> Floats:
    """Money. With no decimal mark known, `1.234` and `1,234` are both over a thousand."""

    def read(text: pl.Expr) -> pl.Expr:
        dot, comma = _under(_bare(text), "."), _under(_bare(text), ",")
        if decimal is None:
            return pl.max_horizontal(dot, comma)
        return pl.coalesce(dot, comma) if decimal == "." else pl.coalesce(comma, dot)

    return _numbers(cells, decimal, read)


def decimal_marks(cells: pl.Series) -> set[DecimalMark]:
    """The marks that some cell can only be read with."""
    if cells.dtype != pl.String:
        return set()
    text = _bare(pl.first())
    dot, comma = text.str.contains(NUMBER["."]), text.str.contains(NUMBER[","])
    only = cells.to_frame().select(dot=(dot & ~comma).any(), comma=(comma & ~dot).any()).row(0)
    marks: tuple[DecimalMark, ...] = (".", ",")
    return {mark for mark, seen in zip(marks, only, strict=True) if seen}


def decimal_mark(column: pl.Series, of_file: DecimalMark) -> DecimalMark | None:
    own = decimal_marks(column)
    if own:
        return own.pop() if len(own) == 1 else None
    # Every mark is followed by three digits, and money has no three decimals.
    return None if as_text(column).str.contains(r"[.,]\d{3}\D*$").sum() >= 3 else of_file


def measurements(cells: pl.Series) -> Floats:
    """Three columns of millimetres."""
    parts = as_text(cells).str.normalize("NFKC").str.extract_groups(MEASUREMENTS).struct.unnest()
    return parts.select(pl.all().str.replace(",", ".", literal=True).cast(pl.Float64)).to_numpy(writable=True)


def with_three_sizes(text: str) -> str:
    """Two sizes are a length and a width, and the height is unknown. A dash also parts the ends of a range."""
    pair = re.fullmatch(r"(?i)\s*(\d+[.,]?\d*)\s*(?:mm)?\s*([-x×*])\s*(\d+[.,]?\d*)\s*(?:mm)?\s*", text[:100])
    if pair is None:
        return text
    x, y = (float(size.replace(",", ".")) for size in (pair[1], pair[3]))
    return text if pair[2] == "-" and abs(x - y) > 0.025 * x else f"{x}x{y}x0"


def currencies(cells: pl.Series) -> pl.Series:
    """The currency that each cell names beside its amount, if any."""
    found = as_text(cells).str.extract_groups(CURRENCY).struct.unnest()
    return found.select(pl.coalesce(pl.all()).str.to_uppercase().replace(CURRENCY_SIGNS)).to_series()


def _bare(text: pl.Expr) -> pl.Expr:
    return text.str.normalize("NFKC").str.replace_all(UNITS, "").str.strip_chars()


def _under(text: pl.Expr, mark: DecimalMark) -> pl.Expr:
    digits = text.str.replace_all(GROUPER[mark], "").str.replace(",", ".", literal=True)
    return pl.when(text.str.contains(NUMBER[mark])).then(digits.cast(pl.Float64, strict=False))


def _numbers(cells: pl.Series, decimal: DecimalMark | None, read: Callable[[pl.Expr], pl.Expr]) -> Floats:
    """NaN where a cell holds no number."""
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).to_numpy(writable=True)
    text = as_text(cells)
    numbers = text.cast(pl.Float64 if decimal == "." else pl.Int64, strict=False).cast(pl.Float64)
    if numbers.null_count() > text.null_count():
        # Patterns are many times slower than a cast, so each different leftover is read once.
        left = text.filter(numbers.is_null()).drop_nulls().unique()
        values = left.to_frame().lazy().select(read(pl.first())).collect().to_series()
        numbers = numbers.fill_null(text.replace_strict(left, values, default=None, return_dtype=pl.Float64))
    return numbers.to_numpy(writable=True)
