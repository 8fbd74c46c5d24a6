"""Makes stock files, and reads them back."""

import io
import shutil
import subprocess
import zipfile

import openpyxl
import polars as pl
import pytest

from diamond_pricer.errors import StockFileError
from diamond_pricer.stock.formats.source import open_table
from diamond_pricer.stock.options import ReadingOptions
from tests.commands import SAMPLES

FILES = SAMPLES / "formats"
HEADER = ["Stock #", "Carat", "Color", "Clarity", "Total Price"]
STONES = [["A1", 0.9, "G", "VS2", 4500], ["A2", 1.1, "H", "SI1", 5200], ["A3", 0.5, "E", "VS1", 1800]]
needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")


def opened(folder, content, most_unpacked=None, **options):
    (folder / "stock").write_bytes(content.encode() if isinstance(content, str) else content)
    return open_table(folder / "stock", ReadingOptions.parse(**options), most_unpacked)


def refusal(folder, content, most_unpacked=None, **options):
    with pytest.raises(StockFileError) as caught:
        opened(folder, content, most_unpacked, **options)
    return caught.value


def rows_of(table):
    return [[cell or "" for cell in row] for frame in table.batches() for row in frame.rows()]


def records_of(table):
    return [dict(zip(table.headers, row, strict=True)) for row in rows_of(table)]


def numbers_of(table):
    return [number for rows in table.numbered_batches() for number in rows.numbers]


def as_text(rows):
    return [[str(cell) for cell in row] for row in rows]


def post(client, content, path="/score", **options):
    response = client.post(path, content=content, params={"model": "bundled-price", **options})
    assert response.status_code == 200, response.text
    return response


def scored(client, content, **options):
    return pl.read_parquet(post(client, content, format="parquet", **options).content)


def new_book(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def loaded(content, **options):
    return openpyxl.load_workbook(io.BytesIO(content), **options)


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def through_libreoffice(folder, kind, **files):
    """Each file, opened in LibreOffice and saved as `kind`."""
    for name, content in files.items():
        (folder / f"{name}.xlsx").write_bytes(content)
    command = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--convert-to", kind]
    subprocess.run(
        [*command, "--outdir", "out", *(f"{name}.xlsx" for name in files)], cwd=folder, capture_output=True, check=True
    )
    return {name: (folder / "out" / f"{name}.{kind.partition(':')[0]}").read_bytes() for name in files}
