"""Writes whole columns of cells as a sheet's XML. No cell is ever a formula."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from diamond_pricer.errors import StockFileError
from diamond_pricer.stock.formats.scored import Column
from diamond_pricer.stock.formats.workbooks.references import column_letters
from diamond_pricer.stock.rows.cells import as_text
from diamond_pricer.stones.numbers import DecimalMark

MONEY, CENTS = "#,##0", "#,##0.00"
_MOST_DECIMALS = 9
NUMBER_FORMATS = [f"{whole}.{'0' * n}".rstrip(".") for whole in ("0", "#,##0") for n in range(_MOST_DECIMALS + 1)]

# A row's XML is many times the size of its values.
_ROWS_JOINED_AT_ONCE = 2000
_LONGEST_CELL = 32_767
# A spreadsheet shows longer numbers, such as those of reports, as 1.2E+10, and keeps only 15 digits.
_MOST_WHOLE_DIGITS, _MOST_DIGITS = 10, 15
_GROUPERS = {".": ",", ",": "."}
_CONTROLS = [chr(code) for code in (*range(32), 0xFFFE, 0xFFFF) if chr(code) not in "\t\n\r"]
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"} | {c: f"_x{ord(c):04X}_" for c in _CONTROLS}


def width_tag(number: int, column: Column, prefix: str = "") -> str:
    width = 70 if column.header.endswith("message") else min(30, max(11, len(column.header) + 4))
    return f'<{prefix}col min="{number}" max="{number}" width="{width}" customWidth="1"/>'


@dataclass(frozen=True)
class CellWriter:
    # The style for each number format.
    styles: Mapping[str, int]
    # What the sheet's own tags start with, such as `x:`.
    prefix: str = ""
    decimal: DecimalMark = "."

    def cells(self, rows: pl.Series, frame: pl.DataFrame, columns: Mapping[int, Column]) -> Iterator[tuple[int, bytes]]:
        """Each row's number and cells. `columns` has the sheet's column for each of the frame's, in rising order."""
        endings = {n: self._endings(cells, column) for cells, (n, column) in zip(frame, columns.items(), strict=True)}
        for start in range(0, len(rows), _ROWS_JOINED_AT_ONCE):
            part = slice(start, start + _ROWS_JOINED_AT_ONCE)
            joined = self._joined(rows[part], {number: cells[part] for number, cells in endings.items()})
            yield from zip(rows[part].to_list(), joined.cast(pl.Binary).to_list(), strict=True)

    def header(self, row: int, columns: Mapping[int, Column], style: str) -> str:
        headers = pl.Series([column.header for column in columns.values()], dtype=pl.String)
        endings = headers.to_frame().select(self._text(pl.first(), f' s="{style}"')).to_series()
        return str(self._joined(pl.Series([row]), {n: endings.slice(i, 1) for i, n in enumerate(columns)}).item())

    def _joined(self, rows: pl.Series, endings: Mapping[int, pl.Series]) -> pl.Series:
        """An ending is all of a cell that follows its reference, or null for an empty cell."""
        parts = pl.DataFrame({"row": rows.cast(pl.String), **{str(n): cells for n, cells in endings.items()}})
        cells = (pl.concat_str(pl.lit(f'<{self.prefix}c r="{column_letters(n)}'), "row", str(n)) for n in endings)
        return parts.select(pl.concat_str(cells, ignore_nulls=True)).to_series()

    def _endings(self, cells: pl.Series, column: Column) -> pl.Series:
        # Most columns have few different values, and each is worked out once.
        is_number = (cells.dtype.is_float() or cells.dtype.is_integer()) and not column.is_text
        text = as_text(cells)
        values = text.drop_nulls().unique().rename("cell")
        if (values.str.len_chars() > _LONGEST_CELL).any():
            raise StockFileError(f"A cell is too long for a workbook ({_LONGEST_CELL:,} characters). Write CSV.")
        cell = pl.col("cell")
        if is_number:
            ending = self._typed_number(cell, column)
        elif column.is_ours or column.is_text:
            ending = self._text(cell)
        else:
            ending = self._number_as_written(cell, "." if cells.dtype.is_numeric() else self._mark_of(values))
        endings = values.to_frame().select(pl.when(cell != "").then(ending)).to_series()
        return text.replace_strict(values, endings, default=None, return_dtype=pl.String)

    def _typed_number(self, cell: pl.Expr, column: Column) -> pl.Expr:
        digits = cell.str.strip_suffix(".0")
        style = pl.lit("")
        if column.is_money:
            has_cents = digits.str.contains(".", literal=True)
            style = self._style(pl.when(has_cents).then(pl.lit(CENTS)).otherwise(pl.lit(MONEY)))
        size = cell.cast(pl.Float64).abs()
        fits = size.is_finite() if column.is_money else size < 10**_MOST_WHOLE_DIGITS
        return pl.when(fits).then(self._number(digits, style)).otherwise(self._text(digits))

    def _mark_of(self, values: pl.Series) -> DecimalMark:
        """The decimal mark under which more of a column's cells are numbers, or else the file's."""
        marks: list[DecimalMark] = [self.decimal, "," if self.decimal == "." else "."]
        return max(marks, key=lambda mark: values.str.contains(_number_pattern(mark)).sum())

    def _number_as_written(self, cell: pl.Expr, mark: DecimalMark) -> pl.Expr:
        """A number, formatted to look as it was written, or else the text itself."""
        digits = cell.str.replace_all(_GROUPERS[mark], "", literal=True).str.replace(mark, ".", literal=True)
        decimals = (digits.str.len_bytes() - digits.str.find(".", literal=True) - 1).fill_null(0)
        is_grouped = cell.str.contains(_GROUPERS[mark], literal=True)
        styles = pl.Series([f' s="{self.styles[code]}"' for code in NUMBER_FORMATS])
        place = decimals.clip(0, _MOST_DECIMALS) + is_grouped.cast(pl.UInt32) * (_MOST_DECIMALS + 1)
        is_number = cell.str.contains(_number_pattern(mark)) & (digits.str.len_bytes() <= _MOST_DIGITS + 1)
        return pl.when(is_number).then(self._number(digits, pl.lit(styles).gather(place))).otherwise(self._text(cell))

    def _style(self, number_format: pl.Expr) -> pl.Expr:
        return number_format.replace_strict({code: f' s="{style}"' for code, style in self.styles.items()})

    def _number(self, digits: pl.Expr, style: pl.Expr) -> pl.Expr:
        x = self.prefix
        return pl.concat_str(pl.lit('"'), style, pl.lit(f"><{x}v>"), digits, pl.lit(f"</{x}v></{x}c>"))

    def _text(self, text: pl.Expr, style: str = "") -> pl.Expr:
        x = self.prefix
        # Text that looks like one of Excel's escapes is escaped in its turn.
        escaped = text.str.replace_all("_(x[0-9A-Fa-f]{4}_)", "_x005F_${1}").str.replace_many(_ESCAPES)
        space = pl.when(text.str.contains(r"^\s|\s$|\n")).then(pl.lit(' xml:space="preserve">')).otherwise(pl.lit(">"))
        start, end = f'"{style} t="inlineStr"><{x}is><{x}t', f"</{x}t></{x}is></{x}c>"
        return pl.concat_str(pl.lit(start), space, escaped, pl.lit(end))


def _number_pattern(mark: DecimalMark) -> str:
    """A number with no leading zero, perhaps in groups of three, or of two as India writes lakhs."""
    grouper = f"[{_GROUPERS[mark]}]"
    grouped = rf"[1-9][0-9]{{0,2}}(?:{grouper}[0-9]{{2,3}}){{0,2}}{grouper}[0-9]{{3}}"
    return rf"^-?(?:0|[1-9][0-9]{{0,{_MOST_WHOLE_DIGITS - 1}}}|{grouped})(?:[{mark}][0-9]{{1,{_MOST_DECIMALS}}})?$"
