"""What a file says of single stones, outside their own cells."""

import numpy as np
import polars as pl

from diamond_pricer.stock.formats.table import Table
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.claims import Claims, claims_of
from diamond_pricer.stock.rows.headings import read_legend


class Notes:
    def __init__(self, table: Table) -> None:
        self._legend = read_legend([*table.titles, *table.footnotes])
        self._comments = {number: claims_of(text, describes=True) for number, text in table.comments.items()}

    def claims(self, numbers: pl.Series, frame: pl.DataFrame) -> Claims:
        """For each row. `numbers` are the rows' own."""
        return self._in_comments(numbers) | self._by_legend(frame)

    def _in_comments(self, numbers: pl.Series) -> Claims:
        if not self._comments:
            return np.zeros(len(numbers), np.int64)
        return np.array([self._comments.get(number, 0) for number in numbers], np.int64)

    def _by_legend(self, frame: pl.DataFrame) -> Claims:
        starred = np.zeros(frame.height, bool)
        for column in frame if self._legend else ():
            starred |= cells.as_text(column).str.contains(r"^\s*\*|\*\s*$").fill_null(False).to_numpy()
        return starred * np.int64(self._legend)
