"""However a CSV file is saved, every row and cell of it is read."""

import csv
import io
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.commands import SAMPLES
from tests.markets import made_up_stock
from tests.stock.formats.files import FILES, HEADER, STONES, as_text, numbers_of, opened, refusal, rows_of

ONE = "Carat,Color,Clarity,Note\n0.9,G,VS2,{}\n"
STOCK = as_text(made_up_stock(12).select(HEADER).rows())


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def blocks_of(size):
    """Small blocks put their ends where only a large file would have them."""
    return patch("diamond_pricer.stock.formats.text._BLOCK", size)


@settings(max_examples=50)
@given(
    name=st.sampled_from(["clean.csv", "trade-codes.csv", "words-with-two-meanings.csv", "mixed-stock.csv"]),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    above=st.sampled_from([[], [["Müller & Söhne, stock list"], []], [["", "Total", "12"], ["Prices; in full"]]]),
    below=st.sampled_from(
        [[], [[], ["All prices are subject to change"]], [["Total", "", "12.10"], [""] * 5, ["\x1a"]]]
    ),
    blank=st.sampled_from([[], [[]], [[""] * 5]]),
)
def test_ordinary_ways_of_saving_change_nothing(
    folder, name, separator, encoding, ending, quoting, above, below, blank
):
    header, *stones = csv.reader(io.StringIO((SAMPLES / name).read_text("utf-8-sig")))
    rows = [*above, header, *stones[:4], *blank, *stones[4:], *below]
    text = as_csv(rows, delimiter=separator, lineterminator=ending, quoting=quoting)
    table = opened(folder, text.encode(encoding))
    assert (table.headers, rows_of(table)) == (header, stones)
    assert [rows[number - 1] for number in numbers_of(table)] == stones
    assert (len(table.titles), len(table.footnotes)) == (sum(map(any, above)), sum(map(any, below)))


NOTES = st.lists(st.sampled_from(["ok", '"', "\n", "\r\n", ",", ", ", "é", "18", "G", "chain "]), max_size=8).map(
    "".join
)


@settings(max_examples=50)
@given(
    notes=st.lists(NOTES, min_size=12, max_size=12),
    place=st.integers(0, len(HEADER)),
    ending=st.sampled_from(["\n", "\r\n"]),
    block=st.sampled_from([150, 10_000]),
)
def test_well_formed_quotes_and_line_breaks_are_kept(folder, notes, place, ending, block):
    rows = [[*row[:place], note, *row[place:]] for row, note in zip([HEADER, *STOCK], ["Note", *notes], strict=True)]
    with blocks_of(block):
        table = opened(folder, as_csv(rows, lineterminator=ending))
        assert rows_of(table) == rows[1:]
        assert numbers_of(table) == list(range(2, 14))
    assert not table.notes


# A cell as it stands in the file, and what it says.
TYPED = {text: text for text in ["ok", "", '"best value', 'chain 18"', '12" chain', 'a "b" c', '"', '"A" grade']}
TYPED |= {'"two\nlines"': "two\nlines", '"one, two\nthree, ""four"", five"': 'one, two\nthree, "four", five'}


@settings(max_examples=50)
@given(
    notes=st.lists(st.sampled_from(list(TYPED)), min_size=12, max_size=12),
    place=st.integers(0, len(HEADER)),
    title=st.sampled_from(["", '"Stock list\n']),
    block=st.sampled_from([150, 10_000]),
)
@example(notes=['chain 18"', *["ok"] * 11], place=0, title='"Stock list\n', block=150)
def test_stray_quotes_neither_merge_nor_split_rows(folder, notes, place, title, block):
    header = [*HEADER[:place], "Note", *HEADER[place:]]
    lines = [header, *([*row[:place], note, *row[place:]] for row, note in zip(STOCK, notes, strict=True))]
    with blocks_of(block):
        table = opened(folder, title + "".join(",".join(line) + "\n" for line in lines))
        assert rows_of(table) == [[TYPED.get(cell, cell) for cell in line] for line in lines[1:]]


def test_a_stray_quote_is_named_by_its_row(folder):
    table = opened(folder, (FILES / "stray-quotes.csv").read_bytes())
    assert [row[-1] for row in rows_of(table)] == ['"best value', "ok", "ok", 'chain 18"', "ok"]
    assert [note["cause"] for note in table.notes] == ["A stray quote in row 2 was read as text."]


def test_stray_quotes_in_different_columns_cost_no_row(folder):
    text = 'Id,Carat,Color,Clarity,Note\nA1,0.5,G,VS2,"best\nA2 18",0.6,G,VS2,ok\n"LAB GROWN\nA3,0.7,G,VS2,18"\n'
    assert [row[0] for row in rows_of(opened(folder, text))] == ["A1", 'A2 18"', '"LAB GROWN', "A3"]


def test_a_cell_that_describes_another_stone_stays_one_cell(folder):
    note = "Pairs with:\nGIA, 1.01, G, VS2, EX, EX, None\nin stock"
    assert rows_of(opened(folder, ONE.format(f'"{note}"'))) == [["0.9", "G", "VS2", note]]


