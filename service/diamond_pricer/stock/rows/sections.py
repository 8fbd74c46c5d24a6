"""Rows among the stones that are no stones: a section's heading, or another header."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from diamond_pricer.stock.layout.columns import Columns
from diamond_pricer.stock.layout.headers import fields_named, meanings
from diamond_pricer.stock.rows import cells
from diamond_pricer.stock.rows.claims import Claims
from diamond_pricer.stock.rows.headings import Heading, ends_section, read_section_heading
from diamond_pricer.stock.rows.kinds import describes_stone
from diamond_pricer.stock.rows.stones import Texts
from diamond_pricer.stones.messages import Places

_MOST_CELLS_IN_HEADING = 3


@dataclass(frozen=True)
class Sections:
    """Row `n` stands under `headings[heading_of[n]]`."""

    headings: Sequence[Heading]
    heading_of: Places
    # The rows that are headings or headers themselves.
    dividers: Places

    @property
    def claims(self) -> Claims:
        return np.array([heading.definite_claims for heading in self.headings], np.int64)[self.heading_of]

    @property
    def shapes(self) -> Texts:
        return [heading.shape or "" for heading in self.headings], self.heading_of


@dataclass(frozen=True)
class Dividers:
    """By row."""

    headings: dict[int, str]
    headers: dict[int, list[str]]

    def sections(self, rows: int, above: Heading) -> Sections:
        """Of the first rows, which start under this heading."""
        starts = [row for row in self.headings if row < rows]
        headings = [above]
        for row in starts:
            headings.append(headings[-1].followed_by(self.headings[row]))
        dividers = np.array([*starts, *(row for row in self.headers if row < rows)], np.intp)
        return Sections(headings, np.searchsorted(starts, np.arange(rows), side="right"), dividers)


def find_dividers(frame: pl.DataFrame, columns: Columns) -> Dividers:
    """Only a row with no weight can be one."""
    found = Dividers({}, {})
    for row, texts in _weightless_rows(frame, columns):
        if _is_header(texts, columns):
            found.headers[row] = texts
        elif heading := _heading(texts, columns):
            found.headings[row] = heading
    return found


def _weightless_rows(frame: pl.DataFrame, columns: Columns) -> Iterator[tuple[int, list[str]]]:
    """Those that have few cells or few numbers, as most stones have not."""
    rows = np.flatnonzero(np.isnan(cells.sizes(frame.to_series(columns.place["carat"]))))
    if not len(rows):
        return
    texts = pl.DataFrame([cells.as_text(column).str.strip_chars().fill_null("") for column in frame[rows]])
    filled, numbers = pl.sum_horizontal(pl.all() != ""), pl.sum_horizontal(pl.all().str.contains(r"^[-$\d., ]+$"))
    graded = pl.any_horizontal(pl.all().str.contains(r"(?i)^(V?VS|SI|I) ?[123]$"))
    likely = texts.select(((filled <= _MOST_CELLS_IN_HEADING) | (numbers <= 1)) & ~graded).to_series()
    yield from zip(rows[likely.to_numpy()].tolist(), map(list, texts.filter(likely).iter_rows()), strict=True)


def _is_header(texts: list[str], columns: Columns) -> bool:
    if texts[columns.place["carat"]] and repeats_header(texts, columns.headers):
        return True
    return any("carat" in meanings(text) for text in texts) and fields_named(texts) >= 3


def repeats_header(texts: Sequence[str], headers: Sequence[str]) -> bool:
    """A column past the header's end has a made-up name, which a repeat leaves blank."""
    pairs = zip(texts, headers, strict=True)
    return all(text == header.strip() or (not text and header.startswith("column_")) for text, header in pairs)


def _heading(texts: list[str], columns: Columns) -> str | None:
    filled = {text: place for place, text in reversed(list(enumerate(texts))) if text}
    if not 0 < len(filled) <= _MOST_CELLS_IN_HEADING:
        return None
    text = min(filled, key=filled.__getitem__)
    place = filled[text]
    # Alone in a column of comments, text runs on from the stone above. A subtotal closes a section.
    if (place > 0 and describes_stone(columns.headers[place])) or re.search(
        r"(?i)^\W*(?:sub ?|grand )?total\b|total\W*$", text
    ):
        return None
    is_stock_number = place == columns.place.get("id") and re.fullmatch(r"\S*\d\S*", text)
    return text if not is_stock_number and (read_section_heading(text) != Heading() or ends_section(text)) else None
