"""What the file routes add to the scorer: their parameters, formats and problem documents."""

import json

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
