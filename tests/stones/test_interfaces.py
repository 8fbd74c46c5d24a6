"""The same stone gets the same answer through every interface."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import diamond_pricer
from diamond_pricer import InvalidStone
from diamond_pricer.stones.batch import FEWEST_FOR_COLUMNS
from tests.commands import ROOT, records
from tests.markets import made_up_stock
from tests.servers import Server

STONE = {"carat": 0.9, "color": "G", "clarity": "VS2"}
REQUIRED = {
    "carat": ["0.9", "0,9", ".9", "0.90 ct", "０.９", "0,900", "900", "0", "heavy"],  # noqa: RUF001
    "color": ["G", "g+", "G-H", "N", "Fancy Intense Yellow", "FY", "Fancy", "FG", ""],
    "clarity": ["VS2", "vs 2", "SI2*", "I3", "VVS!"],
    "origin": ["natural", "Lab Grown", "CVD"],
}
OPTIONAL = {
    "shape": ["RB", "Oval", "baguette", "horse head", "-"],
    "cut": ["EX", "Good", "n/a"],
    "lab": ["GIA", "EGL USA", "None", "Acme Gem Lab"],
    "depth": ["61.8", "61,8%", "0.618", "45", "0"],
    "measurements": ["6.17-6.21x3.83", "6,17*6,21*3,83", "7.5x5.4x3.3", "0"],
    "x": ["6.17", "6.5"],
    "fancy_color": ["Pink", "None"],
    "treated": ["No", "Laser Drilled", "0"],
    "asking_price": ["4500", "$4,500", "€4500", "₹3,80,000", "4500,50", "4 500.00"],
    "currency": ["USD", "cad"],
}
awkward_stones = st.fixed_dictionaries(
    {name: st.sampled_from(values[:2] * 3 + values) for name, values in REQUIRED.items()},
    optional={name: st.sampled_from(values) for name, values in OPTIONAL.items()},
)
SHOWN = ("price", "low", "high", "confidence", "asking_ratio", "verdict")


def from_json(answer):
    problem = answer.get("error", answer)
    if "code" in problem:
        return {"status": problem["code"].removesuffix("_stone")}
    return {"status": "ok"} | {name: answer[name] for name in SHOWN}


def from_row(row):
    def value(cell):
        if pd.isna(cell) or cell == "":
            return None
        return cell if not isinstance(cell, str) or cell.isalpha() else float(cell.replace(",", "."))

    shown = SHOWN if row["quote_status"] == "ok" else ()
    return {"status": row["quote_status"]} | {name: value(row[f"quote_{name}"]) for name in shown}


@settings(max_examples=80, phases=[Phase.generate])
@given(awkward_stones)
def test_awkward_stones_get_one_answer(client, stone):
    posted = client.post("/price", json=stone).json()
    assert client.get("/price", params=stone).json() == posted
    for size in (1, FEWEST_FOR_COLUMNS):
        batched = client.post("/price/batch", json={"stones": [stone] * size}).json()["results"][-1]
        assert batched.get("error", batched) == posted
    if any(fault["field"] in ("currency", "asking_price") for fault in posted.get("errors", ())):
        # A file's row keeps its quote, and loses only the price that is in doubt.
        return
    cells = {"total_price" if name == "asking_price" else name: [cell] for name, cell in stone.items()}
    text = io.StringIO()
    csv.writer(text).writerows([cells, stone.values()])
    rows = [
        diamond_pricer.score(pl.DataFrame(cells)).row(0, named=True),
        diamond_pricer.score(pd.DataFrame(cells)).iloc[0],
        records(client.post("/score", content=text.getvalue()).text)[0],
    ]
    assert [from_row(row) for row in rows] == [from_json(posted)] * 3


def test_a_currency_beside_the_amount_counts(pricer):
    quote = pricer.price(STONE | {"asking_price": "₹3,80,000"})
    assert (quote["asking_ratio"], quote["warnings"][-1]["code"]) == (None, "currency_differs")
    with pytest.raises(InvalidStone, match="not the currency written"):
        pricer.price(STONE | {"asking_price": "€4500", "currency": "USD"})


@pytest.mark.parametrize(("carat", "either", "settled"), [("0,9", "1,234", "1.234"), ("0.9", "1.234", "1,234")])
def test_an_amount_that_could_be_two_numbers_says_so(pricer, carat, either, settled):
    with pytest.raises(InvalidStone, match="could be two numbers"):
        pricer.price(STONE | {"carat": carat, "asking_price": either})
    assert pricer.explain(STONE | {"carat": carat, "asking_price": settled})["stone"]["asking_price"] == 1234


LUSTER = """
    Grade(
        name="luster",
        label="Luster",
        about="Made up.",
        headers="Luster",
        role=Role.RISING,
        scale=grades.Scale({"Dull": "", "Bright": "BRT"}, ordered=True),
    ),"""


def test_a_field_that_is_declared_in_one_place_reaches_everything(tmp_path):
    package = shutil.copytree(ROOT / "service/diamond_pricer", tmp_path / "diamond_pricer")
    (package / "bundled").symlink_to(ROOT / "models")
    declarations, start = package / "stones/fields.py", "_FIELDS: tuple[Grade | Number, ...] = ("
    declarations.write_text(declarations.read_text("utf-8").replace(start, start + LUSTER), "utf-8")
    bright = pl.int_range(pl.len()) % 2 == 0
    stock = made_up_stock(200).with_columns(
        pl.col("Total Price") * (1 + 0.25 * bright),
        Luster=pl.when(bright).then(pl.lit("BRT")).otherwise(pl.lit("Dull")),
    )
    stock.write_csv(tmp_path / "stock.csv")
    command = [sys.executable, "-c", "from diamond_pricer.cli import main; main()"]
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"DIAMOND_PRICER_MODELS": str(tmp_path / "models")}}
    subprocess.run([*command, "train", "stock.csv", "--promote"], check=True, capture_output=True, **elsewhere)

    with Server(command=command, **elsewhere) as server:
        client = server.client
        assert "luster" in client.get("/openapi.json").json()["components"]["schemas"]["Stone"]["properties"]
        assert client.get("/fields").json()[0]["choices"] == ["Bright", "Dull"]
        prices = [client.post("/price", json=STONE | {"luster": each}).json()["price"] for each in ("dull", "brt")]
        assert prices[1] / prices[0] == pytest.approx(1.25, abs=0.04)
        scored = client.post("/score", content="Carat,Color,Clarity,Luster\n0.9,G,VS2,Dull\n0.9,G,VS2,BRT\n")
        assert [float(row["quote_price"]) for row in records(scored.text)] == pytest.approx(prices, abs=1)
        # A model that was made before the field gives the answer that it gave then.
        old = client.post("/price?model=bundled-price", content=json.dumps(STONE | {"luster": "Dull"})).json()
        assert old == diamond_pricer.Pricer.load().price(STONE, "bundled-price")
