"""What the file routes add to the scorer: their parameters, formats and problem documents."""

import io
import json

import openpyxl
import pytest

from tests.commands import records

STONES = [{"Stock #": name, "Carat": 1.01, "Color": "G", "Clarity": "VS2"} for name in ("Жди-1", "Жди-2")]
CSV = "Stock #,Carat,Color,Clarity\nЖди-1,1.01,G,VS2\nЖди-2,1.01,G,VS2\n"
XML = "".join(f'<stone id="{s["Stock #"]}" carat="1.01" color="G" clarity="VS2"/>' for s in STONES)


@pytest.mark.parametrize(
    ("body", "query"),
    [(CSV.encode("koi8-r"), {"encoding": "koi8-r"}), (json.dumps(STONES), {}), (f"<stock>{XML}</stock>", {})],
    ids=["encoding", "json", "xml"],
)
def test_text_and_feeds_come_back_as_csv(client, body, query):
    response = client.post("/score", content=body, params=query)
    assert response.headers["content-type"].startswith("text/csv")
    rows = records(response.text)
    assert [(next(iter(row.values())), row["quote_status"]) for row in rows] == [("Жди-1", "ok"), ("Жди-2", "ok")]


def test_a_problem_with_a_file_gives_its_cause_and_columns_as_data(client):
    problem = client.post("/score", content="Stock #,Color,Clarity,Remark\nA,G,VS2,fine\n").json()
    assert (problem["code"], problem["detail"].startswith(problem["cause"])) == ("unreadable_file", True)
    assert [column["header"] for column in problem["columns"]] == ["Stock #", "Color", "Clarity", "Remark"]
    assert "carat" in [field["name"] for field in client.get("/score/fields").json()]


def test_a_workbook_comes_back_as_itself_with_every_stock_sheet_priced(client):
    workbook, body = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"] = "Terms: 30 days"
    for name in ("Antwerp", "Mumbai"):
        sheet = workbook.create_sheet(name)
        for row in (STONES[0].keys(), *(stone.values() for stone in STONES)):
            sheet.append(list(row))
    workbook.save(body)
    priced = openpyxl.load_workbook(io.BytesIO(client.post("/score", content=body.getvalue()).content))
    assert priced["Sheet"]["A1"].value == "Terms: 30 days"
    assert [priced[name]["E3"].value > 0 for name in ("Antwerp", "Mumbai")] == [True, True]
    assert client.post("/score/summary", content=body.getvalue()).json()["rows"] == 4
    assert client.post("/score?format=csv", content=body.getvalue()).json()["remedy"]["option"] == "sheet"
    problem = client.post("/score?sheet=Mumbai&column=carat=", content=body.getvalue()).json()
    assert (problem["sheet"], problem["sheets"]) == ("Mumbai", ["Sheet", "Antwerp", "Mumbai"])


def test_columns_may_be_named(client):
    query = {"column": ["carat=First", "color=Second"]}
    (row,) = records(client.post("/score", content="First,Second,Clarity\n1.01,G,VS2\n", params=query).text)
    assert row["quote_status"] == "ok"
