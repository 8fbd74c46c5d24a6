"""A merged stock as one table in the standard columns, which `train` and `score` read with no option."""

import numpy as np
import polars as pl

from diamond_pricer.stock.merging import MergedStock
from diamond_pricer.stock.quotes import message_texts, status_words
from diamond_pricer.stones.fields import COLUMN, FIELDS, GRADES
from diamond_pricer.stones.grades import OFF_SCALE
from diamond_pricer.stones.messages import Mask, RowMessages

MONEY_COLUMNS = ("total_price", "list_price")
# These stay text in a workbook, even where they look like numbers.
TEXT_COLUMNS = ("id", "supplier", "report_number")


def merged_table(stock: MergedStock) -> pl.DataFrame:
    stones, details = stock.stones, stock.stones.details
    columns = {
        "id": details["id"],
        **{name: field_column(stock, name) for name in FIELDS},
        "total_price": stones.asking,
        "currency": stones.currency.replace("$", None),
        "quantity": details["quantity"].cast(pl.Int64, strict=False),
        "supplier": details["supplier"],
        "report_number": details["report_number"],
        "list_price": stones.list_price,
        "date": details["date"],
        "status": status_words(stock.messages),
        "message": message_texts(stock.messages),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def field_column(stock: MergedStock, name: str) -> pl.Series:
    """One of the stones' fields, in its standard spelling."""
    values = stock.rows[:, COLUMN[name]].astype(float)
    if name not in GRADES:
        return pl.Series(name, values.round(4), nan_to_null=True)
    scale = GRADES[name].scale
    words = [*scale.names, scale.off_scale, None]
    places = np.where(values == OFF_SCALE, len(scale.names), values)
    places[np.isnan(values) | _unread(stock.messages, name)] = len(words) - 1
    return pl.Series(name, words, pl.String).gather(places.astype(np.uint32))


def _unread(messages: RowMessages, name: str) -> Mask:
    """The rows whose cell couldn't be read. They hold the field's default, which must not pass for the file's word."""
    codes = ("unreadable", "unseen_shape")
    at_fault = [any(each.field == name and each.code in codes for each in group) for group in messages.groups]
    return np.asarray(np.array(at_fault)[messages.group_of])
