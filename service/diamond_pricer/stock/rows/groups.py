"""Lists that give a shape or an origin only on the first row of each group, as a pivot table does.

A blank there means "as above", and elsewhere it means round or natural. So such a row is refused, and not guessed at.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import polars as pl

from diamond_pricer.errors import quoted
from diamond_pricer.stock.layout.columns import Columns
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.kinds import says_lab_grown
from diamond_pricer.stones.grades import SHAPE
from diamond_pricer.stones.messages import Mask, Message, RowMessages

_FEWEST_GROUPS = 2
_FEWEST_BLANKS = 3


def find_grouped(frame: pl.DataFrame, columns: Columns) -> dict[int, str]:
    """By place, the field of each such column. `frame` has the first rows under the header."""
    fields = {place: name for place, name in columns.kinds.items() if name in ("origin", "lab_grown", "natural")}
    if "shape" in columns.place:
        fields[columns.place["shape"]] = "shape"
    if not fields:
        return {}
    is_stone = cells.sizes(frame.to_series(columns.place["carat"])) > 0
    return {
        place: "shape" if name == "shape" else "origin"
        for place, name in fields.items()
        if _is_grouped(frame.to_series(place).filter(is_stone), name)
    }


def with_blanks_refused(
    messages: RowMessages, frame: pl.DataFrame, columns: Columns, grouped: Mapping[int, str]
) -> RowMessages:
    for place, field in grouped.items():
        header = quoted(columns.headers[place])
        text = f"{header} is filled only where it changes, so this blank may mean the same as above. Fill it in."
        messages = messages.adding_where(_are_blank(frame.to_series(place)), Message("invalid", "missing", field, text))
    return messages


def _is_grouped(column: pl.Series, name: str) -> bool:
    """Most cells are blank but not the first, and each of the others differs from the one before it."""
    blank = _are_blank(column)
    if blank.sum() < max(_FEWEST_BLANKS, len(blank) / 2) or blank[0]:
        return False
    texts = cells.as_text(column).filter(~blank)
    values = (SHAPE.rank(text) if name == "shape" else says_lab_grown(text, name) for text in texts)
    return len(texts) >= _FEWEST_GROUPS and all(above != below for above, below in pairwise(values))


def _are_blank(column: pl.Series) -> Mask:
    return np.asarray((cells.as_text(column).str.strip_chars().fill_null("") == "").to_numpy())
