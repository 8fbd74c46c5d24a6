"""The format changes no answer, and a file that can't be used is told so."""

import contextlib
import csv
import io
import json
import subprocess
import sys
from datetime import date
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diamond_pricer.errors import FileTooLarge, StockFileError
from tests.commands import SAMPLES
from tests.markets import made_up_stock
from tests.stock.formats.files import (
    FILES,
    HEADER,
    STONES,
    loaded,
    new_book,
    opened,
    parts_of,
    post,
    refusal,
    rows_of,
    saved,
    scored,
    zipped,
)


def as_parquet(frame, **options):
    content = io.BytesIO()
    frame.write_parquet(content, **options)
    return content.getvalue()


def as_xml(frame):
    root = Element("stock")
    for row in frame.iter_rows(named=True):
        stone = SubElement(root, "stone")
        for key, value in row.items():
            SubElement(stone, key).text = str(value)
    return tostring(root, "utf-8")


WRITERS = {
    "tsv": lambda frame: frame.write_csv(separator="\t", quote_style="always"),
    "xlsx": lambda frame: saved(new_book(Stock=[frame.columns, *frame.rows()])),
    "parquet": as_parquet,
    "json": lambda frame: json.dumps({"data": {"items": frame.to_dicts()}}),
    "jsonl": pl.DataFrame.write_ndjson,
    "xml": as_xml,
}
NOTES = st.lists(st.sampled_from(['"', "\n", ",", "<", "&", "é", "see", "18"]), max_size=5).map(
    lambda s: f"a{''.join(s)}b"
)


@settings(max_examples=25)
@given(kind=st.sampled_from(list(WRITERS)), seed=st.integers(0, 100), notes=st.lists(NOTES, min_size=1, max_size=8))
def test_the_same_stones_get_the_same_answers_in_every_format(client, kind, seed, notes):
    stock = made_up_stock(len(notes), seed=seed).with_columns(memo=pl.Series(notes)).rename({"Stock #": "sku"})
    stock = stock.rename(lambda name: name.replace(" ", "_"))
    result, expected = scored(client, WRITERS[kind](stock)), scored(client, stock.write_csv())
    assert result["memo"].to_list() == notes
    assert result.select("^quote_.*$").equals(expected.select("^quote_.*$"))


@pytest.mark.parametrize(
    "write",
    [
        lambda rows: "".join(";".join(map(str, row)) + "\n" for row in [["Our list"], *rows]),
        lambda rows: saved(new_book(Stock=rows)),
        json.dumps,
    ],
    ids=["csv", "xlsx", "json"],
)
def test_a_file_with_no_header_is_read_by_its_columns_numbers(client, write):
    named = ["id=#1", "carat=#2", "color=#3", "clarity=#4", "total_price=#5"]
    expected = scored(client, saved(new_book(Stock=[HEADER, *STONES])))
    assert scored(client, write(STONES), column=named).rows() == expected.rows()
    header, *rows = loaded(post(client, write(STONES), column=named, format="xlsx").content).active.values
    assert (header[0], header[5], len(rows)) == ("column_1", "quote_price", 3)


def test_the_first_stone_is_not_offered_as_a_header(folder):
    first = refusal(folder, "0.91,G,VS2\n1.2,H,SI1\n").columns[0]
    assert (first["header"], first["examples"]) == ("column_1", ["0.91", "1.2"])


def test_the_old_excel_format_is_read(client):
    old, new = (scored(client, (SAMPLES / name).read_bytes()) for name in ("clean.xls", "clean.csv"))
    assert old.select("^quote_.*$").equals(new.select("^quote_.*$"))


def test_a_time_zone_that_is_an_offset_is_read(client):
    reply = post(client, (FILES / "offset-timezone.parquet").read_bytes(), format="csv")
    first, _ = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig")))
    assert (first["t"][:19], first["quote_status"]) == ("1970-01-01T00:00:00", "ok")


def test_only_a_date_that_no_calendar_has_is_refused(folder):
    assert "column 'd'" in refusal(folder, (FILES / "far-date.parquet").read_bytes()).cause
    stock = made_up_stock(2).with_columns(until=date.max)
    assert rows_of(opened(folder, as_parquet(stock)))[0][-1] == date.max
    nested = stock.with_columns(dates=pl.concat_list(pl.lit(2**31 - 1, pl.Int32).cast(pl.Date)))
    assert "column 'dates'" in refusal(folder, as_parquet(nested)).cause


def with_one_long_text_in_every_row():
    parts = parts_of((FILES / "dealer-workbook.xlsx").read_bytes())
    rows = b'<row><c t="s"><v>14</v></c></row>' * 1000
    parts["xl/worksheets/sheet1.xml"] = parts["xl/worksheets/sheet1.xml"].replace(
        b"</sheetData>", rows + b"</sheetData>"
    )
    parts["xl/sharedStrings.xml"] = parts["xl/sharedStrings.xml"].replace(b"Round", b"x" * 30_000)
    return zipped(parts)


