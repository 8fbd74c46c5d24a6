import codecs
import resource
import signal
import subprocess

import openpyxl
import polars as pl
import pytest

from tests.commands import COMMAND, SAMPLES, records, refusal, run
from tests.markets import made_up_stock
from tests.servers import eventually

AWKWARD = (
    "Stock #,Carat,Color,Clarity,Report No,Disc,Note,=Head\n"
    "00123,0.90,G,VS2,12345678901234567890,-20,=1+1,-\n"
    '1E5,1.10,H,SI1,2141438167,-20.5%,"@SUM(A1), é",+cmd\n'
)


@pytest.fixture
def awkward(tmp_path):
    (tmp_path / "stock.csv").write_text(AWKWARD, "utf-8")
    return tmp_path / "stock.csv"


def test_it_says_how_it_read_the_file_and_what_came_of_it():
    told = run("score", SAMPLES / "mixed-stock.csv", "--model", "bundled-price").stderr
    assert "Stock #       >  id" in told
    assert "15 rows: 5 ok, 7 unsupported, 3 invalid." in told


def test_csv_keeps_every_cell_and_defuses_formulas(awkward):
    header, first, second = run("score", awkward).stdout.splitlines()
    assert header.startswith("Stock #,Carat,Color,Clarity,Report No,Disc,Note,'=Head,quote_price,")
    assert first.startswith("00123,0.90,G,VS2,12345678901234567890,-20,'=1+1,-,")
    assert second.startswith("1E5,1.10,H,SI1,2141438167,-20.5%,\"'@SUM(A1), é\",'+cmd,")


def test_a_workbook_keeps_every_cell_and_holds_no_formula(awkward, tmp_path):
    run("score", awkward, "-o", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in sheet[2][:8]] == ["00123", 0.9, "G", "VS2", "12345678901234567890", -20, "=1+1", "-"]
    assert "f" not in {cell.data_type for row in sheet for cell in row}
    assert (sheet["B2"].number_format, sheet["I2"].number_format) == ("0.00", "#,##0")
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:X3")


def test_european_csv_stays_european(tmp_path):
    run("score", SAMPLES / "european-excel.csv", "-o", tmp_path / "out.csv")
    content = (tmp_path / "out.csv").read_bytes()
    assert content.startswith(codecs.BOM_UTF8)
    rows = records(content.decode(), ";")
    assert (rows[0]["Note"], rows[2]["Total Price"]) == ("für Müller & Söhne", "1.836,00")
    assert "," in rows[0]["quote_asking_ratio"]


def test_the_encoding_can_be_given(tmp_path):
    (tmp_path / "stock.csv").write_text("Carat,Color,Clarity,Note\n1,G,VS2,יהלום\n", "cp1255")
    assert records(run("score", tmp_path / "stock.csv", "--encoding", "windows-1255").stdout)[0]["Note"] == "יהלום"


def test_a_workbook_keeps_its_sheets_and_csv_asks_for_one(tmp_path):
    stock = SAMPLES / "formats" / "two-sheets.xlsx"
    run("score", stock, "-o", tmp_path / "out.xlsx")
    assert [sheet["I1"].value for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx")] == ["quote_price"] * 2
    assert "--sheet Natural or --sheet 'Lab Grown'" in refusal("score", stock)


def test_fields_past_the_header_are_kept():
    assert records(run("score", SAMPLES / "rows-longer-than-header.csv").stdout)[3]["column_12"] == "memo"


def test_scoring_a_scored_file_replaces_the_quotes(awkward, tmp_path):
    run("score", awkward, "-o", tmp_path / "once.csv")
    assert run("score", tmp_path / "once.csv").stdout == (tmp_path / "once.csv").read_text("utf-8")


def test_parquet_keeps_its_types_and_order(tmp_path):
    stock = made_up_stock(120_000).with_columns(tags=pl.concat_list("Table"))
    stock.write_parquet(tmp_path / "in.parquet")
    run("score", tmp_path / "in.parquet", "-o", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").select(stock.columns).equals(stock)


def test_the_input_is_never_overwritten(awkward, tmp_path):
    (tmp_path / "link.csv").symlink_to(awkward)
    assert "is the input file" in refusal("score", awkward, "-o", tmp_path / "link.csv")
    assert awkward.read_text("utf-8") == AWKWARD


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "out.pdf"], ".csv, .tsv, .xlsx or .parquet"),
        (["-o", "nowhere/out.csv"], "no folder nowhere"),
        (["--origin", "moon"], "--origin natural or --origin lab-grown"),
        (["--column", "karat=Carat"], "FIELD=HEADER"),
        (["--model", "nothing"], "no model nothing"),
    ],
)
def test_a_mistake_gets_one_clear_message(awkward, tmp_path, options, cause):
    assert cause in refusal("score", awkward, *options, cwd=tmp_path)


def test_a_missing_file_is_named():
    assert refusal("score", "nothing.csv") == "Error: nothing.csv: No such file or directory."


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_damages_nothing(tmp_path, name):
    made_up_stock(5000).write_csv(tmp_path / "stock.csv")
    (tmp_path / name).write_text("yesterday")

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert "too large" in refusal("score", "stock.csv", "-o", name, cwd=tmp_path, preexec_fn=fill_disk)
    assert {path.name for path in tmp_path.iterdir()} == {"stock.csv", name}
    assert (tmp_path / name).read_text() == "yesterday"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing_behind(tmp_path, stop):
    made_up_stock(200_000).write_csv(tmp_path / "stock.csv")
    with subprocess.Popen(
        [COMMAND, "score", "stock.csv", "-o", "out.xlsx"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as job:
        eventually(lambda: list(tmp_path.glob(".out.xlsx.*")))
        job.send_signal(stop)
        told = job.stderr.read()
    assert job.returncode == 128 + stop
    assert told.splitlines()[-1].startswith("Stopped.")
    assert "Traceback" not in told
    assert [path.name for path in tmp_path.iterdir()] == ["stock.csv"]


def test_a_files_text_cannot_steer_the_terminal(tmp_path):
    (tmp_path / "stock.csv").write_text("Carat,Color,Clarity,\x1b[2Jnote\n1,G,VS2,x\n")
    assert "\x1b" not in run("score", tmp_path / "stock.csv").stderr
