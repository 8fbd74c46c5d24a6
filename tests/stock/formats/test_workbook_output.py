"""A workbook comes back as itself, and any other file as a new workbook whose text stays text."""

import csv
import io
import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.drawing.image import Image
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table
from PIL import Image as Picture

from diamond_pricer.errors import StockFileError
from diamond_pricer.stock.formats.output import write_table
from tests.commands import SAMPLES
from tests.stock.formats.files import (
    FILES,
    HEADER,
    STONES,
    loaded,
    needs_libreoffice,
    new_book,
    opened,
    parts_of,
    post,
    rows_of,
    saved,
    scored,
    through_libreoffice,
    zipped,
)

DEALERS = (FILES / "dealer-workbook.xlsx").read_bytes()
SHEET = "xl/worksheets/sheet1.xml"


def priced(client, content):
    return post(client, content, format="xlsx").content


def column(sheet, header, header_row=1):
    (cells,) = (cells for cells in sheet.iter_cols(min_row=header_row) if cells[0].value == header)
    return [cell.value for cell in cells[1:]]


def facts(cell):
    link, comment = cell.hyperlink and cell.hyperlink.target, cell.comment and cell.comment.text
    return cell.value, cell.number_format, cell.font.b, cell.fill.fgColor.rgb, link, comment


def check_untouched(before, after):
    for options in ({}, {"data_only": True}):
        old, new = loaded(before, **options), loaded(after, **options)
        assert new.sheetnames == old.sheetnames
        for sheet in old:
            cells = [cell for row in sheet for cell in row]
            assert [facts(new[sheet.title][cell.coordinate]) for cell in cells] == list(map(facts, cells))
            assert new[sheet.title].merged_cells == sheet.merged_cells


def test_a_dealers_workbook_comes_back_with_only_the_quotes_added(client):
    result = priced(client, DEALERS)
    check_untouched(DEALERS, result)
    old, new = parts_of(DEALERS), parts_of(result)
    assert {name for name in old | new if old.get(name) != new.get(name)} == {SHEET, "xl/styles.xml"}
    sheet = loaded(result)["Stock"]
    for quotes in scored(client, DEALERS).select("^quote_.*$"):
        assert column(sheet, quotes.name, 3) == quotes.to_list()
    assert (sheet["N3"].value, sheet["N3"].font.b, sheet["N4"].number_format) == ("quote_price", True, "#,##0")


def test_each_stock_sheet_gets_its_quotes(client):
    book = loaded(post(client, (FILES / "two-sheets.xlsx").read_bytes()).content)
    assert "ok" in column(book["Natural"], "quote_status")
    assert column(book["Lab Grown"], "quote_status") == ["unsupported"] * 80


def test_quotes_stand_beside_their_own_stones(client):
    content = saved(new_book(Stock=[["Stock"], HEADER, STONES[0], [], [], *STONES[1:], [], ["Subject to prior sale"]]))
    first, *others = scored(client, content)["quote_price"]
    assert column(loaded(priced(client, content))["Stock"], "quote_price", 2) == [
        first,
        None,
        None,
        *others,
        None,
        None,
    ]


def test_a_long_sheet_keeps_each_quote_beside_its_stone(client):
    listed = "carat,color,clarity\n" + "".join(f"{0.3 + n / 2000:.4f},G,VS2\n" for n in range(4100))
    expected = pl.read_csv(post(client, listed.encode()).content).select("carat", "quote_price").rows()
    new = priced(client, listed.encode())
    for content in (new, priced(client, new)):
        sheet = loaded(content).active
        assert list(zip(column(sheet, "carat"), column(sheet, "quote_price"), strict=True)) == expected


def test_scoring_again_replaces_the_quotes_and_keeps_what_was_added(client):
    book = loaded(priced(client, saved(new_book(Stock=[HEADER, *STONES]))))
    sheet, width = book["Stock"], book["Stock"].max_column
    sheet["B2"], sheet.cell(1, width + 1).value, sheet.cell(2, width + 1).value = "unknown", "Mine", "keep"
    again = loaded(priced(client, saved(book)))["Stock"]
    assert [cell.value for cell in again[1]] == [cell.value for cell in sheet[1]]
    assert column(again, "quote_price") == [None, *column(sheet, "quote_price")[1:]]
    assert column(again, "Mine") == ["keep", None, None]


def crowded_book():
    """Beside the stones are a formula with no header, formats with no value, hidden columns and a far note."""
    book = new_book(Stock=[HEADER, *STONES], Listed=[HEADER, *STONES])
    sheet = book["Stock"]
    sheet["G3"], sheet["BA2"], sheet["J2"].font = "=B3*2", "far", Font(bold=True)
    sheet.column_dimensions.group("I", "AZ", hidden=True)
    sheet.auto_filter.ref = "A1:E4"
    picture = io.BytesIO()
    Picture.new("RGB", (4, 4)).save(picture, "png")
    sheet.add_image(Image(picture), "A7")
    book["Listed"].add_table(Table(displayName="Stones", ref="A1:E4"))
    return saved(book)