def with_one_long_text_merged_down():
    book = new_book(Stock=[[*HEADER, "Note"], [*STONES[0], "x" * 30_000], *STONES * 200])
    book["Stock"].merge_cells("F2:F600")
    return saved(book)


@pytest.mark.parametrize(
    "make",
    [
        (FILES / "repeated-long-note.parquet").read_bytes,
        lambda: as_parquet(made_up_stock(1).with_columns(note=pl.lit("x" * 20_000_000))),
        lambda: as_parquet(made_up_stock(400).with_columns(notes=pl.concat_list(pl.lit("x" * 30_000)))),
        with_one_long_text_in_every_row,
        with_one_long_text_merged_down,
        lambda: json.dumps([{"carat": 1, "color": "G", "clarity": "x" * 11_000_000}]),
    ],
    ids=["repeated", "compressed", "nested", "shared", "merged", "feed"],
)
def test_every_format_obeys_the_unpacked_limit(folder, make):
    assert isinstance(refusal(folder, make(), most_unpacked=10_000_000), FileTooLarge)


def test_parquet_under_the_limit_is_read(folder):
    content = as_parquet(made_up_stock(5000), row_group_size=200)
    assert opened(folder, content, most_unpacked=1_000_000).rows_about == 5000


PEAK = """
import sys
from pathlib import Path
from diamond_pricer.stock.formats.source import open_table
from diamond_pricer.stock.options import ReadingOptions
for name in sys.argv[1:]:
    print(sum(frame.height for frame in open_table(Path(name), ReadingOptions()).batches()))
print(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory_follows_the_cells_that_hold_something(folder):
    parts = parts_of((FILES / "empty-formatting.xlsx").read_bytes())
    sheet, merge = "xl/worksheets/sheet1.xml", b'</sheetData><mergeCells><mergeCell ref="E2:XFD1048576"/></mergeCells>'
    (folder / "merged.xlsx").write_bytes(zipped(parts | {sheet: parts[sheet].replace(b"</sheetData>", merge)}))
    names = ["stray-far-cell.xlsx", "stray-cell-no-dimension.xlsx", "empty-formatting.xlsx", folder / "merged.xlsx"]
    done = subprocess.run([sys.executable, "-c", PEAK, *names], cwd=FILES, capture_output=True, check=True)
    *stones, peak_kilobytes = map(int, done.stdout.split())
    assert stones == [5] * 4
    assert peak_kilobytes < 300_000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b",,,\n,,,\n", "No header"),
        (b"%PDF-1.7", "a PDF"),
        (b"GIF89a", "a picture"),
        (b"RIFF\0\0\0\0WEBP", "a picture"),
        (b"\x1f\x8b\x08", "compressed"),
        (b"\n<!DOCTYPE html><html><p>Sign in", "an HTML page"),
        (b"<table border=1><tr><td>Carat</td></tr></table>", "an HTML page"),
        (b'<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"/>', "Excel 2003"),
        (b"PK\x03\x04broken", "damaged"),
        (b"\xd0\xcf\x11\xe0broken", "damaged"),
        (zipped({"stock.csv": "Carat"}), "zip archive"),
        (b"PAR1broken", "damaged"),
        (b'[{"carat": 1},\n{"carat": ', "line 2"),
        (b'// today\n[{"carat": 1}]', "JSON is damaged"),
        (b"<a><b>\n</a>", "line 2"),
        (b'{"error": "wrong key"}', "no list of stones"),
        (b"[" * 100_000, "nested too deeply"),
        (b"0.9,G,VS2\n", "No header"),
        (b"Carat,Color,Clarity\n" + b"," * 2000 + b"x\n", "limit is 1,000"),
        ((SAMPLES / "locked.xlsx").read_bytes(), "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_gets_a_message_that_names_the_cause(folder, content, cause):
    assert cause in refusal(folder, content).cause


@pytest.mark.parametrize(
    "name",
    ["dealer-workbook.xlsx", "../clean.xls", "offset-timezone.parquet", "feed.json", "feed.xml", "stray-quotes.csv"],
)
def test_a_damaged_file_is_read_or_refused(folder, name):
    rng, whole, read = np.random.default_rng(0), (FILES / name).read_bytes(), 0

    def damaged(content):
        changed = bytearray(content)
        changed[rng.integers(len(changed))] = rng.choice(list(b'019AZ"<,\n\xff'))
        return bytes(changed)

    for _ in range(40):
        if name.endswith(".xlsx"):
            part = rng.choice(["xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/workbook.xml"])
            content = zipped(parts_of(whole) | {part: damaged(parts_of(whole)[part])})
        else:
            content = damaged(whole)
        with contextlib.suppress(StockFileError):
            read += sum(frame.height for frame in opened(folder, content, most_unpacked=10**7).batches()) > 0
    assert read
