"""From a batch of cells to rows of numbers, by the checks that every stone passes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
import polars as pl

from diamond_pricer.stock.layout.columns import KINDS, Columns
from diamond_pricer.stock.layout.headers import header_words
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.headings import SHAPE_NAMED
from diamond_pricer.stock.rows.kinds import Kinds, describes_stone, searched_columns
from diamond_pricer.stones import grades
from diamond_pricer.stones.columns import Column, check_columns
from diamond_pricer.stones.fields import COLUMNS, GRADES, NUMBERS, Rows
from diamond_pricer.stones.kinds import Floats, Task
from diamond_pricer.stones.messages import Mask, Message, Places, RowMessages, distinct_codes
from diamond_pricer.stones.numbers import is_blank

# Each different text, and which of them each row has.
Texts = tuple[Sequence[str], Places]
_NOT_A_SHAPE = r"(?i)hearts?\W+(?:and )?arrows?|(?:true|ideal)\W*hearts"
_OF_SHAPE = frozenset({"shape", "cut", "style"})
_CALLED_FANCY = "The file calls the stone a fancy colour, but grades it as white. Give its fancy colour in a column."


@dataclass(frozen=True)
class StoneRows:
    rows: Rows
    # By field, at full precision.
    values: dict[str, Floats]
    messages: RowMessages
    origin_stated: Mask

    def ordinary(self) -> Mask:
        """The valid stones that are neither fancy nor treated."""
        plain = (self.values["color"] >= 0) & (self.values["clarity"] >= 0) & (self.values["treated"] == 0)
        return np.asarray(plain & self.messages.having("ok"))


def read_stones(frame: pl.DataFrame, columns: Columns, kinds: Kinds, shapes_above: Texts, task: Task) -> StoneRows:
    """`shapes_above` are what the title or a heading gives for each row, and blank if nothing."""
    given = {
        name: _column(name, column)
        for name in (*COLUMNS, "measurements")
        if name not in KINDS and (column := columns.of(frame, name)) is not None
    }
    given["origin"] = cells.column_of(grades.ORIGIN.names, kinds.lab_grown.astype(np.intp))
    if kinds.treated.any():
        given["treated"] = cells.column_of(grades.TREATED.names, kinds.treated.astype(np.intp))
    given["shape"] = cells.column_of(*_shapes(frame, columns, shapes_above))
    if hues := _fancy_colors(frame, columns):
        given["fancy_color"] = cells.column_of(*hues)
    checked = check_columns(given, task, kinds.messages, lenient=True)
    values = {name: np.broadcast_to(np.asarray(checked.values.get(name, nan), float), frame.height) for name in COLUMNS}
    called_fancy = Message("invalid", "contradiction", "color", _CALLED_FANCY)
    messages = checked.messages.adding_where(kinds.fancy & (values["color"] >= 0), called_fancy)
    return StoneRows(checked.rows, values, messages, kinds.origin_stated)


def _column(name: str, column: pl.Series) -> Column:
    if name != "measurements":
        return cells.as_column(column, cells.sizes(column) if name in NUMBERS else None)

    def distinct(rows: Places | None) -> Texts:
        texts, which = cells.distinct(column if rows is None else column.gather(rows))
        return list(map(cells.with_three_sizes, texts)), which

    return Column(distinct, cells.measurements(column))


def _pairs(first: Texts, second: Texts) -> tuple[list[tuple[str, str]], Places]:
    (ones, one_of), (others, other_of) = first, second
    codes, which = distinct_codes(one_of * len(others) + other_of)
    return [(ones[code // len(others)], others[code % len(others)]) for code in codes], which


def _shapes(frame: pl.DataFrame, columns: Columns, above: Texts) -> Texts:
    """A row's own shape, or else the one that its description names, or else the one above it."""
    own = columns.of(frame, "shape")
    found = [] if own is None else [cells.as_text(own)]
    if own is None or own.has_nulls():
        headers = searched_columns(columns).items()
        described = (
            frame[:, n] for n, header in headers if describes_stone(header) or header_words(header) & _OF_SHAPE
        )
        found += [named for column in described if (named := _shapes_named(cells.as_text(column))) is not None]
    if not found:
        return above
    shapes = cells.distinct(pl.select(pl.coalesce(found)).to_series())
    if not any(above[0]):
        return shapes
    pairs, which = _pairs(shapes, above)
    return [heading if heading and is_blank(shape) else shape for shape, heading in pairs], which


def _shapes_named(text: pl.Series) -> pl.Series | None:
    different = text.unique()
    named = different.str.replace_all(_NOT_A_SHAPE, "").str.extract(SHAPE_NAMED)
    return None if named.is_null().all() else text.replace_strict(different, named)


def _fancy_colors(frame: pl.DataFrame, columns: Columns) -> Texts | None:
    """A hue with the modifiers that other columns give it, or the colour that a treatment gave the stone."""
    main = columns.of(frame, "fancy_color")
    hues: Texts = ([""], np.zeros(frame.height, np.intp)) if main is None else cells.distinct(main)
    changed = False
    for name in ("fancy_modifier", "fancy_overtone"):
        if main is not None and (modifiers := columns.of(frame, name)) is not None:
            pairs, which = _pairs(hues, cells.distinct(modifiers))
            hues, changed = (
                ([f"{other} {hue}" if _is_hue(hue) and _is_hue(other) else hue for hue, other in pairs], which),
                True,
            )
    for place, name in columns.kinds.items():
        if name == "treated" and re.search("(?i)colou?r", columns.headers[place]):
            pairs, which = _pairs(hues, cells.distinct(frame.to_series(place)))
            hues, changed = ([made if _is_hue(made) and not _is_hue(hue) else hue for hue, made in pairs], which), True
    return hues if changed else None


def _is_hue(text: str) -> bool:
    rank = GRADES["fancy_color"].scale.rank(text)
    return rank is not None and rank != grades.OFF_SCALE
