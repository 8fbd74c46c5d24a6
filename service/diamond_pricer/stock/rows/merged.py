"""The output of `merge`, in which a row that was refused stays refused."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from diamond_pricer.stock.rows import cells
from diamond_pricer.stones.messages import STATUSES, Message, RowMessages


def is_merged(headers: Sequence[str]) -> bool:
    return "status" in headers and "message" in headers


def with_earlier_refusals(messages: RowMessages, frame: pl.DataFrame, headers: Sequence[str]) -> RowMessages:
    """Such a row keeps its message and gets no other, since the cells at fault are blank by now."""
    statuses, texts = (cells.as_text(frame.to_series(headers.index(name))) for name in ("status", "message"))
    for status in STATUSES[1:]:
        rows = (statuses == status).arg_true().to_numpy().astype(np.intp)
        reasons, which = cells.distinct(texts.gather(rows))
        said = [
            [Message(status, "refused_earlier", None, reason or f"The file marks this row {status}.")]
            for reason in reasons
        ]
        messages = cleared(messages, rows).adding(rows, which, said)
    return messages


def cleared(messages: RowMessages, rows: np.ndarray) -> RowMessages:
    """With nothing said of these rows."""
    if not len(rows):
        return messages
    group_of = messages.group_of.copy()
    group_of[rows] = len(messages.groups)
    return RowMessages((*messages.groups, ()), group_of)
