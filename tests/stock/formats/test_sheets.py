"""A workbook's cells are read as the sheet shows them, with nothing rounded."""

import re
from datetime import date, datetime, time

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from diamond_pricer.stock.formats.source import open_tables
from diamond_pricer.stock.options import ReadingOptions
from tests.commands import SAMPLES
from tests.stock.formats.files import (
    FILES,
    HEADER,
    STONES,
    as_text,
    needs_libreoffice,
    new_book,
    numbers_of,
    opened,
    parts_of,
    records_of,
    refusal,
    rows_of,
    saved,
    scored,
    through_libreoffice,
    zipped,
)

# A value, its number format, and its text.
SHOWN = [
    (date(2026, 12, 3), "dd/mm/yyyy", "2026-12-03"),
    (datetime(2026, 12, 3, 14, 30), "d-mmm-yy", "2026-12-03 14:30:00"),
    (0.616, "0.0%", "61.6%"),
    (-0.25125, "0%;[Red]-0%", "-25.125%"),
    (101, "00000", "00101"),
    (5529.753, "#,##0", "5529.753"),
    (61.6, '0.0"%"', "61.6"),
    (1.01, '0.00 "cts"', "1.01"),
    (2141438167123, "General", "2141438167123"),
    ("#REF!", "General", "#REF!"),
    (" two\nlines & <more> ", "General", " two\nlines & <more> "),
]
ONLY_IN_EXCEL = [
    (True, "General", "TRUE"),
    (time(14, 30), "h:mm", "14:30:00"),
    (4500, "#,##0.00\\ [$€-407]", "€4500"),
    (4500, '"CHF" #,##0', "CHF 4500"),
    (4500, "[$$-409]#,##0", "4500"),
    (4500, "_-* #,##0\\ _€_-", "4500"),
    (1e300, "yyyy-mm-dd", "1e+300"),
    (CellRichText("Lab ", TextBlock(InlineFont(b=True), "grown")), "General", "Lab grown"),
]


def book_of(cases):
    book = new_book(Stock=[["Our stock"], [], [*HEADER, "Value", "Growth"], *([*STONES[0], case[0]] for case in cases)])
    sheet = book["Stock"]
    for row, (_, number_format, _) in enumerate(cases, 4):
        sheet.cell(row, 6).number_format = number_format
    sheet["G5"] = "CVD"
    sheet.merge_cells("G5:G7")
    return book


def check(table, cases):
    assert [row[5] for row in rows_of(table)] == [text for _, _, text in cases]
    assert [row[6] for row in rows_of(table)][:5] == ["", "CVD", "CVD", "CVD", ""]
    assert (table.sheet, table.titles, table.header_row, numbers_of(table)[0]) == ("Stock", ["Our stock"], 3, 4)


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_cell_keeps_what_its_format_says(folder, from_1904):
    book = book_of(SHOWN + ONLY_IN_EXCEL)
    if from_1904:
        book.epoch = CALENDAR_MAC_1904
    check(opened(folder, saved(book)), SHOWN + ONLY_IN_EXCEL)


@needs_libreoffice
@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_workbook_saved_by_a_spreadsheet_program_reads_the_same(folder, kind):
    check(opened(folder, through_libreoffice(folder, kind, stock=saved(book_of(SHOWN)))["stock"]), SHOWN)


def test_a_dealers_workbook_is_read_as_it_shows(folder):
    first = records_of(opened(folder, (FILES / "dealer-workbook.xlsx").read_bytes()))[0]
    shown = {"Stock #": "00101", "Depth %": "61.6%", "Video": "Video", "Total": "5529.75", "Date in": "2026-12-03"}
    assert first.items() >= shown.items()


def test_a_merged_cell_counts_in_each_of_its_rows(folder):
    rows = rows_of(opened(folder, (FILES / "merged-origin.xlsx").read_bytes()))
    assert [row[-1] for row in rows].count("Yes") == 3


def test_an_error_cell_is_not_blank(folder):
    assert "#REF!" in [row[-1] for row in rows_of(opened(folder, (FILES / "error-cell-treated.xlsx").read_bytes()))]


def test_formulas_with_no_stored_value_are_pointed_out(folder):
    (note,) = opened(folder, (SAMPLES / "totals-above-header.xlsx").read_bytes()).notes
    assert note["cause"].startswith("12 formula(s), the first in M5, have no stored value")


def test_a_formula_with_no_stored_value_never_makes_a_stone_natural(client):
    content = saved(new_book(Stock=[[*HEADER, "Lab Grown"], [*STONES[0], "No"], [*STONES[1], '=IF(E3>0,"Yes","No")']]))
    assert scored(client, content)["quote_status"].to_list() == ["ok", "invalid"]


def test_comments_are_read_by_row(folder):
    book = new_book(Stock=[HEADER, *STONES])
    book["Stock"]["C3"].comment = Comment("Laser drilled", "Dealer")
    assert opened(folder, saved(book)).comments == {3: "Laser drilled"}


def test_a_far_cell_beside_a_stone_is_kept(folder):
    book = new_book(Stock=[HEADER, *STONES])
    book["Stock"]["XFD3"] = "on memo"
    table = opened(folder, saved(book))
    assert (table.headers, rows_of(table)[1][-1]) == ([*HEADER, "column_16384"], "on memo")


def test_cells_with_no_reference_follow_one_another(folder):
    parts, sheet = parts_of(saved(new_book(Stock=[HEADER, *STONES]))), "xl/worksheets/sheet1.xml"
    assert rows_of(opened(folder, zipped(parts | {sheet: re.sub(rb' r="\w+"', b"", parts[sheet])}))) == as_text(STONES)


def test_only_sheets_that_list_stones_are_stock(folder):
    table = opened(folder, (FILES / "lookup-sheet.xlsx").read_bytes())
    assert (table.sheet, sorted(table.sheets)) == ("STOCK", ["LISTS", "STOCK"])
    book = new_book(Terms=[["Net 30"]], Template=[HEADER], Old=[HEADER, *STONES], Stock=[HEADER, *STONES])
    book["Old"].sheet_state = "hidden"
    assert (
        opened(folder, saved(book)).notes[0]["cause"] == "Read the sheet 'Stock', and not 'Terms', 'Template', 'Old'."
    )


def test_a_workbook_with_no_stock_offers_its_sheets(folder):
    content = saved(new_book(Blank=[], Terms=[["Net 30"]]))
    error = refusal(folder, content)
    assert (error.sheet, error.sheets) == ("Terms", ["Blank", "Terms"])
    assert refusal(folder, content, sheet="Blank").cause == "The sheet 'Blank' is empty."


def test_several_stock_sheets_are_all_read_or_one_is_asked_for(folder):
    path = FILES / "two-sheets.xlsx"
    assert [table.sheet for table in open_tables(path, ReadingOptions())] == ["Natural", "Lab Grown"]
    choices = refusal(folder, path.read_bytes()).remedy["choices"]
    assert [choice["value"] for choice in choices] == ["Natural", "Lab Grown"]
    assert [opened(folder, path.read_bytes(), sheet=sheet).sheet for sheet in ("lab grown", "2")] == ["Lab Grown"] * 2
    assert "no sheet 'Fancy'" in refusal(folder, path.read_bytes(), sheet="Fancy").cause
