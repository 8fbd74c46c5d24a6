"""The script and the settings of docs/nightly.md, on made-up feeds."""

import os
import shutil
import subprocess

import openpyxl
import polars as pl
import pytest

from diamond_pricer import Pricer
from tests.commands import COMMAND, ROOT
from tests.markets import made_up_stock


@pytest.mark.parametrize("name", ["nightly.sh", "feeds.toml"])
def test_the_guide_shows_the_example_as_it_is(name):
    assert (ROOT / "examples" / name).read_text() in (ROOT / "docs" / "nightly.md").read_text("utf-8")


def test_a_good_night_goes_live_and_a_night_in_cents_does_not(tmp_path):
    (feeds := tmp_path / "feeds").mkdir()
    shutil.copy(ROOT / "examples" / "feeds.toml", tmp_path)
    models = tmp_path / "models"
    variables = os.environ | {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}", "DIAMOND_PRICER_MODELS": str(models)}

    def night(factor):
        per_carat = (pl.col("Total Price") / pl.col("Carat") / 1.08).round(2)
        antwerp = made_up_stock(100, seed=1, factor=factor).with_columns(Price=per_carat).drop("Total Price")
        antwerp.write_csv(feeds / "antwerp-today.csv", separator=";", decimal_comma=True)
        surat = made_up_stock(60, seed=2, lab_grown=1, factor=factor).drop("Lab Grown")
        surat.rename({"Total Price": "Offer"}).write_excel(feeds / "surat-today.xlsx")
        made_up_stock(100, seed=3, factor=factor).write_json(feeds / "new-york.json")
        script = ROOT / "examples" / "nightly.sh"
        return subprocess.run(["sh", script], cwd=tmp_path, env=variables, capture_output=True, text=True)

    done = night(1)
    assert done.returncode == 0, done.stderr
    priced = pl.read_csv(tmp_path / "priced.csv", infer_schema_length=None)
    ratios = dict(priced.group_by("supplier").agg(pl.col("quote_asking_ratio").median()).rows())
    assert ratios == pytest.approx({"Antwerp": 1, "Surat": 1, "new-york.json": 1}, abs=0.03)
    assert priced["quote_currency"].unique().to_list() == ["USD"]
    assert openpyxl.load_workbook(tmp_path / "deals.xlsx").active.max_row == 261

    done = night(100)
    assert done.returncode != 0
    assert "not promoted" in done.stderr
    assert Pricer.load(models).model("price").label == "price:1"
    assert pl.read_csv(tmp_path / "priced.csv", infer_schema_length=None).equals(priced)