@pytest.mark.parametrize("every", [1, 3])
def test_the_end_of_a_row_is_no_stone_for_having_a_number_and_a_letter(folder, every):
    notes = ["ok" if place % every else "two\nlines" for place in range(len(STOCK))]
    rows = [[*row, note, "14.5", "N", "43.0"] for row, note in zip(STOCK, notes, strict=True)]
    assert rows_of(opened(folder, as_csv([[*HEADER, "Note", "Crown", "Culet", "Pavilion"], *rows]))) == rows


def test_multi_line_cells_stay_whole_all_through_a_large_file(folder):
    lines = [f'{n},0.9,G,VS2,"{"a line of the note" * 2}\nand\nanother"\n' for n in range(100_000)]
    lines[3], lines[50_000] = '3,0.9,G,VS2,12" chain\n', '50000,0.9,G,VS2,"' + "one, of, many\n" * 150 + '"\n'
    table = opened(folder, "Id,Carat,Color,Clarity,Note\n" + "".join(lines))
    assert [cell for frame in table.batches() for cell in frame["0"]] == list(map(str, range(100_000)))
    assert set(table.sample["2"]) == {"G"}


def test_what_appears_late_in_a_long_file_is_kept(folder):
    text = made_up_stock(70_000).write_csv() + "9,Round,1,G,VS2,,,,,,,N,5000,,geprüft für Müller\n"
    table = opened(folder, text.encode("cp1252"))
    *_, last = table.numbered_batches()
    assert (table.headers[-1], last.cells.row(-1)[-1]) == ("column_15", "geprüft für Müller")
    assert last.numbers[-1] == 70_002


@pytest.mark.parametrize(
    "last",
    [
        "Round brilliant six,0.9,,,",
        "A-013,0.5",
        "Total Eclipse,1.2,G,,",
        "Round brilliant 1.01 G VS2",
        "See the office,,,VS2",
    ],
)
def test_a_last_row_that_may_be_a_stone_is_no_footnote(folder, last):
    table = opened(folder, (FILES / "last-rows.csv").read_text() + last + "\nAll stones are lab grown\n")
    assert (len(rows_of(table)), table.footnotes) == (6, ["All stones are lab grown"])


def test_stones_above_a_header_are_read(folder):
    fuller = [*HEADER, "Cut", "Polish"]
    assert rows_of(opened(folder, as_csv([STONES[0], HEADER, *STONES[1:]]))) == as_text(STONES)
    table = opened(folder, as_csv([HEADER, STONES[0], fuller, *STONES[1:]]))
    assert (table.header_row, numbers_of(table)) == (1, [2, 3, 4, 5])


def test_a_row_of_units_is_no_stone(folder):
    table = opened(folder, as_csv([HEADER, ["", "(ct)", "", "", "EUR"], *STONES]))
    assert (rows_of(table), table.units) == (as_text(STONES), {1: "(ct)", 4: "EUR"})


def test_empty_cells_and_lines_past_the_stones_add_nothing(folder):
    table = opened(folder, as_csv([HEADER, *(row + [""] * 2000 for row in STONES)]) + "\n" * 100_000)
    assert (table.headers, rows_of(table), table.rows_about) == (HEADER, as_text(STONES), 3)


@settings(max_examples=50)
@given(
    title=st.text("é€£×°½–’ÜßñÿÃ ,1a", min_size=1, max_size=4),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_lone_accent_or_sign_survives(folder, title, encoding):
    table = opened(folder, (f"{title} x\n" + ONE.format("für")).encode(encoding))
    assert "".join(table.titles).replace(" ", "") == f"{title}x".replace(",", "").replace(" ", "")


@pytest.mark.parametrize("note", ["₹3", "€1.200", "钻石 הערה", "A→B 💎"])
def test_utf_8_is_never_taken_for_another_encoding(folder, note):
    assert rows_of(opened(folder, ONE.format(note)))[0][-1] == note


@pytest.mark.parametrize(("note", "encoding"), [("יהלום טבעי", "cp1255"), ("现货", "gb18030"), ("в наличии", "cp1251")])
def test_other_alphabets_are_read_in_the_encoding_given(folder, note, encoding):
    content = ONE.format(note).encode(encoding)
    assert rows_of(opened(folder, content, encoding=encoding))[0][-1] == note
    (guess,) = opened(folder, content).notes
    assert encoding in [choice["value"] for choice in guess["remedy"]["choices"]]


def test_a_file_in_two_encodings_is_refused(folder):
    content = ONE.format("é").encode() + b"1,G,VS2,ok\n" * 20_000 + "1,G,VS2,é\n".encode("cp1252")
    assert str(refusal(folder, content)) == "The file is not all in utf-8. Give --encoding NAME."


def test_with_no_header_the_likeliest_row_is_offered(folder):
    error = refusal(folder, "Our list\nAaa;Bbb;Ccc;Ddd\njam;tea;egg;pie\n")
    assert [column["header"] for column in error.columns] == ["Aaa", "Bbb", "Ccc", "Ddd"]
    assert (error.remedy["option"], error.columns[1]["examples"]) == ("column", ["tea"])
