"""What a file says of single stones, outside their own cells."""

import re

import numpy as np
import polars as pl

from diamond_pricer.stock.formats.table import Table
from diamond_pricer.stock.layout.columns import Columns
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.claims import Claims, claims_in, claims_of
from diamond_pricer.stock.rows.headings import read_legend
from diamond_pricer.stock.rows.kinds import describes_stone

# A plain number in a note is as likely a count or a year.
_STOCK_NUMBER = re.compile(r"\b(?=[\w-]*[^\W\d])(?=[\w-]*\d)[\w-]+\b")
_LONGEST_NOTE = 500


class Notes:
    def __init__(self, table: Table) -> None:
        self._legend = read_legend([*table.titles, *table.footnotes])
        self._comments = {number: claims_of(text, describes=True) for number, text in table.comments.items()}
        self._by_stock_number: dict[str, int] = {}
        for note in table.footnotes:
            for word in _STOCK_NUMBER.findall(note[:_LONGEST_NOTE]):
                self._by_stock_number[word] = self._by_stock_number.get(word, 0) | claims_of(note)

    def claims(self, numbers: pl.Series, frame: pl.DataFrame, columns: Columns) -> Claims:
        """For each row. `numbers` are the rows' own."""
        said = self._in_comments(numbers) | self._by_legend(frame) | _on_next_line(frame, columns)
        if any(self._by_stock_number.values()) and (ids := columns.of(frame, "id")) is not None:
            texts, which = cells.distinct(ids)
            said |= np.array([self._by_stock_number.get(text.strip(), 0) for text in texts], np.int64)[which]
        return said

    def _in_comments(self, numbers: pl.Series) -> Claims:
        if not self._comments:
            return np.zeros(len(numbers), np.int64)
        return np.array([self._comments.get(number, 0) for number in numbers], np.int64)

    def _by_legend(self, frame: pl.DataFrame) -> Claims:
        starred = np.zeros(frame.height, bool)
        for column in frame if self._legend else ():
            starred |= cells.as_text(column).str.contains(r"^\s*\*|\*\s*$").fill_null(False).to_numpy()
        return starred * np.int64(self._legend)


def _on_next_line(frame: pl.DataFrame, columns: Columns) -> Claims:
    """A comment may run on into the row below, which then has no weight and no clarity."""
    said = np.zeros(frame.height, np.int64)
    own = [frame.to_series(columns.place[name]).is_null() for name in ("carat", "clarity") if name in columns.place]
    rows = np.flatnonzero(np.logical_and.reduce([is_null.to_numpy() for is_null in own])[1:]) + 1
    # Text in the first column is a heading.
    for place, header in enumerate(columns.headers[1:] if len(rows) else (), 1):
        if describes_stone(header) and (claims := claims_in(frame.to_series(place).gather(rows))) is not None:
            said[rows - 1] |= claims
    return said