def test_the_quotes_cover_nothing_and_sort_with_their_stones(client):
    result = priced(client, crowded_book())
    sheet, listed = loaded(result)
    assert [sheet[cell].value for cell in ("G3", "H1", "BA2")] == ["=B3*2", "quote_price", "far"]
    assert not any(sheet.column_dimensions[letter].hidden for letter in "HIJK")
    last = [cell for cell in sheet[1] if cell.value][-1]
    assert sheet.auto_filter.ref == f"A1:{last.column_letter}4"
    table = listed.tables["Stones"]
    assert (table.ref, table.column_names) == (listed.dimensions, [cell.value for cell in listed[1]])
    assert parts_of(result)["xl/media/image1.png"] == parts_of(crowded_book())["xl/media/image1.png"]
    letters = re.findall(rb'<c r="([A-Z]+)2"', parts_of(result)[SHEET])
    assert letters == sorted(set(letters), key=lambda each: (len(each), each))


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: xml.replace(b'"', b"'").replace(b"><", b">\n  <"),
    ],
    ids=["prefixes", "no references", "indented"],
)
def test_any_way_of_writing_the_xml_gets_its_quotes(client, rewrite):
    content = saved(new_book(Stock=[HEADER, *STONES]))
    rewritten = zipped(parts_of(content) | {SHEET: rewrite(parts_of(content)[SHEET])})
    assert list(loaded(priced(client, rewritten))["Stock"].values) == list(
        loaded(priced(client, content))["Stock"].values
    )


def test_a_workbook_with_macros_comes_back_as_one_without(client):
    parts, types = parts_of(DEALERS), "[Content_Types].xml"
    plain = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
    with_macros = parts[types].replace(plain, b"application/vnd.ms-excel.sheet.macroEnabled.main+xml")
    result = parts_of(priced(client, zipped(parts | {types: with_macros, "xl/vbaProject.bin": b"macros"})))
    assert (result.keys(), result[types]) == (parts.keys(), parts[types])


@needs_libreoffice
def test_a_spreadsheet_program_opens_the_results(client, folder):
    inputs = through_libreoffice(folder, "xlsx", dealers=DEALERS, crowded=crowded_book())
    check_untouched(inputs["dealers"], priced(client, inputs["dealers"]))
    inputs |= {"original": DEALERS, "new": (SAMPLES / "european-excel.csv").read_bytes()}
    results = {name: priced(client, content) for name, content in inputs.items()}
    for name, shown in through_libreoffice(folder, "csv:Text - txt - csv (StarCalc):44,34,76", **results).items():
        rows = list(csv.reader(io.StringIO(shown.decode())))
        header = next(place for place, row in enumerate(rows) if "quote_price" in row)
        prices = [row[rows[header].index("quote_price")] for row in rows[header + 1 :]]
        assert prices == [f"{price:,.0f}" for price in scored(client, inputs[name], sheet="1")["quote_price"]]


def test_european_amounts_are_all_numbers(client):
    sheet = loaded(priced(client, (SAMPLES / "european-excel.csv").read_bytes())).active
    assert column(sheet, "Total Price") == pl.read_csv(SAMPLES / "clean.csv")["total_price"].to_list()


def test_an_old_workbook_gives_a_new_one(client):
    assert column(loaded(priced(client, (SAMPLES / "clean.xls").read_bytes())).active, "quote_status") == ["ok"] * 12


TEXTS = st.text(max_size=6) | st.sampled_from(
    ["=1+1", "007", "1E5", "_x0041_", "a\r\nb", " 1 ", "12345678901234567", "]]>"]
)


@settings(max_examples=40)
@given(
    st.lists(
        TEXTS.filter(lambda text: not re.fullmatch(r"-?[0-9.,]+(?<!007)", text) or len(text) > 16),
        min_size=1,
        max_size=8,
    )
)
def test_any_text_comes_back_from_a_new_workbook(folder, notes):
    content = io.BytesIO()
    write_table(
        content,
        "xlsx",
        pl.DataFrame({"Note": notes}).select(Carat=0.9, Color=pl.lit("G"), Clarity=pl.lit("VS2"), Note="Note"),
    )
    assert rows_of(opened(folder, content.getvalue())) == [["0.9", "G", "VS2", note] for note in notes]
    assert "f" not in {cell.data_type for row in loaded(content.getvalue()).active for cell in row}


def test_numbers_of_a_new_table_keep_every_digit():
    values = {"a": [0.1 + 0.2, 1e-12], "b": [float("inf"), float("nan")], "c": [2**60, -3], "d": ["12", None]}
    content = io.BytesIO()
    write_table(content, "xlsx", pl.DataFrame(values), text_columns=["d"])
    _, *rows = loaded(content.getvalue()).active.values
    assert rows == [(0.1 + 0.2, "inf", str(2**60), "12"), (1e-12, None, -3, None)]


@pytest.mark.parametrize(
    ("cells", "cause"), [(pl.Series(["x" * 40_000]), "too long"), (pl.zeros(1_200_000, eager=True), "rows at most")]
)
def test_what_no_workbook_can_hold_leaves_no_file(tmp_path, cells, cause):
    with pytest.raises(StockFileError, match=cause):
        write_table(tmp_path / "out.xlsx", "xlsx", cells.to_frame("a"))
    assert not list(tmp_path.iterdir())
