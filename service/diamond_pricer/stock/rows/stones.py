"""From a batch of cells to rows of numbers, by the checks that every stone passes."""

from dataclasses import dataclass
from math import nan

import numpy as np
import polars as pl

from diamond_pricer.stock.layout.columns import Columns
from diamond_pricer.stock.rows import cells
from diamond_pricer.stones import grades
from diamond_pricer.stones.columns import Column, check_columns
from diamond_pricer.stones.fields import COLUMNS, GRADES, NUMBERS, Rows
from diamond_pricer.stones.kinds import Floats, Task
from diamond_pricer.stones.messages import Mask, Message, Places, RowMessages
from diamond_pricer.stones.numbers import is_blank

_PARCEL = Message(
    "unsupported", "several_stones", "quantity", "This is a pair or a parcel. List each stone at its own weight."
)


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


def read_stones(frame: pl.DataFrame, columns: Columns, origin: int | None, task: Task) -> StoneRows:
    given = {}
    for name in (*COLUMNS, "measurements"):
        if (column := columns.of(frame, name)) is not None:
            numbers = cells.sizes(column) if name in NUMBERS else None
            given[name] = cells.as_column(column, cells.measurements(column) if name == "measurements" else numbers)
    origins, which = _origins(frame, columns)
    stated = np.array([text is not None for text in origins], bool)[which]
    origins = [text or grades.ORIGIN.names[origin or 0] for text in origins]
    given["origin"] = Column(lambda rows: (origins, which))
    messages = RowMessages.none(frame.height)
    if (quantity := columns.of(frame, "quantity")) is not None:
        messages = messages.adding_where(cells.sizes(quantity) > 1, _PARCEL)
    checked = check_columns(given, task, messages, lenient=True)
    values = {name: np.broadcast_to(np.asarray(checked.values.get(name, nan), float), frame.height) for name in COLUMNS}
    return StoneRows(checked.rows, values, checked.messages, stated)


def _origins(frame: pl.DataFrame, columns: Columns) -> tuple[list[str | None], Places]:
    """What an Origin column and a Lab Grown one say together, or None where neither says anything."""
    (words, word_of), (answers, answer_of) = (
        ([""], np.zeros(frame.height, np.intp)) if column is None else cells.distinct(column)
        for column in (columns.of(frame, "origin"), columns.of(frame, "lab_grown"))
    )
    pairs, which = np.unique(word_of * len(answers) + answer_of, return_inverse=True)
    said = [(words[pair // len(answers)], answers[pair % len(answers)]) for pair in pairs.tolist()]
    return [_origin(word, answer, columns.origin_is_aside) for word, answer in said], which


def _origin(word: str, lab_grown: str, word_is_aside: bool) -> str | None:
    answer = grades.YES_NO.rank(lab_grown.removesuffix(".0"))
    if answer is None and not is_blank(lab_grown):
        return lab_grown
    if answer:
        return "lab-grown"
    if is_blank(word) or (word_is_aside and GRADES["origin"].scale.rank(word) is None):
        return None if answer is None else "natural"
    return word
